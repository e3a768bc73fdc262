"""A number of topics for those who have none in mind."""

import math

import numpy as np

from pith.engine.models.features import principal_axes, unit
from pith.engine.models.result import Corpus

SAMPLE = 2000
MOST_TOPICS = 250
CANDIDATES = 8
TOLERANCE = 0.95


def suggest_topic_count(corpus: Corpus, seed: int, granularity: float = 1.0) -> int:
    """The count at which a sample of the texts falls most cleanly into groups.

    The candidates grow with the corpus. `granularity` scales the answer: 2 gives twice as many.
    """
    texts = len(corpus)
    fewest, most = max(2.0, 1.3 * math.log(max(texts, 1))), min(1.2 * math.sqrt(texts), 150.0)
    count = texts / 4 if texts < 20 else _cleanest_count(corpus, fewest, most, seed)
    return max(1, min(round(count * granularity), texts // 2, MOST_TOPICS))


def _cleanest_count(corpus: Corpus, fewest: float, most: float, seed: int) -> int:
    from scipy.cluster.hierarchy import fcluster, ward
    from sklearn.metrics import pairwise_distances, silhouette_score

    rows = np.random.default_rng(seed % 2**32).permutation(len(corpus))[:SAMPLE]
    centred = corpus.embeddings[rows] - corpus.embeddings[rows].mean(axis=0)
    vectors = unit(centred @ principal_axes(centred, 48))
    tree, distances = ward(vectors), pairwise_distances(vectors)
    scores = {}
    for count in np.unique(np.geomspace(fewest, most, CANDIDATES).round().astype(int)):
        groups = fcluster(tree, count, criterion="maxclust")
        if groups.max() > 1:
            scores[int(count)] = max(0.0, silhouette_score(distances, groups, metric="precomputed"))
    # The silhouette is flat near its peak; of counts that are about as good, the least is kept.
    enough = TOLERANCE * max(scores.values(), default=0.0)
    return min((count for count, score in scores.items() if score >= enough), default=1)
