"""How many topics to find."""

import math
from statistics import median

import numpy as np
from scipy.cluster.hierarchy import average, fcluster
from scipy.spatial.distance import pdist

from pith.engine.models.corpus import Corpus
from pith.engine.models.features import directions, principal_axes
from pith.engine.vectors import group_centres, k_means, ward_clusters

SAMPLE, SAMPLES = 2000, 3  # one sample's count may be a third off
MOST_TOPICS = 250
STEP = 1.2  # from one candidate count to the next
DIMENSIONS = 64
LEXICAL_DIMENSIONS = 16  # of the corpus encoder; on its later axes every common word is a group
TEXTS_A_TOPIC = 8
COST_OF_MORE = 0.03  # the silhouette that e times as many topics must add
CLEAR = 0.3  # a silhouette that shows real groups, however few

# A model that reads words can tell more topics apart than the texts have groups.
FINER = 4.2  # times as many groups are tried
SAME_TEXTS = 0.7  # the cosine at which two of those hold the same kind of text
BLURRED = 0.8  # if the silhouette falls below this share of itself, the groups were the right ones
LEAST_MORE, TEXTS_A_FURTHER_TOPIC = 1.8, 120  # the limit is the higher of what these two allow
TEXTS_A_WORD_TOPIC, MOST_WIDENED = 26, 80


def suggest_topic_count(
    corpus: Corpus, seed: int, granularity: float = 1.0, *, lexical: bool = False
) -> int:
    """The count at which a sample of the texts falls most cleanly into groups.

    `granularity` scales the answer: 2 gives twice as many. `lexical` says that the embeddings
    come from word counts.
    """
    texts = len(corpus)
    dimensions = LEXICAL_DIMENSIONS if lexical else DIMENSIONS
    counts = (_cleanest_count(corpus.embeddings, dimensions, draw) for draw in _seeds(texts, seed))
    count = texts / 4 if texts < 20 else median(counts)
    return scaled_count(count, granularity, texts)


def scaled_count(count: float, granularity: float, texts: int) -> int:
    return max(1, min(round(count * granularity), texts // 2, MOST_TOPICS))


def count_for_words(corpus: Corpus, count: int, seed: int) -> int:
    """How many topics to find among the words, where the texts fall into `count` groups.

    As many as there are distinct kinds of text, so far as the file has texts for them.
    """
    texts = len(corpus)
    most = max(LEAST_MORE * count, texts / TEXTS_A_FURTHER_TOPIC)
    most = min(most, MOST_WIDENED, texts / TEXTS_A_WORD_TOPIC)
    if most <= count:
        return count
    kinds = median(_kinds(corpus.embeddings, count, draw) for draw in _seeds(texts, seed))
    return max(count, round(min(kinds, most)))


def _kinds(embeddings: np.ndarray, count: int, seed: int) -> int:
    """How many kinds of text a sample holds: finer groups, less those that are much alike."""
    vectors = _sample(embeddings, DIMENSIONS, seed)
    groups, finer = _groupings(vectors, np.array([count, round(FINER * count)]))
    if silhouette(vectors, finer) < BLURRED * silhouette(vectors, groups):
        return count
    centres = _members(finer).T @ embeddings[_sampled(len(embeddings), seed)]
    tree = average(pdist(centres + 1e-9, "cosine")) if len(centres) > 1 else None
    return count if tree is None else int(fcluster(tree, 1 - SAME_TEXTS, "distance").max())


def _seeds(texts: int, seed: int) -> range:
    return range(seed, seed + (SAMPLES if texts > SAMPLE else 1))


def clarity(corpus: Corpus, count: int, seed: int) -> float:
    """How cleanly a sample of the texts falls into this many groups: their silhouette."""
    vectors = _sample(corpus.embeddings, DIMENSIONS, seed)
    return silhouette(vectors, _groupings(vectors, np.array([count]))[0])


def _sampled(texts: int, seed: int) -> np.ndarray:
    return np.random.default_rng(seed % 2**32).permutation(texts)[:SAMPLE]


def _sample(embeddings: np.ndarray, dimensions: int, seed: int) -> np.ndarray:
    sample = embeddings[_sampled(len(embeddings), seed)]
    centred = sample - sample.mean(axis=0)
    return directions(centred @ principal_axes(centred, dimensions))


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
    reach = 5 if len(vectors) > 200 else 2
    closest = np.argpartition(-(vectors @ vectors.T), reach - 1, axis=1)[:, :reach]
    smoothed = directions(vectors[closest].sum(axis=1))
    starts = (group_centres(vectors, groups) for groups in ward_clusters(smoothed, counts))
    return [k_means(vectors, centres, 2)[1] for centres in starts]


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
