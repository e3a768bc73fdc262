"""Run queued jobs, each in a process of its own. A thread of the web process."""

import logging
import os
import subprocess
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

import psutil

from pith.engine import hardware
from pith.engine.encoders.files import DOWNLOADING
from pith.jobs import processes
from pith.jobs.processes import SPARE_SECONDS
from pith.jobs.queue import ASSIST, ASSISTANT_QUEUE, MAIN_QUEUE, MAP_QUEUE, SENTIMENT_QUEUE
from pith.storage import jobs as stored
from pith.workspace.home import database, sweep

POLL_SECONDS = 0.2
# Without a heartbeat for this long, a job's server counts as dead.
SILENT_SECONDS = float(os.environ.get("PITH_SILENT_SECONDS", 15))
HEARTBEAT_SECONDS = min(2, SILENT_SECONDS / 4)
MAX_ATTEMPTS = 3
# A worker hangs if it neither reports nor computes for this long.
HUNG_SECONDS = float(os.environ.get("PITH_HUNG_SECONDS", 120))
SPINNING = 15  # or if it computes this many times as long without a report
LOOKS = 4  # in HUNG_SECONDS; a laptop's sleep, however long, then counts as only one
IDLE_SHARE = 0.002  # of a core; a crowded machine leaves a worker far more
SWEEP_SECONDS = 60

_ENDED = (
    "The job's process ended unexpectedly; the machine may have run out of memory. "
    "Close other programs and retry."
)
_HUNG = "The job made no progress for a long time, so Pith stopped it. Retry to carry on."

log = logging.getLogger(__name__)


@dataclass
class _Expected:
    until: float = 0.0
    column: tuple[int, int] | None = None  # of a dataset


_expected = _Expected()


def expect_job(column: tuple[int, int] | None = None) -> None:
    """Have a worker get ready, also for the dataset and `column` that are on show."""
    _expected.until, _expected.column = time.monotonic() + SPARE_SECONDS, column


@dataclass
class Pulse:
    """Tells a worker that hangs from one that is slow, by the processor time that it gets."""

    report: object = None
    cpu_seconds: float = 0.0
    idle_looks: int = 0
    busy_looks: float = 0.0

    def hangs(self, report: object, cpu_seconds: float, *, downloads: bool = False) -> bool:
        """Take a look, one of LOOKS in HUNG_SECONDS, at the last report and the time used.

        A download over a slow line is idle too, and reports only every 10 MB. So is a job that
        waits for a language model.
        """
        share = (cpu_seconds - self.cpu_seconds) / (HUNG_SECONDS / LOOKS)
        is_silent = report == self.report
        self.idle_looks = self.idle_looks + 1 if is_silent and share < IDLE_SHARE else 0
        self.busy_looks = self.busy_looks + min(share, 1) if is_silent else 0
        self.report, self.cpu_seconds = report, cpu_seconds
        patience = SPINNING * LOOKS
        return self.idle_looks >= (patience if downloads else LOOKS) or self.busy_looks >= patience


@dataclass
class _Worker:
    job_id: int
    attempt: int
    process: subprocess.Popen[bytes]
    gpu: str | None
    pulse: Pulse = field(default_factory=Pulse)
    looked: float = field(default_factory=time.monotonic)

    def hangs(self) -> bool:
        if time.monotonic() - self.looked < HUNG_SECONDS / LOOKS:
            return False
        self.looked, job = time.monotonic(), stored.get(database(), self.job_id)
        report = job and (job.stage, job.fraction, job.seconds_left, len(job.history))
        try:
            # On Windows, a virtual environment's Python is a launcher whose child does the work.
            family = [parent := psutil.Process(self.process.pid), *parent.children(recursive=True)]
            cpu_seconds = sum(sum(one.cpu_times()[:4]) for one in family)
        except psutil.NoSuchProcess:
            return False
        downloads = bool(job and (job.stage.startswith(DOWNLOADING) or job.kind == ASSIST))
        return self.pulse.hangs(report, cpu_seconds, downloads=downloads)


class _Spare:
    """At most one worker that has no job yet."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._gpu: str | None = None
        self._column: tuple[int, int] | None = None
        self._database: object = None  # when it read that column

    def stand_by(self, gpu: str | None, column: tuple[int, int] | None) -> None:
        if self._column and self._database is not database():  # it may hold deleted texts
            self.stop()
        if not self._process:
            self._process = processes.spawn("pith.jobs.worker", card=gpu)
            self._gpu, self._column = gpu, None
        if column and column != self._column and not gpu:  # a GPU embeds in no time
            self._column, self._database = column, database()
            self._tell("read", *column)

    def take(self, job_id: int, attempt: int, gpu: str | None) -> subprocess.Popen[bytes] | None:
        if gpu == self._gpu and self._tell("run", job_id, attempt):
            process, self._process = self._process, None
            return process
        self.stop()
        return None

    def _tell(self, verb: str, first: int, second: int) -> bool:
        if self._process and self._process.stdin and self._process.poll() is None:
            with suppress(OSError):  # it ended this moment
                os.write(self._process.stdin.fileno(), f"{verb} {first} {second}\n".encode())
                return True
        return False

    def stop(self) -> None:
        if self._process:
            processes.stop(self._process)
        self._process = None


class Supervisor:
    def __init__(self) -> None:
        self._workers: list[_Worker] = []
        self._spare = _Spare()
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
        self._spare.stop()
        for worker in self._workers:
            processes.stop(worker.process)
            stored.release(database(), worker.job_id, worker.attempt)

    def _loop(self) -> None:
        next_sweep = 0.0
        while not self._stopping.wait(POLL_SECONDS):
            if time.monotonic() >= next_sweep:
                next_sweep = time.monotonic() + SWEEP_SECONDS
                self._guarded(sweep)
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
        gpus, taken = hardware.visible_gpus(), {worker.gpu for worker in self._workers}
        if not gpus:
            self._start(MAIN_QUEUE)
        elif free := [gpu for gpu in gpus if gpu not in taken]:
            self._start(MAIN_QUEUE, places=len(gpus), gpu=free[0])
        self._start(SENTIMENT_QUEUE)
        self._start(MAP_QUEUE)
        self._start(ASSISTANT_QUEUE)
        if time.monotonic() > _expected.until:
            self._spare.stop()
        elif not self._workers:
            self._spare.stand_by(next(iter(gpus), None), _expected.column)

    def _start(self, queue: str, places: int = 1, gpu: str | None = None) -> None:
        if job := stored.claim(database(), queue, places):
            arguments, spare = (str(job.id), str(job.attempt)), None
            if queue == MAIN_QUEUE:
                _expected.until = 0.0  # or the next spare would load while its result is opened
                spare = self._spare.take(job.id, job.attempt, gpu)
            process = spare or processes.spawn("pith.jobs.worker", *arguments, card=gpu)
            self._workers.append(_Worker(job.id, job.attempt, process, gpu))

    def _keep(self, worker: _Worker) -> bool:
        ended = worker.process.poll() is not None
        held = stored.is_held(database(), worker.job_id, worker.attempt)
        if held and not ended and not worker.hangs():
            return True
        processes.stop(worker.process)
        if held:
            cause = _ENDED if ended else _HUNG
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
