"""Mending rows that were written without regard for the rules of CSV."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from pith.engine.tables.values import Pattern, Row

NO_SEPARATOR = "\ud800"  # cannot occur in decoded text, so every line is one cell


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
    start, left_open = 0, False
    while start <= len(text):
        while dialect.spaced and text.startswith(" ", start):
            start += 1
        if text.startswith('"', start) and (quoted := _quoted_cell(text, start, dialect.separator)):
            cell, end = quoted
        else:
            end = text.find(dialect.separator, start)
            end = len(text) if end < 0 else end
            cell = text[start:end]
            left_open |= "\n" in cell or (cell.startswith('"') and cell.count('"') % 2 == 1)
        row.append(cell)
        start = end + 1
    return row, left_open


def _quoted_cell(text: str, start: int, separator: str) -> tuple[str, int] | None:
    """A cell in quotes, whose inner quotes are doubled, escaped, or at least in pairs."""
    ending = f'" *(?={re.escape(separator)}|\\Z)'
    if match := re.compile(f'"((?:[^"]++|"")*+){ending}').match(text, start):
        return match[1].replace('""', '"'), match.end()
    if match := re.compile(rf'"((?:[^"\\]++|\\.)*+){ending}', re.DOTALL).match(text, start):
        return match[1].replace('\\"', '"'), match.end()
    match = re.compile(f'"([^"]*+(?:"[^"]*+"[^"]*+)*?){ending}').match(text, start)
    # In `"Fast" and "cheap"` the first inner quote closes the opening one: all is as typed.
    if match and not re.match(r'[^"]*[^\s"(:]"', match[1]):
        return match[1], match.end()
    # An inch mark, as in `"A 15" screen"`.
    match = re.compile(f'"([^"\n]*\\d"[^"\n]*){ending}').match(text, start)
    return (match[1], match.end()) if match else None


def rejoin(row: Row, dialect: Dialect) -> Row | None:
    """Put together a text that unquoted separators split, if it is plain which one."""
    surplus = len(row) - dialect.width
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
