"""Which topics are close in meaning."""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from pith.engine.codebook import edits as e
from pith.engine.coding import Coding

ALIKE = 0.6  # the least cosine of two topics' centres, for a merge to be worth a look


class Pair(NamedTuple):
    larger: int  # columns of the coding
    smaller: int
    likeness: float


def related_topics(coding: Coding, column: int, count: int) -> list[tuple[int, float]]:
    """The other topics nearest in meaning, as (column, cosine)."""
    cosines = _centres(coding) @ coding.topics[column].centre
    others = [int(other) for other in np.argsort(-cosines, kind="stable") if other != column]
    return [(other, float(cosines[other])) for other in others[:count] if cosines[other] > 0]


def _centres(coding: Coding) -> np.ndarray:
    """“Other” is like nothing."""
    return np.array([topic.centre * (not topic.is_other) for topic in coding.topics])


def alike_pairs(coding: Coding, count: int, edits: Sequence[e.Edit] = ()) -> list[Pair]:
    """The closest topics, but for those that one of `edits` has split from each other."""
    centres = _centres(coding)[coding.ranking]
    cosines = np.triu(centres @ centres.T, 1)
    for sides in _split_sides(edits):
        side = np.array([sides.get(topic, 0) for topic in coding.ids[coding.ranking].tolist()])
        cosines[(side[:, None] != side) & (side[:, None] * side > 0)] = 0
    best = np.unravel_index(np.argsort(-cosines, axis=None, kind="stable")[:count], cosines.shape)
    return [
        Pair(coding.ranking[one], coding.ranking[other], float(cosines[one, other]))
        for one, other in zip(*best, strict=True)
        if cosines[one, other] >= ALIKE
    ]


def _split_sides(edits: Sequence[e.Edit]) -> list[dict[int, int]]:
    """For each split, by topic id: the piece that the topic is, or has since come of."""
    splits: list[dict[int, int]] = []
    for edit in edits:
        if isinstance(edit, e.Merge | e.Split):
            former = edit.others if isinstance(edit, e.Merge) else (edit.topic,)
            for sides, topic in product(splits, former):
                for heir in (edit.new_ids() or [edit.topic]) if topic in sides else ():
                    sides.setdefault(heir, sides[topic])
        if isinstance(edit, e.Split):
            splits.append({piece: piece for piece in edit.new_ids()})
    return splits
