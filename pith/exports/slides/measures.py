"""Boxes on a slide, and an estimate of the room that text takes."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from pith.charts.shapes import is_square

LEADING = 1.2
SMALLEST = 8
SLACK = 1.13  # over Arial's widths, for a template whose font is wider
_WORD = re.compile(r"[\u2e80-\U0010ffff]\s*|[^\s\u2e80-\U0010ffff]+\s*")


class Box(NamedTuple):
    """In points of a slide that is 540 high, as are the sizes of text."""

    left: float
    top: float
    width: float
    height: float

    @classmethod
    def between(cls, left: float, top: float, right: float, bottom: float) -> "Box":
        return cls(left, top, max(right - left, 0), max(bottom - top, 0))

    @property
    def right(self) -> float:
        return self.left + self.width

    @property
    def bottom(self) -> float:
        return self.top + self.height

    @property
    def area(self) -> float:
        return self.width * self.height

    def within(self, other: "Box") -> "Box":
        ends = min(self.right, other.right), min(self.bottom, other.bottom)
        return Box.between(max(self.left, other.left), max(self.top, other.top), *ends)

    def clear_of(self, other: "Box", gap: float) -> "Box":
        """The largest part that lies to one side of the other."""
        if other.left >= self.right or other.right <= self.left:
            return self
        if other.top >= self.bottom or other.bottom <= self.top:
            return self
        sides = (
            Box.between(self.left, other.bottom + gap, self.right, self.bottom),
            Box.between(self.left, self.top, self.right, other.top - gap),
            Box.between(other.right + 2.5 * gap, self.top, self.right, self.bottom),
            Box.between(self.left, self.top, other.left - 2.5 * gap, self.bottom),
        )
        return max(sides, key=lambda side: side.area)

    def below(self, height: float) -> "Box":
        return Box.between(self.left, self.top + height, self.right, self.bottom)

    def columns(self, count: int, gap: float) -> list["Box"]:
        width = (self.width - gap * (count - 1)) / count
        return [
            self._replace(left=self.left + n * (width + gap), width=width) for n in range(count)
        ]


class Text(NamedTuple):
    words: str
    size: float = 14
    colour: str = "ink"  # one of a template's `colours`
    bold: bool = False
    gap: float = 0  # below it
    indent: float = 0


@lru_cache(4096)
def _ems(word: str) -> float:
    return sum(
        1
        if is_square(letter)
        else 0.28
        if letter in "fijlrtI.,:;'!()[]- "
        else 0.85
        if letter in "mwMW%—…"
        else 0.7
        if letter.isupper()
        else 0.56
        for letter in word
    )


def width_of(words: str, size: float, *, bold: bool = False) -> float:
    return _ems(words) * size * SLACK * (1.17 if bold else 1)


def wrapped(words: str, size: float, width: float, *, bold: bool = False) -> list[str]:
    lines, used = [""], 0.0
    for word in _pieces(words, size, width, bold):
        if used and used + width_of(word.rstrip(), size, bold=bold) > width:
            lines.append("")
            used = 0
        lines[-1] += word
        used += width_of(word, size, bold=bold)
    return [line.rstrip() for line in lines]


def _pieces(words: str, size: float, width: float, bold: bool) -> Iterator[str]:
    """Words, and the letters of one that is wider than a line."""
    for word in _WORD.findall(words):
        yield from word if width_of(word.rstrip(), size, bold=bold) > width else [word]


def height_of(texts: Iterable[Text], width: float) -> float:
    return sum(
        len(wrapped(t.words, t.size, width - t.indent, bold=t.bold)) * t.size * LEADING + t.gap
        for t in texts
    )


def clipped(text: Text, width: float, lines: int) -> Text:
    """Cut at a word, with an ellipsis, if it takes more than so many lines."""
    found = wrapped(text.words, text.size, width - text.indent, bold=text.bold)
    if len(found) <= lines:
        return text
    end = 0
    for line in found[: max(lines, 1)]:
        end = text.words.index(line, end) + len(line)
    kept = re.sub(r"\s+\S{1,12}$|.$", "", text.words[:end]).rstrip(" ,;:")
    return text._replace(words=kept + "…" + "”" * (kept.count("“") > kept.count("”")))


def fitted(texts: Sequence[Text], box: Box, least: float = SMALLEST) -> list[Text]:
    """Smaller until they fit and, at the `least` size, with the longest cut short."""
    found = list(texts)
    while height_of(found, box.width) > box.height and max(t.size for t in found) > least:
        found = [t._replace(size=max(t.size - 1, min(t.size, least))) for t in found]
    while height_of(found, box.width) > box.height:
        counts = [len(wrapped(t.words, t.size, box.width - t.indent, bold=t.bold)) for t in found]
        if (most := max(counts)) == 1:
            break
        found[counts.index(most)] = clipped(found[counts.index(most)], box.width, most * 9 // 10)
    return found
