"""Child processes that cannot outlive their parent, on every system."""

import contextlib
import os
import signal
import subprocess
import sys
from pathlib import Path
from typing import BinaryIO

import pith
from pith.services.home import cache_folder, home
from pith.services.loading import IDLE_THREADS_SLEEP


def spawn(
    module: str, *arguments: str, replies: bool = False, card: str | None = None
) -> subprocess.Popen[bytes]:
    """Start a module of Pith. It ends when its standard input closes, as it does if we die.

    With a `card`, that is the only graphics card it sees.
    """
    environment = {
        "NUMBA_CACHE_DIR": str(cache_folder() / "numba"),
        "HF_HUB_DISABLE_TELEMETRY": "1",
        **IDLE_THREADS_SLEEP,
        **os.environ,
        "PITH_HOME": str(home()),
    }
    if card:
        environment["CUDA_VISIBLE_DEVICES"] = card
    root = Path(pith.__file__).parent.parent
    if (root / "app.py").is_file():  # a checkout, which need not be installed
        paths = [str(root), *filter(None, [os.environ.get("PYTHONPATH")])]
        environment["PYTHONPATH"] = os.pathsep.join(paths)
    return subprocess.Popen(
        [sys.executable, "-P", "-m", module, *arguments],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE if replies else None,
        env=environment,
    )


def stop(process: subprocess.Popen[bytes]) -> None:
    process.kill()
    process.wait()
    for pipe in (process.stdin, process.stdout):
        if pipe:
            with contextlib.suppress(OSError):
                pipe.close()


def take_stdin() -> BinaryIO:
    """In a child: the parent's pipe, for us alone. Ctrl+C is left to the parent.

    On Windows, a thread that waits on standard input stalls every library that inspects it.
    """
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    pipe = os.fdopen(os.dup(0), "rb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    return pipe
