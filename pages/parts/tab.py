"""What one browser tab remembers between reruns.

It is one plain object. Streamlit may end a rerun at any use of `st.session_state`, which could
part an edit from the note that it was made; it cannot between two uses of this.
"""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import streamlit as st

from pith.engine.errors import InputError

if TYPE_CHECKING:
    from pith.services.codebooks import Codebook


@dataclass
class Tab:
    page: str | None = None
    asked: dict[str, str] = field(default_factory=dict)  # by the address that led here
    answered: set[str] = field(default_factory=set)  # the names in it that a box has taken up
    chosen: dict[str, Any] = field(default_factory=dict)  # by each box, from page to page
    drawn: dict[str, Any] = field(default_factory=dict)  # each box's options, in this rerun
    delivered: dict[str, Any] = field(default_factory=dict)  # and as the browser has them

    outcome: str | InputError | None = None  # of the last change, until it is announced
    changes: int = 0  # made here. Widgets start afresh after these, never after another tab's
    seen: dict[int, "Codebook"] = field(default_factory=dict)  # what offers were drawn from
    forms: dict[str, Any] = field(default_factory=dict)  # ticks, and how often a form was used

    watched: set[int] = field(default_factory=set)  # jobs whose result is awaited
    has_seen_jobs: bool = False
    opened: set[int] = field(default_factory=set)  # codings that have been shown


def this() -> Tab:
    tab: Tab = st.session_state.setdefault("tab", Tab())
    return tab
