import pytest

from pith.engine.text.preprocessing import Preprocessing

CODES = """-99|-7|-99.0|999|9998|99 = Don't know|-9. Refused|UNK|ASKU|MISSING|#NAME?|#WERT!
|#¿NOMBRE?|#NV|Err:502|##N/A##|[deleted]|[Removed by moderator]|(blank)|<NA>|(not set)
|\\N|[object Object]|Did not answer|No description provided.|<p>-66</p>
|Seen but not answered|Skipped|NOT_ANSWERED|{empty}|Logic skip|(跳过)|Respondent did not answer
|Answer skipped|Response not provided|N/A - Question hidden|Non répondu|未填写|$null$|(пусто)"""


@pytest.mark.parametrize("cell", CODES.replace("\n", "").split("|"))
def test_a_missing_value_code_is_no_answer(cell):
    usual = Preprocessing.detect(["The van was late", cell], "en")
    assert usual.is_non_answer(usual.clean(cell))


@pytest.mark.parametrize(
    "cell",
    [
        "10",
        "111",
        "-5 degrees in the ward",
        "missing",
        "Missing parts",
        "#FAIL!",
        "No reply",
        "Never answered",
        "Skipped my street",
        "(too dear)",
        "Ni",
    ],
)
def test_an_answer_is_none(cell):
    assert not Preprocessing.detect([cell], "en").is_non_answer(cell)


def test_the_usual_codes_count_in_a_later_file_but_not_in_an_old_run():
    assert Preprocessing.detect(["The van was late"], "en").is_non_answer("[Deleted]")
    assert Preprocessing.detect(["The van was late"], "en").is_non_answer("Seen but not answered")
    assert not Preprocessing().is_non_answer("-99")
