"""The resident coder: answers the requests of `coder.py` until its input closes."""

import os
import pickle
import traceback
from functools import lru_cache

from pith.engine.coder import Coder
from pith.engine.errors import InputError
from pith.services import processes, training
from pith.services.faults import plain_words
from pith.services.home import database
from pith.services.loading import load_models
from pith.storage.database import Database


@lru_cache(maxsize=2)
def _open_coder(_: Database, run_id: int) -> Coder:
    return training.open_coder(run_id)


def serve() -> None:
    requests, replies = processes.take_stdin(), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever a library prints must not mix with the replies
    load_models()
    while True:
        try:
            method, run_id, texts = pickle.load(requests)
        except EOFError:
            return
        pickle.dump(_answer(method, run_id, texts), replies)
        replies.flush()


def _answer(method: str, run_id: int, texts: list[str]) -> tuple[str | None, object]:
    try:
        return None, getattr(_open_coder(database(), run_id), method)(texts)
    except Exception as error:
        if not isinstance(error, InputError):
            traceback.print_exc()
        return plain_words(error), None


if __name__ == "__main__":
    serve()
