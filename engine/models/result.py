"""What every model takes and returns. Free of torch, so that pages can hold these types."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy import sparse

from pith.engine.models.corpus import Corpus
from pith.engine.models.labels import Labels, Prior
from pith.engine.models.thresholds import Thresholds
from pith.engine.progress import Progress

Settings = Mapping[str, int | float | str | bool]


@dataclass(frozen=True)
class Task:
    """All that a model is given to train with."""

    corpus: Corpus
    word_vectors: np.ndarray  # words x dimensions
    word_space: np.ndarray  # the same, on their principal axes
    topics: int
    settings: Settings
    thresholds: Thresholds
    seed: int
    device: str
    progress: Progress
    teachers: Sequence[Labels] = ()  # without any, the model finds the topics as in its paper
    prior: Prior | None = None


@dataclass(frozen=True)
class Controller:
    """CRNTM's topic controller; every array is texts x topics."""

    proportions: np.ndarray  # theta', before gating
    alpha: np.ndarray
    beta: np.ndarray

    @property
    def gates(self) -> np.ndarray:
        """Lambda: the mean of each gate's Beta distribution."""
        return np.asarray(self.alpha / (self.alpha + self.beta))


@dataclass(frozen=True)
class ModelOutput:
    """The document codes of some texts, with the optional parts that the model has."""

    weights: np.ndarray  # texts x topics, as shown and exported: sparse, each row sums to one
    raw: np.ndarray  # texts x topics, the model's own code, before any cut for display
    controller: Controller | None = None
    word_codes: np.ndarray | None = None  # one row per stored entry of `counts`, in its order
    # Of a model with a scorer:
    mentions: np.ndarray | None = None  # texts x topics: the chance that a text counts under each
    word_mentions: sparse.csr_array | None = None  # `Corpus.words` x topics: that a word gives it


@dataclass(frozen=True)
class Topics:
    """What a trained model knows of its topics."""

    dictionary: np.ndarray  # topics x words, each row a distribution
    word_space: np.ndarray  # words x dimensions: the word vectors as the model saw them
    centroids: np.ndarray | None = None  # topics x components x dimensions, in `word_space`
    component_weights: np.ndarray | None = None  # topics x components


@dataclass(frozen=True)
class Saved:
    """All that is needed, with its name, to load a model again."""

    settings: Settings
    thresholds: Thresholds
    arrays: Mapping[str, np.ndarray]
    topics: Topics


def under(prefix: str, arrays: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """The arrays whose names have a prefix, without it."""
    return {name[len(prefix) :]: a for name, a in arrays.items() if name.startswith(prefix)}


def scorer_shapes(dimensions: int, words: int, topics: int) -> dict[str, tuple[int, ...]]:
    """The scorer's one stored form."""
    return {
        "directions": (dimensions, topics),
        "context": (dimensions, topics),
        "lexicon": (words, topics),
        "biases": (topics,),
        "word_mean": (dimensions,),
        "text_mean": (dimensions,),
    }


class Model(Protocol):
    """A trained model. One that can use a GPU also has a `device`: see `device_of`."""

    def code(self, corpus: Corpus, *, detail: bool = False) -> ModelOutput:
        """Code each text on its own merits. `detail` adds the optional parts."""

    def topics(self) -> Topics: ...

    def arrays(self) -> dict[str, np.ndarray]: ...


def device_of(model: Model) -> str | None:
    """Where a model computes now, which is the CPU once a GPU has proved too small for it."""
    return getattr(model, "device", None)


@dataclass(frozen=True)
class Trained:
    """A model with the record of its training."""

    model: Model
    history: list[dict[str, float]]  # per epoch: epoch, loss, word_sparsity, document_sparsity
    metrics: dict[str, float | None]  # None where there was not enough data
    device: str = "cpu"  # on which the training ended
