"""Dense descriptions of texts and words, from word counts and word vectors."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

WORDING_DIMENSIONS = 128
WORD_DIMENSIONS = 64
NOISE = 1e-6  # a row shorter than this is rounding error: its text lies outside the axes


def directions(rows: np.ndarray) -> np.ndarray:
    """`unit` for projected rows: noise stays small, and coding keeps its double precision."""
    lengths = np.sqrt(np.einsum("...i,...i->...", rows, rows))  # `norm` would copy the rows
    return np.asarray(rows / np.maximum(lengths, NOISE)[..., None])


def principal_axes(centred: np.ndarray, most: int) -> np.ndarray:
    """The directions of greatest variance, as columns, strongest first."""
    _, axes = np.linalg.eigh((centred.T @ centred).astype(np.float64))
    return np.ascontiguousarray(axes[:, ::-1][:, :most], dtype=np.float32)


def word_space(vectors: np.ndarray, most: int = WORD_DIMENSIONS) -> np.ndarray:
    """The word vectors' directions on their principal axes, with a mean variance of one.

    Lengths mostly reflect frequency, and a few long vectors would lie outside every Gaussian.
    """
    vectors = directions(vectors)
    centred = (vectors - vectors.mean(axis=0)).astype(np.float32)
    reduced = centred @ principal_axes(centred, most)
    return np.asarray(reduced / max(float(reduced.std()), 1e-6))


def inverse_frequencies(counts: sparse.csr_array) -> np.ndarray:
    texts, words = counts.shape
    holding = np.bincount(counts.indices, minlength=words)
    return np.asarray(np.log((1 + texts) / (1 + holding)) + 1, dtype=np.float32)


def tf_idf(counts: sparse.csr_array, idf: np.ndarray) -> sparse.csr_array:
    """Rows of unit length, whose stored entries are those of `counts`, in the same order."""
    rows = entry_rows(counts)
    values = np.log1p(counts.data.astype(idf.dtype)) * idf[counts.indices]
    lengths = np.sqrt(np.bincount(rows, values**2, minlength=counts.shape[0]))
    values = (values / np.maximum(lengths[rows], 1e-12)).astype(idf.dtype)
    return sparse.csr_array((values, counts.indices, counts.indptr), shape=counts.shape)


def entry_rows(counts: sparse.csr_array) -> np.ndarray:
    """The row of each stored entry."""
    return np.repeat(np.arange(counts.shape[0]), np.diff(counts.indptr))


def first_topics(counts: sparse.csr_array, topics: int, seed: int) -> np.ndarray:
    """Topics x words: where the baselines start. Each is the words found around a random text.

    Short texts share so few words that a start from pure noise settles on arbitrary groups.
    """
    random, present = np.random.default_rng(seed), counts.sign().astype(np.float64)
    holding = present.sum(axis=0) + 1
    words = present[random.permutation(counts.shape[0])[:topics]].toarray().T
    for _ in range(2):
        words = present.T @ (present @ (words / holding[:, None]))
        words /= np.maximum(words.sum(axis=0), 1e-12)
    start = (words.T + 0.1 * holding / holding.sum()) * random.gamma(10, size=words.T.shape)
    return np.asarray(start / start.sum(axis=1, keepdims=True))


@dataclass(frozen=True)
class WordFeatures:
    """How the papers' networks see a text: as the weighted mean of its word vectors."""

    idf: np.ndarray
    wording_axes: np.ndarray  # words x dimensions

    @classmethod
    def fit(cls, counts: sparse.csr_array, word_vectors: np.ndarray) -> "WordFeatures":
        return cls(inverse_frequencies(counts), word_space(word_vectors, WORDING_DIMENSIONS))

    def of(self, counts: sparse.csr_array) -> np.ndarray:
        return directions(tf_idf(counts, self.idf.astype(np.float64)) @ self.wording_axes)
