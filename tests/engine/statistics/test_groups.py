"""Topics by category and by number, and matching the topics of two runs."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy import sparse, stats
from scipy.spatial import distance

from pith.engine.statistics.banners import Banner, grouping
from pith.engine.statistics.groups import MOST_GROUPS, by_category, topic_means
from pith.engine.topics.stability import counterparts, overlap, word_overlap
from pith.engine.topics.words import Word


def draw(random, rows, chances):
    return sparse.csr_array(random.random((rows, len(chances))) < chances, dtype=np.float32)


def grouped(members, values, answered=None):
    answered = np.ones(len(values), bool) if answered is None else answered
    return by_category(
        members, answered, grouping(pa.chunked_array([list(values)], pa.string()), Banner(0))
    )


def test_counts_and_bases_agree_with_pandas_and_lead_to_their_rows():
    random = np.random.default_rng(0)
    members, answered = draw(random, 900, [0.5, 0.3, 0.1]), random.random(900) < 0.9
    values = random.choice(["a", " a ", "b", "c", "", " "], 900)
    table = grouped(members, values, answered)
    keys = pd.Series(values).str.strip().replace("", "(blank)")
    expected = pd.DataFrame(members.toarray())[answered].groupby(keys)
    assert (table.labels[0], table.labels[table.blank]) == ("a", "(blank)")
    assert table.bases.tolist() == expected.size()[table.labels].tolist()
    np.testing.assert_array_equal(table.counts.T, expected.sum().loc[table.labels])
    both = answered & (keys == "a") & (members.toarray()[:, 1] > 0)
    assert table.rows(0, 1).tolist() == np.flatnonzero(both).tolist()


def test_scales_rise_and_rare_values_are_pooled():
    values = ["10", "9", "9", "2", "don't know"]
    assert grouped(sparse.csr_array((5, 1)), values).labels == ["2", "9", "10", "don't know"]
    table = grouped(
        sparse.csr_array((MOST_GROUPS + 7, 1)), [f"v{n}" for n in range(MOST_GROUPS + 7)]
    )
    assert (table.labels[-1], table.bases[-1]) == ("(7 rarer values)", 7)


def test_two_groups_are_one_comparison_and_blanks_take_no_part():
    values = np.repeat(["a", "b", ""], 100)
    members = sparse.csr_array(np.r_[np.arange(100) < 30, np.arange(100) < 12, [1] * 100][:, None])
    table = grouped(members, values)
    expected = stats.fisher_exact([[30, 70], [12, 88]]).pvalue
    np.testing.assert_allclose(table.p_values, [[expected, expected, np.nan]])
    assert table.differences.tolist() == [[1, -1, 0]]


def test_a_small_group_is_never_called_different():
    values = np.repeat(["a", "b", "c"], [200, 200, 29])
    table = grouped(sparse.csr_array((values == "c")[:, None] * 1.0), values)
    assert table.small.tolist() == [False, False, True]
    assert table.differences[0, 2] == 0


def test_unrelated_groups_seldom_give_any_difference():
    random, chances = np.random.default_rng(1), np.geomspace(0.002, 0.2, 40)
    values = random.choice(list("abcdefgh"), 1500, p=random.dirichlet([2] * 8))
    found = [grouped(draw(random, 1500, chances), values).differences.any() for _ in range(200)]
    assert np.mean(found) <= 0.05


def test_means_intervals_and_tests_agree_with_scipy():
    random = np.random.default_rng(2)
    members = draw(random, 600, [0.2])
    inside = members.toarray()[:, 0] > 0
    numbers = 1e9 + random.normal(0.6 * inside, 1 + inside)
    numbers[::7] = np.nan
    within, rest = (numbers[side & ~np.isnan(numbers)] - 1e9 for side in (inside, ~inside))
    found = topic_means(members, numbers)
    ends = found.means[0] - 1e9 + np.array([-1, 1]) * found.margins[0]
    assert ends == pytest.approx(
        tuple(stats.ttest_1samp(within, 0).confidence_interval()), abs=1e-5
    )
    tests = [stats.ttest_ind(within, rest, equal_var=equal).pvalue for equal in (True, False)]
    assert found.p_values[0] == pytest.approx(max(tests), rel=1e-4)
    assert (found.bases[0], found.differences[0]) == (len(within), 1)


def test_a_constant_and_a_topic_of_all_rows_give_no_difference():
    members = sparse.csr_array(np.column_stack([np.arange(99) % 2, np.ones(99), np.zeros(99)]))
    assert not topic_means(members, np.full(99, 0.1)).differences.any()
    assert np.isnan(topic_means(members, np.arange(99.0)).p_values[1:]).all()


@pytest.mark.parametrize("kind", ["ratings", "amounts"])
def test_unrelated_numbers_seldom_give_any_difference(kind):
    random = np.random.default_rng(3)
    members = draw(random, 2000, np.geomspace(0.015, 0.2, 40))
    ratings = random.choice(5, (300, 2000), p=[0.08, 0.02, 0.05, 0.15, 0.7]) + 1.0
    files = ratings if kind == "ratings" else random.lognormal(0, 1, (300, 2000))
    assert np.mean([topic_means(members, numbers).differences.any() for numbers in files]) <= 0.05


def test_overlap_is_dices_and_finds_shuffled_topics():
    one = draw(np.random.default_rng(4), 300, [0.1, 0.2, 0.3, 0.4])
    other = one[:, [2, 0, 3, 1]]
    expected = 1 - distance.cdist(one.toarray().T > 0, other.toarray().T > 0, "dice")
    np.testing.assert_allclose(overlap(one, other), expected)
    assert counterparts(overlap(one, other), np.array([0, 1]), 3)[:2].tolist() == [1, 3]


def test_words_that_only_fill_a_list_do_not_match():
    one = [[Word("card", 1, 0), Word("lost", 1, 1), Word("fee", 0, 2)]]
    other = [[Word("fee", 1, 0)], [Word("card", 1, 5), Word("new", 1, 6)], []]
    assert word_overlap(one, other).tolist() == [[0, 0.5, 0]]
