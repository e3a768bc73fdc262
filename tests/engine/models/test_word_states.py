"""Models that read word states: each theme of a text is found from the words that speak of it."""

from functools import cache

import numpy as np
import pytest
import torch

from pith.engine.models.scorer import largest
from tests.engine.models.planted import NEURAL, plant_words, reloaded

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
    loaded = reloaded(name, model(name))
    for row in range(4, 12):
        alone = loaded.code(CORPUS.take(slice(row, row + 1)))
        assert np.array_equal(alone.raw[0], together.raw[row])
        assert np.array_equal(alone.mentions[0], together.mentions[row])
    assert loaded.code(CORPUS.take(slice(0))).mentions.shape == (0, PLANTED.topics)


def test_the_best_of_a_text_is_numpys_maximum():
    values = np.random.default_rng(0).normal(size=(len(OF_WORD), 3)) - 5
    found = largest(torch.tensor(values), torch.tensor(WORDS.rows), len(CORPUS))
    assert np.array_equal(found, np.maximum.reduceat(values, WORDS.starts[:-1]))
