"""A click does what the page showed, whatever another tab has done since it was drawn.

Here is what hangs on the state that a browser holds; tests/pages/test_codebook.py has the rest.
"""

import csv
import io

import numpy as np
import pytest
from playwright.sync_api import expect

from pith.engine.codebook import edits as e
from pith.workspace.coding import codebooks, proposals, runs, views
from pith.workspace.data import datasets
from tests.browser.driving import download, enter, press, settle, visit
from tests.generated import apply, fit, write_survey
from tests.pages.test_codebook import elsewhere, without
from tests.probing import BRIEF
from tests.workspace.reading import rows_by_id

ROW_PIXELS = 33


@pytest.fixture
def view(explored, monkeypatch):
    """A copy of a run, to edit."""
    monkeypatch.setenv("PITH_HOME", str(explored.home))
    run_id = codebooks.from_file(codebooks.to_file(codebooks.current(explored.runs["crntm-gd"])))
    yield apply(run_id, explored.survey, views.of_run(1).record.question)
    runs.delete(run_id)


def codebook(page, explored, view, section):
    visit(page, f"{explored.url}/codebook?run={view.run_id}&section={section}")


def tick(page, place):
    """Tables are drawn on a canvas, so the mouse goes by position. The box is in the middle of a
    column that stretches, so the space bar is surer.
    """
    grid = page.get_by_test_id("stDataFrame").filter(visible=True).first
    position = {"x": 10, "y": ROW_PIXELS * (place + 1.5)}
    grid.hover(position=position)
    grid.click(position=position, delay=50)
    settle(page)
    page.keyboard.press("Space")
    settle(page)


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
    runs.delete(view.run_id)
    datasets.delete(view.dataset_id)
