"""A table with a bar beside each row. A chart's own axis cannot indent a topic under its net."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from pith.engine.topics.lines import NET, Lines
from pith.exports.slides.deck import CELL_MARGIN, Deck, row_height
from pith.exports.slides.measures import Box, Text, clipped, width_of

SIZES = (12, 11, 10, 9)
USUAL_SIZE = 10  # which decides how many slides it takes
TALLEST, INDENT, MOST_LINES = 30, 14, 3


class Row(NamedTuple):
    line: int
    name: str
    figures: Sequence[str]
    depth: int = 0
    bold: bool = False

    @classmethod
    def of(cls, lines: Lines, line: int, name: str, *figures: str) -> "Row":
        return cls(line, name, figures, lines.depth(line), lines.about[line].kind == NET)


class Grid:
    def __init__(self, box: Box, headers: Sequence[str], rows: Sequence[Row]) -> None:
        self.box, self.headers = box, headers
        each = [
            max(
                min(width_of(header, USUAL_SIZE, bold=True), 80),
                *(width_of(row.figures[n], SIZES[0], bold=True) for row in rows),
            )
            + 3 * CELL_MARGIN
            for n, header in enumerate(headers)
        ]
        names = max(width_of(r.name, SIZES[0], bold=r.bold) + INDENT * r.depth for r in rows) + 12
        self.widths = [min(max(names, 0.24 * box.width), 0.72 * box.width - sum(each)), *each]
        self._header = [Text(words, USUAL_SIZE, "faint", True) for words in ("Topic", *headers)]
        self._top = row_height(self._header, self.widths)
        self._needs = {
            (row.line, size): row_height(self._texts(row, size), self.widths)
            for row in rows
            for size in SIZES
        }

    def fits(self, rows: Sequence[Row], size: int = USUAL_SIZE) -> bool:
        tallest = max(self._needs[row.line, size] for row in rows)
        return len(rows) * tallest <= self.box.height - self._top

    def pages(self, rows: Sequence[Row]) -> list[Sequence[Row]]:
        return whole_nets(rows, self.fits, lambda net: self.fits(net, SIZES[-1]))

    def first(self, rows: Sequence[Row]) -> Sequence[Row]:
        """As many as one slide holds."""
        return next(_filled([[row] for row in rows], self.fits, len(rows)))

    def draw(self, deck: Deck, rows: Sequence[Row]) -> tuple[Box, int]:
        """Returns the room for the bars, and the size of the text."""
        size = next((size for size in SIZES if self.fits(rows, size)), SIZES[-1])
        tallest = max(TALLEST, *(self._needs[row.line, size] for row in rows))
        height = min((self.box.height - self._top) / len(rows), tallest)
        texts = [self._header, *(self._texts(row, size) for row in rows)]
        deck.table(texts, self.box, self.widths, [self._top, *[height] * len(rows)])
        left, top = self.box.left + sum(self.widths) + 8, self.box.top + self._top
        return Box.between(left, top, self.box.right, top + height * len(rows)), size

    def _texts(self, row: Row, size: int) -> list[Text]:
        name = Text(row.name, size, bold=row.bold, indent=INDENT * row.depth)
        figures = (Text(figure, size, bold=row.bold) for figure in row.figures)
        return [clipped(name, self.widths[0] - 2 * CELL_MARGIN, MOST_LINES), *figures]


Fits = Callable[[Sequence[Row]], bool]


def whole_nets(rows: Sequence[Row], fits: Fits, just_fits: Fits) -> list[Sequence[Row]]:
    """Pages of about equal length. A net is parted only if it does not even `just_fit` on one."""
    starts = [at for at, row in enumerate(rows) if not (at and row.depth)]
    blocks: list[Sequence[Row]] = []
    for start, end in pairwise([*starts, len(rows)]):
        net = rows[start:end]
        blocks += [net] if just_fits(net) else _filled([[row] for row in net], fits, len(net))
    fewest = len(list(_filled(blocks, fits, len(rows))))
    tries = (
        list(_filled(blocks, fits, most)) for most in range(len(rows) // fewest, len(rows) + 1)
    )
    return next(pages for pages in tries if len(pages) <= fewest)


def _filled(blocks: Sequence[Sequence[Row]], fits: Fits, most: int) -> Iterator[Sequence[Row]]:
    page: list[Row] = []
    for block in blocks:
        if page and not (len(page) + len(block) <= most and fits([*page, *block])):
            yield page
            page = []
        page += block
    yield page
