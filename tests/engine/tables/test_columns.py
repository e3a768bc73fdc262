import json
from dataclasses import asdict
from itertools import cycle, islice, permutations

import numpy as np
import pyarrow as pa
import pytest

from pith.engine.errors import InputError
from pith.engine.tables import (
    Column,
    column_notes,
    doubt_about,
    find_column,
    guess_text_column,
    numbers_of,
    profile_columns,
)
from tests.engine.tables.reading import TEXTS, as_csv, read

ROWS = 60
OPEN = [f"{text} {when}" for when in "today again lately now twice".split() for text in TEXTS]  # noqa: SIM905
SERVICES = ["Continuous integration", "Training materials", "Security audit", "Events", "Blog"]
DECOYS = {
    "a": [f"3f2a9c{n:04}-77b1-4e0c" for n in range(ROWS)],
    "b": [f"{n + 1} North Mill Road, Springfield, IL 627{n:02}" for n in range(ROWS)],
    "c": [f"user{n}@example.com" for n in range(ROWS)],
    "d": [
        "Yes, and on the whole my needs were met by the people that I talked to",
        "No, nobody from the team has reached out to me at any time this year",
    ],
    "e": [", ".join(ticked) for ticked in permutations(SERVICES, 4)],
    "f": [f"Mozilla/5.0 (Windows NT 10.0; Win64; x64) Chrome/{n}.0 Safari" for n in range(ROWS)],
    "g": ["North", "South", "East"],
}


def table_of(columns, **options):
    filled = [list(islice(cycle(values), ROWS)) for values in columns.values()]
    return read(as_csv([columns, *zip(*filled, strict=True)]), header_rows=1, **options)


def guess(columns):
    table = table_of(columns)
    position = guess_text_column(table, profile_columns(table))
    return None if position is None else table.names[position]


def test_kinds():
    columns = profile_columns(
        table_of(
            {
                "id": list(map(str, range(ROWS))),
                "blank": [" "],
                "comment": OPEN,
                "region": ["North", "South", ""],
                "score": ["1", "2", "n/a", "3,5"],
                "when": ["2024-03-01", "2024-01-31 10:00"],
                "created": ["1710511500"],
                "price": ["45366"],
            }
        )
    )
    kinds = ["id", "empty", "text", "category", "number", "date", "date", "number"]
    assert [column.kind for column in columns] == kinds
    assert (columns[3].filled, columns[3].distinct) == (40, 2)
    assert (columns[5].first, columns[5].last) == ("2024-01-31T10:00:00", "2024-03-01T00:00:00")
    assert [Column(**json.loads(json.dumps(asdict(column)))) for column in columns] == columns


def test_an_open_date_order_gives_no_range_until_it_is_set():
    values = {"date": ["01/02/2024", "03/02/2024", "last week", ""], "text": OPEN}
    column = profile_columns(table_of(values))[0]
    assert (column.order_ambiguous, column.date_order, column.first) == (True, None, None)
    assert (column.unreadable, column.unreadable_examples) == (15, ["last week"])
    column = profile_columns(table_of(values, date_order="dmy"))[0]
    assert (column.date_order, column.last) == ("dmy", "2024-02-03T00:00:00")


def test_labels_are_unique_and_never_blank():
    table = read("a,a,,Column 3\n1,2,3,4\n", header_rows=1)
    labels = [column.label for column in profile_columns(table)]
    assert labels == ["a (column 1)", "a (column 2)", "Column 3'", "Column 3"]


@pytest.mark.parametrize(
    "texts",
    [
        OPEN,
        [*OPEN[:12], *[""] * 48],
        [*OPEN, *["No comment"] * 30],
        [a + b for a in ("物流", "客服", "包装", "退款") for b in ("太慢了", "非常好", "还可以")],
        "price speed staff app refund quality delivery support design size noise taste".split(),  # noqa: SIM905
    ],
)
def test_open_text_beats_ids_addresses_and_choices(texts):
    assert guess({**DECOYS, "h": texts}) == "h"


def test_identical_texts_are_still_the_text():
    assert guess({"id": DECOYS["a"], "region": DECOYS["g"], "text": TEXTS[:1]}) == "text"
    assert guess({"x": DECOYS["a"], "y": DECOYS["g"], "z": TEXTS[:1]}) == "z"


def test_long_choices_are_a_category_and_a_doubtful_guess():
    table = read(as_csv([["reply", "comment"], *zip(DECOYS["d"] * 15, OPEN, strict=False)]))
    choices, texts = profile_columns(table)
    assert choices.kind == "category"
    assert "No column looks like open text" in doubt_about(choices)
    assert doubt_about(texts) is None


@pytest.mark.parametrize(
    ("name", "kind"), [("closed_at", "date"), ("Gemeldet am", "date"), ("salary", "number")]
)
def test_a_spreadsheet_s_day_numbers_are_dates_under_a_name_that_says_so(name, kind):
    table = read(as_csv([[name, "comment"], *([45352 - i, t] for i, t in enumerate(TEXTS))]))
    assert profile_columns(table)[0].kind == kind


def test_no_column_with_words():
    assert guess({"id": DECOYS["a"], "text": ["1", "2.5"], "day": ["2024-03-01"]}) is None


NAMES = ["id", "Why?", "Why? - Other", "note", "note", "", "2", "Score 2023"]


@pytest.mark.parametrize(
    ("spec", "position"),
    [
        ("Why?", 1),
        (" WHY? ", 1),
        ("other", 2),
        ("1", 0),
        ("2", 6),
        ("2023", 7),
        ("note (column 5)", 4),
        ("Column 6", 5),
    ],
)
def test_find_column(spec, position):
    assert find_column(NAMES, spec) == position


@pytest.mark.parametrize(
    ("spec", "message"),
    [("note", 'fits 2 columns: 4 "note'), ("0", "1 to 8"), ("20", "1 to 8"), ("", "no column")],
)
def test_find_column_lists_the_choices(spec, message):
    with pytest.raises(InputError, match=message):
        find_column(NAMES, spec)


@pytest.mark.parametrize(
    ("codes", "cells", "numbers"),
    [
        ({"Poor": 1, "Good": 5, "Don't know": 6}, "Poor|2|Good|Don't know", [1, 2, 5]),
        ({"No": 1, "Not sure": 2, "Yes": 3, "Refused": 0}, "No|Not sure|Yes|Refused", [1, 2, 3]),
        ({"0 Not at all": 1, "10 Extremely": 11}, "0 Not at all|2|10|10 Extremely", [0, 1, 9, 10]),
        ({"0": 0, "10 Surely": 10, "Weiß nicht": 11}, "0|10 Surely|Weiß nicht", [0, 10]),
        ({"Never": 0, "1": 1, "2": 2, "9": 9, "Surely": 10}, "Never|2|Surely", [0, 2, 10]),
        ({"Surely": 1, "9": 2, "8": 3, "1": 10, "Never": 11}, "Surely|8|Never", [10, 8, 0]),
        ({"1": 1, "2": 2, "5": 5, "Have not used it": 6}, "1|5|Have not used it", [1, 5]),
        ({"18 to 24": 1, "25 to 34": 2, "65 or older": 3}, "18 to 24|65 or older", [1, 3]),
    ],
)
def test_value_labels_as_numbers(codes, cells, numbers):
    column = Column(0, "q", "q", "number", 0, 0, codes=codes)
    found = numbers_of(column, pa.chunked_array([cells.split("|")]))
    assert found[np.isfinite(found)].tolist() == numbers


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        ("1|2|3|1,2|2,3|1,3", "category"),
        ("1|2|3|2,1|3,1", "category"),
        ("4|1,2,7|2,9", "category"),
        ("1,2|1,3|2,3", "category"),
        ("1|2|1,2|1,98", "category"),
        ("01|02|01,02", "category"),
        ("101|102|103|101,102,103", "category"),
        ("1 - Mycket missnöjd|2 - Missnöjd|3 - Nöjd|4 - Mycket nöjd", "number"),
        ("1 - Poor|3 - Fair|5 - Good|6 - Don't know", "number"),
        ("1. North|2. South|3. East", "category"),
        ("1|2|3|1,5|2,5", "number"),
        ("1|2|1,3|1,7|2,3|2,7", "number"),
        ("0,8|1,2|1", "number"),
        ("1. Very poor|3. Fair|5. Very good", "number"),
        ("1|2|3|4|Don't know", "number"),
    ],
)
def test_lists_and_numbered_names_are_no_numbers(cells, kind):
    table = read(as_csv([["q", "text"], *([cell, "a b c"] for cell in cells.split("|") * 9)]))
    assert profile_columns(table)[0].kind == kind


@pytest.mark.parametrize(("separator", "number"), [(";", 1.25), (",", 1250)])
def test_a_spelling_that_no_cell_settles_goes_by_the_file_and_is_noted(separator, number):
    rows = [["weight", "text"], *([cell, "a b c"] for cell in ("1,250", "2,100") * 5)]
    column = profile_columns(table := read(as_csv(rows, delimiter=separator)))[0]
    assert numbers_of(column, table.spool.column(0))[0] == number
    assert "such as 1,250 were read as" in column_notes(column)[0]


@pytest.mark.parametrize("cells", ["1|2|3|4|5|4,5|4,2|3,4", "1|2|1,2|1,3"])
def test_with_semicolons_a_comma_is_a_decimal_unless_it_is_plainly_a_list(cells):
    rows = [["q", "text"], *([cell, "a b c"] for cell in cells.split("|") * 9)]
    assert profile_columns(read(as_csv(rows, delimiter=";")))[0].kind == "number"
