"""Running a generator in a short-lived process whose memory is limited.

Native code that runs out of memory aborts its process, and cannot be stopped from within it.
"""

import os
import pickle
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Generator, Iterable
from contextlib import suppress
from pathlib import Path
from types import ModuleType
from typing import Any

import psutil

WATCH_SECONDS = 0.02
_ITEM, _END, _ERROR = range(3)
_PYTHON_FAILED, _OUT_OF_MEMORY = 1, 70  # exit codes


def confined(memory: int, items: Callable[[], Iterable[Any]]) -> Generator[Any, None, None]:
    """What `items` yields and raises, or a MemoryError once it holds more than `memory` bytes."""
    command = [sys.executable, "-P", __file__, str(memory), str(os.getpid())]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL) as child:
        assert child.stdin and child.stdout
        try:
            with child.stdin:
                pickle.dump(items, child.stdin)
            while (reply := pickle.load(child.stdout))[0] == _ITEM:
                yield reply[1]
        except (EOFError, pickle.UnpicklingError, BrokenPipeError) as error:
            if child.wait() == _PYTHON_FAILED:
                raise RuntimeError(f"{__file__} could not be run.") from error
            raise MemoryError from error  # also where the system refused it, and the child aborted
        finally:
            child.kill()
    if reply[0] == _ERROR:
        raise reply[1]


def _watch(memory: int, parent_id: int) -> None:
    """Only Linux would enforce a resource limit, and it counts memory that is never used."""
    with suppress(psutil.NoSuchProcess):
        own, parent = psutil.Process(), psutil.Process(parent_id)
        while own.memory_info().rss <= memory and parent.is_running():
            time.sleep(WATCH_SECONDS)
    os._exit(_OUT_OF_MEMORY)


def _open_packages() -> None:
    """Without running this folder's __init__, whose imports take longer than most workbooks."""
    tables, engine, root = Path(__file__).parents[:3]
    for name, folder in (("pith", root), ("pith.engine", engine), ("pith.engine.tables", tables)):
        sys.modules[name] = ModuleType(name)
        sys.modules[name].__path__ = [str(folder)]


def _serve(memory: int, parent_id: int) -> None:
    threading.Thread(target=_watch, args=(memory, parent_id), daemon=True).start()
    _open_packages()
    with os.fdopen(sys.stdout.fileno(), "wb") as replies:  # buffered, whatever the environment
        try:
            for item in pickle.load(sys.stdin.buffer)():
                pickle.dump((_ITEM, item), replies)
        except Exception as error:
            pickle.dump((_ERROR, error), replies)
        else:
            pickle.dump((_END, None), replies)


if __name__ == "__main__":
    _serve(*map(int, sys.argv[1:]))
