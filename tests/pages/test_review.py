"""The queue, and the filters of the same screen."""

import numpy as np
import pytest

from pith.engine.codebook import edits as e
from pith.jobs import learning
from pith.workspace.coding import codebooks, views
from pith.workspace.review import reviews
from tests.generated import AWKWARD_COLUMN
from tests.pages.driving import Tab, rows_of
from tests.pages.test_topics import elsewhere
from tests.workspace.reading import rows_by_id, topic_of


def found(tab):
    return rows_of(tab.download(key="rows-found"))


def screen(tab):
    return tab.component("review-screen")


def groups(tab):
    return [[answer["row"] for answer in card["answers"]] for card in screen(tab)["cards"]]


def key(tab, **step):
    tab.step(
        "review-screen", screen=screen(tab)["screen"], revision=screen(tab)["revision"], **step
    )


@pytest.fixture
def waiting(view):
    """Two subjects have lost their topics."""
    return elsewhere(view, e.Delete((topic_of(view, "fruit"), topic_of(view, "app")), 1))


def test_the_queue_comes_in_groups_of_one_subject_the_largest_first(waiting):
    tab, subjects = Tab("review", run=waiting.run_id), np.array(waiting.cells.column(4).to_pylist())
    sizes = [sum(answer["count"] for answer in card["answers"]) for card in screen(tab)["cards"]]
    assert sizes == sorted(sizes, reverse=True) and sizes[-1] > 3
    assert all(
        len(set(subjects[rows])) == 1 and waiting.coding.uncoded[rows].all() for rows in groups(tab)
    )
    assert all(card["proposed"] and len(card["likely"]) == 3 for card in screen(tab)["cards"])
    assert f"{waiting.coding.uncoded.sum()} left" in screen(tab)["status"]
    first = groups(tab)
    for _ in range(20):  # what is skipped has its turn again
        key(tab, kind="next")
        if groups(tab) == first:
            break
    assert groups(tab) == first


def test_learning_starts_by_itself_and_changes_no_card_on_show(waiting):
    tab = Tab("review", run=waiting.run_id)
    first, second, *others = groups(tab)
    key(tab, kind="code", rows=first, topics=[["Brand new"]] * len(first), wait=True)
    key(tab, kind="other", rows=second[:2])
    learning.wait(waiting)
    tab.wait()
    coding = views.get(waiting.id).coding
    assert "Learned from" in screen(tab)["news"] and "off the queue" in screen(tab)["news"]
    assert set(first) < rows_by_id(coding)[6] and rows_by_id(coding)[7] == set(second[:2])
    assert not coding.uncoded[np.hstack(others)].all()
    assert not any(a["topics"] for card in screen(tab)["cards"][2:] for a in card["answers"])

    key(tab, kind="rest")
    assert "Every answer has a topic" in tab.says()
    elsewhere(waiting, e.Rename(6, "Renamed"))
    key(tab, kind="undo")
    assert np.array_equal(views.get(waiting.id).coding.uncoded, coding.uncoded)


def test_undo_takes_back_a_new_topic_with_what_was_learned_of_it(waiting):
    tab = Tab("review", run=waiting.run_id)
    rows = groups(tab)[0]
    key(tab, kind="code", rows=rows, topics=[["Brand new"]] * len(rows))
    learning.wait(waiting)
    assert views.get(waiting.id).learning
    key(tab, kind="undo")
    assert codebooks.current(waiting.run_id).edits == waiting.codebook.edits


def test_a_learning_that_an_edit_overtakes_starts_again_and_an_undone_one_does_not(view):
    codebooks.commit(view.codebook, reviews.review(view, {row: [1] for row in range(0, 150, 5)}))
    begun = views.get(view.id)
    elsewhere(view, e.Merge(2, (3,), "Merged"))
    assert learning.is_due(begun)
    learning.start(begun)
    learning.wait(begun)
    assert isinstance(codebooks.current(view.run_id).edits[-1], e.Learn)
    codebooks.undo(codebooks.current(view.run_id))
    assert not learning.is_due(views.get(view.id))


def test_an_address_filters_as_far_as_it_makes_sense(view):
    tab = Tab("review", run=view.run_id, show="All", topic=-1)
    assert [row["Answer"] for row in found(tab)] == ["n/a"]
    assert AWKWARD_COLUMN in tab.chosen("Question")
    assert (
        "298 answers and 1 non-answer"
        in Tab("review", run=view.run_id, show="All", topic=999).says()
    )


def test_a_filter_is_named_on_the_page_and_in_its_download(families, view):
    rows = rows_of(families.survey.read_bytes())
    tab = Tab("review", run=view.run_id)
    tab.enter("Search", "no such words")
    assert "No answer matches" in tab.says()
    tab.enter("Search", "courier")
    tab.fill("Search", "MELON")
    assert len(found(tab)) == sum("melon" in row[AWKWARD_COLUMN] for row in rows)
    tab.select("Other columns", "region")
    tab.select("region", "**x**")
    wanted = [r for r in rows if "melon" in r[AWKWARD_COLUMN] and r["region"] == "**x**"]
    assert [int(row["Row"]) - 1 for row in found(tab)] == [int(r["id"]) for r in wanted] != []
    said = "region is **x**; with “MELON”"
    assert {row["Filter"] for row in found(tab)} == {said} and said in tab.says()

    tab.select("A topic for these", view.coding.topics[0].name)
    tab.press("Add it")
    assert {int(r["id"]) for r in wanted} <= rows_by_id(views.get(view.id).coding)[1]
    key(tab, kind="why", row=groups(tab)[0][0])
    assert tab.texts("pith-explained") == view.texts(np.array(groups(tab)[0]))
    tab.run()

    tab.toggle("Search by meaning")
    closest = [rows[int(row["Row"]) - 1] for row in found(tab)]
    assert {row["region"] for row in closest} == {"**x**"}
    assert closest[0] in wanted
    tab.press("Make this a topic")
    assert (tab.title[0].value, tab.typed("Phrases that mean it")) == ("Topics", "MELON")
