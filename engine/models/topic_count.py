"""A number of topics for those who have none in mind."""

import math

import numpy as np

from pith.engine.models.features import principal_axes, unit
from pith.engine.models.result import Corpus

SAMPLE = 2000
MOST_TOPICS = 250
STEP = 1.2  # from one candidate count to the next
DIMENSIONS = 64
LEXICAL_DIMENSIONS = 16  # of the corpus encoder; on its later axes every common word is a group
TEXTS_A_TOPIC = 8
COST_OF_MORE = 0.03  # the silhouette that e times as many topics must add
CLEAR = 0.3  # a silhouette that shows real groups, however few


def suggest_topic_count(
    corpus: Corpus, seed: int, granularity: float = 1.0, *, lexical: bool = False
) -> int:
    """The count at which a sample of the texts falls most cleanly into groups.

    `granularity` scales the answer: 2 gives twice as many. `lexical` says that the embeddings
    come from word counts.
    """
    texts = len(corpus)
    dimensions = LEXICAL_DIMENSIONS if lexical else DIMENSIONS
    count = texts / 4 if texts < 20 else _cleanest_count(corpus.embeddings, dimensions, seed)
    return max(1, min(round(count * granularity), texts // 2, MOST_TOPICS))


def clarity(corpus: Corpus, count: int, seed: int) -> float:
    """How cleanly a sample of the texts falls into this many groups: their silhouette."""
    vectors = _sample(corpus.embeddings, DIMENSIONS, seed)
    return silhouette(vectors, _groupings(vectors, np.array([count]))[0])


def _sample(embeddings: np.ndarray, dimensions: int, seed: int) -> np.ndarray:
    sample = embeddings[np.random.default_rng(seed % 2**32).permutation(len(embeddings))[:SAMPLE]]
    centred = sample - sample.mean(axis=0)
    return unit(centred @ principal_axes(centred, dimensions))


def _cleanest_count(embeddings: np.ndarray, dimensions: int, seed: int) -> int:
    texts, vectors = len(embeddings), _sample(embeddings, dimensions, seed)
    most = min(max(texts / TEXTS_A_TOPIC, math.sqrt(texts)), 150)
    counts = np.unique((most / STEP ** np.arange(30)).round().clip(2).astype(int))
    scores = np.array([silhouette(vectors, groups) for groups in _groupings(vectors, counts)])
    # Texts without clear groups still need enough topics to be worth reading.
    allowed = (counts >= min(1.5 * math.log(texts), counts[-1])) | (scores >= CLEAR)
    return int(counts[np.where(allowed, scores - COST_OF_MORE * np.log(counts), -np.inf).argmax()])


def _groupings(vectors: np.ndarray, counts: np.ndarray) -> list[np.ndarray]:
    """For each count: Ward's clusters of the texts' neighbourhoods, then two rounds of k-means."""
    from scipy.cluster.hierarchy import fcluster, ward
    from scipy.spatial.distance import squareform

    reach = 5 if len(vectors) > 200 else 2
    nearest = np.argpartition(-(vectors @ vectors.T), reach - 1, axis=1)[:, :reach]
    smoothed = unit(vectors[nearest].sum(axis=1))
    tree = ward(np.sqrt(np.maximum(2 - 2 * squareform(smoothed @ smoothed.T, checks=False), 0)))
    groupings = []
    for count in counts:
        groups = fcluster(tree, count, criterion="maxclust") - 1
        for _ in range(2):
            groups = (vectors @ unit(_members(groups).T @ vectors).T).argmax(axis=1)
        groupings.append(groups)
    return groupings


def silhouette(vectors: np.ndarray, groups: np.ndarray) -> float:
    """The mean silhouette of unit vectors by cosine distance, without a texts x texts matrix."""
    members = _members(groups)
    if members.shape[1] < 2:
        return 0.0
    sizes, sums = members.sum(axis=0), vectors @ (vectors.T @ members)
    others = members @ sizes - 1
    within = 1 - ((sums * members).sum(axis=1) - 1) / np.maximum(others, 1)
    between = 1 - np.where(members > 0, -1, sums / sizes).max(axis=1)
    each = (between - within) / np.maximum(np.maximum(within, between), 1e-6)
    return float(np.where(others > 0, each, 0).mean())


def _members(groups: np.ndarray) -> np.ndarray:
    return np.asarray(groups[:, None] == np.unique(groups), np.float32)
