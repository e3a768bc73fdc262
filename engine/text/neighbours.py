"""Each text's nearest neighbours, and averaging over them."""

import numpy as np
import torch
from scipy import sparse
from torch import Tensor
from torch.nn.functional import normalize

from pith.engine.progress import SILENT, Progress

EXACT_UP_TO = 4000
CELL_SIZE = 200
PROBES = 10
BLOCK_CELLS = 1_000_000


def nearest(vectors: Tensor, count: int, progress: Progress = SILENT) -> tuple[Tensor, Tensor]:
    """For each row, the `count` other rows with the largest dot product: (products, indices).

    A large set is cut into cells, and a row is compared only with the cells nearest to it. Where
    those hold too few rows, the spare places name the row itself, with a product of -inf.
    """
    texts, device = len(vectors), vectors.device
    probed = _nearest_cells(vectors)
    products = torch.full((*probed.shape, count), -torch.inf, device=device)
    indices = torch.arange(texts, device=device)[:, None, None].repeat(1, probed.shape[1], count)
    cells = probed[:, 0].unique()
    for done, cell in enumerate(cells, 1):
        members = torch.nonzero(probed[:, 0] == cell)[:, 0]
        candidates, found = vectors[members].T, min(count, len(members))
        for block in torch.nonzero(probed == cell).split(1 + BLOCK_CELLS // len(members)):
            rows, probes = block.T
            scores = (vectors[rows] @ candidates).masked_fill_(rows[:, None] == members, -torch.inf)
            best = scores.topk(found, dim=1, sorted=False)
            products[rows, probes, :found] = best.values
            indices[rows, probes, :found] = members[best.indices]
        progress.advance(done / len(cells))
    best = products.flatten(1).topk(count, dim=1)
    return best.values, indices.flatten(1).gather(1, best.indices)


def _nearest_cells(vectors: Tensor) -> Tensor:
    """Rows x probes: the cells to search for each row, its own first."""
    if len(vectors) <= EXACT_UP_TO:
        return torch.zeros((len(vectors), 1), dtype=torch.int64, device=vectors.device)
    centres = vectors[::CELL_SIZE]
    for _ in range(3):  # rough k-means is enough
        own = _top_products(vectors, centres, 1)[:, 0]
        centres = normalize(torch.zeros_like(centres).index_add(0, own, vectors))
    return _top_products(vectors, centres, PROBES)


def _top_products(vectors: Tensor, centres: Tensor, count: int) -> Tensor:
    blocks = vectors.split(1 + BLOCK_CELLS // len(centres))
    return torch.cat([(block @ centres.T).topk(count, dim=1).indices for block in blocks])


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
