"""`pith inspect`."""

import json
import sys
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import click

from pith.cli import options
from pith.cli.terminal import one_line
from pith.engine.errors import InputError

if TYPE_CHECKING:
    from pith.services.datasets import Upload


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print what was detected, as JSON.")
@click.option("--csv", "as_csv", is_flag=True, help="Print the table as read, in plain UTF-8.")
@options.TEXT
@options.LANGUAGE
@options.reads_a_file
def inspect(
    upload: "Upload", as_json: bool, as_csv: bool, text: str | None, language: str | None
) -> None:
    """Show how a file is read. Stores nothing.

    Example: pith inspect survey.xlsx
    """
    from pith.engine.tables import write_csv

    if as_json and as_csv:
        raise InputError("Choose --json or --csv, not both.")
    if as_csv:
        table = upload.table
        write_csv(sys.stdout.buffer, table.names, [table.cells], for_spreadsheets=False)
        for note in table.notes:
            click.echo(note, err=True)
    elif as_json:
        click.echo(json.dumps(_facts(upload, text, language), indent=2))
    else:
        _print(upload, _facts(upload, text, language))


def _facts(upload: "Upload", text: str | None, language: str | None) -> dict[str, Any]:
    from pith.engine.tables import find_column
    from pith.services import columns

    table = upload.table
    position = find_column(table.names, text) if text else upload.text_column
    cells = None if position is None else table.cells.column(position)
    dated = [column for column in upload.columns if column.kind == "date"]
    questions = [
        f'In "{column.label}", day and month cannot be told apart. Give --date-order dmy or mdy.'
        for column in dated
        if column.date_order is None and column.order_ambiguous
    ]
    return {
        "rows": len(table.cells),
        "columns": table.names,
        "text": None if position is None else table.names[position],
        "text_position": None if position is None else position + 1,
        "language": cells and columns.detect_preprocessing(cells, language).language,
        **asdict(table.options),
        "sheets": table.sheets,
        "dates": {
            column.label: {
                "first": column.first,
                "last": column.last,
                "order": column.date_order,
                "unreadable": column.unreadable,
            }
            for column in dated
        },
        "boilerplate": [asdict(found) for found in columns.boilerplate(cells)] if cells else [],
        "notes": [*table.notes, *questions],
    }


def _print(upload: "Upload", facts: dict[str, Any]) -> None:
    click.echo(f"{facts['rows']:,} rows, {len(upload.columns):,} columns")
    for name in (*asdict(upload.table.options), "language"):
        if facts[name] is not None:
            shown = repr(facts[name]) if name == "separator" else one_line(str(facts[name]), 60)
            click.echo(f"  {name.replace('_', ' '):<12} {shown}")
    click.echo()
    for column in upload.columns:
        about = " (the texts)" if column.position + 1 == facts["text_position"] else ""
        if column.first:
            about = f" ({column.first} to {column.last}, {column.unreadable:,} unreadable)"
        label = one_line(column.label, 70)
        click.echo(f"{column.position + 1:>4} {column.kind:<9}{column.filled:>9,}  {label}{about}")
    for found in facts["boilerplate"]:
        pattern = one_line(found["pattern"], 500)
        click.echo(f'\n{found["rows"]:,} rows repeat a span. To leave it out: --ignore "{pattern}"')
    for note in facts["notes"]:
        click.echo(f"\n{note}")
