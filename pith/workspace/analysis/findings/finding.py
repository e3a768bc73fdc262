"""A finding, with all that a page or a slide needs to prove it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from pith.engine.sentiment.judge import Tone
from pith.workspace.coding.views import View

MOST, DIFFERENCE, DRIVER, SENTIMENT, CHANGE = KINDS = (
    "most",
    "difference",
    "driver",
    "sentiment",
    "change",
)
SHARE, POINTS, NPS_POINTS, SLIGHT = ".0%", "+.1f", "+.0f", "+.2g"  # for `format`, and for Plotly
BARS = 8
CHANGED = "A figure has changed since this was reworded."
LAPSED = "This no longer holds."


class Figure(NamedTuple):
    value: float
    shown: str = ""  # as the sentence has it; empty if it does not


class Bars(NamedTuple):
    title: str  # what the values are
    labels: tuple[str, ...]
    values: tuple[float, ...]
    marked: tuple[int, ...]  # the bar that is the point, or the two that are level
    format: str


@dataclass(frozen=True, eq=False, kw_only=True)
class Finding:
    key: str
    kind: str
    sentence: str
    view: View  # with its lines, and counted as the figures are
    lines: tuple[int, ...]  # columns of `view.lines`; none for a change in the tone of all
    figures: Mapping[str, Figure]
    bars: Bars
    base_note: str
    rows: np.ndarray = field(repr=False)  # of the answers behind it
    tone: Tone | None  # that a quote must have, where there is sentiment
    importance: float

    banner: int | None = None  # a column of the file, as are `score` and `dates`
    group: str = ""  # its label in that banner
    who: str = ""  # the group in a few words, for beside a quote
    score: int | None = None
    dates: int | None = None
    earlier: View | None = None  # the last wave
    # The sentence's words that come from another column, by the mark that a language model gets.
    of_other_columns: Mapping[str, str] = field(default_factory=dict)

    is_pinned: bool = False
    original: str = ""  # Pith's sentence, if it has been reworded
    is_by_model: bool = False  # or else by the analyst
    flag: str = ""  # CHANGED, or empty

    @property
    def topics(self) -> list[str]:
        return [self.view.lines.topics[line].name for line in self.lines]

    def as_json(self) -> dict[str, Any]:
        return {
            "sentence": self.sentence,
            "kind": self.kind,
            "question": self.view.question,
            "topics": self.topics,
            "figures": {name: figure.value for name, figure in self.figures.items()},
            "base": self.base_note,
            "flag": self.flag,
            **({"worded_by": "language model"} if self.is_by_model else {}),
        }


class Lapsed(NamedTuple):
    """A finding that was pinned or reworded, and that the answers no longer bear out."""

    key: str
    kind: str
    sentence: str
    view: View

    def as_json(self) -> dict[str, Any]:
        said = {"sentence": self.sentence, "kind": self.kind, "question": self.view.question}
        return {**said, "topics": [], "figures": {}, "base": "", "flag": LAPSED}


class Candidate(NamedTuple):
    """A finding that holds, before the few worth saying are picked."""

    finding: Finding
    keys: tuple[str, ...]  # any that it may have been stored by
    topics: frozenset[int]  # the ids of all that it covers
    story: str = ""  # findings of one kind and story that share a topic say the same thing
    room: int = BARS  # for findings of its story
