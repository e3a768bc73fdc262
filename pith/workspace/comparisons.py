"""A view's topics by date, category or number, and beside another wave's or run's."""

from dataclasses import dataclass

import numpy as np

from pith.engine.errors import InputError
from pith.engine.statistics import groups, periods, trends
from pith.engine.statistics.significance import (
    is_real,
)
from pith.engine.statistics.tally import Breakdown
from pith.engine.tables import Column, parse_dates, parse_numbers
from pith.engine.tables.guessing import rank_date_columns
from pith.engine.tables.values import without_missing_codes
from pith.engine.topics.stability import overlap, word_overlap
from pith.workspace import runs, views
from pith.workspace.home import cached
from pith.workspace.views import View

MOST_SCALE_POINTS = 24  # a number with more values than this is a measure, not a group


@dataclass(frozen=True, eq=False)
class Dates:
    days: np.ndarray  # NaT for a row that is no answer, or has no usable date
    note: str  # on the base, and on what was left out of it


def date_columns(view: View) -> list[Column]:
    """The column chosen when the file was coded comes first."""
    dated = rank_date_columns(view.dataset.columns)
    return sorted(dated, key=lambda column: column.position != view.date_column)


def category_columns(view: View) -> list[Column]:
    """Categories first; then scales, and any other column whose values repeat."""

    def groups_rows(column: Column) -> bool:
        if column.kind == "number":
            return column.distinct <= MOST_SCALE_POINTS
        return column.kind in ("category", "text", "id") and column.distinct <= column.filled / 2

    found = [c for c in view.dataset.columns if c.position != view.text_column and groups_rows(c)]
    return sorted(found, key=lambda c: (c.distinct < 2, c.kind != "category"))


def number_columns(view: View) -> list[Column]:
    """Scales, such as ratings, first."""
    found = [column for column in view.dataset.of_kind("number") if column.distinct > 1]
    return sorted(found, key=lambda column: column.distinct > MOST_SCALE_POINTS)


@cached(8)
def dates(view: View, position: int) -> Dates:
    column = view.dataset.columns[position]
    if column.needs_date_order:
        raise InputError(
            f"Day and month cannot be told apart in “{column.label}”. Say which comes first "
            "on the Data page, and code the file again."
        )
    days = parse_dates(view.cells.column(position), column.date_order).astype("datetime64[D]")
    days[~view.coding.answered] = periods.NO_DAY
    stray = periods.strays(days)
    far = f"dated years from the rest ({periods.span(days[stray])})" if stray.any() else ""
    undated = int((np.isnat(days) & view.coding.answered).sum())
    days[stray] = periods.NO_DAY
    usable = days[~np.isnat(days)]
    if not len(usable):
        raise InputError(f"No answer has a date in “{column.label}”. Choose another column.")
    parts = [
        f"Base: {len(usable):,} answers from {periods.span(usable)}",
        f"{undated:,} without a date",
        far and f"{int(stray.sum()):,} {far}",
        _set_apart(view),
    ]
    return Dates(days, " · ".join(filter(None, parts)))


def group_note(view: View, table: Breakdown) -> str:
    blank = 0 if table.blank is None else table.bases[table.blank]
    return (
        f"Base: {view.coding.base:,} answers, {blank:,} with this column blank · {_set_apart(view)}"
    )


def means_note(view: View, found: groups.Means) -> str:
    without = view.coding.base - found.base
    return f"Base: {found.base:,} answers with a number · {without:,} without · {_set_apart(view)}"


def _set_apart(view: View) -> str:
    return f"{view.dataset.rows - view.coding.base:,} blank texts and non-answers left out"


@cached(16)
def timeline(view: View, position: int, unit: str) -> periods.Timeline:
    return periods.timeline(view.coding.members, dates(view, position).days, unit)


@cached(8)
def changes(view: View, position: int) -> trends.Changes | None:
    return trends.find_changes(view.coding.members, dates(view, position).days)


@cached(16)
def by_category(view: View, position: int) -> Breakdown:
    coding = view.coding
    return groups.by_category(coding.members, coding.answered, view.cells.column(position))


@cached(8)
def numbers(view: View, position: int) -> np.ndarray:
    """NaN for a row that is no answer, or has no number."""
    found = without_missing_codes(parse_numbers(view.cells.column(position)))
    return np.where(view.coding.answered, found, np.nan)


@cached(16)
def means(view: View, position: int) -> groups.Means:
    if np.isnan(numbers(view, position)).all():
        label = view.dataset.columns[position].label
        raise InputError(f"No answer has a number in “{label}”. Choose another column.")
    return groups.topic_means(view.coding.members, numbers(view, position))


@dataclass(frozen=True)
class Comparison:
    """Arrays are waves x topics, with the earlier wave first."""

    counts: np.ndarray
    bases: np.ndarray  # waves x 1
    shares: np.ndarray
    low: np.ndarray
    high: np.ndarray
    change: np.ndarray  # for each topic: 1 or -1 for a real rise or fall, else 0


def of_waves(earlier: View, later: View) -> Comparison:
    """Two codings of one codebook, treated as independent samples."""
    before, after = waves = earlier.coding.tally, later.coding.tally
    real = is_real(before.p_values(after))
    change = np.where(real, np.sign(after.shares - before.shares), 0).astype(int)
    by_wave = ((own.counts, [own.bases], own.shares, *own.intervals) for own in waves)
    counts, bases, shares, low, high = map(np.array, zip(*by_wave, strict=True))
    return Comparison(counts, bases, shares, low, high, change)


@dataclass(frozen=True, eq=False)
class Match:
    overlaps: np.ndarray  # one view's topics x the other's, from 0 to 1
    by_texts: bool  # otherwise by top words


def peers(run: runs.RunRecord) -> list[runs.RunRecord]:
    """The runs on the same column of the same file, this one among them, newest first."""
    trained_on = {v.run_id: (v.dataset_id, v.text_column) for v in views.listed() if v.is_training}
    own = trained_on.get(run.id)
    return [r for r in runs.listed() if r.id == run.id or (own and trained_on.get(r.id) == own)]


def same_texts(one: View, other: View) -> bool:
    return (one.dataset_id, one.text_column) == (other.dataset_id, other.text_column)


@cached(8)
def of_runs(one: View, other: View) -> Match:
    if same_texts(one, other):
        return Match(overlap(one.coding.members, other.coding.members), by_texts=True)
    return Match(word_overlap(one.words(), other.words()), by_texts=False)
