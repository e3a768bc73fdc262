"""Add topics and rows to the codebook, each after a preview whose rows can be unticked."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import streamlit as st

from pith.engine.codebook import edits as e
from pith.engine.errors import InputError
from pith.pages.parts import editing, literal, navigation, starting, tab
from pith.workspace import proposals
from pith.workspace.proposals import Proposal
from pith.workspace.views import View

CLOSENESS = 0.55
_FROM_A_SEARCH = {"keywords": "keywords", "example": "examples"}  # in the address, and in the form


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
        for name in _FROM_A_SEARCH:
            navigation.set_in_url(name, None)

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
    view = editing.as_seen(view)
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
    view = editing.as_seen(view)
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

    editing.action_button(label, f"accept-{key}", accept, then, type="primary")
