"""Choose the texts that show what a topic is about."""

from collections.abc import Callable

import numpy as np

from pith.engine.coding import Coding
from pith.engine.coding.predictions import Predictions
from pith.engine.sentiment import having
from pith.engine.sentiment.judge import Tone
from pith.engine.vectors import similarity, unit

NEAR_COPY = 0.95  # the cosine above which a second example would add nothing
CANDIDATES = 300
_WORTH_BY_LENGTH = (0, 50, 250, 500), (0, 0.6, 0.6, 0.4)  # characters, and a bonus to the cosine


def typical_rows(predictions: Predictions, coding: Coding, column: int, count: int) -> np.ndarray:
    """The quotes that the analyst pinned, then the rows that fit a topic best, none repeated."""
    rows = coding.rows_of(column)
    return _best(predictions, coding, column, count, rows, _fit(predictions, coding, column, rows))


def telling_rows(
    predictions: Predictions,
    coding: Coding,
    column: int,
    count: int,
    tone: int = 0,
    lean: Callable[[np.ndarray], np.ndarray] | None = None,
    may_quote: Callable[[int], bool] | None = None,
    among: np.ndarray | None = None,
) -> np.ndarray:
    """Like the typical ones, but sentences: the text that fits "cost" best is "cost".

    With a `tone`, only its mentions are taken, and the pinned quotes that have it. `lean` gives
    some rows' polarity: a quote is read whole, so the whole should plainly have the tone. A row
    that is not pinned must pass `may_quote`, and every row must be `among` any that are given.
    """
    rows = coding.rows_of(column)
    if tone and coding.tones is not None:
        rows = np.asarray(having(coding.tones[:, [column]], tone).nonzero()[0])
    rows = rows if among is None else rows[np.isin(rows, among)]
    length = predictions.whole.end[rows] - predictions.whole.start[rows]
    merit = _fit(predictions, coding, column, rows) + np.interp(length, *_WORTH_BY_LENGTH)
    if lean and (sign := {Tone.POSITIVE.value: 1, Tone.NEGATIVE.value: -1}.get(tone)):
        best = np.argsort(-merit, kind="stable")[:CANDIDATES]
        merit[best] += 1 + np.tanh(sign * lean(rows[best]))
    return _best(predictions, coding, column, count, rows, merit, may_quote)


def _fit(predictions: Predictions, coding: Coding, column: int, rows: np.ndarray) -> np.ndarray:
    # Not by confidence, which is 1 for any row that was coded by hand.
    fit = similarity(predictions.whole.vectors[rows], coding.topics[column].centre[None])[:, 0]
    return np.asarray(fit - (coding.main[rows] != column))


def _best(
    predictions: Predictions,
    coding: Coding,
    column: int,
    count: int,
    rows: np.ndarray,
    merit: np.ndarray,
    may_quote: Callable[[int], bool] | None = None,
) -> np.ndarray:
    pinned = pinned_rows(predictions, coding, column)
    pinned = pinned[np.isin(pinned, rows)][:count]
    ranked = rows[np.argsort(-merit, kind="stable")]
    best = distinct_rows(predictions, ranked, count - len(pinned), pinned, may_quote)
    return np.concatenate([pinned, best])


def pinned_rows(predictions: Predictions, coding: Coding, column: int) -> np.ndarray:
    """A row for each pinned quote that counts under the topic in this file, in pinning order."""
    rows = coding.rows_of(column)
    hashes = predictions.hashes[rows]
    found = [rows[hashes == pinned][:1] for pinned in coding.topics[column].pinned]
    return np.concatenate([rows[:0], *found])


def borderline_rows(
    predictions: Predictions, coding: Coding, column: int, count: int, beside: np.ndarray
) -> np.ndarray:
    """The rows that only just count under a topic, worst first."""
    rows = coding.rows_of(column)
    fit = np.where(coding.main[rows] == column, coding.confidence[rows], 2)
    return distinct_rows(predictions, rows[np.argsort(fit, kind="stable")], count, beside)


def random_rows(
    predictions: Predictions, coding: Coding, column: int, count: int, beside: np.ndarray, seed: int
) -> np.ndarray:
    rows = np.random.default_rng(seed).permutation(coding.rows_of(column))
    return distinct_rows(predictions, rows, count, beside)


def distinct_rows(
    predictions: Predictions,
    rows: np.ndarray,
    count: int,
    beside: np.ndarray | None = None,
    may_quote: Callable[[int], bool] | None = None,
) -> np.ndarray:
    """The first `count` of `rows` that are like neither each other nor any row of `beside`."""
    shown = rows[:0] if beside is None else beside
    rows = rows[~np.isin(predictions.hashes[rows], predictions.hashes[shown])]
    rows = rows[np.sort(np.unique(predictions.hashes[rows], return_index=True)[1])][:CANDIDATES]
    rows = np.concatenate([shown, rows])
    vectors = unit(predictions.whole.vectors[rows])
    kept = list(range(len(shown)))
    for index in range(len(shown), len(rows)):
        if len(kept) == len(shown) + count:
            break
        is_new = (vectors[kept] @ vectors[index]).max(initial=0) < NEAR_COPY
        if is_new and (may_quote is None or may_quote(int(rows[index]))):
            kept.append(index)
    return np.asarray(rows[kept[len(shown) :]])
