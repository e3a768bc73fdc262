"""Topics: how large each is, the broader themes they form, and one of them in detail."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import streamlit as st

from pith.charts import by_group
from pith.charts.shapes import NEUTRAL, TONE_COLOURS, topic_colour
from pith.engine.coding.predictions import Status
from pith.engine.statistics.tally import Tally
from pith.engine.topics import themes
from pith.engine.topics.lines import NET, NO_REASON, TOPIC
from pith.jobs import maps
from pith.pages.review import accuracy
from pith.pages.shell import context, navigation
from pith.pages.widgets import behind, charts, counting, explained, literal
from pith.pages.widgets.topic_detail import open_topic, topic_detail
from pith.workspace.analysis import crosstabs
from pith.workspace.coding.views import View

BY_SIZE, BY_THEME = "By size", "By theme"
MOST_VISIBLE = 30  # bars; a longer list scrolls
FEWEST_FOR_A_TREE = 4


def main() -> None:
    st.title("Topics")
    view = context.current_view(shares=True)
    _summary(view)
    counting.ask_for_base(view)
    explained.try_a_sentence(view)
    overview, detail = st.columns([5, 9], gap="medium")
    with overview:
        column = context.current_topic(view, label_visibility="collapsed")
        theme = _overview(view, column)
    with detail:
        if theme:
            behind.texts(view, theme.rows(), theme.name, "theme")
        else:
            topic_detail(view, column)
    maps.ensure(view)


def _summary(view: View) -> None:
    coding = view.coding
    several = int((coding.members.sum(axis=1) > 1).sum())
    summary = f"{literal.counted(len(coding.topics), 'topic')} in "
    summary += literal.counted(coding.answers, "answer")
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(summary + f"; {several:,} count under more than one" * bool(several))
        for status in (Status.UNCERTAIN, Status.NON_ANSWER, Status.BLANK):
            if count := coding.count(status):
                label = literal.counted(count, status.label)
                label = f"{count:,} uncertain" if status == Status.UNCERTAIN else label
                navigation.link("texts", label, **context.address(view), status=status.label)
        accuracy.link(view)
    for note in view.record.info.notes if view.is_training else ():
        literal.note(note)


class _Row(NamedTuple):
    """A bar: of a topic, which has a `column`, or of some other rows."""

    name: str
    tally: Tally
    rows: Callable[[], np.ndarray]
    colour: str = NEUTRAL
    column: int | None = None
    parent: int | None = None  # the position of the bar that it hangs from


def _overview(view: View, column: int) -> _Row | None:
    """Returns the net, theme or kind of non-answer that has just been clicked, if one has."""
    coding, has_nets = view.coding, bool(view.lines.of_kind(NET))
    header = st.container(
        horizontal=True, horizontal_alignment="distribute", vertical_alignment="center"
    )
    order = (has_nets or len(coding.topics) >= FEWEST_FOR_A_TREE) and header.segmented_control(
        "Order",
        [BY_SIZE, BY_THEME],
        default=BY_THEME if has_nets else BY_SIZE,
        required=True,
        key=f"topic-order-{has_nets}",
        label_visibility="collapsed",
    )
    # Themes are suggested only where there is no net.
    grouped = _themes(view) if order == BY_THEME and not has_nets else []
    rows = _suggested(view, grouped) if grouped else _listed(view, as_tree=order == BY_THEME)
    aside = [_line(view, k) for k in view.lines.of_kind(NO_REASON) if view.lines.sizes[k]]
    # These get a figure and no bar: to scale, "Nothing" would dwarf every topic.
    bars = [_bar(view, row) for row in rows] + [_bar(view, row)._replace(value=0) for row in aside]
    rows += aside
    with header:
        _offer_data(view, grouped)

    def clicked(position: int) -> None:
        if (opened := rows[position].column) is not None:
            open_topic(coding.topics[opened].id)

    chosen = [row.column for row in rows].index(column)
    height = MOST_VISIBLE * charts.ROW_PIXELS
    with st.container(height=height if len(rows) > MOST_VISIBLE else "content", border=False):
        position = charts.ranked_bars(
            bars, "overview", clicked, chosen=chosen, characters=28 if view.has_sentiment else 34
        )
    literal.caption(crosstabs.crosstab(view.with_lines(pooled=False), by=()).base_note)
    if view.has_sentiment:
        key = "A strip runs from praise (blue) to blame (orange); in brackets is their balance."
        hint = " If the question asks only for likes or for dislikes, say so under **Sentiment**."
        st.caption(key + hint * (not coding.asks))
    return None if position is None or rows[position].column is not None else rows[position]


def _line(view: View, column: int, parent: int | None = None) -> _Row:
    lines = view.lines
    line, of_topic = lines.topics[column], column if lines.about[column].kind == TOPIC else None
    rows = partial(lines.rows_of, column)
    return _Row(line.name, lines.tally.cell(column), rows, topic_colour(line.id), of_topic, parent)


def _listed(view: View, *, as_tree: bool) -> list[_Row]:
    lines = view.lines
    order = [
        k
        for k in (lines.order if as_tree else lines.ranking)
        if lines.about[k].kind in (TOPIC, NET)
    ]
    places: dict[int | None, int] = {k: place for place, k in enumerate(order) if as_tree}
    return [_line(view, k, places.get(lines.about[k].parent)) for k in order]


def _themes(view: View) -> list[themes.Theme]:
    count = len(view.coding.topics)
    count = st.slider(
        "Suggested themes",
        2,
        min(count - 1, 40),
        round(count**0.5),
        help="Topics close in meaning are grouped (Ward clustering of their centres). Themes "
        "that you make yourself, under Codebook, are nets, and take the place of these.",
    )
    return themes.broader_themes(view.coding, view.words(), count)


def _suggested(view: View, grouped: list[themes.Theme]) -> list[_Row]:
    coding, rows = view.coding, list[_Row]()
    for theme in grouped:
        parent = len(rows) if len(theme.columns) > 1 else None
        if parent is not None:
            under = partial(themes.rows_under, coding, theme.columns)
            rows.append(_Row(theme.name, coding.net(theme.columns).cell(0), under))
        rows += [_line(view, column, parent) for column in theme.columns]
    return rows


def _bar(view: View, row: _Row) -> charts.Bar:
    share, size = float(np.nan_to_num(row.tally.shares)), int(row.tally.counts)
    note, lines, k = literal.counted(size, "text"), view.lines, row.column
    bar = charts.Bar(row.name, share, row.colour, f"{share:.1%}", note, row.parent)
    if lines.tones is None or k is None or not size:
        return bar
    return bar._replace(
        figure=f"({by_group.net_tone(lines, k)})  {bar.figure}",
        note=f"{note} · {by_group.tones_in_words(lines, k)}",
        split=[(lines.by_tone[tone - 1, k], colour) for tone, colour in TONE_COLOURS.items()],
    )


def _offer_data(view: View, grouped: list[themes.Theme]) -> None:
    lines = view.lines
    theme_of = {column: theme.name for theme in grouped for column in theme.columns}
    order = list(theme_of) or lines.ranking
    data = {
        **by_group.named([lines.topics[column] for column in order]),
        "theme": [theme_of.get(column, lines.topics[column].net) for column in order],
        "texts": lines.sizes[order].tolist(),
        "base": [lines.base] * len(order),
        "share": lines.shares[order].round(4).tolist(),
    }
    if lines.tones is not None:
        nets = dict(enumerate(lines.net_tones.round(1).tolist()))
        data["net_sentiment"] = list(map(nets.get, order))
    charts.offer_data("topic-shares", data)


if __name__ == "__main__":
    main()
