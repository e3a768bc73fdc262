"""Models that read word states: each theme of a text is found from the words that speak of it."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import torch
from safetensors.numpy import load, save

from pith.engine.models import guidance, word_guide
from pith.engine.models.features import Projection
from pith.engine.models.registry import load_model
from pith.engine.models.result import Words
from pith.engine.models.word_reader import best_of_text
from pith.engine.vectors import to_bytes
from tests.engine.models.planted import NEURAL, plant, plant_words

PLANTED = plant_words()
CORPUS, WORDS = PLANTED.corpus, PLANTED.corpus.words
OF_WORD = PLANTED.word_topics[WORDS.columns]
every_model = pytest.mark.parametrize("name", NEURAL)


@cache
def model(name):
    return PLANTED.train(name, epochs=2).model


@every_model
def test_a_text_counts_under_each_of_its_themes_for_the_right_words(name):
    codes, themes = model(name).code(CORPUS), np.zeros((len(CORPUS), PLANTED.topics), bool)
    themes[WORDS.rows, OF_WORD] = True
    assert themes.sum() == 1.5 * len(CORPUS)
    assert ((codes.mentions >= 0.5) == themes).all(axis=1).mean() > 0.9
    words, topics = (codes.word_mentions >= 0.5).nonzero()
    assert (OF_WORD[words] == topics).mean() > 0.97
    assert codes.weights.sum(axis=1) == pytest.approx(1, abs=1e-5)
    assert np.array_equal(codes.weights, codes.raw) and (codes.raw == 0).mean() > 0.5


def test_a_gate_is_the_chance_of_its_best_word():
    codes = model("crntm-gd").code(CORPUS, detail=True)
    assert codes.controller.gates == pytest.approx(codes.mentions, abs=1e-5)
    best = np.maximum.reduceat(codes.word_mentions.toarray(), WORDS.starts[:-1])
    assert best[best > 0] == pytest.approx(codes.mentions[best > 0], abs=1e-3)


@every_model
def test_a_code_depends_on_its_text_alone_and_survives_saving(name):
    together = model(name).code(CORPUS)
    loaded = load_model(name, {"epochs": 2}, load(save(model(name).arrays())))
    for row in range(4, 12):
        alone = loaded.code(CORPUS.take(slice(row, row + 1)))
        assert np.array_equal(alone.raw[0], together.raw[row])
        assert np.array_equal(alone.mentions[0], together.mentions[row])
    assert loaded.code(CORPUS.take(slice(0))).mentions.shape == (0, PLANTED.topics)


def test_the_best_of_a_text_is_numpys_maximum():
    values = np.random.default_rng(0).normal(size=(len(OF_WORD), 3)) - 5
    found = best_of_text(torch.tensor(values), torch.tensor(WORDS.rows), len(CORPUS))
    assert np.array_equal(found, np.maximum.reduceat(values, WORDS.starts[:-1]))


def test_twin_topics_are_joined_and_no_others():
    halves = np.where(PLANTED.labels == 0, 8 * (np.arange(len(CORPUS)) < 120), PLANTED.labels)
    given = (CORPUS, WORDS, Projection.with_context(CORPUS, 0), np.eye(9)[halves])
    assert len(word_guide.from_clusters(*given, whole=False).centres) == 9
    assert len(word_guide.from_clusters(*given, whole=False, join_twins=True).centres) == 8


def test_texts_with_one_theme_each_are_pure_and_arbitrary_groups_are_not():
    planted = plant(noise=0)
    assert guidance.purity(planted.corpus.embeddings, planted.labels) > 0.95
    assert guidance.purity(planted.corpus.embeddings, np.arange(240) // 60) == pytest.approx(
        0.25, abs=0.05
    )


def test_words_that_fit_their_topics_badly_are_noticed():
    noise = to_bytes(np.random.default_rng(0).normal(size=WORDS.states.shape))
    given = (Projection.with_context(CORPUS, 0), np.eye(8)[PLANTED.labels])
    clear, blurred = (
        word_guide.usual_fit(CORPUS, own, *given) for own in (WORDS, replace(WORDS, states=noise))
    )
    assert clear > 0.8 and blurred < clear - 0.2


@pytest.mark.parametrize(("length", "themes", "echo"), [(8, 1, True), (8, 4, False), (4, 1, False)])
def test_words_echo_only_in_long_texts_on_one_subject(length, themes, echo):
    random = np.random.default_rng(0)
    topic = (np.arange(240)[:, None] + np.arange(length) % themes).ravel() % 8
    states = to_bytes(PLANTED.word_vectors[20 * topic + random.integers(20, size=len(topic))])
    words = Words(length * np.arange(241), states, topic, np.zeros((len(topic), 2), int))
    assert word_guide.words_echo(CORPUS, words, Projection.with_context(CORPUS, 0)) == echo
