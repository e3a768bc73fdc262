"""Unicode normalisation, in a time that keeps in step with the length of the text."""

import unicodedata
from itertools import groupby
from typing import Literal

import regex

Form = Literal["NFC", "NFD", "NFKC", "NFKD"]

SHORT_TEXT = 1_000
# The two Japanese signs are letters that decompose into marks.
_MANY_MARKS = regex.compile(r"[\p{M}\uff9e\uff9f]{32,}")


def normalize(form: Form, text: str) -> str:
    """As `unicodedata.normalize`, whose insertion sort is quick only on marks already in order."""
    if len(text) > SHORT_TEXT and not text.isascii():
        apart: Form = "NFKD" if "K" in form else "NFD"
        text = _MANY_MARKS.sub(lambda marks: _in_order(apart, marks[0]), text)
    return unicodedata.normalize(form, text)


def _in_order(apart: Form, marks: str) -> str:
    decomposed = "".join(unicodedata.normalize(apart, mark) for mark in marks)
    runs = groupby(decomposed, lambda mark: unicodedata.combining(mark) > 0)
    return "".join("".join(sorted(run, key=unicodedata.combining)) for _, run in runs)
