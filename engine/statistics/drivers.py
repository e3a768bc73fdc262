"""How a score differs with each topic, all else equal: one linear regression on who raised what."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import stdtr, stdtrit

from pith.engine.errors import InputError
from pith.engine.statistics.significance import ALPHA, SMALL_BASE, proportion
from pith.engine.vectors import NONE

MOST_CELLS = 20_000_000  # of the design matrix, which is dense; beyond this, rows are sampled
SPARE_ROWS = 10  # that a regression needs beyond its terms
PROMOTER, DETRACTOR = 9, 6
_ROUNDING = 1e-8


class Effects(NamedTuple):
    """For each topic, in the score's points. NaN for one that the rows cannot tell from the rest,
    as when a single row has it, or it always comes with another.
    """

    value: np.ndarray
    low: np.ndarray
    high: np.ndarray
    p_values: np.ndarray  # uncorrected
    rows: int  # that the regression used
    # In some question every row has one topic, so none shows the score without any. Its effects
    # are then measured from the average respondent.
    is_relative: bool


def effects(
    questions: Sequence[sparse.csr_array], scores: np.ndarray, weights: np.ndarray | None = None
) -> Effects:
    """Of each question's topics (rows x topics), end to end. `scores` is NaN for the rows to leave
    out. Intervals are robust (HC3), as weights need.
    """
    members = sparse.hstack(questions, "csr")
    question = np.repeat(np.arange(len(questions)), [topics.shape[1] for topics in questions])
    rows = np.flatnonzero(np.isfinite(scores))
    if len(rows) > (most := MOST_CELLS // members.shape[1]):
        rows = np.sort(np.random.default_rng(0).choice(rows, most, replace=False))
    while True:
        rows, question = _without_lone_rows(members, question, rows)
        sizes = members[rows].sum(axis=0)
        used = np.flatnonzero((sizes > 0) & (sizes < len(rows)))
        if len(rows) < max(len(used), 1) + SPARE_ROWS:
            raise InputError(
                f"{np.isfinite(scores).sum():,} rows have a score, which is too few to tell "
                f"{members.shape[1]:,} topics apart. Merge topics, or choose fewer questions."
            )
        if not len(used):
            raise InputError("No topic was raised by some rows with a score and not by others.")
        each = np.ones(len(rows)) if weights is None else weights[rows] / weights[rows].mean()
        raised = members[rows][:, used].toarray().astype(float)
        shares = np.average(raised, 0, each)
        # Where topics follow from each other, this scale makes their effects average to zero over
        # the respondents. Only the directions in which the rows really differ are fitted.
        scaled = (raised - shares) / np.sqrt(shares)
        spreads, directions = np.linalg.eigh(scaled.T @ (scaled * each[:, None]))
        varies = spreads > _ROUNDING * spreads.max()
        terms = scaled @ directions[:, varies]
        leverage = each * (1 / len(rows) + np.square(terms) @ (1 / spreads[varies]))
        if leverage.max() < 1 - _ROUNDING:
            break
        rows = rows[leverage < 1 - _ROUNDING]  # such a row alone decides some effect

    # The terms are centred and orthogonal, so each slope is a weighted sum of the scores.
    centred = scores[rows] - np.average(scores[rows], weights=each)
    to_slopes = terms.T * each / spreads[varies, None]
    residuals = centred - terms @ (to_slopes @ centred)
    to_effects = directions[:, varies] / np.sqrt(shares)[:, None] @ to_slopes
    figures = np.full((members.shape[1], 4), np.nan)
    figures[used] = _tested(
        to_effects @ centred, to_effects, residuals / (1 - leverage), len(rows) - varies.sum() - 1
    )

    # What does not vary is either a matter of the questions' numbers of topics, which moves all
    # their effects alike, or leaves some effects open.
    levels = (question[used, None] == np.arange(len(questions))) * np.sqrt(shares)[:, None]
    levels /= np.linalg.norm(levels, axis=0).clip(_ROUNDING)
    fixed = directions[:, ~varies]
    overlaps, turns = np.linalg.eigh(fixed.T @ levels @ levels.T @ fixed)
    is_level = overlaps > 1 - _ROUNDING
    figures[used[np.square(fixed @ turns[:, ~is_level]).sum(axis=1) > _ROUNDING]] = np.nan
    value, low, high, p_values = figures.T
    return Effects(value, low, high, p_values, len(rows), bool(is_level.any()))


def _tested(
    value: np.ndarray, to_effects: np.ndarray, errors: np.ndarray, freedom: int
) -> np.ndarray:
    """Each effect, its interval and its p-value. `errors` are the leave-one-out residuals.

    The few who raise a topic may all give the top score by chance, which makes its robust variance
    too small in the far tail. The p-value therefore takes the pooled variance if that is larger.
    """
    squares = np.square(to_effects)
    robust, pooled = squares @ errors**2, squares.sum(axis=1) * np.mean(errors**2)
    margin = stdtrit(freedom, 1 - ALPHA / 2) * np.sqrt(robust)
    t = proportion(np.abs(value), np.sqrt(np.maximum(robust, pooled)))
    return np.column_stack([value, value - margin, value + margin, 2 * stdtr(freedom, -t)])


def _without_lone_rows(
    members: sparse.csr_array, question: np.ndarray, rows: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Without a topic's only row, and without the mere handful that have another number of a
    question's topics than all the rest. Every effect would be measured against those alone.

    A rare topic that only ever comes on top of the usual number has an effect of its own. It is
    given back as belonging to no question.
    """
    while len(rows):
        raised = members[rows]
        is_lone = raised[:, raised.sum(axis=0) == 1].sum(axis=1) > 0
        for number in () if is_lone.any() else np.unique(question[question != NONE]):
            counts = raised[:, question == number].sum(axis=1).astype(int)
            usual = np.bincount(counts).argmax()
            if usual and (counts != usual).sum() < min(SMALL_BASE, len(rows) / 10):
                is_extra = (question == number) & (raised[counts <= usual].sum(axis=0) == 0)
                question = np.where(is_extra, NONE, question)
                is_lone |= raised[:, question == number].sum(axis=1) != usual
        if not is_lone.any():
            break
        rows = rows[~is_lone]
    return rows, question


def is_zero_to_ten(scores: np.ndarray) -> bool:
    points = np.unique(scores[np.isfinite(scores)])
    return bool(np.isin(points, range(11)).all() and points.max(initial=0) >= PROMOTER)


def as_nps(scores: np.ndarray) -> np.ndarray:
    """100 for a promoter, -100 for a detractor and else 0, so that the mean is the NPS."""
    points = np.select([scores >= PROMOTER, scores <= DETRACTOR], [100.0, -100.0])
    return np.where(np.isnan(scores), np.nan, points)
