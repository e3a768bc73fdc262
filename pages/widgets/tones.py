"""Sentiment on the pages: getting it worked out, its settings, and one topic's praise and blame."""

from functools import partial

import numpy as np
import streamlit as st

from pith.charts import by_group
from pith.charts.shapes import TONE_COLOURS
from pith.engine.codebook import edits as e
from pith.engine.codebook import tones
from pith.engine.sentiment.judge import Judge
from pith.jobs import queue
from pith.pages.shell import tab
from pith.pages.widgets import actions, counting, literal
from pith.workspace.analysis import drivers
from pith.workspace.coding import sentiments
from pith.workspace.coding.views import View
from pith.workspace.data import setups

ASKS = {0: "Any comment", 1: "Likes", -1: "Dislikes, or what to improve"}
_ASKED = {1: "likes", -1: "dislikes"}


def settings(view: View) -> None:
    if not view.judge and view.setup.sentiment != setups.OFF:
        return
    is_directed = view.has_sentiment and view.asks
    label = f"Sentiment: asks for {_ASKED[view.asks]}" if is_directed else "Sentiment"
    with st.popover(label, icon=":material/thumbs_up_down:", type="tertiary", key="sentiment"):
        turn = f"{view.id}-{tab.this().changes}"

        def switch() -> None:
            setups.change(
                view.dataset_id, sentiment=setups.OFF if view.has_sentiment else setups.ON
            )

        st.toggle(
            "Show sentiment", view.has_sentiment, f"tone-{view.has_sentiment}", on_change=switch
        )
        if not view.judge:
            return
        judge, key = Judge.from_bytes(view.judge), f"asks-{turn}-{view.asks}"
        if not judge.has_tone:
            st.caption("These answers seem to have little tone of their own.")
        st.radio(
            "The question asks for",
            ASKS,
            list(ASKS).index(view.asks),
            ASKS.__getitem__,
            key,
            "A bare word, such as “price”, takes its tone from this. Until you choose, Pith goes "
            "by the question's wording and its answers.",
            lambda: actions.attempt(partial(actions.save, view, e.Asks(st.session_state[key]))),
        )
        if view.has_sentiment:
            _offer_guide(view, judge)


def _offer_guide(view: View, judge: Judge) -> None:
    def guide(score: int | None) -> str:
        sentiments.guide(view, score)
        return (
            "No score guides the sentiment" if score is None else "The score guides the sentiment"
        )

    if judge.is_guided:
        actions.action_button("Stop using the score as a guide", "unguide", partial(guide, None))
    elif scores := drivers.score_columns(view):
        about = (
            "Pith learns which wording goes with a good score. Each answer is still judged alone."
        )
        titles = {column.position: column.title for column in scores}
        score = st.selectbox("A score to guide it", titles, 0, titles.__getitem__, help=about)
        actions.action_button("Use this score", "guide", partial(guide, score))


def progress(job: queue.Job) -> None:
    if job.is_active:
        _follow(job.id)
    elif job.error:
        st.button(
            "Retry the sentiment",
            help=literal.markdown(job.error),
            on_click=queue.retry,
            args=[job],
            type="tertiary",
        )


@st.fragment(run_every=2)
def _follow(job_id: int) -> None:
    """It does not redraw the page unasked, which would close a dialog."""
    if (job := queue.get(job_id)) and job.is_active:
        st.caption("Working out the sentiment…", width="content")
    elif st.button("Show the sentiment", icon=":material/thumbs_up_down:", type="tertiary"):
        st.rerun()


def lines_switch(view: View) -> None:
    if view.has_sentiment:
        about = "Gives each topic a line for its positive and one for its negative mentions."
        label, value = "By sentiment", view.setup.by_sentiment
        counting.kept(view, "by_sentiment", value, st.toggle, label, help=about)


def of_topic(view: View, column: int) -> None:
    lines = view.lines
    if lines.tones is None or not lines.sizes[column]:
        return
    parts = (
        f'<span style="flex:{lines.by_tone[tone - 1, column]:.4f};background:{colour}"></span>'
        for tone, colour in TONE_COLOURS.items()
    )
    st.html(f'<div class="pith-split">{"".join(parts)}</div>')
    with st.container(horizontal=True, vertical_alignment="center"):
        net = by_group.net_tone(lines, column)
        literal.caption(f"Net sentiment {net}: {by_group.tones_in_words(lines, column)}")
        if np.nanmax(lines.by_tone[:, column]) < 1:
            actions.action_button(
                "Split by sentiment",
                f"by-tone-{lines.topics[column].id}",
                lambda: actions.save(
                    view, tones.split(view.predictions, view.coding, column, view.taught_judge())
                ),
                type="tertiary",
                icon=":material/call_split:",
                help="Makes topics of its positive, its negative and its other mentions.",
            )
