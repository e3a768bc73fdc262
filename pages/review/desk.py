"""A reviewer's desk: the screens of answers that one tab has shown, and the steps taken on them."""

import threading
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain
from secrets import token_hex

import numpy as np

from pith.engine.codebook import edits as e
from pith.engine.coding.mentions import Mention
from pith.engine.errors import InputError
from pith.engine.tables.table import excerpt
from pith.jobs import learning
from pith.pages.shell import internals, tab
from pith.pages.widgets import components
from pith.pages.widgets.components import Step
from pith.workspace.analysis import explorer
from pith.workspace.coding import codebooks, views
from pith.workspace.coding.views import View
from pith.workspace.review import reviews

KEY = "review-screen"
REMEMBERED_REVISIONS = 200  # the browser may be so many keys behind
TRIES = 3  # at storing a step, while another tab stores its own

Groups = list[np.ndarray]  # of rows, one for each different answer


@dataclass(frozen=True)
class Screen:
    groups: Groups  # one for each card
    proposed: list[str]  # for each, the name of a new topic or nothing
    pieces: list[list[tuple[str, int]]]  # of each text, with the id of the topic that each earned
    edits: int  # how many there were when it came, which fixes its model and the judge of its tones
    is_blind: bool  # whether Pith's codes and tones are kept from the browser
    is_queue: bool
    token: str = field(default_factory=lambda: token_hex(4))

    @property
    def rows(self) -> np.ndarray:
        return _joined(self.groups)


@dataclass
class Desk:
    task: Hashable = None  # what is being reviewed; another task clears the desk
    seen: View | None = None
    screens: list[Screen] = field(default_factory=list)
    wants_next: bool = False
    has_sentiment: bool = False
    acknowledged: int = 0  # the number of the last step taken
    focus: tuple[int, int] = (0, -1)  # how often the server has moved it, and to which row
    said: str = ""  # of the last step, if its effect is not on the screen
    asked_why: int | None = None  # a row
    refusals: list[str] = field(default_factory=list)  # until they are closed
    reviewer: str = field(default_factory=lambda: f"{token_hex(4)} {internals.session_id()}")
    changes: list[tuple[int, ...]] = field(default_factory=list)  # made here, by their edits' ids
    sent: dict[int, tuple[int, ...]] = field(default_factory=dict)  # edits' ids, by revision
    # Streamlit starts a rerun while the one that it cut short is still at work.
    lock: threading.RLock = field(default_factory=threading.RLock)

    def screen(
        self,
        view: View,
        task: Hashable,
        choose: Callable[[list[int]], Iterable[np.ndarray]],
        *,
        propose: Callable[[Groups], list[str]] | None = None,
        marks: bool = False,
        claims: bool = True,
        blind: bool = False,
    ) -> Screen:
        """The one on show, or the next. `choose` gives rows, or for the queue groups of them, and
        is told which to pass over: those that have been shown here and, with `claims`, those that
        another reviewer has before them. The queue comes with a way to `propose` names.
        """

        def chosen(passed: list[int]) -> Groups:
            def beside(held: list[int]) -> Groups:
                if propose and held:
                    self.said = (
                        "Some groups, perhaps the largest, are on the screen of another tab."
                    )
                return [np.atleast_1d(rows) for rows in choose(passed + held)]

            return reviews.claimed(view, self.reviewer, beside, _has_left) if claims else beside([])

        with self.lock:
            if task != self.task:
                self.task, self.screens, self.said = task, [], ""
            if self.screens and not self.screens[-1].groups:
                self.screens.pop()  # an Undo, or an edit elsewhere, may have left more to do
                self.wants_next = True
            if self.wants_next or not self.screens:
                shown = [row for screen in self.screens for row in screen.rows.tolist()]
                groups = chosen([] if blind else shown)  # a check skips no answer
                if propose and shown and not groups and (groups := chosen([])):
                    self.screens = []  # what was skipped has its turn again
                names = propose(groups) if propose else [""] * len(groups)
                pieces, edits = _pieces(view, _joined(groups), marks), len(view.codebook.edits)
                self.screens.append(Screen(groups, names, pieces, edits, blind, bool(propose)))
                self.wants_next = False
            return self.screens[-1]

    def shown(self, view: View) -> int:
        """Note what the browser is being sent. Returns the last step that this view shows."""
        with self.lock:
            self.sent = dict([*self.sent.items()][-REMEMBERED_REVISIONS:])
            self.sent[view.revision] = view.codebook.ids
            if self.seen and self.seen.id == view.id and self.seen.revision > view.revision:
                return 0  # a later rerun has taken more
            self.seen = view
            return self.acknowledged

    def take(self, steps: Sequence[Step]) -> None:
        """A step that is refused does not hold up those after it."""
        with self.lock:
            for step in (sent for sent in steps if sent["number"] > self.acknowledged):
                is_ours = step["screen"] in {screen.token for screen in self.screens}
                if self.seen and (is_ours or step["kind"] == "undo"):
                    try:
                        self._take(self.seen.id, step)
                        self.seen = views.get(self.seen.id)
                    except InputError as error:
                        self.refusals.append(str(error))
                        self.focus = self.focus[0] + 1, step.get("rows", [-1])[0]
                self.acknowledged = step["number"]

    def save(self, view: View, *edits: e.Edit) -> str:
        """One change, for Z to take back."""
        said, known = codebooks.commit_in_turn(view.codebook, edits)
        self.changes.append(known.ids[-len(edits) :])
        return said

    def _take(self, coding_id: int, step: Step) -> None:
        self.said = ""
        match step["kind"]:
            case "next":
                self.wants_next = True
            case "back":
                del self.screens[max(len(self.screens) - 1, 1) :]
                self.wants_next = False
            case "why":
                self.asked_why = step["row"]
            case "undo":
                self._undo(views.get(coding_id))
            case "rest":
                learning.wait(views.get(coding_id))  # or it could leave others without a topic
                view = views.get(coding_id)
                if len(rows := np.flatnonzero(view.coding.uncoded)):
                    self.save(view, *reviews.remainder(view, rows))
                self.wants_next = True
            case _:
                self._store_in_turn(coding_id, step)

    def _store_in_turn(self, coding_id: int, step: Step) -> None:
        for tries_left in reversed(range(TRIES)):
            view = views.get(coding_id)
            try:
                self._store(view, step)
                return
            except InputError:
                if not tries_left or views.get(coding_id).revision == view.revision:
                    raise

    def _store(self, view: View, step: Step) -> None:
        """But not for an answer that another tab has coded since this one's browser drew it."""
        known = chain(self.sent.get(step["revision"], ()), *self.changes)
        foreign = (edit.subjects() for edit in view.codebook.beyond([*known]))
        taken = set[tuple[str, int]]().union(*foreign)
        rows = [row for row in step["rows"] if ("text", view.predictions.hashes[row]) not in taken]
        if edits := rows and [*_edits(view, step, rows), *_tones(view, step, rows)]:
            self.save(view, *edits)
        for text in view.readable(np.setdiff1d(step["rows"], rows).astype(int)):
            self.refusals.append(
                f"{excerpt(text)} has just been coded in another tab, so that stands. "
                "Change it again if you disagree."
            )

    def _undo(self, view: View) -> None:
        """The last change that was made here, whatever other tabs have done since."""
        in_force = dict(zip(view.codebook.ids, view.codebook.edits, strict=True))
        while self.changes:
            change = self.changes.pop()
            if change[0] in in_force and (said := codebooks.take_back(view.run_id, change)):
                self.said = f"Undone: {said}"
                if views.get(view.id).learning != view.learning:
                    learning.reconsider(view)
                self._return_to(view, [in_force[edit_id] for edit_id in change])
                return
        self.said = "Nothing of this tab's is left to undo"

    def _return_to(self, view: View, undone: list[e.Edit]) -> None:
        self.wants_next = False
        of_texts = (edit for edit in undone if isinstance(edit, e.Manual | e.Toned | e.Remainder))
        texts = [text for edit in of_texts for text in edit.texts]
        for place, screen in reversed(list(enumerate(self.screens))):
            if len(rows := screen.rows[np.isin(view.predictions.hashes[screen.rows], texts)]):
                del self.screens[place + 1 :]
                self.focus = self.focus[0] + 1, int(rows[0])
                return


def this() -> Desk:
    """This tab's desk, with the steps that the browser has sent taken."""
    desk: Desk = tab.this().forms.setdefault("desk", Desk())
    desk.take(components.sent(KEY))
    return desk


def _edits(view: View, step: Step, rows: list[int]) -> list[e.Edit]:
    """For those of a step's rows."""
    kind = step["kind"]
    if kind == "tone":
        return []
    if kind == "code":
        topics = dict(zip(step["rows"], step["topics"], strict=True))
        return reviews.review(view, {row: topics[row] for row in rows}, by_name=True)
    if kind == "other":
        return reviews.under_other(view, rows)
    texts = tuple(view.predictions.hashes[rows].tolist())
    if kind == "dismiss":
        return [e.Dismiss(texts)]
    verdicts = {row: [step["topic"]] for row in rows}
    made, ((topic,), *_) = reviews.with_new_topics(view, verdicts, by_name=True)
    return [*made, e.Assign(topic, texts, "tag" if kind == "tag" else "untag")]


def _tones(view: View, step: Step, rows: list[int]) -> list[e.Edit]:
    """Those that a step gives, or confirms as they were shown."""
    said = {(row, topic): tone for row, topic, tone in step.get("tones", ()) if row in rows}
    return reviews.toned(view, said) if view.judge else []


def _has_left(reviewer: str) -> bool:
    """After a reload, the largest groups must not wait for the tab that was."""
    return internals.is_closed(reviewer.partition(" ")[2])


def _joined(groups: Groups) -> np.ndarray:
    return np.hstack([np.zeros(0, np.int64), *groups])


def _pieces(view: View, rows: np.ndarray, are_marked: bool) -> list[list[tuple[str, int]]]:
    def cut(text: str, marks: list[Mention]) -> list[tuple[str, int]]:
        pieces, at = [], 0
        for start, end, column, _ in sorted(marks):
            if start >= at:
                pieces += [(text[at:start], 0), (text[start:end], view.coding.topics[column].id)]
                at = end
        return [*pieces, (text[at:], 0)]

    texts = list(map(view.run.info.preprocessing.clean, view.texts(rows)))
    if not are_marked:
        return [[(text, 0)] for text in texts]
    try:
        marked = explorer.marked_words(view, rows) if texts else []
    except InputError:  # without its encoder a run has no highlights, but can still be reviewed
        marked = [[] for _ in texts]
    return list(map(cut, texts, marked))
