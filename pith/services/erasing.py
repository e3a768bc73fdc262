"""Delete a file, and every trace of its texts that Pith has left."""

import shutil
import threading
import time

import numpy as np

from pith.engine.run import Recipe, RunInfo
from pith.engine.text.embedding_cache import forget
from pith.engine.text.parts import find_parts
from pith.engine.text.preprocessing import Preprocessing
from pith.engine.text.vectors import hash_texts
from pith.services import columns, datasets
from pith.services.home import database, embeddings_folder, sweep
from pith.storage import backups, tables
from pith.storage import datasets as stored

MOST_TRACED_CELLS = 200_000  # beyond this the whole cache goes, as tracing would take minutes
WORKER_SECONDS = 1.0  # by which a deleted job's process has been stopped


def delete_file(dataset_id: int) -> None:
    """Its codings and jobs go with it. Its runs stay, with their words and topic names."""
    row = stored.get(database(), dataset_id)
    readings, is_busy = _readings(row)
    # Embedding may begin at any moment under a job, so an empty cache proves nothing then.
    may_be_cached = is_busy or embeddings_folder().exists()
    # With the last file goes what cannot be traced: the texts of a `fit` that was killed, say.
    has_others = any(other.id != row.id for other in stored.newest_first(database()))
    hashes = _hashes(row, readings) if may_be_cached and has_others else None
    _forget(hashes)  # first, so that if Pith is stopped now, the file is there to delete again
    backups.remove_from_copies(database().path, row.digest)
    stored.erase(database(), row)
    sweep()
    if is_busy:
        time.sleep(WORKER_SECONDS)
        _forget(hashes)
    if not database().empty_log():
        threading.Thread(target=_empty_log_when_free, daemon=True).start()


Reading = tuple[int, Preprocessing | None]  # a column, and how it was cleaned if not by default


def _readings(row: tables.Dataset) -> tuple[set[Reading], bool]:
    """Each way in which a file may have been embedded, and whether a job is at work on it."""
    readings: set[Reading] = {(c["position"], None) for c in row.columns if c["kind"] == "text"}
    for column, info in stored.coded_columns(database(), row.id):
        readings.add((column, RunInfo.from_json(info).preprocessing))
    jobs = stored.jobs_of(database(), row.id)
    for request in (job.request for job in jobs if "recipe" in job.request):
        readings.add((request["text_column"], Recipe.from_json(request["recipe"]).preprocessing))
    return readings, any(job.finished is None for job in jobs)


def _hashes(row: tables.Dataset, readings: set[Reading]) -> np.ndarray | None:
    """Of the texts and their parts. None if there are too many."""
    if row.rows * len(readings) > MOST_TRACED_CELLS:
        return None
    dataset, found = datasets.get(row.id), set()
    for column, chosen in readings:
        reading = chosen or columns.stored_preprocessing(dataset, column)
        for text in map(reading.clean, datasets.cells(row.id).column(column).unique().to_pylist()):
            found |= {text, *(text[start:end] for start, end in find_parts(text, reading))}
    return hash_texts(found - {""})


def _forget(hashes: np.ndarray | None) -> None:
    if hashes is None:
        shutil.rmtree(embeddings_folder(), ignore_errors=True)
    else:
        forget(embeddings_folder(), hashes)


def _empty_log_when_free() -> None:
    """An export that began before the deletion holds the log until it ends."""
    db = database()
    while db.path.exists() and not db.empty_log():
        time.sleep(5)
