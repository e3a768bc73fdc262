"""Group vectors without a model, for edits and checks that must answer at once."""

import numpy as np

from pith.engine.text.vectors import unit

SAMPLE = 1500
ROUNDS = 3


def ward_groups(vectors: np.ndarray, count: int) -> np.ndarray:
    """Ward's clusters of unit vectors, numbered from 0. Fewer if some vectors are the same."""
    from scipy.cluster.hierarchy import fcluster, ward
    from scipy.spatial.distance import squareform

    if len(vectors) < 2:
        return np.zeros(len(vectors), np.int64)
    cosines = squareform(vectors @ vectors.T, checks=False)
    distances = np.sqrt(np.maximum(2 - 2 * cosines, 0)).round(2)
    return np.asarray(fcluster(ward(distances), count, criterion="maxclust") - 1)


def group_centres(vectors: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """The mean direction of each group that has a member, in the order of their numbers."""
    return unit((groups == np.unique(groups)[:, None]).astype(np.float32) @ vectors)


def find_centres(vectors: np.ndarray, count: int) -> np.ndarray:
    """Up to `count` centres, largest group first: Ward on a sample, then k-means on all."""
    sample = vectors[:: 1 + len(vectors) // SAMPLE]
    centres = group_centres(sample, ward_groups(sample, count))
    for _ in range(ROUNDS):
        centres = group_centres(vectors, (vectors @ centres.T).argmax(axis=1))
    sizes = np.bincount((vectors @ centres.T).argmax(axis=1), minlength=len(centres))
    return np.asarray(centres[np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]])
