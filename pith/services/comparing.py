"""Set runs side by side, and queue more to set beside them."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import product
from typing import Any

import numpy as np

from pith.engine.analysis.matching import overlap, word_overlap
from pith.engine.errors import InputError
from pith.engine.models.registry import check_guidable, resolve_settings
from pith.services import encoders, jobs, runs, views
from pith.services.views import View

MOST_QUEUED = 24


@dataclass(frozen=True, eq=False)
class Match:
    overlaps: np.ndarray  # one view's topics x the other's, from 0 to 1
    by_texts: bool  # otherwise by top words


def peers(run: runs.RunRecord) -> list[runs.RunRecord]:
    """The runs on the same column of the same file, this one among them, newest first."""
    trained_on = {v.run_id: (v.dataset_id, v.text_column) for v in views.listed() if v.is_training}
    own = trained_on.get(run.id)
    return [r for r in runs.listed() if r.id == run.id or (own and trained_on.get(r.id) == own)]


def same_texts(one: View, other: View) -> bool:
    return (one.dataset_id, one.text_column) == (other.dataset_id, other.text_column)


@lru_cache(maxsize=8)
def match(one: View, other: View) -> Match:
    if same_texts(one, other):
        return Match(overlap(one.coding.members, other.coding.members), by_texts=True)
    return Match(word_overlap(one.words(), other.words()), by_texts=False)


def can_start_from_categories(run: runs.RunRecord, model: str) -> bool:
    try:
        check_guidable(resolve_settings(model, _settings(run, model)))
    except InputError:
        return False
    return True


def queue_variants(
    view: View,
    models: Collection[str],
    counts: Collection[int],
    label_column: int | None = None,
    *,
    with_categories: bool = True,
) -> list[int]:
    """Queue a run for each model and number of topics, otherwise trained like the view's."""
    if not 1 <= len(models) * len(counts) <= MOST_QUEUED:
        raise InputError(
            f"That makes {len(models) * len(counts)} runs. "
            f"Choose models and numbers of topics that make 1 to {MOST_QUEUED}."
        )
    base = replace(view.record.recipe, device="auto")  # the run may be from another machine
    if base.word_vectors not in encoders.word_vector_names():
        base = replace(base, word_vectors=None)
    if not with_categories:
        base = replace(base, categories=(), keep_to_list=False)
    recipes = [
        replace(base, model=model, topics=topics, settings=_settings(view.record, model))
        # The most topics first: if the file is too small for them, nothing has been queued yet.
        for topics, model in product(sorted(counts, reverse=True), models)
    ]
    for recipe in recipes:
        recipe.check()
    columns = {"date_column": view.date_column, "label_column": label_column}
    return [jobs.start_training(view.dataset, view.text_column, r, **columns) for r in recipes]


def _settings(run: runs.RunRecord, model: str) -> dict[str, Any]:
    """A model keeps its settings, but for the switch that would leave it without gates to show."""
    own = run.info.settings if model == run.info.model else {}
    return {name: value for name, value in own.items() if name != "gates"}
