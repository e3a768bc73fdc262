"""Context: what a text's neighbourhood says about its topic.

Texts are linked to their nearest neighbours, averaged over those links and clustered. This is
done twice. The first clusters show which words mark a topic, and the second search heeds them.
"""

from collections.abc import Callable

import numpy as np
import torch
from scipy import sparse
from torch import Tensor
from torch.nn.functional import embedding_bag, normalize

from pith.engine.models.devices import block_cells, mixed_precision
from pith.engine.models.features import Projection, directions, principal_axes
from pith.engine.models.result import Task
from pith.engine.progress import SILENT, Progress

# Few enough that the axes hold the words that divide the topics, and not the rest.
WORDING_AXES_PER_TOPIC = 1.5
SMOOTHED_DIMENSIONS = 96
UNSEEN_TEXTS = 10.0  # a word's evidence is diluted by this many imagined texts of no topic
EXPLAINED_SHARE = 0.9  # of a text's likeness to its cluster, which is taken out to leave the rest
REST_WEIGHT, NEIGHBOURHOOD_WEIGHT, MAIN_LEAD = 0.42, 0.6, 0.07

EXACT_UP_TO = 4000  # on a CPU; a GPU always compares every pair
CELL_SIZE = 200
PROBES = 10

TRIES = 3  # of k-means: a single one now and then splits a real group, and joins two others
FINE_CLUSTERS = 600
FINE_ROUNDS, FINAL_ROUNDS = 3, 8


def neighbourhood_similarity(task: Task, projection: Projection) -> np.ndarray:
    """Texts x topics: how near each text is to each cluster, on the scale of a cosine."""
    corpus, marker_weight = task.corpus, float(task.settings["marker_weight"])
    meaning = projection.meaning(corpus)
    axes = max(8, round(WORDING_AXES_PER_TOPIC * task.topics))
    wording = directions(projection.wording(corpus)[:, :axes])
    wording *= float(task.settings["lexical_weight"])
    first = _Share(task.progress, lambda done: done / 2 if marker_weight else done)
    similarity = _cluster(np.hstack([meaning, wording]), task, first)
    if marker_weight:
        markers = word_evidence(corpus.counts, similarity.argmax(axis=1), task.topics)
        second = _Share(task.progress, lambda done: (1 + done) / 2)
        similarity = _cluster(np.hstack([meaning, marker_weight * markers]), task, second)
    rest = likeness_of_the_rest(meaning, similarity.argmax(axis=1), task.topics)
    return np.asarray(NEIGHBOURHOOD_WEIGHT * similarity + REST_WEIGHT * rest)


def likeness_of_the_rest(vectors: np.ndarray, clusters: np.ndarray, topics: int) -> np.ndarray:
    """Texts x topics: what else a text is about, once its own cluster is taken out of it.

    Without this, the texts of a cluster would all get the same lesser topics: the clusters next
    to theirs. A text's own cluster is set just ahead of the others.
    """
    centres = directions(membership(clusters, topics).T @ vectors)
    likeness, own = vectors @ centres.T, (np.arange(len(vectors)), clusters)
    rest = likeness - EXPLAINED_SHARE * likeness[own][:, None] * (centres @ centres.T)[clusters]
    rest[own] = -1
    rest[own] = rest.max(axis=1) + MAIN_LEAD
    return np.asarray(rest)


def word_evidence(counts: sparse.csr_array, clusters: np.ndarray, topics: int) -> np.ndarray:
    """Texts x topics: p(cluster | word), summed over a text's words and capped at length one."""
    present = (counts > 0).astype(np.float32)
    together = (present.T @ membership(clusters, topics)).toarray()
    given_word = (together + UNSEEN_TEXTS / topics) / (together.sum(axis=1)[:, None] + UNSEEN_TEXTS)
    evidence = present @ given_word
    return np.asarray(evidence / np.maximum(np.linalg.norm(evidence, axis=1, keepdims=True), 1))


def membership(clusters: np.ndarray, topics: int) -> sparse.csr_array:
    return sparse.eye_array(topics, format="csr", dtype=np.float32)[clusters]


def _cluster(vectors: np.ndarray, task: Task, progress: Progress) -> np.ndarray:
    vectors = directions(vectors).astype(np.float32, copy=False)
    # In a small file, the full reach would average every topic into every other.
    per_topic = len(vectors) / task.topics
    count = min(int(task.settings["neighbours"]), len(vectors) - 1, max(1, int(per_topic / 3)))
    rounds = min(int(task.settings["smoothing"]), int(per_topic / 8))
    axes = principal_axes(vectors, max(SMOOTHED_DIMENSIONS, task.topics))
    placed = torch.from_numpy(vectors).to(task.device)
    _, neighbours = nearest(placed, count, progress)
    reduced = placed @ torch.from_numpy(axes).to(task.device)
    smoothed = normalize(smooth(reduced, neighbours, rounds))
    tries = [smoothed @ kmeans(smoothed, task.topics, task.seed + 1000 * n).T for n in range(TRIES)]
    return max(tries, key=lambda cosines: cosines.amax(dim=1).sum().item()).cpu().numpy()


def cluster_centres(vectors: np.ndarray, count: int, seed: int) -> np.ndarray:
    """The centres of `count` clusters of unit vectors."""
    return kmeans(torch.tensor(vectors, dtype=torch.float32), count, seed).numpy()


class _Share(Progress):
    """Reports one part of a stage as its share of the whole."""

    def __init__(self, whole: Progress, place: Callable[[float], float]) -> None:
        self._whole, self._place = whole, place

    def advance(self, fraction: float) -> None:
        self._whole.advance(self._place(fraction))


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
    own = torch.arange(len(vectors))[:, None]
    return products, torch.where(products.isinf(), own, indices)


def _nearest_cells(vectors: Tensor) -> Tensor:
    """Rows x probes: the cells to search for each row, its own first."""
    centres = vectors[::CELL_SIZE]
    for _ in range(3):  # rough k-means is enough
        own = _top_products(vectors, centres, 1)[:, 0]
        centres = normalize(cluster_sums(vectors, own, len(centres)))
    return _top_products(vectors, centres, PROBES)


def _top_products(vectors: Tensor, centres: Tensor, count: int) -> Tensor:
    blocks = torch.split(vectors, 1 + block_cells(vectors.device) // len(centres))
    return torch.cat([(block @ centres.T).topk(count, dim=1).indices for block in blocks])


def smooth(vectors: Tensor, neighbours: Tensor, rounds: int) -> Tensor:
    """Replace each row by the mean of itself and its neighbourhood, `rounds` times.

    Links run both ways, so one that both ends chose counts twice.
    """
    own = torch.arange(len(vectors), device=vectors.device)
    choosing, chosen = own[:, None].expand_as(neighbours).flatten(), neighbours.flatten()
    rows, order = torch.cat([own, choosing, chosen]).sort(stable=True)
    linked, starts = torch.cat([own, chosen, choosing])[order], torch.searchsorted(rows, own)
    for _ in range(rounds):
        vectors = embedding_bag(linked, vectors, starts, mode="mean")
    return vectors


def kmeans(vectors: Tensor, count: int, seed: int) -> Tensor:
    """Spherical k-means: the centres of `count` clusters of unit vectors, on their device.

    Many fine clusters are merged by Ward's rule. Unlike a random start, that neither splits a
    large group nor overlooks a small one.
    """
    chosen = np.random.default_rng(seed).permutation(len(vectors))[: max(FINE_CLUSTERS, 2 * count)]
    starts = vectors[torch.from_numpy(np.sort(chosen)).to(vectors.device)]
    fine, own = refine(vectors, starts, FINE_ROUNDS)
    sizes = cluster_sums(torch.ones_like(vectors[:, :1]), own, len(fine))
    # Merging is sequential and has a fixed, small size, so the host does it.
    groups = weighted_ward(fine.cpu().numpy(), sizes[:, 0].cpu().numpy() + 1e-3, count)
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


def weighted_ward(points: np.ndarray, sizes: np.ndarray, count: int) -> np.ndarray:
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
