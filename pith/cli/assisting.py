"""`pith assist`, and what `pith fit --assistant` shares with it."""

import sys
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import click

from pith.cli import terminal
from pith.cli.terminal import TerminalProgress
from pith.engine.errors import InputError, one_line
from pith.engine.progress import ASSISTING_STAGES

if TYPE_CHECKING:
    from pith.engine.assistant.connection import Connection
    from pith.jobs.assisting import Request
    from pith.workspace.coding.recoding import Worker
    from pith.workspace.coding.views import View

YES = click.option(
    "--yes", is_flag=True, help="Agree to send answers to the assistant, and take its proposal."
)
_NO_TERMINAL = "Nothing is sent without your consent, and there is no terminal to ask. Give --yes."
_TASKS = ("frame", "names", "code", "checked", "summaries", "findings")


@click.command()
@click.argument("run")
@click.option("--frame", is_flag=True, help="Draft the frame, with descriptions and nets.")
@click.option("--names", is_flag=True, help="Only name the topics that there are.")
@click.option(
    "--code", type=click.IntRange(1, 5000), metavar="N", help="Code N answers, and learn."
)
@click.option("--checked", is_flag=True, help="Code the checked answers, to measure the model.")
@click.option("--summaries", is_flag=True, help="Sum up each topic in two sentences.")
@click.option("--findings", is_flag=True, help="Reword the findings.")
@click.option("--undo", is_flag=True, help="Take back its last change, --summaries or --findings.")
@click.option("--forget", is_flag=True, help="Forget its replies, so that it is asked afresh.")
@YES
@terminal.WAVE
def assist(run: str, yes: bool, undo: bool, forget: bool, wave: int | None, **given: Any) -> None:
    """Have your own language model name topics, code answers or word the findings.

    PITH_ASSISTANT_URL, PITH_ASSISTANT_MODEL and PITH_ASSISTANT_KEY say where it is.

    Example: pith assist 3 --code 300
    """
    from pith.jobs import assisting
    from pith.workspace.coding import views

    tasks = [task for task in _TASKS if given[task]]
    if len(tasks) != 1 and not ((undo or forget) and not tasks):
        flags = (
            "--frame, --names, --code N, --checked, --summaries, --findings, --undo and --forget"
        )
        raise InputError(f"Give one of {flags}.")
    view = terminal.coded_file(run, wave)
    if forget:
        terminal.say(f"{assisting.forget(view)}.")
        if not (tasks or undo):
            return
    if undo:
        click.echo(one_line(_undo(view, tasks), 1000))
        return
    if given["findings"]:  # so that they are those of `pith findings` and the app
        terminal.with_sentiment(views.questions(view))
        view = views.get(view.id)
    to = connection()
    request = assisting.Request(tasks[0], to.url, to.model, given["code"] or 0)
    click.echo(one_line(_do(view, request, assisting.own_worker(view), yes=yes), 1000))
    _print_wording(views.get(view.id), tasks[0])


def connection() -> "Connection":
    from pith.server.startup import asks_for_sign_in
    from pith.workspace.data import connections

    if not (found := connections.current(is_shared=asks_for_sign_in())):
        raise InputError(connections.NONE_SET)
    return found


def before_training(*, yes: bool) -> "Connection":
    """Refuse now what would otherwise fail once the run is stored."""
    from pith.jobs import assisting

    found = connection()
    _require_a_way_to_agree(yes=yes)
    assisting.check(found)
    return found


def after_training(
    coding_id: int, to: "Connection", device: str, *, drafts: bool, yes: bool
) -> None:
    """Whatever the assistant fails at, the run stays as it was."""
    from pith.jobs import assisting
    from pith.workspace.coding import views

    worker = assisting.own_worker(views.get(coding_id), device)
    for task in ("frame", "code")[not drafts :]:
        view = views.get(coding_id)
        request = assisting.Request(task, to.url, to.model, assisting.USUAL_COUNT)
        try:
            terminal.say(_do(view, request, worker, yes=yes))
        except InputError as error:
            flag = f"--{task}" + f" {request.count}" * (task == "code")
            terminal.say(f"The assistant stopped. {error}")
            terminal.say(f"The run is stored. To try again: pith assist {view.run_id} {flag}")
            return


def _do(view: "View", request: "Request", worker: "Worker", *, yes: bool) -> str:
    from pith.jobs import assisting
    from pith.workspace.coding import codebooks, views

    notice = assisting.notice(view, request)
    terminal.say(f"{assisting.TITLES[request.task]}: {notice.words} For example:")
    for text in notice.sample:
        click.echo(f"  {one_line(text, 200)}", err=True)
    if not _agrees("Send them?", yes=yes):
        raise InputError("Nothing was sent.")
    result = _run(view, request, worker)
    if request.task == "code":
        terminal.say(f"{codebooks.latest_learning(codebooks.current(view.run_id))}.")
    if not (proposal := result.get("proposal")):
        return str(result["said"])
    _print_proposal(view, proposal)
    if not _agrees("Use this?", yes=yes):
        return "The topics stay as they were."
    using = replace(request, task=assisting.USE, proposal=proposal)
    return str(_run(views.get(view.id), using, worker)["said"])


def _run(view: "View", request: "Request", worker: "Worker") -> dict[str, Any]:
    from pith.jobs import assisting

    progress = TerminalProgress(ASSISTING_STAGES)
    try:
        return assisting.run(view, request, worker, progress)
    finally:
        progress.finish()


def _require_a_way_to_agree(*, yes: bool) -> None:
    if not (yes or sys.stdin.isatty()):
        raise InputError(_NO_TERMINAL)


def _agrees(question: str, *, yes: bool) -> bool:
    _require_a_way_to_agree(yes=yes)
    return yes or click.confirm(question, err=True)


def _print_proposal(view: "View", stored: dict[str, Any]) -> None:
    from pith.engine.assistant.framing import Proposal
    from pith.workspace.coding import model_frames

    lines, gone = model_frames.lines(view, Proposal.from_json(stored))
    for line in lines:
        name = f"{line.net} > {line.name}" if line.net else line.name
        terminal.say(
            f"{name} (from {'; '.join(line.made_of) or 'nothing: new'}): {line.description}"
        )
    terminal.say(f"To be deleted: {'; '.join(gone)}" * bool(gone))


def _print_wording(view: "View", task: str) -> None:
    from pith.workspace.analysis import model_wording

    if task == "summaries":
        for column in view.coding.ranking:
            if text := model_wording.summary(view, column):
                click.echo(one_line(f"{view.coding.topics[column].name}: {text}", 1000))
    elif task == "findings":
        for finding, _ in model_wording.finding_items(view):
            click.echo(one_line(finding.sentence, 1000))


def _undo(view: "View", tasks: list[str]) -> str:
    from pith.jobs import assisting
    from pith.workspace.analysis import model_wording
    from pith.workspace.review import reviews

    if tasks == ["summaries"]:
        model_wording.forget_summaries(view)
        return "The summaries are gone."
    if tasks == ["findings"]:
        model_wording.forget_findings(view)
        return "The findings are in Pith's words again."
    return assisting.undo(view, partial(reviews.learn, worker=assisting.own_worker(view))) + "."
