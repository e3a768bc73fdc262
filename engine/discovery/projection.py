"""The space in which topics are looked for: of texts' meaning and wording, and of their words."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from pith.engine.models.corpus import Corpus
from pith.engine.models.features import directions, inverse_frequencies, principal_axes, tf_idf
from pith.engine.vectors import BLOCK, evenly, unit

MEANING_DIMENSIONS = 256
WORDING_DIMENSIONS = 128
WORDS_AT_ONCE = 2048


def wording_axes(weighted: sparse.csr_array, most: int, seed: int) -> np.ndarray:
    """The leading right singular vectors, as columns, by subspace iteration.

    scikit-learn's `randomized_svd` would do, but nothing else in a fit loads that library.
    """
    size = (weighted.shape[1], min(most + 10, *weighted.shape))
    basis = np.random.default_rng(seed).standard_normal(size, dtype=np.float32)
    for _ in range(4):
        basis = np.linalg.qr(weighted.T @ (weighted @ basis))[0]
    axes = basis @ principal_axes(weighted @ basis, most)
    strengths = np.linalg.norm(weighted @ axes, axis=0)
    return np.ascontiguousarray(axes * (strengths > 1e-3), dtype=np.float32)


@dataclass(frozen=True)
class Projection:
    centre: np.ndarray  # of the embeddings
    word_centre: np.ndarray
    axes: np.ndarray  # embedding dimensions x meaning dimensions

    @classmethod
    def of(cls, corpus: Corpus) -> "Projection":
        assert corpus.words
        centre = corpus.embeddings.mean(axis=0)
        word_centre = unit(evenly(corpus.words.states, BLOCK)).mean(axis=0)
        axes = principal_axes(corpus.embeddings - centre, MEANING_DIMENSIONS)
        return cls(centre, word_centre, axes)

    def meaning(self, embeddings: np.ndarray) -> np.ndarray:
        """Unit vectors, or zero where the embedding is."""
        return directions(_centred(embeddings, self.centre) @ self.axes)

    def words(self, corpus: Corpus) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """The meaning of each word and of the passage that it stands in, a block at a time."""
        assert corpus.words
        states, passages = corpus.words.states, corpus.words.passages
        embeddings = corpus.passage_embeddings
        for start in range(0, len(states), WORDS_AT_ONCE):
            some = slice(start, start + WORDS_AT_ONCE)
            held, which = np.unique(passages[some], return_inverse=True)
            alone = directions(_centred(states[some], self.word_centre)) @ self.axes
            yield alone, self.meaning(embeddings[held])[which]


def _centred(vectors: np.ndarray, centre: np.ndarray) -> np.ndarray:
    centred = directions(vectors.astype(np.float32)) - centre
    centred[~vectors.any(axis=1)] = 0
    return np.asarray(centred)


def wording(counts: sparse.csr_array, most: int, seed: int) -> np.ndarray:
    """Each text on the leading axes of the TF-IDF vectors."""
    weighted = tf_idf(counts, inverse_frequencies(counts))
    return directions(weighted @ wording_axes(weighted, min(most, WORDING_DIMENSIONS), seed))
