"""The figures that every run stores about its model: perplexity and sparsity."""

import numpy as np
from scipy import sparse

from pith.engine.models.result import Corpus, Model

FEWEST_HELD_OUT = 25
MOST_HELD_OUT = 300
SPARSITY_SAMPLE = 1000
# A sparse dictionary gives some words no probability at all, which would make perplexity infinite.
BACKGROUND_SHARE = 0.01


def split_rows(texts: int, topics: int, limit: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """The rows to learn from, and the rows held out: none where the topics could not spare them."""
    held = min(texts // 20, MOST_HELD_OUT)
    if held < FEWEST_HELD_OUT or texts < 10 * topics:
        held = 0
    order = np.random.default_rng(seed).permutation(texts)
    return np.sort(order[held : held + limit]), np.sort(order[:held])


def measure(model: Model, learned: Corpus, held_out: Corpus) -> dict[str, float | None]:
    sample = learned.take(slice(None, None, -(-len(learned) // SPARSITY_SAMPLE)))
    codes = model.code(sample, detail=True)
    return {
        "perplexity": held_out_perplexity(model, learned, held_out),
        "word_sparsity": zero_share(codes.word_codes),
        "document_sparsity": zero_share(codes.raw),
    }


def zero_share(codes: np.ndarray | None) -> float | None:
    return None if codes is None or codes.size == 0 else float(np.mean(codes == 0))


def word_frequencies(counts: sparse.csr_array) -> np.ndarray:
    """Each word's share of all words, smoothed so that none is zero."""
    totals = counts.sum(axis=0, dtype=np.float64) + 0.5
    return np.asarray(totals / totals.sum())


def held_out_perplexity(model: Model, learned: Corpus, held_out: Corpus) -> float | None:
    """Perplexity of texts the model did not train on. It codes them from the words it scores."""
    if held_out.counts.nnz == 0:
        return None
    background = word_frequencies(learned.counts)
    dictionary = (1 - BACKGROUND_SHARE) * model.topics().dictionary + BACKGROUND_SHARE * background
    return perplexity(held_out.counts, model.code(held_out).raw, dictionary)


def perplexity(counts: sparse.csr_array, codes: np.ndarray, dictionary: np.ndarray) -> float:
    """The exponential of minus the mean, over texts with words, of the log-likelihood per word."""
    mixtures = proportions(codes.astype(np.float64))
    per_word = []
    for mixture, start, stop in zip(mixtures, counts.indptr[:-1], counts.indptr[1:], strict=True):
        if stop > start:
            likelihoods = mixture @ dictionary[:, counts.indices[start:stop]]
            per_word.append(np.average(np.log(likelihoods), weights=counts.data[start:stop]))
    return float(np.exp(-np.mean(per_word)))


def proportions(codes: np.ndarray) -> np.ndarray:
    """Rows scaled to sum to one; a row of zeros becomes uniform."""
    filled = np.where(codes.any(axis=1, keepdims=True), codes, 1)
    return np.asarray(filled / filled.sum(axis=1, keepdims=True))
