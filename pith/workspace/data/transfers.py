"""The record of what has been sent to a language model. No undo takes from it."""

import hashlib
from collections.abc import Sequence
from datetime import date
from typing import Any

from pith.engine.assistant.connection import Connection
from pith.engine.tables.table import count
from pith.storage import assistant as stored
from pith.storage import tables
from pith.workspace.home import database

FRAME, NAMES, CODE, CHECKED = "frame", "names", "code", "checked"
SUMMARIES, FINDINGS = "summaries", "findings"
MASKED = "with e-mail addresses and phone numbers masked"
PURPOSES = {
    FRAME: "to draft the frame",
    NAMES: "to name the topics",
    CODE: "to code answers",
    CHECKED: "to measure its accuracy",
    SUMMARIES: "to sum up topics",
    FINDINGS: "to reword the findings",
}


def record(
    run_id: int, connection: Connection, task: str, answers: Sequence[str], tokens: int
) -> None:
    """One request, before it is made. Digests let an answer that is sent twice count once."""
    digests = [hashlib.sha256(answer.encode()).hexdigest()[:12] for answer in answers]
    where = {"host": connection.host, "model": connection.name}
    transfer = tables.Transfer(run_id=run_id, task=task, answers=digests, tokens=tokens, **where)
    stored.record(database(), transfer)


def of_run(run_id: int) -> list[dict[str, Any]]:
    """For each host and model."""
    requests: dict[tuple[str, str], list[tables.Transfer]] = {}
    for transfer in stored.transfers(database(), run_id):
        requests.setdefault((transfer.host, transfer.model), []).append(transfer)
    return [
        {
            "host": host,
            "model": model,
            "tasks": list(dict.fromkeys(transfer.task for transfer in made)),
            "answers": len({answer for transfer in made for answer in transfer.answers}),
            "requests": len(made),
            "tokens": sum(transfer.tokens for transfer in made),
            "first": date.fromtimestamp(made[0].created).isoformat(),
            "last": date.fromtimestamp(made[-1].created).isoformat(),
        }
        for (host, model), made in requests.items()
    ]


def in_words(run_id: int) -> str:
    """Empty if nothing was sent."""
    said = [_sentence(**sent) for sent in of_run(run_id)]
    return " ".join([*said, "No other column was sent."]) if said else ""


def _sentence(
    host: str, model: str, tasks: list[str], answers: int, first: str, last: str, **_: int
) -> str:
    what = [
        *["the question", "the frame"] * bool(answers),
        *[f"{count(answers, 'answer')} {MASKED}"] * bool(answers),
        *["the findings' sentences"] * (FINDINGS in tasks),
    ]
    when = f"on {first}" if first == last else f"from {first} to {last}"
    why = _and([PURPOSES[task] for task in tasks])
    return (
        f"For this codebook, {when}, {_and(what)} were sent to the language model {model} at "
        f"{host}, {why}."
    )


def _and(parts: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))
