"""Finding the separator, or that there is none.

General sniffers, Python's included, always name one, and so cut a column of sentences at its
commas. Here a separator has to show that it makes a table.
"""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice

from pith.engine.errors import InputError
from pith.engine.tables.grid import SAMPLE_ROWS
from pith.engine.tables.header import MAX_TITLE_ROWS, find_layout
from pith.engine.tables.limits import LIMITS, check_shape
from pith.engine.tables.records import Records
from pith.engine.tables.repair import NO_SEPARATOR, Dialect
from pith.engine.tables.surveys import is_question, survey_header_rows
from pith.engine.tables.table import ONE_COLUMN, SEPARATORS, ReadOptions
from pith.engine.tables.values import Row, has_word_spaces, is_blank, patterns_of, word_count
from pith.engine.tables.vocabulary import is_usual_name

_CANDIDATES = ("\t", ";", "|", ",")  # in a tie, the rarer a sign is in prose the better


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
    rows = _rows(lines, Dialect(separator, spaced))[0]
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


def _rows(lines: Sequence[str], dialect: Dialect) -> tuple[list[Row], int]:
    records = Records(lines, dialect)
    return list(islice(records, SAMPLE_ROWS)), len(records.stray_quotes)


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
    """The share of rows that agree in width; 0 where the sign is only punctuation."""
    spaced = _is_spaced(lines, separator)
    sample, faults = _rows(lines, Dialect(separator, spaced))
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
    return max(agreeing - faults / len(rows) / 2, 0.01) + (named == 0)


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
    return bool(survey_header_rows(rows)) or (not titles and _has_tight_name(first))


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
