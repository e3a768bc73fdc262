"""The controller's gates for a sample of a view's texts. They are computed, never stored."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from pith.engine.analysis.colours import NEUTRAL, topic_colour
from pith.engine.errors import InputError
from pith.engine.models.registry import MODELS
from pith.engine.models.result import Controller
from pith.services import coder, runs
from pith.services.views import View

SAMPLE = 240


@dataclass(frozen=True, eq=False)
class Sample:
    rows: np.ndarray  # in random order
    controller: Controller


def has_gates(run: runs.RunRecord) -> bool:
    return MODELS[run.info.model].has_controller and bool(run.info.settings.get("gates", True))


@lru_cache(maxsize=8)
def sample(view: View) -> Sample:
    answers = np.flatnonzero(view.coding.answered)
    if not len(answers):
        raise InputError("This file has no answers, only blanks and non-answers. Choose another.")
    rows = np.random.default_rng(0).permutation(answers)[:SAMPLE]
    return Sample(rows, of_texts(view, view.texts(rows)))


def of_texts(view: View, texts: list[str]) -> Controller:
    controller = coder.detail(view.run_id, texts)[1].controller
    if controller is None:
        raise InputError("This run has no gates. Train a CRNTM model with its controller on.")
    return controller


def own_topics(view: View) -> tuple[list[str], list[str]]:
    """Names and colours for the run's own topics, which edits may have merged, split or hidden."""
    names, colours = [], []
    for source, first_name in enumerate(view.run.names):
        heirs = [topic for topic in view.coding.topics if source in topic.sources]
        if len(heirs) == 1 and len(heirs[0].sources) == 1:
            names.append(heirs[0].name)
        elif heirs:
            names.append(f"{first_name} (now in {', '.join(topic.name for topic in heirs)})")
        else:
            names.append(f"{first_name} (hidden)")
        colours.append(topic_colour(heirs[0].id) if heirs else NEUTRAL)
    return names, colours
