"""Reading xlsx, xls and ods workbooks."""

import datetime as dt
from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal
from itertools import islice
from typing import TYPE_CHECKING

from pith.engine.errors import InputError
from pith.engine.tables.grid import table_from_rows
from pith.engine.tables.notes import count, excerpt, listing
from pith.engine.tables.source import Source
from pith.engine.tables.table import ReadOptions, Table
from pith.engine.tables.values import Row, value_kind, word_count

if TYPE_CHECKING:
    from python_calamine import CalamineSheet, CalamineWorkbook

SAMPLE_ROWS = 500
EXACT_DIGITS = 15  # all that a spreadsheet keeps of a number


def read_workbook(source: Source, options: ReadOptions) -> Table:
    from python_calamine import CalamineError, CalamineWorkbook, PasswordError

    try:
        with source.open() as stream, CalamineWorkbook.from_filelike(stream) as book:
            return _read(book, options)
    except PasswordError as error:
        raise InputError(
            f"{source.name} is protected by a password. Save a copy without one."
        ) from error
    except CalamineError as error:
        raise _damaged(source) from error
    except BaseException as error:
        # A panic in the reader's Rust code arrives as a class that cannot be imported.
        if type(error).__name__ == "PanicException":
            raise _damaged(source) from error
        raise


def _damaged(source: Source) -> InputError:
    return InputError(
        f"{source.name} is damaged or not a workbook. "
        "Open it in a spreadsheet program and save it again, as xlsx or CSV."
    )


def _read(book: "CalamineWorkbook", options: ReadOptions) -> Table:
    from python_calamine import SheetTypeEnum, SheetVisibleEnum

    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in sheets]
    if not names:
        raise InputError("The file has no sheet with cells. Save the texts as a table.")
    notes: list[str] = []
    if options.sheet is not None:
        sheet = book.get_sheet_by_name(_named_sheet(names, options.sheet))
    else:
        visible = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
        sheet = max(map(book.get_sheet_by_name, visible or names), key=_amount_of_text)
        if len(names) > 1:
            notes.append(
                f"Of {count(len(names), 'sheet')}, {excerpt(sheet.name)} has the most text "
                "and was read."
            )
    options = replace(options, sheet=sheet.name, encoding=None, separator=None)
    return replace(table_from_rows(_rows(sheet), options, notes), sheets=names)


def _named_sheet(names: list[str], wanted: str) -> str:
    if wanted in names:
        return wanted
    for name in names:
        if name.strip().casefold() == wanted.strip().casefold():
            return name
    if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
        return names[int(wanted) - 1]
    choices = listing([excerpt(name) for name in names], 12)
    raise InputError(f"There is no sheet {excerpt(wanted)}. Choose one of {choices}.")


def _amount_of_text(sheet: "CalamineSheet") -> float:
    """Words in different cells, capped so that a page of instructions loses to many answers."""
    cells = {cell for row in islice(_rows(sheet), SAMPLE_ROWS) for cell in row if cell}
    words = sum(min(word_count(cell), 8) ** 2 for cell in cells if not value_kind(cell))
    return (words + len(cells) / 100) * max(1, sheet.height / SAMPLE_ROWS) * sheet.height**0.5


def _rows(sheet: "CalamineSheet") -> Iterator[Row]:
    if sheet.start is None:
        return
    top, left = sheet.start
    # A table set off from the corner has a margin; one that starts in row 1 has empty columns.
    margin = [""] * (0 if top else left)
    for values in sheet.iter_rows():
        row = [value if type(value) is str else cell_text(value) for value in values]
        yield margin + row if any(row) else []


def cell_text(value: object) -> str:
    """A number as a spreadsheet shows it by default; a date in ISO 8601."""
    if isinstance(value, bool):
        return "TRUE" if value else "FALSE"
    if isinstance(value, float):
        if value.is_integer() and abs(value) < 1e21:
            return format(Decimal(repr(value)).to_integral_value(), "f")
        return f"{value:.{EXACT_DIGITS}g}"
    if isinstance(value, dt.datetime):
        return value.isoformat(" ", "milliseconds" if value.microsecond else "seconds")
    if isinstance(value, dt.timedelta):
        minutes, seconds = divmod(round(abs(value.total_seconds())), 60)
        sign = "-" if value.days < 0 else ""
        return f"{sign}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return str(value)
