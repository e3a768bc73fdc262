"""Group the forms of one word, so that "card" and "cards" take one place in a list."""

from collections.abc import Sequence

import numpy as np
import regex
import Stemmer
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from pith.engine.text.scripts import HAN, HIRAGANA

# Snowball has no stemmer for these, but has one for a language that inflects much the same.
_NEAREST_STEMMER = {
    "af": "nl",
    "bg": "ru",
    "gl": "pt",
    "hr": "sr",
    "mk": "ru",
    "ms": "id",
    "sk": "cs",
    "sl": "sr",
    "uk": "ru",
}
_KOREAN_ENDINGS = (
    "에서는|에서|에게|에는|에도|으로|까지|부터|보다|처럼|입니다|합니다|했어요|해요|하고|해서|하다|하는|하게"
    "|이|가|은|는|을|를|의|에|도|로|와|과|만|한"
)
# What may differ between forms in scripts that no stemmer reads, and between emoji.
_ENDING = regex.compile(
    rf"(?<=[{HAN}])[{HIRAGANA}]+$|(?<=\p{{Katakana}}{{3}})ー$"
    rf"|(?<=\p{{Hangul}}{{2}})들?(?:{_KOREAN_ENDINGS})$"
    r"|[\p{Emoji_Modifier}\ufe0f]"
)
_GERMANIC_VERB = regex.compile(
    r"(?:(?<prefix>ab|an|auf|aus|ein|um|zu|aan|af|op|uit)?ge)?(?<stem>\p{L}{4,}?)e?t"
)


def word_families(
    words: Sequence[str], language: str, other_languages: Sequence[str] = ()
) -> np.ndarray:
    """A number for each word, shared by the forms of one word ("card", "cards").

    A word's own language is not known, so two are related if they are in any of those given.
    """
    count = len(words)
    if not count:
        return np.zeros(0, np.int32)
    bare = [word if word.isascii() else _ENDING.sub("", word) for word in words]
    languages = (language, *other_languages)
    relatives = [_first_alike(_stems(bare, code)) for code in languages]
    if "de" in languages or "nl" in languages:
        relatives.append(_first_alike([_germanic_base(word) for word in words]))
    pairs = np.tile(np.arange(count), len(relatives)), np.concatenate(relatives)
    related = sparse.csr_array((np.ones(len(pairs[0])), pairs), shape=(count, count))
    return np.asarray(connected_components(related, directed=False)[1], np.int32)


def _stems(words: list[str], language: str) -> list[str]:
    try:
        stemmer = Stemmer.Stemmer(_NEAREST_STEMMER.get(language, language))
    except KeyError:
        return words
    return list(stemmer.stemWords(words))


def _germanic_base(word: str) -> str:
    """Snowball leaves verb forms ("liegt", "abgestellt") and plurals such as "Gullis" apart."""
    if verb := _GERMANIC_VERB.fullmatch(word):
        return f"{verb['prefix'] or ''}{verb['stem']}en"
    return word[:-1] if len(word) > 4 and word.endswith(("as", "is", "os", "ys")) else word


def _first_alike(stems: list[str]) -> list[int]:
    first: dict[str, int] = {}
    return [first.setdefault(stem, index) for index, stem in enumerate(stems)]
