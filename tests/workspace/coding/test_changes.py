"""What one click does: stored whole, taken back whole, and made from what the analyst saw."""

import numpy as np
import pytest

from pith.engine.codebook import edits as e
from pith.engine.errors import InputError
from pith.engine.topics import related
from pith.workspace.coding import codebooks, proposals, views
from tests.workspace.reading import rows_by_id

THREE = (e.Rename(1, "First"), e.Describe(1, "What it means"), e.Group((1,), "Service"))


def test_one_undo_takes_back_all_edits_of_a_change_also_after_an_import(view, edit):
    view = edit(view, e.Rename(2, "Earlier"))
    said = codebooks.commit(view.codebook, THREE)
    imported = codebooks.from_file(codebooks.to_file(codebooks.current(view.run_id)))
    for run_id in (view.run_id, imported):
        assert [step.summary for step in codebooks.history(run_id)][1:] == [said]
        assert codebooks.undo(codebooks.current(run_id)) == said
        assert codebooks.current(run_id).edits == view.codebook.edits
        assert codebooks.redo(codebooks.current(run_id)) == said
        assert codebooks.current(run_id).edits[1:] == THREE


@pytest.mark.parametrize(
    ("last", "cause"),
    [(THREE[2], "changed in another tab"), (e.Describe(99, "No such topic"), "no topic 99")],
)
def test_a_change_whose_last_edit_is_refused_stores_none(view, edit, last, cause):
    elsewhere = edit(view, e.Group((1,), "From another tab"))
    with pytest.raises(InputError, match=cause):
        codebooks.commit(view.codebook, [*THREE[:2], last])
    assert codebooks.current(view.run_id) == elsewhere.codebook


def test_a_topic_that_has_grown_in_another_tab_is_not_split_hidden_or_merged_unseen(view, edit):
    edit(view, e.Merge(1, (2,), "Both"))
    for change in (proposals.split(view, 0, 2)[0], e.Hide(1), e.Merge(3, (1,), "Three")):
        with pytest.raises(InputError, match="another tab"):
            edit(view, change)


def test_a_proposal_takes_the_rows_that_were_shown_and_no_others(view, edit):
    melons = proposals.new_topic(view, ("melon",), (), 0.5).rows
    view = edit(view, e.Dismiss(proposals.hashes(view, melons[:1])))
    shown = proposals.new_topic(view, ("melon",), (), 0.5)
    codebooks.undo(view.codebook)  # in another tab, and now a further row holds the word
    with pytest.raises(InputError, match="not listed"):
        proposals.accept(view, shown, shown.rows[:2])

    view = views.get(view.id)
    shown = proposals.new_topic(view, ("melon",), (), 0.5)
    edit(view, e.Merge(1, (2,), "Merged in another tab"))
    proposals.accept(view, shown, shown.rows[:2])
    hashes = view.predictions.hashes
    ticked = shown.rows[~np.isin(hashes[shown.rows], hashes[shown.rows[:2]])]
    assert rows_by_id(views.get(view.id).coding)[6] == set(ticked)


def test_what_was_split_is_not_offered_for_merging(view, edit, monkeypatch):
    def offered(view):
        pairs = related.alike_pairs(view.coding, 99, view.codebook.edits)
        return {frozenset(view.coding.ids[[one, other]].tolist()) for one, other, _ in pairs}

    monkeypatch.setattr(related, "ALIKE", 1e-9)
    view = edit(view, proposals.split(view, 0, 2)[0])  # into 6 and 7
    view = edit(view, proposals.split(view, 0, 2)[0])  # 6 into 8 and 9
    view = edit(view, e.Merge(2, (7,), "Took in a piece"))
    apart = {frozenset(pair) for pair in ((8, 9), (8, 2), (9, 2))}
    without_history = related.alike_pairs(view.coding, 99)
    assert len(offered(view)) == len(without_history) - len(apart)
    assert not offered(view) & apart
