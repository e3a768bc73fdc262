"""Which topics of one run answer to which of another."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from pith.engine.analysis.coding_words import Word

CLOSE = 0.5  # the overlap from which two topics count as the same


def overlap(one: sparse.csr_array, other: sparse.csr_array) -> np.ndarray:
    """Dice's coefficient between the columns of two 0/1 matrices with the same rows."""
    shared = (one.T.tocsr() @ other).toarray().astype(np.float64)
    sizes = one.sum(axis=0)[:, None] + other.sum(axis=0)[None, :]
    return np.asarray(2 * shared / np.maximum(sizes, 1))


def word_overlap(one: Sequence[Sequence[Word]], other: Sequence[Sequence[Word]]) -> np.ndarray:
    """The overlap of topics' top words, for runs that have no texts in common."""
    places: dict[str, int] = {}
    topics = [*one, *other]
    listed = [[places.setdefault(w.text, len(places)) for w in ws if w.weight] for ws in topics]
    holds = np.zeros((len(places), len(topics)), np.float32)
    for topic, words in enumerate(listed):
        holds[words, topic] = 1
    return overlap(sparse.csr_array(holds[:, : len(one)]), sparse.csr_array(holds[:, len(one) :]))


def counterparts(overlaps: np.ndarray, topics: np.ndarray, most: int) -> np.ndarray:
    """The columns to show beside some rows: each row's best, then what else overlaps most."""
    best = overlaps[topics].argmax(axis=1)
    rest = np.argsort(-overlaps[topics].max(axis=0), kind="stable")
    return np.array(list(dict.fromkeys([*best, *rest]))[:most])
