"""Choose a file's columns, and find out how its texts should be read."""

from collections.abc import Sequence
from difflib import SequenceMatcher
from functools import lru_cache

import pyarrow as pa

from pith.engine.errors import InputError
from pith.engine.tables import Column
from pith.engine.text.boilerplate import Boilerplate, find_boilerplate
from pith.engine.text.language import LANGUAGES, release_detector
from pith.engine.text.preprocessing import Preprocessing
from pith.services import datasets
from pith.services.datasets import Dataset
from pith.services.home import database
from pith.storage.database import Database

__all__ = ["LANGUAGES", "Boilerplate", "Preprocessing", "release_detector"]

SAME_QUESTION = 0.8  # how alike two wordings of one question are, from 0 to 1
CLEAR_LEAD = 0.05


def detect_preprocessing(cells: pa.ChunkedArray, language: str | None = None) -> Preprocessing:
    return Preprocessing.detect(sorted(cells.unique().to_pylist()), language)


def stored_preprocessing(
    dataset: Dataset, column: int, language: str | None = None
) -> Preprocessing:
    return _preprocessing(database(), dataset.id, column, language)


def stored_boilerplate(dataset: Dataset, column: int) -> list[Boilerplate]:
    return _boilerplate(database(), dataset.id, column)


def boilerplate(cells: pa.ChunkedArray) -> list[Boilerplate]:
    return find_boilerplate(cells.to_pylist())


def default_date_column(columns: Sequence[Column]) -> int | None:
    dated = [column for column in columns if column.kind == "date"]
    return max(dated, key=lambda column: column.filled).position if dated else None


def matching_column(question: str, columns: Sequence[Column], guess: int | None) -> int:
    """The column of another file that asks a run's question, wherever it has moved."""
    scored = [(_likeness(question, column.name), column) for column in columns]
    best = max(score for score, _ in scored)
    close = [
        column
        for score, column in scored
        if score == best or (best < 1 and score > best - CLEAR_LEAD)
    ]
    if len(close) > 1:  # as when a question has a rating and a comment under one name
        close = [column for column in close if column.kind == "text"]
    if len({column.name for column in close}) == 1:  # asked twice, as in two waves side by side
        close = [column for column in close if column.filled == max(c.filled for c in close)]
    if best >= SAME_QUESTION and len(close) == 1:
        return close[0].position
    if guess is not None and sum(column.kind == "text" for column in columns) <= 1:
        return guess
    raise InputError(
        f'No one column of this file matches "{" ".join(question.split())[:100]}". '
        "Choose the column with the texts (--text)."
    )


@lru_cache(maxsize=32)
def _preprocessing(
    _: Database, dataset_id: int, column: int, language: str | None
) -> Preprocessing:
    return detect_preprocessing(datasets.cells(dataset_id).column(column), language)


@lru_cache(maxsize=32)
def _boilerplate(_: Database, dataset_id: int, column: int) -> list[Boilerplate]:
    return boilerplate(datasets.cells(dataset_id).column(column))


def _likeness(one: str, other: str) -> float:
    one, other = (" ".join(name.casefold().split()) for name in (one, other))
    return SequenceMatcher(None, one, other, autojunk=False).ratio() if one and other else 0.0
