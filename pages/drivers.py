"""Results: which topics go with a higher or a lower score."""

import streamlit as st

from pith.charts import of_drivers
from pith.pages.widgets import behind, charts, counting, literal, tones
from pith.workspace.analysis import drivers
from pith.workspace.coding.views import View

TOPICS_A_PAGE = 40


def show(view: View) -> None:
    if not drivers.score_columns(view):
        st.info("This file has no column of numbers, such as a rating, to explain.")
        return
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        counting.choose_score(view, none="Choose a rating or a recommendation", width=340)
        questions = counting.choose_questions(view)
        tones.lines_switch(view)
    if view.setup.score is None:
        st.write("Choose a score, to see how it differs with each topic, the others being equal.")
        return
    with st.spinner("Working out the effects"):
        found = drivers.of(questions, view.setup.score, as_nps=view.setup.as_nps)
    literal.heading(found.headline)
    st.caption(drivers.CAUTION)
    key = f"{view.setup}-{[(question.id, question.revision) for question in questions]}"
    st.header("How often, and how much")
    charts.draw(of_drivers.how_often_and_how_much(found), key, of_drivers.MAP_KEY, clicks=False)
    st.header("Each topic's effect")
    st.caption("From the most harmful impact to the most helpful.")
    shown, page = charts.page_of(of_drivers.measured(found), TOPICS_A_PAGE, "Topics", "effects")
    note = f"{of_drivers.EFFECTS_KEY} Click for the answers."
    if point := charts.draw(of_drivers.effects(found, shown), f"{key}-{page}", note):
        driver = shown[point[1]]
        for number, column in enumerate(driver.view.counted_columns):
            title = f"{column.question}: {driver.topic.name}"
            behind.texts(column, column.lines.rows_of(driver.column), title, f"behind-{number}")
    literal.caption(found.note)
