"""The reasons that a file's answers give, as names for a taught encoder to find them by."""

from itertools import chain
from typing import NamedTuple

import numpy as np

from pith.engine.discovery.reasons import Cover
from pith.engine.discovery.topic_count import scaled_count, suggest_topic_count
from pith.engine.topics import candidates
from pith.engine.training.recipe import Recipe
from pith.engine.training.training_set import TrainingSet

USUAL_MOST = 25  # in the frame for a survey question
MOST_ASKED = 40
MANY_TEXTS = 600  # from so many, the number of groups among the texts is evidence for more


class Draft(NamedTuple):
    vectors: np.ndarray  # of each topic's names in turn, the categories first
    sizes: np.ndarray  # how many names each topic has
    names: list[str]  # the leading one of each further topic; empty if it is in another language


def has_many_subjects(training: TrainingSet, recipe: Recipe, count: int) -> bool:
    """Whether a file needs far more topics than a survey question. Clusters find those better.

    `count` is how many the clusters would be.
    """
    if recipe.topics or count <= USUAL_MOST:
        return count > MOST_ASKED
    corpus = training.corpus
    return len(corpus) >= MANY_TEXTS and suggest_topic_count(corpus, recipe.seed) > USUAL_MOST


def draft(training: TrainingSet, recipe: Recipe, given: np.ndarray) -> Draft | None:
    """Topics beside the `given` categories. None if names cannot make up the number asked for."""
    assert training.adapter
    offered = candidates.gather(
        training.texts, training.question, training.preprocessing, training.embed, training.adapter
    )
    vectors, first = np.vstack([given, offered.vectors]), len(given)
    merits, is_general = (np.pad(a, (first, 0)) for a in (offered.merits, offered.is_general))
    cover, count = Cover(training.corpus, vectors), recipe.further_topics
    topics = list[list[int]]()
    if count is None:
        if chosen := cover.choose(merits, first, 0, USUAL_MOST):
            topics = cover.twins(chosen, is_general)
        if recipe.granularity != 1:
            count = scaled_count(len(topics), recipe.granularity, len(training.texts))
    if count is not None:
        topics = [[name] for name in cover.choose(merits, first, count, count)]
    if len(topics) < (count or 0) or len(topics) + first < 2:
        return None
    leading = [max(topic, key=is_general.__getitem__) - first for topic in topics]
    return Draft(
        vectors[[*range(first), *chain(*topics)]],
        np.array([1] * first + list(map(len, topics))),
        ["" if offered.is_foreign[name] else offered.names[name] for name in leading],
    )
