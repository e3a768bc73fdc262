"""Shorthand for the tests of this folder."""

import csv
import io

import pyarrow as pa

from pith.engine.tables import ReadOptions, read_table

HEADER = ["id", "comment", "rating"]
ROWS = [
    ["1", "The parcel came two days late", "2"],
    ["2", "Friendly staff and a quick answer", "5"],
    ["3", "I could not find my invoice", "3"],
    ["4", "The app logs me out all the time", "1"],
    ["5", "Good value for the money", "4"],
    ["6", "Nobody picked up the phone", "1"],
]
TEXTS = [row[1] for row in ROWS]


def read(content, name="file.csv", **options):
    data = content.encode() if isinstance(content, str) else content
    return read_table(data, name, ReadOptions(**options))


def rows_of(table):
    return [list(row) for row in zip(*table.cells.to_pydict().values(), strict=True)]


def texts_of(table):
    assert table.cells.num_columns == 1
    return table.cells.column(0).to_pylist()


def as_csv(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def as_xlsx(**sheets):
    import openpyxl

    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append([None if cell == "" else cell for cell in row])
    return saved(book)


def saved(book):
    sink = io.BytesIO()
    book.save(sink)
    return sink.getvalue()


def cells(*values):
    return pa.chunked_array([values], pa.string())
