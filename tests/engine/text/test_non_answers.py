import csv

import pytest

from pith.engine.text.language import LANGUAGES
from pith.engine.text.non_answers import (
    MistypedNonAnswers,
    NonAnswers,
    NoReason,
    default_non_answers,
    default_spelt_right,
    no_reasons,
)


def matcher(phrases, language="en"):
    return MistypedNonAnswers(phrases, [language], default_spelt_right([language]))


def flags(text, language="en"):
    return matcher(default_non_answers([language]), language).matches(text)


def rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("en", "N/A"),
        ("en", "n.a."),
        ("en", "."),
        ("en", "-" * 500),
        ("en", "¿?"),
        ("en", "Nothing at the moment, thanks!"),
        ("en", "Sorry, I’m not really sure"),
        ("en", "No, nothing else comes to mind"),
        ("en", "i dont know"),
        ("en", "No further comments"),
        ("en", "There's really nothing that I would dislike"),
        ("en", "there is nothing I don't like"),
        ("de", "Kein Kommentar"),
        ("de", "Ich weiss es leider nicht"),
        ("de", "n/a"),
        ("fr", "Rien a signaler"),
        ("es", "Por ahora no lo se"),
        ("tr", "HAYIR"),
        ("ru", "Пока не знаю"),
        ("zh", "没有"),
        ("zh", "暂时没有什么意见。"),
        ("ja", "特にありません"),
        ("ko", "딱히 없어요"),
        ("th", "ไม่มีครับ"),
    ],
)
def test_non_answers(language, text):
    assert flags(text, language)


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("en", "nothing works"),
        ("en", "no refund"),
        ("en", "not sure why I was charged"),
        ("en", "Not sure, maybe webinars"),
        ("en", "no time"),
        ("en", "No, I don't like it"),
        ("en", "still no response"),
        ("en", "Not very well at all"),
        ("en", "too much"),
        ("en", "thanks"),
        ("en", "👍"),
        ("en", "no 😡"),
        ("en", "10"),
        ("en", "没有货"),
        ("de", "Nichts funktioniert"),
        ("de", "kein Licht"),
        ("fr", "rien ne marche"),
        ("zh", "没有收到"),
        ("ja", "在庫がない"),
    ],
)
def test_real_answers(language, text):
    assert not flags(text, language)


@pytest.mark.parametrize(
    ("language", "texts"),
    [
        ("en", "nothong|nothin|othing|nothiung|mothing|Nuthin|no commemt|dont knw|not shure"),
        ("en", "nothnig|noen|nto sure|no idae"),
        ("en", "nothingggg|nooo|nonee|no coment"),
        ("en", "noth ing|can not say|noidea|idontknow|nothingatall"),
        ("en", "Nothin realy, thnaks|no furhter commnts"),
        ("de", "nichst|keine Ahnug|keineahnung|garnichts|kein Komentar"),
        ("es", "nadaaa|ningnuo|sin comentaros|noaplica"),
        ("fr", "rienn|aucnue idée|sans comentaire"),
        ("ru", "ничево|незнаю"),
    ],
)
def test_a_typo_does_not_make_an_answer(language, texts):
    assert [text for text in texts.split("|") if not flags(text, language)] == []


@pytest.mark.parametrize(
    ("language", "texts"),
    [
        ("en", "noise|nose|note|notes|tone|phone|nice|node|nine|clothing|noting|ensure|no one"),
        ("en", "no commute|no content|no comfort|no ideal|no season|no specials|no honesty"),
        ("en", "naive|Nokia|can't pay|can't stay|not really quiet|nothin works|nothingworks"),
        ("de", "nachts|kleine|kleiner|kein Leder|keine Mahnung"),
        ("nl", "fiets|weer niet"),
        ("es", "no sale|nata"),
        ("zh", "不知名|知不道"),
    ],
)
def test_a_real_word_is_no_typo(language, texts):
    assert [text for text in texts.split("|") if flags(text, language)] == []


def test_an_added_phrase_takes_no_real_word_for_a_typo():
    added = matcher(["no changes"])
    assert added.matches("no changes realy")
    assert not added.matches("no charges")


@pytest.mark.parametrize("language", LANGUAGES)
def test_taking_a_phrase_off_the_list_stops_it_being_flagged(language):
    phrases = default_non_answers([language])
    native = set(phrases) if language == "en" else set(phrases) - set(default_non_answers(["en"]))
    still = [p for p in native if matcher(set(phrases) - {p}, language).matches(p)]
    assert still == (["نمی دانم"] if language == "fa" else [])  # also listed without its space


def test_an_added_phrase_is_matched_like_the_others():
    added = NonAnswers(["All good", "thanks"], ["en"])
    assert added.matches("it's all good so far!")
    assert added.matches("Thanks.")
    assert not added.matches("all good but the price")
    assert not added.matches("n/a")


def test_an_added_phrase_may_be_long():
    phrase = "The respondent left the survey before this question was shown. " * 3
    assert NonAnswers([phrase], ["en"]).matches(phrase.upper())


def test_a_model_labelled_survey(shared):
    answers = rows(shared / "field" / "survey-2021-themes.csv")
    flagged = [row["themes"] for row in answers if row["answer"].strip() and flags(row["answer"])]
    assert flagged.count("Non-answer") >= 15
    assert len(flagged) - flagged.count("Non-answer") <= 2


@pytest.mark.parametrize("corpus", ["banking77", "stackoverflow"])
def test_real_questions_are_not_flagged(shared, corpus):
    non_answers = matcher(default_non_answers(["en"]))
    texts = [row["text"] for row in rows(shared / "corpora" / f"{corpus}.csv")]
    assert list(filter(non_answers.matches, texts)) == []


@pytest.mark.parametrize(
    ("kind", "texts"),
    [
        (
            NoReason.NOTHING,
            "Nothing really|none|No.|can't think of any|there is nothing I hate|nichts|没有",
        ),
        (NoReason.DONT_KNOW, "not really sure|no idea|No, I don't know|idk|keine Ahnung|不知道"),
        (NoReason.NO_REPLY, "|n/a|no comment|...|prefer not to say|qwerty|k.A."),
    ],
)
def test_nothing_and_not_knowing_and_no_reply_are_told_apart(kind, texts):
    assert set(no_reasons(texts.split("|"), ["de", "zh"])) == {kind}


def test_a_mistyped_non_answer_has_the_kind_that_was_meant():
    texts = ["nothnig", "dont knwo", "no coment"]
    assert no_reasons(texts, ["en"], default_spelt_right(["en"])) == list(NoReason)
    assert no_reasons(texts[:1], ["en"]) == [NoReason.NO_REPLY]
