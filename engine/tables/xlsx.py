"""What calamine does not tell about an xlsx sheet: its size beforehand, and how a few cells look.

It gives a blank for an error such as #N/A and for a formula that was never calculated (which is
how scripts store an answer that starts with "="), 7 for 007, and a float for a 19-digit id.
"""

import math
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from xml.etree.ElementTree import Element, iterparse, parse
from zipfile import ZipFile

from pith.engine.tables.limits import LIMITS, check_sheet_shape
from pith.engine.tables.source import CHUNK_BYTES

Corrections = dict[int, dict[int, str]]  # text by row and column, both from 0

_DIMENSION = re.compile(rb'dimension ref="(?:\w+:)?([A-Z]+\d+)"')
_SHEET = re.compile(r"xl/worksheets/[^/]+\.xml")
_REFERENCE = re.compile(r"([A-Z]+)(\d+)")
_SIGNS = (rb't="e"', rb"f><v ?/>", rb"f><v></v>", rb"</f></c>", rb"<v>\d{16}")
_OVERLAP = 32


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


def spanned_cells(archive: ZipFile) -> int:
    """Of all sheets, as they state it, gaps included."""
    paths = (path for path in archive.namelist() if _SHEET.fullmatch(path))
    return sum(math.prod(_stated_shape(archive, path)) for path in paths)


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
