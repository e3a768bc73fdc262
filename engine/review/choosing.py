"""Which answers to put before a reviewer: those that teach most, or a random draw."""

import hashlib
from collections.abc import Collection

import numpy as np

from pith.engine.coding import Coding
from pith.engine.coding.predictions import Predictions
from pith.engine.vectors import evenly, similarity, unit

CANDIDATES = 1500  # compared with each other at a time
MOST_CHOSEN = 500  # of those, before others are drawn
MOST_REVIEWED = 2000  # that they are compared with
LEAST_NEED, UNPLACED_NEED = 0.1, 0.5  # beside one for each topic that hangs in the balance


def distinct(hashes: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first of `rows` with each text, in their order, and how many have that text."""
    _, first, counts = np.unique(hashes[rows], return_index=True, return_counts=True)
    order = np.argsort(first)
    return rows[first[order]], counts[order]


def teaching_rows(
    predictions: Predictions,
    coding: Coding,
    count: int,
    offered: np.ndarray,
    *,
    by_doubt: bool = True,
) -> np.ndarray:
    """Up to `count` different unread answers among the rows for which `offered` is true.

    Each in turn is the one that stands best for the doubtful answers which nothing reviewed or
    chosen is like (greedy facility location). Doubt about a rare topic counts for more.
    Without `by_doubt`, they are a spread of the whole file.
    """
    rows, copies = distinct(
        predictions.hashes, np.flatnonzero(offered & coding.answered & ~coding.read)
    )
    known = distinct(predictions.hashes, np.flatnonzero(coding.read | coding.by_model))[0]
    need = (_need(coding, rows, known) if by_doubt else 1) * np.sqrt(copies)
    # A draw without replacement, the needier the likelier.
    order = np.argsort(np.random.default_rng(len(known)).exponential(size=len(rows)) / need)
    chosen, vectors = np.zeros(0, np.int64), predictions.whole.vectors
    while len(order) and len(chosen) < count:
        pool, others = order[:CANDIDATES], evenly(np.hstack([known, chosen]), MOST_REVIEWED)
        covered = similarity(vectors[rows[pool]], vectors[others]).max(axis=1, initial=0)
        most = min(count - len(chosen), len(pool), MOST_CHOSEN)
        picks = _covering(unit(vectors[rows[pool]]), need[pool], covered, most)
        chosen, order = np.hstack([chosen, rows[pool[picks]]]), np.delete(order, picks)
    return chosen


def topic_rows(
    predictions: Predictions, coding: Coding, column: int, count: int, offered: np.ndarray
) -> np.ndarray:
    """Different answers under a topic that nobody has confirmed, the least sure first."""
    rows = coding.rows_of(column)
    judged = coding.decided(rows)[:, column]
    rows = distinct(predictions.hashes, rows[offered[rows] & ~judged])[0]
    chances = coding.chances[rows][:, [column]].toarray()[:, 0]
    ordered = rows[np.lexsort((predictions.hashes[rows], chances))]
    # Most mistakes are among the less sure, but a sure one that is wrong teaches more.
    unsure = count // 2
    return np.hstack([ordered[:unsure], evenly(ordered[unsure:], count - unsure)])


def file_hash(hashes: np.ndarray) -> int:
    """Knows a file by its texts, in their order."""
    digest = hashlib.blake2b(hashes.astype("<i8").tobytes(), digest_size=7).digest()
    return int.from_bytes(digest, "little")


def drawn_rows(
    hashes: np.ndarray, rows: np.ndarray, count: int, done: Collection[int], seed: list[int]
) -> np.ndarray:
    """`rows` in random order, up to the one that brings the `count`th text that is not `done`."""
    shuffled = np.random.default_rng(seed).permutation(rows)
    firsts = np.sort(np.unique(hashes[shuffled], return_index=True)[1])
    due = firsts[~np.isin(hashes[shuffled[firsts]], np.array(list(done), np.int64))]
    return shuffled if len(due) <= count else shuffled[: due[count - 1] + 1]


def _need(coding: Coding, rows: np.ndarray, known: np.ndarray) -> np.ndarray:
    rarity = (1 + coding.members[known].sum(axis=0)) ** -0.5
    chances = coding.chances[rows]
    doubt = 4 * (chances - chances.power(2)) @ (rarity / rarity.mean())
    unplaced = 1 - chances.max(axis=1).toarray() if len(rows) else 0
    return np.asarray(LEAST_NEED + doubt + UNPLACED_NEED * unplaced, np.float32)


def _covering(vectors: np.ndarray, need: np.ndarray, covered: np.ndarray, count: int) -> list[int]:
    """`covered` is each vector's cosine with the nearest that is known already."""
    cosines, picks = vectors @ vectors.T, list[int]()
    gains = need @ (cosines - covered[:, None]).clip(0)
    for _ in range(count):
        picks.append(best := int(gains.argmax()))
        nearer = np.flatnonzero(cosines[best] > covered)
        before, after = covered[nearer, None], cosines[best, nearer, None]
        gains -= need[nearer] @ (cosines[nearer].clip(before, after) - before)
        covered[nearer], gains[best] = after[:, 0], -np.inf
    return picks
