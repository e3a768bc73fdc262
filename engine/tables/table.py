"""A table as read, and the choices that were made in reading it."""

from dataclasses import dataclass, field
from functools import cached_property

import pyarrow as pa

from pith.engine.errors import InputError
from pith.engine.tables.spool import Spool

FORMATS = ("csv", "lines", "xlsx", "xls", "ods", "parquet", "jsonl")
ONE_COLUMN = "none"
SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "pipe": "|", "none": ONE_COLUMN}
DATE_ORDERS = ("dmy", "mdy")
MAX_HEADER_ROWS = 3


@dataclass(frozen=True)
class ReadOptions:
    """How to read a file. None means: detect it."""

    format: str | None = None
    encoding: str | None = None
    separator: str | None = None
    skip_rows: int | None = None
    header_rows: int | None = None
    sheet: str | None = None
    date_order: str | None = None

    def __post_init__(self) -> None:
        if self.skip_rows is not None and self.skip_rows < 0:
            raise InputError(f"The rows to skip must be 0 or more, not {self.skip_rows}.")
        if self.header_rows is not None and not 0 <= self.header_rows <= MAX_HEADER_ROWS:
            raise InputError(
                f"The header rows must be 0 to {MAX_HEADER_ROWS}, not {self.header_rows}. "
                "Titles above the header count as rows to skip."
            )
        check_date_order(self.date_order)


@dataclass(frozen=True)
class Table:
    """Every cell as the text it was. Columns are known by position: names may repeat."""

    names: list[str]
    spool: Spool
    options: ReadOptions
    sheets: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @cached_property
    def cells(self) -> pa.Table:
        """All of it in memory. Where a file may be large, read from `spool`."""
        return pa.table({str(n): self.spool.column(n) for n in range(self.spool.width)})


def check_date_order(order: str | None) -> None:
    if order is not None and order not in DATE_ORDERS:
        raise InputError(f"The date order must be dmy or mdy, not {order!r}.")
