"""A table that passes through the temporary file reads as one that stays in memory."""

import errno
import json
import tempfile

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pith.engine.errors import InputError
from pith.engine.tables import guess_text_column, profile_columns
from pith.engine.tables.table import Spool
from pith.engine.tables.values import is_filled
from tests.engine.tables.reading import as_csv, read, rows_of

cells = st.sampled_from(["", " ", "late", "très bien", "好", "7"])
batches = st.integers(1, 4).flatmap(
    lambda width: st.lists(st.lists(cells, min_size=width, max_size=width), min_size=1, max_size=5)
)


@settings(max_examples=150)
@given(st.lists(batches, min_size=1, max_size=6), st.integers(1, 150), st.integers(1, 9), st.data())
def test_a_spool_holds_what_a_list_of_rows_would(appended, block_bytes, size, data):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("pith.engine.tables.table.BLOCK_BYTES", block_bytes)
        held = Spool()
        for batch in appended:
            held.append([pa.array(column) for column in zip(*batch, strict=True)])
        rows = [row + [""] * (held.width - len(row)) for batch in appended for row in batch]
        keep = np.array(data.draw(st.lists(st.booleans(), min_size=len(rows), max_size=len(rows))))
        kept = held.filter(keep)
    tables = list(held.batches(size))
    assert [list(row.values()) for table in tables for row in table.to_pylist()] == rows
    assert {len(table) for table in tables[:-1]} <= {size}
    for position, column in enumerate(np.array(rows, object).T):
        assert held.take(position, np.flatnonzero(keep)) == list(column[keep])
        assert kept.column(position).to_pylist() == list(column[keep])
        assert list(held.where(position, is_filled)) == [bool(c.strip()) for c in column]


def untidy_csv():
    header = ["id", "comment", "sent", "region"]
    rows = [
        [str(n), f"parcel {n % 900} came late", f"{1 + n % 28}.3.2024", "NS"[n % 2]]
        for n in range(1500)
    ]
    rows[1400].append("a surplus cell")
    return as_csv([header, *rows[:700], [""] * 4, header, *rows[700:], ["Total", "", "", ""]])


def widening_json():
    records = ({"text": f"box {n} was wet", f"key {n // 400}": n} for n in range(1500))
    return "\n".join(map(json.dumps, records))


@pytest.mark.parametrize("content", [untidy_csv(), widening_json()], ids=["csv", "json"])
def test_the_size_of_a_block_changes_nothing(content, monkeypatch):
    def reading():
        table = read(content)
        columns = profile_columns(table)
        return table.names, rows_of(table), table.notes, columns, guess_text_column(table, columns)

    whole = reading()
    monkeypatch.setattr("pith.engine.tables.table.BLOCK_BYTES", 2000)
    monkeypatch.setattr("pith.engine.tables.read.rows.BATCH_CELLS", 1000)
    assert reading() == whole
    for column, values in zip(whole[3], zip(*whole[1], strict=True), strict=True):
        assert column.distinct == len(set(values) - {""})


def test_a_full_temporary_folder_is_named_and_a_small_file_needs_none(monkeypatch):
    def full(**_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(tempfile, "TemporaryFile", full)
    assert read(untidy_csv()).spool.rows == 1500
    monkeypatch.setattr("pith.engine.tables.table.BLOCK_BYTES", 2000)
    with pytest.raises(InputError, match=r"No space left.*TMPDIR"):
        read(untidy_csv())
