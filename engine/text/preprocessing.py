"""How a run reads a cell: what it ignores, what counts as an answer, and which words it sees."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, Self

from pith.engine.errors import InputError
from pith.engine.text.cleaning import normalize, span_finder
from pith.engine.text.language import LANGUAGES, detect_languages, often_only_emoji
from pith.engine.text.non_answers import NonAnswers, default_non_answers
from pith.engine.text.words import lower_case, split_words, stop_words

MOST_MISSES = 500  # each costs a search to the end of the text


@dataclass(frozen=True)
class Preprocessing:
    """Stored with a run as JSON, so that new texts are read as its own were."""

    language: str = "en"
    other_languages: tuple[str, ...] = ()
    extra_stop_words: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    non_answers: tuple[str, ...] = field(default_factory=lambda: default_non_answers(["en"]))
    # Whether many texts are emoji alone. To the English encoder these are all one unknown sign.
    emoji: bool = False

    def __post_init__(self) -> None:
        # JSON gives lists back.
        for name in ("other_languages", "extra_stop_words", "ignore", "non_answers"):
            object.__setattr__(self, name, tuple(getattr(self, name)))
        for code in self.languages:
            if code not in LANGUAGES:
                known = ", ".join(sorted(LANGUAGES))
                raise InputError(f'Pith does not know the language "{code}". Use one of: {known}.')
        for pattern in self.ignore:
            span_finder(pattern)  # refuse a bad pattern now, not in the middle of a job

    @classmethod
    def detect(cls, texts: Sequence[str], language: str | None = None) -> Self:
        """The defaults for these texts' languages, or for `language` alone if it is given."""
        main, *others = (language,) if language else detect_languages(texts)
        non_answers = default_non_answers([main, *others])
        return cls(main, tuple(others), non_answers=non_answers, emoji=often_only_emoji(texts))

    @property
    def languages(self) -> tuple[str, ...]:
        return (self.language, *self.other_languages)

    @property
    def multilingual(self) -> bool:
        """Whether the texts need an encoder that reads more than English."""
        return self.emoji or any(code != "en" for code in self.languages)

    def clean(self, cell: str) -> str:
        """The text that is coded. Empty for a blank cell, or one that is all boilerplate."""
        text = "\n".join(normalize("NFC", cell).strip().splitlines())
        for pattern in self.ignore:
            text = span_finder(pattern).sub(" ", text).strip()
        return text

    def is_non_answer(self, text: str) -> bool:
        """Whether a cleaned text declines to answer."""
        return self._non_answers.matches(text)

    def words(self, text: str) -> list[str]:
        """Every word of a cleaned text, in order, stop words included."""
        return split_words(text, self.language)

    def stop_words(self) -> frozenset[str]:
        """Those of every language, and the analyst's. Each word of an added phrase is one."""
        whole = [lower_case(entry, self.language).strip() for entry in self.extra_stop_words]
        split = map(self.words, self.extra_stop_words)
        return frozenset(whole).union(*split, *map(stop_words, self.languages))

    @cached_property
    def _non_answers(self) -> NonAnswers:
        return NonAnswers(self.non_answers, self.languages)


class Place(NamedTuple):
    word: str
    start: int
    end: int


def locate_words(
    text: str, preprocessing: Preprocessing, words: Sequence[str] | None = None
) -> list[Place]:
    """Where a text's words stand. One that is counted under another spelling is left out."""
    folded = lower_case(text, preprocessing.language)
    if len(folded) != len(text):
        letters = (lower_case(letter, preprocessing.language) for letter in text)
        folded = "".join(letter if len(letter) == 1 else " " for letter in letters)
    places, end, misses = [], 0, 0
    for word in preprocessing.words(text) if words is None else words:
        if (start := folded.find(word, end)) >= 0:
            end = start + len(word)
            places.append(Place(word, start, end))
        elif (misses := misses + 1) > MOST_MISSES:
            break
    return places
