"""Loaded into Pith's processes by `probing.Probe`, to halt them and to watch their sockets."""

import os
import sys
import time
from pathlib import Path

from sqlalchemy import Engine, event

FOLDER = Path(os.environ["PROBE_FOLDER"])
LOOPBACK = ("127.0.0.1", "::1", "localhost", None)


@event.listens_for(Engine, "after_cursor_execute")
def halt_if_asked(connection, cursor, statement, parameters, context, many):
    """Stand still inside the transaction, at the first write that holds the wanted words."""
    wanted = FOLDER / "halt-at"
    if not statement.startswith(("INSERT", "UPDATE", "DELETE")):
        return
    try:
        if wanted.read_text() not in f"{statement} {parameters!r:.2000}":
            return
        wanted.unlink()
    except FileNotFoundError:
        return
    (FOLDER / f"halted-{os.getpid()}").touch()
    time.sleep(120)


@event.listens_for(Engine, "before_cursor_execute")
def dawdle_if_asked(*_):
    if (FOLDER / "slow").exists():
        time.sleep(0.06)


def refuse_outside(name, arguments):
    if name in ("socket.getaddrinfo", "socket.gethostbyname"):
        host = arguments[0]
    elif name in ("socket.connect", "socket.sendto") and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    else:
        return
    if host not in LOOPBACK:
        with (FOLDER / "outside").open("a") as log:
            log.write(f"{host}\n")
        raise OSError("this test allows no outside request")


while "pith.jobs.worker" in sys.orig_argv and (FOLDER / "hold").exists():
    time.sleep(0.1)

sys.addaudithook(refuse_outside)
(FOLDER / f"watched-{os.getpid()}").touch()
