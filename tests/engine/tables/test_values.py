import numpy as np
import pyarrow as pa
import pytest

from pith.engine.errors import InputError
from pith.engine.tables import parse_dates, parse_numbers
from tests.engine.tables.reading import cells


def dates(*values, order=None):
    parsed = parse_dates(cells(*values), order)
    assert parsed.dtype == "datetime64[s]"
    return [str(date) for date in parsed]


@pytest.mark.parametrize(
    "spelling",
    [
        "2024-03-15 14:05",
        "2024-03-15T14:05:00.123456Z",
        "2024-03-15T16:05:00+02:00",
        "2024-03-15 19:35:00 +0530",
        "2024-03-15 14:05:00 UTC",
        "2024/03/15 3:05:00 PM GMT+1",
        "2024/03/15 9:05:00 AM EST",
        "15.03.2024, 14:05",
        "15.3.24 14.05 Uhr",
        "3/15/2024 2:05\u202fPM",
        "15/03/2024 14h05",
        "15-Mar-24 14:05",
        "15MAR2024:14:05:00",
        "March 15th, 2024 at 2:05 p.m.",
        "Fri, 15 Mar 2024 09:05:00 -0500",
        "Fri Mar 15 14:05:00 +0000 2024",
        "Fri Mar 15 2024 15:05:00 GMT+0100 (Central European Time)",
        "15. März 2024 um 14:05",
        "15 de marzo de 2024 14:05",
        "2024年3月15日 14:05",
        "20240315T140500Z",
        "1710511500",
        "1710511500000",
        "45366.586805556",
    ],
)
def test_usual_spellings(spelling):
    assert dates(spelling) == ["2024-03-15T14:05:00"]


def test_blank_and_empty_columns():
    assert dates() == []
    assert dates("", " ") == ["NaT", "NaT"]


def test_noon_and_midnight():
    assert dates("3/15/24 12:00 AM", "3/15/24 12:00 PM") == [
        "2024-03-15T00:00:00",
        "2024-03-15T12:00:00",
    ]


def test_one_telling_date_sets_the_order_for_all():
    assert dates("01/02/2024", "13/02/2024")[0] == "2024-02-01T00:00:00"
    assert dates("01/02/2024", "02/13/2024")[0] == "2024-01-02T00:00:00"


@pytest.mark.parametrize("values", [["01/02/2024", "03/04/2024"], ["13/01/2024", "01/13/2024"]])
def test_an_open_order_is_asked_for(values):
    with pytest.raises(InputError, match=r"cannot be told apart.*date order"):
        dates(*values)


def test_a_given_order_holds_throughout():
    assert dates("01/02/2024", "13/02/2024", "2024-05-06", order="mdy") == [
        "2024-01-02T00:00:00",
        "NaT",
        "2024-05-06T00:00:00",
    ]


@pytest.mark.parametrize(
    "value",
    ["", "soon", "2024-02-30", "2024-03-15 25:00", "0000-00-00", "2024-03-15 9:00 IST", "7"],
)
def test_what_is_no_date_is_not_guessed(value):
    assert dates("2024-03-15", value) == ["2024-03-15T00:00:00", "NaT"]


@pytest.mark.parametrize(
    ("values", "numbers"),
    [
        (["1", " -2.5 ", "+1e3", ".5", "", "n/a", "inf"], [1, -2.5, 1e3, 0.5, *[np.nan] * 3]),
        (["3,5", "1.234,5", "1.234", "4"], [3.5, 1234.5, 1234, 4]),
        (["1,234", "2.5", "1,234,567.5"], [1234, 2.5, 1234567.5]),
        (["$5", "12 %", "1 234", "−3", "５"], [5, 12, 1234, -3, 5]),
        (["0,125", "1,250"], [0.125, 1.25]),
        (["1", "1,101", "2,207", "999"], [1, 1.101, 2.207, 999]),
        (["1.120", "463", "1.000"], [1120, 463, 1000]),
        (["1,120", "463"], [1120, 463]),
        (["20,789", "1,431", "115"], [20789, 1431, 115]),
        (["18.000", "180.000", "800"], [18000, 180000, 800]),
        (["1,120", "1200"], [1120, 1200]),
        (["1.120", "2", "1"], [1.12, 2, 1]),
        (["1,244", ",514", "-,5"], [1.244, 0.514, -0.5]),
        (["1.200 €", "5 €"], [1200, 5]),
        (["1,5E+03", "12,34,567"], [1500, 1234567]),
        ([], []),
    ],
)
def test_numbers(values, numbers):
    np.testing.assert_array_equal(parse_numbers(cells(*values)), numbers)


@pytest.mark.parametrize(
    "spelling",
    [
        "2024/3/14 下午3:30:00",
        "2024. 3. 14 오후 3:30:00",
        "2024/03/15 0:30:00 午前 GMT+9",
        "14 марта 2024 г., 15:30",
        "14 marca 2024 15:30",
    ],
)
def test_spellings_beyond_western_europe(spelling):
    assert parse_dates(cells(spelling), None)[0] == np.datetime64("2024-03-14T15:30")


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        ("0 Not at all likely|1|9|10 Extremely likely", [0, 1, 9, 10]),
        ("1 - Poor|3 = Fair|5: Very good|10 (best)|2", [1, 3, 5, 10, 2]),
        ("Not at all likely - 0|3|Extremely likely - 10", [0, 3, 10]),
        ("1. Very poor|2) Poor|(3) Fair|Good (4)|9. Don't know", [1, 2, 3, 4]),
        ("Not at all likely0|4|9|Extremely likely10", [0, 4, 9, 10]),
        ("Not at all likely|1|5|9|Extremely likely|Not sure", [0, 1, 5, 9, 10]),
        ("Sehr schlecht|2|3|4|Sehr gut", [1, 2, 3, 4, 5]),
        ("1 - No|3 - Not sure|5 - Yes|6 - Don't know", [1, 3, 5]),
        ("Very bad -2|-1|0|Very good 2", [-2, -1, 0, 2]),
        ("Not at all likely|2|5|8|Extremely likely", [0, 2, 5, 8, 10]),
        ("Very dissatisfied|2|Neutral|4|Very satisfied", [1, 2, 3, 4, 5]),
        ("1 😞|3|5 😀", [1, 3, 5]),
        ("1 star|4 stars|5/5", [1, 4, 5]),
        ("1 Very poor|2 Poor|3 Fair|4 Good|5 Very good|6 Did not use", [1, 2, 3, 4, 5]),
        ("1.0 out of 5 stars|4.0 out of 5 stars", [1, 4]),
        ("0分|1|9|10分", [0, 1, 9, 10]),
        ("Nada provável|1|5|9|Extremamente provável", [0, 1, 5, 9, 10]),
        ("Zdecydowanie nie|1|5|9|Zdecydowanie tak", [0, 1, 5, 9, 10]),
        ("sehr gut|2|3|4|mangelhaft", [1, 2, 3, 4, 5]),
        ("1 - Not at all sure|2|3|4|5 - Very sure", [1, 2, 3, 4, 5]),
        ("Not relevant|2|3|4|Very relevant", [1, 2, 3, 4, 5]),
        ("Would never use|2|3|4|Would always use", [1, 2, 3, 4, 5]),
        ("No use at all|2|3|4|Very useful", [1, 2, 3, 4, 5]),
        ("Definitely would not try|2|3|4|Definitely would try", [1, 2, 3, 4, 5]),
        ("2|3|4|Excellent|Didn't use", [2, 3, 4, 5]),
        ("1|2|9|10|Did not use", [1, 2, 9, 10]),
        ("1|2|9|10|Never went there", [1, 2, 9, 10]),
        ("1|2|3|4|5|6 - Nem tudja", [1, 2, 3, 4, 5]),
        ("1 - Rossz|2|3|4|5 - Kiváló|6 - Nem járt ott", [1, 2, 3, 4, 5]),
        ("1 - sehr gut|2|3|4|5|6 - ungenügend", [1, 2, 3, 4, 5, 6]),
        ("Store 1|Store 2|Store 3|Store 4|Store 5", []),
        ("Store 1|Store 2|Store 3", []),
        ("1 month|2 years|3 weeks", []),
        ("18 to 24|25-34|7", [7]),
    ],
)
def test_a_labelled_point_of_a_scale_is_its_number(cells, numbers):
    found = parse_numbers(pa.chunked_array([cells.split("|")]))
    assert found[np.isfinite(found)].tolist() == numbers
