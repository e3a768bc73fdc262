"""Topics by the values of a column, and the mean of a number by topic."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse
from scipy.special import stdtr, stdtrit

from pith.engine.statistics.significance import ALPHA, SMALL_BASE, corrected
from pith.engine.statistics.tally import Breakdown
from pith.engine.tables import parse_numbers
from pith.engine.vectors import NONE

MOST_GROUPS = 200
BLANK = "(blank)"


def by_category(
    members: sparse.csr_array,
    answered: np.ndarray,
    cells: pa.ChunkedArray,
    weights: np.ndarray | None = None,
    codes: Mapping[str, float] | None = None,
) -> Breakdown:
    """A group for each value, by its code or in `_display_order`; then the rarest together; then
    the blanks.
    """
    encoded = pc.utf8_trim_whitespace(cells).combine_chunks().dictionary_encode()
    values, which = encoded.dictionary.to_pylist(), np.asarray(encoded.indices)
    sizes = np.bincount(which[answered], minlength=len(values))
    present = [int(v) for v in np.argsort(-sizes, kind="stable") if sizes[v] and values[v]]
    common, rare = present[:MOST_GROUPS], present[MOST_GROUPS:]
    common = [common[place] for place in _display_order([values[v] for v in common])]
    if codes and all(values[v] in codes for v in common):
        common.sort(key=lambda v: codes[values[v]])
    labels = [values[v] for v in common] + [f"({len(rare):,} rarer values)"] * bool(rare)
    place = np.full(len(values), len(labels))
    place[common], place[rare] = np.arange(len(common)), len(common)
    group = np.where(answered, place[which], NONE)
    if (group == len(labels)).any():
        return Breakdown(members, group, [*labels, BLANK], len(labels), weights)
    return Breakdown(members, group, labels, weights=weights)


def combined(
    table: Breakdown, values: Collection[str], label: str = "", *, last: bool = False
) -> Breakdown:
    """With some groups as one, in the place of the first or `last`. Blanks stay apart."""
    places = [n for n, value in enumerate(table.labels) if value in values and n != table.blank]
    if len(places) < 2:
        return table
    kept = [n for n in range(len(table.labels)) if n not in places]
    at = len(kept) - (table.blank is not None) if last else places[0]
    labels = [table.labels[n] for n in kept]
    labels.insert(at, label or " + ".join(table.labels[n] for n in places))
    new = np.full(len(table.labels), at)
    new[kept] = [n + (n >= at) for n in range(len(kept))]
    group = np.where(table.group == NONE, NONE, new[table.group])
    blank = None if table.blank is None else len(labels) - 1
    return replace(table, group=group, labels=labels, blank=blank)


def without_small(table: Breakdown) -> Breakdown:
    """With the groups that are too small to test as one, unless all are."""
    small = [table.labels[n] for n in np.flatnonzero(table.small) if n != table.blank]
    if table.small.all():
        return table
    return combined(table, small, f"{len(small)} small groups", last=True)


def _display_order(values: list[str]) -> list[int]:
    """Numbers, and labels such as "18-24" or "5 - Good", rise. Others stay largest first."""
    numbers = parse_numbers(pa.chunked_array([values], pa.string()))
    if np.isnan(numbers).any():
        leading = (re.match(r"\d{1,15}", value) for value in values)
        numbers = np.array([float(found[0]) if found else np.nan for found in leading])
    if 2 * np.isnan(numbers).sum() > len(values):
        return list(range(len(values)))
    return list(np.argsort(numbers, kind="stable").tolist())


@dataclass(frozen=True, eq=False)
class Means:
    """The mean of a number among each topic's texts."""

    overall: float
    base: int  # answers with a number
    bases: np.ndarray
    means: np.ndarray
    margins: np.ndarray  # half of Student's interval
    p_values: np.ndarray  # against all other answers, corrected; NaN where not tested

    @property
    def differences(self) -> np.ndarray:
        return np.where(self.p_values < ALPHA, np.sign(self.means - self.overall), 0).astype(int)


def topic_means(
    members: sparse.csr_array,
    numbers: np.ndarray,
    weights: np.ndarray | None = None,
    untested: tuple[int, ...] = (),
) -> Means:
    """`numbers` is NaN for the rows to leave out, and holds at least one number."""
    known = np.isfinite(numbers)
    each = known * (1.0 if weights is None else weights / weights[known].mean())
    overall = float(np.average(numbers[known], weights=each[known]))
    centred = np.where(known, numbers - overall, 0)  # or large numbers would lose their variance
    sums = np.column_stack([each, each * centred, each * centred**2, each**2])
    by_topic, bases = members.T @ sums, members.T @ known.astype(int)
    with np.errstate(divide="ignore", invalid="ignore"):
        inside, outside = _moments(by_topic), _moments(sums.sum(axis=0) - by_topic)
        sizes, means, variances = inside
        margins = stdtrit(sizes - 1, 1 - ALPHA / 2) * np.sqrt(variances / sizes)
        tested = (np.minimum(sizes, outside[0]) >= SMALL_BASE) & (np.ptp(numbers[known]) > 0)
        p_values = np.where(tested, _mean_p_values(inside, outside), np.nan)
    p_values[list(untested)] = np.nan
    base = int(known.sum())
    return Means(overall, base, bases.astype(int), means + overall, margins, corrected(p_values))


def _moments(sums: np.ndarray) -> np.ndarray:
    """Kish's size, mean and variance, from weighted sums of the powers 0 to 2 and of weights."""
    weight, total, squares, squared_weights = sums.T
    size, mean = (weight**2 / squared_weights).round(6), total / weight
    return np.array([size, mean, (squares / weight - mean**2).clip(min=0) * size / (size - 1)])


def _mean_p_values(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """The larger of Welch's and Student's p-values.

    With skewed numbers, such as amounts, each is too eager in one tail and the other is not.
    """
    (n, mean, variance), (m, other_mean, other_variance) = one, other
    a, b, gap = variance / n, other_variance / m, -np.abs(mean - other_mean)
    welch = stdtr((a + b) ** 2 / (a**2 / (n - 1) + b**2 / (m - 1)), gap / np.sqrt(a + b))
    pooled = ((n - 1) * variance + (m - 1) * other_variance) / (n + m - 2)
    student = stdtr(n + m - 2, gap / np.sqrt(pooled * (1 / n + 1 / m)))
    return np.asarray(2 * np.fmax(welch, student))
