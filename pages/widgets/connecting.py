"""The form that connects a language model. A stored key never goes back to the browser."""

from zlib import crc32

import streamlit as st

from pith.engine.assistant.connection import Connection
from pith.engine.errors import InputError
from pith.jobs import assisting
from pith.pages.shell import tab
from pith.pages.widgets import actions, literal
from pith.server.startup import asks_for_sign_in
from pith.workspace.data import connections
from pith.workspace.data.connections import KEY, MODEL, URL, given


def form() -> Connection | None:
    """Returns the connection, if it has a model."""
    is_shared = asks_for_sign_in()
    if is_shared and not given(URL):
        st.info(f"With a sign-in, whoever runs this server sets the address, in `{URL}`.")
        return None
    now = connections.current(is_shared=is_shared)
    ready = now if now and now.model else None
    title = f"{ready.name} at {ready.host}" if ready else "Connect a language model"
    with st.expander(literal.markdown(title), expanded=not ready, icon=":material/cable:"):
        try:
            _fields(now, is_shared=is_shared)
        except InputError as error:
            literal.error(error)
    return ready


def _fields(now: Connection | None, *, is_shared: bool) -> None:
    left, right = st.columns(2)
    url = left.text_input(
        "Address",
        now.url if now else "",
        placeholder="http://localhost:11434/v1",
        disabled=bool(given(URL)),
        help="Of any OpenAI-compatible server. Ollama's is http://localhost:11434/v1, LM Studio's "
        "http://localhost:1234/v1 and llama.cpp's http://localhost:8080/v1.",
    )
    # A box of its own for each address would lose a key that is typed right after it. So the key
    # is cleared once it is stored, and until then goes only where a click sends it.
    forms = tab.this().forms
    has_key = bool(now and now.key and now.url == url.strip().rstrip("/"))
    key = right.text_input(
        "Key",
        type="password",
        key=f"assistant-key-{forms.get('saved-keys', 0)}",
        autocomplete="off",
        placeholder="Kept for this address" if has_key else "If the server wants one",
        disabled=bool(given(URL) and given(KEY)),
    )
    listed = forms.setdefault("models", {}).get(url, [])
    known = [now.model] if now and now.model and now.url == url.strip().rstrip("/") else []
    options = list(dict.fromkeys([*known, *listed]))
    model = left.selectbox(
        "Model",
        options,
        0 if known or len(options) == 1 else None,
        key=f"assistant-model-{crc32(repr(options).encode())}",
        placeholder="List the models, or type a name",
        accept_new_options=True,
        disabled=bool(given(MODEL)),
    )
    with st.container(horizontal=True):
        is_tested = st.button("Test and save", type="primary")
        is_listed = st.button("List the models", disabled=bool(given(MODEL)))
        if connections.is_stored():
            actions.action_button("Disconnect", "disconnect", _forget, type="tertiary")
    if not (is_tested or is_listed):
        return
    wanted = connections.typed(url, model or "", key, is_shared=is_shared)
    if is_listed or not wanted.model:
        with st.spinner("Asking the server"):
            forms["models"][url] = assisting.models(wanted)
        if not forms["models"][url]:
            raise InputError(
                f"{wanted.host} lists no models at this address, which most often ends in /v1. "
                "Check it, or type the model's name."
            )
        tab.this().outcome = "Choose a model, and press Test and save"
    else:
        with st.spinner("Testing, with a greeting and none of your data"):
            assisting.check(wanted)
        connections.store(wanted)
        forms["saved-keys"] = forms.get("saved-keys", 0) + 1
        tab.this().outcome = f"{wanted.name} answers"
    st.rerun()


def _forget() -> str:
    connections.forget()
    return "The stored address and key are gone"
