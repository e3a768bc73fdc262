"""A click does what the page showed, whatever another tab has done since it was drawn."""

import numpy as np

from pith.engine.codebook import edits as e
from pith.engine.coding.predictions import Status
from pith.workspace.coding import codebooks, proposals, runs, views
from pith.workspace.data import datasets
from tests.pages.driving import Tab
from tests.workspace.reading import rows_by_id

RENAME, MERGE = e.Rename(2, "Renamed elsewhere"), e.Merge(2, (3,), "Merged")


def elsewhere(view, edit):
    codebooks.commit(codebooks.current(view.run_id), [edit])
    return views.get(view.id)


def without(view, rows, places):
    """The rows that are left when the listed texts at some places are unticked."""
    listed = list(dict.fromkeys(view.predictions.hashes[rows].tolist()))
    return set(rows[~np.isin(view.predictions.hashes[rows], [listed[place] for place in places])])


def test_the_form_outlasts_a_merge(view):
    tab = Tab("codebook", run=view.run_id, section="Add a topic")
    tab.enter("Keywords", "melon")
    tab.tick(1)
    elsewhere(view, MERGE)
    tab.fill("Name of the new topic", "Melons")
    tab.press("Add the topic")
    assert "· 2 edits" in tab.says()
    coding, rows = views.get(view.id).coding, proposals.new_topic(view, ("melon",), (), 0.55).rows
    assert (coding.topics[-1].name, rows_by_id(coding)[6]) == ("Melons", without(view, rows, [1]))


def test_learning_from_corrections_keeps_its_ticks(view):
    view = elsewhere(view, e.Assign(1, proposals.hashes(view, view.coding.rows_of(4)[:3]), "tag"))
    tab = Tab("codebook", run=view.run_id, section="Suggestions")
    tab.toggle("Find texts like the ones I corrected")
    tab.tick(0)
    elsewhere(view, RENAME)
    tab.tick(1)
    elsewhere(view, MERGE)
    tab.press("Add the ticked texts")
    assert "· 4 edits" in tab.says()
    (offer,) = proposals.from_corrections(view)
    gained = rows_by_id(views.get(view.id).coding)[1] - rows_by_id(view.coding)[1]
    assert gained == without(view, offer.rows, (0, 1)) != set()


def test_uncertain_rows_keep_their_ticks_and_an_offer_its_texts(view):
    view = elsewhere(view, e.Cutoff(float(np.quantile(view.coding.confidence, 0.3).round(2))))
    waiting = np.flatnonzero(view.coding.status == Status.UNCERTAIN)
    waiting = waiting[np.argsort(-view.coding.confidence[waiting], kind="stable")]
    tab = Tab("codebook", run=view.run_id, section="Uncertain")
    tab.select_rows(1)
    elsewhere(view, e.Dismiss(proposals.hashes(view, waiting[:1])))  # every row moves up
    tab.select("Topic for the 1 ticked row", view.coding.topics[3].name)
    tab.press("Move here")
    assert "· 3 edits" in tab.says()
    view = views.get(view.id)
    assert view.codebook.edits[-1] == e.Assign(4, proposals.hashes(view, waiting[1:2]))

    offer = proposals.from_uncertain(view)[0]
    assert tab.typed("Name") == offer.edit.name
    tab.tick(0)
    elsewhere(view, MERGE)
    tab.enter("Name", "Offered")
    tab.press("Add as a new topic")
    assert "· 5 edits" in tab.says()
    assert rows_by_id(views.get(view.id).coding)[6] == without(view, offer.rows, [0])


def test_the_rename_dialog_is_one_change(view):
    def filled_in():
        tab = Tab("codebook", run=view.run_id, topic=1)
        tab.press("Rename")
        tab.fill("Description", "What it means")
        tab.fill("Name", "New name")
        return tab

    tab = filled_in()
    view = elsewhere(view, e.Describe(1, "From another tab"))
    tab.press("Save")
    assert "not applied" in tab.says(tab.dialog)
    assert codebooks.current(view.run_id) == view.codebook
    tab = filled_in()
    tab.press("Save")
    assert tab.chosen("Topic") == "New name"
    tab.press("Undo")
    assert "· 1 edit" in tab.says()
    assert codebooks.current(view.run_id).edits == view.codebook.edits


def test_a_run_without_a_file_can_be_deleted(view):
    run_id = view.run_id
    datasets.delete(view.dataset_id)
    tab = Tab("codebook", run=run_id)
    assert f"Run {run_id} ·" in tab.says(tab.main)
    tab.press("Delete this run")
    tab.press("Delete for good")
    assert f"Deleted run {run_id}" in tab.toast[0].value
    assert run_id not in [run.id for run in runs.listed()]
