"""The shortcuts that keep a very long cell quick give what the plain way gives."""

import unicodedata

import pytest
import regex
from hypothesis import given
from hypothesis import strategies as st

from pith.engine.text.cleaning import EMOJI, SHORT_TEXT, normalize

MARKS = "\u0301\u0316\u0327\u0344\u0345\u034f\u0f73\u0903\u3099\uff9e"
PICTURES = ["🇩", "🇪", "👍", "🏽", "👩", "\u200d", "\ufe0f", "❤", "©", "a", " "]


@pytest.mark.parametrize("form", ["NFC", "NFD", "NFKC", "NFKD"])
@given(runs=st.lists(st.tuples(st.sampled_from("aéｶ한 "), st.text(MARKS, min_size=32)), max_size=3))
def test_normal_forms_are_those_of_the_standard_library(form, runs):
    text = "é" * SHORT_TEXT + "".join(letter + marks for letter, marks in runs)
    assert normalize(form, text) == unicodedata.normalize(form, text)


@given(st.lists(st.sampled_from(PICTURES)).map("".join))
def test_an_emoji_is_a_whole_grapheme(text):
    plain = r"(?=[\p{Extended_Pictographic}\p{Regional_Indicator}])(?!©)\X"
    assert regex.findall(EMOJI, text) == regex.findall(plain, text)
