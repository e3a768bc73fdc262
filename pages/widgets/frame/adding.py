"""The form for a new topic, with the answers that it would take, which can be unticked."""

from dataclasses import replace
from secrets import token_hex

import numpy as np
import streamlit as st

from pith.charts.shapes import shortened
from pith.engine.codebook import edits as e
from pith.engine.errors import InputError
from pith.engine.review.choosing import distinct
from pith.engine.training.recipe import LONGEST_NAME, Category
from pith.pages.shell import navigation, tab
from pith.pages.widgets import actions, components, literal
from pith.workspace.coding import proposals, views
from pith.workspace.coding.proposals import Proposal
from pith.workspace.coding.views import View

MOST_LISTED = 500
# The least cosine between an answer, or a part of it, and an example.
CLOSENESS = {"Loosely": 0.4, "Roughly": 0.48, "Fairly": 0.55, "Closely": 0.68, "Very closely": 0.82}


def begin(here: tab.Tab, run_id: int, asked: Category) -> None:
    """A bare name is looked for as it is written, and by its meaning."""
    if not (asked.keywords or asked.examples):
        asked = replace(asked, keywords=(asked.name.lower(),), examples=(asked.name,))
    here.forms[f"adding-{run_id}"] = token_hex(4), asked


def end(here: tab.Tab, run_id: int) -> None:
    here.forms.pop(f"adding-{run_id}", None)


def under_way(view: View) -> str | None:
    """A token for this filling of the form, if it is open."""
    begun = tab.this().forms.get(f"adding-{view.run_id}")
    return str(begun[0]) if begun else None


def form(view: View) -> None:
    here = tab.this()
    token, asked = here.forms[f"adding-{view.run_id}"]
    key = f"new-{token}"
    _fields(key, asked)

    def propose() -> Proposal:
        """Asked again at the click, which may bring typing that no rerun has seen."""
        words, texts = (st.session_state[f"{key}-{part}"] for part in ("keywords", "examples"))
        closeness = CLOSENESS[st.session_state[f"{key}-closeness"]]
        found = proposals.new_topic(
            view, literal.entries(words, ","), literal.entries(texts, "\n"), closeness
        )
        return proposals.named(view, found, st.session_state[f"{key}-name"], asked.description)

    def accept() -> str:
        proposal = propose()
        unticked = _unticked(view, proposal.rows, key)
        said = proposals.accept(view, proposal, unticked)
        end(here, view.run_id)
        if topic := views.get(view.id).coding.named(st.session_state[f"{key}-name"]):
            navigation.hold(here, "topic", view.run_id, topic.id)
        return said

    try:
        proposal = propose()
    except InputError as error:
        literal.error(error)
        st.button("Cancel", on_click=end, args=(here, view.run_id))
        return
    taken = len(proposal.rows) - len(_unticked(view, proposal.rows, key))
    with st.container(horizontal=True, vertical_alignment="center"):
        label = "Add the topic" if isinstance(proposal.edit, e.Add) else "Add them to that topic"
        actions.action_button(label, f"accept-{key}", accept, type="primary")
        st.button("Cancel", on_click=end, args=(here, view.run_id))
        st.markdown(f"**{literal.counted(taken, 'answer')}** would count under it.")
    _list(view, proposal.rows, key)


def _fields(key: str, asked: Category) -> None:
    name, keywords = st.columns(2)
    name.text_input("Name of the new topic", asked.name, LONGEST_NAME, f"{key}-name")
    keywords.text_input(
        "Keywords, with commas between",
        ", ".join(asked.keywords),
        key=f"{key}-keywords",
        placeholder="podcast*, live stream",
        help="Whole words or phrases, in any case. A `*` stands for the rest of a word. "
        "`late + van` finds answers with both.",
    )
    examples, closeness = st.columns(2)
    typed = examples.text_area(
        "Phrases that mean it, one a line",
        "\n".join(asked.examples),
        key=f"{key}-examples",
        height=68,
        help="These are searched by meaning, so other wordings are found too.",
    )
    closeness.select_slider(
        "How well an answer must match one",
        list(CLOSENESS),
        "Fairly",
        key=f"{key}-closeness",
        disabled=not typed.strip(),
    )


def _unticked(view: View, rows: np.ndarray, key: str) -> np.ndarray:
    """Those of `rows` that are unticked now. A tick belongs to a text, whatever else is listed."""
    said = tab.this().forms.setdefault(key, {})
    said |= {step["id"]: step["isOff"] for step in components.sent(key)}
    off = np.array([int(text) for text, is_off in said.items() if is_off], np.int64)
    return np.asarray(rows[np.isin(view.predictions.hashes[rows], off)])


def _list(view: View, rows: np.ndarray, key: str) -> None:
    hashes = view.predictions.hashes
    shown = distinct(hashes, rows)[0][:MOST_LISTED]
    are_off = np.isin(shown, _unticked(view, shown, key)).tolist()
    answers = [
        {"id": str(hashes[row]), "text": shortened(text, literal.QUOTE_CHARACTERS), "isOff": is_off}
        for row, text, is_off in zip(shown, view.readable(shown), are_off, strict=True)
    ]
    components.show("ticks", key, {"answers": answers}, lambda step: "")
    listed = f"{len(shown):,} different ones are listed. " * (len(shown) < len(rows))
    st.caption(f"{listed}They keep their other topics. Later waves are searched in the same way.")
