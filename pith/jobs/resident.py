"""The resident coder: a child that embeds or codes a few texts for the web process, which has no
torch. `python -m pith.jobs.resident` answers requests until its input closes.
"""

import contextlib
import os
import pickle
import subprocess
import threading
import traceback
from collections.abc import Callable, Sequence
from operator import methodcaller
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from pith.engine.coding.coder import Coder
from pith.engine.coding.predictions import Predictions
from pith.engine.errors import InputError, plain_words
from pith.engine.models.corpus import Corpus
from pith.engine.models.result import ModelOutput
from pith.jobs import processes
from pith.jobs.processes import load_models
from pith.storage import codings
from pith.storage.database import Database
from pith.workspace.coding import runs
from pith.workspace.home import cached, database, home

Result = TypeVar("Result")


class _Resident:
    """One child for all sessions, started on first use and again if it dies."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None
        self._home: Path | None = None
        self._shut = False

    def ask(self, work: Callable[[Coder], Any], run_id: int, files: int = 0) -> Any:
        with self._lock:
            for _ in range(2):
                if self._shut:
                    break
                try:
                    fault, result = self._exchange((work, run_id, files))
                except (OSError, EOFError, pickle.UnpicklingError):
                    self.stop()
                    continue
                if fault:
                    raise InputError(fault)
                return result
        raise InputError("The process that codes answers stopped. Close other programs and retry.")

    def _exchange(self, request: tuple[object, int, int]) -> Any:
        if self._process is None or self._home != home():
            self.stop()
            self._process = processes.spawn("pith.jobs.resident", replies=True)
            self._home = home()
        requests, replies = self._process.stdin, self._process.stdout
        assert requests and replies
        pickle.dump(request, requests)  # a private pipe to our own child; never a file
        requests.flush()
        return pickle.load(replies)

    def stop(self) -> None:
        process, self._process = self._process, None
        if process:
            processes.stop(process)

    def shut(self) -> None:
        """Stop for good, so that a request under way does not start another child."""
        self._shut = True
        self.stop()


_resident = _Resident()
stop, shut = _resident.stop, _resident.shut


def code(run_id: int, cells: Sequence[str]) -> Predictions:
    """Codes just as a file's rows get them."""
    predictions: Predictions = _resident.ask(methodcaller("code", list(cells)), run_id)
    return predictions


def embed(run_id: int, texts: Sequence[str]) -> np.ndarray:
    return np.asarray(_resident.ask(methodcaller("embed", list(texts)), run_id))


def detail(run_id: int, cells: Sequence[str]) -> tuple[Corpus, ModelOutput]:
    """The model's own codes, with the word codes or gates that it has."""
    corpus, codes = _resident.ask(methodcaller("detail", list(cells)), run_id)
    return corpus, codes


def call(run_id: int, work: Callable[[Coder], Result], *, stored: bool = True) -> Result:
    """Do some work with a run's coder. Only the texts of `stored` files may enter the cache, from
    which deleting a file takes them again; typed ones could not be traced.
    """
    files = max((coding.id for coding, _ in codings.published(database(), run_id)), default=0)
    result: Result = _resident.ask(work, run_id, files if stored else 0)
    return result


def warm_up(run_id: int) -> None:
    """Load a run in the background, so that the first typed sentence need not wait."""

    def load() -> None:
        with contextlib.suppress(InputError):  # the first real request will show it
            embed(run_id, [])

    if processes.SPARE_SECONDS:
        threading.Thread(target=load, daemon=True).start()


@cached(3)
def _open_coder(_: Database, run_id: int, files: int) -> Coder:
    """A cache knows what it held when it was opened, so a new file opens it again."""
    return runs.open_coder(run_id, cached=files > 0)


def serve() -> None:
    requests, replies = processes.take_stdin(), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever a library prints must not mix with the replies
    load_models()
    while True:
        try:
            request = pickle.load(requests)
        except EOFError:
            return
        pickle.dump(_answer(*request), replies)
        replies.flush()


def _answer(work: Callable[[Coder], object], run_id: int, files: int) -> tuple[str | None, object]:
    try:
        return None, work(_open_coder(database(), run_id, files))
    except Exception as error:
        if not isinstance(error, InputError):
            traceback.print_exc()
        return plain_words(error), None


if __name__ == "__main__":
    serve()
