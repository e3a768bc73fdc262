"""What all models do with their codes: compute them in blocks, cut them, and measure them."""

from collections.abc import Callable, Iterator

import numpy as np
from scipy import sparse

from pith.engine.models.corpus import Corpus, Words
from pith.engine.models.result import Controller, Model, ModelOutput
from pith.engine.models.thresholds import Thresholds

BLOCK_CELLS = 500_000  # what stays near a CPU's caches
CELLS_PER_TEXT = 512  # its features and hidden layer, beside a code for each of its words

FEWEST_HELD_OUT = 25
MOST_HELD_OUT = 300
SPARSITY_SAMPLE = 1000
# A sparse dictionary gives some words no probability at all, which would make perplexity infinite.
BACKGROUND_SHARE = 0.01


def proportions(codes: np.ndarray) -> np.ndarray:
    """Rows scaled to sum to one; a row of zeros becomes uniform."""
    filled = np.where(codes.any(axis=1, keepdims=True), codes, 1)
    return np.asarray(filled / filled.sum(axis=1, keepdims=True))


def shown_weights(codes: np.ndarray, thresholds: Thresholds) -> np.ndarray:
    """Each text's few strongest topics, summing to one. The strongest always stays."""
    shares = proportions(codes)
    strongest = np.argsort(-shares, axis=1, kind="stable")[:, : thresholds.shown_topics]
    kept = np.take_along_axis(shares, strongest, axis=1)
    kept[:, 1:] *= kept[:, 1:] >= thresholds.least_weight
    weights = np.zeros(codes.shape, dtype=np.float32)
    np.put_along_axis(weights, strongest, proportions(kept), axis=1)
    return weights


def code_in_blocks(
    corpus: Corpus, topics: int, code: Callable[[Corpus], ModelOutput], size: int = BLOCK_CELLS
) -> ModelOutput:
    """Apply `code` to a few texts at a time, so that its working memory stays bounded."""
    parts = [code(corpus.take(rows)) for rows in blocks(corpus.counts, topics, size, corpus.words)]
    controllers = [part.controller for part in parts if part.controller is not None]
    word_codes = [part.word_codes for part in parts if part.word_codes is not None]
    mentions = [part.mentions for part in parts if part.mentions is not None]
    of_words = [part.word_mentions for part in parts if part.word_mentions is not None]
    return ModelOutput(
        np.concatenate([part.weights for part in parts]),
        np.concatenate([part.raw for part in parts]),
        _joined(controllers) if controllers else None,
        np.concatenate(word_codes) if word_codes else None,
        np.concatenate(mentions) if mentions else None,
        sparse.vstack(of_words, format="csr") if of_words else None,
    )


def blocks(
    counts: sparse.csr_array, topics: int, size: int = BLOCK_CELLS, words: Words | None = None
) -> Iterator[slice]:
    """Runs of rows of about equal cost. No texts make one empty block, which keeps the shapes."""
    texts = counts.shape[0]
    cells = counts.indptr.astype(np.int64) * topics + np.arange(texts + 1) * CELLS_PER_TEXT
    if words:
        cells += words.starts * (topics + words.states.shape[1])
    starts = np.unique(cells[:-1] // size, return_index=True)[1].tolist() or [0]
    for start, stop in zip(starts, [*starts[1:], texts], strict=True):
        yield slice(start, stop)


def _joined(parts: list[Controller]) -> Controller:
    return Controller(
        np.concatenate([part.proportions for part in parts]),
        np.concatenate([part.alpha for part in parts]),
        np.concatenate([part.beta for part in parts]),
    )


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
