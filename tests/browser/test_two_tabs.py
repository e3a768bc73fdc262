"""A click does what the page showed, whatever another tab has done since it was drawn.

Here is what hangs on the state that a browser holds; tests/pages/test_topics.py has the rest.
"""

import csv
import io

import numpy as np
import pytest

from pith.engine.codebook import edits as e
from pith.workspace.coding import codebooks, proposals, runs, views
from pith.workspace.data import datasets
from tests.browser.driving import download, visit
from tests.generated import apply, fit, write_survey
from tests.pages.test_topics import elsewhere
from tests.probing import BRIEF


@pytest.fixture
def view(explored, monkeypatch):
    """A copy of a run, to edit."""
    monkeypatch.setenv("PITH_HOME", str(explored.home))
    run_id = codebooks.from_file(codebooks.to_file(codebooks.current(explored.runs["crntm-gd"])))
    yield apply(run_id, explored.survey, views.of_run(1).record.question)
    runs.delete(run_id)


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
