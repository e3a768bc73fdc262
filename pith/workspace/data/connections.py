"""The assistant's address, model and key: from the environment, or as the app has stored them.

They are kept in a private file of their own, so that no backup holds the key. A key belongs to the
address that it came with, and goes to no other.
"""

import json
import os
from dataclasses import asdict

from pith.engine.assistant.connection import Connection, address
from pith.engine.errors import InputError
from pith.storage import files
from pith.workspace.home import assistant_path, make_home

URL, MODEL, KEY = "PITH_ASSISTANT_URL", "PITH_ASSISTANT_MODEL", "PITH_ASSISTANT_KEY"
NONE_SET = (
    f"No assistant is set. Set {URL} and {MODEL}, or connect one in the app, under Assistant."
)


def current(*, is_shared: bool = False) -> Connection | None:
    """On a server that `is_shared`, whoever set the address could reach any host behind it."""
    stored = _stored()
    url = address(given(URL)) if given(URL) else "" if is_shared or not stored else stored.url
    if not url:
        return None
    stored = stored if stored and stored.url == url else Connection(url)
    key = given(URL) and given(KEY)
    return Connection(url, given(MODEL) or stored.model, key or stored.key)


def given(variable: str) -> str:
    return os.environ.get(variable, "").strip()


def typed(url: str, model: str, key: str, *, is_shared: bool) -> Connection:
    """What a form comes to. An empty key stands for the one that this address already has."""
    if is_shared and not given(URL):
        raise InputError(f"With a sign-in, only {URL} on the server sets the address.")
    url, now = address(given(URL) or url), current(is_shared=is_shared)
    known = now.key if now and now.url == url else ""
    key = (given(URL) and given(KEY)) or key.strip() or known
    return Connection(url, given(MODEL) or model.strip(), key)


def store(connection: Connection) -> None:
    """Without a key that the environment gives, which was put there to stay off the disk."""
    kept = asdict(connection) | ({"key": ""} if connection.key == given(KEY) and given(URL) else {})
    make_home()
    with files.writing(assistant_path(), private=True) as sink:
        sink.write(json.dumps(kept).encode())


def forget() -> None:
    assistant_path().unlink(missing_ok=True)


def is_stored() -> bool:
    return assistant_path().exists()


def _stored() -> Connection | None:
    try:
        return Connection(**json.loads(assistant_path().read_bytes()))
    except (FileNotFoundError, ValueError, TypeError):  # a damaged file is as good as none
        return None
