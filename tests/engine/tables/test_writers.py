import csv
import io
import tempfile
from pathlib import Path

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from pith.engine.errors import InputError
from pith.engine.tables import Sheet, check_fits_excel, write_csv, write_parquet, write_workbook
from tests.engine.tables.reading import read, texts_of

FORMULAS = ["=1+1", "+A1", "-too slow", "@home", " =1", "\t=1", "-1+1", "{=A1}"]


def batch(*columns):
    return pa.table({str(i): column for i, column in enumerate(columns)})


def written(writer, *arguments, **options):
    sink = io.BytesIO()
    with tempfile.TemporaryDirectory() as folder:
        writer(sink, *arguments, *[Path(folder)] * (writer is write_workbook), **options)
    return sink.getvalue()


def csv_rows(data):
    return list(csv.reader(io.StringIO(data.decode("utf-8-sig"), newline="")))


def workbook(names, *columns):
    return written(write_workbook, [Sheet("Codes", names, [batch(*columns)], len(columns[0]))])


def test_csv_for_spreadsheets_guards_formulas_but_not_numbers():
    risky, plain = FORMULAS[:-1], ["-3.5", "+7", "-1e-3", "-3,5", "a=b", "é", ""]
    data = written(write_csv, ["=name", "b"], [batch(risky, plain)])
    assert data.startswith(b"\xef\xbb\xbf'=name,b\r\n")
    assert csv_rows(data)[1:] == [["'" + a, b] for a, b in zip(risky, plain, strict=True)]


def test_plain_csv_alters_nothing():
    data = written(write_csv, ["=a"], [batch(["=1", ""]), batch(['"\r'])], for_spreadsheets=False)
    assert data == b'=a\n=1\n""\n"""\r"\n'


def test_csv_numbers_are_short_and_nulls_empty():
    floats = pa.array([0, 0.1, -1 / 3, None, 2, float("nan")], pa.float32())
    data = written(write_csv, ["a", "b"], [batch(floats, [1, None, -3, 0, 2**62, 5])])
    assert list(zip(*csv_rows(data)[1:], strict=True)) == [
        ("0", "0.1", "-0.333333", "", "2", ""),
        ("1", "", "-3", "0", str(2**62), "5"),
    ]


def test_parquet_is_exact_and_its_names_unique():
    part = batch(["=1", None], ["\0", ""], pa.array([0.1, 0], pa.float32()), [1, 2])
    table = pq.read_table(io.BytesIO(written(write_parquet, ["a", "a", "", " b"], [part, part])))
    assert table.column_names == ["a (column 1)", "a (column 2)", "Column 3", " b"]
    assert table.rename_columns(part.column_names) == pa.concat_tables([part, part])


def test_no_rows_still_give_a_header():
    assert csv_rows(written(write_csv, ["a", "b"], [])) == [["a", "b"]]
    assert pq.read_table(io.BytesIO(written(write_parquet, ["a"], []))).column_names == ["a"]


def test_a_workbook_holds_no_formula_or_link():
    texts = [*FORMULAS, "https://example.com", "007", "<r>a & b</r>"]
    numbers = pa.array([0.1] * len(texts), pa.float32())
    sheet = openpyxl.load_workbook(io.BytesIO(workbook(["=a", "b"], texts, numbers))).active
    found = [(cell.value, cell.data_type, cell.hyperlink) for cell in sheet["A"]]
    assert found == [(text, "s", None) for text in ["=a", *texts]]
    assert (sheet["B2"].value, sheet.freeze_panes, sheet["A1"].font.b) == (0.1, "A2", True)


def test_control_characters_survive_in_a_workbook():
    texts = ["a\0b\x07\x1b", "two\r\nlines", " padded ", "_x0041_", "\uffff", "<r>\x01</r>"]
    assert texts_of(read(workbook(["text"], texts))) == texts


def test_sheet_titles_are_made_legal():
    sheets = [Sheet(title, ["a"], [], 0) for title in ("a/b", "A:B", "x" * 40, "", "😀" * 20)]
    book = openpyxl.load_workbook(io.BytesIO(written(write_workbook, sheets)))
    assert book.sheetnames == ["a b", "2 A B", "x" * 31, "4", "😀" * 15]


@pytest.mark.parametrize(
    ("sheet", "cause"),
    [
        (Sheet("a", ["a"], [], 1_048_576), "1,048,575 rows"),
        (Sheet("a", ["a"] * 16_385, [], 1), "16,384 columns"),
        (Sheet("a", ["a"], [batch(["ok", "x" * 32_768])], 2), "32,767 characters, and row 2"),
        (Sheet("a", ["a"], [batch(["😀" * 16_384])], 1), "32,767 characters"),
    ],
)
def test_past_excels_limits_nothing_is_cut(sheet, cause):
    with pytest.raises(InputError, match=f"{cause}.*CSV or Parquet"):
        written(write_workbook, [sheet])
    with pytest.raises(InputError, match=cause):
        check_fits_excel(sheet, next(iter(sheet.batches), batch(["ok"])))


def test_the_longest_cell_that_excel_holds_is_written_whole():
    texts = ["x " * 16_383 + "y"]
    check_fits_excel(Sheet("a", ["text"], [], 1), batch(texts))
    assert texts_of(read(workbook(["text"], texts))) == texts
