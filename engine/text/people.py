"""Whether a text may name a person. In doubt it may: there are other texts to quote.

The titles and the given names were listed by a language model.
"""

from collections.abc import Iterable, Set
from functools import cache
from pathlib import Path

import regex

_WORD = regex.compile(r"\p{L}[\p{L}\p{M}]*")
_INTRODUCED = regex.compile(
    r"(?i:\b(?:mrs?|ms|mx|dr|prof|mme|mlle|sra?|srta|dott|hr|dhr)\b\.? ?\p{L}{2}"
    r"|\b(?:my name(?: is|'s)|mein name|ich heiße|je m.appelle|me llamo|mi chiamo|mijn naam))"
    r"|\b(?i:miss|sir|doctor|nurse|sister|officer|named|called|herrn?|frau|familie|monsieur|madame"
    r"|señora?|signora?|meneer|mevrouw|regards|sincerely|grüße|gruß|mfg|cordialement),?\s+\p{Lu}"
    r"|(?<![\w.])@\w{3}|\b\p{Lu}\. ?\p{Lu}\p{Ll}{2}|\p{Han}(?:先生|女士|小姐|さん|様)"
)
_SENTENCE_START = regex.compile(r"(?r)(?:^|[.!?:\n…])[\s\"“‘'(*•-]*\Z")
# As after a name, and not as after "Love", "Need" or "Lots".
_GOES_ON = regex.compile(
    r"['’]s\b|,| (?!(?:to|an?|more|less|my|your|it|this|that|of|for|about|up|out|you|me|us)\b)\p{L}"
)
_ADDRESSED = regex.compile(r"(?i)\b(?:to|with|from|by|thanks?|thank you|and) \Z")
_NO_NAME_ENDS = ("ly", "ing", "ed", "ful", "ous", "ive", "able", "ible", "tion", "ent", "ness")
_NO_NAMES = frozenset(
    """
    i monday tuesday wednesday thursday friday saturday sunday january february march july
    september october november december christmas easter english internet
    """.split()  # noqa: SIM905
)


def plain_words(texts: Iterable[str]) -> frozenset[str]:
    """The words that some texts write in lower case, which shows them to be no names."""
    return frozenset(word for text in texts for word in _WORD.findall(text) if word.islower())


def has_given_name(text: str) -> bool:
    return not _given_names().isdisjoint(_WORD.findall(text.lower()))


def may_name_a_person(text: str, plain: Set[str], *, capital_nouns: bool = False) -> bool:
    """`plain` are words of the same file. With `capital_nouns`, as in German, a capital letter
    says nothing.
    """
    if _INTRODUCED.search(text) or has_given_name(text):
        return True
    for word in () if capital_nouns else _WORD.finditer(text):
        lower, before = word[0].lower(), text[max(word.start() - 20, 0) : word.start()]
        is_shouted = word[0].isupper() and (len(lower) < 5 or text.isupper())
        if not word[0][0].isupper() or is_shouted or lower in _NO_NAMES:
            continue
        if lower in plain:  # as Bill and Will are
            is_name = word[0].istitle() and not text.istitle() and bool(_ADDRESSED.search(before))
        elif _SENTENCE_START.search(before):
            is_name = not lower.endswith(_NO_NAME_ENDS) and bool(_GOES_ON.match(text, word.end()))
        else:
            is_name = True
        if is_name:
            return True
    return False


@cache
def _given_names() -> frozenset[str]:
    """Without those that are everyday words too, such as Bill and Mark."""
    return frozenset(Path(__file__).with_name("given_names.txt").read_text("utf-8").split())
