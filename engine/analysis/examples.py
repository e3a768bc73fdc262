"""Choose the texts that show what a topic is about."""

import numpy as np

from pith.engine.analysis.coding import Coding
from pith.engine.coded import Coded
from pith.engine.text.vectors import unit

NEAR_COPY = 0.95  # the cosine above which a second example would add nothing
CANDIDATES = 300


def typical_rows(coded: Coded, coding: Coding, column: int, count: int) -> np.ndarray:
    """The rows that fit a topic best, without repeats or near copies."""
    rows = coding.rows_of(column)
    fit = np.where(coding.main[rows] == column, coding.confidence[rows], -1)
    return distinct_rows(coded, rows[np.argsort(-fit, kind="stable")], count)


def distinct_rows(coded: Coded, rows: np.ndarray, count: int) -> np.ndarray:
    """The first `count` of `rows` that are not alike."""
    rows = rows[np.sort(np.unique(coded.hashes[rows], return_index=True)[1])][:CANDIDATES]
    vectors = unit(coded.whole.vectors[rows])
    kept: list[int] = []
    for index in range(len(rows)):
        if len(kept) == count:
            break
        if not kept or (vectors[kept] @ vectors[index]).max() < NEAR_COPY:
            kept.append(index)
    return np.asarray(rows[kept])
