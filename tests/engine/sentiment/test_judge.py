import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from pith.engine.sentiment import judge as judging
from pith.engine.sentiment.judge import Evidence, Judge, Tone
from pith.engine.vectors import unit


def mentions(count, seed):
    """The first dimension is the tone that a judge knows of; the second, one that it does not."""
    vectors = unit(np.random.default_rng(seed).normal(0, 1, (count, 8)) + 0.3)
    tones = np.where(vectors[:, 0] + vectors[:, 1] > 0.2, Tone.POSITIVE, Tone.NEGATIVE)
    return Evidence(vectors, np.zeros((count, 3))), tones


JUDGE = Judge.of_weights([[3, *[0] * 9], [*[0] * 9, -1]])


def test_many_corrections_teach_and_one_wrong_one_does_little():
    seen, truth = mentions(2000, 0)
    before = JUDGE.tones(seen)
    assert (before == truth).mean() < 0.8
    assert (JUDGE.taught(*mentions(200, 1)).tones(seen) == truth).mean() > 0.9
    clearest = seen.take(seen.vectors[:, 0].argsort()[-1:])
    assert (JUDGE.taught(clearest, np.array([Tone.NEGATIVE])).tones(seen) != before).mean() < 0.05


def test_teaching_is_penalised_logistic_regression(monkeypatch):
    seen, tones = mentions(100, 2)
    monkeypatch.setattr(judging, "BIAS_RIDGE", judging.LABEL_RIDGE)
    terms, praise = seen.terms(judging.LEAN), tones == Tone.POSITIVE
    reference = LogisticRegression(C=1 / judging.LABEL_RIDGE, fit_intercept=False, tol=1e-8)
    expected = reference.fit(judging.LOGIT_SCALE * terms, praise).coef_[0]
    assert judging._logistic(terms, praise, np.zeros(10), np.ones(100)) == pytest.approx(
        expected, abs=1e-3
    )
