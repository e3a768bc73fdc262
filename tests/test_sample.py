"""The sample holds what its README says. Keywords stand in for the themes, so no model runs."""

from importlib.resources import files
from pathlib import Path

import pandas as pd
import pytest

from pith.engine.tables import ReadOptions
from pith.workspace.data.uploads import read_path

SAMPLE = files("pith") / "sample"


@pytest.fixture(scope="module")
def sample() -> pd.DataFrame:
    with (SAMPLE / "comments.csv").open("rb") as file:
        return pd.read_csv(file, keep_default_na=False, parse_dates=["date"])


def mentions(sample: pd.DataFrame, pattern: str) -> pd.Series:
    return sample["comment"].str.contains(rf"\b(?:{pattern})\b", case=False)


def test_it_is_marked_as_synthetic():
    readme = (SAMPLE / "README.md").read_text(encoding="utf-8")
    assert "synthetic" in readme
    assert "language model" in readme


def test_columns(sample):
    assert " ".join(sample.columns) == "id date region rating comment improve recommend weight"
    assert [
        column.name
        for column in read_path(Path(SAMPLE / "comments.csv"), ReadOptions()).likeliest_texts
    ] == ["comment"]
    assert sample["recommend"].between(0, 10).all()
    assert sample["weight"].mean() == pytest.approx(1, abs=0.001)
    assert list(sample["id"]) == list(range(1, 838))
    assert sample["date"].is_monotonic_increasing
    assert sample["date"].dt.to_period("M").nunique() == 24
    assert set(sample["region"]) == {"North", "South", "East", "West", "Central", ""}
    assert set(sample["rating"]) == {1, 2, 3, 4, 5}


def test_comments_are_varied_and_include_the_awkward_kinds(sample):
    comments = sample["comment"]
    assert comments.nunique() > 0.95 * len(comments)
    assert comments.str.split().str.len().max() == 40
    assert (comments == "").sum() == 9
    assert {"n/a", "nothing"} <= set(comments)
    assert (comments == "Too expensive").sum() > 1


def test_late_delivery_rises(sample):
    share = mentions(sample, "late|delayed").groupby(sample["date"] >= "2025-12-01").mean()
    assert share[True] > 2 * share[False]


def test_food_melts_in_summer(sample):
    months = sample["date"][mentions(sample, "melted|thawed|defrosted")].dt.month
    assert months.isin([6, 7, 8]).mean() > 0.8


def test_the_app_has_two_bad_months(sample):
    months = sample["date"][mentions(sample, "app|checkout|website")].dt.strftime("%Y-%m")
    assert set(months.value_counts().index[:2]) == {"2025-10", "2025-11"}


def test_slots_are_short_in_the_north(sample):
    north = sample["region"] == "North"
    assert north[mentions(sample, "slots?")].mean() > 3 * north.mean()


def test_ratings_follow_the_sentiment(sample):
    assert sample["rating"][mentions(sample, "friendly|brilliant|excellent")].mean() > 4
    assert sample["rating"][mentions(sample, "rude|useless|mouldy|late")].mean() < 2.5
