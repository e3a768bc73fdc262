"""Dense descriptions of texts and words, by projections that are fitted once and then fixed."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import DTypeLike
from scipy import sparse

from pith.engine.models.result import Corpus, Words
from pith.engine.vectors import BLOCK, NONE, evenly
from pith.engine.vectors import unit as unit_length

MEANING_DIMENSIONS = 256
WORDING_DIMENSIONS = 128
WORD_DIMENSIONS = 64
NOISE = 1e-6  # a row shorter than this is rounding error: its text lies outside the axes
# A long text has many words that might pass a threshold by chance, so their cosines are shrunk.
# Stored runs code by this, so it must never change.
IN_LONG_TEXT = 0.93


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


def wording_axes(weighted: sparse.csr_array, most: int, seed: int) -> np.ndarray:
    """The leading right singular vectors, as columns, by subspace iteration.

    scikit-learn's `randomized_svd` finds slightly other axes, which gave 1% to 5% of the texts of a
    seeded fit another main topic. Importing it also takes a second.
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
    """Turns a text into its meaning and its wording, each a vector of unit length."""

    centre: np.ndarray  # of the embeddings
    meaning_axes: np.ndarray  # embedding dimensions x meaning dimensions
    idf: np.ndarray
    wording_axes: np.ndarray  # words x wording dimensions
    # For a model that reads word states:
    word_centre: np.ndarray | None = None
    context: np.ndarray | None = None  # one number: the weight of a word's text beside the word

    @classmethod
    def with_context(cls, corpus: Corpus, seed: int) -> "Projection":
        centre = corpus.embeddings.mean(axis=0)
        idf = inverse_frequencies(corpus.counts)
        return cls(
            centre,
            principal_axes(corpus.embeddings - centre, MEANING_DIMENSIONS),
            idf,
            wording_axes(tf_idf(corpus.counts, idf), WORDING_DIMENSIONS, seed),
        )

    @classmethod
    def from_words(cls, corpus: Corpus, word_vectors: np.ndarray) -> "Projection":
        """No use of sentence embeddings: a text is the weighted mean of its word vectors."""
        nothing = np.zeros((0, 0), dtype=np.float32)
        space = word_space(word_vectors, WORDING_DIMENSIONS)
        return cls(nothing.ravel(), nothing, inverse_frequencies(corpus.counts), space)

    def with_words(self, words: Words, context: float) -> "Projection":
        states = words.states[evenly(np.arange(len(words.states)), 4 * BLOCK)]
        centre = unit_length(states).mean(axis=0)
        return replace(self, word_centre=centre, context=np.array(context, np.float32))

    def word_meanings(self, states: np.ndarray) -> np.ndarray:
        """The directions of word states, on the axes of the texts' meaning."""
        centred = directions(states.astype(self.centre.dtype))
        centred -= self.word_centre
        centred[~states.any(axis=1)] = 0
        return np.asarray(directions(centred) @ self.meaning_axes)

    def in_context(self, words: Words, meaning: np.ndarray, dtype: DTypeLike) -> np.ndarray:
        """Each word, turned towards the `meaning` of its text: "wait" for a table, or a bus.

        In a long text, it is turned towards its passage.
        """
        out = np.empty((len(words.states), meaning.shape[1]), dtype)
        around, rows = self.around(words, meaning)
        for start in range(0, len(out), BLOCK):
            some = slice(start, start + BLOCK)
            out[some] = self.turned(self.word_meanings(words.states[some]), around[rows[some]])
        if words.contexts:
            out *= np.where(words.contexts.which == NONE, 1, IN_LONG_TEXT)[:, None]
        return out

    def around(self, words: Words, meaning: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The texts' `meaning` above that of long texts' passages, and each word's row in that."""
        if not (contexts := words.contexts):
            return meaning, words.rows
        centred = directions(contexts.vectors.astype(self.centre.dtype)) - self.centre
        rows = np.where(contexts.which == NONE, words.rows, len(meaning) + contexts.which)
        return np.vstack([meaning, directions(centred @ self.meaning_axes)]), rows

    def turned(self, word_meanings: np.ndarray, of_their_texts: np.ndarray) -> np.ndarray:
        return directions(word_meanings + self.context * of_their_texts)

    def meaning(self, corpus: Corpus) -> np.ndarray:
        embeddings = corpus.embeddings[:, : len(self.centre)]
        centred = embeddings - self.centre
        centred[~embeddings.any(axis=1)] = 0
        return directions(centred @ self.meaning_axes)

    def wording(self, corpus: Corpus) -> np.ndarray:
        return directions(tf_idf(corpus.counts, self.idf) @ self.wording_axes)

    def features(self, corpus: Corpus) -> np.ndarray:
        return np.hstack([self.meaning(corpus), self.wording(corpus)])

    @property
    def width(self) -> int:
        return int(self.meaning_axes.shape[1] + self.wording_axes.shape[1])

    @property
    def state_dimensions(self) -> int:
        return 0 if self.word_centre is None else int(self.meaning_axes.shape[1])
