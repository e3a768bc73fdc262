"""Texts: search and filter the rows, and see why one got its topics."""

import secrets
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from pith.charts.shapes import topic_colour
from pith.engine.coding import Coding
from pith.engine.review.choosing import distinct
from pith.engine.sentiment import Tone
from pith.engine.topics.search import as_keyword
from pith.engine.vectors import NONE
from pith.pages.review import cards
from pith.pages.shell import context, navigation, style, tab
from pith.pages.widgets import behind, editing, explained, filters, literal
from pith.workspace.analysis import explorer
from pith.workspace.coding.views import View

BY_WORDS, BY_MEANING = "By words", "By meaning"
FILE_ORDER, BEST_FIRST, WORST_FIRST = "In the file's order", "Best fit first", "Worst fit first"
RANDOM = "In random order"
PAGE = 100  # different answers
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
            groups = _header(view, np.flatnonzero(kept), likeness, extra)
            if query:
                _offer_topic(view, query, by_meaning)
        _answers(view, groups, extra)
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
            autocomplete="off",
            icon=":material/search:",
            label_visibility="collapsed",
            **navigation.off_the_address("search"),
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
) -> dict[int, int]:
    """The count, the order, the page and the download. Returns the chosen page's different
    answers: the first row of each, and how many rows it has.
    """
    if likeness is None:
        everything = literal.counted(view.dataset.rows, "row")
        literal.heading(f"{len(rows):,} of {everything}", narrow=True)
        rows = _ordered(view, rows)
    else:
        rows = rows[np.argsort(-likeness[rows], kind="stable")[:CLOSEST]]
        literal.heading(f"The {len(rows):,} closest in meaning", narrow=True)
    firsts, counts = distinct(_duplicate_keys(view, extra), rows)
    page = slice(start := _first_of_page(len(firsts)), start + PAGE)
    behind.offer_rows(view, rows, "found", extra)
    return dict(zip(firsts[page].tolist(), counts[page].tolist(), strict=True))


def _duplicate_keys(view: View, extra: dict[str, Any]) -> np.ndarray:
    """A number for each row, shared by those with the same text and values on show."""
    keys = view.predictions.hashes
    for values in extra.values():
        keys = pd.factorize(keys)[0] * len(keys) + pd.factorize(np.asarray(values))[0]
    return keys


def _offer_topic(view: View, query: str, by_meaning: bool) -> None:
    start = {"example": query} if by_meaning else {"keywords": as_keyword(query)}
    address = context.address(view) | navigation.hand_on(start)
    navigation.link("codebook", "Make this a topic", section="Add a topic", **address)


def _ordered(view: View, rows: np.ndarray) -> np.ndarray:
    orders = [FILE_ORDER, RANDOM, BEST_FIRST, WORST_FIRST]
    order = st.selectbox(
        "Order", orders, key="order", bind="query-params", label_visibility="collapsed", width=180
    )
    if order == FILE_ORDER:
        return rows
    if order == RANDOM:  # the same throughout a visit, so that pages neither skip nor repeat
        seed = tab.this().forms.setdefault("shuffle", secrets.randbits(32))
        places = np.random.default_rng(seed).permutation(view.dataset.rows)
        return np.asarray(rows[np.argsort(places[rows])])
    fit = view.coding.confidence[rows] * (-1 if order == BEST_FIRST else 1)
    return np.asarray(rows[np.lexsort((fit, view.coding.main[rows] == NONE))])


def _first_of_page(count: int) -> int:
    if count <= PAGE:
        return 0
    return st.selectbox(
        "Page",
        range(0, count, PAGE),
        format_func=lambda start: f"Answers {start + 1:,} to {min(start + PAGE, count):,}",
        label_visibility="collapsed",
        width=230,
    )


def _answers(view: View, groups: dict[int, int], extra: dict[str, Any]) -> None:
    rows, turn = np.array(list(groups), np.int64), f"{view.id}-{tab.this().changes}"
    values = behind.taken(extra, rows)
    answers = [
        {
            "row": row,
            "count": groups[row],
            "text": text,
            "about": " · ".join(f"{name}: {cells[place]}" for name, cells in values.items()),
            "confidence": f"{view.coding.confidence[row]:.2f}"
            * bool(view.coding.main[row] != NONE),
            "topics": _chips(view.coding, row),
        }
        for place, (row, text) in enumerate(zip(groups, view.readable(rows), strict=True))
    ]
    data = {"turn": turn, "answers": answers}
    chosen = cards.mount("list", "texts", data, on_chosen_change=lambda: None).get("chosen") or {}
    chosen = chosen if chosen.get("turn") == turn else {}
    if (opened := chosen.get("opened")) in groups:
        with style.revealed("row", opened):
            explained.row(view, opened)
    else:
        st.caption("Click a text to see why it got its topics. Tick rows to move, tag or pin them.")
    if len(ticked := rows[np.isin(rows, chosen.get("ticked", []))]):
        editing.row_actions(view, ticked, "texts")


def _chips(coding: Coding, row: int) -> list[dict[str, str]]:
    def chip(column: int) -> dict[str, str]:
        topic = coding.topics[column]
        mark = "" if coding.tones is None else f" · {Tone(coding.tones[row, column]).label}"
        return {"name": topic.name + mark, "colour": topic_colour(topic.id)}

    chips = list(map(chip, coding.members[[row]].indices.tolist()))
    return chips or [{"name": behind.without_topic(coding, row)}]


if __name__ == "__main__":
    main()
