"""Choosing a workbook's sheet, and giving its rows as text.

Each workbook starts a process for this, so nothing here imports Arrow or NumPy.
"""

import datetime as dt
import zlib
from collections.abc import Iterator
from contextlib import ExitStack
from decimal import Decimal
from itertools import chain, islice, repeat
from typing import TYPE_CHECKING
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile, ZipFile

from pith.engine.errors import InputError
from pith.engine.tables.limits import check_sheet_shape, sheet_too_large
from pith.engine.tables.notes import count, excerpt, listing
from pith.engine.tables.source import Source
from pith.engine.tables.values import Row, value_kind, word_count
from pith.engine.tables.xlsx import Corrections, check_sheet_size, find_corrections

if TYPE_CHECKING:
    from python_calamine import CalamineSheet, CalamineWorkbook

Choice = tuple[str, list[str], list[str]]  # the sheet, all sheets, and notes on the choice

SAMPLE_CELLS = 5_000
EXACT_DIGITS = 15  # all that a spreadsheet keeps of a number
DAMAGE = (BadZipFile, ParseError, zlib.error, EOFError, ValueError, OverflowError, RuntimeError)


def read_sheet(source: Source, wanted: str | None, *, is_zipped: bool) -> Iterator[Choice | Row]:
    """First the choice, then the rows."""
    from python_calamine import CalamineError, PasswordError

    try:
        yield from _open_and_read(source, wanted, is_zipped)
    except InputError:
        raise
    except PasswordError as error:
        raise _protected(source) from error
    except (CalamineError, *DAMAGE) as error:
        if "limit exceeded" in str(error):
            raise sheet_too_large() from error
        raise unreadable(source) from error
    except BaseException as error:
        # A panic in calamine's Rust code arrives as a class that cannot be imported.
        if type(error).__name__ == "PanicException":
            raise unreadable(source) from error
        raise


def _protected(source: Source) -> InputError:
    return InputError(f"{source.name} is protected by a password. Save a copy without one.")


def unreadable(source: Source) -> InputError:
    if any("EncryptedPackage".encode("utf-16-le") in chunk for chunk in source.chunks()):
        return _protected(source)
    return InputError(
        f"{source.name} is damaged or not a workbook. "
        "Open it in a spreadsheet program and save it again, as xlsx or CSV."
    )


def _open_and_read(source: Source, wanted: str | None, is_zipped: bool) -> Iterator[Choice | Row]:
    from python_calamine import CalamineWorkbook

    with ExitStack() as stack:
        archive = None
        if is_zipped:
            archive = stack.enter_context(ZipFile(stack.enter_context(source.open())))
            if archive.testzip():  # also where the stated sizes are false
                raise BadZipFile
        book = CalamineWorkbook.from_filelike(stack.enter_context(source.open()))
        yield from _read(stack.enter_context(book), archive, wanted)


def _read(
    book: "CalamineWorkbook", archive: ZipFile | None, wanted: str | None
) -> Iterator[Choice | Row]:
    from python_calamine import SheetTypeEnum, SheetVisibleEnum

    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in sheets]
    if not names:
        raise InputError("The file has no sheet with cells. Save the texts as a table.")
    notes: list[str] = []
    if wanted is not None:
        sheet = _load(book, archive, _named_sheet(names, wanted))
    else:
        visible = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
        sheet = max((_load(book, archive, name) for name in visible or names), key=_amount_of_text)
        if len(names) > 1:
            notes.append(
                f"Of {count(len(names), 'sheet')}, {excerpt(sheet.name)} has the most text "
                "and was read."
            )
    yield sheet.name, names, notes
    yield from _rows(sheet, find_corrections(archive, sheet.name) if archive else {})


def _load(book: "CalamineWorkbook", archive: ZipFile | None, name: str) -> "CalamineSheet":
    if archive:
        check_sheet_size(archive, name)
    sheet = book.get_sheet_by_name(name)
    check_sheet_shape(sheet.height, sheet.width)
    return sheet


def _named_sheet(names: list[str], wanted: str) -> str:
    if wanted in names:
        return wanted
    for name in names:
        if name.strip().casefold() == wanted.strip().casefold():
            return name
    if wanted.isdecimal() and 1 <= int(wanted[:9]) <= len(names):
        return names[int(wanted) - 1]
    choices = listing([excerpt(name) for name in names], 12)
    raise InputError(f"There is no sheet {excerpt(wanted)}. Choose one of {choices}.")


def _amount_of_text(sheet: "CalamineSheet") -> float:
    """Sentences count far more than labels, and many answers more than a page of instructions."""
    sampled = max(20, SAMPLE_CELLS // max(sheet.width, 1))
    cells = {cell for row in islice(filter(None, _rows(sheet, {})), sampled) for cell in row}
    words = sum(min(word_count(cell), 6) ** 2 for cell in cells if not value_kind(cell))
    return float((words + len(cells) / 100) * sheet.height**0.5)


def _rows(sheet: "CalamineSheet", corrections: Corrections) -> Iterator[Row]:
    if sheet.start is None or sheet.end is None:
        return
    top, left = sheet.start
    # A table set off from the corner has a margin; one that starts in row 1 has empty columns.
    margin = min([left, *map(min, corrections.values())]) if top else 0
    below = max(corrections, default=0) - sheet.end[0]
    for number, values in enumerate(chain(sheet.iter_rows(), repeat([], below))):
        row = [""] * left + [value if type(value) is str else _text(value) for value in values]
        if number in corrections:
            row += [""] * (max(corrections[number]) + 1 - len(row))
            row = [corrections[number].get(column, cell) for column, cell in enumerate(row)]
        yield row[margin:] if any(row) else []


def _text(value: object) -> str:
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
