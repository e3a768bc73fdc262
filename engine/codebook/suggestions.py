"""The pieces into which a topic could be split."""

from typing import NamedTuple

import numpy as np

from pith.engine.codebook.rules import Vector
from pith.engine.coding import Coding, evidence
from pith.engine.coding.predictions import Predictions
from pith.engine.vectors import exact_cosines, find_centres, to_bytes, unit

MOST_TEXTS = 5000  # of a topic; evenly spaced ones stand for more


class Cluster(NamedTuple):
    centre: np.ndarray
    spans: np.ndarray


def as_vector(direction: np.ndarray) -> Vector:
    return tuple(to_bytes(direction).tolist())


def pieces(predictions: Predictions, coding: Coding, column: int, count: int) -> list[Cluster]:
    """Up to `count` groups within a topic."""
    spans, columns = evidence(predictions, coding)
    spans = spans[columns == column]
    spans = spans[:: 1 + len(spans) // MOST_TEXTS]
    spans = spans[predictions.span_vectors(spans).any(axis=1)]
    if not len(spans):
        return []
    vectors = predictions.span_vectors(spans)
    centres = find_centres(unit(vectors), count)
    nearest = exact_cosines(vectors, to_bytes(centres)).argmax(axis=1)
    return [Cluster(centres[k], spans[nearest == k]) for k in np.unique(nearest)]
