"""Progress and results, for a terminal."""

import sys
from typing import TYPE_CHECKING

import click

from pith.engine.progress import Stages

if TYPE_CHECKING:
    from pith.workspace.views import View

SHOWN_TOPICS = 20


class TerminalProgress(Stages):
    """Writes to standard error: one line that updates, or a line a stage in a log."""

    _shown = ""
    _forecast_shown = False

    def changed(self, *, new_stage: bool) -> None:
        # Not before the work begins: a fault in the input then stands alone.
        if self.expected and self.current in ("Embedding", "Coding") and not self._forecast_shown:
            click.echo(f"This should take {self.expected}.", err=True)
            self._forecast_shown = True
        if sys.stderr.isatty():
            line = f"{self.fraction():4.0%} {self.label()}"
            if line != self._shown:
                click.echo(f"\r{line:<50}\r", err=True, nl=False)
            self._shown = line
        elif new_stage and self.current != "Reading":
            click.echo(f"{self.fraction():4.0%} {self.current}", err=True)

    def finish(self) -> None:
        if self._shown:
            click.echo(" " * 50 + "\r", err=True, nl=False)
        for note in self.notes:
            click.echo(note, err=True)


def one_line(text: str, width: int) -> str:
    """Text from a file, without line breaks or the control characters that steer a terminal."""
    plain = " ".join("".join(c if c.isprintable() else " " for c in text).split())
    return plain if len(plain) <= width else plain[: width - 1] + "…"


def print_result(view: "View") -> None:
    totals = view.totals
    topics, sizes = totals.topics, totals.sizes
    counts = ", ".join(f"{rows:,} {status.label}" for status, rows in totals.rows.items() if rows)
    column = one_line(view.dataset.columns[view.text_column].label, 60)
    where = f'column {view.text_column + 1}, "{column}"'
    click.echo(f"Run {view.run_id}: {len(topics)} topics in {where}. Rows: {counts}.")
    for k in (-sizes).argsort(kind="stable")[:SHOWN_TOPICS]:
        name = one_line(topics[k].name, 60)
        click.echo(f"{topics[k].id:>5} {sizes[k]:>9,} {totals.shares[k]:>6.1%}  {name}")
    if len(topics) > SHOWN_TOPICS:
        click.echo(f"      and {len(topics) - SHOWN_TOPICS} smaller topics")
