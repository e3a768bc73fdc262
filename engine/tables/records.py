"""Splitting lines into records, so that a stray quote never swallows the rows after it."""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import islice

from pith.engine.tables.limits import LIMITS
from pith.engine.tables.notes import on_lines
from pith.engine.tables.repair import NO_SEPARATOR, Dialect, rejoin, split_loosely
from pith.engine.tables.values import Row, is_blank

MAX_LINES_OF_FAULTY_RECORD = 50


class Records:
    """Python's strict CSV reader, taken back to the record's first line whenever it fails."""

    def __init__(self, lines: Iterable[str], dialect: Dialect, first_line: int = 1) -> None:
        self._lines = iter(lines)
        self._dialect = dialect
        self._first_line = first_line
        self._line = first_line  # where the record being read starts
        self._failed_at = 0  # the farthest line that a faulty record was read to
        self._taken: list[str] = []
        self._returned: deque[str] = deque()
        self.stray_quotes: list[int] = []
        self.doubtful_quotes: list[int] = []
        self.rejoined: list[int] = []
        self.too_long: list[int] = []
        self.too_short: list[int] = []

    def __iter__(self) -> Iterator[Row]:
        csv.field_size_limit(max(csv.field_size_limit(), LIMITS.line_characters))
        while True:
            try:
                yield from self._well_formed()
            except csv.Error:
                self._failed_at = max(self._failed_at, self._line + len(self._taken))
                yield self._recover()
            else:
                return

    def notes(self) -> list[str]:
        sentences = (
            (self.stray_quotes, "Read past a stray quotation mark on {}; no row was lost."),
            (
                self.doubtful_quotes,
                "Quotation marks join several lines into one cell from {}. "
                "If these are separate rows, remove the marks.",
            ),
            (self.rejoined, "Joined a text that unquoted separators had split, on {}."),
            (self.too_long, "Kept the surplus cells on {} in added columns; check these rows."),
            (self.too_short, "Cells are missing on {}; the last columns were left blank there."),
        )
        return [sentence.format(on_lines(lines)) for lines, sentence in sentences if lines]

    def _feed(self, doomed_before: int = 0) -> Iterator[str]:
        take = self._taken.append
        while self._returned:
            # In an open quote, like the record that failed here: it would fail at the same place.
            if self._taken and self._line < doomed_before:
                raise csv.Error
            take(line := self._returned.popleft())
            yield line
        for line in self._lines:
            take(line)
            yield line

    def _well_formed(self) -> Iterator[Row]:
        dialect, taken, width = self._dialect, self._taken, self._dialect.width
        lines = self._feed(self._failed_at - MAX_LINES_OF_FAULTY_RECORD)
        for row in csv.reader(
            lines, delimiter=dialect.separator, skipinitialspace=dialect.spaced, strict=True
        ):
            if len(taken) > 1 and self._swallows_rows(row):
                raise csv.Error
            yield row if len(row) == width else self._fitted(row)
            self._line += len(taken)
            taken.clear()

    def _fitted(self, row: Row) -> Row:
        if not self._dialect.width or is_blank(row):
            return row
        return self._shortened(row) if len(row) > self._dialect.width else self._lengthened(row)

    def _lengthened(self, row: Row) -> Row:
        # A spreadsheet that opened the file with another separator saves whole rows in quotes.
        if len(row) == 1 and self._evidence(row[0]):
            return split_loosely(row[0], self._dialect)[0]
        if self._line - self._first_line >= self._dialect.title_lines:
            self.too_short.append(self._line)
        return row

    def _shortened(self, row: Row) -> Row:
        if is_blank(row[self._dialect.width :]) and self._dialect.evidence(row[:-1]) is not None:
            return row[: self._dialect.width]
        if joined := rejoin(row, self._dialect):
            self.rejoined.append(self._line)
            return joined
        if not is_blank(row[self._dialect.width :]):
            self.too_long.append(self._line)
        return row

    def _evidence(self, line: str) -> int | None:
        row = split_loosely(line, self._dialect)[0]
        if len(row) > self._dialect.width > 0:
            row = rejoin(row, self._dialect) or row
        return self._dialect.evidence(row)

    def _swallows_rows(self, row: Row) -> bool:
        """Two stray quotes make valid CSV, in which whole rows lie inside one cell."""
        dialect = self._dialect
        lines = [line for line in self._taken if line.strip()]
        if dialect.separator == NO_SEPARATOR:
            self.doubtful_quotes.append(self._line)
            return False
        if len(lines) < 2 or not dialect.width or self._evidence(lines[0]) is None:
            return False
        found = [self._evidence(line) for line in lines[1:]]
        fitting = [evidence for evidence in found if evidence is not None]
        if len(fitting) < 0.7 * len(found):
            return False
        if len(row) != dialect.width or self._count_up(lines):
            return True
        # Cells after the closing quote fit either reading, so they are no evidence.
        inside = sum(self._evidence(line) or 0 for line in lines) - (dialect.evidence(row) or 0)
        if dialect.width == 2 and dialect.separator == ",":  # amounts such as 1,200 mimic rows
            inside -= sum(bool(re.search(r"\d,\d", line)) for line in lines)
        if inside < 2 and (inside > 0 or len(lines) > 2):
            self.doubtful_quotes.append(self._line)
        return inside >= 2

    def _count_up(self, lines: list[str]) -> bool:
        """The lines start with consecutive row numbers."""
        starts = [line.partition(self._dialect.separator)[0] for line in lines]
        if not all(start.isdecimal() and len(start) < 20 for start in starts):
            return False
        return all(int(start) == int(starts[0]) + i for i, start in enumerate(starts))

    def _recover(self) -> Row:
        self._give_back(0)
        lines = list(islice(self._feed(), MAX_LINES_OF_FAULTY_RECORD))
        used = self._extent(lines)
        row = split_loosely("".join(lines[:used]), self._dialect)[0]
        self._give_back(used)
        self.stray_quotes.append(self._line)
        row = row if len(row) == self._dialect.width else self._fitted(row)
        self._line += used
        return row

    def _give_back(self, kept: int) -> None:
        self._returned.extendleft(reversed(self._taken[kept:]))
        self._taken.clear()

    def _extent(self, lines: list[str]) -> int:
        """How many lines a faulty record has: one, unless the next ones can only be its rest."""
        row, left_open = split_loosely(lines[0], self._dialect)
        if self._dialect.width < 2 or (len(row) >= self._dialect.width and not left_open):
            return 1
        for used in range(2, len(lines) + 1):
            if self._evidence(lines[used - 1]) is not None:
                break
            row, left_open = split_loosely("".join(lines[:used]), self._dialect)
            if len(row) == self._dialect.width and not left_open:
                return used
        return 1
