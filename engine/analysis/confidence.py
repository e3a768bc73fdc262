"""How well a text fits a topic: the cosine between its embedding and the topic's centre."""

import numpy as np

from pith.engine.text.vectors import unit

DOUBTED_SHARE = 0.03  # of texts like the training texts, about this many fall below the cut-off
LEAST_CUTOFF, MOST_CUTOFF = 0.2, 0.5
BLOCK = 8192


def topic_centres(vectors: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The mean direction of each topic's texts; of all that touch it, if it is no text's first."""
    own = np.eye(weights.shape[1], dtype=np.float32)[weights.argmax(axis=1)]
    return unit(np.where(own.any(axis=0), own, weights).T @ vectors)


def fit_to(vectors: np.ndarray, centres: np.ndarray, topic: np.ndarray) -> np.ndarray:
    """Each vector's fit to the topic given for it, from 0 to 1."""
    fit = np.zeros(len(vectors), np.float32)
    for start in range(0, len(vectors), BLOCK):
        rows = slice(start, start + BLOCK)
        fit[rows] = (unit(vectors[rows]) * centres[topic[rows]]).sum(axis=1)
    return fit.clip(0, 1).round(3)


def similarity(vectors: np.ndarray, directions: np.ndarray) -> np.ndarray:
    """Cosines of stored vectors (rows) to a few directions (columns), in bounded memory."""
    blocks = range(0, max(len(vectors), 1), BLOCK)
    return np.concatenate([unit(vectors[at : at + BLOCK]) @ unit(directions).T for at in blocks])


def exact_cosines(vectors: np.ndarray, directions: np.ndarray) -> np.ndarray:
    """Like `similarity`, between byte vectors, and the same to the last bit in any batch.

    Their products are whole numbers, small enough to be summed in any order without rounding.
    """
    kind: type[np.floating] = np.float32 if directions.shape[1] * 127**2 < 2**24 else np.float64
    others = directions.astype(kind)
    cosines = np.zeros((len(vectors), len(others)), np.float32)
    for start in range(0, len(vectors), BLOCK):
        block = vectors[start : start + BLOCK].astype(kind)
        lengths = np.outer(*(np.sqrt(np.einsum("ij,ij->i", a, a)) for a in (block, others)))
        cosines[start : start + BLOCK] = block @ others.T / np.maximum(lengths, 1)
    return cosines


def default_cutoff(vectors: np.ndarray, main: np.ndarray) -> float:
    """A confidence that few new texts of the same kind will fall below.

    Each text is measured against its topic without itself, as a new text would be.
    """
    sums = np.zeros((main.max() + 1, vectors.shape[1]), np.float32)
    np.add.at(sums, main, vectors)
    blocks = (slice(start, start + BLOCK) for start in range(0, len(vectors), BLOCK))
    fit = np.hstack([(unit(sums[main[b]] - vectors[b]) * vectors[b]).sum(axis=1) for b in blocks])
    # In a small topic a text is much of its own centre, so even a stray one fits somewhat.
    least = LEAST_CUTOFF + 0.4 / np.sqrt(len(main) / len(sums))
    return round(float(min(max(np.quantile(fit, DOUBTED_SHARE), least), MOST_CUTOFF)), 2)
