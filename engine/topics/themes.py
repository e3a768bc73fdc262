"""Which topics are close in meaning, and the broader themes that they form."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pith.engine.coding import Coding
from pith.engine.topics.words import Word
from pith.engine.vectors import ward_clusters

NAMING_WORDS = 3


class Theme(NamedTuple):
    name: str
    columns: list[int]  # its topics, largest first
    size: int  # texts under any of them, each counted once


def related_topics(coding: Coding, column: int, count: int) -> list[tuple[int, float]]:
    """The other topics nearest in meaning, as (column, cosine)."""
    cosines = _centres(coding) @ coding.topics[column].centre
    others = [int(other) for other in np.argsort(-cosines, kind="stable") if other != column]
    return [(other, float(cosines[other])) for other in others[:count] if cosines[other] > 0]


def broader_themes(coding: Coding, words: Sequence[Sequence[Word]], count: int) -> list[Theme]:
    """The nets, and `count` more for the other topics. Largest first."""
    by_analyst: dict[str, list[int]] = {}
    for column in coding.ranking:
        if theme := coding.topics[column].net:
            by_analyst.setdefault(theme, []).append(column)
    named = list(by_analyst.items())
    ungrouped = [column for column in coding.ranking if not coding.topics[column].net]
    for columns in _clusters(_centres(coding), ungrouped, count):
        named.append((_name([words[column] for column in columns]), columns))
    themes = [Theme(name, columns, len(rows_under(coding, columns))) for name, columns in named]
    return sorted(themes, key=lambda theme: -theme.size)


def rows_under(coding: Coding, columns: Sequence[int]) -> np.ndarray:
    """The rows that count under any of some topics."""
    return np.flatnonzero(coding.under_any(columns).toarray())


def _centres(coding: Coding) -> np.ndarray:
    return np.array([topic.centre for topic in coding.topics])


def _clusters(centres: np.ndarray, columns: list[int], count: int) -> list[list[int]]:
    """Ward's method, so that asking for one theme more splits one and leaves the rest."""
    if len(columns) <= max(count, 1):
        return [[column] for column in columns]
    groups: dict[int, list[int]] = {}
    (labels,) = ward_clusters(centres[columns], [count])
    for column, label in zip(columns, labels.tolist(), strict=True):
        groups.setdefault(label, []).append(column)
    return list(groups.values())


def _name(word_lists: Sequence[Sequence[Word]]) -> str:
    """The leading words of its largest topics, taking turns."""
    turns = (word.text for rank in zip(*word_lists, strict=False) for word in rank)
    return ", ".join(list(dict.fromkeys(turns))[:NAMING_WORDS])
