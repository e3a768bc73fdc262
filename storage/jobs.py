"""The jobs table as a queue that several servers can share."""

import time
from typing import Any

from sqlalchemy import ColumnElement, delete, func, select, update
from sqlalchemy.orm import Session

from pith.storage import datasets
from pith.storage.database import Database
from pith.storage.tables import Job

QUEUED, RUNNING, DONE, FAILED, CANCELLED = "queued", "running", "done", "failed", "cancelled"
ACTIVE = (QUEUED, RUNNING)
_FRESH: dict[str, Any] = {
    "status": QUEUED,
    "stage": "",
    "fraction": 0.0,
    "seconds_left": None,
    "history": [],
    "error": None,
    "error_kind": None,
    "finished": None,
}


def enqueue(session: Session, job: Job) -> int:
    """Add a job, unless the same one is already waiting or running, as after a double click."""
    datasets.require(session, job.dataset_id)
    alike = select(Job).filter_by(kind=job.kind, dataset_id=job.dataset_id)
    for other in session.scalars(alike.where(Job.status.in_(ACTIVE))):
        if other.request == job.request:
            return other.id
    session.add(job)
    session.flush()
    return job.id


def claim(db: Database, queue: str, places: int = 1) -> Job | None:
    """Take the oldest waiting job of a queue, unless `places` of that queue are running."""
    running = select(func.count(Job.id)).filter_by(queue=queue, status=RUNNING)
    has_room = running.correlate(None).scalar_subquery() < places
    oldest = select(Job.id).filter_by(queue=queue, status=QUEUED).where(has_room).order_by(Job.id)
    with db.read() as session:  # an idle server takes no write lock
        if session.scalar(oldest) is None:
            return None
    now = time.time()
    take = update(Job).where(Job.id == oldest.limit(1).correlate(None).scalar_subquery())
    take = take.values(status=RUNNING, attempt=Job.attempt + 1, started=now, heartbeat=now)
    with db.write() as session:
        return session.scalar(take.returning(Job))


def report(session: Session, job_id: int, attempt: int, **values: Any) -> bool:
    """Update a running job. False if it was cancelled, deleted or handed to another worker."""
    change = update(Job).where(*_held(job_id, attempt)).values(heartbeat=time.time(), **values)
    return session.scalar(change.returning(Job.id)) is not None


def is_held(db: Database, job_id: int, attempt: int) -> bool:
    with db.read() as session:
        return session.scalar(select(Job.id).where(*_held(job_id, attempt))) is not None


def fail(db: Database, job_id: int, attempt: int, error: str, kind: str) -> None:
    with db.write() as session:
        values = {"status": FAILED, "error": error, "error_kind": kind, "finished": time.time()}
        report(session, job_id, attempt, **values)


def release(db: Database, job_id: int, attempt: int) -> None:
    """Put a running job back in the queue."""
    with db.write() as session:
        report(session, job_id, attempt, **_FRESH)


def cancel(db: Database, job_id: int) -> None:
    change = update(Job).where(Job.id == job_id, Job.status.in_(ACTIVE))
    with db.write() as session:
        session.execute(change.values(status=CANCELLED, finished=time.time()))


def retry(db: Database, job_id: int, request: dict[str, Any]) -> None:
    change = update(Job).where(Job.id == job_id, Job.status.in_((FAILED, CANCELLED)))
    with db.write() as session:
        session.execute(change.values(request=request, **_FRESH))


def remove(db: Database, job_id: int) -> None:
    with db.write() as session:
        session.execute(delete(Job).where(Job.id == job_id, Job.status.not_in(ACTIVE)))


def get(db: Database, job_id: int) -> Job | None:
    with db.read() as session:
        return session.get(Job, job_id)


def newest_first(db: Database, queue: str, limit: int) -> list[Job]:
    """Every active job of a queue, then its latest finished ones."""
    query = select(Job).filter_by(queue=queue)
    active = query.where(Job.status.in_(ACTIVE)).order_by(Job.status != RUNNING, Job.id)
    ended = query.where(Job.status.not_in(ACTIVE)).order_by(Job.finished.desc()).limit(limit)
    with db.read() as session:
        return [*session.scalars(active), *session.scalars(ended)]


def silent_since(db: Database, moment: float) -> list[Job]:
    with db.read() as session:
        running = select(Job).where(Job.status == RUNNING, Job.heartbeat < moment)
        return list(session.scalars(running))


def _held(job_id: int, attempt: int) -> list[ColumnElement[bool]]:
    return [Job.id == job_id, Job.attempt == attempt, Job.status == RUNNING]
