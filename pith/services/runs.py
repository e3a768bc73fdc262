"""List, load and delete runs."""

from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from functools import lru_cache

from pith.engine.errors import InputError
from pith.engine.run import MAX_SEED, MAX_TOPICS, Recipe, Run, RunInfo
from pith.services.home import database, sweep
from pith.storage import backups, tables
from pith.storage import runs as stored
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
    asked: Recipe = field(default_factory=Recipe)

    @property
    def recipe(self) -> Recipe:
        """What a retraining starts from."""
        return self.info.settled(self.asked)


def get(run_id: int) -> RunRecord:
    return _described(stored.get(database(), run_id))


def listed() -> list[RunRecord]:
    return [_described(row) for row in stored.newest_first(database())]


def load(run_id: int) -> Run:
    return _load(database(), run_id)


def delete(run_id: int) -> None:
    """Delete a run with its codebook, codings and jobs. The files stay."""
    with suppress(InputError):  # another tab was first
        backups.remove_run_from_copies(database().path, stored.get(database(), run_id))
    stored.remove(database(), run_id)
    sweep()
    database().empty_log()


@lru_cache(maxsize=4)
def _load(db: Database, run_id: int) -> Run:
    row, names, arrays = stored.whole(db, run_id)
    return Run.from_stored(RunInfo.from_json(row.info), names, arrays)


def _described(row: tables.Run) -> RunRecord:
    created = datetime.fromtimestamp(row.created)
    asked = Recipe.from_json(row.recipe) if row.recipe else Recipe()
    return RunRecord(row.id, row.source, row.question, created, RunInfo.from_json(row.info), asked)
