"""Which answers a language model may be sent, and in what form."""

from collections.abc import Callable

import numpy as np
import regex

from pith.engine.coding import Coding
from pith.engine.coding.predictions import Predictions
from pith.engine.review.choosing import distinct
from pith.engine.text.cleaning import without_addresses
from pith.engine.topics.quotes import masked
from pith.engine.vectors import evenly, similarity

LONGEST_ANSWER = 4000  # characters; codes for a part of an answer would overrule the scorer's
TRIAL = 8  # answers
CANDIDATES, FINALISTS = 2000, 20  # of a topic
PLAIN_LENGTH = 150  # characters; a longer answer most often has several topics
NAME_BONUS, REVIEW_BONUS = 0.5, 1.0  # beside a chance, and a lead in cosines over the next topic


def outgoing(text: str) -> str:
    """Without e-mail addresses, phone numbers, long numbers, links and handles."""
    return " ".join(without_addresses(masked(text)).split())


def sendable(predictions: Predictions, coding: Coding) -> np.ndarray:
    """For each row."""
    return np.asarray(coding.answered & (predictions.whole.end <= LONGEST_ANSWER))


def plain_rows(
    predictions: Predictions,
    coding: Coding,
    offered: np.ndarray,
    texts: Callable[[np.ndarray], list[str]],
) -> dict[int, int]:
    """For a trial: rows with one topic that is beyond doubt, and that topic's column. Each topic
    has one before any has two.
    """
    has_one = (np.diff(coding.members.indptr) == 1) & offered & sendable(predictions, coding)
    centres, found = np.stack([topic.centre for topic in coding.topics]), []
    for column, topic in enumerate(coding.topics):
        rows = coding.rows_of(column)
        rows = evenly(distinct(predictions.hashes, rows[has_one[rows]])[0], CANDIDATES)
        if topic.is_other or not len(rows):
            continue
        cosines = similarity(predictions.whole.vectors[rows], centres)
        lead = cosines[:, column] - np.delete(cosines, column, axis=1).max(axis=1, initial=0)
        wordiness = (predictions.whole.end[rows] / PLAIN_LENGTH - 1).clip(0, 1)
        merit = coding.confidence[rows] + lead - wordiness + REVIEW_BONUS * coding.read[rows]
        best = np.argsort(-merit, kind="stable")[:FINALISTS]
        named = [_share_of_name(topic.name, text) for text in texts(rows[best])]
        ranked = sorted(zip(-merit[best] - NAME_BONUS * np.array(named), rows[best], strict=True))
        found += [(turn, *pair, column) for turn, pair in enumerate(ranked[:TRIAL])]
    return {int(row): column for *_, row, column in sorted(found)[:TRIAL]}


def _share_of_name(name: str, text: str) -> float:
    """Of the name's words, by their first letters."""
    stems = [word[:5] for word in regex.findall(r"[^\W_]{3,}", name.casefold())]
    return sum(stem in text.casefold() for stem in stems) / max(len(stems), 1)
