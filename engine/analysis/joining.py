"""Put a coding together from its chunks, keeping none of their vectors."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from scipy import sparse

from pith.engine.analysis.coding import Coding, evidence, topic_counts
from pith.engine.coded import Coded

_BY_ROW = ("main", "confidence", "status", "part_topic", "set_aside")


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
