"""Context: what a text's neighbourhood says about its topic.

Texts are linked to their nearest neighbours, averaged over those links and clustered. This is
done twice. The first clusters show which words mark a topic, and the second search heeds them.
"""

from collections.abc import Callable

import numpy as np
import torch
from scipy import sparse
from torch.nn.functional import normalize

from pith.engine.models.features import Projection, principal_axes, unit
from pith.engine.models.kmeans import kmeans
from pith.engine.models.result import Task
from pith.engine.progress import Progress
from pith.engine.text.neighbours import nearest, smooth

# Few enough that the axes hold the words that divide the topics, and not the rest.
WORDING_AXES_PER_TOPIC = 1.5
SMOOTHED_DIMENSIONS = 96
UNSEEN_TEXTS = 10.0  # a word's evidence is diluted by this many imagined texts of no topic
EXPLAINED_SHARE = 0.9  # of a text's likeness to its cluster, which is taken out to leave the rest
REST_WEIGHT, NEIGHBOURHOOD_WEIGHT, MAIN_LEAD = 0.42, 0.6, 0.07


def neighbourhood_similarity(task: Task, projection: Projection) -> np.ndarray:
    """Texts x topics: how near each text is to each cluster, on the scale of a cosine."""
    corpus, marker_weight = task.corpus, float(task.settings["marker_weight"])
    meaning = projection.meaning(corpus)
    axes = max(8, round(WORDING_AXES_PER_TOPIC * task.topics))
    wording = float(task.settings["lexical_weight"]) * unit(projection.wording(corpus)[:, :axes])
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
    centres = unit(membership(clusters, topics).T @ vectors)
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
    vectors = unit(vectors).astype(np.float32, copy=False)
    # In a small file, the full reach would average every topic into every other.
    per_topic = len(vectors) / task.topics
    count = min(int(task.settings["neighbours"]), len(vectors) - 1, max(1, int(per_topic / 3)))
    rounds = min(int(task.settings["smoothing"]), int(per_topic / 8))
    axes = principal_axes(vectors, max(SMOOTHED_DIMENSIONS, task.topics))
    placed = torch.from_numpy(vectors).to(task.device)
    _, neighbours = nearest(placed, count, progress)
    reduced = placed @ torch.from_numpy(axes).to(task.device)
    smoothed = normalize(smooth(reduced, neighbours, rounds))
    return (smoothed @ kmeans(smoothed, task.topics, task.seed).T).cpu().numpy()


def cluster_centres(vectors: np.ndarray, count: int, seed: int) -> np.ndarray:
    """The centres of `count` clusters of unit vectors."""
    return kmeans(torch.tensor(vectors, dtype=torch.float32), count, seed).numpy()


class _Share(Progress):
    """Reports one part of a stage as its share of the whole."""

    def __init__(self, whole: Progress, place: Callable[[float], float]) -> None:
        self._whole, self._place = whole, place

    def advance(self, fraction: float) -> None:
        self._whole.advance(self._place(fraction))
