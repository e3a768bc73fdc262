"""Which topics rise at the same time every year."""

import numpy as np
from scipy import sparse
from scipy.special import chdtrc, fdtrc

from pith.engine.analysis.breakdown import count_by
from pith.engine.analysis.intervals import ALPHA, difference_p_value, is_real, proportion
from pith.engine.analysis.periods import MONTHS

SEASON_MONTHS = 24
SEASON_TEXTS = 36
# For each month of the year. The half-yearly wave lets a season be as short as three months.
_TURNS = np.outer(np.arange(12), [1, 2]) * np.pi / 6
_HARMONICS = np.column_stack([np.cos(_TURNS), np.sin(_TURNS)])


def find_seasons(members: sparse.csr_array, months: np.ndarray) -> list[str]:
    """For each topic, the name of its highest month, or "". `months` has a number for each row."""
    present, cell = np.unique(months, return_inverse=True)
    if len(present) < SEASON_MONTHS:
        return [""] * members.shape[1]
    counts, bases = count_by(members, cell, len(present)), np.bincount(cell)
    p_values, peaks = yearly_wave(counts, bases, present)
    return [
        MONTHS[peak] if real and _recurs(row, bases, present - peak) else ""
        for row, peak, real in zip(counts, peaks, is_real(p_values), strict=True)
    ]


def _recurs(counts: np.ndarray, bases: np.ndarray, since_peak: np.ndarray) -> bool:
    """Whether the three months around the peak stand out without their best year too.

    Otherwise one large incident would pass for a season.
    """
    year, month = np.divmod(since_peak + 1 - (since_peak[0] + 1) // 12 * 12, 12)
    off = month > 2
    usual = counts[off].sum() / bases[off].sum() if off.any() else 1
    excess = (counts - usual * bases) * ~off
    rest = ~off & (year != np.bincount(year, excess).argmax())
    sums = (figures[which].sum() for which in (rest, off) for figures in (counts, bases))
    return bool(excess[rest].sum() > 0 and difference_p_value(*sums) < ALPHA)


def yearly_wave(
    counts: np.ndarray, bases: np.ndarray, months: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For each topic, the p-value of a twelve-month wave beside a slow drift, and its top month.

    An F test in a weighted regression of the shares, on the arcsine scale, where the variance of
    a share depends on its base alone.
    """
    weights = np.sqrt(4 * bases + 2)[:, None]
    angles = np.arcsin(np.sqrt((counts + 3 / 8) / (bases + 3 / 4))).T * weights
    time = (months - months.mean()) / months.std()
    # The last term takes up the bias of a rare topic's angle, which follows the size of the base.
    drift = np.column_stack([time**0, time, time**2, bases**-0.5])
    wave = np.column_stack([drift, _HARMONICS[months % 12]])
    (_, plain), (fitted, left) = (_regress(model * weights, angles) for model in (drift, wave))
    freedom = len(months) - np.linalg.matrix_rank(wave)
    gain, terms = (plain - left).clip(min=0), _HARMONICS.shape[1]
    p_values = np.maximum(
        fdtrc(terms, freedom, proportion(gain / terms, left / freedom)), chdtrc(terms, gain)
    )
    peaks = (_HARMONICS @ fitted[-terms:]).argmax(axis=0)
    return np.where(counts.sum(axis=1) >= SEASON_TEXTS, p_values, np.nan), peaks


def _regress(terms: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    fitted = np.linalg.lstsq(terms, values)[0]
    return fitted, np.square(values - terms @ fitted).sum(axis=0)
