"""A topic's top words and phrases and, on request, the model's own view of it."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import streamlit as st

from pith.charts.shapes import bar_colour
from pith.pages.widgets import bars, behind, charts
from pith.workspace.analysis import explorer
from pith.workspace.coding.views import View

# The power of p(topic | word) in a word's weight; None is what exports and names use.
_DISTINCTIVENESS = {
    "Most common": 0.0,
    "Common": 0.35,
    "Balanced": None,
    "Distinctive": 1.5,
    "Most distinctive": 4.0,
}
_STABILITY = (
    (0.7, "Stable: it comes back when the answers are grouped afresh"),
    (0.45, "Fairly stable: its core comes back when the answers are grouped afresh"),
    (0.0, "Unstable: grouped afresh, its answers split up or join others"),
)


class _List(NamedTuple):
    terms: list[explorer.Term]
    hint: str
    if_empty: str


def top(view: View, column: int) -> None:
    header = st.container(horizontal=True, vertical_alignment="center", gap="medium")
    setting = header.select_slider(
        "Words, from common to distinctive",
        list(_DISTINCTIVENESS),
        "Balanced",
        key="distinctiveness",
    )
    power = _DISTINCTIVENESS[setting]
    lists = {
        "Top words": _List(
            explorer.top_words(view, column, power),
            "Each with the number of this topic's answers that hold it. Click one to read them.",
            "These answers hold no word that Pith knows.",
        ),
        "Top phrases": _List(
            explorer.top_phrases(view, column, power),
            "Ranked like the words, from a sample of the answers.",
            "No phrase stands in two of these answers.",
        ),
    }
    with header:
        _offer(view, column, lists, "words")
    _show(view, column, lists)


def of_the_model(view: View, column: int) -> None:
    if np.isnan(stability := float(view.stability[column])):
        st.caption("Too few answers to tell how stable this topic is.")
    else:
        verdict = next(words for least, words in _STABILITY if stability >= least)
        st.caption(
            f"{verdict} (overlap {stability:.0%}). That does not say that they are coded right.",
            help="Samples of the answers are grouped afresh several times. The figure is this "
            "topic's mean overlap (Jaccard index) with the group most like it.",
        )
    lists = {
        "The model's dictionary": _List(
            explorer.dictionary(view, column),
            "The words that the model itself finds likeliest for this topic (its row of β). "
            "It does not change when you move answers.",
            "You added this topic, so the model has no words for it.",
        )
    }
    _show(view, column, lists)
    _offer(view, column, lists, "dictionary")


def _offer(view: View, column: int, lists: Mapping[str, _List], kind: str) -> None:
    found = [(name, term) for name, listed in lists.items() for term in listed.terms]
    data = {
        "list": [name for name, _ in found],
        "term": [term.text for _, term in found],
        "weight": [term.weight for _, term in found],
        "answers": [len(term.rows) for _, term in found],
    }
    charts.offer_data(f"topic-{view.coding.topics[column].id}-{kind}", data)


def _show(view: View, column: int, lists: Mapping[str, _List]) -> None:
    topic, clicked = view.coding.topics[column], []
    for place, (name, listed) in zip(st.columns(len(lists)), lists.items(), strict=True):
        with place.container(gap="xxsmall"):
            st.caption(name, help=listed.hint)
            if not listed.terms:
                st.caption(f"*{listed.if_empty}*")
                continue
            sizes = [len(term.rows) for term in listed.terms]
            each = [
                bars.Bar(term.text, size / max(*sizes, 1), bar_colour(topic), f"{size:,}")
                for term, size in zip(listed.terms, sizes, strict=True)
            ]
            at = bars.show(each, name.split()[-1], chosen_for=(view.id, topic.id))
            clicked += [] if at is None else [listed.terms[at]]
    for term in clicked:
        behind.texts(view, term.rows, f"“{term.text}” in {topic.name}", "term")
