"""Two colleagues review one file at once."""

from functools import partial
from itertools import count

import pytest

from pith.engine.codebook import edits as e
from pith.pages.review import cards, desk
from pith.workspace.coding import codebooks, views
from pith.workspace.review import checks, reviews


class Tab:
    """A desk, with a browser that shows what it was last sent."""

    def __init__(self, view, monkeypatch):
        self.id, self.desk, self.patch, self.numbers = view.id, desk.Desk(), monkeypatch, count(1)

    def draw(self, choose=None, **how):
        view = views.get(self.id)
        choose = choose or partial(reviews.next_rows, view, 10)
        self.patch.setattr(cards.components, "mount", lambda *given: vars(self).update(given[2]))
        cards.show(self.desk, view, self.desk.screen(view, "task", choose, **how), None, {})
        self.answers = [{**card, **card["answers"][0]} for card in self.cards]
        return [answer["row"] for answer in self.answers]

    def send(self, *steps):
        sent = {"screen": self.screen, "revision": self.revision}
        self.desk.take([{**step, **sent, "number": next(self.numbers)} for step in steps])


def code(row, *topics):
    return {"kind": "code", "rows": [row], "topics": [list(topics)]}


def said(view, rows):
    coding = views.get(view.id).coding
    return [coding.read[r] and coding.ids[coding.members[[r]].indices].tolist() for r in rows]


@pytest.fixture
def tabs(view, monkeypatch):
    return Tab(view, monkeypatch), Tab(view, monkeypatch)


def test_they_get_different_answers_until_no_others_are_left(view, tabs, monkeypatch):
    first, second = (tab.draw() for tab in tabs)
    assert len({*first, *second}) == 20
    only = Tab(view, monkeypatch).draw(
        lambda passed: view.predictions.whole.row[first[: 0 if passed else 3]]
    )
    assert only == first[:3]


def test_a_tab_that_has_been_closed_holds_no_answers(tabs, monkeypatch):
    first = tabs[0].draw()
    monkeypatch.setattr(desk.internals, "is_closed", lambda session: True)
    assert tabs[1].draw() == first


def test_quick_keys_overwrite_nothing_and_a_clash_drops_no_other_correction(view, tabs):
    one, other = tabs
    rows = one.draw()
    assert other.draw(lambda passed: view.predictions.whole.row[[] if passed else rows]) == rows
    one.send(code(rows[1], 5))
    other.send(code(rows[0], 1))
    other.send(code(rows[1], 1), code(rows[2], 2), code(rows[2], 2, 3))
    assert said(view, rows[:3]) == [[1], [5], [2, 3]]
    assert len(other.desk.refusals) == 1
    other.draw()
    other.send(code(rows[1], 4))  # now that it has been seen
    assert said(view, rows[1:2]) == [[4]]


def test_undo_takes_back_only_the_tabs_own_changes(view, tabs):
    one, other = tabs
    rows = one.draw()[0], other.draw()[0]
    one.send(code(rows[0], "Brand new"))
    other.send(code(rows[1], 6))
    codebooks.commit(codebooks.current(view.run_id), [e.Rename(1, "Renamed")])
    one.send({"kind": "undo"}, {"kind": "undo"})
    assert said(view, rows) == [False, [6]]
    assert views.get(view.id).coding.topics[0].name == "Renamed"
    assert "(taken back)" in codebooks.history(view.run_id)[0].summary
    other.send(code(rows[1], 2))
    assert (said(view, rows), other.desk.refusals) == ([False, [2]], [])
    assert codebooks.from_file(codebooks.to_file(codebooks.current(view.run_id)))


def test_a_check_sends_the_browser_nothing_of_piths_codes(view, tabs):
    rows = checks.draw(view, 10)
    tabs[0].draw(lambda _: rows, blind=True)
    tabs[0].send(code(int(rows[0]), 2))
    tabs[0].draw(blind=True)
    first, *others = tabs[0].answers
    assert first["topics"] == [2]
    for answer in others:
        assert (answer["topics"], answer["tones"], answer["likely"]) == ([], {}, first["likely"])
        assert [topic for _, topic in answer["pieces"]] == [0]
