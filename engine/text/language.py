"""Tell which languages a column of texts is written in."""

import random
from collections import Counter
from collections.abc import Sequence
from functools import cache
from itertools import islice
from typing import TYPE_CHECKING

import regex

from pith.engine.text.cleaning import EMOJI, without_addresses

if TYPE_CHECKING:
    from py3langid.langid import LanguageIdentifier

LANGUAGES = {
    "af": "Afrikaans",
    "sq": "Albanian",
    "am": "Amharic",
    "ar": "Arabic",
    "hy": "Armenian",
    "az": "Azerbaijani",
    "eu": "Basque",
    "bn": "Bengali",
    "bg": "Bulgarian",
    "my": "Burmese",
    "ca": "Catalan",
    "zh": "Chinese",
    "hr": "Croatian",
    "cs": "Czech",
    "da": "Danish",
    "nl": "Dutch",
    "en": "English",
    "et": "Estonian",
    "fi": "Finnish",
    "fr": "French",
    "gl": "Galician",
    "ka": "Georgian",
    "de": "German",
    "el": "Greek",
    "gu": "Gujarati",
    "he": "Hebrew",
    "hi": "Hindi",
    "hu": "Hungarian",
    "is": "Icelandic",
    "id": "Indonesian",
    "ga": "Irish",
    "it": "Italian",
    "ja": "Japanese",
    "kn": "Kannada",
    "kk": "Kazakh",
    "km": "Khmer",
    "ko": "Korean",
    "lo": "Lao",
    "lv": "Latvian",
    "lt": "Lithuanian",
    "mk": "Macedonian",
    "ms": "Malay",
    "ml": "Malayalam",
    "mr": "Marathi",
    "mn": "Mongolian",
    "ne": "Nepali",
    "no": "Norwegian",
    "fa": "Persian",
    "pl": "Polish",
    "pt": "Portuguese",
    "pa": "Punjabi",
    "ro": "Romanian",
    "ru": "Russian",
    "sr": "Serbian",
    "si": "Sinhala",
    "sk": "Slovak",
    "sl": "Slovenian",
    "es": "Spanish",
    "sw": "Swahili",
    "sv": "Swedish",
    "tl": "Tagalog",
    "ta": "Tamil",
    "te": "Telugu",
    "th": "Thai",
    "tr": "Turkish",
    "uk": "Ukrainian",
    "ur": "Urdu",
    "vi": "Vietnamese",
    "cy": "Welsh",
}

SAMPLE_TEXTS = 1_000
SAMPLE_CHARACTERS = 200
# One short text proves little, so only those the detector is this sure of get a vote.
SURE = 0.7
FEWEST_VOTES = 3
# A further language counts from this share of the votes.
REAL_SHARE = 0.03
# Up to this share of texts get a sure vote for the wrong language, which tells when few vote.
FLUKE_SHARE = 0.01
# Terse texts are seldom sure, so a language also counts if, for this share of all texts, it is the
# likeliest and this far ahead of those found. At half the lead, lists of R packages are Danish.
TERSE_SHARE, TERSE_LEAD = 0.04, 30
# Product names look up to a hundred times more like some other language than like English.
ENGLISH_LEAD = 1_000
EMOJI_SHARE = 0.25

Rank = list[tuple[str, float]]  # every language with its chance for a text, the likeliest first

_LETTERS = regex.compile(r"\p{L}[\p{L}\p{M}'’]*")
_EMOJI = regex.compile(EMOJI)

# Open questions are often left blank, so this many rows are drawn for each text wanted.
ROWS_PER_TEXT = 50


def detect_languages(texts: Sequence[str]) -> tuple[str, ...]:
    """ISO 639-1 codes of every language with a real share of the texts, the largest first."""
    distinct = dict.fromkeys(map(_letters_only, sample_texts(texts, SAMPLE_TEXTS)))
    sample = [text for text in distinct if text]
    ranks = [_detector().rank(text) for text in sample]
    votes = Counter(language for (language, chance), *_ in ranks if chance >= SURE)
    least = max(FEWEST_VOTES, REAL_SHARE * votes.total(), FLUKE_SHARE * len(sample))
    found = [language for language, count in votes.most_common() if count >= least]
    found = found or [_likeliest_language(" ".join(sample))]
    # One at a time, or Spanish would bring Galician and Portuguese with it.
    while further := _terse_language(ranks, found):
        found.append(further)
    shares = Counter(_best_of(found, rank)[0] for rank in ranks)
    return tuple(sorted(found, key=lambda language: -shares[language]))


def often_only_emoji(texts: Sequence[str]) -> bool:
    """Whether a real share of the texts has emoji in place of any language."""
    sample = sample_texts(texts, SAMPLE_TEXTS)
    only_emoji = [text for text in sample if not _LETTERS.search(text) and _EMOJI.search(text)]
    return len(only_emoji) > EMOJI_SHARE * len(sample)


def _terse_language(ranks: Sequence[Rank], found: Sequence[str]) -> str | None:
    """The language of most texts that are clearly in none of those found, if they are enough."""
    votes = Counter(
        rank[0][0] for rank in ranks if rank[0][1] >= TERSE_LEAD * _best_of(found, rank)[1]
    )
    least = max(FEWEST_VOTES, TERSE_SHARE * len(ranks))
    return next((language for language, count in votes.most_common(1) if count >= least), None)


def _best_of(languages: Sequence[str], rank: Rank) -> tuple[str, float]:
    return next(entry for entry in rank if entry[0] in languages)


def _likeliest_language(text: str) -> str:
    """For texts too few or too short to vote. English, unless it is far behind."""
    likelihood: dict[str, float] = dict(_detector().rank(text))
    likelihood["en"] *= ENGLISH_LEAD
    return max(likelihood, key=likelihood.__getitem__)


def _letters_only(text: str) -> str:
    start = without_addresses(text[:SAMPLE_CHARACTERS])
    return " ".join(_LETTERS.findall(start)).lower()


def load_detector() -> None:
    """Ahead of its first use: it takes half a second."""
    _detector()


def release_detector() -> None:
    """Free its 85 MB. It loads again if it is needed."""
    _detector.cache_clear()


@cache
def _detector() -> "LanguageIdentifier":
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    detector = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    detector.set_languages(list(LANGUAGES))
    return detector


def sample_texts(texts: Sequence[str], size: int) -> list[str]:
    """Up to `size` texts that are not blank, from the whole column; always the same ones."""
    rows = random.Random(0).sample(range(len(texts)), min(len(texts), size * ROWS_PER_TEXT))
    drawn = list(islice(filter(str.strip, map(texts.__getitem__, rows)), size))
    if len(drawn) < size and len(rows) < len(texts):
        return list(islice(filter(str.strip, texts), size))
    return drawn
