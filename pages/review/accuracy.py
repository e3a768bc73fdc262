"""What a check has found, in a line or in full, and the button that starts one."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from pith.exports import sheets
from pith.pages.shell import context, navigation
from pith.pages.widgets import actions, behind, literal
from pith.workspace.coding.views import View
from pith.workspace.review import checks

SIZES = (100, 200, 300, 500)


def link(view: View) -> None:
    """Where shares are shown, so is how far they can be trusted."""
    label = "Accuracy unknown: check the coding"
    if (found := checks.measured(view)) and found.f1.value >= 0:
        label = f"F1 {found.f1.value:.2f} in a check of {found.checked:,}"
        label += ", now stale" * found.is_stale
    navigation.link("review", label, **context.address(view), show="Check")


def start(view: View) -> None:
    def draw() -> str:
        rows = checks.draw(view, st.session_state["check-size"])
        return f"Drew {literal.counted(len(rows), 'answer')} at random"

    st.subheader("Check again" if checks.measured(view) else "Check the coding")
    st.caption(
        "You code answers drawn at random without seeing Pith's codes, and it compares the two. "
        "Do it last, once the topics are settled: a later edit makes a check stale."
    )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.segmented_control(
            "Answers to check",
            SIZES,
            default=SIZES[0],
            required=True,
            key="check-size",
            help="100 give the F1 to about ±0.07. Corrected shares want 300. You can stop early, "
            "or add more later.",
        )
        actions.action_button("Draw them at random", "draw", draw, type="primary")
        actions.undo_button(view, "undo")


def result(view: View, work_on: Callable[[View, int], None]) -> None:
    if not (found := checks.measured(view)):
        st.info(f"{checks.sentence(view)} A confident or stable topic can still be wrong.")
        return
    with st.container(border=True):
        literal.heading(found.verdict)
        for sentence in found.figures[1:]:
            literal.question(sentence)
        if found.model_checked is not None and len(checks.without_model_codes(view)):
            label = "Have the assistant code the checked answers, to measure it"
            navigation.link("assistant", label, **context.address(view))
        st.caption(
            "F1 is the balance of precision (how many of Pith's codes are right) and recall (how "
            "many of the right codes it gave). Answers that you had reviewed are left out."
        )
        if not found.is_blind:
            st.warning(f"{checks.NOT_BLIND} Check again for a fair figure.")
        if found.is_stale:
            st.warning(f"{found.staleness} Check again to measure the coding as it is now.")
        elif found.changed:
            st.caption(found.staleness)
    if found.to_work_on:
        st.subheader("Work on these next")
        with st.container(horizontal=True):
            for checked in found.to_work_on:
                label = f"{checked.topic.name}: {checked.wrong} wrong, {checked.missed} missed"
                if st.button(literal.markdown(label), f"work-on-{checked.topic.id}"):
                    work_on(view, checked.topic.id)
    columns = sheets.checked_topics(view, found)
    with st.container(horizontal=True, vertical_alignment="center"):
        literal.heading("By topic, with shares corrected for miscoding", narrow=True)
        name = f"accuracy-{view.id}-{view.revision}"
        behind.csv_button(lambda: columns, name, "accuracy-csv", "Download this table")
    number = partial(st.column_config.NumberColumn, alignment="right")
    st.dataframe(
        columns,
        hide_index=True,
        placeholder="",
        height="content" if len(found.topics) < 17 else 600,
        column_config={
            "topic": None,
            "name": st.column_config.TextColumn("Topic", width=280),
            "in the sample": number("In the sample", help="Rows that the reviewer gave the topic."),
            "precision": number("Precision", format="%.2f"),
            "recall": number("Recall", format="%.2f"),
            "percent as coded": number("Share as coded", format="%.1f%%"),
            "percent corrected": number("Corrected share", format="%.1f%%"),
            "low": number("From", format="%.1f%%"),
            "high": number("To", format="%.1f%%"),
        },
    )
    st.caption(
        "A corrected share makes up for the wrong and missed codes in the sample. The 95% "
        "intervals allow for miscoding and for sampling. With under ten in the sample, a topic's "
        "precision and recall are rough. The workbook and the report have this table."
    )
