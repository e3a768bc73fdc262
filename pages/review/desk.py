"""A reviewer's desk: the screens of answers that one tab has shown, and the steps taken on them."""

import threading
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from itertools import chain
from secrets import token_hex
from typing import Any

import numpy as np
import streamlit as st

from pith.charts.shapes import TONE_COLOURS, topic_colour
from pith.engine.codebook import edits as e
from pith.engine.coding import Coding
from pith.engine.coding.mentions import Mention
from pith.engine.errors import InputError
from pith.engine.sentiment import Tone
from pith.engine.tables.table import excerpt
from pith.engine.training.recipe import LONGEST_NAME
from pith.engine.vectors import similarity
from pith.pages.review import cards
from pith.pages.shell import tab
from pith.workspace.analysis import explorer
from pith.workspace.coding import codebooks, views
from pith.workspace.coding.views import View
from pith.workspace.review import reviews

_KEY = "review-screen"
REMEMBERED_REVISIONS = 200  # the browser may be so many keys behind
TRIES = 3  # at storing a step, while another tab stores its own


@dataclass(frozen=True)
class Screen:
    rows: np.ndarray
    pieces: list[list[tuple[str, int]]]  # of each text, with the id of the topic that each earned
    edits: int  # how many there were when it came, which fixes the judge of its tones
    is_blind: bool  # whether Pith's codes and tones are kept from the browser
    token: str = field(default_factory=lambda: token_hex(4))


@dataclass
class Desk:
    task: Hashable = None  # what is being reviewed; another task clears the desk
    seen: View | None = None
    screens: list[Screen] = field(default_factory=list)
    wants_next: bool = False
    has_sentiment: bool = False
    acknowledged: int = 0  # the number of the last step taken
    focus: tuple[int, int] = (0, -1)  # how often the server has moved it, and to which row
    undone: str = ""
    refusals: list[str] = field(default_factory=list)  # until they are closed
    reviewer: str = field(default_factory=lambda: token_hex(8))
    changes: list[list[int]] = field(default_factory=list)  # made here, by their edits' ids
    sent: dict[int, tuple[int, ...]] = field(default_factory=dict)  # edits' ids, by revision
    # Streamlit starts a rerun while the one that it cut short is still at work.
    lock: threading.RLock = field(default_factory=threading.RLock)

    def screen(
        self,
        view: View,
        task: Hashable,
        choose: Callable[[list[int]], np.ndarray],
        *,
        blind: bool = False,
    ) -> Screen:
        """The one on show, or the next. `choose` is told which rows to pass over: those that have
        been shown here, and those that another reviewer has before them.
        """
        with self.lock:
            if task != self.task:
                self.task, self.screens, self.undone = task, [], ""
            if self.screens and not len(self.screens[-1].rows):
                self.screens.pop()  # an Undo, or an edit elsewhere, may have left more to do
                self.wants_next = True
            if self.wants_next or not self.screens:
                shown = [row for screen in self.screens for row in screen.rows.tolist()]
                shown = [] if blind else shown  # a check skips no answer
                rows = reviews.claimed_rows(view, self.reviewer, lambda held: choose(shown + held))
                pieces = _pieces(view, rows, blind)
                self.screens.append(Screen(rows, pieces, len(view.codebook.edits), blind))
                self.wants_next = False
            return self.screens[-1]

    def take(self, steps: list[dict[str, Any]]) -> None:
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
                self.acknowledged = step["number"]

    def learn(self, view: View) -> None:
        reviews.learn(view)
        self.seen = views.get(view.id)
        last = self.seen.codebook.edits[-1]
        if isinstance(last, e.Learn) and last.seen == len(view.codebook.edits):
            self.changes.append([self.seen.codebook.ids[-1]])

    def _take(self, coding_id: int, step: Mapping[str, Any]) -> None:
        self.undone = ""
        if step["kind"] == "next":
            self.wants_next = True
        elif step["kind"] == "undo":
            self._undo(views.get(coding_id))
        else:
            for tries_left in reversed(range(TRIES)):
                view = views.get(coding_id)
                try:
                    self._store(view, step)
                    break
                except InputError:
                    if not tries_left or views.get(coding_id).revision == view.revision:
                        raise

    def _store(self, view: View, step: Mapping[str, Any]) -> None:
        """But not for an answer that another tab has coded since this one's browser drew it."""
        known = chain(self.sent.get(step["revision"], ()), *self.changes)
        foreign = (edit.subjects() for edit in view.codebook.beyond([*known]))
        taken = set[tuple[str, int]]().union(*foreign)
        rows = [row for row in step["rows"] if ("text", view.predictions.hashes[row]) not in taken]
        if edits := rows and [*_edits(view, step, rows), *_tones(view, step, rows)]:
            self.changes.append(codebooks.commit_for_undo(view.codebook, edits))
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
                self.undone = f"Undone: {said}"
                self._return_to(view, [in_force[edit_id] for edit_id in change])
                return
        self.undone = "Nothing of this tab's is left to undo"

    def _return_to(self, view: View, undone: list[e.Edit]) -> None:
        self.wants_next = False
        texts = [
            text for edit in undone if isinstance(edit, e.Manual | e.Toned) for text in edit.texts
        ]
        for place, screen in reversed(list(enumerate(self.screens))):
            if len(rows := screen.rows[np.isin(view.predictions.hashes[screen.rows], texts)]):
                del self.screens[place + 1 :]
                self.focus = self.focus[0] + 1, int(rows[0])
                return


def this() -> Desk:
    """This tab's desk, with the steps that the browser has sent taken."""
    desk: Desk = tab.this().forms.setdefault("desk", Desk())
    desk.take((st.session_state.get(_KEY) or {}).get("steps") or [])
    return desk


def show(desk: Desk, view: View, screen: Screen, topic: int | None, **standing: Any) -> None:
    """`topic` is the id of the only one that is asked about. `standing` fills the bar."""
    coding, rows = view.coding, screen.rows
    done = coding.read[rows]
    if topic is not None:
        done = coding.decided(rows)[:, coding.ids == topic].any(axis=1)
    centres = np.stack([t.centre for t in coding.topics])
    # Nearness in meaning orders the many topics whose chance is too small to have been kept.
    likely = (
        coding.chances[rows].toarray()
        + similarity(view.predictions.whole.vectors[rows], centres) / 20
    )
    members, tones = coding.members[rows].toarray() > 0, dict[tuple[int, int], int]()
    if screen.is_blind:  # only what a person has said, and one order for every answer
        members &= coding.decided(rows) & coding.read[rows, None]
        likely = np.tile(-_alphabetical(coding), (len(rows), 1))
        said = coding.toned[rows].tocoo()
        pairs = zip(rows[said.row].tolist(), coding.ids[said.col].tolist(), strict=True)
        tones = dict(zip(pairs, said.data.tolist(), strict=True))
    elif desk.has_sentiment:
        tones = reviews.tones_shown(view, rows, screen.edits)
    orders = np.argsort(-likely, axis=1, kind="stable")
    answers = [
        {
            "row": row,
            "count": int(np.count_nonzero(view.predictions.hashes == view.predictions.hashes[row])),
            "pieces": screen.pieces[place],
            "topics": coding.ids[order[members[place, order]]].tolist(),
            "likely": coding.ids[order].tolist(),
            "tones": {topic: tone for (of_row, topic), tone in tones.items() if of_row == row},
            "done": bool(done[place]),
            "dismissed": not coding.answered[row],
        }
        for place, (row, order) in enumerate(zip(rows.tolist(), orders, strict=True))
    ]
    data = {
        "screen": screen.token,
        "answers": answers,
        "topic": topic,
        "topics": [
            {"id": t.id, "name": t.name, "colour": topic_colour(t.id)} for t in coding.topics
        ],
        "focus": dict(zip(("turn", "row"), desk.focus, strict=True)),
        "tones": desk.has_sentiment
        and [{"id": tone, "name": tone.label, "colour": TONE_COLOURS[tone]} for tone in Tone],
        "blind": screen.is_blind,
        "revision": view.revision,
        "canUndo": bool(desk.changes),
        "longestName": LONGEST_NAME,
        **standing,
    }
    if desk.undone:
        data["status"] = desk.undone
    with desk.lock:
        # A later rerun may have taken more steps, which these answers do not show.
        is_current = (
            desk.seen is None or desk.seen.id != view.id or desk.seen.revision <= view.revision
        )
        data["acknowledged"] = desk.acknowledged if is_current else 0
        desk.seen = view if is_current else desk.seen
        desk.sent = dict([*desk.sent.items()][-REMEMBERED_REVISIONS:])
        desk.sent[view.revision] = view.codebook.ids
    cards.mount("review", _KEY, data, on_steps_change=this)


def _alphabetical(coding: Coding) -> np.ndarray:
    """Each topic's place by its name."""
    return np.argsort(np.argsort([topic.name.casefold() for topic in coding.topics]))


def _edits(view: View, step: Mapping[str, Any], rows: list[int]) -> list[e.Edit]:
    """For those of a step's rows."""
    kind = step["kind"]
    if kind == "tone":
        return []
    if kind == "code":
        topics = dict(zip(step["rows"], step["topics"], strict=True))
        return reviews.review(view, {row: topics[row] for row in rows})
    texts = tuple(view.predictions.hashes[rows].tolist())
    if kind == "dismiss":
        return [e.Dismiss(texts)]
    made, ((topic,), *_) = reviews.with_new_topics(view, {row: [step["topic"]] for row in rows})
    return [*made, e.Assign(topic, texts, "tag" if kind == "tag" else "untag")]


def _tones(view: View, step: Mapping[str, Any], rows: list[int]) -> list[e.Edit]:
    """Those that a step gives, or confirms as they were shown."""
    said = {(row, topic): tone for row, topic, tone in step.get("tones", ()) if row in rows}
    return reviews.toned(view, said) if view.judge else []


def _pieces(view: View, rows: np.ndarray, blind: bool) -> list[list[tuple[str, int]]]:
    def cut(text: str, marks: list[Mention]) -> list[tuple[str, int]]:
        pieces, at = [], 0
        for start, end, column, _ in sorted(marks):
            if start >= at:
                pieces += [(text[at:start], 0), (text[start:end], view.coding.topics[column].id)]
                at = end
        return [*pieces, (text[at:], 0)]

    texts = list(map(view.run.info.preprocessing.clean, view.texts(rows)))
    if blind:
        return [[(text, 0)] for text in texts]
    try:
        marked = explorer.marked_words(view, rows) if texts else []
    except InputError:  # without its encoder a run has no highlights, but can still be reviewed
        marked = [[] for _ in texts]
    return list(map(cut, texts, marked))
