"""A codebook applied to coded rows: what every page and export reads."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy import sparse

from pith.engine.coded import Coded, Status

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
    pinned: tuple[int, ...] = ()  # hashes of the texts to quote first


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
    hidden: list[Topic] = field(default_factory=list)
    # Rows that are uncertain only because their topics are hidden.
    set_aside: np.ndarray = field(default_factory=lambda: np.zeros(0, bool))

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
    lengths, main = np.diff(codes.indptr), np.full(codes.shape[0], NONE)
    filled = lengths > 0
    starts = codes.indptr[:-1][filled]
    is_top = codes.data == np.repeat(np.maximum.reduceat(codes.data, starts), lengths[filled])
    main[filled] = np.minimum.reduceat(np.where(is_top, codes.indices, codes.shape[1]), starts)
    return main


def evidence(coded: Coded, coding: Coding) -> tuple[np.ndarray, np.ndarray]:
    """The spans that show what each topic is about, and the column of each one's topic.

    Spans are the whole texts, then the parts. A text with several topics speaks for each through
    the parts that earned it; for a topic that no part earned, it speaks whole. An uncertain text
    speaks for none.
    """
    shape = coding.members.shape
    several = np.diff(coding.members.indptr) > 1
    parts = np.flatnonzero((coding.part_topic != NONE) & several[coded.parts.row])
    by_part = one_hot(coded.parts.row[parts], coding.part_topic[parts], shape)
    whole, columns = (coding.members > by_part).nonzero()
    return np.hstack([whole, len(coded) + parts]), np.hstack([columns, coding.part_topic[parts]])


def topic_counts(coded: Coded, coding: Coding) -> tuple[sparse.csr_array, sparse.csr_array]:
    """Word counts (spans x words) and membership (spans x topics), to rank topic words by."""
    spans, columns = evidence(coded, coding)
    counts = sparse.vstack([coded.whole.counts, coded.parts.counts], format="csr")[spans]
    return counts, one_hot(np.arange(len(spans)), columns, (len(spans), len(coding.topics)))
