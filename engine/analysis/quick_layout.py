"""A map in a fraction of a second, to show until UMAP's is ready.

A few dozen k-means centres are laid out by t-SNE, and every point is put among those that it
resembles. NumPy does all of it: importing scikit-learn's t-SNE would take longer than the layout.
"""

import numpy as np

from pith.engine.analysis.clusters import find_centres
from pith.engine.analysis.phrases import evenly

LANDMARKS = 80
SAMPLE = 3000  # vectors that the landmarks are found from
NEIGHBOURS = 12  # of a landmark
STEPS = 250
SOFTNESS = 0.05  # the drop in cosine over which a landmark's pull falls to 1/e
REACH, SPREAD = 3.0, 0.35  # in units of the usual gap between landmarks


def flatten(vectors: np.ndarray, anchors: int) -> np.ndarray:
    """Points in the plane for unit vectors, each near the like ones among the first `anchors`."""
    count = min(LANDMARKS, anchors // 2)
    landmarks = find_centres(evenly(vectors[:anchors], SAMPLE), count) if count > 2 else vectors[:0]
    if len(landmarks) < 3:
        return principal_plane(vectors)
    places = _t_sne(landmarks)
    distances = np.linalg.norm(places[:, None] - places, axis=2)
    gap = np.median(np.sort(distances, axis=1)[:, 1]) or 1.0
    cosines = vectors @ landmarks.T
    nearest = cosines.argmax(axis=1)
    # Only landmarks that lie near the best one pull, or points would fill the gaps between groups.
    pull = np.exp((cosines - 1) / SOFTNESS - (distances[nearest] / (REACH * gap)) ** 2)
    rest = principal_plane(vectors - landmarks[nearest])
    among = pull @ places / pull.sum(axis=1, keepdims=True)
    return np.asarray(among + SPREAD * gap * rest / rest.std(), np.float32)


def principal_plane(vectors: np.ndarray) -> np.ndarray:
    """With a little noise, so that even identical vectors span a plane."""
    points = np.random.default_rng(0).normal(0, 1e-3, (len(vectors), 2))
    if len(vectors) > 1:
        centred = vectors - vectors.mean(axis=0)
        axes = np.linalg.eigh(centred.T @ centred)[1][:, :-3:-1]
        points[:, : axes.shape[1]] += centred @ axes
    return points.astype(np.float32)


def _t_sne(vectors: np.ndarray) -> np.ndarray:
    """Exact t-SNE, with affinities that fall off with a neighbour's rank."""
    count = len(vectors)
    ranks = (-vectors @ vectors.T).argsort(axis=1).argsort(axis=1)
    others = ~np.eye(count, dtype=bool)
    wanted = others * np.exp(-3 * ranks / min(NEIGHBOURS, count / 3))
    wanted = (wanted + wanted.T) / (2 * wanted.sum())
    places = principal_plane(vectors).astype(np.float64)
    velocity = np.zeros_like(places)
    for _ in range(STEPS):
        apart = places[:, None] - places
        kernel = others / (1 + (apart**2).sum(axis=2))
        force = (wanted - kernel / kernel.sum()) * kernel
        velocity = 0.8 * velocity - count * (force[:, :, None] * apart).sum(axis=1)
        places += velocity
    return places
