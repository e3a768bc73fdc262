"""How a click changes a codebook, and how the page says what came of it."""

from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

from pith.engine.codebook import edits as e
from pith.engine.errors import InputError
from pith.pages.shell import style, tab
from pith.pages.widgets import literal
from pith.workspace.coding import codebooks
from pith.workspace.coding.views import View


def announce() -> None:
    """Say what came of the last change. Called once, at the top of every page."""
    here = tab.this()
    match here.outcome:
        case InputError() as error:
            with style.revealed("refusal", id(error)):
                literal.error(error)
        case str() as done:
            st.toast(literal.markdown(done), icon=":material/check:")
    here.outcome = None


def attempt(action: Callable[[], str], here: tab.Tab | None = None) -> None:
    """For a callback: do something to the codebook, and keep any outcome for `announce`."""
    here = here or tab.this()
    try:
        outcome: str | InputError = action()
    except InputError as error:
        outcome = error
    here.changes += isinstance(outcome, str) and bool(outcome)
    if outcome and not isinstance(here.outcome, InputError):
        here.outcome = outcome


def save(view: View, *edits: e.Edit) -> str:
    """One change: all of the edits or none, and one step for Undo."""
    return codebooks.commit(view.codebook, edits) or "Nothing was changed"


def button(label: str, key: str, view: View, edit: e.Edit, **look: Any) -> None:
    """A button that makes one edit."""
    action_button(label, key, partial(save, view, edit), **look)


def undo_button(view: View, key: str) -> None:
    look: dict[str, Any] = {"icon": ":material/undo:", "disabled": not view.codebook.edits}
    action_button("Undo", key, lambda: f"Undone: {codebooks.undo(view.codebook)}", **look)


def redo_button(view: View, key: str, *, disabled: bool) -> None:
    look: dict[str, Any] = {"icon": ":material/redo:", "disabled": disabled}
    action_button("Redo", key, lambda: f"Redone: {codebooks.redo(view.codebook)}", **look)


def action_button(label: str, key: str, action: Callable[[], str], **look: Any) -> None:
    """`action` is that of the page on show: a callback runs before the page is drawn again."""
    pressed = st.button(label, key, on_click=attempt, args=(action,), **look)
    if pressed and tab.this().outcome is not None:  # not yet announced, so only a fragment ran
        st.rerun()


def finish(action: Callable[[], str]) -> None:
    """End a dialog with one change. If it is refused, the dialog stays open with what was typed."""
    here = tab.this()
    attempt(action)
    if not isinstance(refusal := here.outcome, InputError):
        st.rerun()
    here.outcome = None
    literal.error(refusal)
