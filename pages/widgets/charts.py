"""Draw a Plotly figure the same way on every page, with its data and its clicks."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar
from zlib import crc32

import plotly.graph_objects as go
import streamlit as st

from pith.charts.shapes import Chart
from pith.pages.shell import style
from pith.pages.widgets import behind
from pith.workspace.coding.views import View

_CONFIG = {"displayModeBar": False}
PAGER_PIXELS = 400

Columns = Mapping[str, Any]  # each a list or an array
Item = TypeVar("Item")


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
        with style.scrolling(chart.name, chart.least_width):
            figure = go.Figure(chart.figure)
            event = show(figure, f"{chart.name}-{key}", height=chart.height, **options)
        footer(note, chart.name, chart.data, f"-{crc32(key.encode()):08x}")
    point = next(iter(event.selection.points), None) if clicks else None
    return (point["curve_number"], point["point_index"]) if point else None


@st.fragment
def explore(view: View, chart: Chart, key: str = "", note: str = "") -> None:
    """Draw a chart and, after a click, the texts behind it. A click reruns nothing else."""
    point = draw(
        chart,
        f"{view.id}.{view.revision}.{view.setup.of_shares}-{key}",
        f"{note} Click for the answers.",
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
