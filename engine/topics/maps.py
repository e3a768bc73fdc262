"""Two maps of a coding: its texts, and its topics among their words.

Points are laid out once. What depends on the codebook is read off them afresh after each edit.
"""

import warnings
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import NamedTuple

import numpy as np
from safetensors.numpy import load, save

from pith.engine.coding import Coding
from pith.engine.coding.predictions import Predictions, Status
from pith.engine.models.result import Topics
from pith.engine.topics.words import TOP, Word
from pith.engine.vectors import evenly, find_centres, unit

# Takes unit vectors, and how many of the first of them may serve as neighbours; gives points.
Flatten = Callable[[np.ndarray, int], np.ndarray]

MOST_TEXTS = 20_000
NEAREST_WORDS = 3  # by which a word is placed that became a top word after the map was made
NEAREST, FURTHEST = 0.2, 0.55  # a word from its centroid, where centroids are one apart
LEAN = 0.1  # the rise in cosine that makes another topic draw a word e times as much

LANDMARKS = 80
SAMPLE = 3000  # vectors that the landmarks are found from
LANDMARK_NEIGHBOURS = 12  # of a landmark
STEPS = 250
SOFTNESS = 0.05  # the drop in cosine over which a landmark's pull falls to 1/e
REACH, SPREAD = 3.0, 0.35  # in units of the usual gap between landmarks

NEIGHBOURS = 15
EPOCHS = 200
FEWEST_POINTS = 8  # with fewer, there are no neighbourhoods to keep
SPACING = 0.3  # UMAP's min_dist: wide enough to tell words and points apart


@dataclass(frozen=True)
class Layout:
    rows: np.ndarray
    row_points: np.ndarray
    words: np.ndarray  # positions in the run's vocabulary, ascending
    word_points: np.ndarray
    centroid_points: np.ndarray  # the run's topics x components x 2

    def to_bytes(self) -> bytes:
        return save({name: np.ascontiguousarray(array) for name, array in vars(self).items()})

    @classmethod
    def from_bytes(cls, data: bytes) -> "Layout":
        return cls(**load(data))


class Placed(NamedTuple):
    """A topic on the map of words."""

    words: list[Word]
    word_points: np.ndarray
    centroids: np.ndarray  # components x 2
    weights: np.ndarray  # of the components, summing to one
    by_model: bool  # or else, after a split or for an added topic, put amid its words

    @property
    def middle(self) -> np.ndarray:
        """The centroid that lies nearest to most of the weight."""
        distances = np.linalg.norm(self.centroids[:, None] - self.centroids, axis=2)
        return np.asarray(self.centroids[(np.sqrt(distances) @ self.weights).argmin()])


def lay_out_texts(predictions: Predictions, flatten: Flatten) -> tuple[np.ndarray, np.ndarray]:
    """Every answer, or a random MOST_TEXTS of them, and their points. Copies share a point."""
    answers = np.flatnonzero(predictions.status == Status.CODED)
    rows = np.sort(np.random.default_rng(0).permutation(answers)[:MOST_TEXTS])
    vectors, copy_of = np.unique(predictions.whole.vectors[rows], axis=0, return_inverse=True)
    return rows, flatten(unit(vectors), len(vectors))[copy_of]


def lay_out_topics(
    topics: Topics, words: Sequence[Sequence[Word]], flatten: Flatten
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The top words, their points, and the points of the centroids.

    Like topics lie side by side, each with room of its own. Flattened together with them, a
    topic's words would scatter, since a plane has too few directions. So each word is put beside
    the topic that ranks it best, the nearer the closer the model has the two.
    """
    centroids, weights = centroid_vectors(topics), topics.component_weights
    middles = unit(
        centroids.mean(axis=1) if weights is None else (weights[:, None] @ centroids)[:, 0]
    )
    places = spread_out(flatten(middles, len(middles)))
    lists = [[word.position for word in top] for top in words]
    lists = lists if len(lists) == len(middles) else [[] for _ in middles]
    owner: dict[int, int] = {}
    for ranked in (lists, _leading_words(topics).tolist()):
        for _, topic, word in sorted(
            (r, k, w) for k, top in enumerate(ranked) for r, w in enumerate(top)
        ):
            owner.setdefault(word, topic)
    chosen = np.array(sorted(owner), np.int64)
    of_word = np.array([owner[word] for word in chosen.tolist()], np.int64)
    word_points = _around(unit(topics.word_space[chosen]), of_word, middles, places)
    if centroids.shape[1] == 1:
        return chosen, word_points, places[:, None]
    of_component = np.repeat(np.arange(len(middles)), centroids.shape[1])
    points = _around(unit(np.concatenate(centroids)), of_component, middles, places, nearest=0)
    return chosen, word_points, points.reshape(len(middles), -1, 2)


def spread_out(points: np.ndarray) -> np.ndarray:
    """Push points about one unit apart, in a square that fits them."""
    side = np.sqrt(len(points))
    ranks = points.argsort(axis=0, kind="stable").argsort(axis=0, kind="stable")
    places = side * (ranks + 0.5) / len(points)
    for _ in range(STEPS):
        apart = places[:, None] - places
        distances = np.linalg.norm(apart, axis=2, keepdims=True) + 1e-6
        pushes = (apart / distances * (1 - distances).clip(0)).sum(axis=1)
        places = (places + 0.3 * pushes).clip(0, side)
    return np.asarray(places, np.float32)


def _around(
    vectors: np.ndarray,
    topic: np.ndarray,
    middles: np.ndarray,
    places: np.ndarray,
    nearest: float = NEAREST,
) -> np.ndarray:
    """Points about their topics' places, each on the side of the other topics that it is like."""
    cosines = vectors @ middles.T
    pulls = np.exp(cosines / LEAN)
    lean = pulls @ places - pulls.sum(axis=1)[:, None] * places[topic]
    angles = np.arctan2(lean[:, 1], lean[:, 0])
    for members in (np.flatnonzero(topic == k) for k in np.unique(topic)):  # evenly, in that order
        order = members[np.argsort(angles[members])]
        even = 2 * np.pi * np.arange(len(members)) / len(members)
        angles[order] = even + np.angle(np.exp(1j * (angles[order] - even)).sum())
    distance = (1 - cosines[np.arange(len(topic)), topic]).clip(0, 1)
    radii = nearest + (FURTHEST - nearest) * distance
    sides = np.column_stack([np.cos(angles), np.sin(angles)])
    return np.asarray(places[topic] + radii[:, None] * sides, np.float32)


def centroid_vectors(topics: Topics) -> np.ndarray:
    """The Gaussians' means; without any, the weighted mean of each topic's leading words."""
    if topics.centroids is not None:
        return topics.centroids
    leading = _leading_words(topics)
    weights = np.take_along_axis(topics.dictionary, leading, axis=1)
    weights = weights / np.maximum(weights.sum(axis=1, keepdims=True), 1e-30)
    return np.asarray(weights[:, None] @ topics.word_space[leading])


def place_topics(
    layout: Layout, topics: Topics, coding: Coding, words: Sequence[Sequence[Word]]
) -> list[Placed]:
    """Each of a coding's topics. A merged one keeps the centroids of all it was merged from."""
    heirs = Counter(
        source for topic in (*coding.topics, *coding.hidden) for source in topic.outputs
    )
    mixture = topics.component_weights
    mixture = np.ones(layout.centroid_points.shape[:2]) if mixture is None else mixture
    mapped, placed = unit(topics.word_space[layout.words]), []
    for topic, top in zip(coding.topics, words, strict=True):
        shown = [word for word in top if word.weight] or list(top)
        points = np.array([_word_point(layout, topics, mapped, word.position) for word in shown])
        sources = list(topic.outputs)
        if sources and all(heirs[source] == 1 for source in sources):
            centroids = layout.centroid_points[sources].reshape(-1, 2)
            placed.append(
                Placed(shown, points, centroids, mixture[sources].ravel() / len(sources), True)
            )
        else:
            middle = np.average(points, axis=0, weights=[word.weight or 1 for word in shown])
            placed.append(Placed(shown, points, middle[None], np.ones(1), False))
    return placed


def thickest(points: np.ndarray) -> np.ndarray:
    """Where points lie closest together. Their mean may fall in the gap between two clouds."""
    some = evenly(points, 100)
    distances = np.sort(np.linalg.norm(some[:, None] - some, axis=2), axis=1)
    return np.asarray(some[distances[:, : len(some) // 2 + 1].sum(axis=1).argmin()])


def first_free(
    centres: Sequence[np.ndarray], sizes: np.ndarray, needed: np.ndarray
) -> list[int | None]:
    """For each box, the first of its possible `centres` at which it covers no earlier box.

    Where there is none it gets None, unless it is `needed`: then the one that covers least.
    """
    taken, taken_sizes = np.zeros((0, 2)), np.zeros((0, 2))
    choices: list[int | None] = []
    for options, size, is_needed in zip(centres, sizes, needed, strict=True):
        overlaps = ((taken_sizes + size) / 2 - np.abs(options[:, None] - taken)).clip(0)
        covered = overlaps.prod(axis=2).sum(axis=1)
        best = int(covered.argmin())
        choices.append(best if is_needed or not covered[best] else None)
        if choices[-1] is not None:
            taken, taken_sizes = np.vstack([taken, options[best]]), np.vstack([taken_sizes, size])
    return choices


def _leading_words(topics: Topics) -> np.ndarray:
    return np.argsort(-topics.dictionary, axis=1, kind="stable")[:, :TOP]


def _word_point(layout: Layout, topics: Topics, mapped: np.ndarray, word: int) -> np.ndarray:
    index = int(np.searchsorted(layout.words, word))
    if index < len(layout.words) and layout.words[index] == word:
        return np.asarray(layout.word_points[index])
    nearest = np.argsort(-(mapped @ topics.word_space[word]))[:NEAREST_WORDS]
    pull = 0.3 ** np.arange(len(nearest))  # mostly the nearest: the others may lie far from it
    return np.asarray(np.average(layout.word_points[nearest], axis=0, weights=pull))


def quick_plane(vectors: np.ndarray, anchors: int) -> np.ndarray:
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
    wanted = others * np.exp(-3 * ranks / min(LANDMARK_NEIGHBOURS, count / 3))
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


def umap_plane(vectors: np.ndarray, anchors: int) -> np.ndarray:
    """Points in the plane for unit vectors, each near its neighbours among the first `anchors`."""
    start = principal_plane(vectors)
    if anchors < FEWEST_POINTS:
        return start
    umap = import_module("umap")  # compiles for a minute the first time, so only if it is needed
    nearest, distances = _neighbours(vectors, anchors)
    layout = umap.UMAP(
        n_neighbors=nearest.shape[1],
        precomputed_knn=(nearest, distances),
        min_dist=SPACING,
        n_epochs=EPOCHS,
        init=start,
        random_state=0,
        n_jobs=1,
        compatibility_layout=True,
    )
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "precomputed_knn")  # that it cannot place new points
        return np.asarray(layout.fit_transform(vectors), np.float32)


def _neighbours(vectors: np.ndarray, anchors: int) -> tuple[np.ndarray, np.ndarray]:
    """Each point itself, then its nearest. At this size an exact search takes only seconds."""
    from sklearn.neighbors import NearestNeighbors  # the web process never needs it

    search = NearestNeighbors(n_neighbors=min(NEIGHBOURS, anchors - 1) - 1, algorithm="brute")
    found = [search.fit(vectors[:anchors]).kneighbors()]
    if anchors < len(vectors):
        found.append(search.kneighbors(vectors[anchors:]))
    distances, nearest = map(np.concatenate, zip(*found, strict=True))
    return (
        np.column_stack([np.arange(len(vectors)), nearest]).astype(np.int32),
        np.column_stack([np.zeros(len(vectors)), distances]).astype(np.float32),
    )
