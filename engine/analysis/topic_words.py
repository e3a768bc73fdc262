"""The words that tell a topic from the others, taken from the texts coded to it."""

import numpy as np
from scipy import sparse

DISTINCTIVENESS = 0.7

RankedWords = list[list[tuple[int, float]]]


def top_words(
    counts: sparse.csr_array,
    membership: sparse.csr_array,
    *,
    distinctiveness: float = DISTINCTIVENESS,
    top: int = 15,
) -> RankedWords:
    """For each topic, its most telling words as (word index, weight), best first."""
    totals = topic_word_counts(counts, membership)
    return rank_words(totals, distinctiveness=distinctiveness, top=top)


def topic_word_counts(counts: sparse.csr_array, membership: sparse.csr_array) -> sparse.csr_array:
    """Topics x words: how often each word occurs in each topic's texts."""
    return sparse.csr_array(membership.T.astype(np.float64) @ counts)


def rank_words(
    totals: sparse.csr_array, *, distinctiveness: float = DISTINCTIVENESS, top: int = 15
) -> RankedWords:
    """Rank by p(word | topic) * p(topic | word) ** distinctiveness. Absent words are left out."""
    overall = totals.sum(axis=0)
    ranked = []
    for start, stop in zip(totals.indptr[:-1], totals.indptr[1:], strict=True):
        present = totals.data[start:stop] > 0
        words, times = totals.indices[start:stop][present], totals.data[start:stop][present]
        weights = times / times.sum() * (times / overall[words]) ** distinctiveness
        best = np.lexsort((words, -weights))[:top]
        ranked.append(list(zip(words[best].tolist(), weights[best].tolist(), strict=True)))
    return ranked
