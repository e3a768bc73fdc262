"""A text's normal form: its characters, without addresses and the spans chosen to be ignored."""

import re
import unicodedata
from functools import lru_cache
from itertools import groupby
from typing import Literal

import regex

from pith.engine.errors import InputError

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

# In Chinese no space ends an address; the change of script does.
_PATH = rf"[^\s{UNSPACED}、。，；！）」』】]"
_NAME = rf"(?:{SPACED_LETTER}|[.+-])"
# "asp.net/c#" and "node.js/express" are no links, so a bare host needs one of these endings.
_ENDINGS = "com|org|gov|edu|info|io|co|ly|gl|be|me|tv|eu|uk|de|fr|es|it|nl|ch|at|br|ru|cn|jp"
_ADDRESS = regex.compile(
    rf"""
    (?:https?://|ftp://|(?<!{SPACED_LETTER})www\.){_PATH}+
    | (?<!{_NAME})(?:mailto:)?{_NAME}++@{_NAME}+\.{SPACED_LETTER}+
    | (?<!{_NAME})(?:[a-z0-9-]++\.){{1,5}}(?:{_ENDINGS})/{_PATH}*
    | (?<!{SPACED_LETTER})@(?:{SPACED_LETTER}+(?:[.@-]{SPACED_LETTER}+)*|[{UNSPACED}]\w*)
    """,
    regex.VERBOSE | regex.IGNORECASE,
)

GAP = "…"
# Bounds the work on a long text that opens a span many times and never closes it.
LONGEST_GAP = 300

_GAPS = re.compile(r"[…*]+")
_SPACED_LETTER = regex.compile(SPACED_LETTER)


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


def without_addresses(text: str) -> str:
    """The text with a space in place of each link, mention and e-mail address."""
    if "@" in text or "/" in text or "www." in text or "WWW." in text:
        return _ADDRESS.sub(" ", text)
    return text


def literal_parts(pattern: str) -> list[str]:
    """The text before, between and after a pattern's gaps; empty beside a gap at either end."""
    return [part.strip() for part in _GAPS.split(pattern)]


@lru_cache(maxsize=256)
def span_finder(pattern: str) -> regex.Pattern[str]:
    """Match a pattern in any case and spacing, and never as part of a longer word.

    A gap stays within one line. Between two parts it is as short as it can be; at either end of
    the pattern it runs to that end of the line. After a comma, that may be the next line, which is
    where the name stands in "Best regards, …".
    """
    parts = literal_parts(normalize("NFC", pattern))
    if not any(parts):
        raise InputError(
            f'"{pattern}" cannot be ignored, because it has no text of its own. '
            'Give the words that repeat, as in "Sent from my …".'
        )
    first, *others = map(_literal, filter(None, parts))
    start = first if parts[0] else rf"^.*?{first}"
    # Atomic groups: without them, each further gap would multiply the time of a failed search.
    gap = rf"\s*+(?:.{{1,{LONGEST_GAP}}}?(?<!\s)\s*+)??"
    middle = "".join(f"(?>{gap}{part})" for part in others)
    end = "" if parts[-1] else r"\s*.*" if parts[-2].endswith(",") else ".*"
    return regex.compile(start + middle + end, regex.IGNORECASE | regex.MULTILINE)


def _literal(part: str) -> str:
    before = rf"(?<!{SPACED_LETTER})" if _SPACED_LETTER.match(part[0]) else ""
    after = rf"(?!{SPACED_LETTER})" if _SPACED_LETTER.match(part[-1]) else ""
    return before + r"\s+".join(map(regex.escape, part.split())) + after
