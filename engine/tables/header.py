"""Finding where titles end, whether there is a header, and how many rows it has."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median

from pith.engine.tables.notes import count, excerpt
from pith.engine.tables.surveys import has_second_header_row, is_question, survey_header_rows
from pith.engine.tables.table import ReadOptions
from pith.engine.tables.values import (
    MISSING,
    Row,
    column_of,
    filled,
    is_blank,
    patterns_of,
    value_kind,
    word_count,
)
from pith.engine.tables.vocabulary import is_usual_name

MAX_TITLE_ROWS = 30
_SHORT_ANSWER = re.compile(
    r"\b(no|not|yes|ok|okay|good|great|bad|fine|nice|poor|slow|very|too|nothing|thanks|love|i|it"
    r"|excellent|terrible|awful|perfect|fast|late|gut|nein|ja|nichts|bien|non|rien|nada)\b|[好无很太]",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Layout:
    skip_rows: int
    header_rows: int


def find_layout(rows: Sequence[Row], options: ReadOptions, notes: list[str]) -> Layout:
    """The layout of a table that starts with these rows. Empty rows are no header rows."""
    skip = _title_rows(rows) if options.skip_rows is None else options.skip_rows
    if titles := [filled(row)[0] for row in rows[:skip] if not is_blank(row)]:
        notes.append(f"Skipped {count(skip, 'row')} above the table, from {excerpt(titles[0])}.")
    table = [row for row in rows[skip:] if not is_blank(row)]
    if options.header_rows is not None or not table:
        return Layout(skip, options.header_rows or 0)
    header_rows = _header_rows(table, plain_lines=options.format == "lines")
    first = filled(table[0])
    if header_rows == 0 and options.format != "lines":
        notes.append(
            f"The first row ({excerpt(first[0])}) was read as data. "
            "If it names the columns, set the header rows to 1."
        )
    elif header_rows > 1:
        notes.append(f"The first {header_rows} rows were read as the header.")
    elif header_rows == 1 and _width(table) == 1 and not is_usual_name(first[0]):
        notes.append(
            f"The first row ({excerpt(first[0])}) was read as the column's name. "
            "If it is one of the texts, set the header rows to 0."
        )
    return Layout(skip, header_rows)


def _extent(row: Row) -> int:
    return max((i + 1 for i, cell in enumerate(row) if cell.strip()), default=0)


def _width(rows: Sequence[Row]) -> int:
    return max(map(_extent, rows), default=0)


def _title_rows(rows: Sequence[Row]) -> int:
    starts = [i for i, row in enumerate(rows) if not is_blank(row)]
    if not starts:
        return 0
    table = [rows[i] for i in starts]
    if _width(table) == 1:
        return _one_column_start(rows, starts)
    for above, start in enumerate(starts[: min(MAX_TITLE_ROWS, len(starts) - 1)]):
        rest = table[above:]
        if survey_header_rows(rest) and not survey_header_rows(rest[1:]):
            return start
        after_gap = above > 0 and is_blank(rows[start - 1])
        if above and _begins_table(rest, table[:above], after_gap=after_gap):
            return start
        if not _may_be_title(rest):
            break
    return starts[0]


def _one_column_start(rows: Sequence[Row], starts: Sequence[int]) -> int:
    """In one column a title can be told from a text only by the column's name below it."""
    if is_usual_name(rows[starts[0]][0]) and len(rows[starts[0]][0].split()) == 1:
        return starts[0]
    for start in starts[1:4]:
        is_name = is_usual_name(rows[start][0]) and rows.count(rows[start]) == 1
        if is_name and is_blank(rows[start - 1]) and not is_question(rows[starts[0]][0]):
            return start
    return starts[0]


def _may_be_title(rows: Sequence[Row]) -> bool:
    """A title, or a detail of the export such as "Exported by, Ann"."""
    cells = filled(rows[0])
    if all(cell.startswith(" ") for cell in rows[0][1:] if cell) or len(cells) == 1:
        return True  # also a sentence that its commas split
    is_narrow = len(cells) <= max(2, _width(rows) // 2 - 1)
    return is_narrow and not all(map(is_usual_name, cells))


def _begins_table(rows: Sequence[Row], above: Sequence[Row], *, after_gap: bool) -> bool:
    first, width = rows[0], _width(rows)
    if len(filled(first)) < 2 and not (width == 2 and _extent(first) == 2):
        return False
    named, typed, data = _votes(rows)
    if data >= named + typed and data:
        # No header follows, so only a lone cell, set apart, is safely a title.
        lone = all(len(filled(row)) == 1 and not is_usual_name(filled(row)[0]) for row in above)
        return after_gap and lone and _extent(above[0]) == 1
    if any(value_kind(cell) in ("date", "number") for cell in first) and named < 2:
        return False
    if len(filled(first)) <= 2 < width // 2 or (_extent(first) <= 2 < width):
        return False
    widest = max(len(filled(row)) for row in above)
    if widest == 1:
        return after_gap or named + typed > 0 or _are_labels(rows)
    if after_gap:
        return named > 0 or (typed > 0 and widest < len(filled(first)))
    return max(map(_extent, above)) < width and _extent(above[-1]) <= 2 and named + typed >= 2


def _are_labels(rows: Sequence[Row]) -> bool:
    """Short cells, one of them above a column of sentences."""
    if any(word_count(cell) > 3 for cell in rows[0]):
        return False
    columns = (column_of(rows[1:], position) for position in range(len(rows[0])))
    return any(cells and median(map(word_count, cells)) >= 5 for cells in columns)


def _votes(rows: Sequence[Row]) -> tuple[int, int, int]:
    """Cells of the first row that are usual names, words above values, or like those below."""
    first, body = rows[0], rows[1:]
    named = typed = data = 0
    for position, pattern in enumerate(patterns_of(body, len(first))):
        cell = first[position].strip()
        if not cell or cell.lower() in MISSING:
            continue
        repeats = column_of(body, position).count(cell)
        if is_usual_name(cell) and repeats < 2 and not (repeats and pattern.choices):
            if pattern.kind == "code" and pattern.confirms(cell):
                data += 1
            else:
                named += 1
        elif pattern.confirms(cell) or repeats:
            data += 1
        elif pattern.kind and value_kind(cell) in (None, "code"):
            typed += 1
    return named, typed, data


def _header_rows(rows: Sequence[Row], *, plain_lines: bool) -> int:
    if survey := survey_header_rows(rows):
        return survey
    if _width(rows) == 1:
        return int(_names_one_column(column_of(rows, 0), plain_lines=plain_lines))
    if not _names_columns(rows):
        return 0
    return 2 if len(rows) > 1 and has_second_header_row(rows) else 1


def _names_columns(rows: Sequence[Row]) -> bool:
    named, typed, data = _votes(rows)
    cells = filled(rows[0])
    if any(value_kind(cell) in ("date", "address") for cell in cells) and data > named + typed:
        return False
    if data:
        # Years and the points of a scale name columns too, so usual names weigh more.
        return 3 * named + typed > data or (typed == data and _are_labels(rows))
    if named or typed or len(rows) == 1:
        return True
    if all(is_question(cell) or word_count(cell) <= 4 for cell in cells):
        return not _asks_like_the_rest(rows)
    return False


def _asks_like_the_rest(rows: Sequence[Row]) -> bool:
    for position, cell in enumerate(rows[0]):
        below = column_of(rows[1:], position)
        if is_question(cell) and sum(map(is_question, below)) > 0.3 * len(below):
            return True
    return False


def _names_one_column(cells: Sequence[str], *, plain_lines: bool) -> bool:
    """In doubt the row is kept: a header read as a text shows, and a lost text does not."""
    first, below = cells[0], cells[1:]
    if is_usual_name(first):
        return below.count(first) < 2 and sum(map(is_usual_name, below)) <= len(below) / 2
    if plain_lines or not below or first in below or first.lower() in MISSING:
        return False
    if is_question(first):
        asked = sum(map(is_question, below)) / len(below)
        return asked < 0.3 and not re.search(r"\b(I|my|me)\b", first)
    if re.fullmatch(r"[^\W\d]\w*_\w+", first):
        return sum("_" in cell for cell in below) < len(below) / 2
    if value_kind(first):
        return False
    if sum(value_kind(cell) is not None for cell in below) > 0.8 * len(below):
        return True
    if not first[-1].isalnum() or word_count(first) > 3 or _SHORT_ANSWER.search(first):
        return False
    as_short = sum(word_count(cell) <= word_count(first) + 1 for cell in below)
    return as_short <= 0.1 * len(below)
