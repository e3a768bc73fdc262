"""List, load and delete runs."""

from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache

from pith.engine.run import MAX_SEED, MAX_TOPICS, Recipe, Run, RunInfo
from pith.services.home import database
from pith.storage import runs as stored
from pith.storage import tables
from pith.storage.database import Database

__all__ = ["MAX_SEED", "MAX_TOPICS", "Recipe", "Run", "RunInfo"]


@dataclass(frozen=True)
class RunRecord:
    """A stored run without its arrays."""

    id: int
    source: str  # the name of the file it was trained on
    question: str  # the name of that file's text column
    created: datetime
    info: RunInfo


def get(run_id: int) -> RunRecord:
    return _described(stored.get(database(), run_id))


def listed() -> list[RunRecord]:
    return [_described(row) for row in stored.newest_first(database())]


def load(run_id: int) -> Run:
    return _load(database(), run_id)


def delete(run_id: int) -> None:
    """Delete a run with its codebook and codings. The files stay."""
    stored.remove(database(), run_id)
    database().empty_log()


@lru_cache(maxsize=4)
def _load(db: Database, run_id: int) -> Run:
    row, names, arrays = stored.whole(db, run_id)
    return Run.from_stored(RunInfo.from_json(row.info), names, arrays)


def _described(row: tables.Run) -> RunRecord:
    created = datetime.fromtimestamp(row.created)
    return RunRecord(row.id, row.source, row.question, created, RunInfo.from_json(row.info))
