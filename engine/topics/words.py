"""The words that tell a topic from the others, taken from the texts coded to it."""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import entr

from pith.engine.coding import Coding, Topic, topic_counts
from pith.engine.coding.predictions import Predictions
from pith.engine.text.words import word_families
from pith.engine.training.run import Run
from pith.engine.vectors import unit

DISTINCTIVENESS = 0.7
COHESION = 4.0
REACH = 40.0
CORE_WORDS = 10
EVENNESS, FEWEST_TOPICS = 0.65, 1.9  # a share of the topics, and a number of them
MOST_PAIRS = 5_000_000  # of words within texts; beyond that, evenly spaced texts stand for all
MOST_MEMBERS = 2000  # of a topic's texts, likewise

RankedWords = list[list[tuple[int, float]]]

TOP = 15


def top_words(
    counts: sparse.csr_array,
    membership: sparse.csr_array,
    *,
    distinctiveness: float = DISTINCTIVENESS,
    top: int = 15,
    families: np.ndarray | None = None,
    cohesion: float = COHESION,
) -> RankedWords:
    """For each topic, its most telling words as (word index, weight), best first.

    A word counts once in a text, so that one repetitive text cannot lift it. Among a topic's
    candidates, `cohesion` favours those that share texts with its leading words, and those that
    speak for texts which no better word does. Of words with the same number in `families`
    ("card", "cards"), only the best is shown. Words that are `everywhere` are left out.
    """
    present = counts.sign()
    totals = topic_word_counts(present, membership)
    totals = sparse.csr_array(totals * ~everywhere(totals, membership.sum(axis=0)))
    pool = max(top, 4 * CORE_WORDS)
    ranked = rank_words(totals, distinctiveness=distinctiveness, top=pool, families=families)
    if cohesion and any(ranked):
        together, texts = _co_occurrences(present)
        members = sparse.csr_array(membership.T)
        for topic, rows in enumerate(np.split(members.indices, members.indptr[1:-1])):
            if len(ranked[topic]) > 1:
                words, weights = map(np.array, zip(*ranked[topic], strict=True))
                joint = together[words][:, words].toarray().astype(np.float64) / texts
                held = present[rows[:: 1 + len(rows) // MOST_MEMBERS]][:, words].toarray()
                weights = _spread(_cohere(weights, npmi(joint), cohesion), held)
                ranked[topic] = _pairs(words, weights, np.argsort(-weights, kind="stable"))
    return [candidates[:top] for candidates in ranked]


def everywhere(totals: sparse.csr_array, sizes: np.ndarray) -> np.ndarray:
    """Which words stand in most topics alike, as a language's small words do.

    `totals` is topics x words, and `sizes` are the topics' numbers of texts. A word's spread is the
    effective number of topics (the exponential of the entropy) of its rates in them.
    """
    rates = sparse.coo_array(totals / np.maximum(sizes, 1)[:, None])
    topics = np.count_nonzero(sizes)
    shares = rates.data / rates.sum(axis=0)[rates.col]
    spread = np.exp(np.bincount(rates.col, entr(shares), totals.shape[1]))
    return np.asarray(spread >= max(EVENNESS * topics, FEWEST_TOPICS))


def topic_word_counts(counts: sparse.csr_array, membership: sparse.csr_array) -> sparse.csr_array:
    """Topics x words: how often each word occurs in each topic's texts."""
    return sparse.csr_array(membership.T.astype(np.float32).tocsr() @ counts, dtype=np.float64)


def rank_words(
    totals: sparse.csr_array,
    *,
    distinctiveness: float = DISTINCTIVENESS,
    top: int = 15,
    families: np.ndarray | None = None,
) -> RankedWords:
    """Rank by p(word | topic) * p(topic | word) ** distinctiveness. Absent words are left out."""
    overall = totals.sum(axis=0)
    ranked = []
    for start, stop in zip(totals.indptr[:-1], totals.indptr[1:], strict=True):
        present = totals.data[start:stop] > 0
        words, times = totals.indices[start:stop][present], totals.data[start:stop][present]
        weights = times / times.sum() * (times / overall[words]) ** distinctiveness
        best = np.lexsort((words, -weights))
        if families is not None:
            best = best[np.sort(np.unique(families[words[best]], return_index=True)[1])]
        ranked.append(_pairs(words, weights, best[:top]))
    return ranked


def npmi(joint: np.ndarray) -> np.ndarray:
    """Normalised pointwise mutual information, from the share of texts that hold each pair.

    It is 0 for a word with itself, and for a pair found in no text or in all.
    """
    informative = (joint > 0) & (joint < 1) & ~np.eye(len(joint), dtype=bool)
    by_chance = np.outer(joint.diagonal(), joint.diagonal())[informative]
    scores = np.zeros(joint.shape)
    scores[informative] = np.log(joint[informative] / by_chance) / -np.log(joint[informative])
    return scores


def _co_occurrences(present: sparse.csr_array) -> tuple[sparse.csr_array, int]:
    pairs = np.square(np.diff(present.indptr), dtype=np.int64).sum()
    sample = present[:: 1 + int(pairs) // MOST_PAIRS]
    return sparse.csr_array(sample.T.tocsr() @ sample), sample.shape[0]


def _cohere(base: np.ndarray, affinity: np.ndarray, cohesion: float) -> np.ndarray:
    """Raise each word's weight by its mean affinity to the leading words."""
    weights = base
    for _ in range(3):
        core = np.zeros(len(base))
        core[np.argsort(-weights, kind="stable")[:CORE_WORDS]] = 1
        weights = base * np.exp(cohesion * (affinity @ core) / (core.sum() - core))
    return weights


def _spread(base: np.ndarray, held: np.ndarray) -> np.ndarray:
    """Pick the leading words in turn, raising each by the share of texts that it first reaches.

    `held` is texts x words. The shares only fall, so the weights keep the order of picking.
    """
    weights, waiting = base.copy(), np.ones(len(base), dtype=bool)
    unreached = np.full(len(held), 1 / len(held), dtype=np.float32)
    for _ in range(min(CORE_WORDS, len(base))):
        raised = base * (1 + REACH * (unreached @ held))
        best = np.where(waiting, raised, -1).argmax()
        weights[best], waiting[best] = raised[best], False
        unreached[held[:, best] > 0] = 0
    return weights


def _pairs(words: np.ndarray, weights: np.ndarray, order: np.ndarray) -> list[tuple[int, float]]:
    return list(zip(words[order].tolist(), weights[order].tolist(), strict=True))


class Word(NamedTuple):
    text: str
    weight: float  # zero for a word that only fills up the list of a very small topic
    position: int  # in the run's vocabulary


def coding_words(
    run: Run, predictions: Predictions, coding: Coding, distinctiveness: float | None
) -> list[list[Word]]:
    return words_of_topics(run, coding.topics, *topic_counts(predictions, coding), distinctiveness)


def words_of_topics(
    run: Run,
    topics: list[Topic],
    counts: sparse.csr_array,
    membership: sparse.csr_array,
    distinctiveness: float | None,
) -> list[list[Word]]:
    """`counts` and `membership` are those of `topic_counts`."""
    preprocessing = run.info.preprocessing
    families = word_families(run.words, preprocessing.language, preprocessing.other_languages)
    ranked = top_words(
        counts,
        membership,
        families=families,
        distinctiveness=DISTINCTIVENESS if distinctiveness is None else distinctiveness,
        top=TOP,
    )
    directions = unit(run.word_vectors)
    common = everywhere(topic_word_counts(counts.sign(), membership), membership.sum(axis=0))
    return [
        [
            Word(run.words[word], weight, word)
            for word, weight in _filled(words, directions @ topic.centre - 2 * common, families)
        ]
        for topic, words in zip(topics, ranked, strict=True)
    ]


def _filled(
    words: list[tuple[int, float]], nearness: np.ndarray, families: np.ndarray
) -> list[tuple[int, float]]:
    """Fill a short list with the words nearest in meaning, so that every topic has TOP."""
    if len(words) >= TOP:
        return words
    filled = {families[word]: (word, weight) for word, weight in words}
    for word in np.argsort(-nearness, kind="stable"):
        if len(filled) == TOP:
            break
        filled.setdefault(families[word], (int(word), 0.0))
    return list(filled.values())
