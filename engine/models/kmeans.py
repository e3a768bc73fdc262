"""Spherical k-means, from a start that barely depends on chance."""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from pith.engine.models.devices import block_cells

FINE_CLUSTERS = 600
FINE_ROUNDS, FINAL_ROUNDS = 3, 8


def kmeans(vectors: Tensor, count: int, seed: int) -> Tensor:
    """The centres of `count` clusters of unit vectors, on the vectors' device.

    Many fine clusters are merged by Ward's rule. Unlike a random start, that neither splits a
    large group nor overlooks a small one.
    """
    chosen = np.random.default_rng(seed).permutation(len(vectors))[: max(FINE_CLUSTERS, 2 * count)]
    starts = vectors[torch.from_numpy(np.sort(chosen)).to(vectors.device)]
    fine, own = refine(vectors, starts, FINE_ROUNDS)
    sizes = cluster_sums(torch.ones_like(vectors[:, :1]), own, len(fine))
    # Merging is sequential and has a fixed, small size, so the host does it.
    groups = ward_groups(fine.cpu().numpy(), sizes[:, 0].cpu().numpy() + 1e-3, count)
    merged = cluster_sums(fine * sizes, torch.from_numpy(groups).to(vectors.device), count)
    return refine(vectors, normalize(merged), FINAL_ROUNDS)[0]


def refine(vectors: Tensor, centres: Tensor, rounds: int) -> tuple[Tensor, Tensor]:
    """Lloyd's rounds: the new centres, and each vector's cluster. An empty cluster stays put."""
    blocks = torch.split(vectors, 1 + block_cells(vectors.device) // len(centres))
    for _ in range(rounds):
        own = torch.cat([(block @ centres.T).max(dim=1).indices for block in blocks])
        sums = cluster_sums(vectors, own, len(centres))
        centres = torch.where(sums.any(dim=1, keepdim=True), normalize(sums), centres)
    return centres, own


def cluster_sums(vectors: Tensor, clusters: Tensor, count: int) -> Tensor:
    return vectors.new_zeros((count, vectors.shape[1])).index_add(0, clusters, vectors)


def ward_groups(points: np.ndarray, sizes: np.ndarray, count: int) -> np.ndarray:
    """Merge weighted points into `count` groups, always the pair that adds the least variance.

    SciPy's version takes no weights.
    """
    points, sizes = points.astype(np.float64), sizes.astype(np.float64)
    lengths = np.square(points).sum(axis=1)
    distances = lengths[:, None] + lengths - 2 * points @ points.T
    costs = distances * sizes[:, None] * sizes / (sizes[:, None] + sizes)
    np.fill_diagonal(costs, np.inf)
    groups, partners = np.arange(len(points)), costs.argmin(axis=1)
    for _ in range(len(points) - count):
        alive = np.flatnonzero(groups == np.arange(len(points)))
        kept = alive[costs[alive, partners[alive]].argmin()]
        gone = partners[kept]
        both = (sizes + sizes[kept]) * costs[kept] + (sizes + sizes[gone]) * costs[gone]
        merged = (both - sizes * costs[kept, gone]) / (sizes + sizes[kept] + sizes[gone])
        costs[kept] = costs[:, kept] = merged
        costs[gone] = costs[:, gone] = np.inf
        sizes[kept] += sizes[gone]
        groups[groups == gone] = kept
        stale = alive[(partners[alive] == kept) | (partners[alive] == gone)]
        partners[stale] = costs[stale].argmin(axis=1)
    return np.unique(groups, return_inverse=True)[1]
