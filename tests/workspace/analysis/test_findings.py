"""Findings on two waves with planted effects, against sums that pandas makes of the exports."""

import json
import random
from datetime import date, timedelta
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from statsmodels.regression.linear_model import WLS

from pith.engine.codebook import edits
from pith.engine.errors import InputError
from pith.workspace.analysis import findings
from pith.workspace.analysis.findings import wording
from pith.workspace.coding import codebooks, views
from pith.workspace.data import datasets, setups
from pith.workspace.review import checks
from tests.conftest import copy_home
from tests.generated import THEMES, apply, sentence

ASKED, LIKED = "What should we improve?", "What did you like?"
ODDS = {"delivery": 4, "price": 1.5, "app": 1, "fruit": 1, "staff": 1}


def write_wave(path, seed, rows=600, **odds):
    """The North and one agent's customers mind the price, and so do the old; the app costs three
    points; staff come up more in the last year.
    """
    chance, cases = random.Random(seed), []
    for row in range(rows):
        region, age = chance.choice(["North", "South", "East"]), chance.randrange(4)
        day = date(2023, 1, 1) + timedelta(chance.randrange(730))
        each = ODDS | odds | {"staff": 3 if day.year == 2024 else 0.3}
        each["price"] *= 6 if region == "North" else 1
        each["fruit"] *= 6 if age == 3 else 1
        theme = chance.choices(list(each), list(each.values()))[0]
        score = chance.randint(6, 10) - 4 * (theme == "app" and row % 5 > 0)
        cases.append(
            {
                "date": day,
                "region": region,
                "owner": {"North": "Maria Lopez", "South": "John Smith"}.get(region, "Anna Berg"),
                "age": ["Teens", "Twenties", "Thirties", "Forties"][age],
                "generation": "Older" if age == 3 else "Younger",
                "recommend": score,
                "segment": "Detractor" if score < 7 else "Passive" if score < 9 else "Promoter",
                "wt": round(chance.lognormvariate(0, 0.3), 3),
                ASKED: sentence(THEMES[theme], chance) if row % 5 else "",
                LIKED: sentence(THEMES[chance.choice(list(THEMES))], chance),
            }
        )
    pd.DataFrame(cases).to_csv(path, index=False)
    return path


@pytest.fixture(scope="module")
def _waves(made_once, exported):
    def make(folder):
        first, second = (codebooks.from_file(exported[1]) for _ in range(2))
        apply(first, write_wave(folder / "1.csv", 1, app=6))
        later = write_wave(folder / "2.csv", 2)
        apply(first, later)
        apply(second, later, LIKED)
        codebooks.commit(codebooks.current(second), [edits.Asks(1)])

    return made_once("findings", make)


@pytest.fixture
def waves(_waves, home):
    """Run 1 has coded both waves' complaints, and run 2 the second wave's likes."""
    copy_home(_waves / "home", home)
    view = views.get(2)
    ids = {}
    for theme, words in THEMES.items():
        rows = [bool(t) and t.split()[0] in words.split() for t in view.texts(np.arange(600))]
        ids[theme] = int(view.coding.ids[np.bincount(view.coding.main[rows]).argmax()])
    change(*(edits.Rename(n, theme.capitalize()) for theme, n in ids.items()))
    return SimpleNamespace(folder=_waves, ids=ids, dataset=view.dataset_id)


def change(*made):
    codebooks.commit(codebooks.current(1), made)


def shown():
    return findings.of([views.get(2)]).shown


def the(kind, topic, **fields):
    (found,) = (
        f
        for f in shown()
        if (f.kind, f.topics[:1]) == (kind, [topic])
        and all(getattr(f, name) == value for name, value in fields.items())
    )
    return found


def codes(pith, wave, base):
    """The exported rows of the base, with a column for each topic's id."""
    pith("export", 1, "--wave", wave, "--out", f"out-{wave}")
    table = pd.read_csv(f"out-{wave}/codes.csv", dtype={"topic_ids": str})
    table = table.join(table.topic_ids.str.get_dummies("|").rename(columns=int))
    return table, table if base == "all" else table[table[ASKED].notna()]


@pytest.mark.parametrize(("base", "weight"), [("answers", None), ("all", 7)])
def test_every_figure_is_that_of_the_exported_codes(waves, pith, base, weight):
    change(edits.Group((waves.ids["app"], waves.ids["staff"]), "Help"))
    for view in views.listed():
        setups.change(view.dataset_id, base=base, weight=weight)
    (_, before), (everyone, now) = (codes(pith, wave, base) for wave in (1, 2))
    parts = {theme.capitalize(): [n] for theme, n in waves.ids.items()}
    parts["Help (net)"] = parts["App"] + parts["Staff"]

    def share(rows, name):
        return np.average(rows[parts[name]].any(axis=1), weights=rows.wt if weight else None)

    found = shown()
    for finding in found:
        name, rows = finding.topics[0], now
        expected = {"share": share(now, name), "base": len(now)}
        if finding.kind == "most" and len(finding.topics) == 2:
            expected["second_share"] = share(now, finding.topics[1])
        elif finding.kind == "most" and name == "Help (net)":
            expected["first_topic_share"] = max(share(now, "App"), share(now, "Staff"))
        elif finding.kind == "difference":
            inside = now.iloc[:, finding.banner] == finding.group
            rows, rest = now[inside], now[~inside]
            expected = {"share": share(rows, name), "base": len(rows)}
            expected |= {"rest_share": share(rest, name), "rest_base": len(rest)}
        elif finding.earlier:
            expected |= {"earlier_share": share(before, name), "earlier_base": len(before)}
        elif finding.kind == "change":
            years = [now[now.date.str.startswith(year)] for year in ("2023", "2024")]
            expected["earlier_base"], expected["base"] = map(len, years)
            expected["earlier_share"], expected["share"] = (share(year, name) for year in years)
        elif finding.kind == "driver":
            assert name == "App"
            design = everyone[list(waves.ids.values())].assign(constant=1)
            fit = WLS(everyone.recommend, design, everyone.wt if weight else 1).fit(
                cov_type="HC3", use_t=True
            )
            effect, (low, high) = fit.params[parts[name][0]], fit.conf_int().loc[parts[name][0]]
            expected = {"share": share(everyone, name), "base": 600, "effect": effect}
            expected |= {"low": low, "high": high}
            assert f"recommendation score {-effect:.1f} points lower" in finding.sentence
        assert finding.as_json()["figures"] == pytest.approx(expected)
        for figure, value in expected.items():
            assert "share" not in figure or f"{value:.0%}" in finding.sentence
        behind = rows[[n for topic in finding.topics for n in parts[topic]]].any(axis=1)
        assert sorted(finding.rows) == rows.index[behind].tolist()
        bars = finding.bars
        assert bars.values[bars.marked[0]] == pytest.approx(
            expected.get("effect", expected["share"])
        )
        assert len(finding.sentence) <= 130
    assert {f.kind for f in found[:4]} == {"most", "difference", "driver", "change"}
    assert {bool(f.earlier) for f in found if f.kind == "change"} == {True, False}


def test_praise_and_blame_are_those_of_the_exported_tones(waves, pith, tmp_path):
    for wave, praised in ((3, 0.2), (4, 0.8)):
        table, chance = pd.read_csv(waves.folder / "2.csv").dropna(), random.Random(wave)
        good = [chance.random() < praised for _ in range(len(table))]
        table[ASKED] = np.where(good, "excellent great ", "terrible awful ") + table[ASKED]
        table.to_csv(tmp_path / f"{wave}.csv", index=False)
        run = 3 if wave == 4 else codebooks.from_file(codebooks.to_file(codebooks.current(1)))
        apply(run, tmp_path / f"{wave}.csv")
    codebooks.commit(codebooks.current(3), [edits.Asks(0)])
    found = json.loads(pith("findings", 3, "--wave", 2, "--json").out)
    tones = []
    for wave in (1, 2):
        pith("export", 3, "--wave", wave, "--sentiment", "--out", wave)
        table = pd.read_csv(f"{wave}/codes.csv", dtype=str)
        table = table[["topic_ids", "topic_sentiments"]].map(lambda cell: cell.split("|"))
        tones.append(table.explode(list(table.columns)))
    rows = len(table)
    for word, tone in (("praise", "positive"), ("criticism", "negative")):
        (finding,) = (f for f in found if f["sentence"].startswith(f"Most {word}"))
        counts = tones[1][tones[1].topic_sentiments == tone].topic_ids.value_counts()
        assert finding["figures"]["share"] == pytest.approx(counts.iloc[0] / rows)
        assert finding["kind"] == "sentiment"
    (rise,) = (f for f in found if f["sentence"].startswith("Praise rose"))
    was, now = (each[each.topic_sentiments == "positive"].index.nunique() / rows for each in tones)
    assert rise["sentence"].endswith(f"from {was:.0%} to {now:.0%} of those who gave a reason")

    codebooks.commit(codebooks.current(3), [edits.Delete((1, 2), 1)])  # their praise is still there
    found = json.loads(pith("findings", 3, "--wave", 2, "--json").out)
    (rise,) = (f for f in found if f["sentence"].startswith("Praise rose"))
    assert rise["figures"]["share"] == pytest.approx(now, abs=0.03)


def test_a_thing_is_said_once_and_of_nobody_by_name(waves):
    change(edits.Group((waves.ids["app"], waves.ids["staff"]), "Help"))
    differences = [f for f in shown() if f.kind == "difference"]
    about = [(f.topics[0], f.view.dataset.names[f.banner]) for f in differences]
    assert ("Price", "region") in about
    assert about.count(("Fruit", "age")) + about.count(("Fruit", "generation")) == 1
    banners = {name for _, name in about}
    assert "owner" not in banners
    assert not {"age", "generation"} <= banners
    assert not {("App", "segment"), ("Help (net)", "segment")} & set(about)
    assert [f.topics for f in shown() if f.kind == "driver"] == [["App"]]


def test_answers_that_are_still_to_code_make_no_topic_fall(waves):
    now = views.listed(1)[-1]
    rows = np.flatnonzero(now.coding.answered)
    texts = tuple(now.predictions.hashes[rows[np.arange(len(rows)) % 5 > 1]].tolist())
    before = {f.key for f in shown() if f.earlier}
    change(*(edits.Assign(topic, texts, "untag") for topic in waves.ids.values()))
    assert views.listed(1)[-1].coding.uncoded.sum() > len(rows) / 2
    assert before and {f.key for f in shown() if f.earlier} <= before


def test_several_questions_are_told_apart(waves, pith):
    both = json.loads(pith("findings", "1", "--wave", 2, "--json").out)
    assert all(f["question"] == ASKED and not f["sentence"].endswith("”)") for f in both)
    asked = [views.get(2), views.get(3)]
    assert any("most like" in f.sentence for f in findings.of(asked).shown)
    codebooks.commit(codebooks.current(2), [edits.Asks(-1)])
    found = findings.of([views.get(2), views.get(3)]).shown
    assert {f.view.question for f in found} == {ASKED, LIKED}
    assert all(f.sentence.endswith(f"(“{f.view.question[:-1]}”)") for f in found)
    grid = [f"Please tell us in your own words what you think of the {n}" for n in ("app", "van")]
    assert [name[-3:] for name in wording.apart(grid)] == ["app", "van"]
    assert len({*wording.apart(["Why?", "Why?"])}) == 2


def test_a_doubted_share_or_a_small_base_makes_no_headline(waves, monkeypatch, tmp_path, pith):
    change(edits.Group((waves.ids["price"], waves.ids["fruit"]), "Goods"))
    off = {waves.ids["price"]: SimpleNamespace(share=0.9, topic=views.get(2).coding.topics[0])}
    monkeypatch.setattr(checks, "off_shares", lambda view: off)
    named = {topic for finding in shown() for topic in finding.topics}
    assert "App" in named
    assert not named & {"Price", "Goods (net)"}
    assert "most" not in {finding.kind for finding in shown()}
    apply(1, write_wave(tmp_path / "few.csv", 3, rows=30))
    printed = pith("findings", 1, "--wave", 3)
    assert not printed.out
    assert "No findings" in printed.err


def test_choices_outlast_edits_and_a_changed_figure_is_flagged(waves, pith):
    north, driver = the("difference", "Price", group="North"), the("driver", "App")
    findings.pin(north)
    findings.reword(north, " The North\nminds the price ")
    findings.drop(driver)
    change(edits.Rename(waves.ids["price"], "Cost"))
    change(edits.Group((waves.ids["app"], waves.ids["staff"]), "Help"))
    found = findings.of([views.get(2)])
    first = found.shown[0]
    assert (first.key, first.sentence, first.flag) == (north.key, "The North minds the price", "")
    assert first.original == north.sentence.replace("Price", "Cost")
    assert [f.key for f in found.dropped] == [driver.key]
    assert "driver" not in {f.kind for f in found.shown}  # nor does its net take its place

    setups.change(waves.dataset, base="all")
    lines = pith("findings", 1, "--wave", 2).out.splitlines()
    assert lines[0] == " 1. The North minds the price"
    assert lines[1] == "    ! A figure has changed since this was reworded."
    findings.reword(shown()[0], "The North minds the price")
    assert not shown()[0].flag

    change(edits.Merge(waves.ids["fruit"], (waves.ids["price"],), "Goods"))
    last = json.loads(pith("findings", 1, "--wave", 2, "--json").out)[-1]
    assert (last["sentence"], last["flag"]) == (
        "The North minds the price",
        "This no longer holds.",
    )
    assert not findings.of([views.get(3)]).lapsed  # it is another question's
    findings.forget(*findings.of([views.get(2)]).lapsed)
    findings.drop(driver, False)
    assert views.get(2).setup == setups.Setup(base="all")
    with pytest.raises(InputError, match="Shorten"):
        findings.reword(driver, "long " * 100)


def test_a_net_keeps_its_key_when_it_is_renamed_and_grows(waves):
    low, *others = sorted(waves.ids[theme] for theme in ("app", "staff", "fruit"))
    change(edits.Group(tuple(others), "Some"))
    net = the("most", "Some (net)")
    findings.pin(net)
    change(edits.Group((low, *others), "More"))
    assert (shown()[0].key, shown()[0].topics) == (net.key, ["More (net)"])


def test_choices_belong_to_their_file(waves, home, tmp_path):
    first, second = shown()[:2]
    findings.reword(first, "Zebras and quokkas")
    findings.pin(first)
    findings.drop(second)
    later = apply(1, write_wave(tmp_path / "3.csv", 3, rows=60)).setup
    assert later.pinned == later.reworded == later.dropped == ()

    def is_stored():
        return any(b"quokkas" in path.read_bytes() for path in home.glob("pith.db*"))

    assert is_stored()
    datasets.delete(waves.dataset)
    assert not is_stored()
