"""Exports, read back by other programs' readers."""

import csv
import io
import zipfile
from collections import Counter

import openpyxl
import pyarrow.parquet as pq
import pytest
from python_calamine import CalamineWorkbook

from pith import exports
from pith.engine.errors import InputError
from tests import generated
from tests.engine.tables.reading import as_csv
from tests.probing import BRIEF

TEXTS = [text for _, text in generated.answers(90)]
FORMULAS = ["=1+1", "+ parcel late", "- refund card", "@SUM(A1)", "\t=A1", " =cmd|'/c calc'!A0"]
NUMBERS = ["-5", "+3.5", "-1,5", "007", "1234567890123456789"]
AWKWARD = [
    "NA",
    "null",
    "",
    "a\x00b\x0bc\x1b",
    'say "no", twice\r\nthen; go',
    "größe 😀",
    "_x000D_",
]
CELLS = [*TEXTS, *FORMULAS, *NUMBERS, *AWKWARD]
NAMES = ["id", "=text", "topic", "", "id"]
ROWS = [[f"{n:04}", cell, "mine", cell, "-2"] for n, cell in enumerate(CELLS)]
VERDICT = ["pith_topic", "topic_name", "topic_ids", "confidence", "status"]


def fit(folder, names, rows, **recipe):
    path = folder / "texts.csv"
    path.write_bytes(as_csv([names, *rows]).encode())
    return generated.fit(path, names[1], topics=3, **recipe)


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("exports")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PITH_HOME", str(folder))
        view = fit(folder, NAMES, ROWS)
        names = ("codes.csv", "topics.csv", "codes.parquet", "codes.xlsx")
        return {name: exports.to_bytes(view, name) for name in names}


@pytest.fixture(scope="module")
def sheets(files):
    book = CalamineWorkbook.from_filelike(io.BytesIO(files["codes.xlsx"]))
    return {name: book.get_sheet_by_name(name).to_python() for name in book.sheet_names}


def csv_rows(content):
    return list(csv.reader(io.StringIO(content.decode("utf-8-sig"), newline="")))


def guarded(cell):
    return f"'{cell}" if cell in (*FORMULAS, "=text") else cell


def test_csv_keeps_every_cell_but_for_the_guard_before_a_formula(files):
    assert files["codes.csv"].startswith(b"\xef\xbb\xbf")
    header, *rows = csv_rows(files["codes.csv"])
    assert header == [*map(guarded, NAMES), *VERDICT, "topic_1", "topic_2", "topic_3"]
    assert [row[: len(NAMES)] for row in rows] == [list(map(guarded, row)) for row in ROWS]


def test_parquet_is_exact(files):
    table = pq.read_table(io.BytesIO(files["codes.parquet"]))
    assert [list(row.values())[: len(NAMES)] for row in table.to_pylist()] == ROWS


def test_the_workbook_keeps_every_cell_as_text(files, sheets):
    assert [row[: len(NAMES)] for row in sheets["Codes"]] == [NAMES, *ROWS]
    book = openpyxl.load_workbook(io.BytesIO(files["codes.xlsx"]))
    kinds = {cell.data_type for sheet in book for row in sheet.iter_rows() for cell in row}
    assert kinds == {"s", "n"}
    with zipfile.ZipFile(io.BytesIO(files["codes.xlsx"])) as archive:
        assert b"\x0b" not in archive.read("xl/worksheets/sheet1.xml")  # Excel would refuse it


def test_every_format_gives_a_row_the_same_codes(files, sheets):
    table = pq.read_table(io.BytesIO(files["codes.parquet"]))
    for name in ("topic_name", "topic_ids", "status"):
        expected = [cell or "" for cell in table[name].to_pylist()]
        for header, *rows in (csv_rows(files["codes.csv"]), sheets["Codes"]):
            assert [row[header.index(name)] for row in rows] == expected


def test_the_summary_counts_the_ones_of_each_topic_s_column(sheets):
    header, *rows = sheets["Codes"]
    topics = [row for row in sheets["Summary"][1:] if row[0] != ""]
    assert len(topics) == 3
    for topic, name, count, *_ in topics:
        flags = [row[header.index(f"{topic:.0f}: {name}")] for row in rows]
        listed = [f"{topic:.0f}" in row[header.index("topic_ids")].split("|") for row in rows]
        assert flags == listed
        assert sum(flags) == count > 0
    totals = {row[1]: row[2] for row in sheets["Summary"]}
    statuses = Counter(row[header.index("status")] for row in rows)
    assert totals["All rows"] == len(ROWS)
    assert totals["Blank"] == statuses["blank"] == 2  # the empty cell, and the escaped line break
    assert totals["Non-answers"] == statuses["non-answer"] == 3  # NA, null, and the code -5


def test_the_codebook_quotes_texts_of_its_own_topics(files, sheets):
    header, *rows = sheets["Codes"]
    name_of = {row[1]: row[header.index("topic_name")] for row in rows}
    fields, *topics = sheets["Codebook"]
    for topic in topics:
        assert name_of[topic[fields.index("quote 1")]] == topic[fields.index("name")]
    named = {(float(row[0]), row[1]) for row in csv_rows(files["topics.csv"])[1:]}
    assert named == {(topic[0], topic[1]) for topic in topics}


@pytest.mark.parametrize("cell", ["late " * 7_000, "😀" * 17_000], ids=["letters", "emoji"])
def test_a_cell_too_long_for_excel_is_named_and_leaves_no_file(cell, tmp_path):
    view = fit(tmp_path, ["id", "text"], enumerate([*TEXTS, cell]), settings=BRIEF)
    with pytest.raises(InputError, match=r"32,767 characters.*CSV or Parquet"):
        exports.check(view, "codes.xlsx")
    with pytest.raises(InputError, match="row 91"):
        exports.to_folder(view, tmp_path / "out", "xlsx")
    assert not list((tmp_path / "out").iterdir())
    assert csv_rows(exports.to_bytes(view, "codes.csv"))[-1][1] == cell
