import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import logsumexp

from pith.engine.models import word_head


def examples(texts=60, words=4, dimensions=6):
    """A text has a topic if any one of its words points that way."""
    random = np.random.default_rng(0)
    states = random.normal(size=(texts * words, dimensions)).astype(np.float32) / 2
    wanted = (states[:, :2].reshape(texts, words, 2).max(axis=1) > 0.6).astype(np.float32)
    weights, offsets = (random.random(wanted.shape, np.float32) for _ in range(2))
    rows, entries = np.repeat(np.arange(texts), words), random.integers(-1, 3, len(states))
    start = np.eye(dimensions, 2, dtype=np.float32) * 5
    return word_head.Examples(
        states, entries, rows, np.arange(texts), wanted, weights, offsets
    ), start


def test_training_reaches_the_minimum_of_the_stated_loss():
    given, start = examples()
    positives = given.wanted.sum(axis=0)
    weight = word_head.POSITIVE_WEIGHT * (positives.mean() / positives) ** word_head.BALANCE

    def loss(flat):
        directions, lexicon, (biases,) = np.split(flat.reshape(-1, 2), [6, 9])
        of_words = (
            given.states @ directions + lexicon[given.entries] * (given.entries >= 0)[:, None]
        )
        logits = logsumexp(of_words.reshape(60, 4, 2), axis=1) + biases + given.offsets
        misses = np.where(given.wanted, weight * np.logaddexp(0, -logits), np.logaddexp(0, logits))
        return (
            (given.weights * misses).sum()
            + word_head.DIRECTION_PENALTY * np.square(directions - start).sum()
            + word_head.LEXICON_PENALTY * np.square(lexicon).sum()
            + word_head.BIAS_PENALTY * np.square(biases - word_head.FIRST_BIAS).sum()
        )

    found = np.vstack(word_head.train(given, start)).ravel().astype(float)
    assert loss(found) == pytest.approx(minimize(loss, found).fun, rel=0.01)


def test_a_long_text_teaches_what_its_best_passage_would():
    given, start = examples()
    twice = given._replace(
        states=np.tile(given.states, (2, 1)),
        entries=np.tile(given.entries, 2),
        passages=np.hstack([given.passages, 60 + given.passages]),
        rows=np.tile(given.rows, 2),
    )
    found, expected = (np.vstack(word_head.train(lessons, start)) for lessons in (twice, given))
    assert found == pytest.approx(expected, abs=0.01)
