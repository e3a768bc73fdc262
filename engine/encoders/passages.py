"""Cut a long text into passages, which an encoder reads one by one.

A passage is about a sentence, and not as much as the encoder could take: among 200 words on other
things, a word's state says little of its own subject. Stored runs cut at the gaps that are
defined here, so these must not change.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import regex

from pith.engine.vectors import unit

_SENTENCE_END = regex.compile(r"""[.!?…]["'”’»)]?\s|[。！？؟।]|\n(?!\p{Ll})""")
# Where a long sentence is best cut, and then next best.
_GAPS = (regex.compile(r"[,;:]\s|[，、；：،\n]"), regex.compile(r"\s"))

Span = tuple[int, int]
Exceeds = Callable[[Sequence[str], int], list[bool]]  # which texts have more than so many tokens


@dataclass(frozen=True)
class PassageRules:
    """The numbers by which texts are cut. A run keeps those that it was trained with."""

    long_tokens: int = 256  # a text with more is long, even to an encoder that could take it whole
    passage_tokens: int = 64
    fewest_characters: int = 25  # a shorter sentence, such as "1." or "Dr.", joins the next
    most_characters: int = 50_000  # that are read of a text: 8,000 words, more than Excel holds
    text_share: float = 0.3  # how far a passage's vector is turned towards its text's

    def are_in_range(self) -> bool:
        lengths = (
            self.long_tokens,
            self.passage_tokens,
            self.fewest_characters,
            self.most_characters,
        )
        is_bounded = (
            self.passage_tokens >= 8 and max(lengths) <= 10**6
        )  # or a text would take hours
        return is_bounded and min(lengths) >= 1 and 0 <= self.text_share <= 1


DEFAULT_RULES = PassageRules()


@dataclass(frozen=True)
class Passages:
    """Those of some texts, in order. A text that is not long is one passage."""

    texts: list[str]
    rows: np.ndarray  # the text that each is from
    starts: np.ndarray  # in that text
    text_share: float

    @classmethod
    def of(cls, texts: Sequence[str], rules: PassageRules, exceeds: Exceeds) -> "Passages":
        are_long = exceeds(texts, rules.long_tokens)
        found = [
            (row, start, end)
            for row, (text, is_long) in enumerate(zip(texts, are_long, strict=True))
            for start, end in (_spans(text, rules, exceeds) if is_long else [(0, len(text))])
        ]
        rows, starts, _ = np.array(found, np.int64).reshape(-1, 3).T
        parts = [texts[row][start:end] for row, start, end in found]
        return cls(parts, rows, starts, rules.text_share)

    @property
    def are_parts(self) -> np.ndarray:
        """Which are not the only passage of their text."""
        return np.asarray(np.bincount(self.rows)[self.rows] > 1)

    def joined(self, vectors: np.ndarray) -> np.ndarray:
        """From each passage's unit vector to each text's. A longer passage weighs more."""
        parts = np.flatnonzero(self.are_parts)
        if not len(parts):
            return vectors
        weights = np.array([len(self.texts[part]) for part in parts], np.float32)
        long, firsts = np.unique(self.rows[parts], return_index=True)
        joined = vectors[np.unique(self.rows, return_index=True)[1]]
        joined[long] = unit(np.add.reduceat(vectors[parts] * weights[:, None], firsts))
        return np.asarray(joined)

    def in_their_texts(self, vectors: np.ndarray) -> np.ndarray:
        """Each passage's unit vector, turned towards its text's, so that an aside strays less."""
        whole = self.joined(vectors)[self.rows]
        return unit((1 - self.text_share) * vectors + self.text_share * whole)


def sentences(text: str, rules: PassageRules = DEFAULT_RULES) -> Iterator[Span]:
    """Of as much of a text as is read."""
    start, end = 0, min(len(text), rules.most_characters)
    while stop := _SENTENCE_END.search(text, start + rules.fewest_characters - 1, end):
        yield from _trimmed(text, start, stop.end())
        start = stop.end()
    yield from _trimmed(text, start, end)


def _spans(text: str, rules: PassageRules, exceeds: Exceeds) -> list[Span]:
    spans, fitting = list(sentences(text, rules)), []
    while spans:
        too_long = exceeds([text[start:end] for start, end in spans], rules.passage_tokens)
        tried, spans = spans, []
        for (start, end), is_too_long in zip(tried, too_long, strict=True):
            if is_too_long and end - start > 1:
                spans += _halves(text, start, end)
            else:
                fitting.append((start, end))
    return sorted(fitting) or [(0, 0)]


def _halves(text: str, start: int, end: int) -> Iterator[Span]:
    middle, reach = (start + end) // 2, (end - start) // 4
    found = (
        [gap.end() for gap in kind.finditer(text, middle - reach, middle + reach)] for kind in _GAPS
    )
    cut = min(next(filter(None, found), [middle]), key=lambda place: abs(place - middle))
    for half in pairwise((start, cut, end)):
        yield from _trimmed(text, *half)


def _trimmed(text: str, start: int, end: int) -> Iterator[Span]:
    """The span without the spaces around it, unless that is all it has."""
    if rest := text[start:end].lstrip():
        yield end - len(rest), end - len(rest) + len(rest.rstrip())
