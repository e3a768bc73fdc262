"""Split texts into words, choose a vocabulary, and count."""

import html
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain

import numpy as np
import regex
from scipy import sparse

from pith.engine.text.addresses import without_addresses
from pith.engine.text.families import word_families
from pith.engine.text.normal_forms import normalize
from pith.engine.text.scripts import EMOJI, HAN, HIRAGANA, SPACED_LETTER, UNSPACED
from pith.engine.text.segmenters import has_kana, segment

__all__ = [
    "can_name_a_topic",
    "choose_vocabulary",
    "count_words",
    "lower_case",
    "split_words",
    "word_families",
]

MAX_WORDS = 10_000
# Below this many texts, a word used once may be all there is to describe a topic.
FEW_TEXTS = 300

_ASCII_WORD = re.compile(r"\w+(?:\+\+|#(?!\w))?", re.ASCII)
# An apostrophe ends a word (l'eau, don't), except where it is part of the spelling: Ukrainian
# м'ясо, Hebrew abbreviations, and the dot in Catalan col·legi.
_INNER_MARK = (
    r"(?<=\p{Cyrillic})'(?=\p{Cyrillic})|(?<=\p{Hebrew})['\"׳״](?=\p{Hebrew})|(?<=l)·(?=l)"
)
_WORD = regex.compile(
    rf"((?:(?=\w)[{UNSPACED}])+)"
    rf"|((?![\p{{M}}\p{{Cf}}]){SPACED_LETTER}+(?:(?:{_INNER_MARK}){SPACED_LETTER}+)*"
    r"(?:\+\+|#(?![a-z0-9_]))?)"
)
_LETTER = regex.compile(r"\p{L}")
_EMOJI = regex.compile(EMOJI)
_SHORT_WORD = regex.compile(rf"[{HAN}\p{{Hangul}}]")
# Nearly always a particle or a piece of a verb's ending.
_JAPANESE_GRAMMAR = regex.compile(rf"[{HIRAGANA}]{{1,2}}|[っんゃゅょ].*|.*っ")
_TURKISH_SUFFIX = regex.compile(r"(?<=\w)'\p{L}+")
_ENTITY = re.compile(r"&#?\w{2,8};")
_LINE_TAG = re.compile(r"<br ?/?>|</?p>")
_DOTLESS_I = frozenset({"tr", "az"})

# NFKC would glue "tm" to a brand and turn ´ into a mark. The rest is invisible or decoration.
_BEFORE_NFKC = str.maketrans(
    {"™": " ", "´": "'", "’": "'", "ʼ": "'", "\xad": "", "\u2060": "", "\u0640": ""}
)
# NFKC takes these Thai and Lao letters apart, and no dictionary spells them so.
_AFTER_NFKC = {"\u0e4d\u0e32": "\u0e33", "\u0ecd\u0eb2": "\u0eb3", "ຫນ": "ໜ", "ຫມ": "ໝ"}


def split_words(text: str, language: str = "en") -> list[str]:
    """Every word of a text in lower case, in order, without links, mentions and addresses.

    The script decides how a stretch is split, so mixed texts work under any `language`.
    In a text without letters, emoji are the words.
    """
    plain = without_addresses(lower_case(_without_markup(text), language))
    if language in _DOTLESS_I:
        plain = _TURKISH_SUFFIX.sub("", plain)
    if plain.isascii():
        return _ASCII_WORD.findall(plain)
    if not _LETTER.search(plain) and (emoji := _EMOJI.findall(plain)):
        return emoji
    words: list[str] = []
    japanese = language == "ja" or has_kana(plain)
    for unspaced, spaced in _WORD.findall(plain):
        words += [spaced] if spaced else segment(unspaced, japanese)
    return words


def lower_case(text: str, language: str = "en") -> str:
    """The one spelling under which a word is counted. Accents and ß stay."""
    if not text.isascii():
        text = normalize("NFKC", text.translate(_BEFORE_NFKC))
        for apart, whole in _AFTER_NFKC.items():
            text = text.replace(apart, whole)
        text = text.replace("İ", "i")  # lower() would add a second, combining dot
    return (text.replace("I", "ı") if language in _DOTLESS_I else text).lower()


def _without_markup(text: str) -> str:
    """Exports of posts and reviews keep "&amp;" and "<br>", which would become top words."""
    if "&" in text:
        text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
    return _LINE_TAG.sub(" ", text) if "<" in text else text


def choose_vocabulary(documents: Sequence[Sequence[str]], stop: frozenset[str]) -> list[str]:
    """The words found in the most texts, without stop words, numbers and single letters."""
    found_in = Counter(chain.from_iterable(map(set, documents)))
    least = 1 if len(documents) < FEW_TEXTS else 2
    kept = [
        word
        for word, texts in found_in.items()
        if texts >= least and word not in stop and can_name_a_topic(word)
    ]
    return sorted(kept, key=lambda word: (-found_in[word], word))[:MAX_WORDS]


def can_name_a_topic(word: str) -> bool:
    if _EMOJI.match(word) or _SHORT_WORD.fullmatch(word):
        return True
    return len(word) > 1 and bool(_LETTER.search(word)) and not _JAPANESE_GRAMMAR.fullmatch(word)


def count_words(documents: Iterable[Sequence[str]], words: Sequence[str]) -> sparse.csr_array:
    """A texts-by-words table of counts. Words outside the vocabulary are passed over."""
    position = {word: index for index, word in enumerate(words)}
    known = [[position[word] for word in document if word in position] for document in documents]
    starts = np.cumsum([0, *map(len, known)], dtype=np.int32)
    columns = np.fromiter(chain.from_iterable(known), np.int32, starts[-1])
    ones = np.ones(len(columns), np.float32)
    counts = sparse.csr_array((ones, columns, starts), shape=(len(known), len(words)))
    counts.sum_duplicates()
    return counts
