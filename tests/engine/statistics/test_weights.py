import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from statsmodels.stats.weightstats import DescrStatsW

from pith.engine.errors import InputError
from pith.engine.statistics import drivers, groups, periods, trends
from pith.engine.statistics.basis import as_scores, as_weights
from pith.engine.statistics.tally import Breakdown
from pith.engine.tables import profile_columns
from tests.engine.tables.reading import as_csv, read


def topics(random, rows, shares):
    return sparse.csr_array((random.random((rows, len(shares))) < shares).astype(np.float32))


def test_a_weighted_mean_has_the_interval_of_its_effective_base():
    random = np.random.default_rng(0)
    members, scores = topics(random, 400, [0.3]), random.normal(5, 2, 400)
    weights = random.lognormal(7, 0.6, 400)
    found, is_under = groups.topic_means(members, scores, weights), members.toarray()[:, 0] > 0
    w = weights[is_under]
    reference = DescrStatsW(scores[is_under], w * w.sum() / np.square(w).sum())
    interval = found.means[0] + np.array([-1, 1]) * found.margins[0]
    assert interval == pytest.approx(reference.tconfint_mean())
    assert (found.bases[0], found.overall) == (
        is_under.sum(),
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


def read_as(reader, cells):
    (column,) = profile_columns(
        table := read(as_csv([["wt"], *([cell] for cell in cells)]), header_rows=1)
    )
    return reader(column, table.spool.column(0))


def test_faulty_weights_are_named():
    weights, note = read_as(as_weights, ["1", "", "0", "0", "2", "see note"])
    assert weights.tolist() == [1, 0, 0, 0, 2, 0]
    assert 'blank in 1 row and not a number in 1 row ("see note") and zero in 2 rows' in note
    with pytest.raises(InputError, match=r"negative in 1 row \(2\)"):
        read_as(as_weights, ["1", "-1"])
    with pytest.raises(InputError, match="no number above zero"):
        read_as(as_weights, ["0", "0"])


def test_weights_that_few_rows_carry_are_pointed_out():
    assert read_as(as_weights, ["0.5", "1.5"] * 50)[1] == ""
    note = read_as(as_weights, ["1"] * 98 + ["150"] * 2)[1]
    assert "half of it lies on 2 rows, so 100 rows are only as precise as 4" in note


def test_a_score_that_is_not_taken_is_named_and_a_category_is_refused():
    scores, note = read_as(as_scores, [*map(str, range(11))] * 3 + ["Don't know"] * 9 + ["99"])
    assert np.isfinite(scores).sum() == 33
    assert 'missing in 10 rows ("Don\'t know", "99")' in note
    for cells in (["1. North", "2. South", "3. East"], ["1", "2", "1,2", "3", "2,3"]):
        with pytest.raises(InputError, match="not an ordered scale"):
            read_as(as_scores, cells * 9)


@pytest.mark.parametrize(
    ("points", "others", "are_kept"),
    [
        (range(1, 6), [9], False),
        (range(1, 6), [8, 9, -1], False),
        (range(1, 8), [9], False),
        (range(11), [-1], False),
        (range(1, 8), [8, 9], True),
        (range(6), [-1, -2], True),
        (range(1, 6), [9, 10], True),
    ],
)
def test_a_code_beside_a_scale_is_no_score(points, others, are_kept):
    scores, note = read_as(as_scores, [*map(str, [*points, *others])] * 3)
    assert set(scores[np.isfinite(scores)]) == {*points, *others * are_kept}
    assert bool(note) != are_kept


def test_worded_ends_are_placed_aloud_or_else_refused():
    _, note = read_as(as_scores, ["Very easy", "2", "3", "4", "Very difficult"] * 9)
    assert '"Very difficult" as 1 and "Very easy" as 5' in note
    with pytest.raises(InputError, match="which is the high one"):
        read_as(as_scores, ["Soha", *"123456789", "Mindig"] * 9)


def test_letters_come_by_chance_in_one_row_of_twenty_at_most():
    random = np.random.default_rng(2)
    members, group = topics(random, 1500, [0.3] * 400), random.integers(6, size=1500)
    table = Breakdown(members, group, list("abcdef"), weights=random.lognormal(0, 0.7, 1500))
    assert table.higher().any(axis=(1, 2)).mean() <= 0.05
    assert table.higher(0.1, correct=False).any(axis=(1, 2)).mean() > 0.3


@given(st.lists(st.integers(-1, 4), min_size=1), st.sets(st.integers(0, 3), min_size=1))
def test_small_groups_become_one_and_each_other_row_keeps_its_label(few, large):
    group = np.r_[few[:29], np.repeat(list(large), 30)]
    table = Breakdown(sparse.csr_array(np.ones((len(group), 1))), group, list("abcde"), blank=4)
    found, small = groups.without_small(table), 4 - len(large)
    assert found.labels[found.blank] == "e"
    for before, after in zip(group, found.group, strict=True):
        is_kept = before in {*large, 4} or small < 2
        label = table.labels[before] if is_kept else f"{small} small groups"
        assert after == -1 if before == -1 else found.labels[after] == label
    assert len(found.labels) == 5 - max(small - 1, 0)


def test_a_tracker_opens_by_week_and_working_days_by_day():
    days = np.datetime64("2019-07-22") + np.arange(28)
    assert periods.units_for(days[np.arange(28) % 7 < 3])[1] == "week"
    assert periods.units_for(days[np.arange(28) % 7 < 5])[1] == "day"


def test_the_intervals_of_effects_hold_the_truth_under_uneven_weights():
    random, truth, held = np.random.default_rng(3), np.array([-2, 0, 1.0]), []
    for _ in range(150):
        members = topics(random, 300, [0.1, 0.3, 0.05])
        scores = 7 + members @ truth + random.normal(0, 1 + members[:, [0]].toarray()[:, 0])
        found = drivers.effects([members], scores, random.lognormal(0, 0.8, 300))
        held += list((found.low < truth) & (truth < found.high))
    assert 0.92 < np.mean(held) < 0.98


def test_where_every_row_has_one_topic_effects_are_against_the_average_respondent():
    members = sparse.csr_array(np.tile(np.eye(3), (30, 1)))
    found = drivers.effects([members], members @ [4, 7, 10.0] + np.repeat([-1, 1], 45))
    assert found.is_relative
    assert found.value == pytest.approx([-3, 0, 3])
    assert (found.high - found.low < 1).all()
    with pytest.raises(InputError, match="too few"):
        drivers.effects([members[:9]], np.arange(9.0))


def test_effects_of_one_topic_a_row_are_the_differences_of_the_means():
    random = np.random.default_rng(4)
    for _ in range(100):
        topic = random.choice(5, 2000, p=random.dirichlet([9] * 5))
        scores = random.normal(topic, 2)
        found = drivers.effects([sparse.csr_array(np.eye(5)[topic])], scores)
        means = np.bincount(topic, scores) / np.bincount(topic)
        assert found.value == pytest.approx(means - scores.mean())
        assert (found.high - found.low < 1.5).all()


@pytest.mark.parametrize(("without", "rows"), [(0, 300), (3, 300), (40, 340)])
def test_neither_a_handful_of_rows_nor_a_topic_of_one_is_the_baseline(without, rows):
    members = np.eye(5)[[*[0, 1, 2] * 100, 3, *[4] * without], :4]
    scores = members @ [4, 7, 10.0, -500] + np.resize([-1, 1], len(members))
    found = drivers.effects([sparse.csr_array(members)], scores)
    assert (found.rows, found.is_relative) == (rows, rows == 300)
    expected = [-3, 0, 3, np.nan] if rows == 300 else [4, 7, 10, np.nan]
    assert found.value == pytest.approx(expected, abs=1e-9, nan_ok=True)


def test_topics_that_always_come_together_have_no_effects_of_their_own():
    random = np.random.default_rng(5)
    members = topics(random, 400, [0.3, 0.2])[:, [0, 1, 1]]
    found = drivers.effects([members], members @ [2, 3.0, 0] + random.normal(0, 0.1, 400))
    assert found.value == pytest.approx([2, np.nan, np.nan], abs=0.05, nan_ok=True)


def test_routed_questions_and_a_rare_second_topic_have_effects():
    random = np.random.default_rng(6)
    members = np.eye(6)[random.integers(6, size=2000)]
    scores = members @ np.arange(6.0) + random.normal(0, 0.1, 2000)
    routed = drivers.effects(list(map(sparse.csr_array, np.hsplit(members, 2))), scores)
    assert routed.value == pytest.approx(np.arange(6) - scores.mean(), abs=0.03)
    extra = np.arange(2000) < 25
    found = drivers.effects(
        [sparse.csr_array(np.column_stack([members, extra]))], scores - 4 * extra
    )
    assert (found.rows, found.value[6]) == (2000, pytest.approx(-4, abs=0.1))
