import datetime as dt
import gzip
import io
import random
import uuid
import zipfile
from dataclasses import replace
from decimal import Decimal

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlwt
from odf import opendocument, table, text

from pith.engine.errors import InputError
from pith.engine.tables import LIMITS, read_table
from tests.engine.tables.reading import (
    HEADER,
    ROWS,
    as_csv,
    as_xlsx,
    read,
    rows_of,
    saved,
    texts_of,
)


def as_xls(rows):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Answers")
    for r, row in enumerate(rows):
        for c, cell in enumerate(row):
            sheet.write(r, c, int(cell) if cell.isdigit() else cell)
    return saved(book)


def as_ods(rows):
    book, sheet = opendocument.OpenDocumentSpreadsheet(), table.Table(name="Answers")
    for row in rows:
        sheet.addElement(line := table.TableRow())
        for value in row:
            line.addElement(cell := table.TableCell(valuetype="string"))
            cell.addElement(text.P(text=value))
    book.spreadsheet.addElement(sheet)
    return saved(book)


def as_parquet(**columns):
    sink = io.BytesIO()
    pq.write_table(pa.table(columns), sink)
    return sink.getvalue()


def zipped(**members):
    sink = io.BytesIO()
    with zipfile.ZipFile(sink, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return sink.getvalue()


WORKBOOKS = {"xlsx": lambda rows: as_xlsx(Answers=rows), "xls": as_xls, "ods": as_ods}


@pytest.mark.parametrize("kind", WORKBOOKS)
@pytest.mark.parametrize("above", [[], [["Spring survey"], [""]]])
def test_a_workbook_is_known_by_its_content(kind, above):
    found = read(WORKBOOKS[kind]([*above, HEADER, *ROWS]), "wrong.csv")
    assert (found.names, rows_of(found)) == (HEADER, ROWS)
    assert (found.options.format, found.options.skip_rows) == (kind, len(above))


def test_a_table_away_from_the_corner():
    found = read(as_xlsx(Answers=[[], [], *(["", "", *row] for row in [HEADER, *ROWS])]))
    assert (found.names, rows_of(found)) == (HEADER, ROWS)


def test_the_sheet_with_the_texts_is_guessed_and_can_be_chosen():
    book = as_xlsx(
        About=[["Read me"], ["This workbook holds the answers to our survey of spring. " * 5]],
        Empty=[],
        Figures=[["day", "visits"], *([n, n * 7] for n in range(300))],
        Answers=[HEADER, *ROWS],
    )
    assert read(book).options.sheet == "Answers"
    assert read(book).sheets == ["About", "Empty", "Figures", "Answers"]
    assert read(book, sheet="figures").names == read(book, sheet="3").names == ["day", "visits"]
    with pytest.raises(InputError, match=r'no sheet "Data".*"Answers"'):
        read(book, sheet="Data")
    with pytest.raises(InputError, match="empty"):
        read(book, sheet="Empty")


def test_workbook_values_read_as_they_are_shown():
    shown = {
        13091425673: "13091425673",
        0.1 + 0.2: "0.3",
        True: "TRUE",
        "007": "007",
        dt.datetime(2024, 3, 1, 14, 5): "2024-03-01 14:05:00",
        dt.date(2024, 3, 2): "2024-03-02",
        dt.timedelta(hours=26, seconds=3): "26:00:03",
        "#N/A": "#N/A",
        "=) thanks": "=) thanks",
    }
    assert texts_of(read(as_xlsx(A=[["text"], *([value] for value in shown)]))) == [*shown.values()]


def test_numbers_formatted_with_leading_zeros_keep_them():
    book = openpyxl.Workbook()
    for row in (["id", "text"], [7, "late"]):
        book.active.append(row)
    book.active["A2"].number_format = "000"
    assert rows_of(read(saved(book))) == [["007", "late"]]


def test_json_lines_keep_digits_and_gather_late_keys():
    found = read(
        '{"id": 1234567890123456789, "text": "a\u2028b", "score": 1.50}\n\n'
        '{"id": null, "user": {"name": "Ann"}, "tags": ["x", 1.0], "text": "cut \\ud83d"}\n',
        "posts.txt",
    )
    assert found.names == ["id", "text", "score", "user.name", "tags"]
    assert rows_of(found) == [
        ["1234567890123456789", "a\u2028b", "1.50", "", ""],
        ["", "cut \ufffd", "", "Ann", '["x", 1.0]'],
    ]


@pytest.mark.parametrize(
    "content",
    [
        '[{"text": "a"}, {"text": "b"}]',
        '[\n {\n  "text": "a"\n },\n {"text": "b"}\n]\n',
        '{"count": 2, "data": [{"text": "a"}, {"text": "b"}]}',
        '{"text": {"0": "a", "1": "b"}}',
        '{"text": ["a", "b"]}',
        '"a"\n"b"\n',
    ],
)
def test_other_shapes_of_json(content):
    assert texts_of(read(content, "file.json")) == ["a", "b"]


def test_indented_records_one_after_another_keep_every_digit():
    found = read('{\n "n": -0,\n "m": [1.10, 1e400]\n}\n{\n "n": 2\n}\n', "from-jq.json")
    assert rows_of(found) == [["-0", "[1.10, 1e400]"], ["2", ""]]


def test_parquet_values_become_exact_text():
    found = read(
        as_parquet(
            id=[1234567890123456789, None],
            with_gaps=[13091425673.0, float("nan")],
            price=[Decimal("1.50"), None],
            at=pa.array([dt.datetime(2024, 3, 1, 14, 5), None], pa.timestamp("ns", "UTC")),
            label=pa.array(["NA", None]).dictionary_encode(),
            tags=[["é"], None],
            user=[{"name": "Ann"}, None],
            key=pa.array([uuid.UUID(int=1).bytes, None], pa.uuid()),
        )
    )
    first = ["1234567890123456789", "13091425673", "1.50", "2024-03-01 14:05:00Z", "NA", '["é"]']
    assert rows_of(found) == [[*first, "Ann", str(uuid.UUID(int=1))], [""] * 8]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"\xef\xbb\xbf", "is empty"),
        (b" \n\r\n", "is empty"),
        (b",,\n,,\n", "is empty"),
        (b"id,text\n", "header but no rows"),
        (b"%PDF-1.7\n", "PDF"),
        (b"\x89PNG\r\n\x1a\n", "image"),
        (b"<!DOCTYPE html>\n<p>Please sign in", "web page"),
        (random.Random(0).randbytes(300), "binary"),
        (random.Random(1).randbytes(90_000), "binary"),
        (bytes(1_000), "binary"),
        (gzip.compress(b"id,text", mtime=0), "archive"),
        (zipped(**{"a.csv": "id,text"}), "archive"),
        (zipped(**{"word/document.xml": ""}), "document"),
        (zipped(**{"xl/workbook.xml": "<"}), "damaged"),
        (as_xlsx(A=ROWS)[:-100], "damaged"),
        (as_xls(ROWS)[:1_500], "damaged"),
        (as_parquet(text=["a"])[:-10], "damaged"),
        (b'{"text": "a"}\n{"text": "b"}\n{"text": \n', "Line 3 is not valid JSON"),
        (b'{"text": "a"}\n' + b"[" * 100_000, "nested"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_no_table_gets_a_short_message(content, cause):
    with pytest.raises(InputError, match=cause) as refusal:
        read(content)
    assert "\n" not in str(refusal.value)


def test_a_missing_file_and_a_folder(tmp_path):
    with pytest.raises(InputError, match="no file"):
        read_table(tmp_path / "gone.csv", "gone.csv")
    with pytest.raises(InputError, match="folder"):
        read_table(tmp_path, "data")


SAME_TABLE = {
    "csv": as_csv([HEADER, *ROWS]),
    "xlsx": as_xlsx(A=[HEADER, *ROWS]),
    "parquet": as_parquet(**dict(zip(HEADER, map(list, zip(*ROWS, strict=True)), strict=True))),
    "jsonl": "".join(f'{{"id": {a}, "comment": "{b}", "rating": {c}}}\n' for a, b, c in ROWS),
}


@pytest.mark.parametrize("kind", SAME_TABLE)
@pytest.mark.parametrize(
    ("limit", "value"),
    [("file_bytes", 99), ("rows", 5), ("columns", 2), ("cells", 17), ("cell_characters", 30)],
)
def test_each_limit_is_enforced_in_each_format(monkeypatch, kind, limit, value):
    assert rows_of(read(SAME_TABLE[kind])) == ROWS
    monkeypatch.setattr("pith.engine.tables.limits.LIMITS", replace(LIMITS, **{limit: value}))
    with pytest.raises(InputError, match="limit"):
        read(SAME_TABLE[kind])


@pytest.mark.parametrize("kind", ["xlsx", "parquet"])
def test_the_unpacked_size_is_limited(monkeypatch, kind):
    monkeypatch.setattr("pith.engine.tables.limits.LIMITS", replace(LIMITS, unpacked_bytes=100))
    with pytest.raises(InputError, match="unpacks"):
        read(SAME_TABLE[kind])


def test_a_stray_cell_far_from_the_table_is_refused_but_a_stray_colour_is_not():
    book = openpyxl.load_workbook(io.BytesIO(SAME_TABLE["xlsx"]))
    book.active["ZZ100000"].font = openpyxl.styles.Font(color="FF0000")
    assert rows_of(read(saved(book))) == ROWS
    book.active["ZZ100000"] = "x"
    with pytest.raises(InputError, match="stray cells"):
        read(saved(book))


@pytest.mark.parametrize("end", ["\n", "\r"])
def test_too_many_rows_are_refused(end):
    with pytest.raises(InputError, match="5,000,000 rows"):
        read(f"text{end}" + f"a{end}" * (LIMITS.rows + 100))


def test_a_line_without_end_is_refused():
    with pytest.raises(InputError, match="Line 2 is longer"):
        read("text\n" + "x" * (LIMITS.line_characters + 1))
