"""Topics counted by group, where a group is a period or the value of a column."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from pith.engine.statistics.significance import (
    ALPHA,
    SMALL_BASE,
    corrected,
    difference_p_value,
    proportion,
    proportion_interval,
)
from pith.engine.vectors import NONE, one_hot


@dataclass(frozen=True, eq=False)
class Breakdown:
    """Matrices are topics x groups."""

    members: sparse.csr_array  # rows x topics
    group: np.ndarray  # of each row; NONE for a row outside every base
    labels: list[str]
    blank: int | None = None  # the group of rows without a value: shown, but never compared

    @cached_property
    def bases(self) -> np.ndarray:
        return np.bincount(self.group[self.group != NONE], minlength=len(self.labels))

    @cached_property
    def counts(self) -> np.ndarray:
        return count_by(self.members, self.group, len(self.labels))

    @cached_property
    def shares(self) -> np.ndarray:
        return proportion(self.counts, self.bases)

    @cached_property
    def intervals(self) -> tuple[np.ndarray, np.ndarray]:
        return proportion_interval(self.counts, self.bases)

    @cached_property
    def small(self) -> np.ndarray:
        return np.asarray(self.bases < SMALL_BASE)

    @cached_property
    def others(self) -> tuple[np.ndarray, np.ndarray]:
        """The counts and bases that each cell is compared with: all other groups together."""
        known = np.arange(len(self.labels)) != self.blank
        counts, bases = self.counts * known, self.bases * known
        return counts.sum(axis=1, keepdims=True) - counts, bases.sum() - bases

    @cached_property
    def p_values(self) -> np.ndarray:
        """Corrected over the whole table; NaN for a cell that is not tested."""
        counts, bases = self.others
        known = np.arange(len(self.labels)) != self.blank
        tested = np.flatnonzero(known & ~self.small & (bases >= SMALL_BASE))
        found = difference_p_value(
            self.counts[:, tested], self.bases[tested], counts[:, tested], bases[tested]
        )
        if np.count_nonzero(self.bases[known]) == 2:  # A against B is also B against A
            found = found[:, :1]
        p_values = np.full(self.counts.shape, np.nan)
        p_values[:, tested] = corrected(found)
        return p_values

    @cached_property
    def differences(self) -> np.ndarray:
        """1 where a share is really above that of the other groups, -1 below, and else 0."""
        gaps = np.sign(self.shares - proportion(*self.others))
        return np.where(self.p_values < ALPHA, gaps, 0).astype(int)

    def rows(self, group: int, topic: int | None = None) -> np.ndarray:
        """The rows behind a cell or, without a topic, behind a base."""
        rows = np.flatnonzero(self.group == group)
        return rows if topic is None else rows[self.members[rows][:, [topic]].nonzero()[0]]


def count_by(members: sparse.csr_array, group: np.ndarray, groups: int) -> np.ndarray:
    """Topics x groups: how many rows count under both."""
    placed = one_hot(np.arange(len(group)), group, (len(group), groups))
    return np.asarray((placed.T.tocsr().astype(np.int64) @ members).toarray().T, np.int64)
