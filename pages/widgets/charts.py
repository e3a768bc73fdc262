"""Draw a Plotly figure the same way on every page, with its data and its clicks."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar
from zlib import crc32

import plotly.graph_objects as go
import streamlit as st

from pith.charts.shapes import NEUTRAL, Chart, hover, plain, tint
from pith.pages.shell import tab
from pith.pages.widgets import behind, download
from pith.workspace.coding.views import View

_CONFIG = {"displayModeBar": False}
PAGER_PIXELS = 400

Columns = Mapping[str, Any]  # each a list or an array
Item = TypeVar("Item")

ROW_PIXELS = 30
_INDENT = 0.07  # of the width
_HIDDEN_AXIS = {"visible": False, "fixedrange": True}


def show(figure: go.Figure, key: str, *, height: int = 320, **options: Any) -> Any:
    figure.update_layout(height=height, margin={"l": 0, "r": 0, "t": 10, "b": 0})
    return st.plotly_chart(figure, key=key, **{"config": _CONFIG, **options})


def offer_data(name: str, columns: Columns | Callable[[], Columns], version: str = "") -> None:
    """A button that downloads a chart's data as `name`.csv, with any `version` in that name."""
    make = columns if callable(columns) else lambda: columns
    behind.csv_button(make, name + version, f"data-{name}", "Download this chart's data")


def footer(
    note: str, name: str, columns: Columns | Callable[[], Columns], version: str = ""
) -> None:
    """A note under a chart, with `offer_data`'s button at its end."""
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        st.caption(note, width="stretch")
        offer_data(name, columns, version)


def draw(chart: Chart, key: str, note: str = "", *, clicks: bool = True) -> tuple[int, int] | None:
    """Draw a chart over a note and its CSV button. Returns the clicked trace and point.

    A selection lasts as long as its key, so the key must name all that the chart depends on.
    """
    options: dict[str, Any] = {"on_select": "rerun", "selection_mode": "points"} if clicks else {}
    with st.container(key=f"chart-{chart.name}", gap="xsmall"):
        event = show(go.Figure(chart.figure), f"{chart.name}-{key}", height=chart.height, **options)
        footer(note, chart.name, chart.data, f"-{crc32(key.encode()):08x}")
    point = next(iter(event.selection.points), None) if clicks else None
    return (point["curve_number"], point["point_index"]) if point else None


@st.fragment
def explore(view: View, chart: Chart, key: str = "", note: str = "") -> None:
    """Draw a chart and, after a click, the texts behind it. A click reruns nothing else."""
    point = draw(
        chart,
        f"{view.id}.{view.revision}.{view.setup.of_shares}-{key}",
        f"{note} Click for the texts.",
    )
    if point and chart.behind:
        behind.texts(view, *chart.behind(*point), key=f"behind-{chart.name}")


def page_of(items: Sequence[Item], size: int, noun: str, key: str) -> tuple[Sequence[Item], int]:
    """As many items as one chart can show, chosen by a pager, and the page's number."""
    pages = -(-len(items) // size)
    if pages <= 1:
        return items, 1
    with st.container(horizontal=True, vertical_alignment="center"):
        about = st.empty()
        # It leaves out pages unless it has room for seven, however few there are.
        page = st.pagination(pages, key=f"page-{key}-{pages}", width=PAGER_PIXELS)
        start = (page - 1) * size
        shown = items[start : start + size]
        about.caption(
            f"{noun} {start + 1} to {start + len(shown)} of {len(items)}", width="content"
        )
    return shown, page


class Bar(NamedTuple):
    label: str
    value: float
    colour: str
    figure: str = ""  # at the right edge
    note: str = ""  # in the hover
    parent: int | None = None  # the bar that it hangs from, in a tree
    split: Sequence[tuple[float, str]] = ()  # shares and colours of a strip along its foot


def ranked_bars(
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
    forms = tab.this().forms
    if clicked is None and download.is_just_clicked():  # perhaps of the texts behind that bar
        clicked = forms.get(just_clicked)
    clicked = forms[just_clicked] = clicked if clicked in range(len(bars)) else None
    most = most or max(bar.value for bar in bars) or 1
    figure = _figure(bars, chosen if clicked is None else clicked, characters, most)
    height = ROW_PIXELS * len(bars) + 10
    show(figure, key, height=height, on_select=selected, selection_mode="points")
    return clicked


def _figure(bars: Sequence[Bar], chosen: int | None, characters: int, most: float) -> go.Figure:
    rows = list(range(len(bars)))
    starts = [0 if bar.parent is None else _INDENT for bar in bars]
    bold = {chosen, *(bar.parent for bar in bars)}
    labels = [plain(bar.label, characters) for bar in bars]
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
        "hovertext": [hover(bar.label, bar.note) for bar in bars],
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
        _strips(bars, starts),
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


def _strips(bars: Sequence[Bar], starts: Sequence[float]) -> dict[str, object]:
    pieces = []
    for row, (bar, start) in enumerate(zip(bars, starts, strict=True)):
        room, at = 0.97 - start, start + 0.015
        for share, colour in bar.split:
            pieces.append((row + 0.36, at, share * room, tint(colour, 0.7)))
            at += share * room
    y, base, x, colours = map(list, zip(*pieces, strict=True)) if pieces else ([],) * 4
    look = {"width": 0.11, "marker": {"color": colours, "line": {"width": 0}}, "hoverinfo": "skip"}
    return {"type": "bar", "orientation": "h", "y": y, "base": base, "x": x, **look}


def _branches(bars: Sequence[Bar]) -> dict[str, object]:
    x: list[float | None] = []
    y: list[float | None] = []
    for row, bar in enumerate(bars):
        if bar.parent is not None:
            x += [_INDENT / 2.5, _INDENT / 2.5, _INDENT, None]
            y += [max(bar.parent + 0.43, row - 1), row, row, None]
    line = {"color": NEUTRAL, "width": 1}
    return {"type": "scatter", "mode": "lines", "x": x, "y": y, "line": line, "hoverinfo": "skip"}
