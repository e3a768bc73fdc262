"""Each text's nearest neighbours, and averaging over them."""

import numpy as np
import torch
from scipy import sparse

from pith.engine.progress import SILENT, Progress

BLOCK_CELLS = 8_000_000


def nearest(
    vectors: torch.Tensor, count: int, progress: Progress = SILENT
) -> tuple[np.ndarray, np.ndarray]:
    """For each row, the `count` other rows with the largest dot product: (products, indices).

    The search is exact, on the vectors' device, and holds one block of products at a time.
    """
    step = max(1, BLOCK_CELLS // len(vectors))
    products, indices = [], []
    for start in range(0, len(vectors), step):
        block = vectors[start : start + step] @ vectors.T
        block.diagonal(start).fill_(-torch.inf)
        best = block.topk(count, dim=1)
        products.append(best.values)
        indices.append(best.indices)
        progress.advance(min(1.0, (start + step) / len(vectors)))
    return torch.cat(products).cpu().numpy(), torch.cat(indices).cpu().numpy()


def neighbour_graph(indices: np.ndarray) -> sparse.csr_array:
    """A random walk over the links, made symmetric: each row sums to one."""
    texts, count = indices.shape
    starts = np.arange(texts + 1) * count
    ones = np.ones(indices.size, dtype=np.float32)
    links = sparse.csr_array((ones, indices.ravel(), starts), shape=(texts, texts))
    links = links + links.T + sparse.eye_array(texts, dtype=np.float32)
    return sparse.csr_array(sparse.diags_array(1 / links.sum(axis=1)) @ links)


def smooth(vectors: np.ndarray, graph: sparse.csr_array, rounds: int) -> np.ndarray:
    """Replace each row by the mean of its neighbourhood, `rounds` times."""
    for _ in range(rounds):
        vectors = graph @ vectors
    return vectors
