"""Mending rows that were written without regard for the rules of CSV."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from pith.engine.tables.limits import LIMITS
from pith.engine.tables.values import Pattern, Row

NO_SEPARATOR = "\ud800"  # cannot occur in decoded text, so every line is one cell
# In `"Fast" and "cheap"` the first inner quote closes the opening one: all is as typed.
_AS_TYPED = re.compile(r'"[^"]*[^\s"(:]"')


@dataclass(frozen=True)
class Dialect:
    separator: str
    spaced: bool = False  # a space follows every separator
    patterns: Sequence[Pattern] = ()  # of the columns, once they are known
    title_lines: int = 0

    @property
    def width(self) -> int:
        return len(self.patterns)

    def evidence(self, row: Row) -> int | None:
        """How many cells show that this is a row of the table; None if it cannot be one."""
        if len(row) != self.width:
            return None
        pairs = list(zip(self.patterns, row, strict=True))
        if not all(pattern.allows(cell) for pattern, cell in pairs):
            return None
        return sum(pattern.confirms(cell) for pattern, cell in pairs)


def split_loosely(text: str, dialect: Dialect) -> tuple[Row, bool]:
    """The cells of a record with faulty quoting, and whether a quote was left open."""
    text = text.rstrip("\r\n")
    row: Row = []
    start, left_open, quotes = 0, False, _Quotes(text, dialect.separator)
    while start <= len(text):
        if len(row) > LIMITS.columns:  # no table is so wide: the rest is split at full speed
            return row + text[start:].split(dialect.separator), left_open
        while dialect.spaced and text.startswith(" ", start):
            start += 1
        if text.startswith('"', start) and (quoted := quotes.cell(start)):
            cell, end = quoted
        else:
            end = text.find(dialect.separator, start)
            end = len(text) if end < 0 else end
            cell = text[start:end]
            left_open |= "\n" in cell or (cell.startswith('"') and cell.count('"') % 2 == 1)
        row.append(cell)
        start = end + 1
    return row, left_open


class _Quotes:
    """The quoted cells of one record, asked for from left to right."""

    def __init__(self, text: str, separator: str) -> None:
        self._text = text
        self._doubled, self._escaped, self._paired = _quotings(separator)
        self._counted_to = self._count = 0
        self._never_closed: set[int] = set()

    def cell(self, start: int) -> tuple[str, int] | None:
        """A cell and its end, if its inner quotes are doubled, escaped, or at least in pairs."""
        if match := self._doubled.match(self._text, start):
            return match[1].replace('""', '"'), match.end()
        if match := self._escaped.match(self._text, start):
            return match[1].replace('\\"', '"'), match.end()
        match = self._in_pairs(start)
        return (match[1], match.end()) if match else None

    def _in_pairs(self, start: int) -> re.Match[str] | None:
        """A search that fails reads to the end, and would do so from every second quote after."""
        self._count += self._text.count('"', self._counted_to, start)
        self._counted_to = start
        if self._count % 2 in self._never_closed or _AS_TYPED.match(self._text, start):
            return None
        if not (match := self._paired.match(self._text, start)):
            self._never_closed.add(self._count % 2)
        return match


@lru_cache(maxsize=16)
def _quotings(separator: str) -> list[re.Pattern[str]]:
    ending = f'" *(?={re.escape(separator)}|\\Z)'
    insides = (
        '(?:[^"]++|"")*+',
        r'(?:[^"\\]++|\\.)*+',
        '[^"]*+(?:"[^"]*+"[^"]*+)*?',
    )
    return [re.compile(f'"({inside}){ending}', re.DOTALL) for inside in insides]


def rejoin(row: Row, dialect: Dialect) -> Row | None:
    """Put together a text that unquoted separators split, if it is plain which one."""
    surplus = len(row) - dialect.width
    if surplus > LIMITS.cell_characters:
        return None
    fits_as_it_is = dialect.evidence(row[: dialect.width])
    found = []
    for position, pattern in enumerate(dialect.patterns):
        end = position + surplus + 1
        if pattern.kind or not row[end - 1].strip():
            continue
        joined = [*row[:position], dialect.separator.join(row[position:end]), *row[end:]]
        evidence = dialect.evidence(joined)
        if evidence is None:
            continue
        is_prose = all(part.startswith(" ") for part in row[position + 1 : end])
        if is_prose or fits_as_it_is is None or evidence > fits_as_it_is:
            found.append(((is_prose, evidence), joined))
    found.sort(reverse=True)
    if not found or (len(found) > 1 and found[0][0] == found[1][0]):
        return None
    return found[0][1]
