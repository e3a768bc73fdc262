"""Pith's own components, in plain JavaScript. They need no build step and fetch nothing.

What the analyst does in one is sent as a numbered step, again and again until it is acknowledged:
Streamlit may drop a rerun for a later one.
"""

import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path
from typing import Any

import streamlit as st

from pith.pages.shell import tab
from pith.pages.widgets import actions

Step = Mapping[str, Any]
# Returns what to announce, if anything. It must not call Streamlit, which could cut it short.
Act = Callable[[Step], str]


@dataclass
class _Inbox:
    acknowledged: int = 0
    # Streamlit starts a rerun while the one that it cut short is still at work.
    lock: threading.Lock = field(default_factory=threading.Lock)


def show(name: str, key: str, data: Mapping[str, Any], act: Act) -> None:
    """A component whose steps go to the `act` that it was drawn with."""
    if _take(key, act):  # a later click has cut the callback short
        st.rerun()
    acknowledged = _inbox(tab.this(), key).acknowledged
    mount(name, key, {**data, "acknowledged": acknowledged}, partial(_take, key, act))


def mount(name: str, key: str, data: Mapping[str, Any], on_steps: Callable[[], Any]) -> None:
    """`name` is that of a script and a style sheet beside this file."""
    component = st.components.v2.component(
        f"pith_{name}",
        css=_source("elements.css") + _source(f"{name}.css"),
        js=_source("elements.js") + _source(f"{name}.js"),
        isolate_styles=False,  # from a shadow root, typing would reach Streamlit's own shortcuts
    )
    component(key=key, data=data, on_steps_change=on_steps)


def sent(key: str) -> list[Step]:
    return list((st.session_state.get(key) or {}).get("steps") or [])


def _take(key: str, act: Act) -> bool:
    here, steps = tab.this(), sent(key)
    inbox = _inbox(here, key)
    with inbox.lock:
        new = [step for step in steps if step["number"] > inbox.acknowledged]
        for step in new:
            inbox.acknowledged = step["number"]
            actions.attempt(partial(act, step), here=here)
    return bool(new)


def _inbox(here: tab.Tab, key: str) -> _Inbox:
    inbox: _Inbox = here.forms.setdefault(f"inbox-{key}", _Inbox())
    return inbox


@cache
def _source(name: str) -> str:
    return (Path(__file__).parent / name).read_text(encoding="utf-8")
