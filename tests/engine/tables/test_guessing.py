"""The right columns, and no first row lost."""

import numpy as np
import pyarrow as pa
import pytest

from pith.engine.errors import InputError
from pith.engine.tables import column_notes, parse_dates, parse_numbers
from pith.engine.tables.guessing import close_call
from pith.engine.tables.numbers import without_missing_codes
from pith.workspace.data import datasets
from tests.engine.text.test_boilerplate import NAMES, TEXTS
from tests.workspace.test_invariants import as_csv

DAYS = [f"2024-{1 + n % 12:02}-{13 + n % 15}" for n in range(60)]
BORN = [f"{1950 + n % 50}-03-{13 + n % 15}" for n in range(60)]


def upload(columns):
    return datasets.read(as_csv([list(columns), *zip(*columns.values(), strict=True)]), "a.csv")


@pytest.mark.parametrize(
    "cell",
    [
        "Mittwoch, 13. März 2024 um 09:05:00 Mitteleuropäische Normalzeit",
        "Wednesday, March 13, 2024 at 9:05:00\u202fAM Central European Standard Time",
        "mercredi 13 mars 2024 à 09:05:00 heure normale d’Europe centrale",
        "miércoles, 13 de marzo de 2024, 9:05:00 (hora estándar de Europa central)",
        "woensdag 13 maart 2024 om 09:05:00 Midden-Europese standaardtijd",
        "mercoledì 13 marzo 2024 alle ore 09:05:00 Ora standard dell’Europa centrale",
    ],
)
def test_a_timestamp_in_words_is_a_date(cell):
    assert parse_dates(pa.chunked_array([[cell]]), None)[0] == np.datetime64("2024-03-13T09:05")


@pytest.mark.parametrize(
    ("name", "template"),
    [
        ("When", "keskiviikkona {n}. maaliskuuta 2024 klo 9.{n} Itä-Euroopan normaaliaika"),
        ("Close notes", "Reset the token of {name} and closed it under case {n} after a call back"),
        ("Response", "Hi {name}, thank you for your review! We are sorry to hear that, ref {n}."),
        (
            "Developer response",
            "Our team will look into case {n} and come back to you, {name}, soon",
        ),
        (
            "Odpowiedź",
            "Dzień dobry {name}, bardzo nam przykro, prosimy o kontakt w sprawie {n} z nami",
        ),
    ],
)
def test_the_texts_are_what_respondents_wrote(name, template):
    others = [template.format(n=n, name=NAMES[n % 7]) for n in range(60)]
    assert upload({name: others, "Was nun?": TEXTS}).text_column == 1


def test_a_close_call_is_said_aloud():
    both = upload({"Likes": TEXTS, "Dislikes": TEXTS[::-1], "Store": ["Leeds", "York"] * 30})
    assert close_call(both.likeliest_texts).endswith('close call with "Dislikes" (column 2).')
    assert close_call(upload({"Likes": TEXTS, "Store": ["A", "B"] * 30}).likeliest_texts) is None


def test_a_mostly_missing_column_is_open_text():
    texts = [TEXTS[n % 60] if n % 25 == 0 else ("-99", "-77")[n % 2] for n in range(300)]
    found = upload({"Store": ["Leeds town centre", "York"] * 150, "Q7": texts})
    assert (found.columns[1].kind, found.text_column) == ("text", 1)


@pytest.mark.parametrize(
    "name", ["dob", "Date of Birth", "Geburtsdatum", "Date 1", "First response time"]
)
def test_the_default_date_is_when_the_answer_was_given(name):
    found = upload({name: BORN, "Due": DAYS, "When": ["", *DAYS[1:]], "Text": TEXTS})
    assert found.date_column == datasets.default_date_column(found.columns) == 2


def test_a_birthday_alone_is_no_date_for_trends_and_far_dates_get_a_note():
    assert upload({"dob": BORN, "Text": TEXTS}).date_column is None
    ahead = upload({"Date": [day.replace("2024", "2567") for day in DAYS], "Text": TEXTS})
    assert "Buddhist" in column_notes(ahead.columns[0])[0]
    assert not column_notes(upload({"Date": DAYS, "Text": TEXTS}).columns[0])


def test_the_analyst_can_overrule_a_kind():
    dataset = datasets.add(upload({"Store": list(map(str, range(3))) * 20, "Text": TEXTS}))
    datasets.set_kinds(dataset.id, {0: "category"})
    with pytest.raises(InputError, match="can be read as a date"):
        datasets.set_kinds(dataset.id, {1: "date"})
    assert [column.kind for column in datasets.get(dataset.id).columns] == ["category", "text"]


@pytest.mark.parametrize("name", ["pasted.txt", "list.csv"])
@pytest.mark.parametrize("first", ["Product value", "Customer feedback", "Status", "Excellent"])
def test_no_first_line_of_a_list_is_dropped_silently(first, name):
    table = datasets.read("\n".join([first, *TEXTS]).encode(), name).table
    assert table.spool.rows == 61 or first in table.notes[0]
    assert table.spool.rows == 61 or (first, name) != ("Product value", "pasted.txt")


@pytest.mark.parametrize(
    ("header", "stores"),
    [
        ("Anything else you would like to tell us", [f"Store {chr(65 + n)}x" for n in range(60)]),
        ("Was Sie uns sonst noch sagen möchten", ["Leeds", "York", "Hull"] * 20),
    ],
)
def test_a_long_heading_without_a_question_mark_is_a_header(header, stores):
    assert upload({"Store": stores, header: TEXTS}).table.names == ["Store", header]


def test_money_may_be_negative_and_a_code_is_no_rating():
    cells = pa.chunked_array([["-$5", "$-5", "−€5", "($5.00)", "-5 €", "$1,200"]])
    assert parse_numbers(cells).tolist() == [-5] * 5 + [1200]
    assert np.isnan(without_missing_codes(np.array([1.0, 5, -99, 99]))[2:]).all()
    assert not np.isnan(without_missing_codes(np.array([-60.0, 80, -99, 99, -9]))).any()
