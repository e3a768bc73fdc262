import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from scipy import stats

from pith.engine.statistics.significance import (
    corrected,
    difference_p_value,
    is_real,
    proportion_interval,
)

proportions = st.integers(1, 3000).flatmap(lambda n: st.tuples(st.integers(0, n), st.just(n)))


@given(proportions)
def test_the_interval_is_scipys_wilson_interval(pair):
    expected = stats.binomtest(*pair).proportion_ci(method="wilson")
    assert proportion_interval(*pair) == pytest.approx(tuple(expected), abs=1e-12)


@given(proportions, proportions)
@example((3, 40), (0, 200))
@example((10, 50), (20, 50))
@example((2600, 90_000), (330, 10_000))
def test_the_p_value_is_that_of_scipys_exact_test(one, other):
    table = [[count, base - count] for count, base in (one, other)]
    expected = stats.fisher_exact(table).pvalue
    assert difference_p_value(*one, *other) == pytest.approx(expected, rel=1e-6, abs=1e-290)


def test_a_million_rows_agree_with_the_chi_squared_test():
    expected = stats.chi2_contingency([[250_700, 249_300], [250_000, 250_000]]).pvalue
    assert difference_p_value(250_700, 500_000, 250_000, 500_000) == pytest.approx(expected, 1e-3)


def test_an_empty_base_gives_no_figure():
    assert np.isnan(proportion_interval([0], [0])).all()
    assert np.isnan(difference_p_value([[0, 3]], [0, 9], 2, 5)).tolist() == [[True, False]]


def test_holm_on_an_example_worked_by_hand():
    given = np.array([[0.01, np.nan], [0.04, 0.03], [0.005, 0.9]]).T
    expected = np.array([[0.04, np.nan], [0.09, 0.09], [0.025, 0.9]]).T
    np.testing.assert_allclose(corrected(given), expected)
    assert is_real(given).sum() == 2
    assert corrected([]).size == 0


def test_equal_waves_seldom_differ_in_any_of_250_topics():
    random = np.random.default_rng(0)
    shares = random.dirichlet(np.ones(250))
    pairs = zip(*(random.multinomial(n, shares, 400) for n in (150, 5000)), strict=True)
    found = [is_real(difference_p_value(a, 150, b, 5000)).any() for a, b in pairs]
    assert np.mean(found) <= 0.05
