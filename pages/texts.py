"""Texts: search and filter the rows, and see why one got its topics."""

from typing import Any

import numpy as np
import streamlit as st

from pith.engine.topics.search import as_keyword
from pith.engine.vectors import NONE
from pith.pages.parts import (
    behind,
    context,
    editing,
    explained,
    filters,
    literal,
    navigation,
    style,
)
from pith.workspace import explorer
from pith.workspace.views import View

BY_WORDS, BY_MEANING = "By words", "By meaning"
FILE_ORDER, BEST_FIRST, WORST_FIRST = "In the file's order", "Best fit first", "Worst fit first"
CLOSEST = 200  # every text is somewhat like a query, so a search by meaning needs an end


def main() -> None:
    st.title("Texts")
    view = context.current_view()
    query, by_meaning = _search_box()
    kept, columns = filters.choose(view)
    likeness = None
    if query and by_meaning:
        with st.spinner("Loading the model"):
            likeness = explorer.likeness(view, query)
        kept &= likeness > 0
    elif query:
        kept &= explorer.with_words(view, view.text_column, query)
    if kept.any():
        extra: dict[str, Any] = (
            {} if likeness is None else {"Likeness": likeness.astype(float).round(2)}
        )
        extra |= {column.label: view.cells.column(column.position) for column in columns}
        with st.container(horizontal=True, vertical_alignment="center"):
            rows = _header(view, np.flatnonzero(kept), likeness, extra)
            if query:
                _offer_topic(view, query, by_meaning)
        _table(view, rows, behind.taken(extra, rows))
    else:
        other = "other words" if by_meaning else "a search by meaning"
        st.info(f"No text matches. Loosen a filter{f', or try {other}' if query else ''}.")
    explained.try_a_sentence(view)


def _search_box() -> tuple[str, bool]:
    with st.container(horizontal=True, vertical_alignment="center"):
        query = st.text_input(
            "Search",
            placeholder='Words that must all be there; "in quotes" for a whole word or phrase'
            if st.session_state.get("search-by") != BY_MEANING
            else "Describe what you are looking for",
            key="search",
            bind="query-params",
            icon=":material/search:",
            label_visibility="collapsed",
        )
        way = st.segmented_control(
            "Search by",
            [BY_WORDS, BY_MEANING],
            default=BY_WORDS,
            required=True,
            key="search-by",
            bind="query-params",
            label_visibility="collapsed",
        )
    return query.strip(), way == BY_MEANING


def _header(
    view: View, rows: np.ndarray, likeness: np.ndarray | None, extra: dict[str, Any]
) -> np.ndarray:
    """The count, the order, the page and the download. Returns the rows of the chosen page."""
    if likeness is None:
        everything = literal.counted(view.dataset.rows, "row")
        literal.heading(f"{len(rows):,} of {everything}", narrow=True)
        rows = _ordered(view, rows)
    else:
        rows = rows[np.argsort(-likeness[rows], kind="stable")[:CLOSEST]]
        literal.heading(f"The {len(rows):,} closest in meaning", narrow=True)
    start = _first_of_page(len(rows))
    behind.offer_rows(view, rows, "found", extra)
    return rows[start : start + behind.MOST_ROWS]


def _offer_topic(view: View, query: str, by_meaning: bool) -> None:
    start = {"example": query} if by_meaning else {"keywords": as_keyword(query)}
    address = context.address(view)
    navigation.link("codebook", "Make this a topic", section="Add a topic", **start, **address)


def _ordered(view: View, rows: np.ndarray) -> np.ndarray:
    orders = [FILE_ORDER, BEST_FIRST, WORST_FIRST]
    order = st.selectbox(
        "Order", orders, key="order", bind="query-params", label_visibility="collapsed", width=180
    )
    if order == FILE_ORDER:
        return rows
    fit = view.coding.confidence[rows] * (-1 if order == BEST_FIRST else 1)
    return np.asarray(rows[np.lexsort((fit, view.coding.main[rows] == NONE))])


def _first_of_page(count: int) -> int:
    if count <= behind.MOST_ROWS:
        return 0
    return st.selectbox(
        "Page",
        range(0, count, behind.MOST_ROWS),
        format_func=lambda start: f"{start + 1:,} to {min(start + behind.MOST_ROWS, count):,}",
        label_visibility="collapsed",
        width=180,
    )


def _table(view: View, rows: np.ndarray, extra: dict[str, Any]) -> None:
    ticked, clicked = behind.grid(
        view, rows, "texts", extra, selection_mode=["multi-row", "single-cell"]
    )
    if len(clicked):
        with style.revealed("row", int(clicked[-1])):
            explained.row(view, int(clicked[-1]))
    else:
        st.caption("Click a text to see why it got its topics. Tick rows to move, tag or pin them.")
    if len(ticked):
        editing.row_actions(view, ticked, "texts")


if __name__ == "__main__":
    main()
