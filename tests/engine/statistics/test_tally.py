"""The one calculation of a share, with weights and a choice of base."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse, stats

from pith.engine.statistics.tally import Tally
from pith.engine.vectors import NONE

seeds = st.integers(0, 2**32 - 1)


def survey(seed, rows=400):
    random = np.random.default_rng(seed)
    under = random.random((rows, 3)) < [0.5, 0.2, 0.05]
    return under, random.integers(NONE, 2, rows), random.lognormal(0, 0.6, rows)


@given(seeds)
def test_weighted_shares_and_kish_bases_agree_with_numpy(seed):
    under, group, weights = survey(seed)
    tally = Tally.by_group(sparse.csr_array(under), group, 2, weights)
    for number in range(2):
        cell, rows = tally.group(number), group == number
        np.testing.assert_allclose(cell.shares, np.average(under[rows], 0, weights[rows]))
        design_effect = 1 + stats.variation(weights[rows]) ** 2
        np.testing.assert_allclose(cell.effective_bases, rows.sum() / design_effect)
        assert (cell.counts.tolist(), cell.bases) == (under[rows].sum(0).tolist(), rows.sum())
    whole = Tally.of(sparse.csr_array(under), group != NONE, weights)
    np.testing.assert_allclose(tally.pooled().shares, whole.shares)


@given(seeds, st.floats(0.01, 100))
def test_equal_weights_change_nothing(seed, weight):
    under, group, _ = survey(seed)
    plain, weighted = (
        Tally.by_group(sparse.csr_array(under), group, 2, weights)
        for weights in (None, np.full(len(group), weight))
    )
    np.testing.assert_allclose(weighted.intervals, plain.intervals, atol=1e-9)
    tests = [tally.group(0).p_values(tally.group(1)) for tally in (plain, weighted)]
    np.testing.assert_allclose(*tests)


def test_unequal_weights_widen_an_interval():
    under = sparse.csr_array(np.tile([[True], [True], [False], [False]], (50, 1)))
    weights = np.tile([1.0, 4.0], 100)
    plain, weighted = (Tally.of(under, np.ones(200, bool), each) for each in (None, weights))
    assert plain.shares == weighted.shares == 0.5
    assert weighted.intervals[0] < plain.intervals[0] < plain.intervals[1] < weighted.intervals[1]


def test_an_empty_base_has_no_share():
    tally = Tally.of(sparse.csr_array(np.eye(2)), np.zeros(2, bool), np.ones(2))
    assert np.isnan(tally.shares).all()
    assert tally.effective_bases == 0
