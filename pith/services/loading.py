"""Import large libraries more quickly."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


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
