import json
import subprocess
import sys
from dataclasses import asdict

import pytest

from pith.engine.errors import InputError
from pith.engine.text.missing import USUAL
from pith.engine.text.non_answers import default_spelt_right
from pith.engine.text.preprocessing import Preprocessing

GERMAN = ["Das Paket kam zwei Tage zu spät", "Niemand ging ans Telefon", "Die Ware war beschädigt"]


def test_detection_chooses_the_encoder_the_stop_words_and_the_non_answers():
    preprocessing = Preprocessing.detect(GERMAN)
    assert (preprocessing.language, preprocessing.multilingual) == ("de", True)
    assert "das" in preprocessing.stop_words()
    assert preprocessing.is_non_answer("keine Ahnung")
    assert preprocessing.ignore == ()


def test_a_given_language_overrules_the_texts():
    assert Preprocessing.detect(GERMAN, "en") == Preprocessing(
        markup=True, spellings=True, missing=USUAL, spelt_right=default_spelt_right(["en"])
    )
    assert not Preprocessing().multilingual


def test_further_languages_count_too():
    mixed = Preprocessing("en", other_languages=("fr",))
    assert mixed.multilingual
    assert {"about", "avec"} <= mixed.stop_words()


def test_a_column_of_emoji_needs_the_multilingual_encoder():
    assert Preprocessing.detect(["👍", "😡😡", "🍕", "good"]).multilingual
    assert not Preprocessing.detect(["👍", "good 👍", "late", "cold", "fine"]).multilingual


def test_an_unknown_language_is_refused_with_the_choices():
    with pytest.raises(InputError, match=r'"german".* de, '):
        Preprocessing.detect(GERMAN, "german")


def test_it_survives_json_after_use():
    before = Preprocessing("de", ("en",), ("Konstanz",), ("(Quelle: …)",), ("egal",))
    assert before.is_non_answer("Egal!")
    after = Preprocessing(**json.loads(json.dumps(asdict(before))))
    assert after == before
    assert hash(after) == hash(before)


def test_only_a_run_that_was_stored_with_its_spellings_reads_through_typos():
    stored = json.loads(json.dumps(asdict(now := Preprocessing.detect([], "en"))))
    assert {Preprocessing(**stored)} == {now}
    assert Preprocessing(**stored).is_non_answer("nothnig")
    del stored["spelt_right"]
    assert not any(map(Preprocessing(**stored).is_non_answer, ["nothnig", "no thing", "noidea"]))


def test_added_stop_words_are_read_as_texts_are():
    preprocessing = Preprocessing(extra_stop_words=("ACME Bank", "Cafe\u0301", "İzmir"))
    assert set(preprocessing.words("Acme bank café İZMİR")) <= preprocessing.stop_words()


@pytest.mark.parametrize(
    ("pattern", "cell", "text"),
    [
        ("(Source: …)", "(source: a) broken (twice)", "broken (twice)"),
        ("(Source: *)", "broken (Source:)", "broken"),
        ("(Source: …)", "(Source: a\nbroken\nlamp)", "(Source: a\nbroken\nlamp)"),
        ("Sent from my …", "broken\r\nSENT  from my old phone\r\nreally", "broken\n \nreally"),
        ("Phone: …", "Phone:\nbroken", "broken"),
        ("… wrote:", "On Monday Jo wrote: broken", "broken"),
        ("ref", "ref refund", "refund"),
        ("来源", "很好来源", "很好"),
        ("[a-z]+ (", "abc [a-z]+ (", "abc"),
        ("cafe\u0301", "Café closed", "closed"),
        ("Sent from my iPhone", " Sent from my iPhone ", ""),
    ],
)
def test_ignored_spans_are_literal_text_with_gaps(pattern, cell, text):
    assert Preprocessing(ignore=(pattern,)).clean(cell) == text


def test_a_span_that_never_closes_is_left():
    cell = "a " * 2_000 + "end"
    assert Preprocessing(ignore=("a * a * a * a * a * b",)).clean(cell) == cell


@pytest.mark.parametrize("pattern", ["", " ", "*", "… *"])
def test_a_pattern_that_would_remove_everything_is_refused(pattern):
    with pytest.raises(InputError, match="no text of its own"):
        Preprocessing(ignore=(pattern,))


def test_reading_english_loads_no_detector_and_no_segmenter():
    script = """
import sys
import pith.engine.text.boilerplate
from pith.engine.text.preprocessing import Preprocessing
Preprocessing().words("a café"), Preprocessing().stop_words()
print(sorted({"torch", "py3langid", "rjieba", "icu4py", "stopwordsiso"} & set(sys.modules)))
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert result.stdout.strip() == "[]", result.stderr
