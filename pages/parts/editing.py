"""Controls that edit the codebook, for any page that shows a topic or some rows.

Each control keeps the view that it was drawn for, so an edit is checked against what the analyst
saw, and not against what another tab has made of it since.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import streamlit as st

from pith.engine.analysis import edits as e
from pith.engine.analysis.coding import NONE, Status
from pith.engine.analysis.colours import topic_colour
from pith.engine.analysis.examples import distinct_rows
from pith.engine.errors import InputError
from pith.pages.parts import context, literal, navigation
from pith.services import codebooks, proposals, runs
from pith.services.views import View

MOST_PIECES = 6
_OUTCOME = "edit-outcome"


def announce() -> None:
    """Say what came of the last edit. Called once, at the top of every page."""
    match st.session_state.pop(_OUTCOME, None):
        case InputError() as error:
            literal.error(error)
        case str() as done:
            st.toast(literal.markdown(done), icon=":material/check:")


def attempt(action: Callable[[], str]) -> None:
    """For a callback: do something to the codebook, and keep the outcome for `announce`."""
    try:
        st.session_state[_OUTCOME] = action()
    except InputError as error:
        st.session_state[_OUTCOME] = error


def save(view: View, *edits: e.Edit) -> str:
    summaries = [codebooks.edit(view.codebook, edit) for edit in edits]
    return ". ".join(summaries) or "Nothing was changed"


def button(label: str, key: str, view: View, edit: e.Edit, **look: Any) -> None:
    """A button that makes one edit."""
    _acting(label, key, partial(save, view, edit), **look)


def undo_button(view: View, key: str) -> None:
    look = {"icon": ":material/undo:", "disabled": not view.codebook.edits}
    _acting("Undo", key, lambda: f"Undone: {codebooks.undo(view.codebook)}", **look)


def redo_button(view: View, key: str, *, disabled: bool) -> None:
    look = {"icon": ":material/redo:", "disabled": disabled}
    _acting("Redo", key, lambda: f"Redone: {codebooks.redo(view.codebook)}", **look)


def _acting(label: str, key: str, action: Callable[[], str], **look: Any) -> None:
    pressed = st.button(label, key, on_click=attempt, args=(action,), **look)
    if pressed and _OUTCOME in st.session_state:  # not yet announced, so only a fragment ran
        st.rerun()


def finish(view: View, *edits: e.Edit) -> None:
    """End a dialog with some edits. If they are refused, it stays open with what was typed."""
    try:
        st.session_state[_OUTCOME] = save(view, *edits)
    except InputError as error:
        literal.error(error)
    else:
        st.rerun()


def topic_actions(view: View, column: int, *, undo: bool = True) -> None:
    topic, alone = view.coding.topics[column], len(view.coding.topics) == 1
    with st.container(horizontal=True, gap="small"):
        if st.button("Rename", f"rename-{topic.id}", icon=":material/edit:"):
            _describe(view, column)
        if st.button("Merge", f"merge-{topic.id}", icon=":material/merge:", disabled=alone):
            _merge(view, column)
        if st.button("Split", f"split-{topic.id}", icon=":material/call_split:"):
            _split(view, column)
        button(
            "Hide",
            f"hide-{topic.id}",
            view,
            e.Hide(topic.id),
            icon=":material/visibility_off:",
            disabled=alone,
            help="Leaves it out of every page and export. Bring it back under Codebook.",
        )
        if undo:
            undo_button(view, f"undo-{topic.id}")


def row_actions(view: View, rows: np.ndarray, key: str) -> None:
    """What can be done with ticked rows. A text's duplicates go with it."""
    ticked, rows = len(rows), rows[view.coding.status[rows] != Status.BLANK]
    if not len(rows):
        st.caption(
            "A blank row has no text to code." if ticked else "Tick rows to move, tag or pin them."
        )
        return
    texts, labels = proposals.hashes(view, rows), context.topic_labels(view)
    main = view.coding.main[rows[0]]
    guess = next(iter(labels)) if main == NONE else view.coding.topics[main].id
    with st.container(horizontal=True, vertical_alignment="bottom", gap="small"):
        chosen = st.selectbox(
            f"Topic for the {literal.counted(len(rows), 'ticked row')}",
            list(labels),
            list(labels).index(guess),
            format_func=labels.__getitem__,
            key=f"{key}-topic",
            width=320,
        )
        actions: dict[str, tuple[e.Edit, str]] = {
            "Move here": (e.Assign(chosen, texts, "move"), "They count under this topic alone."),
            "Tag": (e.Assign(chosen, texts, "tag"), "They count under this topic as well."),
            "Take out": (
                e.Assign(chosen, texts, "untag"),
                "They no longer count under this topic.",
            ),
            "Pin": (e.Pin(chosen, texts), "They are quoted first for this topic."),
            "No answer": (e.Dismiss(texts), "They count as non-answers, outside the base."),
        }
        column = view.coding.column(chosen) or 0
        if not np.isin(rows, view.coding.rows_of(column)).any():
            del actions["Pin"], actions["Take out"]
        elif set(texts) <= set(view.coding.topics[column].pinned):
            del actions["Pin"]
            actions["Unpin"] = (
                e.Pin(chosen, texts, pinned=False),
                "They are no longer quoted first.",
            )
        for label, (edit, explanation) in actions.items():
            button(label, f"{key}-{label}", view, edit, help=explanation)


def ticked_off(view: View, rows: np.ndarray, key: str) -> np.ndarray:
    """List rows with a tick each, and return those that the analyst unticked."""
    shown = rows[np.sort(np.unique(view.coded.hashes[rows], return_index=True)[1])][:1000]
    table = st.data_editor(
        {"Include": [True] * len(shown), "Text": view.texts(shown)},
        key=key,
        hide_index=True,
        disabled=["Text"],
        column_config={
            "Include": st.column_config.CheckboxColumn(width=70),
            "Text": st.column_config.TextColumn(width=600),
        },
    )
    if len(shown) < len(rows):
        st.caption(f"{len(shown):,} different texts are listed, for {len(rows):,} rows.")
    return np.asarray(shown[~np.array(table["Include"], bool)])


@st.dialog("Rename and describe")
def _describe(view: View, column: int) -> None:
    topic = view.coding.topics[column]
    themes = sorted({other.theme for other in view.coding.topics} - {""})
    with st.form("describe", border=False):
        name = st.text_input("Name", topic.name)
        description = st.text_area("Description", topic.description, height=90)
        theme = st.selectbox(
            "Broader theme",
            themes,
            themes.index(topic.theme) if topic.theme else None,
            placeholder="Choose one, or type a new one",
            accept_new_options=True,
        )
        if st.form_submit_button("Save", type="primary"):
            changes: Sequence[tuple[bool, e.Edit]] = (
                (name != topic.name, e.Rename(topic.id, name)),
                (description != topic.description, e.Describe(topic.id, description)),
                ((theme or "") != topic.theme, e.Group((topic.id,), theme or "")),
            )
            finish(view, *(edit for changed, edit in changes if changed))


@st.dialog("Merge topics")
def _merge(view: View, column: int) -> None:
    topic, labels = view.coding.topics[column], context.topic_labels(view)
    nearest = sorted(view.coding.topics, key=lambda other: -float(other.centre @ topic.centre))
    literal.heading(topic.name, topic_colour(topic.id))
    others = st.multiselect(
        "Take in these topics (the most alike come first)",
        [other.id for other in nearest if other is not topic],
        format_func=labels.__getitem__,
    )
    name = st.text_input("Name", topic.name)
    if st.button("Merge them", type="primary", disabled=not others):
        finish(view, e.Merge(topic.id, tuple(others), name))


@st.dialog("Split a topic", width="large")
def _split(view: View, column: int) -> None:
    topic = view.coding.topics[column]
    literal.heading(topic.name, topic_colour(topic.id))
    count = st.segmented_control("Pieces", range(2, MOST_PIECES + 1), default=2, required=True)
    try:
        edit, pieces = proposals.split(view, column, count)
    except InputError as error:
        literal.error(error)
        return
    names = []
    for number, (name, rows) in enumerate(zip(edit.names, pieces, strict=True), 1):
        named, quoted = st.columns([1, 2], gap="medium")
        label = f"Piece {number}: {literal.counted(len(rows), 'text')}"
        names.append(named.text_input(label, name, key=f"piece-{topic.id}-{count}-{number}"))
        with quoted:
            literal.quotes(view.texts(distinct_rows(view.coded, rows, 3)), topic_colour(topic.id))
    if st.button("Split it", type="primary"):
        finish(view, replace(edit, names=tuple(names)))


@st.dialog("Delete this run?")
def confirm_delete(run: runs.RunRecord) -> None:
    st.text(f"Run {run.id} · {run.source}")
    st.write("Its model, your edits and its codes are removed for good. Your files stay.")
    if st.button("Delete for good", type="primary"):
        runs.delete(run.id)
        st.session_state[_OUTCOME] = f"Deleted run {run.id}"
        navigation.go("data")
