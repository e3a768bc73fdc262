"""Draw a Plotly figure the same way on every page, with its data and its clicks."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar
from zlib import crc32

import plotly.graph_objects as go
import streamlit as st

from pith.pages.parts import behind, csv_button
from pith.services.figures.shapes import Chart
from pith.services.views import View

_CONFIG = {"displayModeBar": False}
PAGER_PIXELS = 400

Point = dict[str, Any]
Columns = Mapping[str, Any]  # each a list or an array
Item = TypeVar("Item")


def show(figure: go.Figure, key: str, *, height: int = 320, **options: Any) -> Any:
    figure.update_layout(height=height, margin={"l": 0, "r": 0, "t": 10, "b": 0})
    return st.plotly_chart(figure, key=key, **{"config": _CONFIG, **options})


def clicked(figure: go.Figure, key: str, *, height: int = 320) -> Point | None:
    """Draw a figure, and return its selected point, with the `customdata` it was given."""
    event = show(figure, key, height=height, on_select="rerun", selection_mode="points")
    return next(iter(event.selection.points), None)


def offer_data(name: str, columns: Columns | Callable[[], Columns], version: str = "") -> None:
    """A button that downloads a chart's data as `name`.csv, with any `version` in that name."""
    make = columns if callable(columns) else lambda: columns
    csv_button.offer(make, name + version, f"data-{name}", "Download this chart's data")


def draw(chart: Chart, key: str, note: str = "", *, clicks: bool = True) -> tuple[int, int] | None:
    """Draw a chart over a note and its CSV button. Returns the clicked trace and point.

    A selection lasts as long as its key, so the key must name all that the chart depends on.
    """
    figure, point = go.Figure(chart.figure), None
    with st.container(key=f"chart-{chart.name}", gap="xsmall"):
        if clicks:
            point = clicked(figure, f"{chart.name}-{key}", height=chart.height)
        else:
            show(figure, f"{chart.name}-{key}", height=chart.height)
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            st.caption(note, width="stretch")
            offer_data(chart.name, chart.data, f"-{crc32(key.encode()):08x}")
    return (point["curve_number"], point["point_index"]) if point else None


@st.fragment
def explore(view: View, chart: Chart, key: str = "", note: str = "") -> None:
    """Draw a chart and, after a click, the texts behind it. A click reruns nothing else."""
    point = draw(chart, f"{view.id}.{view.revision}-{key}", f"{note} Click for the texts.")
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
