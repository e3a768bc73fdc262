"""Ask the resident coder process to embed or code a few texts. The web process has no torch."""

import contextlib
import pickle
import subprocess
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from pith.engine.coded import Coded
from pith.engine.errors import InputError
from pith.engine.models.result import Codes, Corpus
from pith.services import processes
from pith.services.home import home


class _Resident:
    """One child for all sessions, started on first use and again if it dies."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None
        self._home: Path | None = None
        self._shut = False

    def ask(self, method: str, run_id: int, texts: Sequence[str]) -> Any:
        with self._lock:
            for _ in range(2):
                if self._shut:
                    break
                try:
                    fault, result = self._exchange((method, run_id, list(texts)))
                except (OSError, EOFError, pickle.UnpicklingError):
                    self.stop()
                    continue
                if fault:
                    raise InputError(fault)
                return result
        raise InputError("The process that codes texts stopped. Close other programs and retry.")

    def _exchange(self, request: tuple[str, int, list[str]]) -> Any:
        if self._process is None or self._home != home():
            self.stop()
            self._process = processes.spawn("pith.services.coder_process", replies=True)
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


def code(run_id: int, cells: Sequence[str]) -> Coded:
    """Codes just as a file's rows get them."""
    coded: Coded = _resident.ask("code", run_id, cells)
    return coded


def embed(run_id: int, texts: Sequence[str]) -> np.ndarray:
    return np.asarray(_resident.ask("embed", run_id, texts))


def detail(run_id: int, cells: Sequence[str]) -> tuple[Corpus, Codes]:
    """The model's own codes, with the word codes or gates that it has."""
    corpus, codes = _resident.ask("detail", run_id, cells)
    return corpus, codes


def warm_up(run_id: int) -> None:
    """Load a run in the background, so that the first typed sentence need not wait."""

    def load() -> None:
        with contextlib.suppress(InputError):  # the first real request will show it
            embed(run_id, [])

    threading.Thread(target=load, daemon=True).start()
