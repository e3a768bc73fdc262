"""Options that several commands share."""

import functools
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from pith.engine.errors import InputError

Command = Callable[..., None]

FILE = click.argument("file", type=click.Path(path_type=Path))
TEXT = click.option(
    "--text",
    metavar="COLUMN",
    help="The column with the texts: a name, a unique part of one, or a position from 1.",
)
DATE = click.option("--date", metavar="COLUMN", help="The column with the dates, for trends.")
OUT = click.option(
    "--out",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="Write codes.csv, topics.csv and run.json here.",
)
DEVICE = click.option(
    "--device", type=click.Choice(["auto", "cpu", "cuda"]), default="auto", show_default=True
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


def run_id(given: str) -> int:
    """RUN is a run's number, or a folder that `--out` wrote."""
    if given.isdecimal() and len(given) < 18:
        return int(given)
    return _written_in(given)[0]


def coding_id(given: str) -> int | None:
    """The coded file that a folder was written from. None for a run's number."""
    return None if given.isdecimal() else _written_in(given)[1]


def _written_in(given: str) -> tuple[int, int]:
    try:
        described = json.loads((Path(given) / "run.json").read_text(encoding="utf-8"))
        return int(described["id"]), int(described["coded"]["id"])
    except (OSError, ValueError, KeyError, TypeError):
        raise InputError(
            f"{given} is not a run. Give a number from `pith runs`, or a folder with a run.json."
        ) from None
