"""Calendar days, weeks, months, quarters and years, each numbered from the start of 1970."""

from dataclasses import dataclass
from datetime import date

import numpy as np
from scipy import sparse

from pith.engine.statistics.tally import Breakdown
from pith.engine.vectors import NONE

# How many periods back "a year earlier" lies. 364 days keep the day of the week.
PER_YEAR = {"day": 364, "week": 52, "month": 12, "quarter": 4, "year": 1}
MONTHS = (
    "January", "February", "March", "April", "May", "June", "July", "August", "September",
    "October", "November", "December",
)  # fmt: skip
MOST_PERIODS = 1500
READABLE_PERIODS = 60
LEAST_FILLED, FEWEST_PERIODS = 2 / 3, 3  # working days fill five in seven
STRAY_GAP = np.timedelta64(5 * 365, "D")
STRAY_SHARE = 0.02
NO_DAY = np.datetime64("NaT", "D")


@dataclass(frozen=True, eq=False)
class Timeline:
    """Every period from the first answer to the last, empty ones too."""

    unit: str
    starts: np.ndarray
    table: Breakdown
    partial: np.ndarray  # periods of which the file covers under three quarters

    def year_earlier(self, values: np.ndarray) -> np.ndarray:
        """For each period, the value a year before it, or NaN."""
        shifted = np.concatenate([np.full(PER_YEAR[self.unit], np.nan), values])
        return shifted[: len(values)]


def timeline(
    members: sparse.csr_array, days: np.ndarray, unit: str, weights: np.ndarray | None = None
) -> Timeline:
    """`days` is NaT for the rows to leave out, and holds at least one date."""
    dated = ~np.isnat(days)
    numbers = period_numbers(days[dated], unit)
    edges = first_days(np.arange(numbers.min(), numbers.max() + 2), unit)
    group = np.full(len(days), NONE)
    group[dated] = numbers - numbers.min()
    covered = np.diff(edges.clip(days[dated].min(), days[dated].max() + np.timedelta64(1, "D")))
    labels = [label(start, unit) for start in edges[:-1].tolist()]
    partial = covered / np.diff(edges) < 0.75
    return Timeline(unit, edges[:-1], Breakdown(members, group, labels, weights=weights), partial)


def period_numbers(days: np.ndarray, unit: str) -> np.ndarray:
    if unit in ("day", "week"):
        numbers = days.astype("datetime64[D]").astype(np.int64)
        return numbers if unit == "day" else (numbers + 3) // 7  # 1970 began on a Thursday
    return np.asarray(days.astype("datetime64[M]").astype(np.int64) // (12 // PER_YEAR[unit]))


def first_days(numbers: np.ndarray, unit: str) -> np.ndarray:
    if unit in ("day", "week"):
        return (numbers if unit == "day" else numbers * 7 - 3).astype("datetime64[D]")
    months = numbers * (12 // PER_YEAR[unit])
    return np.asarray(months.astype("datetime64[M]").astype("datetime64[D]"))


def label(start: date, unit: str) -> str:
    month = f"{MONTHS[start.month - 1][:3]} {start.year}"
    return {
        "day": f"{start.day} {month}",
        "week": f"Week of {start.day} {month}",
        "month": month,
        "quarter": f"Q{(start.month + 2) // 3} {start.year}",
        "year": str(start.year),
    }[unit]


def span(days: np.ndarray, unit: str = "day") -> str:
    """The first and last of some dates, in words."""
    ends = dict.fromkeys(label(day.item(), unit) for day in (days.min(), days.max()))
    return " to ".join(ends)


def units_for(days: np.ndarray) -> tuple[list[str], str]:
    """The units fine enough to draw, and the one to show first."""
    dated = days[~np.isnat(days)]
    ends = np.array([dated.min(), dated.max()])
    lengths = {unit: int(np.ptp(period_numbers(ends, unit))) + 1 for unit in PER_YEAR}
    offered = [unit for unit, n in lengths.items() if n <= MOST_PERIODS or unit == "year"]
    usual = _readable_unit(lengths)
    # A tracker asks in bursts: most of its days are empty, and none of its weeks.
    for coarser in list(PER_YEAR)[list(PER_YEAR).index(usual) + 1 :]:
        filled = len(np.unique(period_numbers(dated, usual))) / lengths[usual]
        if filled >= LEAST_FILLED or lengths[coarser] < FEWEST_PERIODS:
            break
        usual = coarser
    return offered, usual


def _readable_unit(lengths: dict[str, int]) -> str:
    if lengths["quarter"] > READABLE_PERIODS:
        return "year"
    if lengths["month"] >= 9:
        return "month" if lengths["month"] <= READABLE_PERIODS else "quarter"
    return "day" if lengths["day"] <= READABLE_PERIODS else "week"


def strays(days: np.ndarray) -> np.ndarray:
    """The rows with a lone date years from the rest, such as a placeholder of 1900 or 9999."""
    ordered = np.sort(days[~np.isnat(days)])
    if not len(ordered):
        return np.zeros(len(days), bool)
    few = STRAY_SHARE * len(ordered)
    cuts = np.flatnonzero(np.diff(ordered) > STRAY_GAP) + 1
    first = ordered[cuts[cuts <= few].max(initial=0)]
    last = ordered[cuts[len(ordered) - cuts <= few].min(initial=len(ordered)) - 1]
    return np.asarray((days < first) | (days > last))
