"""The tables that exports are made of."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa

from pith.engine.coding import Coding
from pith.engine.coding.predictions import Status
from pith.engine.tables import Sheet
from pith.engine.topics.examples import typical_rows
from pith.engine.vectors import NONE
from pith.workspace import checks, views
from pith.workspace.views import View

VERDICT = ["topic", "topic_name", "topic_ids", "confidence", "status"]
QUOTES = 3
QUOTE_CHARACTERS = 1000


def codes(view: View) -> Sheet:
    """The original columns, the verdict, and the document code."""
    added = [*VERDICT, *(f"topic_{topic.id}" for topic in view.totals.topics)]
    return _beside_the_cells(view, added, flags=False)


def flags(view: View) -> Sheet:
    """The original columns, the verdict, and a named 0/1 column for each topic."""
    added = [*VERDICT, *(f"{topic.id}: {topic.name}" for topic in view.coding.topics)]
    return _beside_the_cells(view, added, flags=True)


def topic_words(view: View) -> Sheet:
    """Words describe the codebook, so they come from the training texts while those exist."""
    source = views.of_run(view.run_id)
    source = view.beside(source) if source.is_training else view
    rows = [
        (topic.id, topic.name, rank, word.text, round(word.weight, 6))
        for topic, words in zip(source.totals.topics, source.words(), strict=True)
        for rank, word in enumerate(words, 1)
    ]
    return _sheet("Topic words", ["topic", "name", "rank", "word", "weight"], rows)


def summary(view: View) -> Sheet:
    coding = view.coding
    rows: list[tuple[object, ...]] = [
        (coding.topics[k].id, coding.topics[k].name, int(coding.sizes[k]), _percent(coding, k))
        for k in coding.ranking
    ]
    totals = {
        "Uncertain (in the base, under no topic)": coding.count(Status.UNCERTAIN),
        "Answers (the base)": coding.base,
        "Non-answers": coding.count(Status.NON_ANSWER),
        "Blank": coding.count(Status.BLANK),
        "All rows": view.dataset.rows,
    }
    rows += [(None, name, count, None) for name, count in totals.items()]
    return _sheet("Summary", ["topic", "name", "count", "percent of answers"], rows)


def codebook(view: View) -> Sheet:
    rows = []
    for column, (topic, words) in enumerate(zip(view.coding.topics, view.words(), strict=True)):
        texts = view.readable(typical_rows(view.coded, view.coding, column, QUOTES))
        quotes = [_shortened(text) for text in texts] + [""] * (QUOTES - len(texts))
        top = ", ".join(word.text for word in words[:10] if word.weight)
        keywords = map(", ".join, (topic.always, topic.never))
        rows.append((topic.id, topic.name, topic.theme, topic.description, top, *quotes, *keywords))
    names = ["topic", "name", "theme", "description", "top words"]
    names += [*(f"quote {n + 1}" for n in range(QUOTES)), "always", "never"]
    return _sheet("Codebook", names, rows)


def accuracy(view: View) -> Sheet:
    """What a check has found for each topic, under one sentence on the whole."""
    found = checks.measured(view)
    columns = checked_topics(view, found)
    rows = [(None, checks.sentence(found), *[None] * (len(columns) - 2))]
    return _sheet("Accuracy", list(columns), [*rows, *zip(*columns.values(), strict=True)])


def checked_topics(view: View, found: checks.Accuracy | None) -> dict[str, list[Any]]:
    def rounded(value: float, digits: int) -> float | None:
        return None if np.isnan(value) else round(value, digits)

    topics = sorted(found.topics if found else (), key=lambda own: -own.share)
    return {
        "topic": [own.topic.id for own in topics],
        "name": [own.topic.name for own in topics],
        "in the sample": [own.right + own.missed for own in topics],
        "precision": [rounded(own.precision, 2) for own in topics],
        "recall": [rounded(own.recall, 2) for own in topics],
        "percent as coded": [
            _percent(view.coding, view.coding.column(t.topic.id) or 0) for t in topics
        ],
        "percent corrected": [rounded(100 * own.share, 1) for own in topics],
        "low": [rounded(100 * own.low, 1) for own in topics],
        "high": [rounded(100 * own.high, 1) for own in topics],
    }


def beside(original: list[str], added: list[str]) -> list[str]:
    """Original names, then added ones, each prefixed until it clashes with none."""
    names = list(original)
    for name in added:
        while name in names:
            name = f"pith_{name}"
        names.append(name)
    return names


def _beside_the_cells(view: View, added: list[str], *, flags: bool) -> Sheet:
    def batches() -> Iterator[pa.Table]:
        for cells, coding in view.stream():
            values = (coding.members.astype(np.int8) if flags else coding.weights).toarray()
            columns = [*cells.columns, *_verdict(coding), *map(pa.array, values.T)]
            yield _positional(columns)

    return Sheet("Codes", beside(view.dataset.names, added), batches(), view.dataset.rows)


def _verdict(coding: Coding) -> list[pa.Array]:
    none = coding.main == NONE
    main = pa.array(coding.main, mask=none)
    members = coding.members.sorted_indices()
    ids = coding.ids[members.indices].astype(str).tolist()
    return [
        pa.array(coding.ids).take(main),
        pa.array([topic.name for topic in coding.topics], pa.string()).take(main),
        pa.array(["|".join(ids[start:end]) for start, end in pairwise(members.indptr)]),
        pa.array(coding.confidence.astype(float).round(3), mask=none),
        pa.array([status.label for status in Status]).take(coding.status),
    ]


def _sheet(title: str, names: list[str], rows: Sequence[tuple[object, ...]]) -> Sheet:
    columns = [pa.array([row[position] for row in rows]) for position in range(len(names))]
    return Sheet(title, names, [_positional(columns)], len(rows))


def _positional(columns: list[pa.Array]) -> pa.Table:
    return pa.table(columns, names=[str(position) for position in range(len(columns))])


def _percent(coding: Coding, column: int) -> float:
    return round(100 * float(coding.shares[column]), 1)


def _shortened(text: str) -> str:
    return text if len(text) <= QUOTE_CHARACTERS else text[:QUOTE_CHARACTERS] + "…"
