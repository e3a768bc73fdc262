"""A reviewer's desk: the screens of answers that one tab has shown, and the steps taken on them."""

import threading
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from secrets import token_hex
from typing import Any

import numpy as np
import streamlit as st

from pith.charts.shapes import TONE_COLOURS, topic_colour
from pith.engine.codebook import edits as e
from pith.engine.coding.mentions import Mention
from pith.engine.coding.sentiment import Tone
from pith.engine.errors import InputError
from pith.engine.training.recipe import LONGEST_NAME
from pith.engine.vectors import similarity
from pith.pages.parts import cards, tab
from pith.workspace import codebooks, explorer, reviews, views
from pith.workspace.views import View

_KEY = "review-screen"


@dataclass(frozen=True)
class Screen:
    rows: np.ndarray
    pieces: list[list[tuple[str, int]]]  # of each text, with the id of the topic that each earned
    edits: int  # how many there were when it came, which fixes the judge of its tones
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
    refusal: InputError | None = None
    # Streamlit starts a rerun while the one that it cut short is still at work.
    lock: threading.RLock = field(default_factory=threading.RLock)

    def screen(
        self, view: View, task: Hashable, choose: Callable[[list[int]], np.ndarray]
    ) -> Screen:
        """The one on show, or the next. `choose` is told which rows have been shown."""
        with self.lock:
            if task != self.task:
                self.task, self.screens, self.undone = task, [], ""
            if self.screens and not len(self.screens[-1].rows):
                self.screens.pop()  # an Undo, or an edit elsewhere, may have left more to do
                self.wants_next = True
            if self.wants_next or not self.screens:
                rows = choose([row for own in self.screens for row in own.rows.tolist()])
                self.screens.append(Screen(rows, _pieces(view, rows), len(view.codebook.edits)))
                self.wants_next = False
            return self.screens[-1]

    def take(self, steps: list[dict[str, Any]]) -> None:
        with self.lock:
            for step in (own for own in steps if own["number"] > self.acknowledged):
                is_ours = step["screen"] in {screen.token for screen in self.screens}
                if self.seen and (is_ours or step["kind"] == "undo") and not self.refusal:
                    try:
                        self._take(self.seen, step)
                        self.seen = views.get(self.seen.id)
                    except InputError as error:
                        self.refusal = error  # the steps after it were made without knowing of it
                self.acknowledged = step["number"]

    def _take(self, view: View, step: Mapping[str, Any]) -> None:
        self.undone = ""
        if step["kind"] == "next":
            self.wants_next = True
        elif step["kind"] == "undo":
            self.undone = f"Undone: {codebooks.undo(view.codebook)}"
            edits, joined = view.codebook.edits, view.codebook.joined
            self._return_to(
                view,
                next(
                    edits[n]
                    for n in range(len(edits))[::-1]
                    if n not in joined or isinstance(edits[n], e.Manual)
                ),
            )
        else:
            codebooks.commit(view.codebook, [*_edits(view, step), *_tones(view, step)])

    def _return_to(self, view: View, undone: e.Edit) -> None:
        self.wants_next = False
        texts = undone.texts if isinstance(undone, e.Manual | e.Toned) else ()
        for place, screen in reversed(list(enumerate(self.screens))):
            if len(rows := screen.rows[np.isin(view.coded.hashes[screen.rows], texts)]):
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
        done = done | (coding.judged[rows][:, coding.ids == topic].sum(axis=1) > 0)
    centres = np.stack([own.centre for own in coding.topics])
    # Nearness in meaning orders the many topics whose chance is too small to have been kept.
    likely = (
        coding.chances[rows].toarray() + similarity(view.coded.whole.vectors[rows], centres) / 20
    )
    orders, members = np.argsort(-likely, axis=1), coding.members[rows].toarray() > 0
    tones = reviews.tones_shown(view, rows, screen.edits) if desk.has_sentiment else {}
    answers = [
        {
            "row": row,
            "count": int(np.count_nonzero(view.coded.hashes == view.coded.hashes[row])),
            "pieces": screen.pieces[place],
            "topics": coding.ids[order[members[place, order]]].tolist(),
            "likely": coding.ids[order].tolist(),
            "tones": {topic: tone for (own, topic), tone in tones.items() if own == row},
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
        "canUndo": bool(view.codebook.edits),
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
    cards.mount("review", _KEY, data, on_steps_change=this)


def _edits(view: View, step: Mapping[str, Any]) -> list[e.Edit]:
    rows, kind = step["rows"], step["kind"]
    if kind == "tone":
        return []
    if kind == "code":
        return reviews.review(view, dict(zip(rows, step["topics"], strict=True)))
    texts = tuple(view.coded.hashes[rows].tolist())
    if kind == "dismiss":
        return [e.Dismiss(texts)]
    made, ((topic,), *_) = reviews.with_new_topics(view, {row: [step["topic"]] for row in rows})
    return [*made, e.Assign(topic, texts, "tag" if kind == "tag" else "untag")]


def _tones(view: View, step: Mapping[str, Any]) -> list[e.Edit]:
    """Those that a step corrects, or confirms as they were shown."""
    said = {(row, topic): tone for row, topic, tone in step.get("tones", ())}
    return reviews.toned(view, said) if view.judge else []


def _pieces(view: View, rows: np.ndarray) -> list[list[tuple[str, int]]]:
    def cut(text: str, marks: list[Mention]) -> list[tuple[str, int]]:
        pieces, at = [], 0
        for start, end, column, _ in sorted(marks):
            if start >= at:
                pieces += [(text[at:start], 0), (text[start:end], view.coding.topics[column].id)]
                at = end
        return [*pieces, (text[at:], 0)]

    texts = list(map(view.run.info.preprocessing.clean, view.texts(rows)))
    try:
        marked = explorer.marked_words(view, rows) if texts else []
    except InputError:  # without its encoder a run has no highlights, but can still be reviewed
        marked = [[] for _ in texts]
    return list(map(cut, texts, marked))
