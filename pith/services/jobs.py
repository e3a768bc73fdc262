"""Ask for background work, and follow it."""

import json
from dataclasses import dataclass
from typing import Any

from pith.engine.answers import checked_vocabulary, training_texts
from pith.engine.models.registry import MODELS
from pith.engine.run import Recipe
from pith.engine.text.encoder_files import CORPUS
from pith.services import columns, datasets, encoders
from pith.services.home import database
from pith.storage import jobs as stored
from pith.storage import tables
from pith.storage.jobs import CANCELLED, DONE, FAILED, QUEUED, RUNNING

__all__ = ["CANCELLED", "DONE", "FAILED", "QUEUED", "RUNNING"]

TRAIN, APPLY, MAP = "train", "apply", "map"
MAIN_QUEUE, MAP_QUEUE = "main", "maps"  # apart, so that a map never holds up a result
DOWNLOAD_FAULT = "download"


@dataclass(frozen=True)
class Job:
    id: int
    kind: str
    title: str
    status: str
    stage: str
    fraction: float
    seconds_left: float | None
    seconds_taken: float | None
    history: list[dict[str, float]]
    error: str | None
    can_do_without_download: bool
    coding_id: int | None  # the result
    request: dict[str, Any]

    @property
    def is_active(self) -> bool:
        return self.status in stored.ACTIVE


def start_training(
    dataset: datasets.Dataset,
    text_column: int,
    recipe: Recipe,
    *,
    date_column: int | None = None,
    label_column: int | None = None,
) -> int:
    """Queue a run, after refusing what could not be trained. Returns the job's id."""
    recipe.check()
    encoders.require_offered(recipe.encoder, recipe.word_vectors)
    cells = datasets.cells(dataset.id).column(text_column).unique().to_pylist()
    preprocessing = recipe.preprocessing or columns.stored_preprocessing(dataset, text_column)
    texts = training_texts(cells, preprocessing, recipe.seed)
    checked_vocabulary([preprocessing.words(text) for text in texts], preprocessing, recipe.topics)
    request = {
        "recipe": recipe.to_json(),
        "text_column": text_column,
        "date_column": date_column,
        "label_column": label_column,
    }
    topics = f"{recipe.topics} topics" if recipe.topics else "automatic topics"
    work = f"{MODELS[recipe.model].title}, {topics}"
    return enqueue(TRAIN, title_of(dataset, text_column, work), dataset.id, request)


def title_of(dataset: datasets.Dataset, text_column: int, work: str) -> str:
    """The question, and on a second line the rest."""
    question = " ".join(dataset.columns[text_column].label.split())
    return f"{question}\n{dataset.name} · {work}"


def enqueue(kind: str, title: str, dataset_id: int, request: dict[str, Any]) -> int:
    queue = MAP_QUEUE if kind == MAP else MAIN_QUEUE
    as_stored = json.loads(json.dumps(request))  # tuples become lists, so equal requests compare
    job = tables.Job(kind=kind, queue=queue, title=title, dataset_id=dataset_id, request=as_stored)
    with database().write() as session:
        return stored.enqueue(session, job)


def get(job_id: int) -> Job | None:
    row = stored.get(database(), job_id)
    return _described(row) if row else None


def listed(queue: str = MAIN_QUEUE, finished: int = 6) -> list[Job]:
    """The running job, those that wait, and the latest that ended."""
    return [_described(row) for row in stored.newest_first(database(), queue, finished)]


def cancel(job_id: int) -> None:
    stored.cancel(database(), job_id)


def retry(job: Job) -> None:
    stored.retry(database(), job.id, job.request)


def retry_without_download(job: Job) -> None:
    recipe = {**job.request["recipe"], "encoder": CORPUS}
    stored.retry(database(), job.id, {**job.request, "recipe": recipe})


def dismiss(job_id: int) -> None:
    stored.remove(database(), job_id)


def _described(row: tables.Job) -> Job:
    return Job(
        id=row.id,
        kind=row.kind,
        title=row.title,
        status=row.status,
        stage=row.stage,
        fraction=row.fraction,
        seconds_left=row.seconds_left,
        seconds_taken=row.finished - row.started if row.finished and row.started else None,
        history=row.history,
        error=row.error,
        can_do_without_download=row.kind == TRAIN and row.error_kind == DOWNLOAD_FAULT,
        coding_id=row.coding_id,
        request=row.request,
    )
