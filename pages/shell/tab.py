"""What one browser tab remembers between reruns, such as the texts that were unticked."""

from collections import Counter
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
import streamlit as st

from pith.engine.errors import InputError
from pith.workspace.coding.views import View

if TYPE_CHECKING:
    from pith.server.downloads import Download

MOST_LISTED = 1000


@dataclass
class Tab:
    page: str | None = None
    asked: dict[str, str] = field(default_factory=dict)  # by the address that led here
    visits: Counter[str] = field(default_factory=Counter)  # of each page, other than by Back
    arrivals: int = 0  # at any page, in any way
    drawn_page: str | None = None  # the last that ran to its end
    answered: set[str] = field(default_factory=set)  # the names in it that a box has taken up
    chosen: dict[str, Any] = field(default_factory=dict)  # by each box, from page to page
    drawn: dict[str, Any] = field(default_factory=dict)  # each box's options, in this rerun
    delivered: dict[str, Any] = field(default_factory=dict)  # and as the browser has them

    outcome: str | InputError | None = None  # of the last change, until it is announced
    changes: int = 0  # made here. Widgets start afresh after these, never after another tab's
    forms: dict[str, Any] = field(default_factory=dict)  # ticks, and how often a form was used

    download_clicks: set[str] = field(default_factory=set)  # keys of buttons yet to be drawn again
    last_download_click: str = ""
    downloads: dict["Download", str] = field(default_factory=dict)  # each with its button's key

    watched: set[int] = field(default_factory=set)  # jobs whose result is awaited
    waves: set[int] = field(default_factory=set)  # jobs that code a next wave, until it is shown
    has_seen_jobs: bool = False
    opened: set[int] = field(default_factory=set)  # codings that have been shown


def this() -> Tab:
    tab: Tab = st.session_state.setdefault("tab", Tab())
    return tab


@dataclass
class Ticks:
    key: str
    off: set[int] = field(default_factory=set)  # the hashes of unticked texts
    _listed: dict[int, bool] = field(default_factory=dict)  # as the table on show began
    _tables: int = 0

    def show(self, view: View, rows: np.ndarray) -> None:
        shown = rows[np.sort(np.unique(view.predictions.hashes[rows], return_index=True)[1])]
        shown = shown[:MOST_LISTED]
        texts = view.predictions.hashes[shown].tolist()
        self._read()
        if texts != list(self._listed) or self._table not in st.session_state:
            self._listed = {text: text not in self.off for text in texts}
            self._tables += 1
        st.data_editor(
            {"Include": list(self._listed.values()), "Answer": view.readable(shown)},
            key=self._table,
            hide_index=True,
            disabled=["Answer"],
            column_config={
                "Include": st.column_config.CheckboxColumn(width=70),
                "Answer": st.column_config.TextColumn(width=900),
            },
        )
        if len(shown) < len(rows):
            st.caption(f"{len(shown):,} different answers are listed, for {len(rows):,} rows.")

    def unticked(self, view: View, rows: np.ndarray) -> np.ndarray:
        """Those of `rows` that are unticked now. A button's callback may ask this too."""
        self._read()
        return np.asarray(
            rows[np.isin(view.predictions.hashes[rows], np.array([*self.off], np.int64))]
        )

    @property
    def _table(self) -> str:
        return f"ticks-{self.key}-{self._tables}"

    def _read(self) -> None:
        if state := st.session_state.get(self._table):
            for place, (text, began) in enumerate(self._listed.items()):
                is_ticked = state["edited_rows"].get(place, {}).get("Include", began)
                (self.off.discard if is_ticked else self.off.add)(text)


def ticks(key: str) -> Ticks:
    ticks: Ticks = this().forms.setdefault(f"ticks-{key}", Ticks(key))
    return ticks
