"""Queries on runs and their topics."""

from sqlalchemy import delete, or_, select
from sqlalchemy.orm import Session

from pith.engine.errors import InputError
from pith.storage.database import Database, outdate_caches
from pith.storage.tables import Codebook, Coding, Job, Run, Topic


def add(session: Session, run: Run, names: list[str]) -> Codebook:
    """Insert a run with its topics and its codebook, which starts without edits."""
    session.add(run)
    session.flush()
    session.add_all(Topic(run_id=run.id, id=k, name=name) for k, name in enumerate(names, 1))
    codebook = Codebook(run_id=run.id, next_topic_id=len(names) + 1)
    session.add(codebook)
    session.flush()
    return codebook


def require(session: Session, run_id: int) -> Run:
    run = session.get(Run, run_id)
    if run is None:
        raise InputError(f"There is no run {run_id}. `pith runs` lists the runs there are.")
    return run


def codebook_of(session: Session, run_id: int) -> Codebook:
    require(session, run_id)
    return session.scalars(select(Codebook).filter_by(run_id=run_id)).one()


def get(db: Database, run_id: int) -> Run:
    with db.read() as session:
        return require(session, run_id)


def whole(db: Database, run_id: int) -> tuple[Run, list[str], bytes]:
    """A run with its topics' names and its arrays."""
    with db.read() as session:
        run = require(session, run_id)
        names = session.scalars(select(Topic.name).filter_by(run_id=run_id).order_by(Topic.id))
        return run, list(names), run.arrays


def newest_first(db: Database) -> list[Run]:
    with db.read() as session:
        return list(session.scalars(select(Run).order_by(-Run.id)))


def remove(db: Database, run_id: int) -> None:
    """With the jobs that made it, that code a file with it, or that map its codes."""
    codings = select(Coding.id).join(Codebook).where(Codebook.run_id == run_id)
    its_jobs = or_(
        Job.coding_id.in_(codings),
        Job.request["coding_id"].as_integer().in_(codings),
        Job.request["run_id"].as_integer() == run_id,
    )
    with db.write() as session:
        session.execute(delete(Job).where(its_jobs))
        session.execute(delete(Run).where(Run.id == run_id))
        outdate_caches(session)
