"""What is settled before training: how many topics to find, and a guide to them.

A guide gives each text's cosine to each wanted topic. It comes from the analyst's categories, or
from consolidating clusters when Pith chooses the number of topics.
"""

import math
from dataclasses import replace
from functools import partial
from statistics import median
from typing import NamedTuple

import numpy as np
import torch
from scipy.cluster.hierarchy import average, fcluster
from scipy.spatial.distance import pdist
from scipy.special import softmax

from pith.engine.models.context import (
    cluster_centres,
    membership,
    nearest,
    neighbourhood_similarity,
    smooth,
)
from pith.engine.models.devices import if_it_fits
from pith.engine.models.features import Projection, directions, principal_axes, tf_idf
from pith.engine.models.result import Corpus, Task
from pith.engine.vectors import evenly, ward_clusters

# The number of topics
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

# Whether texts fall into groups whole
NEIGHBOURS_ASKED, TEXTS_ASKED = 5, 2000

# Consolidation
SURPLUS = 1.75
DISTINCT = 0.2  # from this silhouette on, the clusters are real groups, and joining them does harm
WORDING = 1.25  # the weight of two clusters' words, beside their meaning
FEWEST_TEXTS_A_TOPIC = 100  # in a smaller file the surplus clusters would be stray texts

# Categories
FEW = 3
ROUNDS = 5
NEIGHBOURS = 10
SMOOTHING = 3
SHARPNESS = 25.0
ANCHOR = 0.25  # the weight that a category's own description keeps
MENTION = 0.25  # what a category's keyword adds to a text's cosine with it
RELATED = 0.15  # below this cosine, a cluster of texts has nothing to do with a category
CLAIMED = 0.85  # of a category's cosine with its closest cluster, for another to be its too
PRESENT = 0.5  # of the usual fit of a category to its texts; below it, it does not learn from them


def suggest_topic_count(
    corpus: Corpus, seed: int, granularity: float = 1.0, *, lexical: bool = False
) -> int:
    """The count at which a sample of the texts falls most cleanly into groups.

    `granularity` scales the answer: 2 gives twice as many. `lexical` says that the embeddings
    come from word counts.
    """
    texts = len(corpus)
    dimensions = LEXICAL_DIMENSIONS if lexical else DIMENSIONS
    counts = (_cleanest_count(corpus.embeddings, dimensions, own) for own in _seeds(texts, seed))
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
    kinds = median(_kinds(corpus.embeddings, count, own) for own in _seeds(texts, seed))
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


def purity(meaning: np.ndarray, clusters: np.ndarray) -> float:
    """The share of texts' neighbours in their own cluster. Several themes in a text lower it."""
    asked = evenly(np.arange(len(meaning)), TEXTS_ASKED)
    count, shares = min(NEIGHBOURS_ASKED, len(meaning) - 1), []
    for rows in np.array_split(asked, 1 + len(asked) // 200):
        cosines = torch.from_numpy(meaning[rows] @ meaning.T)
        cosines[np.arange(len(rows)), rows] = -torch.inf
        shares.append(clusters[cosines.topk(count).indices.numpy()] == clusters[rows, None])
    return float(np.concatenate(shares).mean())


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
    groupings = []
    for groups in ward_clusters(smoothed, counts):
        for _ in range(2):
            groups = (vectors @ directions(_members(groups).T @ vectors).T).argmax(axis=1)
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


def consolidated_guide(task: Task) -> np.ndarray | None:
    """Texts x topics, to keep large themes whole. None where the model's own clusters will do.

    Clusters tend to equal sizes, so a theme with a fifth of the texts would be cut up by wording:
    "lamp", "lantern", "street light". Finding more clusters than wanted and joining the most alike,
    whatever their size, spends the topics on different things.
    """
    applies = task.settings.get("preset") == "context" and task.topics > 1
    if not applies or len(task.corpus) < FEWEST_TEXTS_A_TOPIC * task.topics:
        return None
    if clarity(task.corpus, task.topics, task.seed) >= DISTINCT:
        return None
    task.progress.stage("Finding neighbours")
    projection = Projection.with_context(task.corpus, task.seed)
    finer = replace(task, topics=round(SURPLUS * task.topics))
    similarity = clustered(finer, projection)
    members = membership(similarity.argmax(axis=1), finer.topics)
    sizes, words = members.sum(axis=0)[:, None], tf_idf(task.corpus.counts, projection.idf)
    meaning = directions(members.T @ projection.meaning(task.corpus))
    # By meaning alone, all clusters of very short texts look alike.
    wording = directions((members.T @ words).toarray() - sizes * words.mean(axis=0))
    groups = join_most_alike(sizes * np.hstack([meaning, WORDING * wording]), task.topics)
    return np.stack([similarity[:, group].max(axis=1) for group in groups], axis=1)


def clustered(task: Task, projection: Projection) -> np.ndarray:
    """`neighbourhood_similarity`, on the CPU if the GPU has no room for it."""
    if task.device != "cpu":
        found = if_it_fits(partial(neighbourhood_similarity, task, projection))
        if found is not None:
            return found
        task.progress.note("The GPU ran out of memory, so the CPU found the neighbours.")
    return neighbourhood_similarity(replace(task, device="cpu"), projection)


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


class Guide(NamedTuple):
    similarity: np.ndarray  # texts x (categories, then further topics)
    rows: np.ndarray  # the texts to train on


def guide_by_categories(
    corpus: Corpus,
    descriptions: np.ndarray,
    mentions: np.ndarray,
    *,
    clusters: int,
    further: int | None,
    seed: int,
) -> Guide:
    """Share the texts out among the categories, and further topics for what those leave over.

    A name alone is a rough guide. Each category therefore draws in the texts nearest to it, learns
    from their meaning, and draws again, with the name as an anchor.

    `descriptions` are the categories' embeddings, and `mentions` (texts x categories, 0 to 1) says
    how far a text names each. `further` None keeps as many further topics as there are unclaimed
    clusters; 0 keeps none, and leaves their texts out of training, so that they turn out uncertain.
    """
    middle = corpus.embeddings.mean(axis=0)
    meaning, wanted = directions(corpus.embeddings - middle), centred_names(descriptions, middle)
    per_topic = len(corpus) / clusters
    count = min(NEIGHBOURS, max(1, int(per_topic / 3)), len(corpus) - 1)
    neighbours = nearest(torch.from_numpy(meaning), count)[1]
    rounds = min(SMOOTHING, int(per_topic / 8))

    def smoothed(rows: np.ndarray) -> np.ndarray:
        return smooth(torch.tensor(rows, dtype=torch.float32), neighbours, rounds).numpy()

    named = meaning @ wanted.T + MENTION * mentions
    centres = cluster_centres(directions(smoothed(meaning)), clusters, seed)
    claims = _claims(meaning, centres, wanted, mentions)
    # Kept to the list, only texts far from every category are left over. Otherwise so is any
    # cluster that is not among some category's closest.
    best = claims.max(axis=0)
    needed = np.maximum(RELATED, 0 if further == 0 else CLAIMED * best)
    held = (claims - needed).max(axis=1)
    free = np.argsort(held, kind="stable")[: further or int((held < 0).sum())]
    anchors = np.hstack([named, meaning @ centres[free].T * _scale(named)])

    similarity, anchor = anchors, None
    for _ in range(ROUNDS):
        shares = smoothed(softmax(SHARPNESS * similarity, axis=1))
        if anchor is None:
            anchor = _anchor_weights(shares, anchors, len(wanted))
        similarity = anchor * anchors + (1 - anchor) * (meaning @ directions(shares.T @ meaning).T)
    similarity = (similarity + smoothed(similarity)) / 2
    if further != 0:
        return Guide(similarity, np.arange(len(corpus)))
    rows = np.flatnonzero(similarity.argmax(axis=1) < len(wanted))
    return Guide(similarity[rows, : len(wanted)], rows)


def centred_names(descriptions: np.ndarray, middle: np.ndarray) -> np.ndarray:
    """Names share a manner that texts lack; the more there are, the better their mean shows it."""
    manner = (descriptions.sum(axis=0) + FEW * middle) / (len(descriptions) + FEW)
    return directions(descriptions - manner)


def _claims(
    meaning: np.ndarray, centres: np.ndarray, wanted: np.ndarray, mentions: np.ndarray
) -> np.ndarray:
    """Clusters x categories: how close each is to each."""
    members = np.eye(len(centres), dtype=np.float32)[(meaning @ centres.T).argmax(axis=1)]
    mentioned = members.T @ mentions / np.maximum(members.sum(axis=0), 1)[:, None]
    return np.asarray(centres @ wanted.T + MENTION * mentioned)


def _scale(named: np.ndarray) -> float:
    """A name fits its texts less closely than a cluster's centre does; this evens the contest."""
    return float(np.clip(np.quantile(named.max(axis=1), 0.9), 0.5, 1))


def _anchor_weights(shares: np.ndarray, anchors: np.ndarray, categories: int) -> np.ndarray:
    """A category that nobody wrote about keeps to its name, or it would drift to what is near."""
    fit = (shares * anchors).sum(axis=0) / np.maximum(shares.sum(axis=0), 1e-9)
    return np.where(fit >= PRESENT * np.median(fit[:categories]), ANCHOR, 1).astype(np.float32)
