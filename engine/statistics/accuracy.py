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


class Estimate(NamedTuple):
    value: np.ndarray
    low: np.ndarray
    high: np.ndarray


def f1(given: np.ndarray, truth: np.ndarray, sure: float = 0) -> Estimate:
    """Over all pairs of a row and a topic. NaN if neither side has any.

    `sure` is the number of further pairs, for each sampled row, that are known to be right.
    A row's pairs are not independent, so the variance is that of a ratio of sums over rows. The
    interval is Wilson's, for the number of independent trials that would be as precise.
    """
    both, either = 2 * (given & truth).sum(axis=1), given.sum(axis=1) + truth.sum(axis=1)
    own = proportion(both.sum(), either.sum())
    residuals = both - own * either
    variance = proportion(np.square(residuals).sum(), either.sum() ** 2)
    trials = proportion(own * (1 - own), variance) if variance > 0 else np.count_nonzero(either)
    known = proportion(2 * sure * len(given), 2 * sure * len(given) + either.sum())
    ends = (own, *proportion_interval(own * trials, trials))
    return Estimate(*(np.asarray(known + (1 - known) * end) for end in ends))


def corrected_shares(
    truth: np.ndarray,
    chances: np.ndarray,
    mean: np.ndarray,
    unread: int,
    counts: np.ndarray,
    base: int,
) -> Estimate:
    """Prediction-powered shares of a `base` of rows, with intervals for miscoding and sampling.

    `mean` is each topic's mean chance among the `unread` rows, which the sample's errors correct.
    `counts` are of the rows that were read. Where chances say little, the sample counts for more.
    """
    size = len(truth)
    spread, wanted = chances - chances.mean(axis=0), truth - truth.mean(axis=0)
    # A slope from a few rows is noisy, so it is drawn towards one.
    slope = ((spread * wanted).sum(axis=0) + 1) / (np.square(spread).sum(axis=0) + 1)
    of_unread = (truth.mean(axis=0) + slope * (mean - chances.mean(axis=0))).clip(0, 1)
    share = (counts + unread * of_unread) / base
    mistakes = np.square(wanted - slope * spread).sum(axis=0) + UNSEEN_MISTAKES
    miscoding = (unread / base) ** 2 * (1 - size / unread) * mistakes / size**2
    low, high = proportion_interval(share * base, base)
    squared = ndtri(1 - ALPHA / 2) ** 2 * miscoding
    below, above = (np.sqrt(np.square(end - share) + squared) for end in (low, high))
    return Estimate(share, (share - below).clip(0), (share + above).clip(max=1))
