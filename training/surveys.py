"""The made-up surveys: model-written answers, model-labelled to each survey's own frame."""

import csv
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

TAUGHT, HELD_OUT = Path(__file__).with_name("taught"), Path(__file__).with_name("held_out")
# Codes of every survey: a non-answer, praise or blame without a reason, and a stray point.
NONE, GENERAL, OTHER = "(none)", "(general)", "(other)"


@dataclass(frozen=True)
class Topic:
    net: str
    name: str
    description: str
    other_names: list[str]


@dataclass(frozen=True)
class Answer:
    text: str
    tones: dict[str, str]  # by code: positive, negative, neutral, or ? where the text does not say


@dataclass(frozen=True)
class Survey:
    name: str
    language: str
    question: str
    topics: list[Topic]
    answers: list[Answer]


def read(folder: Path) -> list[Survey]:
    topics, answers = defaultdict(list), defaultdict(list)
    for row in _rows(folder / "frames.csv"):
        others = _items(row["other_names"])
        topics[row["survey"]].append(Topic(row["net"], row["name"], row["description"], others))
    for row in _rows(folder / "answers.csv"):
        tones = zip(_items(row["codes"]), _items(row["sentiments"]), strict=True)
        answers[row["survey"]].append(Answer(row["text"], dict(tones)))
    return [
        Survey(name, row["language"], row["question"], topics[name], answers[name])
        for row in _rows(folder / "surveys.csv")
        for name in [row["survey"]]
    ]


def _rows(path: Path) -> Iterator[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        yield from csv.DictReader(file)


def _items(cell: str) -> list[str]:
    return cell.split("|") if cell else []
