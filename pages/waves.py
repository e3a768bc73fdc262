"""Results: what has changed from one wave to another."""

import streamlit as st

from pith.charts import by_group
from pith.engine.statistics.significance import SMALL_BASE
from pith.pages.shell import context, navigation
from pith.pages.widgets import behind, charts, counting, literal
from pith.workspace.analysis import comparisons
from pith.workspace.coding import views
from pith.workspace.coding.views import View

TOPICS_A_PAGE = 20


def show(view: View) -> None:
    coded = [coding for coding in views.listed(view.run_id) if coding.columns[0].id == coding.id]
    if len(coded) < 2:
        st.info("This codebook has coded one file. Add the next wave to see what has changed.")
        navigation.link("data", "Add the next wave", **context.address(view), part="Next wave")
        return
    now = max([coding.id for coding in coded].index(view.columns[0].id), 1)
    labels = [f"{number}. {view.dataset.name}" for number, view in enumerate(coded, 1)]
    pair, sides = [], st.columns(2)
    for side, title, default in zip(
        sides, ("Earlier (grey)", "Later (in colour)"), (now - 1, now), strict=True
    ):
        with side:
            places, key = range(len(coded)), f"{title}-{coded[-1].id}-{now}"
            pair.append(coded[st.selectbox(title, places, default, labels.__getitem__, key)])
    unweighted = [view for view in pair if view.setup.weight is None]
    if len(unweighted) == 1:
        st.warning("Only one of these waves has a weight, so both are compared unweighted.")
        name, numbers = unweighted[0].dataset.name, counting.weight_columns(unweighted[0])
        counting.kept_column(
            unweighted[0], "weight", literal.markdown(f"Weight of {name}"), numbers
        )
    pair = [wave.set_up(by_sentiment=False).with_lines() for wave in comparisons.alike(*pair)]
    earlier, later = pair
    for side, wave in zip(sides, pair, strict=True):
        with side:
            left = int(wave.coding.uncoded.sum())
            literal.caption(f"{comparisons.base_note(wave)}, {left:,} not yet coded")
            if left:
                navigation.link("review", "Code them, and see what is new", **context.address(wave))
    found = comparisons.of_waves(earlier, later)
    if found.bases.min() < SMALL_BASE:
        st.warning(f"With fewer than {SMALL_BASE} answers in a wave, no change is tested.")
    elif not found.change.any():
        st.write("No topic has changed by more than chance would explain.")
    ranking = sorted(found.order, key=lambda column: not found.change[column])
    shown, page = charts.page_of(ranking, TOPICS_A_PAGE, "Topics", "waves")
    note = (
        "Shares, with 95% intervals. ▲ and ▼ mark changes that survive the correction "
        "for testing every topic. Click for the answers."
    )
    key = f"{earlier.id}-{later.id}-{later.revision}-{later.setup.of_shares}-{page}"
    if point := charts.draw(by_group.waves(later, found, shown), key, note):
        view, column = pair[point[0]], shown[point[1]]
        title = f"{view.lines.topics[column].name} in {view.dataset.name}"
        for number, counted in enumerate(view.counted_columns):
            behind.texts(counted, counted.lines.rows_of(column), title, f"behind-{number}")
