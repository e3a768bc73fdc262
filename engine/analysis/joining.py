"""Put a coding together from its chunks, keeping none of their vectors."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from pith.engine.analysis.coding import Coding, Topic, evidence, topic_counts
from pith.engine.coded import Coded, Status

_BY_ROW = ("main", "confidence", "status", "part_topic", "set_aside")


@dataclass(frozen=True)
class Totals:
    """What is known of a coding without keeping any row."""

    topics: list[Topic]
    cutoff: float
    sizes: np.ndarray  # of the topics
    rows: dict[Status, int]

    @classmethod
    def of(cls, chunks: Iterable[Coding]) -> "Totals":
        sizes, rows = np.zeros(1, np.int64), np.zeros(len(Status), np.int64)
        for coding in chunks:
            sizes = sizes + coding.sizes
            rows += np.bincount(coding.status, minlength=len(Status))
        return cls(
            coding.topics, coding.cutoff, sizes, dict(zip(Status, rows.tolist(), strict=True))
        )

    @property
    def shares(self) -> np.ndarray:
        return np.asarray(
            self.sizes / max(self.rows[Status.CODED] + self.rows[Status.UNCERTAIN], 1)
        )


def join_codings(chunks: Iterable[Coding]) -> Coding:
    """What the same codebook gives for all the rows at once."""
    codings = list(chunks)
    arrays = {name: np.concatenate([getattr(c, name) for c in codings]) for name in _BY_ROW}
    return replace(
        codings[0],
        weights=sparse.vstack([coding.weights for coding in codings], format="csr"),
        members=sparse.vstack([coding.members for coding in codings], format="csr"),
        **arrays,  # type: ignore[arg-type]
    )


def joined_topic_counts(
    chunks: Iterable[tuple[Coded, Coding]],
) -> tuple[sparse.csr_array, sparse.csr_array]:
    """As `topic_counts` for all the rows at once: whole texts first, then parts."""
    wholes, parts = [], []
    for coded, coding in chunks:
        counts, membership = topic_counts(coded, coding)
        whole = int((evidence(coded, coding)[0] < len(coded)).sum())
        wholes.append((counts[:whole], membership[:whole]))
        parts.append((counts[whole:], membership[whole:]))
    counts, membership = (sparse.vstack(m, format="csr") for m in zip(*wholes, *parts, strict=True))
    return counts, membership
