"""The screens, and moving between them."""

from collections.abc import Mapping
from typing import Any, NoReturn

import streamlit as st

# Section, then each page's file (which is also its address), title and icon.
_SCREENS = {
    "Start": [
        ("data", "Data", "upload_file"),
        ("train", "Train", "play_circle"),
    ],
    "Explore": [
        ("topics", "Topics", "topic"),
        ("texts", "Texts", "search"),
        ("trends", "Trends and groups", "trending_up"),
        ("map", "Map", "scatter_plot"),
    ],
    "Finish": [
        ("codebook", "Codebook", "edit_note"),
        ("waves", "Next wave", "library_add"),
        ("export", "Export", "download"),
    ],
    "Look inside": [
        ("sparsity", "Sparsity", "grain"),
        ("controller", "Controller", "tune"),
        ("compare", "Compare runs", "compare_arrows"),
    ],
}


def pages() -> dict[str, list[st.Page]]:
    return {
        section: [
            st.Page(path(name), title=title, icon=f":material/{icon}:", default=name == "data")
            for name, title, icon in screens
        ]
        for section, screens in _SCREENS.items()
    }


def path(page: str) -> str:
    return f"pages/{page}.py"


def go(page: str, **parameters: object) -> NoReturn:
    st.switch_page(path(page), query_params=_as_text(parameters))


def link(page: str, label: str, **parameters: object) -> None:
    icon = ":material/arrow_forward:"
    st.page_link(path(page), label=label, icon=icon, query_params=_as_text(parameters))


def number_in_url(name: str) -> int | None:
    value = st.query_params.get(name, "")
    return int(value) if value.isdecimal() and len(value) < 18 else None


def choose(
    label: str, options: Mapping[int, str], name: str, default: int | None = None, **details: Any
) -> int:
    """A select box kept in the URL as `name`, and remembered from page to page."""
    key, memory = f"choice-{name}", f"chosen-{name}"
    wanted = (number_in_url(name), st.session_state.get(memory), default, *options)
    chosen = next(option for option in wanted if option is not None and option in options)
    st.session_state[key] = st.session_state[memory] = chosen
    if number_in_url(name) != chosen:
        st.query_params[name] = str(chosen)

    def changed() -> None:
        st.query_params[name] = str(st.session_state[key])

    st.selectbox(
        label, list(options), format_func=options.__getitem__, key=key, on_change=changed, **details
    )
    return chosen


def pick(label: str, options: Mapping[Any, str], name: str, **details: Any) -> Any:
    """A select box that may be left empty, kept in the URL as `name` and nowhere else."""
    key, asked = f"pick-{name}", st.query_params.get(name)
    chosen = st.session_state[key] = next((o for o in options if str(o) == asked), None)

    def changed() -> None:
        set_in_url(name, st.session_state[key])

    st.selectbox(label, list(options), None, options.__getitem__, key, on_change=changed, **details)
    return chosen


def set_in_url(name: str, value: object) -> None:
    if value is None:
        st.query_params.pop(name, None)
    else:
        st.query_params[name] = str(value)


def _as_text(parameters: dict[str, object]) -> dict[str, str]:
    return {name: str(value) for name, value in parameters.items() if value is not None}
