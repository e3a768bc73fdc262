"""Run queued jobs, each in a process of its own. A thread of the web process."""

import logging
import os
import subprocess
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass

from pith.engine.text import hardware
from pith.services import processes
from pith.services.home import database
from pith.services.jobs import MAIN_QUEUE, MAP_QUEUE
from pith.storage import datasets
from pith.storage import jobs as stored

POLL_SECONDS = 0.2
# Without a heartbeat for this long, a job's server counts as dead.
SILENT_SECONDS = float(os.environ.get("PITH_SILENT_SECONDS", 15))
HEARTBEAT_SECONDS = min(2, SILENT_SECONDS / 4)
MAX_ATTEMPTS = 3

log = logging.getLogger(__name__)


@dataclass
class _Worker:
    job_id: int
    attempt: int
    process: subprocess.Popen[bytes]
    card: str | None


class Supervisor:
    def __init__(self) -> None:
        self._workers: list[_Worker] = []
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._loop, name="pith-jobs", daemon=True)
        self._last_beat = 0.0

    def __enter__(self) -> "Supervisor":
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        """Unfinished jobs go back to the queue, and carry on at the next start."""
        self._stopping.set()
        self._thread.join()
        for worker in self._workers:
            processes.stop(worker.process)
            stored.release(database(), worker.job_id, worker.attempt)

    def _loop(self) -> None:
        self._guarded(lambda: datasets.sweep(database()))
        while not self._stopping.wait(POLL_SECONDS):
            self._guarded(self._step)

    def _guarded(self, step: Callable[[], None]) -> None:
        try:
            step()
        except Exception:  # a full disk, say: the jobs must go on once it has passed
            log.exception("Jobs could not be looked after")
            self._stopping.wait(HEARTBEAT_SECONDS)

    def _step(self) -> None:
        self._workers = [worker for worker in self._workers if self._keep(worker)]
        if time.monotonic() - self._last_beat > HEARTBEAT_SECONDS:
            self._beat()
            self._adopt_abandoned()
        cards, taken = hardware.graphics_cards(), {worker.card for worker in self._workers}
        if not cards:
            self._start(MAIN_QUEUE)
        elif free := [card for card in cards if card not in taken]:
            self._start(MAIN_QUEUE, places=len(cards), card=free[0])
        self._start(MAP_QUEUE)

    def _start(self, queue: str, places: int = 1, card: str | None = None) -> None:
        if job := stored.claim(database(), queue, places):
            arguments = str(job.id), str(job.attempt)
            process = processes.spawn("pith.services.worker", *arguments, card=card)
            self._workers.append(_Worker(job.id, job.attempt, process, card))

    def _keep(self, worker: _Worker) -> bool:
        ended = worker.process.poll() is not None
        held = stored.is_held(database(), worker.job_id, worker.attempt)
        if held and not ended:
            return True
        processes.stop(worker.process)
        if held:
            cause = (
                "The job's process ended unexpectedly; the machine may have run out of memory. "
                "Close other programs and retry."
            )
            stored.fail(database(), worker.job_id, worker.attempt, cause, "crash")
        return False

    def _beat(self) -> None:
        self._last_beat = time.monotonic()
        for worker in self._workers:
            with database().write() as session:
                stored.report(session, worker.job_id, worker.attempt)

    def _adopt_abandoned(self) -> None:
        for job in stored.silent_since(database(), time.time() - SILENT_SECONDS):
            if job.attempt < MAX_ATTEMPTS:
                stored.release(database(), job.id, job.attempt)
            else:
                cause = "Pith was stopped while this job ran. Retry to carry on."
                stored.fail(database(), job.id, job.attempt, cause, "crash")
