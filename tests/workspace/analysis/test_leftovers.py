"""Every answer is in some row, and what is left over is shown but never tested."""

import csv
import io
from dataclasses import replace
from html import unescape

import numpy as np
import openpyxl
import pyreadstat
import pytest
from pptx import Presentation
from scipy import sparse

from pith import exports
from pith.charts import by_group, of_waves, shapes
from pith.engine.codebook import edits as e
from pith.engine.statistics import groups, trends
from pith.engine.statistics.tally import Breakdown
from pith.engine.topics.lines import NO_FIT, TOPIC, UNCODED, leftovers, lines_of
from pith.exports import report, tables
from pith.exports.slides import appendix
from pith.workspace.analysis import comparisons, drivers, waves
from pith.workspace.analysis.crosstabs import crosstab
from pith.workspace.review import reviews
from tests.generated import THEMES, apply, write_survey
from tests.workspace.coding.test_frames import with_other
from tests.workspace.reading import topic_of
from tests.workspace.review.test_learning import commit


@pytest.fixture
def open_ended(view):
    """With answers not yet coded, and two of which a reviewer said that no topic fits."""
    view = commit(view, e.Delete((topic_of(view, "fruit"),), 1))
    return commit(view, *reviews.review(view, {0: [], 1: []}))


def names(view):
    return [view.lines.topics[k].name for k in view.lines.order]


def test_every_answer_is_in_some_row_of_every_file(open_ended, pith, tmp_path):
    view = open_ended
    rows = list(csv.DictReader(io.StringIO(exports.to_bytes(view, "codes.csv").decode())))
    without = [row for row in rows if row["status"] == "uncertain"]
    no_fit = sum(not row["topic"] for row in without)
    wanted = {"Other": no_fit, "Not yet coded": len(without) - no_fit}
    assert min(wanted.values()) >= 2

    table = crosstab(view, by=()).as_rows()
    assert dict(zip(table["name"][-2:], table["count"][-2:], strict=True)) == wanted
    assert sum(bool(row["topic_ids"]) for row in rows) + len(without) == table["base"][0]
    assert names(view.set_up(base="all"))[-5:-2] == [*wanted, "Nothing"]

    book = openpyxl.load_workbook(io.BytesIO(exports.to_bytes(view, "codes.xlsx")))
    assert {
        flag[0]: sum(flag[1:]) for flag in list(zip(*book["Codes"].values, strict=True))[-2:]
    } == wanted
    summary = {row[1]: row[2] for row in book["Summary"].values}
    assert wanted.items() <= summary.items()
    assert summary["Uncertain (in the base, under no topic)"] == len(without)

    exports.to_folder(view, tmp_path, "sav")
    data, _ = pyreadstat.read_sav(tmp_path / "codes.sav")
    assert data.filter(regex="_(no_fit|uncoded)$").sum().tolist() == list(wanted.values())

    printed = pith("table", view.run_id)
    assert all(name in str(printed) for name in wanted)


def test_the_line_is_named_other_only_if_no_topic_is(open_ended):
    renamed = commit(open_ended, e.Rename(int(open_ended.coding.ids[0]), "other"))
    assert names(renamed)[-2:] == ["No topic fits", "Not yet coded"]
    left = np.flatnonzero(renamed.coding.uncoded)
    renamed = commit(renamed, e.Rename(int(renamed.coding.ids[0]), "First"))
    done = with_other(renamed, left)
    assert [done.lines.about[k].kind for k in done.lines.order] == [TOPIC] * 5
    assert names(done)[-1] == "Other"


def test_of_several_columns_an_answer_is_left_over_only_if_none_has_a_topic(open_ended):
    one = open_ended.coding
    turned = np.random.default_rng(0).permutation(len(one.status))
    other = replace(
        one, members=one.members[turned], status=one.status[turned], read=one.read[turned]
    )
    lines = lines_of([one, other], [open_ended.no_reason, open_ended.no_reason[turned]])
    each = [lines.under_any(lines.of_kind(kind)).toarray() for kind in (TOPIC, NO_FIT, UNCODED)]
    assert np.array_equal(np.sum(each, axis=0)[:, 0], one.answered | other.answered)
    assert 0 < each[2].sum() < one.uncoded.sum() + other.uncoded.sum()


def test_waves_are_compared_when_only_one_has_answers_without_a_topic(open_ended, tmp_path):
    themes = {name: words for name, words in THEMES.items() if name != "fruit"}
    later = apply(open_ended.run_id, write_survey(tmp_path / "next.csv", seed=1, themes=themes))
    earlier, later = open_ended.with_lines(), later.with_lines()
    assert "Not yet coded" not in names(later)
    for pair in ((earlier, later), (later, earlier)):
        found = waves.compare(pair)
        data = of_waves.against_the_last(found, found.order).data()
        assert (data["name"][-1], data["change"][-1]) == ("Not yet coded", "not tested")
        assert data["earlier count"][-1] + data["later count"][-1] == earlier.coding.uncoded.sum()
        assert not found.change[found.order[-1]]


def test_an_untested_topic_has_no_finding_and_leaves_the_correction_alone():
    days = np.datetime64("2020-01-01") + np.arange(1100)
    late, chance = np.arange(1100) > 800, np.random.default_rng(0).random(1100)
    members = sparse.csr_array(np.column_stack([chance < 0.2 + 0.15 * late, late]).astype(int))

    def p_values(members, untested):
        table = Breakdown(members, late.astype(int), ["early", "late"], untested=untested)
        changes = trends.find_changes(members, days, untested=untested)
        means = groups.topic_means(members, late + chance, untested=untested)
        assert table.higher().any(axis=(1, 2)).sum() == changes.notable.sum() == 1
        return np.array([table.p_values[:, 0], changes.p_values, means.p_values])

    found = p_values(members, (1,))
    assert np.isnan(found[:, 1]).all()
    assert np.allclose(found[:, :1], p_values(members[:, [0]], ()), atol=0)


def test_the_catch_all_is_a_grey_row_but_never_raised_most_or_a_driver(open_ended, monkeypatch):
    first, second = open_ended.coding.ids[:2].tolist()
    view = commit(with_other(open_ended, []), e.Merge(6, (first, second), "Other")).with_lines()
    other = view.coding.column(6)
    assert view.coding.ranking[0] == other and other not in report.leading(view, 9)
    score = drivers.score_columns(view)[0].position
    assert {driver.topic.id for driver in drivers.of([view], score).found} == {*view.coding.ids} - {
        6
    }
    assert np.isnan(comparisons.means(view, score).p_values[other])
    chart = by_group.shares(view.lines, view.lines.order)
    assert chart.traces[0]["marker"]["color"][-2:] == [shapes.NEUTRAL] * 2

    monkeypatch.setattr(appendix, "TABLE_ROWS", 1)
    chosen = view.set_up(sections=("tables",))
    deck = Presentation(io.BytesIO(exports.to_bytes(chosen, "report.pptx")))
    banners = [slide for slide in deck.slides if slide.shapes.title.text.startswith("Topics by")]
    drawn = [shape.table for slide in banners for shape in slide.shapes if shape.has_table]
    assert drawn
    for table in drawn:
        assert [row.cells[0].text for row in table.rows][2:] == ["Other", "Not yet coded"]
    assert crosstab(view).breakdowns[0].untested == leftovers(view.lines)


def test_a_filter_is_named_in_what_is_downloaded_under_it(view):
    column = view.dataset.of_kind("category")[0]
    value = view.cells.column(column.position)[0].as_py()
    table, said = (
        crosstab(view, {column.position: [value]}),
        f"Only where {column.label} is {value}",
    )
    assert list(table.as_rows())[-1] == "filter" and set(table.as_rows()["filter"]) == {said}
    assert "filter" not in crosstab(view).as_rows()
    tables.write_tables(sink := io.BytesIO(), [table])
    assert said in openpyxl.load_workbook(sink).active["A2"].value


def test_a_long_name_is_wrapped_whole_and_its_row_grows(view):
    name = "Waiting <b>far</b> too long for an engineer who then comes without the right part"
    short = by_group.shares(view.lines, [0, 1])
    long = by_group.shares(commit(view, e.Rename(1, name)).lines, [0, 1])
    lines = long.layout["yaxis"]["ticktext"][0].split("<br>")
    assert unescape(" ".join(lines)) == name and len(lines) > 1
    assert long.height > short.height and long.least_width > short.least_width
