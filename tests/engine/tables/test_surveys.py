import pytest

from pith.engine.tables import guess_text_column, profile_columns, read_table
from tests.engine.tables.reading import HEADER, ROWS, TEXTS, as_csv, as_xlsx, read, rows_of

QUESTION = "What could we do better?"
QUALTRICS = [
    ["StartDate", "ResponseId", "Q1", "Q2"],
    ["Start Date", "Response ID", "How satisfied are you?", QUESTION],
    [f'{{"ImportId":"{name}"}}' for name in ("startDate", "_recordId", "QID1", "QID2_TEXT")],
]
MONKEY = [
    ["Respondent ID", "Start Date", "How did you find us?", "", QUESTION],
    ["", "", "Response", "Other (please specify)", "Open-Ended Response"],
]
savers = pytest.mark.parametrize(
    "save",
    [
        as_csv,
        lambda rows: as_csv(rows, delimiter="\t").encode("utf-16"),
        lambda rows: as_xlsx(Sheet=rows),
        lambda rows: as_csv([["Spring survey"], [], *rows]) if len(rows[0]) > 1 else as_csv(rows),
    ],
    ids=["csv", "utf-16", "xlsx", "titled"],
)


def guessed(table):
    return table.names[guess_text_column(table, profile_columns(table))]


@savers
@pytest.mark.parametrize("header_rows", [2, 3])
@pytest.mark.parametrize("first_column", [0, 1, 2, 3])
def test_qualtrics(save, header_rows, first_column):
    answers = [
        [f"2024-03-1{i} 10:00:00", f"R_1aB{i}cD2eF3gH4", "Satisfied", text][first_column:]
        for i, text in enumerate(TEXTS)
    ]
    header = [row[first_column:] for row in QUALTRICS[:header_rows]]
    table = read(save(header + answers))
    assert (table.names, rows_of(table)) == (header[1], answers)
    assert guessed(table) == QUESTION


@savers
@pytest.mark.parametrize("first_column", [0, 2, 4])
def test_surveymonkey(save, first_column):
    answers = [
        [f"1309142567{i}", f"10/2{i}/2021 08:43:36 PM", "A friend", "", text][first_column:]
        for i, text in enumerate(TEXTS)
    ]
    table = read(save([row[first_column:] for row in MONKEY] + answers))
    names = [*MONKEY[0][:3], "How did you find us? - Other (please specify)", QUESTION]
    assert (table.names, rows_of(table)) == (names[first_column:], answers)
    assert guessed(table) == QUESTION


def test_qualtrics_wordings_without_question_marks():
    header = [["Finished", "Q5"], ["Finished", "Room for improvement"]]
    table = read(as_csv(header + [["True", text] for text in TEXTS]))
    assert (table.names, table.cells.num_rows) == (header[1], len(TEXTS))


def test_choices_under_a_question_without_id_columns():
    header = [["Which do you use?", "", "Why?"], ["Web", "App", ""]]
    answers = [["Web" * (i % 2), "App" * (i < 4), text] for i, text in enumerate(TEXTS)]
    table = read(as_csv(header + answers))
    assert table.names == ["Which do you use? - Web", "Which do you use? - App", "Why?"]
    assert rows_of(table) == answers


@pytest.mark.parametrize(
    "first",
    [
        ["", "Why is it so slow?", ""],
        ["n/a", "Why is it so slow?", "n/a"],
        ["thirty", "Why is it so slow?", "five"],
        ["31", "Response", "3"],
    ],
)
@pytest.mark.parametrize("names", [["age", "comment", "score"], ["Q1", "Q2", "Q3"]])
def test_an_odd_first_respondent_is_no_header(names, first):
    answers = [first, *([f"4{i}", text, "3"] for i, text in enumerate(TEXTS))]
    assert rows_of(read(as_csv([names, *answers]))) == answers


def test_group_names_above_column_names():
    header = [["Who", "", "What", ""], ["id", "age", "comment", "score"]]
    answers = [[str(i), "40", text, "3"] for i, text in enumerate(TEXTS)]
    table = read(as_csv(header + answers))
    assert (table.names[2], rows_of(table)) == ("What - comment", answers)


@pytest.mark.parametrize(
    ("path", "rows", "text"),
    [
        ("field/survey-2021.csv", 102, "?"),
        ("field/survey-2022.csv", 117, "Any other feedback"),
        ("field/google-form-2018.csv", 56, "7. Any other feedback"),
        ("field/survey-2021-themes.csv", 102, "answer"),
        ("field/konstanz-complaints.csv", 3_695, "Text"),
        ("corpora/banking77.csv", 13_083, "text"),
        ("corpora/thucnews-zh.csv", 10_000, "text"),
    ],
)
def test_real_files(shared, path, rows, text):
    table = read_table(shared / path, path)
    assert table.cells.num_rows == rows
    assert text in guessed(table)


def test_a_question_does_not_name_columns_beyond_a_gap():
    header = [["Why?", "", ""], ["Open-Ended Response", "", "Team"]]
    table = read(as_csv(header + [[text, "", "web"] for text in TEXTS]))
    assert table.names == ["Why?", "", "Team"]


@savers
@pytest.mark.parametrize(
    ("name", "real", "trials"),
    [
        ("Status", "IP Address", ["Survey Preview", "Survey Test"]),
        ("Status", "0", ["1", "2"]),
        ("Verteilungskanal", "anonymous", ["preview", "test"]),
        ("Is Test Data", "0", ["1", "1"]),
    ],
)
def test_trials_of_the_survey_are_left_out(save, name, real, trials):
    marks = [trials[0], *[real] * 4, trials[1]]
    rows = [[f"R_1aB{n}cD2eF3gH4", marks[n], text] for n, text in enumerate(TEXTS)]
    table = read(save([["ResponseId", name, "comment"], *rows]))
    assert rows_of(table) == rows[1:5]
    assert "Left out 2 preview or test responses." in table.notes
    assert read(save([["ResponseId", name, "comment"], *[rows[0]] * 4])).spool.rows == 4


@savers
@pytest.mark.parametrize(
    ("above", "below"),
    [
        ([["", "", "(1-5)"]], []),
        ([["", "", "-"]], []),
        ([["", "text", "points"]], []),
        ([["", "", "Points (0-10)"]], []),
        ([], [["Total", "", "16"]]),
        ([], [["Total score", "", "16"], ["SD", "", "1.6"], ["Exported by Ann", "", ""]]),
        ([], [["", "Gesamt:", "16"]]),
        ([], [["Total (n=6)", "", ""], ["Average", "", "2.7"]]),
        ([], [["Yhteensä", "", "16"]]),
        ([], [["", "", "16"]]),
        ([], [["Total", "6 comments", "16"]]),
        ([], [["(6 rows affected)", "", ""]]),
        ([], [["Keskiarvo", "", "2.67"]]),
        ([], [["Grand Totals (6 records)", "", ""], *[["Confidential", "", ""]] * 5]),
        ([["", "Open-ended", "0-10"]], []),
    ],
)
def test_units_and_totals_are_left_out(save, above, below):
    table = read(save([HEADER, *above, *ROWS, *below]))
    assert (table.names, rows_of(table)) == (HEADER, ROWS)
    assert table.notes


@pytest.mark.parametrize("row", [["Total", "3"], ["Average", ""], ["Total waste of time", ""]])
def test_an_answer_that_only_looks_like_a_total_stays(row):
    rows = [["(see above)", "2"], *(usual[1:] for usual in ROWS), row]
    assert rows_of(read(as_csv([HEADER[1:], *rows]))) == rows


@pytest.mark.parametrize("last", [["Media", "Better pay", "3"], ["Total", "Dirty toilets", "3"]])
def test_a_respondent_from_a_group_named_like_a_total_stays(last):
    rows = [*(["Retail", *row[1:]] for row in ROWS), last]
    assert rows_of(read(as_csv([["sector", *HEADER[1:]], *rows]))) == rows


def test_a_translated_export_loses_its_previews():
    kinds = ["Umfragevorschau", *["IP-Adresse"] * len(TEXTS)]
    rows = [[f"R_1aB{n}cD2eF3gH4", kind, "zu spät"] for n, kind in enumerate(kinds)]
    assert rows_of(read(as_csv([["ID", "Beantwortungstyp", "Warum?"], *rows]))) == rows[1:]


def test_a_surveys_own_status_and_a_last_row_of_nulls_are_kept():
    rows = [[f"R_1aB{n}cD2eF3gH4", str(1 + n % 3), str(n % 2), t] for n, t in enumerate(TEXTS)]
    assert rows_of(read(as_csv([["ResponseId", "Status", "is_test", "text"], *rows]))) == rows
    lines = [f'{{"id": {n}, "text": "late"}}' for n in range(3)] + ['{"id": null, "text": null}']
    assert read("\n".join(lines), "a.jsonl").spool.rows == 4
