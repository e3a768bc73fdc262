"""Topics by the values of a column, and the mean of a number by topic."""

import re
from dataclasses import dataclass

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
    members: sparse.csr_array, answered: np.ndarray, cells: pa.ChunkedArray
) -> Breakdown:
    """A group for each value, in `_display_order`; then the rarest together; then the blanks."""
    encoded = pc.utf8_trim_whitespace(cells).combine_chunks().dictionary_encode()
    values, which = encoded.dictionary.to_pylist(), np.asarray(encoded.indices)
    sizes = np.bincount(which[answered], minlength=len(values))
    present = [int(v) for v in np.argsort(-sizes, kind="stable") if sizes[v] and values[v]]
    common, rare = present[:MOST_GROUPS], present[MOST_GROUPS:]
    common = [common[place] for place in _display_order([values[v] for v in common])]
    labels = [values[v] for v in common] + [f"({len(rare):,} rarer values)"] * bool(rare)
    place = np.full(len(values), len(labels))
    place[common], place[rare] = np.arange(len(common)), len(common)
    group = np.where(answered, place[which], NONE)
    if (group == len(labels)).any():
        return Breakdown(members, group, [*labels, BLANK], blank=len(labels))
    return Breakdown(members, group, labels)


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


def topic_means(members: sparse.csr_array, numbers: np.ndarray) -> Means:
    """`numbers` is NaN for the rows to leave out, and holds at least one number."""
    known = np.isfinite(numbers)
    overall = float(numbers[known].mean())
    centred = np.where(known, numbers - overall, 0)  # or large numbers would lose their variance
    powers = np.column_stack([known, centred, centred**2])
    own = members.T @ powers
    with np.errstate(divide="ignore", invalid="ignore"):
        inside, outside = _moments(own), _moments(powers.sum(axis=0) - own)
        bases, means, variances = inside
        margins = stdtrit(bases - 1, 1 - ALPHA / 2) * np.sqrt(variances / bases)
        tested = (np.minimum(bases, outside[0]) >= SMALL_BASE) & (np.ptp(numbers[known]) > 0)
        p_values = np.where(tested, _mean_p_values(inside, outside), np.nan)
    base = int(known.sum())
    return Means(overall, base, bases.astype(int), means + overall, margins, corrected(p_values))


def _moments(sums: np.ndarray) -> np.ndarray:
    """Size, mean and variance, from the sums of the powers 0, 1 and 2."""
    size, total, squares = sums.T
    return np.array([size, total / size, (squares - total**2 / size).clip(min=0) / (size - 1)])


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
