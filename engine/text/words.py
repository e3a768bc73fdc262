"""Split texts into words in any script, group a word's forms, choose a vocabulary, and count."""

import html
import re
import tomllib
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import chain
from pathlib import Path

import numpy as np
import regex
import Stemmer
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from pith.engine.text.cleaning import (
    EMOJI,
    HAN,
    HIRAGANA,
    KATAKANA,
    SPACED_LETTER,
    UNSPACED,
    normalize,
    without_addresses,
)

MAX_WORDS = 10_000
# Below this many texts, a word used once may be all there is to describe a topic.
FEW_TEXTS = 300
ROMANISED_SHARE = 0.05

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

_KANA = regex.compile(rf"[{HIRAGANA}\p{{Katakana}}]")
_ONLY_HAN = regex.compile(rf"[{HAN}]+")
_KATAKANA_RUN = regex.compile(rf"(\p{{Katakana}}[{KATAKANA}]*)")
# The first syllable of a verb's or an adjective's ending. None is also a particle.
_INFLECTIONS = frozenset("いうきくぎぐしすちつびぶみむりるえけげせべめれ")
_PARTICLE = "(?:[がはもをにでとのて]|しか|から|まで|でも|には|では|ても) "
# An adjective in the past, or with "too", as ICU leaves it: 悪 か っ た, 高 すぎる.
_CUT_ADJECTIVE = regex.compile(
    rf"(?<!\S)(?:{HAN} )?(?:(?!{_PARTICLE}){HIRAGANA}{{1,2}} ){{0,2}}"
    rf"(?:[なし]?か ?っ ?た|すぎ{HIRAGANA}*)(?!\S)"
)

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
_PLAIN_ALEF = str.maketrans("\u0622\u0623\u0625", "\u0627" * 3)
_TANWIN = ("\u0627\u064b", "\u064b\u0627")
_ROMANIAN_COMMAS = str.maketrans("şţ", "șț")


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


def has_kana(text: str) -> bool:
    return _KANA.search(text) is not None


def segment(run: str, japanese: bool) -> list[str]:
    """The words in an unbroken run of Chinese, Japanese, Thai, Lao, Khmer or Burmese."""
    if japanese:
        return _japanese_words(run)
    return _chinese_words(run) if _ONLY_HAN.fullmatch(run) else _dictionary_words(run)


def _chinese_words(run: str) -> list[str]:
    # ICU reads Chinese too, but breaks up names and newer words that jieba keeps whole.
    import rjieba

    return list(rjieba.cut(run))


def _japanese_words(run: str) -> list[str]:
    """Loanwords in katakana stay whole, since ICU cuts those it does not know into syllables."""
    words: list[str] = []
    for index, part in enumerate(_KATAKANA_RUN.split(run)):
        words += [part] if index % 2 else _with_inflections(_dictionary_words(part))
    return words


def _with_inflections(pieces: list[str]) -> list[str]:
    """ICU cuts 遅く into 遅 and く; give a lone kanji its ending back."""
    words: list[str] = []
    spaced = _CUT_ADJECTIVE.sub(lambda cut: cut[0].replace(" ", ""), " ".join(pieces))
    for piece in spaced.split():
        after_lone_kanji = words and len(words[-1]) == 1 and _ONLY_HAN.match(words[-1])
        if after_lone_kanji and piece in _INFLECTIONS:
            words[-1] += piece
        else:
            words.append(piece)
    return words


def _dictionary_words(run: str) -> list[str]:
    from icu4py.breakers import WordBreaker

    # ICU chooses its dictionary by script, whatever the locale.
    return list(WordBreaker(run, "en")) if run else []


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
    """Snowball leaves verb forms ("liegt", "abgestellt") apart."""
    if verb := _GERMANIC_VERB.fullmatch(word):
        return f"{verb['prefix'] or ''}{verb['stem']}en"
    return word


def _first_alike(stems: list[str]) -> list[int]:
    first: dict[str, int] = {}
    return [first.setdefault(stem, index) for index, stem in enumerate(stems)]


@cache
def stop_words(language: str) -> frozenset[str]:
    """The stop words of a language, given as an ISO 639-1 code."""
    if language == "en":
        return frozenset(_ENGLISH.split())
    corrections = _corrections().get(language, {})
    listed = stop_words(corrections["like"]) if "like" in corrections else _listed(language)
    keep, add = (lower_case(corrections.get(kind, "")).split() for kind in ("keep", "add"))
    return listed.difference(keep).union(add, _STRAY_ENGLISH)


def romanised_stop_words(texts: Sequence[str]) -> tuple[str, ...]:
    """Those of Hindi in Latin letters, if many of a sample of texts hold two of them."""
    listed = _corrections()["hi-Latn"]["add"].split()
    sure = {word for word in listed if len(word) > 2} - {"main", "mein", "par", "hum", "hun"}
    holding = sum(len(sure.intersection(text.lower().split())) > 1 for text in texts)
    return tuple(listed) if holding >= max(3, ROMANISED_SHARE * len(texts)) else ()


def other_spellings(words: frozenset[str]) -> frozenset[str]:
    """Arabic is typed with or without its hamza, and an adverb with or without tanwin."""
    arabic = {word for word in words if "\u0621" <= word[:1] <= "\u064a"}
    arabic |= {word.translate(_PLAIN_ALEF) for word in arabic}
    stems = [word[:-1] for word in arabic if word.endswith("\u0627")]
    return frozenset(arabic).union(stem + ending for stem in stems for ending in _TANWIN)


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
    return tomllib.loads(Path(__file__).with_name("stop_words.toml").read_text(encoding="utf-8"))
