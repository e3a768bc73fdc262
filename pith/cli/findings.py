"""`pith findings`."""

import json
from typing import Any

import click

from pith.cli import terminal
from pith.cli.results import RUNS
from pith.engine.errors import one_line

WIDTH = 2000


@click.command()
@RUNS
@click.option("--json", "as_json", is_flag=True, help="Print them with their figures, as JSON.")
@terminal.WAVE
@terminal.BASE
@terminal.WEIGHT
@terminal.SCORE
@terminal.NPS
@terminal.SENTIMENT
def findings(run: tuple[str, ...], as_json: bool, wave: int | None, **given: Any) -> None:
    """Say what the answers to some questions of one file come to, the most important first.

    Example: pith findings 3 4 --wave 2
    """
    from pith.workspace.analysis import findings as search

    views = terminal.set_up(terminal.questions(run, wave), given)
    views = terminal.with_sentiment(views)
    found = search.of(views, guess_score=given["score"] != "none")
    if found.score is not None and views[0].setup.score is None:
        label = one_line(views[0].dataset.headings[found.score].label, 80)
        terminal.say(f'The score is taken to be "{label}". Name another with --score.')
    said = [finding.as_json() for finding in found.shown] + [f.as_json() for f in found.lapsed]
    if as_json:
        click.echo(json.dumps(said, indent=2))
        return
    for number, finding in enumerate(said, 1):
        click.echo(f"{number:>2}. {one_line(finding['sentence'], WIDTH)}")
        worded = "Worded by a language model." * ("worded_by" in finding)
        flag = finding["flag"] and f"! {finding['flag']}"
        for note in filter(None, [flag, worded, finding["base"]]):
            click.echo(f"    {one_line(note, WIDTH)}")
    if not said:
        why = (
            "All were dropped." if found.dropped else "There are too few answers, or none is sure."
        )
        terminal.say(f"No findings. {why} `pith table` gives the shares.")
