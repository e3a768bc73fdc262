"""What each column holds, and finding a column by what the user typed."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pith.engine.errors import InputError
from pith.engine.tables.dates import read_dates
from pith.engine.tables.grid import is_filled
from pith.engine.tables.notes import count, excerpt, listing
from pith.engine.tables.numbers import parse_numbers
from pith.engine.tables.spool import Spool
from pith.engine.tables.table import Table
from pith.engine.tables.values import MISSING, value_kind, word_count
from pith.engine.tables.vocabulary import ID_WORDS, name_words, names_a_date
from pith.engine.text.scripts import normalize

SAMPLE_CELLS = 1_000
EXAMPLES = 5


@dataclass(frozen=True)
class Column:
    position: int
    name: str
    label: str  # unique and never blank, for menus
    kind: str  # text, category, number, date, id or empty
    filled: int
    distinct: int
    date_order: str | None = None
    order_ambiguous: bool = False  # the cells alone do not tell day from month
    first: str | None = None  # None until an ambiguous order is given
    last: str | None = None
    unreadable: int = 0
    unreadable_examples: list[str] = field(default_factory=list)

    @property
    def needs_date_order(self) -> bool:
        return self.order_ambiguous and not self.date_order


def profile_columns(table: Table) -> list[Column]:
    labels = column_labels(table.names)
    return [_profile(table, position, label) for position, label in enumerate(labels)]


def column_labels(names: Sequence[str]) -> list[str]:
    tidy = [" ".join(name.split()) for name in names]
    times = Counter(tidy)
    labels: list[str] = []
    taken = {name for name in tidy if times[name] == 1}
    for number, name in enumerate(tidy, start=1):
        label = name
        if not name or times[name] > 1:
            label = f"{name} (column {number})" if name else f"Column {number}"
            while label in taken:
                label += "'"
            taken.add(label)
        labels.append(label)
    return labels


def find_column(names: Sequence[str], spec: str) -> int:
    """The position, from 0, of a column given by name, unique part of one, or position from 1."""
    labels, wanted = column_labels(names), _folded(spec)
    matches = [i for i, name in enumerate(names) if name == spec and wanted]
    matches = matches or [i for i, name in enumerate(names) if _folded(name) == wanted and wanted]
    matches = matches or [i for i, label in enumerate(labels) if _folded(label) == wanted]
    if not matches and wanted.isdecimal() and 1 <= int(wanted[:9]) <= len(names):
        return int(wanted) - 1
    # A small number is a position that is out of range; a year may be part of a name.
    if not matches and wanted and not re.fullmatch(r"-?\d{1,3}", wanted):
        matches = [i for i, name in enumerate(names) if wanted in _folded(name)]
    if len(matches) == 1:
        return matches[0]
    choices = listing([f"{i + 1} {excerpt(labels[i])}" for i in matches or range(len(names))], 8)
    if matches:
        raise InputError(
            f"{excerpt(spec)} fits {len(matches)} columns: {choices}. "
            "Give more of the name, or the position."
        )
    raise InputError(
        f"There is no column {excerpt(spec)}. "
        f"Give a name or a position from 1 to {len(names)}: {choices}."
    )


def unreadable_dates(column: Column) -> str | None:
    """A note on the cells of a date column that hold no date."""
    if not column.unreadable:
        return None
    examples = ", ".join(map(excerpt, column.unreadable_examples))
    return (
        f"{excerpt(column.label)} has {count(column.unreadable, 'unreadable date')}, "
        f"such as {examples}. Such rows are coded, but left out of trends."
    )


def sample_cells(cells: Spool, position: int) -> list[str]:
    """Filled cells from all over a column; the same ones each time."""
    rows = np.flatnonzero(cells.where(position, is_filled))
    if len(rows) > SAMPLE_CELLS:
        rows = np.sort(np.random.default_rng(0).choice(rows, SAMPLE_CELLS, replace=False))
    return [cell.strip() for cell in cells.take(position, rows)]


def _folded(name: str) -> str:
    return " ".join(normalize("NFKC", name).casefold().replace("’", "'").split())


def _profile(table: Table, position: int, label: str) -> Column:
    cells, name = table.spool, table.names[position]
    filled = int(cells.where(position, is_filled).sum())
    distinct = _count_distinct(cells.pieces(position))
    kind = _kind(name, sample_cells(cells, position), filled, distinct) if filled else "empty"
    column = Column(position, name, label, kind, filled, distinct)
    if kind != "date":
        return column
    return _with_dates(column, cells.column(position), table.options.date_order)


def _count_distinct(pieces: Iterable[pa.Array]) -> int:
    """Of the filled cells. Only a 64-bit hash of each is kept from one block to the next."""
    hashes = [np.zeros(0, np.int64)]
    for distinct in map(pc.unique, pieces):
        cells = distinct.filter(is_filled(distinct)).to_pylist()
        hashes.append(np.fromiter(map(hash, cells), np.int64, len(cells)))
    ordered = np.sort(np.concatenate(hashes))
    return int(len(ordered) - (ordered[1:] == ordered[:-1]).sum())


def _kind(name: str, sample: list[str], filled: int, distinct: int) -> str:
    present = [cell for cell in sample if cell.lower() not in MISSING] or sample
    cells = pa.chunked_array([present], pa.string())
    words = name_words(name)
    is_unique = distinct >= 0.9 * filled
    is_numeric = np.isfinite(parse_numbers(cells)).mean() >= 0.9
    # A plain number is a date only under a name that says so.
    says_date = names_a_date(name)
    if (says_date or not is_numeric) and _share_of_dates(cells) >= (0.4 if says_date else 0.6):
        return "date"
    says_id = bool(words) and words[-1] in ID_WORDS
    if is_numeric:
        return "id" if (says_id and is_unique) or _are_serials(present) else "number"
    is_coded = fmean(value_kind(cell) in ("code", "address", "number") for cell in present) >= 0.8
    length = fmean(map(word_count, present))
    if distinct > 0.5 * filled and (is_coded or (says_id and length < 2)):
        return "id"
    repeats = distinct <= 0.5 * filled
    are_choices = distinct <= 12 and (length < 6 or filled >= 8 * distinct)
    if repeats and (length < 3 or are_choices or _are_paths(present)):
        return "category"
    return "text"


def _share_of_dates(cells: pa.ChunkedArray) -> float:
    if np.asarray(pc.match_substring_regex(cells, r"\d\d")).mean() < 0.4:
        return 0
    readings = (np.isnat(read_dates(cells, order).dates) for order in ("dmy", "mdy"))
    return 1 - float(np.logical_and(*readings).mean())


def _are_serials(cells: list[str]) -> bool:
    """Whole numbers that never repeat, and are long, padded with zeros or counting rows."""
    if len(cells) < 3 or len(set(cells)) < len(cells):
        return False
    if not all(cell.isdecimal() and len(cell) < 100 for cell in cells):
        return False
    numbers = list(map(int, cells))
    is_padded = any(len(cell) > 1 and cell.startswith("0") for cell in cells)
    return (
        is_padded or min(map(len, cells)) >= 9 or (len(cells) > 10 and numbers == sorted(numbers))
    )


def _are_paths(cells: list[str]) -> bool:
    """Categories such as "Roads > Potholes"."""
    return fmean(" > " in cell for cell in cells) >= 0.8


def _with_dates(column: Column, cells: pa.ChunkedArray, order: str | None) -> Column:
    reading = read_dates(cells, order)
    missing = np.isnat(reading.dates)
    is_open = reading.ambiguous_example is not None
    if is_open and order is None:
        missing &= np.isnat(read_dates(cells, "mdy").dates)
    unreadable = cells.filter(missing & np.asarray(is_filled(cells)))
    dates = reading.dates[~missing]
    has_range = len(dates) > 0 and not (is_open and order is None)
    return replace(
        column,
        date_order=reading.order,
        order_ambiguous=is_open,
        first=str(dates.min()) if has_range else None,
        last=str(dates.max()) if has_range else None,
        unreadable=len(unreadable),
        unreadable_examples=[cell[:100] for cell in pc.unique(unreadable)[:EXAMPLES].to_pylist()],
    )
