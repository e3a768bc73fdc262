"""Reading CSV as people write it: with any separator or none, and with faulty quotes.

General sniffers, Python's included, always name a separator, and so cut a column of sentences at
its commas. Here one has to show that it makes a table. A stray quote never swallows a row.
"""

import csv
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice

from pith.engine.errors import InputError
from pith.engine.tables.columns import is_usual_name
from pith.engine.tables.header import MAX_TITLE_ROWS, find_layout, is_question
from pith.engine.tables.limits import LIMITS, check_shape
from pith.engine.tables.read.rows import SAMPLE_ROWS
from pith.engine.tables.table import ONE_COLUMN, SEPARATORS, ReadOptions, on_lines
from pith.engine.tables.values import (
    Pattern,
    Row,
    has_word_spaces,
    is_blank,
    patterns_of,
    word_count,
)

NO_SEPARATOR = "\ud800"  # cannot occur in decoded text, so every line is one cell
MAX_LINES_OF_FAULTY_RECORD = 50
MAX_INNER_QUOTATIONS = 50  # of a faulty cell; it bounds the search for a mark that never closes
_CANDIDATES = ("\t", ";", "|", ",")  # in a tie, the rarer a sign is in prose the better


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
    row: Row = []
    left_open = False
    record = dialect.separator + text.rstrip("\r\n")
    cells = _loose_cell(dialect.separator, dialect.spaced).finditer(record)
    for cell in islice(cells, LIMITS.columns):
        form = cell.lastgroup or "typed"
        content = cell[form]
        if form == "doubled":
            content = content.replace('""', '"')
        elif form == "escaped":
            content = content.replace('\\"', '"')
        elif form == "typed":
            is_unclosed = content.startswith('"') and content.count('"') % 2 == 1
            left_open |= is_unclosed or "\n" in content
        row.append(content)
    # No table is wider, so the rest is split at full speed.
    return row + record[cell.end() :].split(dialect.separator)[1:], left_open


@lru_cache(maxsize=16)
def _loose_cell(separator: str, spaced: bool) -> re.Pattern[str]:
    """A separator and a cell: quoted, with inner quotes doubled, escaped or paired, or as typed."""
    sign = re.escape(separator)
    return re.compile(
        rf"""
        {sign} {"[ ]*+" if spaced else ""}
        (?: "(?P<doubled> (?:[^"]++|"")*+ )"[ ]*
          | "(?P<escaped> (?:[^"\\]++|\\.)*+ )"[ ]*
          | (?!"[^"]*[^\s"(:]")  # in `"Fast" and "cheap"`, the second mark closes the first
            "(?P<paired> [^"]*+ (?:"[^"]*+"[^"]*+){{0,{MAX_INNER_QUOTATIONS}}}? )"[ ]*
          | (?P<typed> [^{sign}]*+ )
        ) (?={sign}|\Z)
        """,
        re.VERBOSE | re.DOTALL,
    )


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


def named_separator(name: str) -> str:
    separator = SEPARATORS.get(name.lower(), "\t" if name == "\\t" else name)
    if separator != ONE_COLUMN and (len(separator) != 1 or separator in '"\r\n'):
        raise InputError(
            f"{name!r} cannot be a separator. Give one character, or {', '.join(SEPARATORS)}."
        )
    return separator


def find_separator(lines: Sequence[str], *, expect_table: bool) -> str:
    scores = {
        separator: _score(lines, separator, expect_table=expect_table)
        for separator in _CANDIDATES
        if any(separator in line for line in lines)
    }
    best = max(scores, key=scores.__getitem__, default=ONE_COLUMN)
    return best if scores.get(best) else ONE_COLUMN


def learn_dialect(lines: Sequence[str], options: ReadOptions) -> Dialect:
    """The separator, with what the columns hold, by which broken rows are later told."""
    separator = options.separator or ONE_COLUMN
    if separator == ONE_COLUMN:
        return Dialect(NO_SEPARATOR)
    spaced = _is_spaced(lines, separator)
    rows = _rows(lines, Dialect(separator, spaced))
    check_shape(0, max(map(len, rows), default=0))
    layout = find_layout(rows, options, [])
    table = [row for row in rows[layout.skip_rows :] if not is_blank(row)]
    header, body = table[: layout.header_rows], table[layout.header_rows :]
    width = max(map(len, header), default=0)
    usual = _usual_width(body)
    # Rows that are all wider than their header are whole; the header lacks a name.
    if not header or (usual > width and _share_spaced(body) < 0.2):
        width = usual
    whole = [row for row in body if len(row) == width]
    return Dialect(separator, spaced, patterns_of(whole, width), layout.skip_rows)


def _rows(lines: Sequence[str], dialect: Dialect) -> list[Row]:
    return list(islice(Records(lines, dialect), SAMPLE_ROWS))


def _usual_width(rows: Sequence[Row]) -> int:
    widths = Counter(len(row) for row in rows if len(row) > 1)
    return max(widths, key=widths.__getitem__, default=1)


def _share_spaced(rows: Sequence[Row]) -> float:
    cells = [cell for row in rows for cell in row[1:] if cell]
    return sum(cell.startswith(" ") for cell in cells) / max(len(cells), 1)


def _is_spaced(lines: Sequence[str], separator: str) -> bool:
    """A space follows the separator throughout, from the first line that has one."""
    if separator in "\t ":
        return False
    unquoted = re.sub(r'"[^"]*"', "", "".join(lines[:SAMPLE_ROWS]))
    sign = re.escape(separator)
    following = re.findall(f"{sign}([^{sign}\r\n])", unquoted)
    return following[:1] == [" "] and following.count(" ") >= 0.9 * len(following)


def _score(lines: Sequence[str], separator: str, *, expect_table: bool) -> float:
    """The share of rows that agree in width, plus 1 for a header; 0 for mere punctuation."""
    spaced = _is_spaced(lines, separator)
    sample = _rows(lines, Dialect(separator, spaced))
    rows = [row for row in sample if len(row) > 1 or not is_blank(row)]
    width = _usual_width(rows)
    rows = [row[: LIMITS.columns + 1] for row in rows]  # a line may hold millions of signs
    named = next((i for i, row in enumerate(rows[:MAX_TITLE_ROWS]) if _is_named(row)), None)
    start = next((i for i, row in enumerate(rows) if len(row) > 1), None)
    start = start if named is None else named
    if start is None or start > MAX_TITLE_ROWS:
        return 0
    titles, table = rows[:start], rows[start:]
    check_shape(0, width if len(table) > 1 else 0)
    is_prose = separator != "\t" and (spaced or _share_spaced(table) > 0.5)
    if not (
        _is_proven(table, titles, is_prose=is_prose)
        or _is_guarded_by_quotes(table, separator)
        or (not is_prose and _is_likely(table, titles, expected=expect_table or separator == "\t"))
    ):
        return 0
    agreeing = sum(len(row) == width for row in rows) / len(rows)
    return agreeing + (named == 0)


def _is_named(row: Row) -> bool:
    names = sum(map(is_usual_name, row))
    return len(row) > 1 and names >= max(1, min(2, len(row) - row.count("")))


def _shares(rows: Sequence[Row]) -> tuple[float, float]:
    """The rows that are split at all, and those that have the usual width."""
    width = _usual_width(rows)
    split = sum(len(row) > 1 for row in rows)
    return split / len(rows), sum(len(row) == width for row in rows) / len(rows)


def _is_proven(rows: Sequence[Row], titles: Sequence[Row], *, is_prose: bool) -> bool:
    """Split so, the lines have a header or a column of values, which sentences do not."""
    first, width = rows[0], _usual_width(rows)
    split, agreeing = _shares(rows)
    if _is_named(first) and (split >= 0.5 or not (titles or first[1].startswith(" "))):
        return True
    if split < 0.8 or len(titles) > len(rows):
        return False
    whole = [row for row in rows[1:] if len(row) == width]
    kinds = [pattern.kind for pattern in patterns_of(whole, width)]
    if is_prose and _names_only_column(titles):
        return False
    if is_prose and kinds[-1] != "date":
        kinds.pop()  # a sentence may well end in a number
    if len(whole) >= 2 and any(kinds):
        return agreeing >= 0.5 or len(first) == width
    return not titles and _has_tight_name(first)


def _is_guarded_by_quotes(rows: Sequence[Row], separator: str) -> bool:
    """The rows agree in width because quotes keep further signs inside their cells."""
    width = _usual_width(rows)
    guarded = sum(len(row) == width and separator in "".join(row) for row in rows)
    return guarded >= 2 and _shares(rows)[1] >= 0.95


def _names_only_column(titles: Sequence[Row]) -> bool:
    return bool(titles) and (is_usual_name(titles[0][0]) or is_question(titles[0][0]))


def _has_tight_name(row: Row) -> bool:
    return any(map(is_usual_name, row)) and not any(cell.startswith(" ") for cell in row)


def _is_likely(rows: Sequence[Row], titles: Sequence[Row], *, expected: bool) -> bool:
    first = rows[0]
    split, agreeing = _shares(rows)
    is_labelled = all(0 < word_count(cell) <= 3 and has_word_spaces(cell) for cell in first)
    if _names_only_column(titles) and len(first) < 3:
        return False
    if titles:
        has_header = len(first) > 2 or is_labelled or _has_tight_name(first)
        return expected and has_header and agreeing >= 0.9 and len(rows) > 2 * len(titles)
    if not expected:
        return is_labelled and agreeing >= 0.95 and len(rows) >= 5
    return agreeing >= 0.8 or _has_tight_name(first) or (is_labelled and split >= 0.6)
