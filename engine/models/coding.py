"""What all models share when they code texts: blocks, and the cut for display."""

from collections.abc import Callable, Iterator

import numpy as np
from scipy import sparse

from pith.engine.models.measures import proportions
from pith.engine.models.result import Codes, Controller, Corpus

MOST_TOPICS = 3
LEAST_WEIGHT = 0.02
BLOCK_CELLS = 500_000  # what stays near a processor's caches
CELLS_PER_TEXT = 512  # its features and hidden layer, beside a code for each of its words


def shown_weights(codes: np.ndarray) -> np.ndarray:
    """Each text's few strongest topics, summing to one. The strongest always stays."""
    shares = proportions(codes)
    strongest = np.argsort(-shares, axis=1, kind="stable")[:, :MOST_TOPICS]
    kept = np.take_along_axis(shares, strongest, axis=1)
    kept[:, 1:] *= kept[:, 1:] >= LEAST_WEIGHT
    weights = np.zeros(codes.shape, dtype=np.float32)
    np.put_along_axis(weights, strongest, proportions(kept), axis=1)
    return weights


def code_in_blocks(
    corpus: Corpus, topics: int, code: Callable[[Corpus], Codes], size: int = BLOCK_CELLS
) -> Codes:
    """Apply `code` to a few texts at a time, so that its working memory stays bounded."""
    parts = [code(corpus.take(rows)) for rows in blocks(corpus.counts, topics, size)]
    controllers = [part.controller for part in parts if part.controller is not None]
    word_codes = [part.word_codes for part in parts if part.word_codes is not None]
    return Codes(
        np.concatenate([part.weights for part in parts]),
        np.concatenate([part.raw for part in parts]),
        _joined(controllers) if controllers else None,
        np.concatenate(word_codes) if word_codes else None,
    )


def blocks(counts: sparse.csr_array, topics: int, size: int = BLOCK_CELLS) -> Iterator[slice]:
    """Runs of rows of about equal cost. No texts make one empty block, which keeps the shapes."""
    texts = counts.shape[0]
    cells = counts.indptr.astype(np.int64) * topics + np.arange(texts + 1) * CELLS_PER_TEXT
    starts = np.unique(cells[:-1] // size, return_index=True)[1].tolist() or [0]
    for start, stop in zip(starts, [*starts[1:], texts], strict=True):
        yield slice(start, stop)


def _joined(parts: list[Controller]) -> Controller:
    return Controller(
        np.concatenate([part.proportions for part in parts]),
        np.concatenate([part.alpha for part in parts]),
        np.concatenate([part.beta for part in parts]),
    )
