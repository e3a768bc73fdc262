"""Calendar periods, and telling a change from a season, a burst and chance."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse, stats

from pith.charts import over_time
from pith.engine.statistics.periods import strays, timeline, units_for
from pith.engine.statistics.trends import find_changes, find_shift, yearly_wave


def days_of(*dates):
    return np.array(dates, "datetime64[D]")


def simulate(random, chances, per_month=150, first="2020-01"):
    """Rows from the chance of each topic in each month (months x topics)."""
    month = np.repeat(np.arange(len(chances)), random.poisson(per_month, len(chances)))
    days = (np.datetime64(first) + month).astype("datetime64[D]") + random.integers(
        28, size=len(month)
    )
    members = random.random((len(month), chances.shape[1])) < chances[month]
    return sparse.csr_array(members, dtype=np.float32), days


def winter(months):
    return 0.15 + 0.1 * np.cos(np.arange(months) * np.pi / 6)


@given(
    st.lists(st.dates(pd.Timestamp("1968").date(), pd.Timestamp("1972").date()), min_size=1),
    st.sampled_from([("day", "D"), ("week", "W"), ("month", "M"), ("quarter", "Q"), ("year", "Y")]),
)
def test_periods_are_those_of_pandas_with_the_empty_ones(dates, units):
    members = sparse.csr_array(np.ones((len(dates) + 1, 1)))
    found = timeline(members, days_of(*dates, "NaT"), units[0])
    periods = pd.DatetimeIndex(dates).to_period(units[1])
    every = pd.period_range(periods.min(), periods.max())
    assert found.starts.tolist() == list(every.start_time.date)
    assert (
        found.table.bases.tolist() == periods.value_counts().reindex(every, fill_value=0).tolist()
    )
    assert np.isnan(found.table.shares[0]).tolist() == (found.table.bases == 0).tolist()


def test_last_year_stands_alongside_and_a_begun_period_is_marked():
    days = days_of("2021-01-02", "2021-02-10", "2021-02-11", "2022-02-03")
    found = timeline(sparse.csr_array(np.ones((4, 1))), days, "month")
    earlier = found.year_earlier(found.table.counts[0])
    assert np.isnan(earlier[:12]).all()
    assert earlier[12:].tolist() == [1, 2]
    assert np.flatnonzero(found.partial).tolist() == [13]
    assert found.table.labels[-1] == "Feb 2022"


def test_placeholder_dates_are_strays_but_an_older_wave_is_not():
    usual = days_of("2022-01-01") + np.arange(200)
    days = np.concatenate([days_of("1900-01-01", "9999-12-31", "NaT"), usual])
    assert np.flatnonzero(strays(days)).tolist() == [0, 1]
    assert not strays(np.concatenate([usual - 4000, usual])).any()
    assert units_for(usual) == (["day", "week", "month", "quarter", "year"], "week")
    assert units_for(days) == (["year"], "year")


def test_the_shift_test_is_that_of_cochran_mantel_and_haenszel():
    # statsmodels: StratifiedTable(tables).test_null_odds(correction=True).pvalue
    counts, bases = np.array([[30, 18, 12, 9, 41, 25]]), np.array([120, 110, 60, 95, 150, 140])
    shift = find_shift(counts, bases, np.repeat([0, 1, 2], 2), np.tile([True, False], 3))
    assert shift.differs[0] == pytest.approx(0.0032444359784467025, rel=1e-9)


def test_with_one_stratum_the_test_of_lasting_is_an_analysis_of_variance():
    counts = np.array([[50, 120, 80, 95, 160, 110, 190, 130]])
    shift = find_shift(counts, np.full(8, 1000), np.zeros(8, int), np.arange(8) >= 4)
    assert shift.lasts[0] == pytest.approx(stats.f_oneway(counts[0, :4], counts[0, 4:]).pvalue)


def test_growth_decline_season_and_burst_are_told_apart():
    rising, burst = np.linspace(0.04, 0.2, 34), np.where(np.arange(34) == 28, 0.7, 0.05)
    chances = np.column_stack([rising, rising[::-1], winter(34), burst, [0.1] * 34, [0.001] * 34])
    changes = find_changes(*simulate(np.random.default_rng(0), chances))
    assert changes.verdicts == [
        *("Growing", "Shrinking", "No clear change", "Up, unevenly"),
        *("No clear change", "Too few to tell"),
    ]
    assert changes.seasons == ["", "", "January", "", "", ""]
    assert changes.peaks[3].period == "May 2022"
    assert changes.peaks[4] is None
    assert set(changes.ranking[:4]) == {0, 1, 2, 3}


def test_one_long_incident_is_no_season_but_two_summers_are():
    month = np.arange(24)
    once, twice = np.isin(month, [9, 10, 11]), np.isin(month % 12, [5, 6, 7])
    chances = 0.03 + 0.25 * np.column_stack([once, twice])
    random = np.random.default_rng(0)
    found = [find_changes(*simulate(random, chances, 60)).seasons for _ in range(40)]
    assert np.mean([incident != "" for incident, _ in found]) <= 0.05
    assert np.mean([summer == "July" for _, summer in found]) >= 0.8


def test_under_a_year_and_a_half_nothing_is_called_growing():
    changes = find_changes(*simulate(np.random.default_rng(0), winter(12)[6:, None], 400))
    assert changes.verdicts == ["Higher"]
    assert "may be seasonal" in changes.method


def test_two_dates_are_compared_and_one_is_not():
    members = sparse.csr_array(np.r_[np.arange(100) < 10, np.arange(100) < 40][:, None] * 1.0)
    days = np.repeat(days_of("2021-03-01", "2022-03-01"), 100)
    changes = find_changes(members, days)
    assert (changes.verdicts, changes.shift.before, changes.shift.now) == (["Higher"], 0.1, 0.4)
    assert find_changes(members[:100], days[:100]) is None


@pytest.mark.parametrize("months", [8, 20, 34])
def test_steady_topics_seldom_give_any_finding(months):
    random = np.random.default_rng(months)
    chances = np.tile(np.geomspace(0.004, 0.3, 20), (months, 1))
    files = [find_changes(*simulate(random, chances, 80)) for _ in range(300)]
    assert np.mean([changes.moves.any() for changes in files]) <= 0.05
    assert np.mean([any(changes.seasons) for changes in files]) <= 0.05
    assert np.mean([any(changes.peaks) for changes in files]) <= 0.05


def test_a_season_is_seldom_a_change_wherever_the_file_ends():
    random, found = np.random.default_rng(1), []
    for months in np.repeat(np.arange(18, 42), 5):
        chances = np.column_stack([np.roll(winter(48), lag)[:months] for lag in range(12)])
        found.append(find_changes(*simulate(random, chances, 80)).moves.any())
    assert np.mean(found) <= 0.05


def test_random_swings_from_month_to_month_are_seldom_growth_or_season():
    random, bases, ago = np.random.default_rng(2), np.full(36, 3000), np.arange(36)
    counts = random.binomial(bases, 0.08 * random.lognormal(0, 0.3, (4000, 36)))
    shift = find_shift(counts, bases, ago % 12, ago < 12)
    assert np.mean(shift.differs < 0.05) > 0.5  # a plain test is fooled
    assert np.mean(shift.lasts < 0.05) < 0.06
    assert np.mean(yearly_wave(counts, bases, ago)[0] < 0.05) < 0.06


def test_the_categories_of_konstanz(shared):
    reports = pd.read_csv(shared / "field" / "konstanz-complaints.csv")
    members = pd.get_dummies(reports["Kategorie"], dtype=np.float32)
    days = reports["Gemeldet-am"].to_numpy().astype("datetime64[s]").astype("datetime64[D]")
    litter = members.columns.get_loc("Müll/Sauberkeit > Illegaler Müll")
    lights = members.columns.get_loc("Beleuchtung > Straßenlaternen defekt")
    changes = find_changes(sparse.csr_array(members), days)
    assert len(timeline(sparse.csr_array(members), days, "month").starts) == 34
    assert changes.verdicts[litter] == "Growing"
    assert changes.verdicts[lights] == "No clear change"
    assert changes.seasons[lights] in ("November", "December")


def test_the_shares_before_and_now_are_the_plain_ones_that_a_chart_shows():
    month = np.repeat(np.arange(24), [900] * 6 + [100] * 12 + [900] * 6)
    chance = np.where(month % 12 < 6, 0.3, 0.05) + 0.04 * (month >= 12)
    raised = np.random.default_rng(0).random(len(month)) < chance
    days = (np.datetime64("2020-01") + month).astype("datetime64[D]")
    changes = find_changes(sparse.csr_array(raised[:, None] * 1.0), days)
    plain = raised[month < 12].mean(), raised[month >= 12].mean()
    assert (*changes.shift.before, *changes.shift.now) == pytest.approx(plain)
    assert (changes.moves[0], plain[1] < plain[0]) == (1, True)
    assert "month for month, though in all" in over_time.headline(changes, 0)
