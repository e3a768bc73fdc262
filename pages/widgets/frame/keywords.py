"""The keywords that always and never give a topic, with a preview of what they would change."""

from functools import partial

import numpy as np
import streamlit as st

from pith.charts.shapes import NEUTRAL, bar_colour
from pith.engine.codebook.edits import Keywords
from pith.engine.errors import InputError
from pith.engine.topics.examples import distinct_rows
from pith.pages.widgets import actions, literal
from pith.workspace.coding.views import View

QUOTES = 6


@st.dialog("Keywords", width="large")
def dialog(view: View, column: int) -> None:
    topic = view.coding.topics[column]
    literal.heading(topic.name, bar_colour(topic))
    st.caption(
        "Whole words or phrases, with commas between. `price*` also finds “prices”, and "
        "`late + van` finds answers with both. “Never” goes before “always”, and what you coded by "
        "hand stays. Press Enter to see what would change."
    )
    left, right = st.columns(2, gap="large")
    always = left.text_input("Always this topic", ", ".join(topic.always), placeholder="price*")
    never = right.text_input("Never this topic", ", ".join(topic.never), placeholder="priceless")
    edit = Keywords(topic.id, literal.entries(always, ","), literal.entries(never, ","))
    try:
        before, after = view.coding.rows_of(column), view.after(edit).rows_of(column)
    except InputError as error:
        literal.error(error)
        return
    with left:
        _changed(view, np.setdiff1d(after, before), "join", bar_colour(topic))
    with right:
        _changed(view, np.setdiff1d(before, after), "leave", NEUTRAL)
    if st.button("Save the keywords", type="primary"):
        actions.finish(partial(actions.save, view, edit))


def _changed(view: View, rows: np.ndarray, verb: str, colour: str) -> None:
    if not len(rows):
        st.caption(f"No answer would {verb}.")
        return
    st.markdown(
        f"**{literal.counted(len(rows), 'answer')}** would {verb}"
        + ", such as:" * (len(rows) > QUOTES)
    )
    literal.quotes(view.readable(distinct_rows(view.predictions, rows, QUOTES)), colour)
