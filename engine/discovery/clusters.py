"""Clusters of whole texts.

Texts are linked to their nearest neighbours, averaged over those links and clustered. This is
done twice. The first clusters show which words mark a topic, and the second search heeds them.
"""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import torch
from scipy import sparse

from pith.engine.discovery.neighbours import nearest, smooth
from pith.engine.discovery.projection import wording
from pith.engine.discovery.topic_count import clarity
from pith.engine.models.corpus import Corpus
from pith.engine.models.devices import if_it_fits
from pith.engine.models.features import directions, inverse_frequencies, principal_axes, tf_idf
from pith.engine.models.result import Settings
from pith.engine.progress import Progress, Slice
from pith.engine.vectors import evenly, k_means, membership, unit

# Few enough that the axes hold the words that divide the topics, and not the rest.
WORDING_AXES_PER_TOPIC = 1.5
SMOOTHED_DIMENSIONS = 96
UNSEEN_TEXTS = 10.0  # a word's evidence is diluted by this many imagined texts of no topic

TRIES = 3  # of k-means: a single one now and then splits a real group, and joins two others
FINE_CLUSTERS = 600
FINE_ROUNDS, FINAL_ROUNDS = 3, 8

NEIGHBOURS_ASKED, TEXTS_ASKED = 5, 2000  # for the purity

# Consolidation
SURPLUS = 1.75
DISTINCT = 0.2  # from this silhouette on, the clusters are real groups, and joining them does harm
WORDING = 1.25  # the weight of two clusters' words, beside their meaning
FEWEST_TEXTS_A_TOPIC = 100  # in a smaller file the surplus clusters would be stray texts


@dataclass(frozen=True)
class Clustering:
    corpus: Corpus
    meaning: np.ndarray  # of each text
    settings: Settings
    seed: int
    device: str
    progress: Progress

    def clusters(self, count: int) -> np.ndarray:
        """Each text's cluster. The CPU finds them if the GPU has no room."""
        if self.device != "cpu":
            if (found := if_it_fits(partial(self._twice, count))) is not None:
                return found
            self.progress.note("The GPU ran out of memory, so the CPU found the neighbours.")
        return replace(self, device="cpu")._twice(count)

    def consolidated(self, count: int) -> np.ndarray:
        """Clusters that keep large subjects whole.

        Clusters tend to equal sizes, so a subject with a fifth of the texts would be cut up by
        wording: "lamp", "lantern", "street light". Finding more than wanted and joining the most
        alike, whatever their size, spends the topics on different things.
        """
        corpus, finer = self.corpus, round(SURPLUS * count)
        is_small = count == 1 or len(corpus) < FEWEST_TEXTS_A_TOPIC * count
        if is_small or clarity(corpus, count, self.seed) >= DISTINCT:
            return self.clusters(count)
        members = membership(clusters := self.clusters(finer), finer)
        sizes = members.sum(axis=0)[:, None]
        words = tf_idf(corpus.counts, inverse_frequencies(corpus.counts))
        # By meaning alone, all clusters of very short texts look alike.
        worded = directions((members.T @ words).toarray() - sizes * words.mean(axis=0))
        sums = sizes * np.hstack([directions(members.T @ self.meaning), WORDING * worded])
        joined = np.zeros(finer, np.int64)
        for topic, group in enumerate(join_most_alike(sums, count)):
            joined[group] = topic
        return np.asarray(joined[clusters])

    def _twice(self, count: int) -> np.ndarray:
        counts, marker_weight = self.corpus.counts, float(self.settings["marker_weight"])
        worded = wording(counts, max(8, round(WORDING_AXES_PER_TOPIC * count)), self.seed)
        worded *= float(self.settings["lexical_weight"])
        clusters = self._once(worded, count, Slice(self.progress, 0, 2 if marker_weight else 1))
        if not marker_weight:
            return clusters
        markers = marker_weight * word_evidence(counts, clusters, count)
        return self._once(markers, count, Slice(self.progress, 1, 2))

    def _once(self, beside_meaning: np.ndarray, count: int, progress: Progress) -> np.ndarray:
        vectors = directions(np.hstack([self.meaning, beside_meaning], dtype=np.float32))
        # In a small file, the full reach would average every topic into every other.
        per_topic = len(vectors) / count
        reach = min(int(self.settings["neighbours"]), len(vectors) - 1, max(1, int(per_topic / 3)))
        rounds = min(int(self.settings["smoothing"]), int(per_topic / 8))
        axes = principal_axes(vectors, max(SMOOTHED_DIMENSIONS, count))
        placed = torch.from_numpy(vectors).to(self.device)
        _, neighbours = nearest(placed, reach, progress)
        reduced = placed @ torch.from_numpy(axes).to(self.device)
        smoothed = unit(smooth(reduced, neighbours, rounds).cpu().numpy())
        seeds = (self.seed + 1000 * attempt for attempt in range(TRIES))
        tries = (smoothed @ cluster_centres(smoothed, count, seed).T for seed in seeds)
        return np.asarray(max(tries, key=lambda cosines: cosines.max(axis=1).sum()).argmax(axis=1))


def word_evidence(counts: sparse.csr_array, clusters: np.ndarray, topics: int) -> np.ndarray:
    """Texts x topics: p(cluster | word), summed over a text's words and capped at length one."""
    present = (counts > 0).astype(np.float32)
    together = (present.T @ membership(clusters, topics)).toarray()
    given_word = (together + UNSEEN_TEXTS / topics) / (together.sum(axis=1)[:, None] + UNSEEN_TEXTS)
    evidence = present @ given_word
    return np.asarray(evidence / np.maximum(np.linalg.norm(evidence, axis=1, keepdims=True), 1))


def cluster_centres(vectors: np.ndarray, count: int, seed: int) -> np.ndarray:
    """The centres of `count` clusters of unit vectors.

    Many fine clusters are merged by Ward's rule. Unlike a random start, that neither splits a
    large group nor overlooks a small one.
    """
    chosen = np.random.default_rng(seed).permutation(len(vectors))[: max(FINE_CLUSTERS, 2 * count)]
    fine, clusters = k_means(vectors, vectors[np.sort(chosen)], FINE_ROUNDS)
    sizes = np.bincount(clusters, minlength=len(fine))
    groups = weighted_ward(fine, sizes + 1e-3, count)
    merged = membership(groups, count).T @ (fine * sizes[:, None])
    return k_means(vectors, unit(merged), FINAL_ROUNDS)[0]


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


def join_most_alike(sums: np.ndarray, count: int) -> list[list[int]]:
    """Join clusters, given by the sums of their vectors, until `count` groups of them are left."""
    groups = [[cluster] for cluster in range(len(sums))]
    products = sums @ sums.T
    while len(groups) > count:
        lengths, pairs = np.sqrt(products.diagonal()), np.triu_indices(len(groups), 1)
        scale = np.outer(lengths, lengths)[pairs]
        best = np.where(scale > 0, products[pairs] / np.maximum(scale, 1e-9), 2).argmax()
        kept, joined = pairs[0][best], pairs[1][best]  # an empty cluster goes first
        groups[kept] += groups.pop(joined)
        products[kept] += products[joined]
        products[:, kept] += products[:, joined]
        products = np.delete(np.delete(products, joined, axis=0), joined, axis=1)
    return groups


def purity(meaning: np.ndarray, clusters: np.ndarray) -> float:
    """The share of texts' neighbours in their own cluster. Several subjects in a text lower it."""
    asked = evenly(np.arange(len(meaning)), TEXTS_ASKED)
    count, shares = min(NEIGHBOURS_ASKED, len(meaning) - 1), []
    for rows in np.array_split(asked, 1 + len(asked) // 200):
        cosines = torch.from_numpy(meaning[rows] @ meaning.T)
        cosines[np.arange(len(rows)), rows] = -torch.inf
        shares.append(clusters[cosines.topk(count).indices.numpy()] == clusters[rows, None])
    return float(np.concatenate(shares).mean())
