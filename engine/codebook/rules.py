"""A rule, and which texts and parts it finds."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import regex

from pith.engine.coding.predictions import Predictions, Status
from pith.engine.text.cleaning import UNSPACED, normalize
from pith.engine.vectors import exact_cosines

# A letter or digit of a script that puts spaces between its words.
_JOINED = rf"[[\p{{L}}\p{{N}}\p{{M}}]--[{UNSPACED}\p{{Hangul}}]]"
BOTH = " + "
_ASCII_RUN = re.compile(r"[A-Za-z0-9]{1,100}")  # Arrow refuses a very large pattern


Vector = tuple[int, ...]  # a direction, at one signed byte a dimension


@dataclass(frozen=True)
class Rule:
    """Finds the texts that hold a keyword, or that have a part close to an example.

    `reach` says what becomes of them: `all` count under the topic beside their others, `uncertain`
    only if they have no other, and `closer` move to it if it fits them better than their own.
    """

    keywords: tuple[str, ...] = ()
    examples: tuple[Vector, ...] = ()
    closeness: float = 0.6  # the least cosine to an example
    reach: Literal["all", "uncertain", "closer"] = "all"
    unticked: tuple[int, ...] = ()


def rule_fit(
    rule: Rule, predictions: Predictions, cells: pa.ChunkedArray, clean: Callable[[str], str]
) -> np.ndarray:
    """For each whole text, then each part: its fit to the rule, or 0 if it is not found."""
    fit = np.zeros(len(predictions) + len(predictions.parts), np.float32)
    if rule.examples:
        examples = np.array(rule.examples, np.int8)
        spans = (predictions.whole, predictions.parts)
        fit = np.concatenate([exact_cosines(s.vectors, examples).max(axis=1) for s in spans])
        fit = np.where(fit >= max(rule.closeness, 0.001), fit, 0).round(3)
    if rule.keywords:
        fit[_spans_holding(rule.keywords, predictions, cells, clean)] = 1
    return fit


def keyword_pattern(keywords: Sequence[str]) -> regex.Pattern[str]:
    """Whole words or phrases, in any case. A `*` stands for the rest of a word, and `a + b`
    for a text that holds both.
    """
    choices = []
    for keyword in keywords:
        terms = [_term(term) for term in normalize("NFC", keyword).split(BOTH)]
        choices.append(r"\A" + "".join(f"(?=.*?{term})" for term in terms))
    return regex.compile("|".join(choices), regex.IGNORECASE | regex.DOTALL | regex.VERSION1)


def _term(phrase: str) -> str:
    """A star at an end lifts the boundary there. Within a word it stands for a few letters."""
    edge = f"(?:(?<!{_JOINED})|(?!{_JOINED}))"
    phrase = phrase.strip()
    words = [map(regex.escape, re.split(r"\*+", word)) for word in phrase.strip("*").split()]
    body = r"\s+".join(r"\w{0,30}".join(pieces) for pieces in words)
    return edge * (not phrase.startswith("*")) + body + edge * (not phrase.endswith("*"))


def holding(keywords: Sequence[str], texts: pa.ChunkedArray) -> np.ndarray:
    """The positions of the texts that hold one of the keywords."""
    pattern, rows = keyword_pattern(keywords), np.flatnonzero(_may_hold(keywords, texts))
    found = [bool(pattern.search(text)) for text in texts.take(rows).to_pylist()]
    return np.asarray(rows[np.array(found, bool)])


def _spans_holding(
    keywords: Sequence[str],
    predictions: Predictions,
    cells: pa.ChunkedArray,
    clean: Callable[[str], str],
) -> list[int]:
    pattern, parts, found = keyword_pattern(keywords), predictions.parts, []
    rows = np.flatnonzero(_may_hold(keywords, cells) & (predictions.status == Status.CODED))
    firsts, lasts = np.searchsorted(parts.row, rows), np.searchsorted(parts.row, rows, "right")
    for row, cell, first, last in zip(
        rows, cells.take(rows).to_pylist(), firsts, lasts, strict=True
    ):
        if pattern.search(text := clean(cell)):
            found.append(int(row))
            of_row = range(first, last)
            found += [
                len(predictions) + p
                for p in of_row
                if pattern.search(text[parts.start[p] : parts.end[p]])
            ]
    return found


def _may_hold(keywords: Sequence[str], cells: pa.ChunkedArray) -> np.ndarray:
    """A quick first pass, on the stretch of each keyword that no Unicode form spells otherwise."""
    stretches = [max(_ASCII_RUN.findall(keyword), key=len, default="") for keyword in keywords]
    found = pc.match_substring_regex(cells, "|".join(stretches), ignore_case=True)
    return np.asarray(found.to_numpy(zero_copy_only=False), bool)
