"""The small button that downloads what a chart or a list shows."""

from collections.abc import Callable, Mapping
from typing import Any

import streamlit as st

from pith.services.figures.shapes import to_csv


def offer(columns: Callable[[], Mapping[str, Any]], name: str, key: str, about: str) -> None:
    """`columns` is called only on a click. The file is `name`.csv."""
    st.download_button(
        "CSV",
        lambda: to_csv(columns()),
        f"{name}.csv",
        key=key,
        help=about,
        on_click="ignore",
        type="tertiary",
        icon=":material/download:",
    )
