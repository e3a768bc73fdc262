"""The largest input that Pith reads. Each limit lies well above real use."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from pith.engine.errors import InputError

if TYPE_CHECKING:
    import pyarrow as pa

MEGABYTE = 2**20
EMPTY_CELL_BYTES = 32  # in calamine


@dataclass(frozen=True)
class Limits:
    file_bytes: int = 2048 * MEGABYTE
    unpacked_bytes: int = 2048 * MEGABYTE
    rows: int = 5_000_000
    columns: int = 5_000
    cells: int = 200_000_000
    sheet_cells: int = 50_000_000  # lower, because a sheet is held whole while it is read
    cell_characters: int = 1_000_000
    line_characters: int = 20_000_000
    repeated_bytes: int = 500 * MEGABYTE  # what repeats may add to what a file really stores


LIMITS = Limits()


def check_file_size(size: int) -> None:
    if size > LIMITS.file_bytes:
        raise InputError(
            f"The file has {size // MEGABYTE:,} MB; the limit is "
            f"{LIMITS.file_bytes // MEGABYTE:,} MB. Split it, or remove columns you do not need."
        )


def check_unpacked_size(size: int) -> None:
    if size > LIMITS.unpacked_bytes:
        raise InputError(
            f"The file unpacks to more than the limit of {LIMITS.unpacked_bytes // MEGABYTE:,} MB. "
            "Split it, or remove sheets and columns you do not need."
        )


def check_decoded_size(decoded: int, size: int) -> None:
    check_unpacked_size(decoded)
    if decoded > (most := LIMITS.repeated_bytes + 100 * size):
        raise InputError(
            f"The file is too large: its texts unpack to more than the limit of "
            f"{most // MEGABYTE:,} MB for a file of its size. "
            "Remove columns that repeat a long text, or split it into parts."
        )


def check_shape(rows: int, columns: int) -> None:
    if rows > LIMITS.rows:
        raise InputError(
            f"The file has more than the limit of {LIMITS.rows:,} rows. Split it into parts."
        )
    if columns > LIMITS.columns:
        raise InputError(
            f"The file has {columns:,} columns; the limit is {LIMITS.columns:,}. "
            "Remove columns you do not need, or check the separator."
        )
    if rows * columns > LIMITS.cells:
        raise InputError(
            f"The file has more than the limit of {LIMITS.cells:,} cells. "
            "Remove columns you do not need, or split it into parts."
        )


def check_cell_lengths(cells: "pa.Array", rows_before: int) -> None:
    import pyarrow.compute as pc  # not at the top: see sheets.py

    if cells.nbytes <= LIMITS.cell_characters:
        return
    row = pc.index(pc.greater(pc.utf8_length(cells), LIMITS.cell_characters), True).as_py()
    if row >= 0:
        raise cell_too_long(rows_before + row)


def cell_too_long(row: int | None) -> InputError:
    """`row` counts from 0."""
    return InputError(
        f"{'The file' if row is None else f'Row {row + 1:,}'} has a cell longer than the limit of "
        f"{LIMITS.cell_characters:,} characters. Shorten it, or split it into several rows."
    )


def line_too_long(number: int) -> InputError:
    return InputError(
        f"Line {number:,} is longer than the limit of {LIMITS.line_characters:,} characters. "
        "Save the file with one row on each line, as CSV or JSON Lines."
    )


def check_sheet_shape(rows: int, columns: int) -> None:
    if rows * columns > LIMITS.sheet_cells:
        raise sheet_too_large()
    check_shape(rows, columns)


def workbook_memory(size: int, unpacked: int, spanned_cells: int = 0) -> int:
    """The bytes that reading a workbook may take: room for what it really stores, and for gaps.

    Padding packs far more tightly than cells do, and so earns little.
    """
    stored = 20 * size + 4 * min(unpacked, 50 * size)
    gaps = EMPTY_CELL_BYTES * min(spanned_cells, LIMITS.sheet_cells)
    return LIMITS.repeated_bytes + stored + gaps


def workbook_too_large(memory: int) -> InputError:
    return InputError(
        f"The workbook is too large: its cells unpack to more than the limit of "
        f"{memory // MEGABYTE:,} MB for a file of its size. Delete cells that repeat one text "
        "many times and stray cells far from the table, or save it as CSV."
    )


def sheet_too_large() -> InputError:
    return InputError(
        f"A sheet spans more than the limit of {LIMITS.sheet_cells:,} cells. "
        "Delete stray cells far from the table, or save it as CSV."
    )
