"""Split a topic, with a preview of its pieces."""

from dataclasses import replace
from functools import partial

import streamlit as st

from pith.charts.shapes import bar_colour
from pith.engine.errors import InputError
from pith.engine.topics.examples import distinct_rows
from pith.pages.widgets import actions, literal
from pith.workspace.coding import proposals
from pith.workspace.coding.views import View

MOST_PIECES = 6


@st.dialog("Split a topic", width="large")
def dialog(view: View, column: int) -> None:
    topic = view.coding.topics[column]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        literal.heading(topic.name, bar_colour(topic))
        count = st.segmented_control("Pieces", range(2, MOST_PIECES + 1), default=2, required=True)
        is_asked = st.button("Split it", type="primary")
    try:
        edit, pieces = proposals.split(view, column, count)
    except InputError as error:
        literal.error(error)
        return
    names, outcome = [], st.container()
    for number, (name, rows) in enumerate(zip(edit.names, pieces, strict=True), 1):
        named, quoted = st.columns([1, 2], gap="medium")
        label = f"Piece {number}: {literal.counted(len(rows), 'answer')}"
        names.append(named.text_input(label, name, key=f"piece-{topic.id}-{count}-{number}"))
        with quoted:
            literal.quotes(
                view.readable(distinct_rows(view.predictions, rows, 3)), bar_colour(topic)
            )
    if is_asked:
        with outcome:
            actions.finish(partial(actions.save, view, replace(edit, names=tuple(names))))
