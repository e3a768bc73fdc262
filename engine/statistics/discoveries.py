"""What holds up in a search of many comparisons, and how much it matters."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.special import ndtri

from pith.engine.statistics.significance import ALPHA
from pith.engine.statistics.tally import Breakdown, Tally
from pith.engine.vectors import NONE

# Of each search: differences, drivers and changes. Together they stay under 10%, and the many
# comparisons of groups neither hide a driver nor ride on a real change.
FALSE_DISCOVERY_RATE = 0.03
FEWEST_MENTIONS = 10


def discoveries(p_values: Sequence[np.ndarray]) -> list[np.ndarray]:
    """For each array of one search, which tests pass Benjamini and Hochberg's. NaN is no test."""
    every = np.concatenate([np.zeros(0), *map(np.ravel, p_values)])
    ordered = np.sort(every[~np.isnan(every)])
    passes = ordered * len(ordered) <= FALSE_DISCOVERY_RATE * np.arange(1, len(ordered) + 1)
    return [np.asarray(each <= ordered[passes].max(initial=-1)) for each in p_values]


def group_p_values(table: Breakdown, groups: Sequence[int]) -> np.ndarray:
    """Topics x `groups`: each against the rest, uncorrected."""
    places = np.array(groups, int)
    return share_p_values(table.tally.group(places), table.rest.group(places))


def share_p_values(one: Tally, other: Tally) -> np.ndarray:
    """NaN for a small base, and for a topic too rare to show a difference."""
    return np.where(one.counts + other.counts >= FEWEST_MENTIONS, one.p_values(other), np.nan)


def is_ahead(pair: sparse.csr_array, base: np.ndarray, weights: np.ndarray | None) -> bool:
    """Whether the first of two topics of the same rows is really the commoner (McNemar's test)."""
    first, second = pair.toarray().astype(float).T
    gaps = (first - second) * base * (1.0 if weights is None else weights)
    return bool(gaps.sum() > ndtri(1 - ALPHA / 2) * np.linalg.norm(gaps))


def share_effect(share: ArrayLike, other: ArrayLike) -> float:
    """Cohen's h: the gap between two shares, in standard deviations."""
    angles = np.arcsin(np.sqrt(np.clip(np.array([share, other], float), 0, 1)))
    return float(2 * abs(angles[0] - angles[1]))


def importance(people: float, effect: float) -> float:
    """Of an effect in standard deviations on a share of the people. Its square is the part of the
    variance that the effect makes, which lets findings of all kinds be ranked together.
    """
    return float(np.sqrt(people) * abs(effect))


def association(one: np.ndarray, other: np.ndarray) -> float:
    """Cramér's V of two groupings of the same rows: 1 if either follows from the other."""
    known = (one != NONE) & (other != NONE)
    if not known.any():
        return 0.0
    places = tuple(np.unique(group[known], return_inverse=True)[1] for group in (one, other))
    counts = sparse.coo_array((np.ones(known.sum()), places)).toarray()
    explained = (counts**2 / np.outer(counts.sum(axis=1), counts.sum(axis=0))).sum() - 1
    return float(np.sqrt(max(explained, 0) / max(min(counts.shape) - 1, 1)))


def correlation_ratio(group: np.ndarray, scores: np.ndarray) -> float:
    """From 0 to 1, how far the rows' groups tell their scores."""
    known = (group != NONE) & np.isfinite(scores)
    if len(np.unique(scores[known])) < 2:
        return 0.0
    centred = scores[known] - scores[known].mean()
    sums, sizes = np.bincount(group[known], centred), np.bincount(group[known])
    return float(np.sqrt((sums**2 / sizes.clip(1)).sum() / np.square(centred).sum()))
