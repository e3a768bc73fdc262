"""A small file that would fill the memory is refused, and Pith lives on to read the next."""

import io
import zipfile
from dataclasses import replace

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

from pith.engine.errors import InputError
from pith.engine.tables import LIMITS, read_table
from pith.engine.tables.limits import MEGABYTE
from tests.engine.tables.reading import HEADER, ROWS, as_xlsx, read, rows_of, saved

CONFINED = True  # see conftest.py
LONG = "a long answer " * 2_000


def repeated_cell():
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    sink = io.BytesIO()
    with zipfile.ZipFile(sink, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f"<office:document-content {spaces}><office:body><office:spreadsheet>"
            '<table:table table:name="A"><table:table-row table:number-rows-repeated="20000">'
            f'<table:table-cell office:value-type="string"><text:p>{LONG}</text:p>'
            "</table:table-cell></table:table-row></table:table>"
            "</office:spreadsheet></office:body></office:document-content>",
        )
    return sink.getvalue()


def shared_string():
    sink = io.BytesIO()
    with xlsxwriter.Workbook(sink) as book:
        book.add_worksheet().write_column(0, 0, [LONG] * 20_000)
    return sink.getvalue()


def dictionary():
    sink, texts = io.BytesIO(), pa.DictionaryArray.from_arrays([0] * 20_000, [LONG])
    pq.write_table(pa.table({"text": texts}), sink, store_schema=False)
    return sink.getvalue()


@pytest.fixture
def little_room(monkeypatch):
    limits = replace(LIMITS, repeated_bytes=100 * MEGABYTE)
    monkeypatch.setattr("pith.engine.tables.limits.LIMITS", limits)


@pytest.mark.parametrize("make", [repeated_cell, shared_string, dictionary])
def test_one_text_repeated_beyond_the_limit_is_refused(make, little_room):
    with pytest.raises(InputError, match="too large"):
        read(make())
    assert rows_of(read(as_xlsx(A=[HEADER, *ROWS]))) == ROWS


@pytest.mark.parametrize("name", ["repeated-cell.ods", "shared-string.xlsx"])
def test_the_reported_workbooks_are_refused(shared, name):
    with pytest.raises(InputError, match="too large"):
        read_table(shared / "faults" / name, name)


def test_the_gap_above_a_stray_cell_in_the_last_row_has_room(little_room):
    book = openpyxl.load_workbook(io.BytesIO(as_xlsx(A=[HEADER, *ROWS])))
    book.active["E1048576"] = "x"
    assert [row[:3] for row in rows_of(read(saved(book)))][: len(ROWS)] == ROWS


def test_a_line_of_nothing_but_commas_is_refused():
    with pytest.raises(InputError, match="columns"):
        read("id,text\n1,fine\n" + "," * 3_000_000 + "\n")
