"""What the commands share at a terminal: options in, and progress and results out."""

import functools
import json
import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from pith.engine.errors import InputError
from pith.engine.progress import Stages

Command = Callable[..., None]

FILE = click.argument("file", type=click.Path(path_type=Path))
TEXT = click.option(
    "--text",
    metavar="COLUMN",
    help="The column with the texts: a name, a unique part of one, or a position from 1.",
)
DATE = click.option("--date", metavar="COLUMN", help="The column with the dates, for trends.")
KIND = click.option(
    "--kind",
    "kinds",
    metavar="COLUMN=KIND",
    multiple=True,
    help="Overrule a column's kind: text, category, number, date or id. Repeatable.",
)
OUT = click.option(
    "--out",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="Write codes.csv, topics.csv and run.json here.",
)
DEVICE = click.option(
    "--device", type=click.Choice(["auto", "cpu", "cuda"]), default="auto", show_default=True
)
WAVE = click.option(
    "--wave", type=click.IntRange(1), help="Which of the run's coded files, from 1."
)
LANGUAGE = click.option("--language", metavar="CODE", help="Such as en or de. Default: detected.")

_READING: dict[str, dict[str, Any]] = {
    "file_format": {"help": "csv, lines, xlsx, xls, ods, parquet or jsonl."},
    "encoding": {"help": "Such as utf-8 or cp1252."},
    "separator": {"help": "comma, semicolon, tab, pipe, none, or one character."},
    "skip_rows": {"type": int, "help": "Title lines above the header."},
    "header_rows": {"type": int, "help": "0 to 3."},
    "sheet": {"help": "A workbook's sheet, by name or position."},
    "date_order": {"type": click.Choice(["dmy", "mdy"]), "help": "Day first, or month first."},
}


def takes_a_file(command: Command) -> Command:
    """Add FILE, and the flags that overrule detection, which the command gets as `reading`."""

    @functools.wraps(command)
    def gathering(**arguments: Any) -> None:
        from pith.engine.tables import ReadOptions

        chosen = {name.removeprefix("file_"): arguments.pop(name) for name in _READING}
        command(reading=ReadOptions(**chosen), **arguments)

    for name, details in reversed(_READING.items()):
        click.option("--" + name.replace("_", "-"), **details)(gathering)
    return FILE(gathering)


def with_kinds(upload: "Upload", pairs: tuple[str, ...]) -> "Upload":
    from pith.engine.tables import find_column

    if faulty := [pair for pair in pairs if "=" not in pair]:
        raise InputError(f"--kind takes COLUMN=KIND, such as store=category, not '{faulty[0]}'.")
    parted = (pair.rpartition("=") for pair in pairs)
    kinds = {
        find_column(upload.table.names, name): kind.strip().lower() for name, _, kind in parted
    }
    upload = replace(upload, kinds=kinds)
    for position in kinds:
        upload.column(position)  # refuses now what cannot be read so
    return upload


def run_id(given: str) -> int:
    """RUN is a run's number, or a folder that `--out` wrote."""
    if given.isdecimal() and len(given) < 18:
        return int(given)
    return _written_in(given)[0]


def coding_id(given: str) -> int | None:
    """The coded file that a folder was written from. None for a run's number."""
    return None if given.isdecimal() else _written_in(given)[1]


def coded_file(run: str, wave: int | None) -> "View":
    """The run's first, its `wave`th, or the one that the folder RUN was written from."""
    from pith.workspace import views

    number, written = run_id(run), coding_id(run)
    first, coded = views.of_run(number), views.listed(number)
    if not (wave or written):
        return first
    if found := coded[wave - 1 : wave] if wave else [own for own in coded if own.id == written]:
        return found[0]
    raise InputError(
        f"Run {number} does not have that coded file. Give --wave from 1 to {len(coded)}."
    )


def _written_in(given: str) -> tuple[int, int]:
    try:
        described = json.loads((Path(given) / "run.json").read_text(encoding="utf-8"))
        return int(described["id"]), int(described["coded"]["id"])
    except (OSError, ValueError, KeyError, TypeError):
        raise InputError(
            f"{given} is not a run. Give a number from `pith runs`, or a folder with a run.json."
        ) from None


if TYPE_CHECKING:
    from pith.workspace.datasets import Upload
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
            click.echo(one_line(note, len(note)), err=True)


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
    if view.date_column is not None:
        dates = one_line(view.dataset.columns[view.date_column].label, 60)
        click.echo(f'Trends go by the dates in column {view.date_column + 1}, "{dates}".', err=True)
    for k in (-sizes).argsort(kind="stable")[:SHOWN_TOPICS]:
        name = one_line(topics[k].name, 60)
        click.echo(f"{topics[k].id:>5} {sizes[k]:>9,} {totals.shares[k]:>6.1%}  {name}")
    if len(topics) > SHOWN_TOPICS:
        click.echo(f"      and {len(topics) - SHOWN_TOPICS} smaller topics")
