"""Words that say nothing about a topic."""

import tomllib
from functools import cache
from pathlib import Path

import regex

from pith.engine.text.words import lower_case

# General-purpose lists drop words that carry topics ("bill", "top", "system", "call", "fee"),
# so this one holds only function words and the padding of polite requests.
_ENGLISH = """
a about above after again against all almost also although always am among an and another any
anybody anyone anything anyway are aren around as at be because been before being below between
both but by can cannot cant could couldn did didn didnt do does doesn doesnt doing don done dont
during each either else etc even ever every few for from further get gets getting got had hadn has
hasn have haven having he hello her here hers herself hi him himself his how however i if im in
into is isn it its itself ive just let ll may me might mine more most much must my myself neither
no nor not now of off on once only onto or other others our ours ourselves out over own per please
quite rather re really same shall she should shouldn since so some somebody someone something such
than thank thanks that the their theirs them themselves then there these they this those though
through to too under until up upon us ve very via was wasn we were weren what whatever when where
whether which while who whom whose why will with within without won would wouldn yet you your
yours yourself yourselves
"""
# A few English texts turn up in any file. None of these names a topic in another language.
_STRAY_ENGLISH = frozenset({"the", "and", "of", "to", "for", "with", "this", "that", "you", "is"})

_ARABIC_VOWELS = regex.compile(r"[\u064b-\u0652]")
_ROMANIAN_COMMAS = str.maketrans("şţ", "șț")


@cache
def stop_words(language: str) -> frozenset[str]:
    """The stop words of a language, given as an ISO 639-1 code."""
    if language == "en":
        return frozenset(_ENGLISH.split())
    corrections = _corrections().get(language, {})
    listed = stop_words(corrections["like"]) if "like" in corrections else _listed(language)
    keep, add = (lower_case(corrections.get(kind, "")).split() for kind in ("keep", "add"))
    return listed.difference(keep).union(add, _STRAY_ENGLISH)


def _listed(language: str) -> frozenset[str]:
    """The library's list, in the spellings that people type as well as in its own."""
    import stopwordsiso

    words = lower_case(
        " ".join(word for word in stopwordsiso.stopwords(language) if " " not in word)
    )
    typed = _ARABIC_VOWELS.sub("", words).translate(_ROMANIAN_COMMAS)
    return frozenset(words.split() + typed.split())


@cache
def _corrections() -> dict[str, dict[str, str]]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
