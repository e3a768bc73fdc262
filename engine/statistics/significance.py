"""Intervals, tests and the correction for many tests. Arguments broadcast; NaN means no data."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betaln, ndtri

ALPHA = 0.05  # intervals cover 95%, and at most one set of comparisons in 20 has a false finding
SMALL_BASE = 30  # a figure from fewer answers is greyed out, and not tested
_NEGLIGIBLE = 1e-13
_EQUAL = 1e-7  # logarithms of chances that are this close differ by rounding alone


def proportion(count: ArrayLike, base: ArrayLike) -> np.ndarray:
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.asarray(np.true_divide(count, base))


def proportion_interval(count: ArrayLike, base: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """The low and high ends of Wilson's interval, which holds for shares near 0 and 1 too."""
    share, z = proportion(count, base), ndtri(1 - ALPHA / 2)
    pull = proportion(z**2, base)
    with np.errstate(invalid="ignore"):
        centre = (share + pull / 2) / (1 + pull)
        reach = np.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    return np.clip(centre - reach, 0, share), np.clip(centre + reach, share, 1)


def difference_p_value(
    count: ArrayLike, base: ArrayLike, other_count: ArrayLike, other_base: ArrayLike
) -> np.ndarray:
    """Fisher's exact test that two proportions are equal, as `scipy.stats.fisher_exact` has it:
    the chance of all the tables that are no likelier than this one.

    SciPy takes 2 ms a table, and a page has thousands. A correction over so many reads the far
    tail, where the normal approximation finds differences in rare topics that are not there.
    """
    given = np.broadcast_arrays(count, base, other_count, other_base)
    a, n, c, m = (np.asarray(array, np.float64).ravel() for array in given)
    table = np.where(a * m <= c * n, [a, n - a, c, m - c], [c, m - c, a, n - a])
    p_values = np.minimum(_lower_tail(*table) + _other_tail(*table), 1)
    return np.where((n > 0) & (m > 0), p_values, np.nan).reshape(given[0].shape)


def corrected(p_values: ArrayLike) -> np.ndarray:
    """Holm's adjusted p-values, over all that are not NaN. Valid however the tests depend."""
    adjusted = np.array(p_values, np.float64, order="C")
    flat = adjusted.reshape(-1)
    order = np.argsort(flat)[: np.count_nonzero(~np.isnan(flat))]
    flat[order] = np.maximum.accumulate(flat[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return adjusted


def is_real(p_values: ArrayLike) -> np.ndarray:
    """Which of a set of tests survive the correction."""
    return np.asarray(corrected(p_values) < ALPHA)


def _lower_tail(a: np.ndarray, b: np.ndarray, c: np.ndarray, d: np.ndarray) -> np.ndarray:
    """The chance of `a` or fewer in the tables [[a, b], [c, d]], given their margins."""
    term = np.exp(_log_ways(a, b) + _log_ways(c, d) - _log_ways(a + c, b + d))
    tail, live, step = term.copy(), np.arange(len(a)), 0
    while len(live):
        term = term * (a[live] - step) * (d[live] - step)
        step += 1
        term /= (b[live] + step) * (c[live] + step)
        tail[live] += term
        matters = term > _NEGLIGIBLE * tail[live]
        live, term = live[matters], term[matters]
    return np.asarray(tail)


def _other_tail(a: np.ndarray, b: np.ndarray, c: np.ndarray, d: np.ndarray) -> np.ndarray:
    """The chance of the tables with more than `a` that are no likelier than [[a, b], [c, d]]."""

    def log_ways(more: np.ndarray) -> np.ndarray:
        return np.asarray(_log_ways(a + more, b - more) + _log_ways(c - more, d + more))

    # The chance rises and then falls, so bisection finds where it is back at this table's.
    most, limit = np.minimum(b, c), log_ways(0 * a) + _EQUAL
    likelier, first = 0 * a, most + 1
    while (first - likelier > 1).any():
        middle = (likelier + first) // 2
        is_likelier = (log_ways(middle) > limit) | (middle == likelier)
        likelier, first = (
            np.where(is_likelier, middle, likelier),
            np.where(is_likelier, first, middle),
        )
    more = np.minimum(first, most)
    return np.asarray(_lower_tail(c - more, d + more, a + more, b - more) * (first <= most))


def _log_ways(chosen: np.ndarray, left: np.ndarray) -> np.ndarray:
    return np.asarray(-np.log1p(chosen + left) - betaln(chosen + 1, left + 1))
