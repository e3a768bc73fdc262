"""The top words of a coding's topics."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from pith.engine.analysis.coding import Coding, Topic, topic_counts
from pith.engine.analysis.topic_words import DISTINCTIVENESS, top_words
from pith.engine.coded import Coded
from pith.engine.run import Run
from pith.engine.text.families import word_families
from pith.engine.text.vectors import unit

TOP = 15


class Word(NamedTuple):
    text: str
    weight: float  # zero for a word that only fills up the list of a very small topic
    position: int  # in the run's vocabulary


def coding_words(
    run: Run, coded: Coded, coding: Coding, distinctiveness: float | None
) -> list[list[Word]]:
    return words_of_topics(run, coding.topics, *topic_counts(coded, coding), distinctiveness)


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
    return [
        [
            Word(run.words[word], weight, word)
            for word, weight in _filled(words, directions, topic.centre, families)
        ]
        for topic, words in zip(topics, ranked, strict=True)
    ]


def _filled(
    words: list[tuple[int, float]], directions: np.ndarray, centre: np.ndarray, families: np.ndarray
) -> list[tuple[int, float]]:
    """Fill a short list with the words nearest in meaning, so that every topic has TOP."""
    if len(words) >= TOP:
        return words
    filled = {families[word]: (word, weight) for word, weight in words}
    for word in np.argsort(-(directions @ centre), kind="stable"):
        if len(filled) == TOP:
            break
        filled.setdefault(families[word], (int(word), 0.0))
    return list(filled.values())
