"""Queries on datasets and their chunks."""

import time
from collections.abc import Iterable, Iterator, Mapping

from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from pith.engine.errors import InputError
from pith.storage.database import STREAM, Database
from pith.storage.tables import Coding, Dataset, DatasetChunk

FILE, CELLS = "file", "cells"
DELETED = "This file has been deleted. Upload it again to use it."
ABANDONED_SECONDS = 24 * 3600


def stage(db: Database, dataset: Dataset, chunks: Mapping[str, Iterable[bytes]]) -> Dataset:
    """Write a dataset without showing it yet."""
    with db.write() as session:
        session.add(dataset)
    try:
        for kind, pieces in chunks.items():
            for position, data in enumerate(pieces):
                with db.write() as session:
                    session.add(
                        DatasetChunk(dataset_id=dataset.id, kind=kind, position=position, data=data)
                    )
    except BaseException:
        remove(db, dataset.id)
        raise
    return dataset


def publish(session: Session, dataset_id: int) -> None:
    session.execute(update(Dataset).where(Dataset.id == dataset_id).values(published=True))


def with_digest(db: Database, digest: str) -> Dataset | None:
    with db.read() as session:
        return session.scalar(select(Dataset).where(Dataset.digest == digest, Dataset.published))


def require(session: Session, dataset_id: int) -> Dataset:
    dataset = session.get(Dataset, dataset_id)
    if dataset is None:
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


def remove(db: Database, dataset_id: int) -> None:
    """Delete a dataset with its codings and jobs. Its runs stay."""
    with db.write() as session:
        session.execute(delete(Dataset).where(Dataset.id == dataset_id))


def sweep(db: Database) -> None:
    """Drop what killed processes left half written."""
    before = time.time() - ABANDONED_SECONDS
    with db.write() as session:
        session.execute(delete(Dataset).where(~Dataset.published, Dataset.created < before))
        session.execute(delete(Coding).where(Coding.codebook_id.is_(None), Coding.created < before))
