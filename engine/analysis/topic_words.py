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
    families: np.ndarray | None = None,
) -> RankedWords:
    """For each topic, its most telling words as (word index, weight), best first.

    Words that share a number in `families` ("card", "cards") count as one, and each topic shows
    the form it uses most.
    """
    totals = topic_word_counts(counts, membership)
    return rank_words(totals, distinctiveness=distinctiveness, top=top, families=families)


def topic_word_counts(counts: sparse.csr_array, membership: sparse.csr_array) -> sparse.csr_array:
    """Topics x words: how often each word occurs in each topic's texts."""
    return sparse.csr_array(membership.T.astype(np.float64) @ counts)


def rank_words(
    totals: sparse.csr_array,
    *,
    distinctiveness: float = DISTINCTIVENESS,
    top: int = 15,
    families: np.ndarray | None = None,
) -> RankedWords:
    """Rank by p(word | topic) * p(topic | word) ** distinctiveness. Absent words are left out."""
    if families is None:
        families = np.arange(totals.shape[1])
    overall = np.bincount(families, totals.sum(axis=0))
    ranked = []
    for start, stop in zip(totals.indptr[:-1], totals.indptr[1:], strict=True):
        words, times = _by_family(totals.indices[start:stop], totals.data[start:stop], families)
        weights = times / times.sum() * (times / overall[families[words]]) ** distinctiveness
        best = np.lexsort((words, -weights))[:top]
        ranked.append(list(zip(words[best].tolist(), weights[best].tolist(), strict=True)))
    return ranked


def _by_family(
    words: np.ndarray, times: np.ndarray, families: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The commonest form in each family present, and the whole family's count."""
    order = np.lexsort((words, -times))[: np.count_nonzero(times)]
    words, times = words[order], times[order]
    _, first, family = np.unique(families[words], return_index=True, return_inverse=True)
    return words[first], np.bincount(family, times)
