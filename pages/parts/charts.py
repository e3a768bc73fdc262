"""Draw a Plotly figure the same way on every page, with its data and its clicks."""

from collections.abc import Mapping, Sequence
from typing import Any

import plotly.graph_objects as go
import streamlit as st

from pith.services import exports

_CONFIG = {"displayModeBar": False}

Point = dict[str, Any]


def show(figure: go.Figure, key: str, *, height: int = 320, **options: Any) -> Any:
    figure.update_layout(height=height, margin={"l": 0, "r": 0, "t": 10, "b": 0})
    return st.plotly_chart(figure, key=key, **{"config": _CONFIG, **options})


def clicked(figure: go.Figure, key: str, *, height: int = 320) -> Point | None:
    """Draw a figure, and return its selected point, with the `customdata` it was given."""
    event = show(figure, key, height=height, on_select="rerun", selection_mode="points")
    return next(iter(event.selection.points), None)


def offer_data(name: str, columns: Mapping[str, Sequence[Any]]) -> None:
    """A button that downloads a chart's data as `name`.csv."""
    st.download_button(
        "CSV",
        lambda: exports.columns_to_csv(columns),
        f"{name}.csv",
        key=f"data-{name}",
        help="Download this chart's data",
        on_click="ignore",
        type="tertiary",
        icon=":material/download:",
    )
