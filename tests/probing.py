"""Halt real processes at a chosen write, and check what they leave behind."""

import os
import sqlite3
import subprocess
import sys
import threading
import time
from contextlib import closing, contextmanager
from http.server import ThreadingHTTPServer
from pathlib import Path

import psutil

from pith.jobs import queue, worker
from pith.storage import jobs as stored_jobs
from pith.workspace.home import database
from tests.browser.driving import ROOT, Server

ENDLESS = {"epochs": 1000, "batch_size": 2}
BRIEF = {"epochs": 2}


class Probe:
    """Give `environment` to a process; it and its children then load probe/sitecustomize.py."""

    def __init__(self, folder):
        self.folder = Path(folder, "probe")
        self.folder.mkdir()
        paths = [str(Path(__file__).with_name("probe")), os.environ.get("PYTHONPATH")]
        self.environment = {
            "PYTHONPATH": os.pathsep.join(filter(None, paths)),
            "PROBE_FOLDER": str(self.folder),
            "no_proxy": "*",  # or an outside request could pass as one to a proxy on loopback
        }

    def halt_at(self, words):
        (self.folder / "next").write_text(words)
        (self.folder / "next").replace(self.folder / "halt-at")

    @contextmanager
    def slowed(self):
        """Every query takes long, so that a page needs a second or more, as on a busy machine."""
        (self.folder / "slow").touch()
        try:
            yield
        finally:
            (self.folder / "slow").unlink()

    @contextmanager
    def workers_held(self):
        """A job's process waits at its start, so that its job runs for ever and costs nothing."""
        (self.folder / "hold").touch()
        try:
            yield
        finally:
            (self.folder / "hold").unlink()

    def halted(self):
        """The process that has halted, once one has."""
        mark = until(lambda: next(self.folder.glob("halted-*"), None), "no process got there")
        mark.unlink()
        return psutil.Process(int(mark.name.removeprefix("halted-")))

    def outside_requests(self, server):
        assert (self.folder / f"watched-{server.process.pid}").exists()
        log = self.folder / "outside"
        return log.read_text().split() if log.exists() else []


def work_off(name=queue.MAIN_QUEUE):
    """Do a queue's jobs in this process, as workers would. No server may be looking after it."""
    while job := stored_jobs.claim(database(), name):
        worker.run(job.id, job.attempt)


def until(condition, failure="it never happened", seconds=90, pause=0.03):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, failure
        time.sleep(pause)
    return result


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def kill(server: Server):
    """As a crash would, with no chance to tidy up. No child may outlive it."""
    children = server.children()
    server.process.kill()
    server.process.wait()
    until(lambda: all(map(is_gone, children)), "a process was orphaned", 20)


def sql(path, statement, *parameters):
    with closing(sqlite3.connect(path, timeout=60)) as connection, connection:
        return connection.execute(statement, parameters).fetchall()


def assert_sound(home):
    """The file passes its checks, and every run is whole."""
    path = Path(home, "pith.db")
    assert sql(path, "PRAGMA integrity_check") == [("ok",)]
    assert sql(path, "PRAGMA foreign_key_check") == []
    assert not sql(path, "SELECT id FROM runs EXCEPT SELECT run_id FROM topics")
    assert not sql(path, "SELECT id FROM runs EXCEPT SELECT run_id FROM codebooks")


def pith(*arguments, given=None, module="pith", **environment):
    return subprocess.run(
        [sys.executable, "-m", module, *map(str, arguments)],
        cwd=ROOT,
        env={**os.environ, **environment},
        input=given,
        capture_output=True,
        text=True,
        timeout=120,
    )


@contextmanager
def mock_site(handler):
    """Serve on loopback for the length of the block. Gives the address."""
    quiet = type("Quiet", (handler,), {"log_message": lambda *_: None})
    with ThreadingHTTPServer(("127.0.0.1", 0), quiet) as site:
        threading.Thread(target=site.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{site.server_port}"
        finally:
            site.shutdown()


def numbered(texts):
    """A CSV file's bytes, for texts without commas or quotes."""
    return b"id,text\n" + "".join(f"{k},{t}\n" for k, t in enumerate(texts, 1)).encode()
