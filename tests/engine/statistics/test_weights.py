import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from statsmodels.stats.weightstats import DescrStatsW

from pith.engine.errors import InputError
from pith.engine.statistics import drivers, groups, periods, trends
from pith.engine.statistics.basis import as_weights
from pith.engine.statistics.tally import Breakdown


def topics(random, rows, shares):
    return sparse.csr_array((random.random((rows, len(shares))) < shares).astype(np.float32))


def test_a_weighted_mean_has_the_interval_of_its_effective_base():
    random = np.random.default_rng(0)
    members, scores = topics(random, 400, [0.3]), random.normal(5, 2, 400)
    weights = random.lognormal(7, 0.6, 400)
    found, own = groups.topic_means(members, scores, weights), members.toarray()[:, 0] > 0
    w = weights[own]
    reference = DescrStatsW(scores[own], w * w.sum() / np.square(w).sum())
    interval = found.means[0] + np.array([-1, 1]) * found.margins[0]
    assert interval == pytest.approx(reference.tconfint_mean())
    assert (found.bases[0], found.overall) == (
        own.sum(),
        pytest.approx(scores @ weights / weights.sum()),
    )


def test_a_change_in_who_was_asked_is_no_trend_once_weighted():
    random = np.random.default_rng(1)
    late = np.arange(6000) >= 3000
    young = random.random(6000) < np.where(late, 0.7, 0.3)
    members = sparse.csr_array((random.random(6000) < 0.1 + 0.3 * young)[:, None] * 1.0)
    days = np.datetime64("2025-01-01") + np.arange(6000) // 100
    weights = np.where(young == late, 0.5 / 0.7, 0.5 / 0.3)
    assert trends.find_changes(members, days).moves == [1]
    found = trends.find_changes(members, days, weights)
    assert found.moves == [0]
    assert found.shift.now == pytest.approx(np.average(members.toarray()[late], 0, weights[late]))
    assert trends.find_changes(members, days, weights * 1e4).p_values == pytest.approx(
        found.p_values
    )


def test_faulty_weights_are_named():
    weights, note = as_weights(np.array([1, np.nan, 0, 0, 2.0]), "wt")
    assert weights.tolist() == [1, 0, 0, 0, 2]
    assert "blank or not a number in 1 row and zero in 2 rows" in note
    with pytest.raises(InputError, match=r"negative in 1 row \(2\)"):
        as_weights(np.array([1, -1.0]), "wt")
    with pytest.raises(InputError, match="no number above zero"):
        as_weights(np.array([0, np.nan]), "wt")


def test_letters_come_by_chance_in_one_row_of_twenty_at_most():
    random = np.random.default_rng(2)
    members, group = topics(random, 1500, [0.3] * 400), random.integers(6, size=1500)
    table = Breakdown(members, group, list("abcdef"), weights=random.lognormal(0, 0.7, 1500))
    assert table.higher().any(axis=(1, 2)).mean() <= 0.05
    assert table.higher(0.1, correct=False).any(axis=(1, 2)).mean() > 0.3


@given(st.lists(st.integers(-1, 4), min_size=1), st.sets(st.sampled_from("abcde")), st.booleans())
def test_combining_values_moves_each_row_to_its_label(group, values, last):
    members = sparse.csr_array(np.ones((len(group), 1)))
    table = Breakdown(members, np.array(group), list("abcde"), blank=4)
    found = groups.combined(table, values, last=last)
    assert found.labels[found.blank] == "e"
    for before, after in zip(group, found.group, strict=True):
        assert after == -1 if before == -1 else table.labels[before] in found.labels[after]
    assert len(found.labels) == 5 - max(len(values - {"e"}) - 1, 0)


def test_a_tracker_opens_by_week_and_working_days_by_day():
    days = np.datetime64("2019-07-22") + np.arange(28)
    assert periods.units_for(days[np.arange(28) % 7 < 3])[1] == "week"
    assert periods.units_for(days[np.arange(28) % 7 < 5])[1] == "day"


def test_the_intervals_of_effects_hold_the_truth_under_uneven_weights():
    random, truth, held = np.random.default_rng(3), np.array([-2, 0, 1.0]), []
    for _ in range(150):
        members = topics(random, 300, [0.1, 0.3, 0.05])
        scores = 7 + members @ truth + random.normal(0, 1 + members[:, [0]].toarray()[:, 0])
        found = drivers.effects(members, scores, random.lognormal(0, 0.8, 300))
        held += list((found.low < truth) & (truth < found.high))
    assert 0.92 < np.mean(held) < 0.98


def test_where_every_row_has_one_topic_effects_are_against_their_average():
    members = sparse.csr_array(np.tile(np.eye(3), (30, 1)))
    found = drivers.effects(members, members @ [4, 7, 10.0] + np.repeat([-1, 1], 45))
    assert found.is_relative
    assert found.value == pytest.approx([-3, 0, 3])
    assert (found.high - found.low < 1).all()
    with pytest.raises(InputError, match="too few"):
        drivers.effects(members[:9], np.arange(9.0))


def test_a_handful_of_rows_without_a_topic_is_no_baseline():
    for without, left_out in ((3, 3), (40, 0)):
        members = sparse.csr_array(
            np.vstack([np.tile(np.eye(3), (100, 1)), np.zeros((without, 3))])
        )
        assert drivers.lone_baseline(members, np.ones(300 + without, bool)).sum() == left_out
