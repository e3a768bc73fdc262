"""The answers without a topic, in groups that one decision can code."""

import numpy as np

from pith.engine.coding.predictions import Predictions
from pith.engine.review.choosing import distinct
from pith.engine.vectors import evenly, unit

ALIKE = 0.5  # the least mean cosine between two groups' answers, for them to be one
COMPARED = 2000  # different answers: the most repeated, and some from all over
MOST_IN_GROUP = 40  # different answers, since each is to be read


def groups(predictions: Predictions, rows: np.ndarray, count: int) -> list[np.ndarray]:
    """The `count` largest among some rows. Each has one row for every different answer, the most
    typical first.
    """
    firsts, copies = distinct(predictions.hashes, rows)
    order = np.argsort(-copies, kind="stable")
    repeated = min(int((copies > 1).sum()), COMPARED // 2)
    order = np.hstack([order[:repeated], evenly(order[repeated:], COMPARED - repeated)])
    firsts, copies = firsts[order], copies[order]
    vectors = unit(predictions.whole.vectors[firsts])
    labels, found = _clusters(vectors), []
    for label in np.unique(labels):
        members = np.flatnonzero(labels == label)
        fit = vectors[members] @ (copies[members] @ vectors[members])
        found.append(members[np.argsort(-fit, kind="stable")][:MOST_IN_GROUP])
    found.sort(key=lambda members: (-copies[members].sum(), members.min()))
    return [firsts[members] for members in found[:count]]


def _clusters(vectors: np.ndarray) -> np.ndarray:
    from scipy.cluster.hierarchy import fcluster, linkage  # slow to import

    if len(vectors) < 2:
        return np.zeros(len(vectors), np.int64)
    distances = (1 - vectors @ vectors.T)[np.triu_indices(len(vectors), 1)].clip(0)
    return np.asarray(fcluster(linkage(distances, "average"), 1 - ALIKE, "distance"))
