"""Reading tables as people save them, and writing tables they can hand on."""

from pith.engine.tables.columns import (
    KINDS,
    Column,
    column_notes,
    find_column,
    numbers_of,
    profile_columns,
    sample_cells,
)
from pith.engine.tables.guessing import doubt_about, guess_text_column
from pith.engine.tables.limits import LIMITS, Limits
from pith.engine.tables.numbers import parse_numbers
from pith.engine.tables.read import read_table
from pith.engine.tables.table import FORMATS, SEPARATORS, ReadOptions, Table
from pith.engine.tables.values import parse_dates
from pith.engine.tables.write import (
    Sheet,
    check_fits_excel,
    write_csv,
    write_parquet,
    write_workbook,
)

__all__ = [
    "FORMATS",
    "KINDS",
    "LIMITS",
    "SEPARATORS",
    "Column",
    "Limits",
    "ReadOptions",
    "Sheet",
    "Table",
    "check_fits_excel",
    "column_notes",
    "doubt_about",
    "find_column",
    "guess_text_column",
    "numbers_of",
    "parse_dates",
    "parse_numbers",
    "profile_columns",
    "read_table",
    "sample_cells",
    "write_csv",
    "write_parquet",
    "write_workbook",
]
