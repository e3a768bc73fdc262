"""How far a coding agrees with a person, and shares corrected for that, from a random sample.

Matrices are sampled rows x topics. The sample is of the rows that nobody had read.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from pith.engine.statistics.significance import ALPHA, proportion, proportion_interval

# A topic without a mistake in the sample still has some in the file. Like Agresti and Coull's
# interval, its variance counts this many rows more as miscoded.
UNSEEN_MISTAKES = 2.0
SLOPE_PULL = 2.0  # about as much as two rows tell


class Estimate(NamedTuple):
    value: np.ndarray
    low: np.ndarray
    high: np.ndarray


def f1(
    given: np.ndarray, truth: np.ndarray, sure: float = 0, weights: np.ndarray | None = None
) -> Estimate:
    """Over all pairs of a row and a topic. NaN if neither side has any.

    `sure` is the number of further pairs, for each unit of weight, that are known to be right.
    A row's pairs are not independent, so the variance is that of a ratio of sums over rows. The
    interval is Wilson's, for the number of independent trials that would be as precise.
    """
    each = np.ones(len(given)) if weights is None else weights
    both = 2 * each * (given & truth).sum(axis=1)
    either = each * (given.sum(axis=1) + truth.sum(axis=1))
    score = proportion(both.sum(), either.sum())
    residuals = both - score * either
    variance = proportion(np.square(residuals).sum(), either.sum() ** 2)
    rows = proportion(each[either > 0].sum() ** 2, np.square(each[either > 0]).sum())
    trials = proportion(score * (1 - score), variance) if variance > 0 else rows
    known = proportion(2 * sure * each.sum(), 2 * sure * each.sum() + either.sum())
    ends = (score, *proportion_interval(score * trials, trials))
    return Estimate(*(np.asarray(known + (1 - known) * end) for end in ends))


def corrected_shares(
    truth: np.ndarray,
    predicted: np.ndarray,
    means: np.ndarray,
    unread: int,
    counts: np.ndarray,
    base: int,
    effective_base: float | None = None,
) -> tuple[Estimate, np.ndarray]:
    """Prediction-powered shares of a `base` of rows, with intervals for miscoding and sampling;
    and the margin for miscoding alone.

    The coded `counts` are corrected by the mean error of the `unread` rows, which is estimated by
    regression on what was `predicted`. That has a last axis of two, the code and its chance;
    `means` are theirs over all unread rows. With weights, which must average 1 in the base, each
    row's figures come multiplied by its weight.
    """
    size, errors = len(truth), truth - predicted[..., 0]
    spread, centred = predicted - predicted.mean(axis=0), errors - errors.mean(axis=0)
    squares = np.einsum("rti,rtj->tij", spread, spread)
    products = np.einsum("rti,rt->ti", spread, centred)[..., None]
    # Slopes from a few rows are noisy, so each topic's are drawn towards those of all together.
    pull = SLOPE_PULL * np.eye(predicted.shape[-1])
    pooled = np.linalg.solve(squares.sum(axis=0) + pull, products.sum(axis=0))
    slopes = np.linalg.solve(squares + pull, products + pull @ pooled)[..., 0]
    error = errors.mean(axis=0) + (slopes * (means - predicted.mean(axis=0))).sum(axis=1)
    share = ((counts + unread * error) / base).clip(0, 1)
    mistakes = np.square(centred - (slopes * spread).sum(axis=2)).sum(axis=0) + UNSEEN_MISTAKES
    miscoding = (unread / base) ** 2 * (1 - size / unread) * mistakes / size**2
    low, high = proportion_interval(share * (trials := effective_base or base), trials)
    squared = ndtri(1 - ALPHA / 2) ** 2 * miscoding
    below, above = (np.sqrt(np.square(end - share) + squared) for end in (low, high))
    return Estimate(share, (share - below).clip(0), (share + above).clip(max=1)), np.sqrt(squared)
