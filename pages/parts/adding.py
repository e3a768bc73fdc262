"""Add topics and rows to the codebook, each after a preview whose rows can be unticked."""

from dataclasses import replace

import streamlit as st

from pith.engine.analysis import edits as e
from pith.engine.errors import InputError
from pith.pages.parts import behind, editing, literal, starting
from pith.services import proposals
from pith.services.proposals import Proposal
from pith.services.views import View

CLOSENESS = 0.55


def new_topic(view: View) -> None:
    """From keywords, a search by meaning or example texts."""
    turn = len(view.coding.topics) + len(view.coding.hidden)  # empties the form after an addition
    start = (st.query_params.get("keywords", ""), st.query_params.get("example", ""))
    # A search that led here fills the form once, and not again after its topic is added.
    if st.session_state.setdefault(f"new-from-{view.run_id}-{start}", turn) != turn:
        start = ("", "")
    asked, found = st.columns([1, 2], gap="large")
    with asked:
        name = st.text_input("Name of the new topic", key=f"new-name-{turn}")
        keywords = st.text_input(
            "Keywords, with commas between",
            start[0],
            key=f"new-keywords-{turn}",
            placeholder="podcast*, live stream",
            help="Whole words or phrases, in any case. A `*` stands for the rest of a word. "
            "`late + van` finds texts with both.",
        )
        examples = st.text_area(
            "Or phrases and example texts, one a line",
            start[1],
            key=f"new-examples-{turn}",
            height=110,
            help="These are searched by meaning, so other wordings are found too.",
        )
        closeness = st.slider(
            "How close in meaning a text must be",
            0.2,
            0.95,
            CLOSENESS,
            0.05,
            disabled=not examples.strip(),
            help="The least cosine similarity between a text, or a part of it, and an example.",
        )
    words, texts = starting.entries(keywords, ","), starting.entries(examples, "\n")
    with found:
        if not (words or texts):
            st.info("Type keywords or examples to see the texts that the new topic would take.")
            return
        try:
            proposal = proposals.new_topic(view, words, texts, closeness)
        except InputError as error:
            literal.error(error)
            return
        st.markdown(f"**{literal.counted(len(proposal.rows), 'text')}** would count under it.")
        st.caption(
            "All texts are searched, whatever their topics, and keep those. So are later files."
        )
        _accept(
            view,
            proposal,
            "new",
            "Add the topic",
            name or (*words, *texts)[0].replace("*", "")[:60],
        )


def from_uncertain(view: View) -> None:
    """Offer groups of uncertain rows as new topics."""
    offered = proposals.from_uncertain(view)
    if not offered:
        st.caption("The uncertain texts have too little in common to suggest a new topic.")
    for number, proposal in enumerate(offered):
        assert isinstance(proposal.edit, e.Add)
        title = f"{proposal.edit.name} · {literal.counted(len(proposal.rows), 'text')}"
        with st.expander(literal.markdown(title), expanded=number == 0):
            key = f"offer-{number}-{behind.fingerprint(view, proposal.rows)}"
            name = st.text_input("Name", proposal.edit.name, key=f"name-{key}", width=420)
            _accept(view, proposal, key, "Add as a new topic", name)


def from_corrections(view: View) -> None:
    """On request, propose rows like those that the analyst moved or tagged."""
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
            _accept(view, proposal, f"learned-{number}", f"{verb} the ticked texts")


def _accept(view: View, proposal: Proposal, key: str, label: str, name: str = "") -> None:
    place, unticked = st.container(), proposal.rows[:0]
    if len(proposal.rows):
        with place:
            ticks = f"ticks-{key}-{behind.fingerprint(view, proposal.rows)}"
            unticked = editing.ticked_off(view, proposal.rows, ticks)
    edit = proposal.without(view, unticked)
    edit = replace(edit, name=name) if isinstance(edit, e.Add) else edit
    if st.button(label, f"accept-{key}", type="primary"):
        editing.finish(view, edit)
