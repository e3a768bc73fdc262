"""A click does what the page showed, whatever another tab has done since it was drawn."""

import csv
import io
import re

import numpy as np
import pytest
from playwright.sync_api import expect

from pith.engine.codebook import edits as e
from pith.engine.coding.predictions import Status
from pith.workspace.coding import codebooks, proposals, runs, views
from pith.workspace.data import datasets
from tests.browser.driving import download, enter, press, select, settle, visit
from tests.generated import apply, fit, write_survey
from tests.probing import BRIEF
from tests.workspace.reading import rows_by_id

ROW_PIXELS = 33
RENAME, MERGE = e.Rename(2, "Renamed elsewhere"), e.Merge(2, (3,), "Merged")


@pytest.fixture
def view(explored, monkeypatch):
    """A copy of a run, to edit."""
    monkeypatch.setenv("PITH_HOME", str(explored.home))
    run_id = codebooks.from_file(codebooks.to_file(codebooks.current(explored.runs["crntm-gd"])))
    yield apply(run_id, explored.survey, views.of_run(1).record.question)
    runs.delete(run_id)


def elsewhere(view, edit):
    codebooks.edit(codebooks.current(view.run_id), edit)
    return views.get(view.id)


def codebook(page, explored, view, section):
    visit(page, f"{explored.url}/codebook?run={view.run_id}&section={section}")


def click_row(page, place, x, grid=None):
    """Tables are drawn on a canvas, so the mouse goes by position."""
    grid = grid or page.get_by_test_id("stDataFrame").filter(visible=True).first
    position = {"x": x, "y": ROW_PIXELS * (place + 1.5)}
    grid.hover(position=position)
    grid.click(position=position, delay=50)
    settle(page)


def tick(page, place, grid=None):
    """The box is in the middle of a column that stretches, so the space bar is surer."""
    click_row(page, place, 10, grid)
    page.keyboard.press("Space")
    settle(page)


def without(view, rows, places):
    """The rows that are left when the listed texts at some places are unticked."""
    listed = list(dict.fromkeys(view.predictions.hashes[rows].tolist()))
    return set(rows[~np.isin(view.predictions.hashes[rows], [listed[place] for place in places])])


def test_ticks_outlast_a_rename_in_a_second_tab_and_a_further_keyword(explored, view, window, page):
    codebook(page, explored, view, "Add a topic")
    enter(page, "Keywords", "melon")
    first = proposals.new_topic(view, ("melon",), (), 0.55).rows
    for place in (0, 2):
        tick(page, place)
    enter(page, "Keywords", "melon, voucher")
    rows = proposals.new_topic(view, ("melon", "voucher"), (), 0.55).rows
    wanted = set(rows) - (set(first) - without(view, first, (0, 2)))
    expect(page.get_by_text(f"{len(wanted)} texts would count")).to_be_visible()

    other = window.new_page()
    codebook(other, explored, view, "Topics")
    press(other, "Rename")
    enter(other, "Name", "Renamed elsewhere")
    expect(other.get_by_text("· 1 edit")).to_be_visible()
    press(page, "Add the topic")
    expect(page.get_by_text("· 2 edits")).to_be_visible()
    expect(page.get_by_role("textbox", name="Keywords")).to_have_value("")
    assert rows_by_id(views.get(view.id).coding)[6] == wanted


def test_the_form_outlasts_a_merge(explored, view, page):
    codebook(page, explored, view, "Add a topic")
    enter(page, "Keywords", "melon")
    tick(page, 1)
    elsewhere(view, MERGE)
    page.get_by_role("textbox", name="Name of the new topic").fill("Melons")
    press(page, "Add the topic")
    expect(page.get_by_text("· 2 edits")).to_be_visible()
    coding, rows = views.get(view.id).coding, proposals.new_topic(view, ("melon",), (), 0.55).rows
    assert (coding.topics[-1].name, rows_by_id(coding)[6]) == ("Melons", without(view, rows, [1]))


def test_learning_from_corrections_keeps_its_ticks(explored, view, page):
    view = elsewhere(view, e.Assign(1, proposals.hashes(view, view.coding.rows_of(4)[:3]), "tag"))
    codebook(page, explored, view, "Suggestions")
    page.get_by_text("Find texts like the ones I corrected").click()
    settle(page)
    tick(page, 0)
    elsewhere(view, RENAME)
    tick(page, 1)
    elsewhere(view, MERGE)
    press(page, "Add the ticked texts")
    expect(page.get_by_text("· 4 edits")).to_be_visible()
    (offer,) = proposals.from_corrections(view)
    gained = rows_by_id(views.get(view.id).coding)[1] - rows_by_id(view.coding)[1]
    assert gained == without(view, offer.rows, (0, 1)) != set()


def test_uncertain_rows_keep_their_ticks_and_an_offer_its_texts(explored, view, page):
    view = elsewhere(view, e.Cutoff(float(np.quantile(view.coding.confidence, 0.3).round(2))))
    waiting = np.flatnonzero(view.coding.status == Status.UNCERTAIN)
    waiting = waiting[np.argsort(-view.coding.confidence[waiting], kind="stable")]
    codebook(page, explored, view, "Uncertain")
    click_row(page, 1, 15)
    elsewhere(view, e.Dismiss(proposals.hashes(view, waiting[:1])))  # every row moves up
    select(page, "Topic for the 1 ticked row", view.coding.topics[3].name)
    press(page, "Move here")
    expect(page.get_by_text("· 3 edits")).to_be_visible()
    view = views.get(view.id)
    assert view.codebook.edits[-1] == e.Assign(4, proposals.hashes(view, waiting[1:2]))

    offer = proposals.from_uncertain(view)[0]
    expect(page.get_by_role("textbox", name="Name").first).to_have_value(offer.edit.name)
    tick(page, 0, page.get_by_test_id("stExpander").first.get_by_test_id("stDataFrame"))
    elsewhere(view, MERGE)
    enter(page, "Name", "Offered")
    press(page, "Add as a new topic")
    expect(page.get_by_text("· 5 edits")).to_be_visible()
    assert rows_by_id(views.get(view.id).coding)[6] == without(view, offer.rows, [0])


def test_the_rename_dialog_is_one_change(explored, view, page):
    def fill_in():
        press(page, "Rename")
        page.get_by_role("textbox", name="Description").fill("What it means")
        page.get_by_role("textbox", name="Name").fill("New name")

    visit(page, f"{explored.url}/codebook?run={view.run_id}&topic=1")
    fill_in()
    view = elsewhere(view, e.Describe(1, "From another tab"))
    press(page, "Save")
    expect(page.get_by_role("dialog")).to_contain_text("not applied")
    assert codebooks.current(view.run_id) == view.codebook
    page.reload()
    fill_in()
    press(page, "Save")
    expect(page.get_by_role("combobox", name="Topic")).to_have_value("New name")
    press(page, "Undo")
    expect(page.get_by_text("· 1 edit")).to_be_visible()
    assert codebooks.current(view.run_id).edits == view.codebook.edits


def test_an_open_export_gives_the_codes_as_they_stand_at_the_click(
    explored, page, tmp_path, monkeypatch
):
    def names():
        lines = io.StringIO(download(page, "Download CSV").decode("utf-8-sig"))
        return [row["topic_name"] for row in csv.DictReader(lines)]

    monkeypatch.setenv("PITH_HOME", str(explored.home))
    path = write_survey(tmp_path / "wide.csv", 120)
    header, *lines = path.read_text().splitlines()
    path.write_text("\n".join([f"{header},filler", *(f"{line},{'x' * 20_000}" for line in lines)]))
    view = fit(path, settings=BRIEF)
    # A file of over 2 MB that changes in one letter, far from its ends and its middle.
    view = elsewhere(view, e.Add("Name A", (1,) * view.run.centres.shape[1], e.Rule(("none",))))
    elsewhere(view, e.Assign(6, proposals.hashes(view, np.array([30]))))
    visit(page, f"{explored.url}/export?run={view.run_id}")
    assert names()[30] == "Name A"
    elsewhere(view, e.Rename(6, "Name B"))
    assert names()[30] == "Name B"
    for title in ("Typed, not entered", "And typed again"):
        page.get_by_role("textbox", name="Title").fill(title)
        assert title.encode() in download(page, "Download report")
    assert views.get(view.id).setup.title == title

    datasets.delete(view.dataset_id)
    visit(page, f"{explored.url}/codebook?run={view.run_id}")
    expect(page.get_by_test_id("stMain")).to_contain_text(f"Run {view.run_id} ·")
    press(page, "Delete this run")
    press(page, "Delete for good")
    expect(page.get_by_test_id("stToast")).to_contain_text(re.compile(f"Deleted run {view.run_id}"))
    assert view.run_id not in [run.id for run in runs.listed()]
