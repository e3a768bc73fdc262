"""Queries on codings and their chunks."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from pith.engine.errors import InputError
from pith.storage import datasets
from pith.storage.database import STREAM, Database
from pith.storage.tables import Codebook, Coding, CodingChunk, Json

# Kinds of chunks. Codes, the model's or learned, are Parquet.
CODES, MAP, CUES = "codes", "map", "cues"
LEARNED = "learned-"  # and a learning's key
# Called with a coding's id in the transaction that saves a job's result; raising undoes the save.
OnSaved = Callable[[Session, int], None]


@contextmanager
def staged(db: Database, coding: Coding) -> Iterator[int]:
    """An unseen coding, for the block to fill and publish. A failure removes it."""
    coding.writer = db.writer()
    with db.write() as session:
        datasets.require(session, coding.dataset_id)
        session.add(coding)
    try:
        yield coding.id
    except BaseException:
        with db.write() as session:
            session.execute(delete(Coding).filter_by(id=coding.id, codebook_id=None))
        raise


def publish(session: Session, coding_id: int, codebook_id: int, setup: Json | None = None) -> None:
    """Show a coding, and with it its dataset."""
    coding = _require(session, coding_id)
    coding.codebook_id, coding.setup = codebook_id, setup
    datasets.publish(session, coding.dataset_id)


def published(db: Database, run_id: int | None = None) -> list[tuple[Coding, Codebook]]:
    """Codings with their codebooks, oldest first."""
    query = select(Coding, Codebook).join(Codebook).order_by(Coding.id)
    if run_id is not None:
        query = query.where(Codebook.run_id == run_id)
    with db.read() as session:
        return [(coding, codebook) for coding, codebook in session.execute(query)]


def get(db: Database, coding_id: int) -> tuple[Coding, Codebook] | None:
    query = select(Coding, Codebook).join(Codebook).where(Coding.id == coding_id)
    with db.read() as session:
        found = session.execute(query).first()
    return (found[0], found[1]) if found else None


def set_up(db: Database, dataset_id: int, changes: Json) -> None:
    """Change part of the setup of every coding of a file."""
    with db.write() as session:
        change_setups(session, dataset_id, changes)


def change_setups(session: Session, dataset_id: int, changes: Json) -> None:
    for coding in session.scalars(select(Coding).filter_by(dataset_id=dataset_id)):
        coding.setup = {**(coding.setup or {}), **changes}


def chunks(db: Database, coding_id: int, kind: str) -> Iterator[bytes]:
    query = select(CodingChunk.data).filter_by(coding_id=coding_id, kind=kind)
    with db.read() as session:
        _require(session, coding_id)  # or a deletion under way would leave half the rows
        yield from session.scalars(query.order_by(CodingChunk.position), execution_options=STREAM)


def _require(session: Session, coding_id: int) -> Coding:
    coding = session.get(Coding, coding_id)
    if coding is None:
        raise InputError(datasets.DELETED)
    datasets.require(session, coding.dataset_id)
    return coding


def put_map(session: Session, coding_id: int, data: bytes) -> None:
    session.merge(CodingChunk(coding_id=coding_id, kind=MAP, position=0, data=data))


def put_chunk(db: Database, coding_id: int, kind: str, position: int, data: bytes) -> None:
    db.require_room(len(data))
    with db.write() as session:
        _require(session, coding_id)
        session.merge(CodingChunk(coding_id=coding_id, kind=kind, position=position, data=data))


def publish_cues(session: Session, coding_id: int) -> None:
    _require(session, coding_id).has_cues = True


def learned_chunk(db: Database, coding_id: int, key: str, position: int) -> bytes | None:
    place = {"coding_id": coding_id, "kind": LEARNED + key, "position": position}
    with db.read() as session:
        return session.scalar(select(CodingChunk.data).filter_by(**place))


def keep_learned(db: Database, run_id: int, keys: Collection[str]) -> None:
    """Remove what a run's other learnings gave."""
    codings = select(Coding.id).join(Codebook).where(Codebook.run_id == run_id)
    kind, kept = CodingChunk.kind, [LEARNED + key for key in keys]
    others = (CodingChunk.coding_id.in_(codings), kind.startswith(LEARNED), kind.not_in(kept))
    with db.write() as session:
        session.execute(delete(CodingChunk).where(*others))
