import numpy as np
import pytest

from pith.engine.codebook import edits as e
from pith.engine.codebook import suggestions
from pith.engine.coding.predictions import Status
from pith.engine.errors import InputError
from pith.engine.topics import related, search
from pith.engine.topics.examples import typical_rows
from pith.workspace.coding import codebooks, proposals, views
from pith.workspace.review import reviews
from tests.generated import TEXT_COLUMN, THEMES, apply, write_survey
from tests.workspace.reading import rows_by_id, topic_of, verdicts


def test_a_list_counts_under_each_of_its_topics_and_says_which_part_earned_which(view):
    items = {"late delivery van driver": "delivery", "mouldy bruised ripe bananas": "fruit"}
    text, wanted = ", ".join(items), [topic_of(view, theme) for theme in items.values()]
    coded, coding = views.code_texts(view, [text])
    assert [text[a:b] for a, b in zip(coded.parts.start, coded.parts.end, strict=True)] == list(
        items
    )
    assert (coding.part_topic + 1).tolist() == wanted
    assert sorted(coding.ids[coding.members.indices]) == sorted(wanted)
    assert (coding.base, coding.shares.sum()) == (1, 2)


def test_a_merge_is_the_union_and_leaves_the_rest(view, edit):
    before = rows_by_id(view.coding)
    after = edit(view, e.Merge(2, (1, 4), "Three in one"))
    assert rows_by_id(after.coding) == {
        2: before[1] | before[2] | before[4],
        3: before[3],
        5: before[5],
    }
    assert [topic.name for topic in after.coding.topics] == ["Three in one", *view.run.names[2::2]]


def test_a_split_parts_what_was_merged_under_fresh_ids(view, edit):
    before = rows_by_id(view.coding)
    merged = edit(view, e.Merge(1, (2,), "Both"))
    split, previewed = proposals.split(merged, 0, 2)
    after = rows_by_id(edit(merged, split).coding)
    assert sorted(after) == [3, 4, 5, 6, 7]
    assert after[6] | after[7] == before[1] | before[2]
    assert [set(rows.tolist()) for rows in previewed] == [after[6], after[7]]
    assert min(len(after[6] ^ before[k]) for k in (1, 2)) <= 3


def test_an_undone_topic_id_is_not_used_again(view, edit):
    added = edit(view, proposals.new_topic(view, ("driver",), (), 0.5).edit)
    codebooks.undo(added.codebook)
    again = edit(views.get(view.id), proposals.new_topic(view, ("melon",), (), 0.5).edit)
    assert added.coding.ids[-1] == 6
    assert again.coding.ids[-1] == 7


def test_hiding_moves_no_row_to_another_topic_and_can_be_reversed(view, edit):
    before = rows_by_id(view.coding)
    hidden = edit(view, e.Hide(3))
    assert rows_by_id(hidden.coding) == {k: rows for k, rows in before.items() if k != 3}
    assert hidden.coding.uncoded.sum() > view.coding.uncoded.sum()
    assert verdicts(edit(hidden, e.Hide(3, hidden=False)).coding) == verdicts(view.coding)


def test_the_last_topic_cannot_be_hidden(view, edit):
    one = edit(view, e.Merge(1, (2, 3, 4, 5), "All"))
    with pytest.raises(InputError, match="last topic"):
        edit(one, e.Hide(1))


def test_move_tag_take_out_and_dismiss(view, edit):
    delivery, other, third = (topic_of(view, theme) for theme in ("delivery", "app", "staff"))
    text = proposals.hashes(view, np.array([0]))

    def topics(now):
        return {k for k, rows in rows_by_id(now.coding).items() if 0 in rows}

    assert topics(view) == {delivery}
    view = edit(view, e.Assign(other, text, "tag"))
    assert topics(view) == {delivery, other}
    view = edit(view, e.Assign(delivery, text, "untag"))
    assert topics(view) == {other}
    view = edit(view, e.Assign(third, text, "move"))
    assert topics(view) == {third}
    assert view.coding.weights[[0]].toarray().tolist() == [[k == third for k in range(1, 6)]]
    view = edit(view, e.Dismiss(text))
    assert topics(view) == set()
    assert view.coding.status[0] == Status.NON_ANSWER


def test_a_manual_code_wins_over_the_cutoff_and_over_rules(view, edit):
    app = topic_of(view, "app")
    view = edit(view, e.Assign(app, proposals.hashes(view, np.array([0]))))
    rule = e.Extend(topic_of(view, "price"), e.Rule(tuple(THEMES["delivery"].split())))
    view = edit(edit(view, rule), e.Cutoff(1.0))
    assert 5 in rows_by_id(view.coding)[rule.topic]
    assert view.coding.ids[view.coding.members[[0]].indices].tolist() == [app]


def test_a_topic_from_keywords_takes_the_ticked_rows_that_hold_them(view, edit):
    texts = view.texts(np.arange(len(view.predictions)))
    holding = {r for r, text in enumerate(texts) if {"van", "melon"} & set(text.split())}
    found = proposals.new_topic(view, ("VAN", "mel*"), (), 0.5)
    assert set(found.rows.tolist()) == holding
    after = edit(view, found.without(view, found.rows[:1]))
    unticked = {row for row in holding if texts[row] == texts[found.rows[0]]}
    assert rows_by_id(after.coding) == {**rows_by_id(view.coding), 6: holding - unticked}
    assert {"van", "melon"} <= {word.text for word in after.words()[-1][:5]}


def test_a_topic_from_an_example_takes_its_like(view):
    found = proposals.new_topic(view, (), ("mouldy bruised berries and grapes",), 0.5)
    themes = view.cells.column(4).take(found.rows).to_pylist()
    assert len(themes) > 3
    assert set(themes) <= {"fruit", ""}


def test_a_stored_rule_moves_like_rows_but_none_that_a_person_coded(view, edit):
    fruit, app, staff = (topic_of(view, theme) for theme in ("fruit", "app", "staff"))
    rows = view.coding.rows_of(view.coding.column(fruit))
    view = edit(view, e.Assign(staff, proposals.hashes(view, rows[:1])))
    examples = tuple(map(tuple, view.predictions.whole.vectors[rows[:12]].tolist()))
    after = rows_by_id(edit(view, e.Extend(app, e.Rule((), examples, 0.6, "closer"))).coding)
    assert set(rows[1:12]) <= after[app] - after[fruit]
    assert rows[0] in after[staff] - after[app]


def test_a_stored_rule_for_rows_without_a_topic_changes_no_other_code(view, edit):
    fruit = topic_of(view, "fruit")
    rows = view.coding.rows_of(view.coding.column(fruit))[:-1]
    view = edit(view, e.Assign(fruit, proposals.hashes(view, rows), "untag"))
    centre = suggestions.as_vector(view.coding.topics[fruit - 1].centre)
    after = edit(view, e.Add("New", centre, e.Rule((), (centre,), 0.55, "uncertain"))).coding
    coded, taken = view.coding.status == Status.CODED, rows_by_id(after)[6]
    assert len(taken) > 1 and view.coding.uncoded[[*taken]].all()
    assert rows_by_id(after) == {**rows_by_id(view.coding), 6: taken}
    assert (after.main[coded] == view.coding.main[coded]).all()
    assert (after.weights[coded][:, :5] != view.coding.weights[coded]).nnz == 0


def test_the_halves_of_a_theme_are_suggested_for_a_merge_and_are_less_stable(view, edit):
    halves = edit(view, proposals.split(view, 0, 2)[0])
    centres = np.stack([topic.centre for topic in halves.coding.topics])
    assert np.unravel_index(np.triu(centres @ centres.T, 1).argmax(), (6, 6)) == (0, 1)
    assert all({*pair[:2]} == {0, 1} for pair in related.alike_pairs(halves.coding, 3))
    assert halves.stability[:2].mean() < 0.6 < 0.9 < halves.stability[2:].min()


def test_undo_redo_and_history(view, edit):
    renamed = edit(view, e.Rename(1, "First"))
    merged = edit(renamed, e.Merge(1, (2,), "Both"))
    codebooks.undo(merged.codebook)
    undone = views.get(view.id)
    assert verdicts(undone.coding) == verdicts(view.coding)
    assert [step.undone for step in codebooks.history(view.run_id)] == [False, True]
    codebooks.redo(undone.codebook)
    assert verdicts(views.get(view.id).coding) == verdicts(merged.coding)
    codebooks.undo(views.get(view.id).codebook)
    latest = edit(views.get(view.id), e.Describe(2, "Kept apart"))
    assert [step.summary[:7] for step in codebooks.history(view.run_id)] == ["Renamed", "Describ"]
    with pytest.raises(InputError, match="nothing to redo"):
        codebooks.redo(latest.codebook)


def test_two_tabs_keep_each_others_edits_and_refuse_a_clash(view, edit):
    edit(view, e.Rename(1, "From one tab"))
    both = edit(view, e.Rename(2, "From another"))
    assert [topic.name for topic in both.coding.topics[:2]] == ["From one tab", "From another"]
    with pytest.raises(InputError, match="another tab"):
        edit(view, e.Rename(1, "Overwritten"))
    with pytest.raises(InputError, match="another tab"):
        codebooks.undo(view.codebook)
    edit(both, e.Merge(3, (4,), "Merged"))
    with pytest.raises(InputError, match="no topic 4"):
        edit(both, e.Describe(4, "Gone"))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (e.Rename(1, " "), "a name of 1 to"),
        (e.Merge(1, (), "x"), "one other topic"),
        (e.Cutoff(2), "from 0 to 1, not 2"),
        (e.Split(1, ("a", "b"), ((1,), (2,))), "another encoder"),
    ],
)
def test_a_refused_edit_stores_nothing(view, edit, change, cause):
    with pytest.raises(InputError, match=cause):
        edit(view, change)
    assert views.get(view.id).revision == view.revision


def test_no_two_topics_share_a_name(view, edit):
    with pytest.raises(InputError, match="already called"):
        edit(view, e.Rename(1, view.run.names[1].upper()))


def test_edits_carry_over_to_the_next_wave(view, edit, tmp_path):
    view = edit(view, e.Merge(1, (2,), "Both"))
    view = edit(view, proposals.new_topic(view, ("melon",), (), 0.5).edit)
    wave = apply(view.run_id, write_survey(tmp_path / "next.csv", seed=1))
    texts = wave.texts(np.arange(len(wave.predictions)))
    assert wave.coding.ids.tolist() == [1, 3, 4, 5, 6]
    assert rows_by_id(wave.coding)[6] == {r for r, text in enumerate(texts) if "melon" in text}


def test_a_hidden_topics_words_go_to_no_other(view, edit):
    hidden = edit(view, e.Hide(topic_of(view, "staff")))
    listed = {word.text for words in hidden.words() for word in words if word.weight}
    assert not listed & set(THEMES["staff"].split())


def test_a_row_coded_by_hand_is_not_quoted_as_typical(view, edit):
    app, staff = (view.coding.column(topic_of(view, theme)) for theme in ("app", "staff"))
    strays = view.coding.rows_of(staff)[:3]
    view = edit(view, e.Assign(app + 1, proposals.hashes(view, strays)))
    assert not set(typical_rows(view.predictions, view.coding, app, 5)) & set(strays)


def test_learning_leaves_a_row_that_already_has_the_topic(view, edit):
    app = topic_of(view, "app")
    closer = e.Rule((), (tuple(view.predictions.whole.vectors[0].tolist()),), 0.9, "closer")
    beside = e.Rule(examples=closer.examples, closeness=0.9)
    view = edit(view, e.Extend(app, beside))
    assert view.coding.members[[0]].nnz == 2
    assert verdicts(view.after(e.Extend(app, closer)))[0] == verdicts(view.coding)[0]


@pytest.mark.parametrize("query", ["deliver", "courier late", '"van" ate'])
def test_a_topic_from_a_search_takes_what_the_search_found(view, query):
    found = search.with_words(view.cells.column(view.text_column), query)
    proposal = proposals.new_topic(view, (search.as_keyword(query),), (), 0.5)
    assert found.any()
    assert proposal.rows.tolist() == np.flatnonzero(found).tolist()


def test_a_wave_without_answers_has_no_stability_and_no_queue(view, tmp_path):
    (tmp_path / "none.csv").write_text(f"id,{TEXT_COLUMN}\n1,n/a\n2,\n3,no idea\n")
    wave = apply(view.run_id, tmp_path / "none.csv")
    assert np.isnan(wave.stability).all()
    assert reviews.queued_groups(wave, 10) == []
