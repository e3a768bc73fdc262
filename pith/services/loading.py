"""Load large libraries quickly, and so that they share the cores."""

import gc
import os
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from importlib import import_module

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


def load_models() -> None:
    if (name := "pith.engine.learning") not in sys.modules:
        with without_collecting():
            import_module(name)


@contextmanager
def loading_the_detector() -> Iterator[None]:
    """Unpack the language detector on another core while the block runs."""
    import_module("numpy")  # both threads need it, so neither may find it half imported
    from pith.engine.text.language import load_detector

    usual = sys.getswitchinterval()
    sys.setswitchinterval(usual / 50)  # unpacking asks for the interpreter after every few bytes
    try:
        with ThreadPoolExecutor(1) as thread:
            thread.submit(load_detector)
            yield
    finally:
        sys.setswitchinterval(usual)
