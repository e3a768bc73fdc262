"""Edits that Pith can propose: merges, splits, new topics, and rows like the corrected ones."""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from pith.engine.codebook import edits as e
from pith.engine.coding import Coding, evidence
from pith.engine.coding.predictions import Predictions, Status
from pith.engine.vectors import exact_cosines, find_centres, to_bytes, unit

ALIKE = 0.6  # the least cosine of two topics' centres, for a merge to be worth a look
LEARNED_CLOSENESS = 0.6
MOST_EXAMPLES = 200
MOST_TEXTS = 5000  # of a topic or of the uncertain rows; evenly spaced ones stand for more
NEW_TOPIC_CLOSENESS = 0.55
NEW_TOPIC_COHESION = 0.33  # the mean cosine of its texts, each with all the others
FEWEST_IN_NEW_TOPIC = 2


class Pair(NamedTuple):
    larger: int  # columns of the coding
    smaller: int
    likeness: float


class Cluster(NamedTuple):
    centre: np.ndarray
    spans: np.ndarray


def as_vector(direction: np.ndarray) -> e.Vector:
    return tuple(to_bytes(direction).tolist())


def alike_pairs(coding: Coding, count: int, edits: Sequence[e.Edit] = ()) -> list[Pair]:
    """The closest topics, but for those that one of `edits` has split from each other."""
    centres = np.stack([coding.topics[column].centre for column in coding.ranking])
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


def pieces(predictions: Predictions, coding: Coding, column: int, count: int) -> list[Cluster]:
    """Up to `count` groups within a topic."""
    spans, columns = evidence(predictions, coding)
    return _clusters(predictions, spans[columns == column], count)


def uncertain_groups(predictions: Predictions, coding: Coding, most: int) -> list[Cluster]:
    """Groups of uncertain rows that are close enough to be a topic, largest first."""
    rows = for_review(coding)
    count = max(1, min(len(rows) // 2, round(1.5 * np.sqrt(len(rows))), 60))
    groups = []
    for centre, spans in _clusters(predictions, rows, count):
        close = spans[unit(predictions.span_vectors(spans)) @ centre >= NEW_TOPIC_CLOSENESS]
        vectors = unit(predictions.span_vectors(close))
        # Each against the others alone: any two texts are close to their own mean.
        apart = (unit(vectors.sum(axis=0) - vectors) * vectors).sum(axis=1)
        if len(close) >= FEWEST_IN_NEW_TOPIC and apart.mean() >= NEW_TOPIC_COHESION:
            groups.append(Cluster(unit(vectors.sum(axis=0)), close))
    return sorted(groups, key=lambda group: -len(group.spans))[:most]


def for_review(coding: Coding) -> np.ndarray:
    """The uncertain rows, nearest misses first, but for the reviewed and those of hidden topics."""
    rows = np.flatnonzero((coding.status == Status.UNCERTAIN) & ~coding.read)
    return np.asarray(rows[np.argsort(-coding.confidence[rows], kind="stable")])


def extensions(predictions: Predictions, coding: Coding, edits: Sequence[e.Edit]) -> list[e.Extend]:
    """For each topic that the analyst gave rows to, a rule for more rows like those."""
    proposed = []
    for how in ("move", "tag"):
        for column, taught in _taught(predictions, coding, _manual_topics(edits, how)).items():
            examples = tuple(
                map(tuple, predictions.whole.vectors[taught[-MOST_EXAMPLES:]].tolist())
            )
            rule = e.Rule((), examples, LEARNED_CLOSENESS, "closer" if how == "move" else "all")
            proposed.append(e.Extend(coding.topics[column].id, rule))
    return proposed


def _manual_topics(edits: Sequence[e.Edit], how: str) -> dict[int, set[int]]:
    """By text: the ids of the topics it was given by hand, and of what became of those."""
    heirs: dict[int, set[int]] = {}
    for edit in edits:
        if isinstance(edit, e.Assign) and edit.how == how:
            for text in edit.texts:
                heirs.setdefault(text, set()).add(edit.topic)
        elif isinstance(edit, e.Merge | e.Split):
            old = set(edit.others) if isinstance(edit, e.Merge) else {edit.topic}
            for ids in heirs.values():
                if ids & old:
                    ids.update(edit.new_ids() or [edit.topic])
    return heirs


def _taught(
    predictions: Predictions, coding: Coding, heirs: dict[int, set[int]]
) -> dict[int, list[int]]:
    """Manually coded rows, by the column of the topic that they were given and still have."""
    rows = np.flatnonzero(np.isin(predictions.hashes, np.array(list(heirs), np.int64)))
    rows = rows[np.unique(predictions.hashes[rows], return_index=True)[1]]
    rows = rows[predictions.whole.vectors[rows].any(axis=1)]
    taught: dict[int, list[int]] = {}
    for at, column in zip(*coding.members[rows].nonzero(), strict=True):
        if coding.ids[column] in heirs[int(predictions.hashes[rows[at]])]:
            taught.setdefault(int(column), []).append(int(rows[at]))
    return taught


def _clusters(predictions: Predictions, spans: np.ndarray, count: int) -> list[Cluster]:
    spans = spans[:: 1 + len(spans) // MOST_TEXTS]
    spans = spans[predictions.span_vectors(spans).any(axis=1)]
    if not len(spans):
        return []
    vectors = predictions.span_vectors(spans)
    centres = find_centres(unit(vectors), count)
    nearest = exact_cosines(vectors, to_bytes(centres)).argmax(axis=1)
    return [Cluster(centres[k], spans[nearest == k]) for k in np.unique(nearest)]
