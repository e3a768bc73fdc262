"""Reading xlsx, xls and ods workbooks.

calamine writes out every repeated cell, every use of a shared text and every gap before it returns,
so a tiny file can ask for any amount of memory. It therefore runs in a process of its own.

It gives a blank for an error such as #N/A and for a formula that was never calculated (which is
how scripts store an answer that starts with "="), 7 for 007, and a float for a 19-digit id. In
xlsx, such cells are corrected from the sheet's XML.
"""

import datetime as dt
import math
import posixpath
import re
import zlib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from decimal import Decimal
from functools import partial
from itertools import chain, islice, repeat
from xml.etree.ElementTree import Element, ParseError, iterparse, parse
from zipfile import BadZipFile, ZipFile

import python_calamine as calamine

from pith.engine.errors import InputError
from pith.engine.tables.limits import (
    LIMITS,
    check_sheet_shape,
    check_unpacked_size,
    confined,
    memory_to_read,
    sheet_too_large,
)
from pith.engine.tables.read.rows import table_from_rows
from pith.engine.tables.table import (
    CHUNK_BYTES,
    ReadOptions,
    Source,
    Table,
    count,
    excerpt,
    listing,
)
from pith.engine.tables.values import Row, value_kind, word_count

Choice = tuple[str, list[str], list[str]]  # the sheet, all sheets, and notes on the choice

SAMPLE_CELLS = 5_000
EXACT_DIGITS = 15  # all that a spreadsheet keeps of a number
DAMAGE = (BadZipFile, ParseError, zlib.error, EOFError, ValueError, OverflowError, RuntimeError)
Corrections = dict[int, dict[int, str]]  # text by row and column, both from 0

_DIMENSION = re.compile(rb'dimension ref="(?:\w+:)?([A-Z]+\d+)"')
_SHEET = re.compile(r"xl/worksheets/[^/]+\.xml")
_REFERENCE = re.compile(r"([A-Z]+)(\d+)")
_SIGNS = (rb't="e"', rb"f><v ?/>", rb"f><v></v>", rb"</f></c>", rb"<v>\d{16}")
_OVERLAP = 32
_ENCRYPTED = "EncryptedPackage".encode("utf-16-le")


def read_workbook(source: Source, options: ReadOptions) -> Table:
    unpacked, spanned = source.size, 0
    if options.format != "xls":
        with _explained(source), source.open() as stream, ZipFile(stream) as archive:
            check_unpacked_size(unpacked := sum(part.file_size for part in archive.infolist()))
            sheets = filter(_SHEET.fullmatch, archive.namelist())
            spanned = sum(math.prod(_stated_shape(archive, path)) for path in sheets)
    memory = memory_to_read(source.size, unpacked, spanned)
    with closing(confined(memory, partial(_read_sheet, source, options))) as rows:
        name, names, notes = next(rows)
        options = replace(options, sheet=name, encoding=None, separator=None)
        return replace(table_from_rows(rows, options, notes), sheets=names)


def _read_sheet(source: Source, options: ReadOptions) -> Iterator[Choice | Row]:
    """First the choice, then the rows."""
    with _explained(source), source.open() as stream, source.open() as packed:
        archive = None if options.format == "xls" else ZipFile(packed)
        if archive and archive.testzip():  # also where the stated sizes are false
            raise BadZipFile
        yield from _read(calamine.CalamineWorkbook.from_filelike(stream), archive, options.sheet)


@contextmanager
def _explained(source: Source) -> Iterator[None]:
    try:
        yield
    except BaseException as error:
        # A panic in calamine's Rust code arrives as a class that cannot be imported.
        is_panic = type(error).__name__ == "PanicException"
        is_damage = isinstance(error, (calamine.CalamineError, *DAMAGE)) or is_panic
        if isinstance(error, InputError) or not is_damage:
            raise
        if "limit exceeded" in str(error):
            raise sheet_too_large() from error
        is_locked = isinstance(error, calamine.PasswordError)
        if is_locked or any(_ENCRYPTED in chunk for chunk in source.chunks()):
            raise InputError(
                f"{source.name} is protected by a password. Save a copy without one."
            ) from error
        raise InputError(
            f"{source.name} is damaged or not a workbook. "
            "Open it in a spreadsheet program and save it again, as xlsx or CSV."
        ) from error


def _read(
    book: calamine.CalamineWorkbook, archive: ZipFile | None, wanted: str | None
) -> Iterator[Choice | Row]:
    sheets = [
        sheet for sheet in book.sheets_metadata if sheet.typ == calamine.SheetTypeEnum.WorkSheet
    ]
    names = [sheet.name for sheet in sheets]
    if not names:
        raise InputError("The file has no sheet with cells. Save the answers as a table.")
    notes: list[str] = []
    if wanted is not None:
        sheet = _load(book, archive, _named_sheet(names, wanted))
    else:
        visible = [
            sheet.name for sheet in sheets if sheet.visible == calamine.SheetVisibleEnum.Visible
        ]
        sheet = max((_load(book, archive, name) for name in visible or names), key=_amount_of_text)
        if len(names) > 1:
            notes.append(
                f"Of {count(len(names), 'sheet')}, {excerpt(sheet.name)} has the most text "
                "and was read."
            )
    yield sheet.name, names, notes
    yield from _rows(sheet, find_corrections(archive, sheet.name) if archive else {})


def _load(
    book: calamine.CalamineWorkbook, archive: ZipFile | None, name: str
) -> calamine.CalamineSheet:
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


def _amount_of_text(sheet: calamine.CalamineSheet) -> float:
    """Sentences count far more than labels, and many answers more than a page of instructions."""
    sampled = max(20, SAMPLE_CELLS // max(sheet.width, 1))
    cells = {cell for row in islice(filter(None, _rows(sheet, {})), sampled) for cell in row}
    words = sum(min(word_count(cell), 6) ** 2 for cell in cells if not value_kind(cell))
    return float((words + len(cells) / 100) * sheet.height**0.5)


def _rows(sheet: calamine.CalamineSheet, corrections: Corrections) -> Iterator[Row]:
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


def check_sheet_size(archive: ZipFile, title: str) -> None:
    """calamine sets memory aside for every cell up to the farthest one."""
    if (path := _sheet_path(archive, title)) is None:
        return
    rows, columns = _stated_shape(archive, path)
    if columns <= LIMITS.columns and rows * columns <= LIMITS.sheet_cells:
        return
    # The stated size includes cells that are only coloured.
    rows = columns = 0
    for row, column, _ in _filled_cells(archive, path):
        rows, columns = max(rows, row + 1), max(columns, column + 1)
        check_sheet_shape(rows, columns)


def _stated_shape(archive: ZipFile, path: str) -> tuple[int, int]:
    with archive.open(path) as stream:
        stated = _DIMENSION.search(stream.read(4096))
    last_row, last_column = _place(stated[1].decode()) if stated else (0, 0)
    return last_row + 1, last_column + 1


def find_corrections(archive: ZipFile, title: str) -> Corrections:
    corrections: Corrections = defaultdict(dict)
    path = _sheet_path(archive, title)
    if path is None:
        return corrections
    padding = _zero_padding(archive)
    signs = [*_SIGNS, *(f' s="{style}"'.encode() for style in padding)]
    if _contains(archive, path, signs):
        for row, column, cell in _filled_cells(archive, path):
            if text := _correction(cell, padding):
                corrections[row][column] = text
    return corrections


def _correction(cell: Element, padding: dict[str, int]) -> str | None:
    kind, value = cell.get("t", "n"), cell.findtext("{*}v") or ""
    if kind == "e":
        return value
    if kind != "n":
        return None
    if not value and (formula := cell.findtext("{*}f")):
        return f"={formula}"
    width = padding.get(cell.get("s", ""), 0)
    return value.zfill(width) if value.isdecimal() and (width or len(value) > 15) else None


def _root(archive: ZipFile, path: str) -> Element:
    if path not in archive.namelist():
        return Element("missing")
    with archive.open(path) as stream:
        return parse(stream).getroot()


def _sheet_path(archive: ZipFile, title: str) -> str | None:
    links = _root(archive, "xl/_rels/workbook.xml.rels")
    targets = {link.get("Id"): link.get("Target", "") for link in links}
    for sheet in _root(archive, "xl/workbook.xml").iterfind("{*}sheets/{*}sheet"):
        if sheet.get("name") == title:
            link = next((value for key, value in sheet.items() if key.endswith("}id")), None)
            path = posixpath.join("/xl", targets.get(link, "")).lstrip("/")
            return path if path in archive.namelist() else None
    return None


def _zero_padding(archive: ZipFile) -> dict[str, int]:
    """The number of digits, by style, for formats such as 00000."""
    styles = _root(archive, "xl/styles.xml")
    widths = {
        entry.get("numFmtId"): len(code)
        for entry in styles.iterfind("{*}numFmts/{*}numFmt")
        if re.fullmatch("00+", code := entry.get("formatCode", ""))
    }
    return {
        str(number): widths[style.get("numFmtId")]
        for number, style in enumerate(styles.iterfind("{*}cellXfs/{*}xf"))
        if style.get("numFmtId") in widths
    }


def _contains(archive: ZipFile, path: str, signs: list[bytes]) -> bool:
    tail = b""
    with archive.open(path) as stream:
        while chunk := stream.read(CHUNK_BYTES):
            chunk = tail + chunk
            if any(re.search(sign, chunk) for sign in signs):
                return True
            tail = chunk[-_OVERLAP:]
    return False


def _place(reference: str) -> tuple[int, int]:
    match = _REFERENCE.fullmatch(reference)
    if not match:
        raise ValueError(f"{reference!r} is no cell reference")
    column = 0
    for letter in match[1]:
        column = column * 26 + ord(letter) - ord("A") + 1
    return int(match[2]) - 1, column - 1


def _filled_cells(archive: ZipFile, path: str) -> Iterator[tuple[int, int, Element]]:
    row = -1
    with archive.open(path) as stream:
        for _, element in iterparse(stream):
            if not element.tag.endswith("}row"):
                continue
            row, column = int(element.get("r", row + 2)) - 1, -1
            for cell in element:
                column = _place(cell.attrib["r"])[1] if "r" in cell.attrib else column + 1
                if len(cell):
                    yield row, column, cell
            element.clear()
