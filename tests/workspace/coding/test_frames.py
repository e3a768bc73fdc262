"""Deleting, ordering, the catch-all, and a whole frame laid over a run."""

from itertools import combinations

import numpy as np
import pytest

from pith.engine.codebook import edits as e
from pith.engine.errors import InputError
from pith.engine.training.categories import from_lines
from pith.workspace.coding import codebooks, frames, proposals, views
from pith.workspace.review import reviews
from tests.generated import THEMES, apply, write_survey
from tests.workspace.reading import rows_by_id, topic_of, verdicts
from tests.workspace.review.test_learning import commit, learn, overlap


def test_a_deleted_topics_answers_get_their_next_likeliest_or_wait(view, edit, tmp_path):
    mixed = {n: " ".join(pair) for n, pair in enumerate(combinations(THEMES.values(), 2))}
    view = apply(view.run_id, write_survey(tmp_path / "mixed.csv", themes=mixed))
    view = edit(view, e.Cutoff(0.9))
    coding, chances = view.coding, view.coding.chances.toarray()
    alone = (coding.members.sum(axis=1) == 1) & (coding.members[:, [0]].toarray()[:, 0] > 0)
    after = edit(view, e.Delete((1,))).coding
    passed = alone & (chances[:, 1:].max(axis=1) >= 0.45)
    assert 0 < passed.sum() < alone.sum()
    wanted = coding.members.toarray()[:, 1:]
    wanted[passed, chances[passed, 1:].argmax(axis=1)] = 1
    assert np.array_equal(after.members.toarray(), wanted)
    assert np.array_equal(after.uncoded, coding.uncoded | (alone & ~passed))


def test_deleting_reopens_what_a_person_gave_only_that_topic_and_frees_its_name(view):
    view = commit(view, *reviews.review(view, {0: [1], 1: [1, 2], 2: []}))
    name = view.coding.topics[0].name
    view = commit(view, e.Delete((1,)), e.Rename(2, name))
    assert view.coding.uncoded[:3].tolist() == [True, False, False]
    assert learn(view).coding.ids.tolist() == [2, 3, 4, 5]
    with pytest.raises(InputError, match="last topic"):
        commit(views.get(view.id), e.Delete((2, 3, 4, 5)))


def test_an_order_lists_the_topics_and_moves_no_column(view):
    ordered = commit(view, e.Group((4, 1), "Both"), e.Order((5, 4, 2, 1, 3)))
    lines = ordered.lines
    listed = [lines.topics[k].id for k in lines.order]
    assert listed[:6] == [5, -10, 4, 1, 2, 3]
    assert verdicts(ordered.coding) == verdicts(view.coding)


def with_other(view, rows):
    centre = (1,) * view.run.centres.shape[1]
    return commit(view, e.Create("Other", centre, 6), e.Remainder(6, proposals.hashes(view, rows)))


def test_the_catch_all_has_only_answers_without_another_topic(view):
    fruit = topic_of(view, "fruit")
    before = rows_by_id(view.coding)
    view = commit(view, *reviews.review(view, {0: []}))
    view = commit(with_other(view, []), e.Merge(6, (fruit,), "Other"))
    elsewhere = set().union(*(rows for k, rows in before.items() if k != fruit))
    assert before[fruit] & elsewhere
    assert rows_by_id(view.coding)[6] == (before[fruit] - elsewhere) | {0}
    assert view.lines.topics[view.lines.order[4]].name == "Other"


def test_the_remainder_teaches_nothing_and_no_learning_moves_it(view, tmp_path):
    view = commit(view, e.Delete((topic_of(view, "fruit"),), 1))
    left = np.flatnonzero(view.coding.uncoded)
    view = with_other(view, left)
    assert not view.coding.uncoded.any() and not view.coding.read.any()
    assert reviews.not_yet_learned(view.codebook.edits) == 0
    others = np.flatnonzero(view.coding.members[:, [0]].toarray())[:20].tolist()
    hashes = view.predictions.hashes
    view = commit(view, *reviews.review(view, dict.fromkeys(left[:9].tolist(), (6,))))
    view = learn(
        commit(view, *reviews.review(view, dict.fromkeys(others, view.coding.ids[:1].tolist())))
    )
    assert rows_by_id(view.coding)[6] == set(left)
    wave = apply(view.run_id, write_survey(tmp_path / "next.csv", seed=1))
    is_known = np.isin(wave.predictions.hashes, hashes[left])
    assert rows_by_id(wave.coding)[6] == set(np.flatnonzero(is_known))


def test_a_pasted_frame_keeps_what_maps_to_it_and_learns_the_rest_from_its_names(view):
    ids = {theme: topic_of(view, theme) for theme in THEMES}
    before = rows_by_id(view.coding)
    view = commit(view, e.Delete((ids["fruit"],), 1), e.Rename(ids["app"], "The App"))
    frame = from_lines(
        "Goods\n  fruit bananas apples\n  price discount voucher | What it costs\n"
        "the app\nStaff and van:doorstep"
    )
    mapped = frames.suggested(view, frame)
    assert (mapped[ids["price"]], mapped[ids["app"]]) == (1, 2)
    mapped = {**mapped, ids["staff"]: 3, ids["delivery"]: 3}
    pasted = commit(view, *frames.edits(view, frame, mapped))
    lines = pasted.lines
    listed = [lines.topics[k] for k in lines.order][:5]
    assert [t.name for t in listed] == ["Goods (net)", *(topic.name for topic in frame)]
    assert (listed[2].description, listed[4].always) == ("What it costs", ("doorstep",))
    assert rows_by_id(pasted.coding)[listed[4].id] >= before[ids["staff"]] | before[ids["delivery"]]
    assert overlap(rows_by_id(learn(pasted).coding)[6], before[ids["fruit"]]) > 0.9

    for _ in ("the learning", "the frame"):
        codebooks.undo(codebooks.current(view.run_id))
    assert verdicts(views.get(view.id).coding) == verdicts(view.coding)


def test_a_keyword_codes_what_a_deletion_has_opened_again(view):
    word = view.texts(np.array([0]))[0].split()[0]
    view = commit(view, e.Keywords(2, (word,)), *reviews.review(view, {0: [1]}))
    assert 0 in rows_by_id(view.after(e.Delete((1,))))[2]


def test_what_a_person_put_under_other_stays_there(view):
    fruit = topic_of(view, "fruit")
    rows = view.coding.rows_of(fruit - 1).tolist()
    kept = next(topic for topic in range(1, 6) if topic != fruit)
    view = commit(view, e.Delete((fruit,), 1), *reviews.review(view, {rows[0]: [kept, "Other"]}))
    view = commit(view, *reviews.under_other(view, rows[1:3]))
    view = commit(view, *reviews.remainder(view, np.array(rows[3:9])))
    view = learn(commit(view, *reviews.review(view, dict.fromkeys(rows[9:40], ("Fruit",)))))
    found = rows_by_id(view.coding)
    assert found[6] >= set(rows[:3]) and rows[0] in found[kept] - found[7]
    assert len(set(rows[3:9]) & found[7] - found[6]) > 3  # nobody had read those
