import pytest

from pith.engine.errors import InputError
from tests.engine.tables.reading import HEADER, ROWS, TEXTS, as_csv, read, rows_of, texts_of

CLEAN = as_csv([HEADER, *ROWS], lineterminator="\n")
PROSE = [
    "Good, but slow",
    "Late again, sadly",
    "Cheap, cheerful",
    "Fine, thanks",
    "Too noisy, too dark",
]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", "|"),
        CLEAN.replace(",", ", "),
        "sep=:\n" + CLEAN.replace(",", ":"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\r\r\n"),
        CLEAN.replace("\n", "\n\n"),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("\n3,", "\n,,\n   \n3,") + ",,\n,,\n\n",
        CLEAN.rstrip(),
        CLEAN.replace("\n4,", "\n\ufeffid,comment,rating\n4,"),
        CLEAN.replace(",".join(ROWS[2]), f'"3,""{TEXTS[2]}"",3"'),
        CLEAN + "\x1a",
        "```csv\n" + CLEAN + "```\n",
        "\n\n" + CLEAN,
        "Customer survey\n" + CLEAN,
        "Customer survey,,\n,,\n" + CLEAN,
        "Survey of spring, all shops\n\n" + CLEAN,
        "Survey of spring, all shops, all staff\n\n" + CLEAN,
        'The "big survey\n' + CLEAN,
        "Exported by,Ann\nDate,2024-03-01\n\n" + CLEAN,
        "# exported 2024-03-01\n# 6 rows\n" + CLEAN,
        "Survey, spring\n" + CLEAN.replace(",", ";"),
    ],
)
@pytest.mark.parametrize("name", ["file.csv", "pasted.txt", "file.xls"])
def test_a_file_as_people_save_it_reads_like_the_clean_one(text, name):
    table = read(text, name)
    assert (table.names, rows_of(table)) == (HEADER, ROWS)


def test_cells_stay_as_typed():
    typed = ["NA", "null", "[masked]", "007", "1234567890123456789", " a ", "1e5", "=1+1", "a\0"]
    table = read(as_csv([["id", "text"], *enumerate(typed)]))
    assert table.cells.column(1).to_pylist() == typed


def test_decimal_commas_do_not_outvote_semicolons():
    table = read("1;late again;3,5\n2;all good;4,0\n3;too dear;2,5\n")
    assert rows_of(table)[0] == ["1", "late again", "3,5"]


def test_nor_do_they_where_semicolons_in_the_texts_make_the_rows_ragged():
    texts = ["late; again", "all good", "too dear; rude", "quick", "friendly"]
    rows = [[str(number), text, "3,5"] for number, text in enumerate(texts)]
    assert rows_of(read("id;comment;score\n" + "\n".join(map(";".join, rows)))) == rows


def test_a_header_below_a_title_with_a_comma_shows_a_table_of_texts():
    rows = [[text, text.upper()] for text in TEXTS]
    content = "Survey of all our shops, spring\n" + as_csv([["comment", "answer"], *rows])
    assert read(content, "pasted.txt").options.separator == ","


@pytest.mark.parametrize(
    "texts",
    [
        [f"{score}, {text}" for score, text in enumerate(TEXTS)],
        ["slow,dear", "kind,quick", "late,rude", "cheap,good"],
    ],
)
def test_a_header_of_one_name_keeps_one_column_whole(texts):
    assert texts_of(read("\n".join(["comment", *texts]))) == texts


def test_blank_and_repeated_names_are_kept():
    assert read(",text,text\n0,a b,c\n1,d e,f\n").names == ["", "text", "text"]


def test_a_table_without_a_header_keeps_its_first_row():
    table = read(as_csv(ROWS))
    assert rows_of(table) == ROWS
    assert table.names == ["Column 1", "Column 2", "Column 3"]
    assert "read as data" in table.notes[0]


def test_texts_and_labels_without_a_header():
    rows = [[text, label] for text, label in zip(TEXTS, "ab" * 3, strict=True)]
    assert rows_of(read(as_csv(rows))) == rows


def test_a_first_row_with_gaps_is_no_title():
    rows = [[TEXTS[0], "", ""], *([text, "web", "4"] for text in TEXTS[1:])]
    assert rows_of(read(as_csv(rows))) == rows


def test_a_choice_that_sounds_like_a_name_makes_no_header():
    rows = [["1", TEXTS[0], "email"], *([*row[:2], "chat"] for row in ROWS[1:])]
    assert rows_of(read(as_csv(rows))) == rows


@pytest.mark.parametrize(
    "names",
    [
        ["What is the main reason for your score", "Where"],
        ["Further thoughts can go in this box.", "Region in which the respondent lives"],
    ],
)
def test_wordings_without_question_marks_are_a_header(names):
    assert read(as_csv([names, *([text, "North"] for text in TEXTS)])).names == names


def test_details_as_wide_as_the_table_are_skipped():
    rows = [["Generated", "2024-10-01"], ["Filter", "All"], *(row[:2] for row in [HEADER, *ROWS])]
    assert read(as_csv(rows)).options.skip_rows == 2


@pytest.mark.parametrize(
    "above",
    ["Spring survey\ncomment", "# by Ann\n# shop 4\ntext", "Survey 2024\n\nWhat went wrong?"],
)
def test_a_title_above_one_column(above):
    assert texts_of(read("\n".join([above, *TEXTS]))) == TEXTS


def test_amounts_in_a_quoted_cell_are_no_rows():
    rows = [*(row[:2] for row in ROWS), ["7", "I paid\n1,000 euros\n2,500 euros\n3,50 more"]]
    assert rows_of(read(as_csv([HEADER[:2], *rows]))) == rows


def test_years_can_name_columns():
    assert read("comment,2022,2023\nlate again,1,2\nall good,3,4\n").options.header_rows == 1


def test_short_rows_are_padded_and_long_ones_kept():
    table = read(CLEAN + "7,No rating here\n8,One more cell,2,extra\n")
    assert rows_of(table)[-2:] == [
        ["7", "No rating here", "", ""],
        ["8", "One more cell", "2", "extra"],
    ]
    assert "surplus cells on line 9" in table.notes[0]
    assert "missing on line 8" in table.notes[1]


def test_a_text_split_by_unquoted_commas_is_joined():
    table = read(CLEAN + "7,Slow, dear, and rude,1\n")
    assert rows_of(table) == [*ROWS, ["7", "Slow, dear, and rude", "1"]]
    assert "line 8" in table.notes[0]


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ('"Never closed', '"Never closed'),
        ('"Never closed, with a comma', '"Never closed, with a comma'),
        ('"Great" service', '"Great" service'),
        ('"Fast" and "cheap"', '"Fast" and "cheap"'),
        ('"She said "no", twice"', 'She said "no", twice'),
        ('"She said \\"no\\", twice"', 'She said "no", twice'),
        ('"She said "no"\nand left"', 'She said "no"\nand left'),
        ('"A 15" screen"', '"A 15" screen"'),
    ],
)
@pytest.mark.parametrize("later", ["plain", '"quoted, properly"'])
def test_a_stray_quote_swallows_no_row(written, meant, later):
    table = read(CLEAN.replace(TEXTS[1], written).replace(TEXTS[4], later))
    expected = [TEXTS[0], meant, *TEXTS[2:4], later.strip('"'), TEXTS[5]]
    assert table.cells.column(1).to_pylist() == expected
    assert "line 3" in table.notes[0]


@pytest.mark.parametrize("last", [2, 3, 5])
@pytest.mark.parametrize("columns", [slice(3), slice(2), slice(1, 3)])
def test_two_stray_quotes_do_not_pair_up(last, columns):
    rows = [list(row) for row in ROWS]
    rows[1][1], rows[last][1] = '"Opened here', 'My screen is 15"'
    rows = [row[columns] for row in rows]
    table = read("".join(",".join(row) + "\n" for row in [HEADER[columns], *rows]))
    assert rows_of(table) == rows or (last == 2 and "line 3" in table.notes[0])


def test_line_breaks_and_commas_in_a_quoted_cell_stay():
    rows = [*ROWS, ["7", "Hello,\nfirst, second, third\n\n3,50 euros, really\nbye", "2"]]
    table = read(as_csv([HEADER, *rows]))
    assert (rows_of(table), table.notes) == (rows, [])


@pytest.mark.parametrize("name", ["file.csv", "pasted.txt"])
@pytest.mark.parametrize("header", [[], ["comment"], ["Customer feedback"]])
@pytest.mark.parametrize(
    "texts",
    [
        PROSE,
        [*PROSE, *TEXTS],
        [text.replace(",", ";") for text in PROSE],
        ["It cost 1,200 euros", *TEXTS],
        ["Great", "ok", "slow", "Great", "no"],
        ["Great service", *TEXTS],
        ["Lamp broken", *TEXTS],
        ["Why is my card late?", *TEXTS],
        ['"Great" service', 'a 5" screen', '"never closed', *TEXTS],
        [TEXTS[0], "", "", TEXTS[1], " ", TEXTS[2]],
        ["物流太慢,包装破了", "服务很好", "价格贵,质量差,不推荐", "还可以,下次再来", "非常满意"],
        ["Good, thanks"] * 6,
        [f"Delivery was late, {day}" for day in range(9)],
    ],
)
def test_one_column_is_never_cut_and_loses_no_text(name, header, texts):
    assert texts_of(read("\n".join(header + texts) + "\n\n", name)) == texts


@pytest.mark.parametrize("name", ["What could we do better?", "open_q7", "Kundenstimme"])
def test_one_column_under_an_unusual_name(name):
    table = read(as_csv([[text] for text in [name, *TEXTS]]))
    assert (table.names, texts_of(table)) == ([name], TEXTS)


def test_a_lone_word_above_sentences_is_a_header_that_the_note_shows():
    content = "\n".join(["Other", *TEXTS])
    assert '("Other") was read as the header' in read(content).notes[0]
    assert texts_of(read(content, header_rows=0)) == ["Other", *TEXTS]


def test_one_column_under_a_question_with_a_comma():
    name = "Overall, what could we do better?"
    table = read(as_csv([[text] for text in [name, *PROSE]]))
    assert (table.names, texts_of(table)) == ([name], PROSE)


def test_one_column_keeps_blank_answers_written_on_purpose():
    texts = ["", "Good, but slow", "", 'She said "no"\ntwice', ""]
    assert texts_of(read(as_csv([[text] for text in ["text", *texts]]))) == texts


def test_pasted_lines_keep_their_quotes_unless_a_spreadsheet_added_them():
    assert texts_of(read('"Best shop ever"\nToo slow\n', "pasted.txt"))[0] == '"Best shop ever"'
    assert texts_of(read('"Two\nlines"\nToo slow\n', "pasted.txt")) == ["Two\nlines", "Too slow"]


def test_options_override_what_would_be_detected():
    assert rows_of(read(CLEAN, header_rows=0))[0] == HEADER
    assert read(CLEAN, skip_rows=1, header_rows=1).names == ROWS[0]
    assert read(CLEAN, separator="none", header_rows=1).names == ["id,comment,rating"]
    assert read(CLEAN, format="lines", header_rows=0).cells.shape == (7, 1)
    assert read("a b\tc\nd\te\n", separator="tab", header_rows=0).cells.shape == (2, 2)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"separator": "ab"}, "cannot be a separator"),
        ({"encoding": "klingon"}, "no encoding"),
        ({"encoding": "zip"}, "no encoding"),
        ({"format": "doc"}, "no file format"),
        ({"format": "xlsx"}, "plain text, not xlsx"),
        ({"skip_rows": 50}, "Skip fewer"),
        ({"skip_rows": -1}, "0 or more"),
        ({"header_rows": 4}, "0 to 3"),
        ({"date_order": "ymd"}, "dmy or mdy"),
    ],
)
def test_a_wrong_option_is_named(options, cause):
    with pytest.raises(InputError, match=cause):
        read(CLEAN, **options)


QUESTION = ["What could we do better?", "Tier"]
ANSWERS = [[text, "gold" if i % 2 else "basic"] for i, text in enumerate(TEXTS + PROSE)]


@pytest.mark.parametrize("above", ["# Exported: 2024-03-01\n# Source: shop\n", "Spring survey,\n"])
def test_titles_above_a_question_and_a_choice(above):
    table = read(above + as_csv([QUESTION, *ANSWERS]))
    assert (table.names, rows_of(table)) == (QUESTION, ANSWERS)


def test_quotes_around_commas_show_that_a_spaced_comma_separates():
    lines = [f'"{a}", {b}' if "," in a else f"{a}, {b}" for a, b in [QUESTION, *ANSWERS]]
    table = read("\n".join(lines))
    assert (table.names, rows_of(table)) == (QUESTION, ANSWERS)


@pytest.mark.parametrize(
    ("header", "names"),
    [("comment,rating", ["", "comment", "rating"]), ("id,comment", ["id", "comment", ""])],
)
def test_a_header_one_name_short_stays_above_its_columns(header, names):
    table = read(f"{header}\n{as_csv(ROWS)}")
    assert (table.names, rows_of(table)) == (names, ROWS)
