"""How a score differs with each topic, all else equal: one linear regression on who raised what."""

import warnings
from typing import NamedTuple

import numpy as np
from scipy import sparse

from pith.engine.errors import InputError
from pith.engine.statistics.significance import ALPHA, SMALL_BASE

MOST_CELLS = 20_000_000  # of the design matrix, which is dense; beyond this, rows are sampled
SPARE_ROWS = 10  # that a regression needs beyond its terms
PROMOTER, DETRACTOR = 9, 6


class Effects(NamedTuple):
    """For each topic, in the score's points. NaN for one that under two rows have, or lack."""

    value: np.ndarray
    low: np.ndarray
    high: np.ndarray
    rows: int  # that the regression used
    # Some topics follow from the others, as when every row has exactly one. Their effects are then
    # measured from their own average, since no row shows the score without any.
    is_relative: bool


def effects(
    members: sparse.csr_array, scores: np.ndarray, weights: np.ndarray | None = None
) -> Effects:
    """`scores` is NaN for the rows to leave out. Intervals are robust (HC3), as weights need."""
    from statsmodels.regression.linear_model import WLS  # slow to import

    rows = np.flatnonzero(np.isfinite(scores))
    if len(rows) > (most := MOST_CELLS // members.shape[1]):
        rows = np.sort(np.random.default_rng(0).choice(rows, most, replace=False))
    each = np.ones(len(rows)) if weights is None else weights[rows]
    sizes = members[rows].sum(axis=0)
    used = np.flatnonzero((sizes > 1) & (sizes < len(rows) - 1))
    if not len(used):
        raise InputError("No topic was raised by some rows with a score and not by others.")
    if len(rows) < len(used) + SPARE_ROWS:
        raise InputError(
            f"{len(rows):,} rows have a score, which is too few to tell "
            f"{members.shape[1]:,} topics apart. Merge topics, or choose fewer questions."
        )
    raised = members[rows][:, used].toarray().astype(float)
    terms = np.column_stack([np.ones(len(rows)), raised - np.average(raised, 0, each)])
    with warnings.catch_warnings(action="ignore"):  # of a singular design, which is reported below
        fitted = WLS(scores[rows], terms, each).fit(cov_type="HC3", use_t=True)
        figures = np.full((members.shape[1], 3), np.nan)
        figures[used] = np.column_stack([fitted.params, fitted.conf_int(ALPHA)])[1:]
    value, low, high = np.where(np.isfinite(figures), figures, np.nan).T
    return Effects(value, low, high, len(rows), bool(fitted.model.rank < terms.shape[1]))


def lone_baseline(members: sparse.csr_array, known: np.ndarray) -> np.ndarray:
    """The rows without exactly one of a question's topics, if they are a mere handful.

    Every effect would be measured against them alone, so they are better left out.
    """
    others = known & (members.sum(axis=1) != 1)
    return np.asarray(others & (others.sum() < min(SMALL_BASE, known.sum() / 10)))


def is_zero_to_ten(scores: np.ndarray) -> bool:
    points = np.unique(scores[np.isfinite(scores)])
    return bool(np.isin(points, range(11)).all() and points.max(initial=0) >= PROMOTER)


def as_nps(scores: np.ndarray) -> np.ndarray:
    """100 for a promoter, -100 for a detractor and else 0, so that the mean is the NPS."""
    points = np.select([scores >= PROMOTER, scores <= DETRACTOR], [100.0, -100.0])
    return np.where(np.isnan(scores), np.nan, points)
