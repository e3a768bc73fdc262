"""Unicode: character classes by the way a script is written, and normal forms."""

import unicodedata
from itertools import groupby
from typing import Literal

import regex

HAN = r"\p{Han}"
HIRAGANA = r"\p{Hiragana}"
KATAKANA = r"\p{Katakana}ー"
SOUTHEAST_ASIAN = r"\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
# Written without spaces between words.
UNSPACED = HAN + HIRAGANA + KATAKANA + SOUTHEAST_ASIAN
# A character of a word in any other script.
SPACED_LETTER = rf"[^\W{UNSPACED}]"
# One emoji, with its skin tone or its other half: a flag is two characters, a family up to seven.
# Flags are spelled out, because for each one \X would count all the flags before it.
EMOJI = (
    r"(?:\p{Regional_Indicator}{1,2}[\p{GCB=Extend}\p{GCB=ZWJ}\p{GCB=SpacingMark}]*"
    r"|(?=\p{Extended_Pictographic})(?![©®™‼⁉])\X)"
)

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
