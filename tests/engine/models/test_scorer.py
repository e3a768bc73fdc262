"""The scorer and its fit, against NumPy and SciPy."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import log_softmax, logsumexp

from pith.engine.models import scorer
from pith.engine.models.corpus import Contexts, Corpus, Words
from pith.engine.models.labels import Labels, Prior
from pith.engine.models.result import scorer_shapes
from pith.engine.models.scorer import Scorer, fit_scorer
from pith.engine.models.thresholds import THRESHOLDS
from pith.engine.vectors import NONE, to_bytes, unit

TEXTS, WORDS, DIMENSIONS, VOCABULARY = 60, 4, 6, 3
SHAPES = scorer_shapes(DIMENSIONS, VOCABULARY, 2)


def teacher():
    """A text has a topic if any one of its words points that way."""
    random = np.random.default_rng(0)
    states = to_bytes(random.normal(size=(TEXTS * WORDS, DIMENSIONS)))
    columns = random.integers(NONE, VOCABULARY, len(states))
    words = Words(WORDS * np.arange(TEXTS + 1), states, columns, np.zeros((len(states), 2), int))
    by_text = unit(states).reshape(TEXTS, WORDS, -1)
    corpus = Corpus(sparse.csr_array((TEXTS, VOCABULARY)), unit(by_text.sum(axis=1)), words)
    best = by_text[:, :, :2].max(axis=1)
    weights = random.random(best.shape, np.float32)
    return Labels(corpus, (best > 0.5).astype(np.float32), weights, best.argmax(axis=1))


def arrays_of(layer):
    return {name: tensor.cpu().numpy() for name, tensor in layer.state_dict().items()}


def at_random(seed=1):
    random = np.random.default_rng(seed)
    return {name: random.normal(size=shape).astype(np.float32) for name, shape in SHAPES.items()}


def stated_logits(arrays, corpus, sharpness=THRESHOLDS.pooling):
    listed = arrays["lexicon"][corpus.words.columns] * (corpus.words.columns != NONE)[:, None]
    of_words = (unit(corpus.words.states) - arrays["word_mean"]) @ arrays["directions"] + listed
    pooled = logsumexp(sharpness * of_words.reshape(TEXTS, WORDS, 2), axis=1) / sharpness
    return pooled + (corpus.embeddings - arrays["text_mean"]) @ arrays["context"] + arrays["biases"]


def test_a_texts_logit_is_as_stated_and_its_best_word_has_the_same():
    arrays, corpus = at_random(), teacher().corpus
    found = Scorer.from_arrays(arrays, THRESHOLDS).requires_grad_(False)(corpus)
    plain = stated_logits(arrays, corpus)
    lifted = plain + THRESHOLDS.first_lift * (plain == plain.max(axis=1, keepdims=True))
    assert found.texts.numpy() == pytest.approx(lifted, abs=1e-4)
    assert found.words.view(TEXTS, WORDS, 2).amax(dim=1).numpy() == pytest.approx(lifted, abs=1e-4)


def test_a_long_text_has_the_logits_of_its_best_passages():
    layer = Scorer.from_arrays(at_random(), THRESHOLDS).requires_grad_(False)
    short = teacher().corpus
    passages = Contexts(short.words.rows, to_bytes(short.embeddings))
    words = replace(short.words, starts=short.words.starts[::3], contexts=passages)
    long = Corpus(short.counts[::3], short.embeddings[::3], words)
    expected = layer(short).unlifted.view(-1, 3, 2).amax(dim=1).numpy()
    expected -= THRESHOLDS.passage_penalty * np.log(3)
    assert layer(long).unlifted.numpy() == pytest.approx(expected, abs=0.03)


def test_fitting_reaches_the_minimum_of_the_stated_loss():
    labels, thresholds = teacher(), replace(THRESHOLDS, first_lift=0)
    start = arrays_of(scorer.first_scorer([labels], thresholds, None).requires_grad_(False))
    ends = np.cumsum([start[name].size for name in scorer.PENALTIES])

    def loss(flat):
        pieces = zip(scorer.PENALTIES, np.split(flat, ends[:-1]), strict=True)
        moved = {name: piece.reshape(SHAPES[name]) for name, piece in pieces}
        logits = stated_logits(start | moved, labels.corpus)
        misses = np.where(labels.targets, np.logaddexp(0, -logits), np.logaddexp(0, logits))
        first = -log_softmax(logits, axis=1)[np.arange(TEXTS), labels.main]
        return (
            (labels.weights * misses).sum()
            + scorer.MAIN_WEIGHT * labels.weights.mean(axis=1) @ first
            + sum(c * np.square(moved[n] - start[n]).sum() for n, c in scorer.PENALTIES.items())
        )

    fitted = arrays_of(fit_scorer([labels], thresholds))
    assert {name: array.shape for name, array in fitted.items()} == SHAPES
    found = np.concatenate([fitted[name].ravel() for name in scorer.PENALTIES]).astype(float)
    assert loss(found) == pytest.approx(minimize(loss, found).fun, rel=0.01)


@pytest.mark.parametrize("weight", [0.1, 10])
def test_of_two_teachers_who_disagree_the_weightier_wins(weight):
    one = replace(teacher(), main=None)
    other = replace(one, targets=one.targets[:, ::-1].copy(), weights=weight * one.weights)
    found = fit_scorer([one, other], THRESHOLDS)(one.corpus).texts.numpy() > 0
    assert np.mean(found == (other if weight > 1 else one).targets) > 0.85


def test_labels_without_weight_leave_a_trusted_prior_as_it_is():
    arrays, labels = at_random(), teacher()
    silent = replace(labels, weights=0 * labels.weights)
    swapped = fit_scorer([silent], THRESHOLDS, prior=Prior(arrays, np.eye(2)[::-1]))
    expected = stated_logits(arrays, labels.corpus)[:, ::-1]
    assert swapped(labels.corpus).unlifted.numpy() == pytest.approx(expected, abs=1e-4)
