"""Topics among words, and how Pith tells whether to look for them there."""

from dataclasses import replace

import numpy as np
import pytest

from pith.engine.discovery import word_topics
from pith.engine.discovery.clusters import purity
from pith.engine.discovery.projection import Projection
from pith.engine.discovery.word_topics import CONTEXT, WordSample
from pith.engine.models.corpus import Words
from pith.engine.vectors import to_bytes
from tests.engine.models.planted import plant, plant_words

PLANTED = plant_words()
CORPUS, WORDS = PLANTED.corpus, PLANTED.corpus.words


def sample_of(words):
    corpus = replace(CORPUS, words=words)
    return WordSample.of(corpus, Projection.of(corpus), CONTEXT)


def test_twin_topics_are_joined_and_no_others():
    halves = np.where(PLANTED.labels == 0, 8 * (np.arange(len(CORPUS)) < 120), PLANTED.labels)
    sample = sample_of(WORDS)
    given = sample, Projection.of(CORPUS), sample.settled(sample.cluster_centres(halves, 9))
    assert len(word_topics.among_words(*given, join_twins=False).centres) == 9
    assert len(word_topics.among_words(*given, join_twins=True).centres) == 8


def test_texts_with_one_theme_each_are_pure_and_arbitrary_groups_are_not():
    planted = plant(noise=0)
    assert purity(planted.corpus.embeddings, planted.labels) > 0.95
    assert purity(planted.corpus.embeddings, np.arange(240) // 60) == pytest.approx(0.25, abs=0.05)


def test_words_that_fit_their_topics_badly_are_noticed():
    noise = to_bytes(np.random.default_rng(0).normal(size=WORDS.states.shape))
    clear, blurred = (
        sample.usual_fits(sample.settled(sample.cluster_centres(PLANTED.labels, 8))).mean()
        for sample in map(sample_of, (WORDS, replace(WORDS, states=noise)))
    )
    assert clear > 0.8 and blurred < clear - 0.2


@pytest.mark.parametrize(("length", "themes", "echo"), [(8, 1, True), (8, 4, False), (4, 1, False)])
def test_words_echo_only_in_long_texts_on_one_subject(length, themes, echo):
    random = np.random.default_rng(0)
    topic = (np.arange(240)[:, None] + np.arange(length) % themes).ravel() % 8
    states = to_bytes(PLANTED.word_vectors[20 * topic + random.integers(20, size=len(topic))])
    words = Words(length * np.arange(241), states, topic, np.zeros((len(topic), 2), int))
    corpus = replace(CORPUS, words=words)
    assert word_topics.words_echo(corpus, Projection.of(corpus)) == echo
