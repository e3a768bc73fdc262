"""Finding the separator, or that there is none.

General sniffers, Python's included, always name one, and so cut a column of sentences at its
commas. Here a separator has to show that it makes a table.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import islice

from pith.engine.errors import InputError
from pith.engine.tables.grid import SAMPLE_ROWS
from pith.engine.tables.header import MAX_TITLE_ROWS, find_layout
from pith.engine.tables.limits import check_shape
from pith.engine.tables.records import Records
from pith.engine.tables.repair import NO_SEPARATOR, Dialect
from pith.engine.tables.surveys import survey_header_rows
from pith.engine.tables.table import ONE_COLUMN, SEPARATORS, ReadOptions
from pith.engine.tables.values import Row, is_blank, patterns_of, word_count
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


def learn_dialect(lines: Sequence[str], separator: str, options: ReadOptions) -> Dialect:
    """The separator, with what the columns hold, by which broken rows are later told."""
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
    return Dialect(separator, spaced, patterns_of(whole, width))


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
    """A space follows the separator throughout, the first row included."""
    if separator in "\t ":
        return False
    rows = [row for row in _rows(lines, Dialect(separator))[0] if len(row) > 1]
    if _share_spaced(rows[:1]) < 0.9 or _share_spaced(rows) < 0.9:
        return False
    return True


def _score(lines: Sequence[str], separator: str, *, expect_table: bool) -> float:
    """The share of rows that agree in width; 0 where the sign is only punctuation."""
    spaced = _is_spaced(lines, separator)
    sample, faults = _rows(lines, Dialect(separator, spaced))
    rows = [row for row in sample if len(row) > 1 or not is_blank(row)]
    width = _usual_width(rows)
    if width == 1:
        return 0
    check_shape(0, width if len(rows) > 1 else 0)
    start = next(i for i, row in enumerate(rows) if len(row) > 1)
    named_start = next((i for i, r in enumerate(rows[:MAX_TITLE_ROWS]) if _is_named(r)), None)
    start = start if named_start is None else named_start
    table = rows[start:]
    is_prose = separator != "\t" and (spaced or _share_spaced(table) > 0.5)
    if start > MAX_TITLE_ROWS or not _is_table(table, start, is_prose or not expect_table):
        tabbed = separator == "\t" and start == 0 and all(len(row) == width for row in rows)
        if not tabbed:
            return 0
    agreeing = sum(len(row) == width for row in rows) / len(rows)
    return max(agreeing - faults / len(rows) / 2, 0.01) + (named_start == 0)


def _is_named(row: Row) -> bool:
    names = sum(map(is_usual_name, row))
    return len(row) > 1 and names >= min(2, len(row) - row.count("")) and names > 0


def _is_table(rows: Sequence[Row], titles: int, needs_proof: bool) -> bool:
    first, width = rows[0], _usual_width(rows)
    agreeing = sum(len(row) == width for row in rows) / len(rows)
    split = sum(len(row) > 1 for row in rows) / len(rows)
    if _is_named(first) and (titles == 0 or split >= 0.5):
        return True
    if survey_header_rows(rows) and split >= 0.9:
        return True
    whole = [row for row in rows[1:] if len(row) == width]
    has_values = len(whole) >= 2 and any(p.kind for p in patterns_of(whole, width))
    if has_values and split >= 0.9 and (agreeing >= 0.5 or len(first) == width):
        return True
    is_tight = titles == 0 and not any(cell.startswith(" ") for cell in first)
    has_name = any(map(is_usual_name, first))
    if needs_proof:
        return is_tight and has_name and split >= 0.9
    is_labelled = all(word_count(cell) <= 3 and cell.isascii() for cell in first)
    if titles:
        return agreeing >= 0.9 and (width > 2 or has_name or is_labelled) and len(rows) > 1
    return agreeing >= 0.8 or (is_tight and (has_name or (is_labelled and split >= 0.6)))
