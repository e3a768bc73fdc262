"""The texts behind a bar, a cell or a point."""

import numpy as np
import streamlit as st

from pith.engine.analysis.coding import NONE, Status
from pith.pages.parts import literal
from pith.services.views import View

MOST_ROWS = 500


def columns_of(view: View, rows: np.ndarray) -> dict[str, object]:
    """Rows as a table: each one's number, text, topics and confidence."""
    coding = view.coding
    members = coding.members[rows]
    names = [
        " | ".join(coding.topics[k].name for k in members.indices[start:end])
        or Status(status).label
        for start, end, status in zip(
            members.indptr[:-1], members.indptr[1:], coding.status[rows], strict=True
        )
    ]
    confidence = np.where(coding.main[rows] == NONE, np.nan, coding.confidence[rows])
    return {"Row": rows + 1, "Text": view.texts(rows), "Topics": names, "Confidence": confidence}


def table(view: View, rows: np.ndarray, key: str, **options: object) -> np.ndarray:
    """List rows, and return those that the analyst ticked, if `selection_mode` lets them."""
    shown = rows[:MOST_ROWS]
    selectable = "selection_mode" in options
    event = st.dataframe(  # type: ignore[call-overload]
        columns_of(view, shown),
        key=key,
        hide_index=True,
        placeholder="",
        on_select="rerun" if selectable else "ignore",
        column_config={
            "Row": st.column_config.NumberColumn(width=60),
            "Text": st.column_config.TextColumn(width=560),
            "Confidence": st.column_config.NumberColumn(format="%.2f", width=90),
        },
        **options,
    )
    if len(rows) > len(shown):
        st.caption(f"The first {len(shown):,} of {len(rows):,}.")
    return np.asarray(shown[event.selection.rows] if selectable else shown[:0])


def texts(view: View, rows: np.ndarray, title: str, key: str = "behind") -> None:
    """What a click on a chart leads to."""
    with st.container(border=True):
        literal.heading(f"{title} · {literal.counted(len(rows), 'text')}")
        if len(rows):
            table(view, rows, key)
