"""Guess which of a few words was meant by one that is mistyped."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Set
from functools import cache

import regex

# A shorter word with another first letter is another word: "can't pay", "ensure".
FREE_START = 7
# Short pieces fit by chance: "naive" is not "na I've", nor is "nose" "no sé".
FEWEST_JOINED, LETTERS_A_PIECE, MOST_PIECES = 4, 3, 4

_REPEATS = re.compile(r"(?<=(.))\1+")


class Typos:
    """Any of the `known` words may gain or lose a space. Those that are `shuffled` may have
    letters repeated or swapped, and those that `slip` a letter wrong, missing or added.
    """

    def __init__(self, known: Set[str], shuffled: Iterable[str], slip: Iterable[str]) -> None:
        self._known = known
        self._shuffled: dict[str, list[str]] = defaultdict(list)
        for word in sorted(shuffled):
            for key in {_REPEATS.sub("", word), *_swaps(word)}:
                self._shuffled[key].append(word)
        # One slip leaves an end as it was, so few words need to be compared.
        self._by_end: dict[tuple[int, str], list[str]] = defaultdict(list)
        for word in sorted(slip):
            for end in (0, -1) if len(word) >= FREE_START else (0,):
                self._by_end[end, word[end]].append(word)

    def joined(self, words: Iterable[str]) -> list[str]:
        """The words without stray spaces, as in "no thing"."""
        whole: list[str] = []
        for word in words:
            if whole and len(both := whole[-1] + word) >= FEWEST_JOINED and both in self._known:
                whole[-1] = both
            else:
                whole.append(word)
        return whole

    def meant(self, typed: str) -> list[tuple[str, ...]]:
        """Each word, or run of words, that may have been meant."""
        words = [*self._shuffled.get(typed, ()), *self._shuffled.get(_REPEATS.sub("", typed), ())]
        for end in (0, -1):
            for word in self._by_end.get((end, typed[end]), ()):
                if abs(len(word) - len(typed)) <= 1 and _one_slip(word).fullmatch(typed):
                    words.append(word)
        runs = self._split(typed, min(MOST_PIECES, len(typed) // LETTERS_A_PIECE))
        return [*((word,) for word in dict.fromkeys(words)), *runs]

    def _split(self, typed: str, pieces: int) -> Iterator[tuple[str, ...]]:
        if typed in self._known:
            yield (typed,)
        for cut in range(1, len(typed) if pieces > 1 else 0):
            if (first := typed[:cut]) in self._known:
                yield from ((first, *rest) for rest in self._split(typed[cut:], pieces - 1))


def _swaps(word: str) -> Iterator[str]:
    for at in range(0 if len(word) >= FREE_START else 1, len(word) - 1):
        yield word[:at] + word[at + 1] + word[at] + word[at + 2 :]


@cache
def _one_slip(word: str) -> regex.Pattern[str]:
    return regex.compile(f"(?:{regex.escape(word)}){{e<=1}}")
