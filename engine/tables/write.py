"""Writing CSV, Parquet and Excel workbooks, a batch at a time."""

import codecs
import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pith.engine.errors import InputError
from pith.engine.tables.columns import column_labels
from pith.engine.tables.table import excerpt

CELLS_AT_ONCE = 1_000_000
# Spreadsheets skip white space before they look for a formula.
_FORMULA = r"^(\s*[=+\-@＝＋－＠]|[\t\r])"
_PLAIN_NUMBER = r"^[-+]?[$€£¥]?(\d+([.,]\d+)*\.?|\.\d+)([eE][-+]?\d+)?(%| ?[$€£¥])?$"
EXCEL_ROWS = 1_048_576
EXCEL_COLUMNS = 16_384
EXCEL_CELL_LENGTH = 32_767
EXCEL_TITLE_LENGTH = 31
ROWS_AT_ONCE = 1_000
_INSTEAD = "Export CSV or Parquet instead."


def write_csv(
    sink: IO[bytes],
    names: Sequence[str],
    batches: Iterable[pa.Table],
    *,
    for_spreadsheets: bool = True,
) -> None:
    """For spreadsheets: a byte-order mark, CRLF, and an apostrophe before any formula."""
    if for_spreadsheets:
        sink.write(codecs.BOM_UTF8)
    _write_rows(sink, [pa.array([name], pa.string()) for name in names], for_spreadsheets)
    for batch in batches:
        step = max(1, min(CELLS_AT_ONCE // len(names), 20_000))
        for start in range(0, batch.num_rows, step):
            columns = [column.combine_chunks() for column in batch.slice(start, step).columns]
            _write_rows(sink, columns, for_spreadsheets)


def is_text(kind: pa.DataType) -> bool:
    if pa.types.is_dictionary(kind):
        return is_text(kind.value_type)
    return kind in (pa.string(), pa.large_string(), pa.string_view())


def _write_rows(sink: IO[bytes], columns: list[pa.Array], for_spreadsheets: bool) -> None:
    fields = [
        _text_fields(column, for_spreadsheets) if is_text(column.type) else _number_fields(column)
        for column in columns
    ]
    if len(fields) == 1:  # an empty line would not count as a row
        fields = [pc.if_else(pc.equal(fields[0], ""), '""', fields[0])]
    fields[-1] = pc.binary_join_element_wise(fields[-1], "\r\n" if for_spreadsheets else "\n", "")
    lines = pc.binary_join_element_wise(*fields, ",")
    whole = pc.binary_join(pa.ListArray.from_arrays([0, len(lines)], lines), "")
    sink.write(whole[0].as_buffer())


def _text_fields(cells: pa.Array, for_spreadsheets: bool) -> pa.Array:
    text = cells.cast(pa.string()).fill_null("")
    if for_spreadsheets:
        risky = pc.match_substring_regex(text, _FORMULA)
        if risky.true_count:
            risky = pc.and_not(risky, pc.match_substring_regex(text, _PLAIN_NUMBER))
            text = pc.if_else(risky, pc.binary_join_element_wise("'", text, ""), text)
    # Where Excel splits at semicolons or tabs, an unquoted one could start a formula mid-text.
    special = pc.match_substring_regex(text, r'[",;\t\r\n]' if for_spreadsheets else r'[",\r\n]')
    if not special.true_count:
        return text
    quoted = pc.binary_join_element_wise('"', pc.replace_substring(text, '"', '""'), '"', "")
    return pc.if_else(special, quoted, text)


def _number_fields(values: pa.Array) -> pa.Array:
    if pa.types.is_boolean(values.type):
        values = values.cast(pa.int8())
    if not pa.types.is_floating(values.type):
        return values.cast(pa.string()).fill_null("")
    # Codes are mostly zero, so only the rest is formatted; six digits are a float32's worth.
    numbers = values.to_numpy(zero_copy_only=False)
    others = np.flatnonzero(numbers != 0)
    words = pa.concat_arrays([pa.array(["0"]), _short(numbers[others])])
    index = np.zeros(len(numbers), dtype=np.int32)
    index[others] = np.arange(1, len(others) + 1)
    return words.take(index)


def _short(numbers: np.ndarray) -> pa.Array:
    wide = numbers.astype(np.float64)
    with np.errstate(all="ignore"):
        scale = 10.0 ** np.clip(5 - np.floor(np.log10(np.abs(wide))), 0, 22)
        rounded = np.round(wide * scale) / scale
    return pa.array(rounded, mask=~np.isfinite(wide)).cast(pa.string()).fill_null("")


def write_parquet(sink: IO[bytes], names: Sequence[str], batches: Iterable[pa.Table]) -> None:
    """Every value as it is. Blank and repeated names, which readers refuse, get their position."""
    import pyarrow.parquet as pq

    times = Counter(names)
    kept = {name for name in names if name.strip() and times[name] == 1}
    unique = [
        name if name in kept else label
        for name, label in zip(names, column_labels(names), strict=True)
    ]
    rest = iter(batches)
    first = next(rest, None)
    if first is None:
        first = pa.table([pa.array([], pa.string())] * len(unique), names=unique)
    schema = pa.schema(zip(unique, first.schema.types, strict=True))
    with pq.ParquetWriter(sink, schema, compression="zstd") as writer:
        for batch in chain([first], rest):
            writer.write_table(batch.rename_columns(unique).cast(schema))


@dataclass(frozen=True)
class Sheet:
    title: str
    names: Sequence[str]
    batches: Iterable[pa.Table]
    rows: int  # known ahead, so that too many are refused before any is written
    # By a column's position: the texts that a workbook is to store as numbers.
    numbers: Mapping[int, Mapping[str, float]] = field(default_factory=dict)


def write_workbook(sink: IO[bytes], sheets: Sequence[Sheet], scratch: Path) -> None:
    """Text is stored as text, so that nothing becomes a formula, a link or a number.

    The rows wait in the folder `scratch`, for the caller to remove.
    """
    import xlsxwriter

    for sheet in sheets:
        _check_size(sheet, sheet.rows)
    options = {"constant_memory": True, "tmpdir": str(scratch), "use_zip64": True}
    book = xlsxwriter.Workbook(sink, options)
    bold = book.add_format({"bold": True})
    try:
        for sheet, title in zip(sheets, sheet_titles(sheet.title for sheet in sheets), strict=True):
            _write_sheet(book.add_worksheet(title), sheet, bold)
        book.close()
    except BaseException as error:
        for page in book.worksheets():
            with suppress(OSError):  # on a full disk, closing tries the write again
                page.row_data_fh.close()  # or Windows cannot delete the folder
        if isinstance(error, xlsxwriter.exceptions.FileCreateError):
            raise error.args[0] from None  # the system's own error, which says why
        raise


def check_fits_excel(sheet: Sheet, cells: pa.Table) -> None:
    """Refuse ahead of writing. `cells` are the sheet's first columns; its batches stay unread."""
    _check_size(sheet, sheet.rows)
    for position, column in enumerate(cells.columns):
        is_long = pc.greater(pc.utf8_length(column), EXCEL_CELL_LENGTH // 2)
        for row in np.flatnonzero(np.asarray(is_long.fill_null(False))).tolist():
            _check_length(sheet, row + 1, position, column[row].as_py())


def _check_length(sheet: Sheet, row: int, position: int, text: str) -> None:
    # Excel counts in UTF-16, where an emoji is two characters.
    if len(text) > EXCEL_CELL_LENGTH // 2 and len(text.encode("utf-16-le")) > 2 * EXCEL_CELL_LENGTH:
        raise InputError(
            f"An Excel cell holds {EXCEL_CELL_LENGTH:,} characters, and row {row:,} has more in "
            f"column {excerpt(sheet.names[position])}. {_INSTEAD}"
        )


def _check_size(sheet: Sheet, rows: int) -> None:
    if rows >= EXCEL_ROWS:
        raise InputError(
            f"An Excel sheet holds {EXCEL_ROWS - 1:,} rows below its header, "
            f"and this export has {rows:,}. {_INSTEAD}"
        )
    if len(sheet.names) > EXCEL_COLUMNS:
        raise InputError(
            f"An Excel sheet holds {EXCEL_COLUMNS:,} columns, "
            f"and this export has {len(sheet.names):,}. {_INSTEAD}"
        )


def sheet_titles(wanted: Iterable[str]) -> list[str]:
    """As Excel allows them."""
    titles: list[str] = []
    for number, title in enumerate(wanted, start=1):
        title = re.sub(r"[\[\]:*?/\\\x00-\x1f]", " ", title)
        title = _as_long_as_a_title(title)
        while title.lower() in ("", "history", *(taken.lower() for taken in titles)):
            title = _as_long_as_a_title(f"{number} {title}")
        titles.append(title)
    return titles


def _as_long_as_a_title(text: str) -> str:
    """Excel counts in UTF-16, where an emoji is two characters."""
    return (
        text.encode("utf-16-le")[: 2 * EXCEL_TITLE_LENGTH].decode("utf-16-le", "ignore").strip("' ")
    )


def _write_sheet(page: Any, sheet: Sheet, bold: Any) -> None:
    page.freeze_panes(1, 0)
    widths = [min(len(name), 30) for name in sheet.names]
    for position, name in enumerate(sheet.names):
        _write_text(page, sheet, 0, position, name, bold)
    row = 0
    for batch in sheet.batches:
        _check_size(sheet, row + batch.num_rows)
        for start in range(0, batch.num_rows, ROWS_AT_ONCE):
            columns = [_values(column) for column in batch.slice(start, ROWS_AT_ONCE).columns]
            for position, known in sheet.numbers.items():
                columns[position] = list(map(known.get, columns[position], columns[position]))
            if row == 0:
                widths = [max(w, _width(c)) for w, c in zip(widths, columns, strict=True)]
            for values in zip(*columns, strict=True):
                row += 1
                _write_row(page, sheet, row, values)
    for position, width in enumerate(widths):
        page.set_column(position, position, max(width, 6) + 2)
    if sheet.names:
        page.autofilter(0, 0, row, len(sheet.names) - 1)


def _values(column: pa.ChunkedArray) -> list[Any]:
    if column.type == pa.float32():  # by way of text, or 0.1 would show as 0.100000001
        column = column.cast(pa.string()).cast(pa.float64())
    elif not is_text(column.type):
        column = column.cast(pa.float64(), safe=False)
    return list(column.to_pylist())


def _width(values: list[Any]) -> int:
    lengths = sorted(len(value) for value in values if isinstance(value, str))
    return min(lengths[len(lengths) * 9 // 10], 70) if lengths else 0


def _write_row(page: Any, sheet: Sheet, row: int, values: Sequence[Any]) -> None:
    for position, value in enumerate(values):
        if isinstance(value, str):
            _write_text(page, sheet, row, position, value, None)
        elif value is not None and math.isfinite(value):
            page.write_number(row, position, value)


def _write_text(page: Any, sheet: Sheet, row: int, position: int, text: str, style: Any) -> None:
    _check_length(sheet, row, position, text)
    if text:
        page.write_string(row, position, text, style)
