"""Queries on what was sent to a language model, and on what it replied."""

from sqlalchemy import delete, select

from pith.storage import datasets, runs
from pith.storage.database import Database
from pith.storage.tables import Reply, Transfer


class Replies:
    """Those about one file, by their keys. They go with it, since they may quote it."""

    def __init__(self, db: Database, dataset_id: int) -> None:
        self._db, self._dataset_id = db, dataset_id

    def get(self, key: str) -> str | None:
        with self._db.read() as session:
            found = session.get(Reply, (self._dataset_id, key))
            return found.content if found else None

    def __setitem__(self, key: str, content: str) -> None:
        with self._db.write() as session:
            datasets.require(session, self._dataset_id)
            session.merge(Reply(dataset_id=self._dataset_id, key=key, content=content))

    def __delitem__(self, key: str) -> None:
        with self._db.write() as session:
            session.execute(delete(Reply).filter_by(dataset_id=self._dataset_id, key=key))

    def clear(self) -> None:
        with self._db.write() as session:
            session.execute(delete(Reply).filter_by(dataset_id=self._dataset_id))


def record(db: Database, transfer: Transfer) -> None:
    with db.write() as session:
        runs.require(session, transfer.run_id)
        session.add(transfer)


def transfers(db: Database, run_id: int) -> list[Transfer]:
    """The oldest first."""
    with db.read() as session:
        return list(
            session.scalars(select(Transfer).filter_by(run_id=run_id).order_by(Transfer.id))
        )
