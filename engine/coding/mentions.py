"""Mentions, the stretches of text that count under a topic, and those that a run finds."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from pith.engine.coding.predictions import Predictions
from pith.engine.vectors import one_hot, strongest


class Mention(NamedTuple):
    """A stretch of one cleaned text, and the topic that it speaks for."""

    start: int
    end: int
    column: int
    strength: float = 1.0  # from 0 to 1


@dataclass
class Mentions:
    """Those of many rows, whether from a model, a rule or the analyst."""

    span: np.ndarray  # counted through the whole texts of a `Predictions`, and on through its parts
    topic: np.ndarray  # an id while edits are replayed, and a column in a `Coding`
    strength: np.ndarray

    @classmethod
    def none(cls) -> "Mentions":
        return cls(np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0, np.float32))

    @classmethod
    def stack(cls, groups: Sequence["Mentions"]) -> "Mentions":
        """Of the same rows."""
        arrays = zip(*((group.span, group.topic, group.strength) for group in groups), strict=True)
        return cls(*map(np.concatenate, arrays))

    @classmethod
    def join(cls, chunks: Sequence[tuple["Mentions", int, int]]) -> "Mentions":
        """Of successive chunks, each with its numbers of rows and of parts."""
        first_row, first_part, moved = 0, sum(rows for _, rows, _ in chunks), []
        for mentions, rows, parts in chunks:
            span = mentions.span + np.where(mentions.span < rows, first_row, first_part - rows)
            moved.append(cls(span, mentions.topic, mentions.strength))
            first_row, first_part = first_row + rows, first_part + parts
        return cls.stack(moved)

    def take(self, which: np.ndarray) -> "Mentions":
        return Mentions(self.span[which], self.topic[which], self.strength[which])

    def keep(self, kept: np.ndarray) -> None:
        vars(self).update(vars(self.take(kept)))

    def add(self, spans: np.ndarray, topic: int, value: np.ndarray | float) -> None:
        added = Mentions(spans, np.full(len(spans), topic), np.full(len(spans), value, np.float32))
        vars(self).update(vars(Mentions.stack([self, added])))

    def of_parts(self, rows: int) -> "Mentions":
        """One a part, in their order. Of two it is the later: the analyst's before the model's."""
        latest_first = np.flatnonzero(self.span >= rows)[::-1]
        return self.take(latest_first[np.unique(self.span[latest_first], return_index=True)[1]])

    def within(self, predictions: Predictions, row: int) -> list[Mention]:
        """Those of one row's parts."""
        spans = len(predictions) + np.flatnonzero(predictions.parts.row == row)
        in_row = self.take(np.isin(self.span, spans)).of_parts(len(predictions))
        parts = in_row.span - len(predictions)
        fields = (
            predictions.parts.start[parts],
            predictions.parts.end[parts],
            in_row.topic,
            in_row.strength,
        )
        return list(map(Mention, *(field.tolist() for field in fields)))


def predicted(predictions: Predictions, chances: sparse.csr_array) -> Mentions:
    """The model's mentions, by topic id. First comes each row's main topic, 0 where it has none.

    A further topic stands for its part, or for the whole text where it has no part of its own.
    """
    rows, parts = np.arange(len(predictions)), predictions.parts
    main, of_part = strongest(predictions.whole.codes), strongest(parts.codes)
    first = one_hot(rows, main, chances.shape)
    placed = first.maximum(one_hot(parts.row, of_part, chances.shape))
    rest = sparse.coo_array(chances - chances * placed)
    return Mentions(
        np.hstack([rows, len(predictions) + np.arange(len(parts)), rest.row]),
        np.hstack([main, of_part, rest.col]) + 1,
        np.hstack([(chances * first).sum(axis=1), parts.codes.data, rest.data]),
    )
