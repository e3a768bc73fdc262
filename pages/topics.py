"""Topics: how large each is, the broader themes they form, and one of them in detail."""

import numpy as np
import streamlit as st

from pith.charts.shapes import NEUTRAL, topic_colour
from pith.engine.coding.predictions import Status
from pith.engine.topics import themes
from pith.jobs import maps
from pith.pages.parts import accuracy, behind, charts, context, explained, literal, navigation
from pith.pages.parts.topic_detail import open_topic, topic_detail
from pith.workspace.views import View

BY_SIZE, BY_THEME = "By size", "By theme"
MOST_VISIBLE = 30  # bars; a longer list scrolls
FEWEST_FOR_A_TREE = 4


def main() -> None:
    st.title("Topics")
    view = context.current_view()
    _summary(view)
    explained.try_a_sentence(view)
    overview, detail = st.columns([5, 9], gap="medium")
    with overview:
        column = context.current_topic(view, label_visibility="collapsed")
        theme = _overview(view, column)
    with detail:
        if theme:
            behind.texts(view, themes.rows_under(view.coding, theme.columns), theme.name, "theme")
        else:
            topic_detail(view, column)
    maps.ensure(view)


def _summary(view: View) -> None:
    coding = view.coding
    several = int((coding.members.sum(axis=1) > 1).sum())
    summary = f"{literal.counted(len(coding.topics), 'topic')} in "
    summary += literal.counted(coding.base, "answer")
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(
            summary + f"; {several:,} count under more than one" * bool(several),
            help="Shares are of these answers. Blanks and non-answers (“n/a”) are left out.",
        )
        for status in (Status.UNCERTAIN, Status.NON_ANSWER, Status.BLANK):
            if count := coding.count(status):
                label = literal.counted(count, status.label)
                label = f"{count:,} uncertain" if status == Status.UNCERTAIN else label
                navigation.link("texts", label, **context.address(view), status=status.label)
        accuracy.link(view)
    for note in view.record.info.notes if view.is_training else ():
        literal.note(note)


def _overview(view: View, column: int) -> themes.Theme | None:
    """Returns the broader theme that has just been clicked, if one has."""
    coding = view.coding
    has_tree = len(coding.topics) >= FEWEST_FOR_A_TREE or any(t.theme for t in coding.topics)
    header = st.container(
        horizontal=True, horizontal_alignment="distribute", vertical_alignment="center"
    )
    order = has_tree and header.segmented_control(
        "Order",
        [BY_SIZE, BY_THEME],
        default=BY_SIZE,
        required=True,
        key="topic-order",
        label_visibility="collapsed",
    )
    grouped = _themes(view) if order == BY_THEME else []
    rows = _tree(grouped) if grouped else [(k, None) for k in coding.ranking]
    with header:
        _offer_data(view, grouped)

    def clicked(position: int) -> None:
        if isinstance(row := rows[position][0], int):
            open_topic(coding.topics[row].id)

    chosen = [row for row, _ in rows].index(column)
    height = MOST_VISIBLE * charts.ROW_PIXELS
    with st.container(height=height if len(rows) > MOST_VISIBLE else "content", border=False):
        listed = [_bar(view, row, parent) for row, parent in rows]
        position = charts.ranked_bars(listed, "overview", clicked, chosen=chosen)
    row = None if position is None else rows[position][0]
    return row if isinstance(row, themes.Theme) else None


def _themes(view: View) -> list[themes.Theme]:
    free = len(themes.ungrouped(view.coding))
    count = free
    if free >= FEWEST_FOR_A_TREE:
        count = st.slider(
            "Broader themes",
            2,
            min(free - 1, 40),
            round(free**0.5),
            help="Topics close in meaning are grouped (Ward clustering of their centres). "
            "Themes that you made yourself stay as they are.",
        )
    return themes.broader_themes(view.coding, view.words(), count)


def _tree(grouped: list[themes.Theme]) -> list[tuple[themes.Theme | int, int | None]]:
    """Each theme or topic's column, with the position of the theme that it hangs from."""
    rows: list[tuple[themes.Theme | int, int | None]] = []
    for theme in grouped:
        parent = len(rows) if theme.is_own or len(theme.columns) > 1 else None
        if parent is not None:
            rows.append((theme, None))
        rows += [(column, parent) for column in theme.columns]
    return rows


def _bar(view: View, row: themes.Theme | int, parent: int | None) -> charts.Bar:
    coding = view.coding
    if isinstance(row, themes.Theme):
        name, size, colour = row.name, row.size, NEUTRAL
        share = float(np.nan_to_num(coding.net(row.columns).shares[0]))
    else:
        topic = coding.topics[row]
        name, size, colour = topic.name, int(coding.sizes[row]), topic_colour(topic.id)
        share = coding.shares[row]
    return charts.Bar(name, share, colour, f"{share:.1%}", literal.counted(size, "text"), parent)


def _offer_data(view: View, grouped: list[themes.Theme]) -> None:
    coding = view.coding
    theme_of = {column: theme.name for theme in grouped for column in theme.columns}
    order = list(theme_of) or coding.ranking
    data = {
        "topic": coding.ids[order].tolist(),
        "name": [coding.topics[column].name for column in order],
        "theme": [theme_of.get(column, coding.topics[column].theme) for column in order],
        "texts": coding.sizes[order].tolist(),
        "base": [coding.base] * len(order),
        "share": coding.shares[order].round(4).tolist(),
    }
    charts.offer_data("topic-shares", data)


if __name__ == "__main__":
    main()
