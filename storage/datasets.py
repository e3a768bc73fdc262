"""Queries on datasets and their chunks."""

from collections.abc import Collection, Iterable, Iterator, Mapping

from sqlalchemy import ColumnElement, delete, literal_column, select, update
from sqlalchemy.orm import Session

from pith.engine.errors import InputError
from pith.storage import quotations
from pith.storage.database import STREAM, Database, outdate_caches
from pith.storage.tables import Coding, CodingChunk, Dataset, DatasetChunk, Job, Json

FILE, CELLS = "file", "cells"
DELETED = "This file has been deleted. Upload it again to use it."
CONDEMNED = 0.0  # in place of `created`, while a dataset's chunks are being deleted


def stage(db: Database, dataset: Dataset, chunks: Mapping[str, Iterable[bytes]]) -> Dataset:
    """Write a dataset without showing it yet."""
    dataset.writer = db.writer()
    with db.write() as session:
        session.add(dataset)
    try:
        for kind, pieces in chunks.items():
            for position, data in enumerate(pieces):
                db.require_room(len(data))
                with db.write() as session:
                    require(session, dataset.id)
                    session.add(
                        DatasetChunk(dataset_id=dataset.id, kind=kind, position=position, data=data)
                    )
    except BaseException:
        remove(db, dataset.id)
        raise
    return dataset


def publish(session: Session, dataset_id: int) -> None:
    require(session, dataset_id).published = True


def publish_once(db: Database, dataset_id: int) -> int:
    """Show a dataset, unless its twin got there first, as after a double click. Gives its id."""
    with db.write() as session:
        dataset = require(session, dataset_id)
        twin = session.scalar(select(Dataset.id).filter_by(digest=dataset.digest, published=True))
        if twin is not None and not dataset.published:
            session.delete(dataset)
            return twin
        publish(session, dataset_id)
    return dataset_id


def with_digest(db: Database, digest: str) -> Dataset | None:
    with db.read() as session:
        return session.scalar(select(Dataset).where(Dataset.digest == digest, Dataset.published))


def require(session: Session, dataset_id: int) -> Dataset:
    dataset = session.get(Dataset, dataset_id)
    if dataset is None or dataset.created == CONDEMNED:
        raise InputError(DELETED)
    return dataset


def get(db: Database, dataset_id: int) -> Dataset:
    with db.read() as session:
        return require(session, dataset_id)


def newest_first(db: Database) -> list[Dataset]:
    with db.read() as session:
        return list(session.scalars(select(Dataset).where(Dataset.published).order_by(-Dataset.id)))


def chunks(db: Database, dataset_id: int, kind: str) -> Iterator[bytes]:
    query = select(DatasetChunk.data).filter_by(dataset_id=dataset_id, kind=kind)
    with db.read() as session:
        require(session, dataset_id)
        yield from session.scalars(query.order_by(DatasetChunk.position), execution_options=STREAM)


def is_used(db: Database, dataset_id: int) -> bool:
    """Whether a run has coded it, or is about to."""
    coded = select(Coding.id).filter_by(dataset_id=dataset_id)
    waiting = select(Job.id).filter_by(dataset_id=dataset_id, finished=None)
    with db.read() as session:
        return bool(session.scalar(select(coded.exists() | waiting.exists())))


def has_active_job(db: Database, dataset_id: int) -> bool:
    waiting = select(Job.id).filter_by(dataset_id=dataset_id, finished=None)
    with db.read() as session:
        return bool(session.scalar(select(waiting.exists())))


def examples(db: Database) -> set[str]:
    with db.read() as session:
        return quotations.examples(session.connection().exec_driver_sql)


def remove_quotations(db: Database, digest: str, quoted: Collection[str]) -> None:
    with db.write() as session:
        quotations.remove(session.connection().exec_driver_sql, digest, quoted)


def erase(db: Database, dataset: Dataset) -> None:
    """Delete a dataset with its codings, its jobs and any half-written twin. Its runs stay."""
    twin = (Dataset.digest == dataset.digest) & ~Dataset.published
    _condemn(db, (Dataset.id == dataset.id) | twin)
    _purge(db)


def remove(db: Database, dataset_id: int) -> None:
    """Take back a dataset whose saving failed."""
    _condemn(db, (Dataset.id == dataset_id) & ~Dataset.published)
    _purge(db)


def sweep(db: Database) -> None:
    """Drop what killed processes left half written or half deleted."""
    with db.read() as session:
        files = session.scalars(select(Dataset).where(~Dataset.published)).all()
        codings = session.scalars(select(Coding).filter_by(codebook_id=None)).all()
    alive = db.writers()  # after the rows: a process is listed before it writes its first

    def abandoned(rows: Iterable[Dataset | Coding]) -> list[int]:
        return [row.id for row in rows if row.writer not in alive or row.created == CONDEMNED]

    if not abandoned([*files, *codings]):
        return
    _condemn(db, Dataset.id.in_(abandoned(files)) & ~Dataset.published)
    _purge(db)
    with db.write() as session:
        unpublished = delete(Coding).filter_by(codebook_id=None)
        session.execute(unpublished.where(Coding.id.in_(abandoned(codings))))
    db.empty_log()


def _condemn(db: Database, which: ColumnElement[bool]) -> None:
    """From this transaction on, the datasets are gone to every reader and writer."""
    with db.write() as session:
        change = update(Dataset).where(which).values(published=False, created=CONDEMNED)
        if ids := session.scalars(change.returning(Dataset.id)).all():
            session.execute(delete(Job).where(Job.dataset_id.in_(ids)))
            hide = update(Coding).where(Coding.dataset_id.in_(ids)).values(codebook_id=None)
            session.execute(hide)
            outdate_caches(session)


def _purge(db: Database) -> None:
    """A chunk at a time: overwriting a large file at once would stall others, and need its room."""
    condemned = select(Dataset.id).filter_by(created=CONDEMNED)
    codings = select(Coding.id).where(Coding.dataset_id.in_(condemned))
    for table, owned in (
        (CodingChunk, CodingChunk.coding_id.in_(codings)),
        (DatasetChunk, DatasetChunk.dataset_id.in_(condemned)),
    ):
        rowid: ColumnElement[int] = literal_column("rowid")
        with db.read() as session:
            rowids = session.scalars(select(rowid).select_from(table).where(owned)).all()
        for one in rowids:
            with db.write() as session:
                session.connection().execute(delete(table).where(rowid == one, owned))
    with db.write() as session:
        session.execute(delete(Dataset).filter_by(created=CONDEMNED))


def update_columns(
    db: Database, dataset_id: int, changed: Mapping[int, Json], *, in_use: bool
) -> list[Json]:
    """Returns all the columns. What has been worked out from those `in_use` is dropped."""
    with db.write() as session:
        dataset = require(session, dataset_id)
        dataset.columns = [changed.get(n, column) for n, column in enumerate(dataset.columns)]
        if in_use:
            outdate_caches(session)
        return dataset.columns
