"""What every model takes and returns. Free of torch, so that pages can hold these types."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy import sparse

from pith.engine.progress import Progress
from pith.engine.vectors import NONE, ranges

Settings = Mapping[str, int | float | str | bool]


@dataclass(frozen=True)
class Contexts:
    """The passages that words stand in. A long text as a whole says little about any one word."""

    which: np.ndarray  # for each word, a row of `vectors`; NONE if its text was read in one piece
    vectors: np.ndarray  # passages x dimensions: in the embeddings' space, at a byte a dimension

    def of(self, which: np.ndarray) -> "Contexts | None":
        """For other words, and without the passages that none of them stands in."""
        kept = np.unique(which[which != NONE])
        renumbered = np.where(which == NONE, NONE, np.searchsorted(kept, which))
        return Contexts(renumbered, self.vectors[kept]) if len(kept) else None


@dataclass(frozen=True)
class Words:
    """The words of some texts, end to end, each with its state in context. Every text has one."""

    starts: np.ndarray  # of each text among the words, and then their number
    states: np.ndarray  # words x dimensions: directions, at a byte a dimension
    columns: np.ndarray  # in the vocabulary, or NONE
    places: np.ndarray  # words x 2: start and end in the text
    contexts: Contexts | None = None  # if any of the texts is long

    @classmethod
    def join(cls, blocks: Sequence["Words"]) -> "Words":
        lengths = np.concatenate([[0], *(np.diff(block.starts) for block in blocks)])
        arrays = zip(*((own.states, own.columns, own.places) for own in blocks), strict=True)
        states, columns, places = map(np.concatenate, arrays)
        return cls(np.cumsum(lengths), states, columns, places, _joined_contexts(blocks))

    @property
    def rows(self) -> np.ndarray:
        """The text of each word."""
        return np.repeat(np.arange(len(self.starts) - 1), np.diff(self.starts))

    def take(self, rows: np.ndarray | slice, most: int | None = None) -> "Words":
        """The words of some texts, or `most` of each: the first, or from all over a long text."""
        firsts, whole = self.starts[:-1][rows], np.diff(self.starts)[rows]
        lengths = whole.clip(0, most)
        steps = ranges(0 * firsts, lengths)
        if self.contexts:
            spread = np.where(self.contexts.which[firsts] == NONE, lengths, whole)
            steps = steps * np.repeat(spread, lengths) // np.repeat(lengths, lengths)
        which, starts = np.repeat(firsts, lengths) + steps, np.hstack([0, np.cumsum(lengths)])
        contexts = self.contexts and self.contexts.of(self.contexts.which[which])
        return Words(starts, self.states[which], self.columns[which], self.places[which], contexts)

    @property
    def passage_starts(self) -> np.ndarray:
        """The first word of each passage. A text that is not long is one passage."""
        changes = np.flatnonzero(np.diff(self.contexts.which if self.contexts else [])) + 1
        return np.union1d(self.starts[:-1], changes).astype(np.int64)

    @property
    def passages(self) -> np.ndarray:
        """The passage of each word."""
        lengths = np.diff(self.passage_starts, append=self.starts[-1])
        return np.repeat(np.arange(len(lengths)), lengths)


def _joined_contexts(blocks: Sequence[Words]) -> Contexts | None:
    which, vectors = [], list[np.ndarray]()
    for block in blocks:
        if found := block.contexts:
            which.append(np.where(found.which == NONE, NONE, found.which + sum(map(len, vectors))))
            vectors.append(found.vectors)
        else:
            which.append(np.full(len(block.columns), NONE))
    return Contexts(np.concatenate(which), np.concatenate(vectors)) if vectors else None


@dataclass(frozen=True)
class Corpus:
    """Texts as a model sees them. A row of either array may be all zero."""

    counts: sparse.csr_array  # texts x words, float32
    embeddings: np.ndarray  # texts x dimensions, float32, unit length
    words: Words | None = None

    def __len__(self) -> int:
        return len(self.embeddings)

    def take(self, rows: np.ndarray | slice) -> "Corpus":
        return Corpus(
            self.counts[rows], self.embeddings[rows], self.words and self.words.take(rows)
        )


@dataclass(frozen=True)
class WordGuide:
    """Where the topics lie among word states, for a model to set out from."""

    projection: Mapping[str, np.ndarray]  # the parts of the `Projection` into their space
    centres: np.ndarray  # topics x dimensions
    further: np.ndarray  # for each topic, the cosine at which a word adds it to a text
    main: float  # the cosine that is enough for a text's first topic
    handicaps: np.ndarray  # taken from each topic's cosines
    whole: bool  # whether a text's first topic is its cluster, and not that of its best word


@dataclass(frozen=True)
class Task:
    """All that a model is given to train with."""

    corpus: Corpus
    word_vectors: np.ndarray  # words x dimensions
    topics: int
    settings: Settings
    seed: int
    device: str
    progress: Progress
    guide: np.ndarray | None = None  # texts x topics: cosines that replace the context target
    word_guide: WordGuide | None = None  # for a model that reads word states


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
    # Of a model that reads word states:
    mentions: np.ndarray | None = None  # texts x topics: the chance that a text counts under each
    word_mentions: sparse.csr_array | None = None  # `Corpus.words` x topics: that a word gives it


@dataclass(frozen=True)
class Topics:
    """What a trained model knows of its topics."""

    dictionary: np.ndarray  # topics x words, each row a distribution
    word_space: np.ndarray  # words x dimensions: the word vectors as the model saw them
    centroids: np.ndarray | None = None  # topics x components x dimensions, in `word_space`
    component_weights: np.ndarray | None = None  # topics x components


class Model(Protocol):
    """A trained model. One that can use a GPU also has a `device`: see `device_of`."""

    def code(self, corpus: Corpus, *, detail: bool = False) -> ModelOutput:
        """Code each text on its own merits. `detail` adds the optional parts."""

    def topics(self) -> Topics: ...

    def arrays(self) -> dict[str, np.ndarray]:
        """All that is needed, with the model's name and settings, to load it again."""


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
