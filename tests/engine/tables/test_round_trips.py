import csv
import io
import json
import tempfile
from dataclasses import asdict
from pathlib import Path

import pyarrow as pa
from hypothesis import given, settings
from hypothesis import strategies as st

from pith.engine.errors import InputError
from pith.engine.tables import (
    Sheet,
    guess_text_column,
    profile_columns,
    write_csv,
    write_parquet,
    write_workbook,
)
from tests.engine.tables.reading import as_csv, read, rows_of

PIECES = ["late", "good food", "très", "好", "NA", "007", "=1", " ", ", ", ",", ";", "\t", "|", '"']
typed = st.lists(st.sampled_from([*PIECES, "\n", "\r\n"]), max_size=6).map("".join)
anything = st.text(st.characters(codec="utf-8", exclude_characters="\ufeff"), max_size=8)
dialects = st.fixed_dictionaries(
    {
        "delimiter": st.sampled_from(",;\t|"),
        "lineterminator": st.sampled_from(["\n", "\r\n", "\r"]),
        "quoting": st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    }
)
encodings = st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])


@st.composite
def tables(draw, cells):
    width = draw(st.integers(1, 4))
    body = draw(st.lists(st.lists(cells, min_size=width, max_size=width), min_size=1, max_size=8))
    names = ["id", *["comment", "region", "answer", "note"][:width]]
    rows = [[f"{7 * number + 100}", *row] for number, row in enumerate(body)]
    turn = draw(st.integers(0, width))
    return [row[turn:] + row[:turn] for row in [names, *rows]]


def in_dialect(rows, dialect):
    """Python's writer leaves a line break unquoted unless it is the file's own line end."""
    lines = (as_csv([row], **{**dialect, "lineterminator": "\r\n"})[:-2] for row in rows)
    return "".join(line + dialect["lineterminator"] for line in lines)


def written(writer, *arguments, **options):
    sink = io.BytesIO()
    with tempfile.TemporaryDirectory() as folder:
        writer(sink, *arguments, *[Path(folder)] * (writer is write_workbook), **options)
    return sink.getvalue()


@settings(max_examples=200)
@given(tables(typed), dialects, encodings, st.sampled_from([[], [["Spring survey"], []]]))
def test_every_dialect_is_detected(rows, dialect, encoding, titles):
    data = in_dialect(titles + rows, dialect).encode(encoding)
    # Without its mark, UTF-16 takes more words to detect than these tables have.
    table = read(data, encoding=encoding if encoding.startswith("utf-16-") else None)
    assert [table.names, *rows_of(table)] == rows
    again = read(data, **json.loads(json.dumps(asdict(table.options))))
    assert (again.names, again.cells, again.options) == (table.names, table.cells, table.options)


@settings(max_examples=150)
@given(st.lists(typed, min_size=1, max_size=8).filter(lambda t: "".join(t).strip()), dialects)
def test_one_column_comes_back_whole(texts, dialect):
    rows = [[text] for text in ["comment", *texts]]
    assert rows_of(read(in_dialect(rows, dialect))) == rows[1:]


@settings(max_examples=25)
@given(tables(anything | typed))
def test_every_export_reads_back(rows):
    names, body = rows[0], rows[1:]
    batches = [pa.table({str(i): [cell] for i, cell in enumerate(row)}) for row in body]
    for data in (
        written(write_csv, names, batches, for_spreadsheets=False),
        written(write_parquet, names, batches),
        written(write_workbook, [Sheet("Codes", names, batches, len(body))]),
        "\n".join(json.dumps(dict(zip(names, row, strict=True))) for row in body),
    ):
        table = read(data)
        assert [table.names, *rows_of(table)] == rows


@settings(max_examples=250)
@given(
    st.binary(max_size=60) | st.lists(typed, max_size=8).map("\n".join),
    st.sampled_from(["a.csv", "a.txt", "a.jsonl"]),
)
def test_any_input_gives_a_table_or_a_message(content, name):
    try:
        table = read(content, name)
    except InputError as error:
        assert "\n" not in str(error)
        return
    assert table.cells.num_rows > 0
    assert len(table.names) == table.cells.num_columns
    assert guess_text_column(table, profile_columns(table)) in (None, *range(len(table.names)))
