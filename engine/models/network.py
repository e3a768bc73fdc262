"""What the trainer needs of a neural topic model, and the batches it feeds it."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn

from pith.engine.models.devices import mixed_precision
from pith.engine.models.features import entry_rows, tf_idf
from pith.engine.models.result import Settings

HIDDEN = 256
TINY = 1e-12
MAIN_SHARPNESS = 2.5
LESSER_WEIGHT = 4.0


@dataclass(frozen=True)
class Batch:
    """Some texts on a device. An entry is one distinct word of one text."""

    features: Tensor  # texts x features
    rows: Tensor  # for each entry, its text
    words: Tensor  # its word
    counts: Tensor  # how often the word occurs there
    tf_idf: Tensor

    @classmethod
    def of(cls, features: Tensor, counts: sparse.csr_array, idf: np.ndarray) -> "Batch":
        device = features.device
        return cls(
            features,
            torch.tensor(entry_rows(counts), dtype=torch.int64, device=device),
            torch.tensor(counts.indices, dtype=torch.int64, device=device),
            torch.tensor(counts.data, dtype=features.dtype, device=device),
            torch.tensor(tf_idf(counts, idf).data, dtype=features.dtype, device=device),
        )

    def __len__(self) -> int:
        return len(self.features)

    def part(self, features: Tensor, first_text: int, entries: slice) -> "Batch":
        """The texts that hold these entries, given their features."""
        return Batch(
            features,
            self.rows[entries] - first_text,
            self.words[entries],
            self.counts[entries],
            self.tf_idf[entries],
        )

    def per_entry(self, of_texts: Tensor) -> Tensor:
        # Unlike indexing with brackets, this sums its gradient in a fixed order.
        return of_texts.index_select(0, self.rows)

    def bag_product(self, weight: Tensor) -> Tensor:
        """The texts' TF-IDF vectors times `weight`, which has a row for each word."""
        starts = torch.searchsorted(self.rows, torch.arange(len(self), device=weight.device))
        return nn.functional.embedding_bag(
            self.words, weight, starts, mode="sum", per_sample_weights=self.tf_idf
        )

    def per_text(self, of_entries: Tensor) -> Tensor:
        """Sums over each text's entries."""
        zeros = of_entries.new_zeros((len(self), *of_entries.shape[1:]))
        return zeros.index_add(0, self.rows, of_entries)


@dataclass(frozen=True)
class Step:
    """A network's losses on a batch, each a sum over the texts."""

    objective: Tensor  # the paper's
    misfit: Tensor  # to the context target; zero without one


@dataclass(frozen=True)
class Inference:
    """A network's deterministic reading of a batch."""

    document_codes: Tensor  # each row sums to one
    word_codes: Tensor
    controller: tuple[Tensor, Tensor, Tensor] | None = None  # proportions, alpha, beta


@dataclass(frozen=True)
class Shape:
    """The sizes that, with its settings, determine a network."""

    topics: int
    words: int
    features: int
    word_dimensions: int


class Reader(nn.Module):
    """The first layer of an encoder: a text's dense features, and maybe its words one by one."""

    def __init__(self, shape: Shape, *, bag_of_words: bool) -> None:
        super().__init__()
        self.dense = nn.Linear(shape.features, HIDDEN)
        nn.init.normal_(self.dense.weight, std=0.3)  # the features have unit length, not variance
        self.bag = nn.Parameter(torch.zeros(shape.words, HIDDEN)) if bag_of_words else None

    def forward(self, batch: Batch) -> Tensor:
        with mixed_precision(batch.features.device):
            hidden = self.dense(batch.features).to(batch.features.dtype)
        if self.bag is not None:
            hidden = hidden + batch.bag_product(self.bag)
        return torch.relu(hidden)


class Decoder(nn.Module, ABC):
    """Turns word vectors into the dictionary: words x topics, each column a distribution."""

    space: Tensor  # words x dimensions
    steps_per_update = 1  # a costly decoder gathers the gradient of several steps
    learning_rate_factor = 1.0

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.register_buffer("space", torch.zeros(shape.words, shape.word_dimensions))

    @abstractmethod
    def start(self, frequencies: Tensor, topic_words: Tensor | None) -> None:
        """Set out from the words' frequencies and, given context, each cluster's word counts."""

    def mixture(self) -> tuple[Tensor, Tensor] | None:
        """Each topic's centroids in `space` and their weights, if it has any."""
        return None


class Network(nn.Module, ABC):
    """An encoder of texts with a decoder of words."""

    decoder: Decoder

    @abstractmethod
    def step(self, batch: Batch, dictionary: Tensor, target: Tensor | None, warmth: float) -> Step:
        """The training losses. `warmth` rises from 0 to 1 and phases the penalties in."""

    @abstractmethod
    def infer(self, batch: Batch, dictionary: Tensor) -> Inference: ...


Architecture = Callable[[Shape, Settings], Network]


def shares(codes: Tensor) -> Tensor:
    """Rows scaled to sum to one."""
    return codes / codes.sum(dim=1, keepdim=True)


def misfit(target: Tensor | None, codes: Tensor) -> Tensor:
    """Cross-entropy between the context target, given as logits, and the codes.

    As they are, it teaches the order of the lesser topics; with both sharpened, the main one.
    """
    if target is None:
        return codes.new_zeros(())
    logs = (codes + TINY).log()
    main = (MAIN_SHARPNESS * target).softmax(dim=1) * (MAIN_SHARPNESS * logs).log_softmax(dim=1)
    return -(main + LESSER_WEIGHT * target.softmax(dim=1) * logs).sum()


def cluster_directions(
    space: Tensor, frequencies: Tensor, topic_words: Tensor | None, topics: int
) -> Tensor:
    """Where each topic starts among the word vectors: towards its cluster's words, or at random."""
    if topic_words is None:
        return 0.03 * torch.randn(topics, space.shape[1])
    return 0.3 * (shares(topic_words + frequencies) - frequencies) @ space
