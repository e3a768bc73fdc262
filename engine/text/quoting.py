"""Find the examples that were taken from a file's cells, in any case, spacing and punctuation."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator

import regex

from pith.engine.text.cleaning import EMOJI, SPACED_LETTER, UNSPACED, normalize
from pith.engine.text.markup import readable

RUN = 6  # words in a row; an example that shares so many with a cell quotes it
EXCERPT = 3  # a shorter example, such as "too dear", quotes only a cell that says nothing else

_WORD = regex.compile(rf"{SPACED_LETTER}+|[{UNSPACED}]|{EMOJI}")

Run = tuple[str, ...]


def quotations(examples: Collection[str], cells: Iterable[str]) -> set[str]:
    holders: dict[Run, set[str]] = defaultdict(set)
    for example in examples:
        words = _words(example)
        for run in _runs(words, min(len(words), RUN)):
            holders[run].add(example)
    sizes, found = set(map(len, holders)), set[Run]()
    for cell in cells if holders else ():
        for words in map(_words, {cell, readable(cell)}):
            for size in sizes:
                if size >= EXCERPT or size == len(words):
                    found.update(filter(holders.__contains__, _runs(words, size)))
    return {example for run in found for example in holders[run]}


def _words(text: str) -> list[str]:
    return _WORD.findall(normalize("NFC", text).casefold())


def _runs(words: list[str], size: int) -> Iterator[Run]:
    return zip(*(words[start:] for start in range(size)), strict=False)
