"""Load large libraries quickly, and so that they share the cores."""

import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager

# By default NumPy's idle threads spin after every product, on the cores that torch needs next.
# OpenBLAS reads this as it loads, so the command line imports this module before NumPy.
IDLE_THREADS_SLEEP = {"OPENBLAS_THREAD_TIMEOUT": os.environ.get("OPENBLAS_THREAD_TIMEOUT", "4")}
os.environ.update(IDLE_THREADS_SLEEP)


@contextmanager
def without_collecting() -> Iterator[None]:
    """Torch makes very many objects that stay for good. Searching them for garbage, as they are
    made and again at exit, takes a third of the time that it costs a process.
    """
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
