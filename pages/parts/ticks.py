"""A list of texts to untick. A tick belongs to its text, so it outlasts any change of the list."""

from dataclasses import dataclass, field

import numpy as np
import streamlit as st

from pith.pages.parts import tab
from pith.services.views import View

MOST_LISTED = 1000


@dataclass
class Ticks:
    key: str
    off: set[int] = field(default_factory=set)  # the hashes of unticked texts
    _listed: dict[int, bool] = field(default_factory=dict)  # as the table on show began
    _tables: int = 0

    def show(self, view: View, rows: np.ndarray) -> None:
        shown = rows[np.sort(np.unique(view.coded.hashes[rows], return_index=True)[1])]
        shown = shown[:MOST_LISTED]
        texts = view.coded.hashes[shown].tolist()
        self._read()
        if texts != list(self._listed) or self._table not in st.session_state:
            self._listed = {text: text not in self.off for text in texts}
            self._tables += 1
        st.data_editor(
            {"Include": list(self._listed.values()), "Text": view.texts(shown)},
            key=self._table,
            hide_index=True,
            disabled=["Text"],
            column_config={
                "Include": st.column_config.CheckboxColumn(width=85),
                "Text": st.column_config.TextColumn(width=600),
            },
        )
        if len(shown) < len(rows):
            st.caption(f"{len(shown):,} different texts are listed, for {len(rows):,} rows.")

    def unticked(self, view: View, rows: np.ndarray) -> np.ndarray:
        """Those of `rows` that are unticked now. A button's callback may ask this too."""
        self._read()
        return np.asarray(rows[np.isin(view.coded.hashes[rows], np.array([*self.off], np.int64))])

    @property
    def _table(self) -> str:
        return f"ticks-{self.key}-{self._tables}"

    def _read(self) -> None:
        if state := st.session_state.get(self._table):
            for place, (text, began) in enumerate(self._listed.items()):
                is_ticked = state["edited_rows"].get(place, {}).get("Include", began)
                (self.off.discard if is_ticked else self.off.add)(text)


def of(key: str) -> Ticks:
    ticks: Ticks = tab.this().forms.setdefault(f"ticks-{key}", Ticks(key))
    return ticks
