"""Whether topics recur: when a resample of the texts is grouped afresh, and in another run.

The first is the cluster-wise Jaccard stability of Hennig (2007), with subsamples.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from pith.engine.coding import Coding, evidence
from pith.engine.coding.predictions import Predictions, Status
from pith.engine.topics.words import Word
from pith.engine.vectors import NONE, group_centres, unit, ward_groups

RESAMPLES = 5
KEPT = 0.8  # the share of the sample in each resample
TEXTS_A_TOPIC, FEWEST_TEXTS, MOST_TEXTS = 20, 800, 1500
NEIGHBOURS = 5
LEAST_SIZE = 3  # in a resample, for a topic to be judged

CLOSE = 0.5  # the overlap from which two topics count as the same


@dataclass(frozen=True)
class Regroupings:
    """Made once for a coding; edits change only the topics that they are compared with."""

    spans: np.ndarray
    groups: np.ndarray  # resamples x spans; NONE where a span was left out


def regroup(predictions: Predictions, unedited: Coding) -> Regroupings:
    random, topics = np.random.default_rng(0), len(unedited.topics)
    size = int(np.clip(TEXTS_A_TOPIC * topics, FEWEST_TEXTS, MOST_TEXTS))
    spans = random.permutation(np.unique(evidence(predictions, unedited)[0]))[: 2 * size]
    spans = spans[sorted(_distinct(predictions.span_vectors(spans)))][:size]
    vectors = unit(predictions.span_vectors(spans))
    groups = np.full((RESAMPLES, len(spans)), NONE)
    for resample in groups:
        kept = random.permutation(len(spans))[: round(KEPT * len(spans))]
        if len(kept):
            resample[kept] = _grouped(vectors[kept], topics)
    return Regroupings(spans, groups)


def stability(regroupings: Regroupings, coding: Coding) -> np.ndarray:
    """For each topic, its mean overlap with the most alike fresh group; NaN if it is too small."""
    main = np.where(coding.status == Status.CODED, coding.main, NONE)
    topic_of = np.hstack([main, coding.part_topic])[regroupings.spans]
    total, times = np.zeros((2, len(coding.topics)))
    for groups in regroupings.groups:
        kept = (groups != NONE) & (topic_of != NONE)
        both = np.zeros((len(coding.topics), groups.max(initial=0) + 1))
        np.add.at(both, (topic_of[kept], groups[kept]), 1)
        sizes = both.sum(axis=1)
        jaccard = both / np.maximum(sizes[:, None] + both.sum(axis=0) - both, 1)
        total += jaccard.max(axis=1) * (sizes >= LEAST_SIZE)
        times += sizes >= LEAST_SIZE
    return np.where(times > 0, total / np.maximum(times, 1), np.nan)


def _distinct(vectors: np.ndarray) -> list[int]:
    return list({vector.tobytes(): index for index, vector in enumerate(vectors)}.values())


def _grouped(vectors: np.ndarray, count: int) -> np.ndarray:
    """A cheap likeness of training: average each text with its nearest, then cluster."""
    vectors = unit(vectors - vectors.mean(axis=0))
    reach = int(np.clip(len(vectors) // (3 * count), 1, NEIGHBOURS))
    nearest = np.argpartition(-(vectors @ vectors.T), reach - 1, axis=1)[:, :reach]
    smoothed = unit(vectors[nearest].sum(axis=1))
    centres = group_centres(smoothed, ward_groups(smoothed, count))
    return np.asarray((smoothed @ centres.T).argmax(axis=1))


def overlap(one: sparse.csr_array, other: sparse.csr_array) -> np.ndarray:
    """Dice's coefficient between the columns of two 0/1 matrices with the same rows."""
    shared = (one.T.tocsr() @ other).toarray().astype(np.float64)
    sizes = one.sum(axis=0)[:, None] + other.sum(axis=0)[None, :]
    return np.asarray(2 * shared / np.maximum(sizes, 1))


def word_overlap(one: Sequence[Sequence[Word]], other: Sequence[Sequence[Word]]) -> np.ndarray:
    """The overlap of topics' top words, for runs that have no texts in common."""
    places: dict[str, int] = {}
    topics = [*one, *other]
    listed = [[places.setdefault(w.text, len(places)) for w in ws if w.weight] for ws in topics]
    holds = np.zeros((len(places), len(topics)), np.float32)
    for topic, words in enumerate(listed):
        holds[words, topic] = 1
    return overlap(sparse.csr_array(holds[:, : len(one)]), sparse.csr_array(holds[:, len(one) :]))


def counterparts(overlaps: np.ndarray, topics: np.ndarray, most: int) -> np.ndarray:
    """The columns to show beside some rows: each row's best, then what else overlaps most."""
    best = overlaps[topics].argmax(axis=1)
    rest = np.argsort(-overlaps[topics].max(axis=0), kind="stable")
    return np.array(list(dict.fromkeys([*best, *rest]))[:most])
