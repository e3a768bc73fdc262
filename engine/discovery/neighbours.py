"""Each text's nearest neighbours, and averages over the links between them."""

import torch
from torch import Tensor
from torch.nn.functional import embedding_bag

from pith.engine.models.devices import block_cells, mixed_precision
from pith.engine.progress import SILENT, Progress
from pith.engine.vectors import k_means

EXACT_UP_TO = 4000  # on a CPU; a GPU always compares every pair
CELL_SIZE = 200
PROBES = 10


def nearest(vectors: Tensor, count: int, progress: Progress = SILENT) -> tuple[Tensor, Tensor]:
    """For each row, the `count` other rows with the largest dot product: (products, indices)."""
    if len(vectors) <= EXACT_UP_TO or vectors.device.type != "cpu":
        return _among_all(vectors, count, progress)
    return _among_near_cells(vectors, count, progress)


def _among_all(vectors: Tensor, count: int, progress: Progress) -> tuple[Tensor, Tensor]:
    size, found = 1 + block_cells(vectors.device) // len(vectors), []
    for start in range(0, len(vectors), size):
        with mixed_precision(vectors.device, torch.float16):  # bfloat16 would tie near neighbours
            scores = vectors[start : start + size] @ vectors.T
        scores.diagonal(start).fill_(-torch.inf)
        found.append(scores.topk(count, dim=1))
        progress.advance(min(1.0, (start + size) / len(vectors)))
    products, indices = map(torch.cat, zip(*found, strict=True))
    return products.float(), indices


def _among_near_cells(vectors: Tensor, count: int, progress: Progress) -> tuple[Tensor, Tensor]:
    """The rows are cut into cells, and each is compared only with the cells nearest to it.

    Where those hold too few rows, the spare places name the row itself, with a product of -inf.
    """
    probed = _nearest_cells(vectors)
    products = torch.full((len(vectors), count), -torch.inf)
    indices = torch.arange(len(vectors))[:, None].repeat(1, count)
    cells = [
        (cell, torch.nonzero(probed[:, 0] == cell)[:, 0]) for cell in torch.unique(probed[:, 0])
    ]
    # Each row searches its own cell first. Most of the others then hold nothing nearer.
    visits = [(members, members) for _, members in cells]
    visits += [(torch.nonzero(probed[:, 1:] == cell)[:, 0], members) for cell, members in cells]
    for done, (visitors, members) in enumerate(visits, 1):
        candidates = vectors.index_select(0, members).T
        for rows in torch.split(visitors, 1 + block_cells(vectors.device) // len(members)):
            scores = vectors.index_select(0, rows) @ candidates
            if visitors is members:
                scores[torch.arange(len(rows)), torch.searchsorted(members, rows)] = -torch.inf
            gaining = scores.amax(dim=1) > products[rows, -1]
            rows = rows[gaining]
            best = torch.cat([products[rows], scores[gaining]], dim=1).topk(count, dim=1)
            named = torch.cat([indices[rows], members.expand(len(rows), -1)], dim=1)
            products[rows], indices[rows] = best.values, named.gather(1, best.indices)
        progress.advance(done / len(visits))
    itself = torch.arange(len(vectors))[:, None]
    return products, torch.where(products.isinf(), itself, indices)


def _nearest_cells(vectors: Tensor) -> Tensor:
    """Rows x probes: the cells to search for each row, its own first."""
    centres = torch.from_numpy(k_means(vectors.numpy(), vectors[::CELL_SIZE].numpy(), 3)[0])
    blocks = torch.split(vectors, 1 + block_cells(vectors.device) // len(centres))
    return torch.cat([(block @ centres.T).topk(PROBES, dim=1).indices for block in blocks])


def smooth(vectors: Tensor, neighbours: Tensor, rounds: int) -> Tensor:
    """Replace each row by the mean of itself and its neighbourhood, `rounds` times.

    Links run both ways, so one that both ends chose counts twice.
    """
    itself = torch.arange(len(vectors), device=vectors.device)
    choosing, chosen = itself[:, None].expand_as(neighbours).flatten(), neighbours.flatten()
    rows, order = torch.cat([itself, choosing, chosen]).sort(stable=True)
    linked, starts = torch.cat([itself, chosen, choosing])[order], torch.searchsorted(rows, itself)
    for _ in range(rounds):
        vectors = embedding_bag(linked, vectors, starts, mode="mean")
    return vectors
