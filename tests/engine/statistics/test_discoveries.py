import numpy as np
import pytest
from scipy import sparse, stats
from statsmodels.regression.linear_model import WLS

from pith.engine.statistics import discoveries, drivers
from pith.engine.statistics.tally import Breakdown

ROWS, RUNS = 600, 60
SHARES = np.geomspace(0.3, 0.02, 12)
SCALE = np.array([2, 1, 1, 2, 2, 5, 5, 10, 18, 18, 36]) / 100  # skewed, as real scores are


def survey(seed):
    """Two questions, six banners, a score and a weight, none of which follows another."""
    chance = np.random.default_rng(seed)
    questions = [chance.random((ROWS, len(SHARES))) < SHARES for _ in range(2)]
    banners = [chance.integers(size, size=ROWS) for size in (2, 2, 3, 4, 5, 8)]
    weights = chance.lognormal(0, 0.4, ROWS) if seed % 2 else None
    return chance, questions, banners, chance.choice(11, ROWS, p=SCALE).astype(float), weights


def searched(questions, banners, scores, weights):
    """For each question and banner, topics x groups; and for each topic of both, its driver."""
    members = [sparse.csr_array(question) for question in questions]
    labels = [list(map(str, np.unique(banner))) for banner in banners]
    tables = [
        Breakdown(each, *banner, weights=weights)
        for each in members
        for banner in zip(banners, labels, strict=True)
    ]
    p_values = [discoveries.group_p_values(t, range(len(t.labels))) for t in tables]
    effects = drivers.effects(members, scores, weights).p_values
    effects = np.where(np.hstack(questions).sum(axis=0) >= 30, effects, np.nan)
    return discoveries.discoveries(p_values), discoveries.discoveries([effects])[0]


def test_nine_runs_in_ten_find_nothing_in_noise():
    found = (searched(*survey(seed)[1:]) for seed in range(RUNS))
    assert sum(any(map(np.any, groups)) or real.any() for groups, real in found) <= RUNS / 10


@pytest.mark.parametrize("seed", range(6))
def test_planted_effects_are_found(seed):
    chance, questions, banners, scores, weights = survey(seed)
    questions[0][:, 2] |= (banners[3] == 1) & (chance.random(ROWS) < 0.4)
    groups, real = searched(questions, banners, scores - 1.5 * questions[1][:, 1], weights)
    assert groups[3][2, 1]
    assert real[len(SHARES) + 1]
    assert sum(map(np.sum, groups)) - groups[3][2].sum() + real.sum() - 1 <= 1


def test_the_correction_is_benjamini_and_hochbergs():
    p_values = np.random.default_rng(0).random(200) ** 4
    parts = [p_values[:50].reshape(5, 10), np.append(p_values[50:], [np.nan] * 900)]
    found = np.hstack([part.ravel() for part in discoveries.discoveries(parts)])
    expected = stats.false_discovery_control(p_values) <= discoveries.FALSE_DISCOVERY_RATE
    assert 20 < expected.sum() < 180
    assert found.tolist() == expected.tolist() + [False] * 900
    assert discoveries.discoveries([]) == []


def test_effects_are_those_of_a_robust_regression_and_no_surer():
    _, questions, _, scores, weights = survey(1)
    found = drivers.effects([sparse.csr_array(q) for q in questions], scores, weights)
    design = np.column_stack([np.ones(ROWS), *questions])
    fitted = WLS(scores, design, weights).fit(cov_type="HC3", use_t=True)
    assert found.value == pytest.approx(fitted.params[1:])
    assert np.column_stack([found.low, found.high]) == pytest.approx(fitted.conf_int()[1:])
    assert (found.p_values >= fitted.pvalues[1:] - 1e-9).all()
    assert np.isclose(found.p_values, fitted.pvalues[1:]).any()


def test_how_alike_two_columns_are():
    _, _, (one, _, _, other, *_), scores, _ = survey(0)
    table = stats.contingency.crosstab(one, other).count
    assert discoveries.association(one, other) == pytest.approx(
        stats.contingency.association(table)
    )
    assert discoveries.association(other // 2, other) == pytest.approx(1)
    assert discoveries.correlation_ratio(one, scores) == pytest.approx(
        abs(np.corrcoef(one, scores)[0, 1])
    )
