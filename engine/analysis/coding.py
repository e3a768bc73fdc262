"""A codebook applied to coded rows: what every page and export reads."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from pith.engine.analysis.confidence import fit_to
from pith.engine.coded import Coded, Status
from pith.engine.run import Run

__all__ = ["Coded", "Status"]  # for pages, which take their types from here

NONE = -1  # in place of a topic's column


@dataclass(frozen=True, eq=False)
class Topic:
    id: int
    name: str
    centre: np.ndarray
    sources: tuple[int, ...] = ()  # the run's topics that it stems from, counted from 0
    description: str = ""
    theme: str = ""  # the broader theme the analyst put it under


@dataclass(frozen=True, eq=False)
class Coding:
    """Matrices have a column for each of `topics`, in that order; `main` holds such columns."""

    topics: list[Topic]
    weights: sparse.csr_array  # rows x topics: the document code
    members: sparse.csr_array  # rows x topics, 0 or 1: every topic a row counts under
    main: np.ndarray  # the best guess, also of an uncertain row
    confidence: np.ndarray
    status: np.ndarray
    part_topic: np.ndarray  # for each of `Coded.parts`, the topic it earned, or NONE
    cutoff: float

    @cached_property
    def ids(self) -> np.ndarray:
        return np.array([topic.id for topic in self.topics], np.int64)

    @cached_property
    def answered(self) -> np.ndarray:
        """The rows that are the base of every share: neither blank nor a non-answer."""
        return np.asarray(self.status <= Status.UNCERTAIN)

    @cached_property
    def base(self) -> int:
        return int(self.answered.sum())

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.bincount(self.members.indices, minlength=len(self.topics))

    @cached_property
    def shares(self) -> np.ndarray:
        return np.asarray(self.sizes / max(self.base, 1))

    @cached_property
    def ranking(self) -> list[int]:
        """Columns from the largest topic to the smallest."""
        return [int(column) for column in np.argsort(-self.sizes, kind="stable")]

    def column(self, topic_id: int) -> int | None:
        found = np.flatnonzero(self.ids == topic_id)
        return int(found[0]) if len(found) else None

    def rows_of(self, column: int) -> np.ndarray:
        """The rows that count under a topic."""
        return np.asarray(self.members[:, [column]].nonzero()[0])

    def count(self, status: Status) -> int:
        return int((self.status == status).sum())


def one_hot(rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]) -> sparse.csr_array:
    """A 0/1 matrix with ones at the given places, passing over NONE."""
    kept = columns != NONE
    ones = np.ones(int(kept.sum()), np.float32)
    return sparse.csr_array((ones, (rows[kept], columns[kept])), shape=shape).sign()


def strongest(codes: sparse.csr_array) -> np.ndarray:
    """Each row's largest column (the first, in a tie), or NONE for an empty row."""
    rows = np.repeat(np.arange(codes.shape[0]), np.diff(codes.indptr))
    order = np.lexsort((codes.indices, -codes.data, rows))
    filled = np.diff(codes.indptr) > 0
    main = np.full(codes.shape[0], NONE)
    main[filled] = codes.indices[order[codes.indptr[:-1][filled]]]
    return main


def apply_codebook(run: Run, coded: Coded) -> Coding:
    topics = [Topic(k + 1, name, run.centres[k], (k,)) for k, name in enumerate(run.names)]
    weights, cutoff = coded.whole.codes, run.info.cutoff
    main = strongest(weights)
    confidence = fit_to(coded.whole.vectors, run.centres, main)
    doubted = (coded.status == Status.CODED) & (confidence < cutoff)
    status = np.where(doubted, Status.UNCERTAIN, coded.status).astype(np.int8)
    members = one_hot(coded.whole.row, np.where(doubted, NONE, main), weights.shape)
    part_topic = np.full(len(coded.parts), NONE)
    return Coding(topics, weights, members, main, confidence, status, part_topic, cutoff)
