"""The answers behind a bar, a cell or a point, and the button that downloads what is shown."""

from collections.abc import Callable, Mapping
from itertools import pairwise
from typing import Any
from zlib import crc32

import numpy as np
import streamlit as st

from pith.charts.shapes import to_csv
from pith.engine.coding import Coding
from pith.engine.coding.predictions import Status
from pith.engine.sentiment.judge import Tone
from pith.engine.vectors import NONE
from pith.pages.shell import style
from pith.pages.widgets import download, literal
from pith.workspace.coding.views import View

MOST_ROWS = 500
LONG_TEXT = 90  # characters; where many texts are longer, rows get two lines


def columns_of(view: View, rows: np.ndarray, extra: Mapping[str, Any] = {}) -> dict[str, Any]:
    """Rows as a table: each one's number, text, topics and confidence, then `extra` columns."""
    coding = view.coding
    members = coding.members[rows].sorted_indices()
    names = [
        " | ".join(coding.topics[k].name for k in members.indices[start:end])
        or without_topic(coding, row)
        for start, end, row in zip(members.indptr[:-1], members.indptr[1:], rows, strict=True)
    ]
    confidence = np.where(coding.main[rows] == NONE, np.nan, coding.confidence[rows])
    columns = {
        "Row": rows + 1,
        "Answer": view.texts(rows),
        "Topics": names,
        "Confidence": confidence.astype(float).round(2),
    }
    if view.has_model_codes:
        columns["Coded by"] = coding.sources(rows)
    if coding.tones is not None:
        labels = [Tone(tone).label for tone in coding.tones[rows].sorted_indices().data.tolist()]
        columns["Sentiment"] = [" | ".join(labels[a:b]) for a, b in pairwise(members.indptr)]
    return columns | {f"{name} " if name in columns else name: extra[name] for name in extra}


def table(view: View, rows: np.ndarray, key: str) -> None:
    shown, options = rows[:MOST_ROWS], dict[str, Any]()
    columns = columns_of(view, shown) | {"Answer": view.readable(shown)}
    if 4 * sum(len(text) > LONG_TEXT for text in columns["Answer"]) > len(shown):
        options["row_height"] = 62  # Streamlit wraps only in rows of over 4 rem
    st.dataframe(
        columns,
        key=key,
        hide_index=True,
        placeholder="",
        column_config={
            "Row": st.column_config.NumberColumn(width=60),
            "Answer": st.column_config.TextColumn(width=520),
            "Topics": st.column_config.TextColumn(width=200),
            "Confidence": st.column_config.NumberColumn(format="%.2f", width=90),
        },
        **options,
    )
    if len(rows) > MOST_ROWS:
        st.caption(f"The first {MOST_ROWS:,} of {len(rows):,}.")


def texts(
    view: View, rows: np.ndarray, title: str, key: str = "behind", *, reveals: bool = True
) -> None:
    """What a click on a chart leads to."""
    with style.revealed(key, (title, crc32(rows.tobytes())) if reveals else None, border=True):
        with st.container(horizontal=True, vertical_alignment="center"):
            literal.heading(f"{title} · {literal.counted(len(rows), 'answer')}", narrow=True)
            if len(rows):
                offer_rows(view, rows, key, title)
        if len(rows):
            table(view, rows, key)


def offer_rows(
    view: View, rows: np.ndarray, key: str, said: str, extra: Mapping[str, Any] = {}
) -> None:
    """`said` names what has picked the rows. `extra` columns are as long as the file."""

    def columns() -> dict[str, Any]:
        return columns_of(
            view, rows, taken(extra, rows) | ({"Filter": [said] * len(rows)} if said else {})
        )

    csv_button(columns, f"answers-{fingerprint(view, rows)}", f"rows-{key}", "Download them all")


def taken(columns: Mapping[str, Any], rows: np.ndarray) -> dict[str, Any]:
    return {name: np.asarray(values.take(rows)) for name, values in columns.items()}


def fingerprint(view: View, rows: np.ndarray) -> str:
    """Differs after any edit or change of rows, so that downloads get names of their own."""
    return f"{view.id}-{view.revision}-{crc32(rows.tobytes()):08x}"


def without_topic(coding: Coding, row: int) -> str:
    if not coding.answered[row]:
        return Status(coding.status[row]).label
    return "not yet coded" if coding.uncoded[row] else "no topic fits"


def csv_button(columns: Callable[[], Mapping[str, Any]], name: str, key: str, about: str) -> None:
    """`columns` is called only on a click. The file is `name`.csv."""
    download.button(
        "CSV", key, f"{name}.csv", lambda: to_csv(columns()), help=about, type="tertiary"
    )
