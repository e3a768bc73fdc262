"""Files made for a browser, and the route that hands them over.

Streamlit's own store drops a file after any two reruns, of any tab, and a job's timer makes one a
second.
"""

import mimetypes
import secrets
import threading
import traceback
from collections.abc import Callable
from typing import cast
from urllib.parse import quote
from weakref import WeakKeyDictionary, WeakValueDictionary

from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from pith.engine.errors import InputError, plain_words
from pith.workspace.home import database

NOT_MADE = 422  # the status of a file whose page says why it failed
GONE = "This download has ended. Press its button in Pith again."


class Download:
    """Its address works as long as someone holds this object, and until anything is deleted."""

    def __init__(self, name: str, make: Callable[[], bytes]) -> None:
        """`make` runs in a thread, so that it outlasts the rerun and the page that asked."""
        self.name, key = name, secrets.token_hex(16)
        self.address = f"download/{key}"  # relative, so that it holds under any base path
        self.error = ""
        self.is_asked_for = self.is_fetched = False
        self.ended = threading.Event()
        _by_key[key] = self
        threading.Thread(target=self._make, args=(make,), name="pith-download", daemon=True).start()

    def _make(self, make: Callable[[], bytes]) -> None:
        try:
            content = make()
            _contents()[self] = content
        except Exception as error:
            self.error = plain_words(error)
            if not isinstance(error, InputError):
                traceback.print_exc()
        finally:
            self.ended.set()


_by_key = WeakValueDictionary[str, Download]()


def _contents() -> WeakKeyDictionary[Download, bytes]:
    """Among the database's caches, which go when a file is deleted."""
    held = database().caches.setdefault(Download, WeakKeyDictionary())
    return cast("WeakKeyDictionary[Download, bytes]", held)


def _hand_over(request: Request) -> Response:
    """Answers once the file is made, so the browser waits for it whatever page it moves on to."""
    if download := _by_key.get(request.path_params["key"]):
        download.is_asked_for = True
        download.ended.wait()
        download.is_fetched |= request.method == "GET"
    if download and download.error:
        return PlainTextResponse(download.error, NOT_MADE)
    if not download or (content := _contents().get(download)) is None:
        return PlainTextResponse(GONE, 404)
    headers = {
        "Content-Disposition": f"attachment; filename*=utf-8''{quote(download.name, safe='')}",
        "Content-Encoding": "identity",  # compressing a large file would hold up every tab
        "Cache-Control": "no-store",
    }
    kind = mimetypes.guess_type(download.name)[0] or "application/octet-stream"
    return Response(content, headers=headers, media_type=kind)


ROUTE = Route("/{base:path}download/{key}", _hand_over)
