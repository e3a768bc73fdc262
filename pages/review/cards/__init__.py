"""Pith's own components, which show whole answers. They need no build step and fetch nothing."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import streamlit as st


def mount(name: str, key: str, data: Mapping[str, Any], **callbacks: Any) -> Any:
    """`name` is that of a script beside this file. Returns the state that it has sent."""
    component = st.components.v2.component(
        f"pith_{name}",
        css=_source("cards.css"),
        js=_source("elements.js") + _source(f"{name}.js"),
        isolate_styles=False,  # from a shadow root, typing would reach Streamlit's own shortcuts
    )
    return component(key=key, data=data, **callbacks)


@cache
def _source(name: str) -> str:
    return (Path(__file__).parent / name).read_text(encoding="utf-8")
