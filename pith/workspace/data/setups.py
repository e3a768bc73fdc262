"""How a file's codes are counted and handed on. Pages change it for all its questions at once."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from pith.engine.errors import InputError
from pith.engine.statistics.basis import as_weights
from pith.engine.tables.columns import Column, name_words
from pith.engine.tables.table import excerpt
from pith.storage import codings
from pith.storage.database import Database
from pith.workspace.data import datasets
from pith.workspace.home import cached, database

ANSWERS, EVERYONE = BASES = "answers", "all"
ON, OFF, IF_TONED = "on", "off", "if toned"
SECTIONS = ("shares", "sentiment", "trends", "tables", "drivers", "quotes", "method")
_OF_A_MASS = {"kg", "g", "lb", "lbs", "pounds", "body", "birth", "körpergewicht"}
_WEIGHT = re.compile(r"\w*weight(?:ing)?|wt|wgh?t|\w*gewicht\w*|poid|pond[eé]r\w*|peso|weging")


@dataclass(frozen=True, slots=True)
class Setup:
    """Columns are known by their positions. None is what the analyst has not decided."""

    base: str | None = None
    weight: int | None = None
    score: int | None = None
    as_nps: bool = False
    pooled: bool = False  # this column is one of several that answer one question
    sentiment: str | None = None  # ON, OFF, or as the app has it until then, IF_TONED
    guide: int | None = None  # a score that is to guide the sentiment, when that is worked out
    by_sentiment: bool = False  # whether each topic has lines for its praise and its blame

    groups: tuple[int, ...] | None = None  # across a table
    combined: tuple[tuple[int, tuple[str, ...]], ...] = ()  # a column, and values to show as one
    small_as_one: bool = False
    level: int = 95
    corrected: bool = True

    title: str = ""
    sections: tuple[str, ...] = SECTIONS
    beside_quotes: tuple[int, ...] = ()
    masked: bool = True
    plain_numbers: bool = False  # in a workbook; or else every cell is text

    # Of this wave's findings, by their keys; see analysis/findings/choices.py.
    pinned: tuple[tuple[str, str], ...] = ()  # with Pith's sentence at the time
    reworded: tuple[tuple[str, str, tuple[str, ...]], ...] = ()  # the sentence, and what it said
    dropped: tuple[str, ...] = ()

    @classmethod
    def from_json(cls, stored: Mapping[str, Any] | None) -> "Setup":
        return cls(**{name: _frozen(value) for name, value in (stored or {}).items()})

    @property
    def of_shares(self) -> "Setup":
        """Only what a share depends on."""
        base = EVERYONE if self.base == EVERYONE else None
        return Setup(base, self.weight, sentiment=self.sentiment, by_sentiment=self.by_sentiment)


def change(dataset_id: int, **changes: Any) -> None:
    if changes.get("weight") is not None:
        weights(database(), dataset_id, changes["weight"])
    codings.set_up(database(), dataset_id, changes)


@cached(4)
def weights(db: Database, dataset_id: int, position: int) -> tuple[np.ndarray, str]:
    """With a note on whatever about them may surprise."""
    column = datasets.get(dataset_id).headings[position]
    return as_weights(column, datasets.column_cells(dataset_id, position))


def for_new_coding(
    dataset_id: int, run_id: int | None, given: Mapping[str, Any], note: Callable[[str], None]
) -> dict[str, Any]:
    """What is `given`, over the setup of the file's other questions or of the run's last wave."""
    known = [coding for coding, _ in codings.published(database())]
    waves = [coding for coding, _ in codings.published(database(), run_id)] if run_id else []
    setup = Setup()
    if same := [coding for coding in known if coding.dataset_id == dataset_id]:
        setup = Setup.from_json(same[-1].setup)
    elif waves:
        setup = replace(Setup.from_json(waves[-1].setup), pinned=(), reworded=(), dropped=())
        setup = replace(setup, weight=None) if "weight" in given else setup
        setup = _carried(setup, waves[-1].dataset_id, dataset_id, note)
    return {**asdict(setup), "guide": None, **given}


def _carried(setup: Setup, earlier_id: int, later_id: int, note: Callable[[str], None]) -> Setup:
    """With each column found by its name in a later file, or else dropped."""
    earlier, later = (datasets.get(dataset_id).headings for dataset_id in (earlier_id, later_id))
    places = {column.label: column.position for column in later}
    moved: dict[int | None, int] = {
        c.position: places[c.label] for c in earlier if c.label in places
    }

    def each(positions: tuple[int, ...]) -> tuple[int, ...]:
        return tuple(moved[position] for position in positions if position in moved)

    weight = moved.get(setup.weight)
    if setup.weight is not None:
        name = excerpt(earlier[setup.weight].label)
        new = [column for column in later if column.position not in moved.values()]
        weight = _renamed_weight(earlier[setup.weight], new) if weight is None else weight
        try:
            if weight is None:
                raise InputError(f"It has no column {name}, by which the last one was weighted.")
            about, now = weights(database(), later_id, weight)[1], excerpt(later[weight].label)
            like = "as the last one was" + f" by {name}" * (now != name)
            note(f"This file is weighted by {now}, {like}. {about}".strip())
        except InputError as error:
            note(f"This file is not weighted. {error} Name its weight with --weight.")
            weight = None
    return replace(
        setup,
        weight=weight,
        score=moved.get(setup.score),
        groups=setup.groups and each(setup.groups),
        combined=tuple((moved[n], values) for n, values in setup.combined if n in moved),
        beside_quotes=each(setup.beside_quotes),
    )


def _renamed_weight(weight: Column, new: Sequence[Column]) -> int | None:
    """The one column that is new in a wave and is named as the weight was, or else as a weight."""

    def words(column: Column) -> set[str]:
        return {*name_words(column.name), *name_words(column.variable)}

    same = [column for column in new if words(column) == words(weight) and len(column.name) > 4]
    named = (column for column in new if any(map(_WEIGHT.fullmatch, words(column))))
    found = same or [column for column in named if not words(column) & _OF_A_MASS]
    return found[0].position if len(found) == 1 else None


def _frozen(value: Any) -> Any:
    return tuple(map(_frozen, value)) if isinstance(value, list) else value
