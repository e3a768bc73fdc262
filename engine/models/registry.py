"""Every model by name. Importing this loads neither torch nor scikit-learn."""

from collections.abc import Mapping
from dataclasses import dataclass
from importlib import import_module
from typing import Protocol, cast

import numpy as np

from pith.engine.errors import InputError
from pith.engine.models import catalogue, measures
from pith.engine.models.result import Corpus, Model, Settings, Task, Trained, device_of
from pith.engine.models.settings import Setting, Value, resolve
from pith.engine.progress import SILENT, Progress


class Family(Protocol):
    """What a model's module defines."""

    def fit(self, task: Task) -> tuple[Model, list[dict[str, float]]]:
        """The trained model and its figures for each epoch."""

    def load(self, settings: Settings, arrays: Mapping[str, np.ndarray], device: str) -> Model: ...


@dataclass(frozen=True)
class ModelSpec:
    name: str
    title: str
    when: str
    settings: tuple[Setting, ...]
    module: str  # in this package; imported only to train or load
    has_controller: bool = False

    def family(self) -> Family:
        return cast(Family, import_module(f"{__package__}.{self.module}"))


_SPECS = (
    ModelSpec(
        "crntm-gd",
        "CRNTM-GD",
        "The best start for most files: clear topics, and few of them for each text.",
        catalogue.CRNTM,
        "crntm",
        has_controller=True,
    ),
    ModelSpec(
        "crntm-gmd",
        "CRNTM-GMD",
        "For broad topics that each span several groups of words; slower.",
        (*catalogue.CRNTM, catalogue.COMPONENTS),
        "crntm",
        has_controller=True,
    ),
    ModelSpec(
        "nstc", "NSTC", "To see which topic each word of a text was given.", catalogue.NSTC, "nstc"
    ),
    ModelSpec(
        "nstce",
        "NSTCE",
        "Like NSTC, with codes that follow the wording more closely.",
        catalogue.NSTCE,
        "nstc",
    ),
    ModelSpec(
        "ngstc",
        "NGSTC",
        "Like NSTC, when all the words of a text should share its few topics.",
        catalogue.NGSTC,
        "nstc",
    ),
    ModelSpec(
        "nstcsg",
        "NSTCSG",
        "Like NSTC, with few topics both for each word and for each text.",
        catalogue.NSTCSG,
        "nstc",
    ),
    ModelSpec(
        "stc",
        "STC",
        "A baseline to compare with: sparse codes from word counts alone.",
        catalogue.STC,
        "stc",
    ),
    ModelSpec(
        "lda",
        "LDA",
        "A baseline to compare with: the classic topic model, from word counts alone.",
        catalogue.LDA,
        "lda",
    ),
)
MODELS = {spec.name: spec for spec in _SPECS}
DEFAULT_MODEL = "crntm-gd"


def find_model(name: str) -> ModelSpec:
    if name not in MODELS:
        raise InputError(f"There is no model '{name}'. Choose one of: {', '.join(MODELS)}.")
    return MODELS[name]


def resolve_settings(name: str, given: Mapping[str, object]) -> dict[str, Value]:
    """All the model's settings: those given, checked, and the preset's defaults for the rest."""
    return resolve(name, find_model(name).settings, given)


def train(
    name: str,
    corpus: Corpus,
    word_vectors: np.ndarray,
    *,
    topics: int,
    settings: Settings,
    seed: int,
    device: str = "cpu",
    progress: Progress = SILENT,
    guide: np.ndarray | None = None,
) -> Trained:
    """Train on distinct texts. `word_vectors` has a row for each column of the counts.

    A `guide` gives each text's cosine to each wanted topic, in place of the clusters of context.
    """
    settings = resolve_settings(name, settings)
    if guide is not None:
        check_guidable(settings)
    limit = int(settings["training_texts"])
    _check_size(corpus, topics, limit)
    seed %= 2**32  # the range that NumPy, torch and scikit-learn all accept
    learned, held_out = measures.split_rows(len(corpus), topics, limit, seed)
    if len(learned) + len(held_out) < len(corpus):
        progress.note(
            f"Learning from a random {len(learned):,} of {len(corpus):,} texts; all will be coded."
        )
    guide = None if guide is None else guide[learned]
    task = Task(corpus.take(learned), word_vectors, topics, settings, seed, device, progress, guide)
    model, history = find_model(name).family().fit(task)
    progress.stage("Measuring")
    device = device_of(model) or "cpu"
    metrics = measures.measure(model, task.corpus, corpus.take(held_out))
    return Trained(model, history, metrics, device)


def check_guidable(settings: Settings) -> None:
    """Refuse resolved settings under which a model cannot start from given categories."""
    if settings.get("preset") != "context":
        raise InputError(
            "Starting from categories needs a neural model with the context recipe. "
            f"Choose {DEFAULT_MODEL} with its default settings."
        )


def load_model(
    name: str, settings: Settings, arrays: Mapping[str, np.ndarray], device: str = "cpu"
) -> Model:
    """The model whose `arrays()` these are, on any device."""
    return find_model(name).family().load(resolve_settings(name, settings), arrays, device)


def _check_size(corpus: Corpus, topics: int, limit: int) -> None:
    texts = min(len(corpus), limit)
    if texts < 2:
        raise InputError("Finding topics takes at least two different texts. Add more rows.")
    if corpus.counts.shape[1] == 0:
        raise InputError("The texts hold no words to learn from. Choose another column.")
    if not 1 <= topics <= texts:
        raise InputError(
            f"Cannot find {topics} topics in {texts:,} different texts. "
            f"Ask for between 1 and {texts:,}."
        )
