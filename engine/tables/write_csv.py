"""Writing CSV, a batch at a time, without leaving Arrow."""

import codecs
from collections.abc import Iterable, Sequence
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

CELLS_AT_ONCE = 1_000_000
# Spreadsheets skip white space before they look for a formula.
_FORMULA = r"^(\s*[=+\-@＝＋－＠]|[\t\r])"
_PLAIN_NUMBER = r"^[-+]?(\d+([.,]\d+)*\.?|\.\d+)([eE][-+]?\d+)?%?$"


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
