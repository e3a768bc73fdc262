"""Narrow a coding's rows by topic, status, confidence and any column."""

from datetime import date
from typing import NamedTuple

import numpy as np
import streamlit as st

from pith.charts import shapes
from pith.engine.coding.predictions import Status
from pith.engine.sentiment import Tone, having
from pith.engine.tables import Column
from pith.engine.topics import search
from pith.engine.vectors import NONE
from pith.pages.shell import context, navigation
from pith.pages.widgets import literal
from pith.workspace.analysis import explorer
from pith.workspace.coding.views import View

MOST_LISTED_NUMBERS = 12  # a rating is ticked; a price gets a range


class Filtered(NamedTuple):
    kept: np.ndarray  # a flag for each row
    columns: list[Column]  # those that the analyst filters by


def choose(view: View) -> Filtered:
    coding = view.coding
    places = st.columns([4, 3, 3, 4, 3][: 4 + view.has_sentiment], gap="medium")
    tone = None
    if view.has_sentiment:
        with places[4]:
            names = {t.label: t.label.capitalize() for t in Tone}
            tone = navigation.pick("Sentiment", names, "sentiment", placeholder="Any")
    with places[0]:
        column = context.optional_topic(view, "Topic", placeholder="Any")
    with places[1]:
        labels = {s.label: f"{s.label.capitalize()} ({coding.count(s):,})" for s in Status}
        label = navigation.pick("Status", labels, "status", placeholder="Any")
    low, high = places[2].slider(
        "Confidence",
        0.0,
        1.0,
        (0.0, 1.0),
        0.05,
        key="confidence",
        bind="query-params",
        help="How well a text fits its main topic.",
    )
    others = {c.position: c for c in view.dataset.columns if c.position != view.text_column}
    positions = places[3].multiselect(
        "Other columns",
        list(others),
        format_func=lambda position: others[position].label,
        placeholder="Show and filter by…",
        disabled=not others,
        **navigation.off_the_address(f"filter-columns-{view.id}"),
    )
    kept = np.ones(view.dataset.rows, bool)
    status = next((status for status in Status if status.label == label), None)
    if status is not None:
        kept &= coding.status == status
    if column is not None:
        guessed = status == Status.UNCERTAIN  # such rows count under no topic
        kept &= (
            coding.main == column if guessed else coding.members[:, [column]].toarray()[:, 0] > 0
        )
    if tone and coding.tones is not None:
        mentions = coding.tones if column is None else coding.tones[:, [column]]
        kept &= having(mentions, Tone[tone.upper()]).sum(axis=1) > 0
    if (low, high) != (0, 1):
        confidence = coding.confidence.astype(float).round(3)
        kept &= (
            (coding.main != NONE) & (confidence >= round(low, 2)) & (confidence <= round(high, 2))
        )
    for first in range(0, len(positions), 3):
        for place, position in zip(st.columns(3, gap="medium"), positions[first:], strict=False):
            with place:
                kept &= _by_column(view, others[position])
    return Filtered(kept, [others[position] for position in positions])


def _by_column(view: View, column: Column) -> np.ndarray | bool:
    label = literal.markdown(shapes.shortened(column.label, 60))
    key = f"filter-{view.id}-{column.position}"
    if column.kind == "date" and column.first:
        return _by_days(explorer.scale(view, column.position), label, key)
    if column.kind == "number" and column.distinct > MOST_LISTED_NUMBERS:
        return _by_numbers(explorer.scale(view, column.position), label, key)
    if column.kind in ("category", "number", "empty") and column.distinct < explorer.MOST_VALUES:
        values = explorer.values(view, column.position)
        values = sorted(values, key=lambda v: (len(v), v)) if column.kind == "number" else values
        chosen = st.multiselect(
            label,
            values,
            format_func=lambda value: value or "(blank)",
            placeholder="Any",
            **navigation.off_the_address(key),
        )
        return not chosen or search.with_values(view.cells.column(column.position), chosen)
    query = st.text_input(
        label, placeholder="Contains…", autocomplete="off", **navigation.off_the_address(key)
    )
    return explorer.with_words(view, column.position, query)


def _by_days(days: np.ndarray, label: str, key: str) -> np.ndarray | bool:
    first, last = np.nanmin(days).item(), np.nanmax(days).item()
    if not isinstance(first, date) or not isinstance(last, date):
        return True
    chosen = st.date_input(
        label, (first, last), first, last, format="YYYY-MM-DD", **navigation.off_the_address(key)
    )
    if len(chosen) < 2 or chosen == (first, last):
        return True
    return np.asarray((days >= np.datetime64(chosen[0])) & (days <= np.datetime64(chosen[-1])))


def _by_numbers(numbers: np.ndarray, label: str, key: str) -> np.ndarray:
    kept = np.ones(len(numbers), bool)
    ends = (("from", np.nanmin, np.greater_equal), ("to", np.nanmax, np.less_equal))
    for place, (end, extreme, within) in zip(st.columns(2), ends, strict=True):
        hint = f"{extreme(numbers):g}"
        limit = place.number_input(
            f"{label} {end}",
            value=None,
            format="%g",
            placeholder=hint,
            **navigation.off_the_address(f"{key}-{end}"),
        )
        if limit is not None:
            kept &= within(numbers, limit)
    return kept
