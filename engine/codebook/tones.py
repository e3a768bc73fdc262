"""The edits that concern sentiment: making them, and learning from them."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from scipy import sparse

from pith.engine import sentiment
from pith.engine.codebook import edits as e
from pith.engine.coding import Coding
from pith.engine.coding.predictions import Predictions
from pith.engine.models.labels import MODEL_WEIGHT
from pith.engine.sentiment.judge import Evidence, Judge, Tone
from pith.engine.training.recipe import LONGEST_NAME
from pith.engine.vectors import to_bytes, unit

MOST_LABELS = 5000  # the latest
PIECES = ("positive", "negative", "neutral or mixed")
TonesByMention = Mapping[tuple[int, int], int]  # a Tone, by a row and a topic's id


def asks(edits: Sequence[e.Edit]) -> int | None:
    return next((edit.lean for edit in reversed(edits) if isinstance(edit, e.Asks)), None)


def taught(judge: Judge, edits: Sequence[e.Toned]) -> Judge:
    latest = {
        (text, topic): (*label, MODEL_WEIGHT if isinstance(edit, e.ModelToned) else 1.0)
        for edit in sorted(edits, key=lambda edit: not isinstance(edit, e.ModelToned))
        for text, topic, *label in zip(*vars(edit).values(), strict=True)
    }
    if not latest:
        return judge
    labels = list(latest.values())[-MOST_LABELS:]
    tones, vectors, cues, weights = map(np.array, zip(*labels, strict=True))
    return judge.taught(Evidence(unit(vectors), cues), tones, weights)


def spans(predictions: Predictions, coding: Coding, pairs: Sequence[tuple[int, int]]) -> np.ndarray:
    """For some rows and topics' ids: the stretch of that mention, or else the row."""
    rows = [row for row, _ in pairs]
    parts = coding.mentions.take(coding.mentions.span >= len(predictions))
    parts.keep(np.isin(predictions.parts.row[parts.span - len(predictions)], rows))
    keys = zip(
        predictions.parts.row[parts.span - len(predictions)], coding.ids[parts.topic], strict=True
    )
    span_of = dict(reversed(list(zip(keys, parts.span, strict=True))))
    return np.array([span_of.get(pair, pair[0]) for pair in pairs], np.int64)


def toned(
    predictions: Predictions, coding: Coding, cues: sparse.csr_array, said: TonesByMention
) -> e.Toned:
    seen = sentiment.evidence(predictions, cues, spans(predictions, coding, list(said)))
    rows, topics = zip(*said, strict=True)
    lists: list[Any] = [predictions.hashes[list(rows)].tolist(), topics, map(int, said.values())]
    lists += [map(tuple, array.tolist()) for array in (to_bytes(seen.vectors), seen.cues.round(3))]
    return e.Toned(*map(tuple, lists))


def split(predictions: Predictions, coding: Coding, column: int, judge: Judge) -> e.SplitByTone:
    assert coding.tones is not None
    topic, rows = coding.topics[column], coding.rows_of(column)
    said = coding.toned + coding.model_toned
    tones, corrected = (
        matrix[rows][:, [column]].toarray()[:, 0] for matrix in (coding.tones, said)
    )
    is_manual = coding.decided(rows)[:, column] | (corrected > 0)
    piece = np.minimum(tones, Tone.NEUTRAL) - 1
    members = [piece == number for number in range(len(PIECES))]
    centres = (
        topic.centre + unit(predictions.whole.vectors[rows[member]]).sum(axis=0)
        for member in members
    )
    return e.SplitByTone(
        topic.id,
        tuple(f"{topic.name[: LONGEST_NAME - len(suffix) - 2]}, {suffix}" for suffix in PIECES),
        tuple(tuple(to_bytes(centre[None])[0].tolist()) for centre in centres),
        judge=(tuple(judge.polarity.tolist()), tuple(judge.neutrality.tolist())),
        asks=judge.direction(coding.asks),
        placed=tuple(
            tuple(set(predictions.hashes[rows[member & is_manual]].tolist())) for member in members
        ),
        follows_question=judge.follows_question,
    )
