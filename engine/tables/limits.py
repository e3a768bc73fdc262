"""The largest input that Pith reads. Each limit lies well above real use."""

from dataclasses import dataclass

from pith.engine.errors import InputError

MEGABYTE = 2**20


@dataclass(frozen=True)
class Limits:
    file_bytes: int = 2048 * MEGABYTE
    unpacked_bytes: int = 2048 * MEGABYTE
    rows: int = 5_000_000
    columns: int = 5_000
    cells: int = 200_000_000
    sheet_cells: int = 50_000_000  # lower, because a sheet is held whole while it is read
    cell_characters: int = 1_000_000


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


def cell_too_long(where: str) -> InputError:
    return InputError(
        f"{where} has a cell longer than the limit of {LIMITS.cell_characters:,} characters. "
        "Shorten it, or split it into several rows."
    )
