"""`pith inspect`."""

import json
import sys
from dataclasses import asdict, fields
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from pith.cli import terminal
from pith.engine.errors import InputError, one_line

if TYPE_CHECKING:
    from pith.engine.tables import Column, ReadOptions, Table
    from pith.workspace.data.datasets import Upload

LABEL_WIDTH = 70
PRINTED_ROWS = 10_000  # at a time


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print what was detected, as JSON.")
@click.option("--csv", "as_csv", is_flag=True, help="Print the table as read, in plain UTF-8.")
@terminal.TEXT
@terminal.KIND
@terminal.LANGUAGE
@terminal.takes_a_file
def inspect(
    file: Path,
    reading: "ReadOptions",
    as_json: bool,
    as_csv: bool,
    text: str | None,
    language: str | None,
    kinds: tuple[str, ...],
) -> None:
    """Show how a file is read. Stores nothing.

    Example: pith inspect survey.xlsx
    """
    from pith.engine.tables import read_table, write_csv

    if as_json and as_csv:
        raise InputError("Choose --json or --csv, not both.")
    table = read_table(file, file.name, reading)
    if as_csv:
        batches = table.spool.batches(PRINTED_ROWS)
        write_csv(sys.stdout.buffer, table.names, batches, for_spreadsheets=False)
        for note in table.notes:
            click.echo(note, err=True)
        return
    from pith.workspace.data.datasets import Upload

    upload = terminal.with_kinds(Upload(file.name, file, table), kinds)
    columns, facts = upload.columns, _facts(upload, text, language)
    if as_json:
        click.echo(json.dumps(facts, indent=2))
    else:
        _print(table, columns, facts)


def _facts(upload: "Upload", text: str | None, language: str | None) -> dict[str, Any]:
    from pith.engine.tables import doubt_about
    from pith.engine.tables.guessing import close_call

    table, ranked = upload.table, [] if text else upload.likeliest_texts
    position = upload.find(text) if text else upload.text_column
    doubt = ranked and (doubt_about(ranked[0]) or close_call(ranked))
    dated, date = [column for column in upload.columns if column.kind == "date"], upload.date_column
    about, notes = _about_texts(table, position, language)
    return {
        "rows": table.spool.rows,
        "columns": table.names,
        "variables": [variable.name for variable in table.variables],
        **about,
        "date": None if date is None else table.names[date],
        "date_position": None if date is None else date + 1,
        **asdict(table.options),
        "sheets": table.sheets,
        "dates": {
            column.label: {
                "first": column.first,
                "last": column.last,
                "order": column.date_order,
                "unreadable": column.unreadable,
                "unreadable_examples": column.unreadable_examples,
            }
            for column in dated
        },
        "notes": [*table.notes, *filter(None, [doubt, *chain(*map(_column_notes, dated)), *notes])],
    }


def _about_texts(
    table: "Table", position: int | None, language: str | None
) -> tuple[dict[str, Any], list[str]]:
    """Facts, and notes on what `fit` would leave out."""
    from pith.workspace.data import datasets

    if position is None:
        unknown = dict.fromkeys(["text", "text_position", "language"])
        return {**unknown, "other_languages": [], "boilerplate": [], "missing": {}}, []
    cells = table.spool.column(position)
    usual = datasets.detect_preprocessing(cells, language)
    left, offers = datasets.omissions(cells, usual), usual.offers(cells.to_pylist())
    facts = {
        "text": table.names[position],
        "text_position": position + 1,
        "language": usual.language,
        "other_languages": usual.other_languages,
        "boilerplate": [
            asdict(offer) | {"by_default": offer.pattern in usual.ignore} for offer in offers
        ],
        "missing": left.missing,
    }
    return facts, left.notes


def _column_notes(column: "Column") -> list[str]:
    from pith.engine.tables import column_notes

    if column.needs_date_order:
        label = one_line(column.label, LABEL_WIDTH)
        return [f'In "{label}", day and month cannot be told apart. Give --date-order dmy or mdy.']
    return column_notes(column)


def _print(table: "Table", columns: list["Column"], facts: dict[str, Any]) -> None:
    click.echo(f"{facts['rows']:,} rows, {len(columns):,} columns")
    shown = {field.name: facts[field.name] for field in fields(table.options)}
    shown["separator"] = shown["separator"] and repr(shown["separator"])
    shown["language"] = facts["language"] and ", ".join(
        [facts["language"], *facts["other_languages"]]
    )
    for name, value in shown.items():
        if value is not None:
            click.echo(f"  {name.replace('_', ' '):<12} {one_line(str(value), 60)}")
    click.echo()
    for column in columns:
        about = " (the answers)" if column.position + 1 == facts["text_position"] else ""
        if column.first:
            order = f", {column.date_order}" if column.date_order else ""
            about = f" ({column.first} to {column.last}{order})"
        about += " (the dates for trends)" * (column.position + 1 == facts["date_position"])
        label = _both_ends(column.title)
        click.echo(f"{column.position + 1:>4} {column.kind:<9}{column.filled:>9,}  {label}{about}")
    for found in (offer for offer in facts["boilerplate"] if not offer["by_default"]):
        pattern = one_line(found["pattern"], 500)
        click.echo(f'\n{found["rows"]:,} rows repeat a span. To leave it out: --ignore "{pattern}"')
    for note in facts["notes"]:
        click.echo(f"\n{one_line(note, len(note))}")


def _both_ends(label: str) -> str:
    """A survey question's rating and its comment differ only in how their names end."""
    line = one_line(label, len(label))
    return line if len(line) <= LABEL_WIDTH else f"{line[: LABEL_WIDTH - 21]}…{line[-20:]}"
