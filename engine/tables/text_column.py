"""Guessing which column holds the open text."""

import re
from collections.abc import Sequence
from statistics import fmean

from pith.engine.tables.columns import Column, sample_cells
from pith.engine.tables.notes import count, excerpt
from pith.engine.tables.table import Table
from pith.engine.tables.values import MISSING, value_kind, word_count
from pith.engine.tables.vocabulary import ID_WORDS, PERSONAL_WORDS, TEXT_WORDS, name_words

FEW_CHOICES = 10
_LETTER = re.compile(r"[^\W\d_]")
_MACHINE_TEXT = re.compile(r"Mozilla/\d|\{\s*[\"']|\[\s*[\"'{\d]")
_STREET = re.compile(
    r"^\d+\w? .{2,40}\b(st|street|rd|road|ave|avenue|lane|ln|drive|dr|blvd|way|court|rue)\b"
    r"|^\S*(straße|strasse|str\.|weg|platz|allee) \d+|\b[A-Z]{2} \d{5}$",
    re.IGNORECASE,
)


def guess_text_column(table: Table, columns: Sequence[Column]) -> int | None:
    """The column with the most writing in people's own words; None if no column has words."""
    scores = {
        column.position: _score(column, sample_cells(table.spool, column.position))
        for column in columns
        if column.kind in ("text", "category")
    }
    best = max(scores, key=scores.__getitem__, default=None)
    return best if best is not None and scores[best] > 0 else None


def doubt_about(column: Column) -> str | None:
    """A warning for a guessed column that only looks best for want of open text."""
    if column.kind == "text":
        return None
    return (
        f"No column looks like open text: {excerpt(column.label)} has only "
        f"{count(column.distinct, 'different value')}. Check that it is the one you mean."
    )


def _score(column: Column, sample: list[str]) -> float:
    texts = [cell for cell in sample if _has_words(cell)]
    if not texts:
        return 0
    length = fmean(min(word_count(text), 30) for text in set(texts))
    amount = column.filled * len(texts) / len(sample)
    score = amount**0.7 * length * _variety(texts) * _weight_of_name(column.name)
    if fmean(bool(_STREET.search(text[:200])) and len(text) < 100 for text in texts) > 0.5:
        score *= 0.02
    if fmean(text.istitle() and 2 <= len(text.split()) <= 4 for text in texts) > 0.8:
        score *= 0.2  # names of people and places
    return float(score)


def _has_words(cell: str) -> bool:
    if cell.lower() in MISSING or value_kind(cell) or _MACHINE_TEXT.match(cell):
        return False
    return bool(_LETTER.search(cell)) or not cell.isascii()  # emoji say something too


def _variety(texts: list[str]) -> float:
    """Low for multiple choice, also where several choices are ticked and no two rows agree."""
    parts = [part.strip() for text in texts for part in re.split(r"[,;|]", text[:1000])]
    different = len(set(parts))
    if different <= FEW_CHOICES and different <= len(parts) / 3:
        return 0.01
    return max(min(different / len(parts), len(set(texts)) / len(texts)), 0.03)


def _weight_of_name(name: str) -> float:
    words = name_words(name)
    if not words:
        return 1
    if len(words) <= 4 and words[-1] in PERSONAL_WORDS | ID_WORDS:
        return 0.05
    if len(words) <= 3 and words[-1] in TEXT_WORDS:
        return 4
    return 1.5 if TEXT_WORDS & set(words) else 1
