"""Sparse topical coding (Zhu and Xing), the baseline that NSTC builds on.

It minimises, over word codes s, document codes theta and the dictionary beta, all non-negative,

    sum over words of [Poisson loss(count, s . beta) + coupling |s - theta|² + lasso |s|]
    + document_lasso |theta|

by solving for each of the three in turn.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import sparse

from pith.engine.models.codes import blocks, code_in_blocks, proportions, shown_weights, zero_share
from pith.engine.models.corpus import Corpus
from pith.engine.models.features import entry_rows, first_topics
from pith.engine.models.result import ModelOutput, Saved, Settings, Task, Topics
from pith.engine.models.thresholds import Thresholds

TINY = 1e-12


@dataclass(frozen=True)
class Penalties:
    lasso: float
    document_lasso: float
    coupling: float

    @classmethod
    def of(cls, settings: Settings) -> "Penalties":
        return cls(*(float(settings[name]) for name in ("lasso", "document_lasso", "coupling")))


def best_word_codes(
    counts: np.ndarray, beta: np.ndarray, theta: np.ndarray, penalties: Penalties, rounds: int = 3
) -> np.ndarray:
    """The minimising code for each entry, given its row of the dictionary and its text's code.

    The code is `max(0, start + r * slope)` with `r = count / rate - 1`. Once it is known which
    topics are active, r is the root of a quadratic; each round corrects the guess at them.
    """
    start, slope = (
        theta - penalties.lasso / (2 * penalties.coupling),
        beta / (2 * penalties.coupling),
    )
    active = beta
    for _ in range(rounds):
        a, b = _dots(active, start), _dots(active, slope) + TINY**2
        root = np.sqrt((a - b) ** 2 + 4 * b * counts)
        ratio = np.where(a > b, 2 * counts / (root + np.abs(a - b)), (root + b - a) / (2 * b))
        codes = np.maximum(start + (ratio - 1)[:, None] * slope, 0)
        active = beta * (codes > 0)
    return np.asarray(codes)


def best_document_codes(
    word_codes: np.ndarray, summing: sparse.csr_array, penalties: Penalties
) -> np.ndarray:
    """The mean of each text's word codes, soft-thresholded."""
    shrunk = summing @ word_codes - penalties.document_lasso / (2 * penalties.coupling)
    return np.asarray(np.maximum(shrunk, 0) / np.maximum(np.diff(summing.indptr), 1)[:, None])


def solve_codes(
    counts: sparse.csr_array,
    dictionary: np.ndarray,
    theta: np.ndarray,
    penalties: Penalties,
    strides: int,
    rounds: int,
) -> tuple[np.ndarray, np.ndarray]:
    """Improve the document codes `theta`; return them with the word codes.

    The exact rounds move slowly, so first come `strides` multiplicative updates, which solve the
    problem in which every word takes its text's code.
    """
    rows, beta, summing = entry_rows(counts), dictionary[counts.indices], _summing(counts)
    cost = summing @ (beta + penalties.lasso) + penalties.document_lasso
    for _ in range(strides):
        ratios = counts.data / (_dots(theta[rows], beta) + TINY)
        weighted = sparse.csr_array((ratios, counts.indices, counts.indptr), shape=counts.shape)
        theta = theta * (weighted @ dictionary) / cost
    for _ in range(rounds):
        word_codes = best_word_codes(counts.data, beta, theta[rows], penalties)
        theta = best_document_codes(word_codes, summing, penalties)
    return theta, word_codes


def best_dictionary(explained: np.ndarray, exposure: np.ndarray) -> np.ndarray:
    """Maximise `sum(explained * log(beta) - exposure * beta)` with each column summing to one."""
    explained = explained + 1e-6
    exposure = exposure - exposure.min(axis=0)
    multiplier = (explained - exposure).max(axis=0)  # from here Newton's method cannot overshoot
    for _ in range(25):
        beta = explained / (exposure + multiplier)
        total = beta.sum(axis=0)
        multiplier += total * (total - 1) / (beta / (exposure + multiplier)).sum(axis=0)
    return np.asarray(beta / total)


def _dots(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    return np.asarray(np.einsum("ij,ij->i", left, right))


def _summing(counts: sparse.csr_array) -> sparse.csr_array:
    """Texts x entries: multiplying by it sums over each text's entries."""
    ones, places = np.ones(counts.nnz), np.arange(counts.nnz)
    return sparse.csr_array((ones, places, counts.indptr), shape=(counts.shape[0], counts.nnz))


@dataclass(frozen=True)
class Stc:
    penalties: Penalties
    dictionary: np.ndarray  # words x topics
    sizes: np.ndarray  # of the topics: the best guess for a text with no known word
    word_space: np.ndarray
    thresholds: Thresholds

    def code(self, corpus: Corpus, *, detail: bool = False) -> ModelOutput:
        return code_in_blocks(corpus, len(self.sizes), partial(self._code_block, detail=detail))

    def _code_block(self, corpus: Corpus, *, detail: bool) -> ModelOutput:
        counts, dictionary = corpus.counts, self.dictionary.astype(np.float64)
        theta = np.ones((len(corpus), len(self.sizes)))
        theta, word_codes = solve_codes(counts, dictionary, theta, self.penalties, 20, 3)
        theta = theta.astype(np.float32)
        filled = np.where(theta.any(axis=1, keepdims=True), theta, self.sizes)
        weights = shown_weights(filled, self.thresholds)
        return ModelOutput(
            weights, theta, word_codes=word_codes.astype(np.float32) if detail else None
        )

    def topics(self) -> Topics:
        return Topics(np.ascontiguousarray(self.dictionary.T), self.word_space)

    def arrays(self) -> dict[str, np.ndarray]:
        return {"sizes": self.sizes}


def fit(task: Task) -> tuple[Stc, list[dict[str, float]]]:
    task.progress.stage("Training")
    counts, penalties = task.corpus.counts, Penalties.of(task.settings)
    dictionary = np.ascontiguousarray(first_topics(counts, task.topics, task.seed).T)
    theta = np.ones((counts.shape[0], task.topics))
    epochs, history = int(task.settings["epochs"]), []
    for epoch in range(1, epochs + 1):
        dictionary, figures = _epoch(counts, dictionary, theta, penalties)
        history.append({"epoch": epoch, **figures})
        task.progress.epoch(history[-1])
        task.progress.advance(epoch / epochs)
    dictionary, sizes = (
        a.astype(np.float32) for a in (dictionary, proportions(theta).mean(axis=0))
    )
    return Stc(penalties, dictionary, sizes, task.word_space, task.thresholds), history


def _epoch(
    counts: sparse.csr_array, dictionary: np.ndarray, theta: np.ndarray, penalties: Penalties
) -> tuple[np.ndarray, dict[str, float]]:
    """Update `theta` in place; return the next dictionary and the epoch's figures."""
    explained, exposure = np.zeros_like(dictionary), np.zeros_like(dictionary)
    loss, zeros = 0.0, 0
    for rows in blocks(counts, theta.shape[1]):
        block = counts[rows]
        # A multiplicative update cannot leave zero, and the dictionary has changed since.
        theta[rows], codes = solve_codes(block, dictionary, theta[rows] + 0.01, penalties, 3, 1)
        rates = _dots(codes, dictionary[block.indices]) + TINY
        place, shape = (block.indices, np.arange(block.nnz)), (counts.shape[1], block.nnz)
        explained += sparse.csr_array((block.data / rates, place), shape=shape) @ codes
        exposure += sparse.csr_array((np.ones(block.nnz), place), shape=shape) @ codes
        loss += (rates - block.data * np.log(rates)).sum() + penalties.lasso * codes.sum()
        loss += penalties.coupling * np.square(codes - theta[rows][entry_rows(block)]).sum()
        zeros += int(np.count_nonzero(codes == 0))
    return best_dictionary(explained * dictionary, exposure), {
        "loss": float(loss + penalties.document_lasso * theta.sum()) / len(theta),
        "word_sparsity": zeros / max(counts.nnz * theta.shape[1], 1),
        "document_sparsity": zero_share(theta) or 0.0,
    }


def load(saved: Saved, device: str) -> Stc:
    penalties, topics = Penalties.of(saved.settings), saved.topics
    dictionary = np.ascontiguousarray(topics.dictionary.T)
    return Stc(penalties, dictionary, saved.arrays["sizes"], topics.word_space, saved.thresholds)
