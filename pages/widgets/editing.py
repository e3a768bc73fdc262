"""Controls that edit the codebook, for any page that shows a topic or some rows.

Each control keeps the view that it was drawn for, so an edit is checked against what the analyst
saw, and not against what another tab has made of it since. What adds topics or rows first shows a
preview, whose rows can be unticked.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import streamlit as st

from pith.charts.shapes import topic_colour
from pith.engine.codebook import edits as e
from pith.engine.coding.predictions import Status
from pith.engine.errors import InputError
from pith.engine.topics.examples import distinct_rows
from pith.engine.vectors import NONE
from pith.pages.shell import context, navigation, tab
from pith.pages.widgets import keywords, literal, starting
from pith.pages.widgets.actions import action_button, as_seen, button, finish, save, undo_button
from pith.workspace.coding import proposals
from pith.workspace.coding.proposals import Proposal
from pith.workspace.coding.views import View

MOST_PIECES = 6

CLOSENESS = 0.55
_FROM_A_SEARCH = {"keywords": "keywords", "example": "examples"}  # in the link, and in the form


def topic_actions(view: View, column: int, *, undo: bool = True) -> None:
    topic, alone = view.coding.topics[column], len(view.coding.topics) == 1
    with st.container(horizontal=True, gap="small"):
        if st.button("Rename", f"rename-{topic.id}", icon=":material/edit:"):
            _describe(view, column)
        if st.button("Keywords", f"keywords-{topic.id}", icon=":material/key:"):
            keywords.dialog(view, column)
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
    """What can be done with ticked rows, in a bar that stays in view. Duplicates go with a text."""
    ticked, rows = len(rows), rows[view.coding.status[rows] != Status.BLANK]
    if not len(rows):
        st.caption(
            "A blank row has no text to code." if ticked else "Tick rows to move, tag or pin them."
        )
        return
    texts, labels = proposals.hashes(view, rows), context.topic_labels(view)
    main, here = view.coding.main[rows[0]], tab.this()
    guess = next(iter(labels)) if main == NONE else view.coding.topics[main].id
    box = f"{key}-topic-{view.id}-{here.changes}"

    def act(label: str) -> str:
        """With the topic that the box shows, which the click may bring before any rerun."""
        shown = st.session_state[box]
        return save(view, _row_edits(shown if shown in labels else chosen, texts)[label][0])

    with st.bottom, st.container(horizontal=True, vertical_alignment="bottom", gap="small"):
        title = f"Topic for the {literal.counted(len(rows), 'ticked row')}"
        wanted = [st.session_state[box], here.chosen.get(box)] if box in st.session_state else []
        chosen = here.chosen[box] = navigation.box(title, labels, box, [*wanted, guess], width=300)
        column = view.coding.column(chosen) or 0
        if not np.isin(rows, view.coding.rows_of(column)).any():
            needless = {"Pin", "Unpin", "Take out"}
        else:
            needless = {"Pin" if set(texts) <= set(view.coding.topics[column].pinned) else "Unpin"}
        for label, (_, explanation) in _row_edits(chosen, texts).items():
            if label not in needless:
                action_button(label, f"{key}-{label}", partial(act, label), help=explanation)


def _row_edits(topic: int, texts: tuple[int, ...]) -> dict[str, tuple[e.Edit, str]]:
    return {
        "Move here": (e.Assign(topic, texts, "move"), "They count under this topic alone."),
        "Tag": (e.Assign(topic, texts, "tag"), "They count under this topic as well."),
        "Take out": (e.Assign(topic, texts, "untag"), "They no longer count under this topic."),
        "Pin": (e.Pin(topic, texts), "They are quoted first for this topic."),
        "Unpin": (e.Pin(topic, texts, pinned=False), "They are no longer quoted first."),
        "No answer": (e.Dismiss(texts), "They count as non-answers, outside the base."),
    }


@st.dialog("Rename and describe")
def _describe(view: View, column: int) -> None:
    topic = view.coding.topics[column]
    themes = sorted({other.net for other in view.coding.topics} - {""})
    with st.form("describe", border=False):
        name = st.text_input("Name", topic.name)
        description = st.text_area("Description", topic.description, height=90)
        theme = st.selectbox(
            "Broader theme",
            themes,
            themes.index(topic.net) if topic.net else None,
            placeholder="Choose one, or type a new one",
            accept_new_options=True,
        )
        if st.form_submit_button("Save", type="primary"):
            changes: Sequence[tuple[bool, e.Edit]] = (
                (name != topic.name, e.Rename(topic.id, name)),
                (description != topic.description, e.Describe(topic.id, description)),
                ((theme or "") != topic.net, e.Group((topic.id,), theme or "")),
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
            literal.quotes(
                view.readable(distinct_rows(view.predictions, rows, 3)), topic_colour(topic.id)
            )
    if st.button("Split it", type="primary"):
        finish(view, replace(edit, names=tuple(names)))


def new_topic(view: View) -> None:
    """From keywords, a search by meaning or example texts."""
    forms = tab.this().forms
    key = f"new-{view.run_id}-{forms.setdefault('topics-added', 0)}"
    for name, part in _FROM_A_SEARCH.items():
        if searched := navigation.take(name):
            st.session_state[f"{key}-{part}"] = searched
    asked, found = st.columns([1, 2], gap="large")
    with asked:
        _fields(key)

    def propose() -> Proposal:
        words, texts = _entries(key)
        proposal = proposals.new_topic(view, words, texts, st.session_state[f"{key}-closeness"])
        name = st.session_state[f"{key}-name"] or (*words, *texts)[0].replace("*", "")[:60]
        return _named(proposal, name)

    def empty() -> None:
        forms["topics-added"] += 1

    with found:
        if not any(_entries(key)):
            st.info("Type keywords or examples to see the texts that the new topic would take.")
            return
        try:
            rows = propose().rows
        except InputError as error:
            literal.error(error)
            return
        taken = len(rows) - len(tab.ticks(key).unticked(view, rows))
        less = f" You unticked {len(rows) - taken:,} more." * (taken < len(rows))
        st.markdown(f"**{literal.counted(taken, 'text')}** would count under it.{less}")
        st.caption(
            "All texts are searched, whatever their topics, and keep those. So are later files."
        )
        _accept(view, propose, key, "Add the topic", empty)


def _fields(key: str) -> None:
    st.text_input("Name of the new topic", key=f"{key}-name", persist_state="session")
    st.text_input(
        "Keywords, with commas between",
        key=f"{key}-keywords",
        persist_state="session",
        placeholder="podcast*, live stream",
        help="Whole words or phrases, in any case. A `*` stands for the rest of a word. "
        "`late + van` finds texts with both.",
    )
    examples = st.text_area(
        "Or phrases and example texts, one a line",
        key=f"{key}-examples",
        persist_state="session",
        height=110,
        help="These are searched by meaning, so other wordings are found too.",
    )
    st.slider(
        "How close in meaning a text must be",
        0.2,
        0.95,
        CLOSENESS,
        0.05,
        key=f"{key}-closeness",
        persist_state="session",
        disabled=not examples.strip(),
        help="The least cosine similarity between a text, or a part of it, and an example.",
    )


def _entries(key: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The keywords and the examples, as the form holds them now."""
    words, texts = (st.session_state[f"{key}-{part}"] for part in ("keywords", "examples"))
    return starting.entries(words, ","), starting.entries(texts, "\n")


def from_uncertain(view: View) -> None:
    """Offer groups of uncertain rows as new topics."""
    view = as_seen(view)
    offered = proposals.from_uncertain(view)
    if not offered:
        st.caption("The uncertain texts have too little in common to suggest a new topic.")

    def as_typed(proposal: Proposal, key: str) -> Proposal:
        return _named(proposal, st.session_state[f"{key}-name"])

    for number, proposal in enumerate(offered):
        assert isinstance(proposal.edit, e.Add)
        title = f"{proposal.edit.name} · {literal.counted(len(proposal.rows), 'text')}"
        with st.expander(literal.markdown(title), expanded=number == 0):
            key = f"offer-{view.id}-{hash(proposal.edit.centre)}"
            st.text_input("Name", proposal.edit.name, key=f"{key}-name", width=420)
            _accept(view, partial(as_typed, proposal, key), key, "Add as a new topic")


def from_corrections(view: View) -> None:
    """On request, propose rows like those that the analyst moved or tagged."""
    view = as_seen(view)
    if not any(isinstance(x, e.Assign) and x.how != "untag" for x in view.codebook.edits):
        st.caption("Move or tag a few rows under Texts, and Pith can look for others like them.")
        return
    if not st.toggle("Find texts like the ones I corrected", key="learn"):
        return
    offered = proposals.from_corrections(view)
    if not offered:
        st.caption("No other text is close enough to your corrections.")
    for number, proposal in enumerate(offered):
        assert isinstance(proposal.edit, e.Extend)
        name = view.coding.topics[view.coding.column(proposal.edit.topic) or 0].name
        verb = "Move" if proposal.edit.rule.reach == "closer" else "Add"
        title = f"{verb} {literal.counted(len(proposal.rows), 'text')} to “{name}”"
        with st.expander(literal.markdown(title), expanded=number == 0):
            key = f"learned-{view.id}-{proposal.edit.topic}-{verb}"
            _accept(view, partial(replace, proposal), key, f"{verb} the ticked texts")


def _named(proposal: Proposal, name: str) -> Proposal:
    assert isinstance(proposal.edit, e.Add)
    return replace(proposal, edit=replace(proposal.edit, name=name))


def _accept(
    view: View,
    propose: Callable[[], Proposal],
    key: str,
    label: str,
    then: Callable[[], None] = lambda: None,
) -> None:
    """`propose` is asked again at the click, which may bring typing that no rerun has seen."""
    if len(rows := propose().rows):
        tab.ticks(key).show(view, rows)

    def accept() -> str:
        proposal = propose()
        return proposals.accept(view, proposal, tab.ticks(key).unticked(view, proposal.rows))

    action_button(label, f"accept-{key}", accept, then, type="primary")
