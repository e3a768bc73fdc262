"""Mentions, the stretches of text that count under a topic, and those that a run finds."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pith.engine.coding.predictions import Coded
from pith.engine.training.run import Run
from pith.engine.vectors import NONE, fit_to, strongest


class Mention(NamedTuple):
    """A stretch of one cleaned text, and the topic that it speaks for."""

    start: int
    end: int
    column: int
    strength: float = 1.0  # from 0 to 1


@dataclass
class Mentions:
    """Those of many rows, whether from a model, a rule or the analyst."""

    span: np.ndarray  # counted through the whole texts of a `Coded`, and on through its parts
    topic: np.ndarray  # an id while edits are replayed, and a column in a `Coding`
    strength: np.ndarray

    @classmethod
    def none(cls) -> "Mentions":
        return cls(np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0, np.float32))

    @classmethod
    def stack(cls, groups: Sequence["Mentions"]) -> "Mentions":
        """Of the same rows."""
        arrays = zip(*((own.span, own.topic, own.strength) for own in groups), strict=True)
        return cls(*map(np.concatenate, arrays))

    @classmethod
    def join(cls, chunks: Sequence[tuple["Mentions", int, int]]) -> "Mentions":
        """Of successive chunks, each with its numbers of rows and of parts."""
        first_row, first_part, moved = 0, sum(rows for _, rows, _ in chunks), []
        for own, rows, parts in chunks:
            span = own.span + np.where(own.span < rows, first_row, first_part - rows)
            moved.append(cls(span, own.topic, own.strength))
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

    def within(self, coded: Coded, row: int) -> list[Mention]:
        """Those of one row's parts."""
        spans = len(coded) + np.flatnonzero(coded.parts.row == row)
        own = self.take(np.isin(self.span, spans)).of_parts(len(coded))
        parts = own.span - len(coded)
        fields = (coded.parts.start[parts], coded.parts.end[parts], own.topic, own.strength)
        return list(map(Mention, *(field.tolist() for field in fields)))


def guessed(coded: Coded, run: Run) -> Mentions:
    """For every span, the model's best topic with its fit; the id 0 where it has none."""
    groups = (coded.whole, coded.parts)
    main = [strongest(spans.codes) for spans in groups]
    fit = [fit_to(spans.vectors, run.centres, k) for spans, k in zip(groups, main, strict=True)]
    main[1][_unfounded(coded, run, main, fit[1])] = NONE
    main[0][_outvoted(coded.parts.row, main, fit, run.info.thresholds.part_fit)] = NONE
    spans = np.arange(len(coded) + len(coded.parts))
    return Mentions(spans, np.concatenate(main) + 1, np.concatenate(fit))


def of_key_words(coded: Coded, run: Run) -> Mentions:
    """The spans that hold a word which stands for a topic."""
    found, counts = Mentions.none(), (coded.whole.counts, coded.parts.counts)
    for word, topic_id in run.info.key_words.items():
        column = [run.words.index(word)]
        spans = np.flatnonzero(np.hstack([own[:, column].sum(axis=1) for own in counts]))
        fit = fit_to(coded.span_vectors(spans), run.centres, np.full(len(spans), topic_id - 1))
        found.add(spans, topic_id, fit)
    return found


def _unfounded(coded: Coded, run: Run, main: list[np.ndarray], fit: np.ndarray) -> np.ndarray:
    """Parts whose topic is not their text's, without good grounds."""
    limits, parts, of_text = run.info.thresholds, coded.parts, main[0][coded.parts.row]
    lead = fit - fit_to(parts.vectors, run.centres, of_text)
    part, word = parts.counts.nonzero()
    worded = np.bincount(part[run.word_owners[word] == main[1][part]], minlength=len(parts)) > 0
    founded = (lead >= limits.part_lead) & (worded | (fit >= limits.plain_fit))
    return np.asarray((main[1] != of_text) & ~founded)


def _outvoted(
    part_row: np.ndarray, main: list[np.ndarray], fit: list[np.ndarray], part_fit: float
) -> np.ndarray:
    """Rows with a weak guess that none of their sure parts shares: a list's mean is no topic.

    `main` and `fit` each hold the whole texts' values, then the parts'.
    """
    sure = (main[1] != NONE) & (fit[1] >= part_fit)
    parts, sure_parts, agreeing = (
        np.bincount(part_row[which], minlength=len(main[0]))
        for which in (slice(None), sure, sure & (main[1] == main[0][part_row]))
    )
    return np.asarray((fit[0] < part_fit) & (parts > 1) & (sure_parts > 0) & (agreeing == 0))
