"""A view's topics by date, category or number. Each result is kept until the next edit."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from pith.engine.analysis import groups, periods, trends
from pith.engine.analysis.breakdown import Breakdown
from pith.engine.errors import InputError
from pith.engine.tables import Column, parse_dates, parse_numbers
from pith.services.views import View

MOST_SCALE_POINTS = 24  # a number with more values than this is a measure, not a group


@dataclass(frozen=True, eq=False)
class Dates:
    days: np.ndarray  # NaT for a row that is no answer, or has no usable date
    note: str  # on the base, and on what was left out of it


def date_columns(view: View) -> list[Column]:
    """The column chosen when the file was coded comes first."""
    dated = [c for c in view.dataset.columns if c.kind == "date" or c.position == view.date_column]
    return sorted(dated, key=lambda column: (column.position != view.date_column, -column.filled))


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


@lru_cache(maxsize=8)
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


@lru_cache(maxsize=16)
def timeline(view: View, position: int, unit: str) -> periods.Timeline:
    return periods.timeline(view.coding.members, dates(view, position).days, unit)


@lru_cache(maxsize=8)
def changes(view: View, position: int) -> trends.Changes | None:
    return trends.find_changes(view.coding.members, dates(view, position).days)


@lru_cache(maxsize=16)
def by_category(view: View, position: int) -> Breakdown:
    coding = view.coding
    return groups.by_category(coding.members, coding.answered, view.cells.column(position))


@lru_cache(maxsize=8)
def numbers(view: View, position: int) -> np.ndarray:
    """NaN for a row that is no answer, or has no number."""
    return np.where(view.coding.answered, parse_numbers(view.cells.column(position)), np.nan)


@lru_cache(maxsize=16)
def means(view: View, position: int) -> groups.Means:
    if np.isnan(numbers(view, position)).all():
        label = view.dataset.columns[position].label
        raise InputError(f"No answer has a number in “{label}”. Choose another column.")
    return groups.topic_means(view.coding.members, numbers(view, position))
