"""Start the web app, and what has to run beside it."""

import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pith
from pith.engine.errors import InputError
from pith.services import coder
from pith.services.home import database
from pith.services.supervisor import Supervisor


@contextmanager
def background() -> Iterator[None]:
    """The job supervisor and the coder, for as long as the app is up."""
    try:
        with Supervisor():
            yield
    finally:
        coder.stop()


def serve(host: str, port: int | None, *, browser: bool) -> None:
    """Do what `streamlit run app.py` does, in this process."""
    from streamlit.web.cli import main

    database()  # a database that cannot be opened should stop us here, in plain words
    flags = ["--server.address", host, "--server.headless", str(not browser).lower()]
    if port is not None:
        _check_free(host, port)
        flags += ["--server.port", str(port)]
    script = next(path for folder in pith.__path__ if (path := Path(folder, "app.py")).is_file())
    sys.argv = ["streamlit", "run", str(script), *flags]
    main(prog_name="streamlit")


def _check_free(host: str, port: int) -> None:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        socket.create_server((host, port), family=family).close()
    except OSError as error:
        raise InputError(
            f"Pith cannot listen on {host}, port {port}: it is in use or not this machine's. "
            "Choose another with --port or --host."
        ) from error
