"""A ranked list as a chart: each label lies on its bar, and the whole row can be clicked."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import plotly.graph_objects as go
import streamlit as st

from pith.engine.analysis.colours import NEUTRAL, tint
from pith.pages.parts import charts, literal

ROW_PIXELS = 30
_INDENT = 0.07  # of the width
_HIDDEN_AXIS = {"visible": False, "fixedrange": True}


class Bar(NamedTuple):
    label: str
    value: float
    colour: str
    figure: str = ""  # at the right edge
    note: str = ""  # in the hover
    parent: int | None = None  # the bar that it hangs from, in a tree


def show(
    bars: Sequence[Bar],
    key: str,
    on_click: Callable[[int], None] | None = None,
    *,
    chosen: int | None = None,
    characters: int = 34,
    most: float | None = None,
) -> int | None:
    """Returns the position of a bar that has just been clicked. `most` is what fills a row.

    `on_click` gets that position before the page runs again, and so can change what it draws.
    """
    key, just_clicked = f"bars-{key}", f"clicked-{key}"  # style.py knows the prefix

    def selected() -> None:
        for point in st.session_state[key].selection.points[:1]:
            st.session_state[just_clicked] = point["point_index"]
            if on_click:
                on_click(point["point_index"])

    # Outlining the bar changes the figure, which clears Plotly's selection for the next click.
    clicked: int | None = st.session_state.pop(just_clicked, None)
    clicked = clicked if clicked in range(len(bars)) else None
    most = most or max(bar.value for bar in bars) or 1
    figure = _figure(bars, chosen if clicked is None else clicked, characters, most)
    height = ROW_PIXELS * len(bars) + 10
    charts.show(figure, key, height=height, on_select=selected, selection_mode="points")
    return clicked


def _figure(bars: Sequence[Bar], chosen: int | None, characters: int, most: float) -> go.Figure:
    rows = list(range(len(bars)))
    starts = [0 if bar.parent is None else _INDENT for bar in bars]
    bold = {chosen, *(bar.parent for bar in bars)}
    labels = [literal.plotly(literal.shortened(bar.label, characters)) for bar in bars]
    labels = [f"<b>{label}</b>" if row in bold else label for row, label in enumerate(labels)]
    lengths = {
        "x": [bar.value / most * (1 - _INDENT * any(starts)) for bar in bars],
        "marker": {"color": [tint(bar.colour, 0.42) for bar in bars], "line": {"width": 0}},
        "hoverinfo": "skip",
    }
    whole_rows = {
        "x": [1 - start for start in starts],
        "marker": {
            "color": tint(NEUTRAL, 0.07),
            "line": {
                "color": [bar.colour for bar in bars],
                "width": [2 * (row == chosen) for row in rows],
            },
        },
        "hovertext": [f"{literal.hover(bar.label)}<br>{literal.hover(bar.note)}" for bar in bars],
        "hoverinfo": "text",
    }
    bar = {"type": "bar", "orientation": "h", "y": rows, "base": starts}
    text = {"type": "scatter", "mode": "text", "y": rows, "hoverinfo": "skip"}
    figures = [bar.figure for bar in bars]
    traces = [
        bar | whole_rows,
        bar | lengths,
        text | {"x": [x + 0.025 for x in starts], "text": labels, "textposition": "middle right"},
        text | {"x": [0.975] * len(bars), "text": figures, "textposition": "middle left"},
        _branches(bars),
    ]
    layout = {
        "barmode": "overlay",
        "bargap": 0.14,
        "barcornerradius": 4,
        "showlegend": False,
        "hovermode": "y",
        "font": {"size": 13},
        "xaxis": _HIDDEN_AXIS | {"range": [-0.005, 1.005]},
        "yaxis": _HIDDEN_AXIS | {"range": [len(bars) - 0.5, -0.5]},
    }
    return go.Figure(traces, layout)


def _branches(bars: Sequence[Bar]) -> dict[str, object]:
    x: list[float | None] = []
    y: list[float | None] = []
    for row, bar in enumerate(bars):
        if bar.parent is not None:
            x += [_INDENT / 2.5, _INDENT / 2.5, _INDENT, None]
            y += [max(bar.parent + 0.43, row - 1), row, row, None]
    line = {"color": NEUTRAL, "width": 1}
    return {"type": "scatter", "mode": "lines", "x": x, "y": y, "line": line, "hoverinfo": "skip"}
