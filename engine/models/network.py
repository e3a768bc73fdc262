"""What the neural models share: batches, layers, and a trained network as a `Model`.

A network takes one of two inputs. As in its paper, it reads a text's words and finds the topics
itself. Beside a scorer, it takes that one's logits as its coding layer.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn

from pith.engine.models.codes import BLOCK_CELLS, blocks, code_in_blocks, shown_weights
from pith.engine.models.corpus import Corpus
from pith.engine.models.devices import (
    block_cells,
    if_it_fits,
    mixed_precision,
    ordered_sums,
    seeded,
)
from pith.engine.models.features import WordFeatures, entry_rows, tf_idf
from pith.engine.models.result import Controller, ModelOutput, Saved, Settings, Topics, under
from pith.engine.models.scorer import Scorer, largest
from pith.engine.models.thresholds import Thresholds
from pith.engine.vectors import NONE

HIDDEN = 256
TINY = 1e-12


@dataclass(frozen=True)
class Batch:
    """Some texts on a device. An entry is one distinct word of one text."""

    features: Tensor  # texts x features; beside a scorer, the embeddings
    rows: Tensor  # for each entry, its text
    words: Tensor  # its word
    counts: Tensor  # how often the word occurs there
    tf_idf: Tensor
    logits: Tensor  # the scorer's, texts x topics; without a scorer it has no columns
    entry_logits: Tensor  # entries x topics, for a network that has word codes

    def __len__(self) -> int:
        return len(self.features)

    def take(self, texts: Tensor, entries: Tensor, rows: Tensor) -> "Batch":
        """Some texts, given their entries and each entry's place among them."""
        return Batch(
            self.features[texts],
            rows,
            self.words[entries],
            self.counts[entries],
            self.tf_idf[entries],
            self.logits[texts],
            self.entry_logits[entries],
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


def _unscored(
    features: np.ndarray, counts: sparse.csr_array, idf: np.ndarray, like: Tensor
) -> Batch:
    integers = partial(torch.tensor, dtype=torch.int64, device=like.device)
    return Batch(
        like.new_tensor(features),
        integers(entry_rows(counts)),
        integers(counts.indices),
        like.new_tensor(counts.data),
        like.new_tensor(tf_idf(counts, idf).data),
        like.new_zeros((len(features), 0)),
        like.new_zeros((counts.nnz, 0)),
    )


def batch_of_words(corpus: Corpus, words: WordFeatures, like: Tensor) -> Batch:
    """On the device and in the type of `like`."""
    return _unscored(words.of(corpus.counts), corpus.counts, words.idf, like)


def scored_batch(
    corpus: Corpus, scorer: Scorer, *, word_codes: bool, size: int = BLOCK_CELLS
) -> tuple[Batch, sparse.csr_array]:
    """With it comes the chance that each of `corpus.words` gives each topic, if worth a mention."""
    of_texts, of_entries, chances = [], [], []
    for rows in blocks(corpus.counts, len(scorer.biases), size, corpus.words):
        block = corpus.take(rows)
        logits = scorer(block)
        of_texts.append(logits.texts)
        if word_codes:  # a word that occurs twice has the larger of its logits
            entries = torch.tensor(_entries(block), device=logits.words.device)
            of_entries.append(largest(logits.words, entries + 1, block.counts.nnz + 1)[1:])
        found = as_array(logits.words.sigmoid())
        chances.append(sparse.csr_array(found * (found >= scorer.thresholds.least_word_chance)))
    alike = np.ones(corpus.counts.shape[1], np.float32)
    batch = _unscored(corpus.embeddings, corpus.counts, alike, scorer.biases)
    batch = replace(batch, logits=torch.cat(of_texts))
    if word_codes:
        batch = replace(batch, entry_logits=torch.cat(of_entries))
    return batch, sparse.vstack(chances, format="csr")


def _entries(corpus: Corpus) -> np.ndarray:
    """For each of `corpus.words`, its entry of the counts, or NONE."""
    counts, words, width = corpus.counts, corpus.words, corpus.counts.shape[1]
    assert words
    keys, wanted = entry_rows(counts) * width + counts.indices, words.rows * width + words.columns
    entries = np.searchsorted(keys, wanted)
    is_known = (words.columns != NONE) & (np.append(keys, -1)[entries] == wanted)
    return np.where(is_known, entries, NONE)


@dataclass(frozen=True)
class Inference:
    """A network's deterministic reading of a batch."""

    document_codes: Tensor  # each row sums to one
    word_codes: Tensor
    controller: tuple[Tensor, Tensor, Tensor] | None = None  # proportions, alpha, beta


@dataclass(frozen=True)
class Blueprint:
    """All that determines a network, but for its weights."""

    topics: int
    features: int
    word_space: np.ndarray  # words x dimensions
    settings: Settings
    thresholds: Thresholds

    @property
    def words(self) -> int:
        return len(self.word_space)


class TextLayer(nn.Module):
    """The first layer of the papers' encoders: on a text's dense features and its words."""

    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__()
        self.dense = nn.Linear(blueprint.features, HIDDEN)
        nn.init.normal_(self.dense.weight, std=0.3)  # the features have unit length, not variance
        self.bag = nn.Parameter(torch.zeros(blueprint.words, HIDDEN))

    def forward(self, batch: Batch) -> Tensor:
        with mixed_precision(batch.features.device):
            hidden = self.dense(batch.features).to(batch.features.dtype)
        return torch.relu(hidden + batch.bag_product(self.bag))


class Decoder(nn.Module, ABC):
    """Turns word vectors into the dictionary: words x topics, each column a distribution."""

    space: Tensor  # words x dimensions
    steps_per_update = 1  # a costly decoder gathers the gradient of several steps
    learning_rate_factor = 1.0

    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__()
        self.register_buffer("space", torch.tensor(blueprint.word_space, dtype=torch.float32))

    @abstractmethod
    def start(self, frequencies: Tensor, topic_words: Tensor | None) -> None:
        """Set out from the words' frequencies and, beside a scorer, each topic's word counts."""

    def penalty(self) -> Tensor | float:
        """On its own weights, to be added to the loss of a text."""
        return 0.0

    def mixture(self) -> tuple[Tensor, Tensor] | None:
        """Each topic's centroids in `space` and their weights, if it has any."""
        return None


class Network(nn.Module, ABC):
    """An encoder: from a batch to its codes, and to the paper's objective on them."""

    has_word_codes = False  # of its own, for which it needs `Batch.entry_logits`
    is_shown_whole = False  # or else its document codes are too dense, and are cut for display

    @abstractmethod
    def objective(self, batch: Batch, dictionary: Tensor, warmth: float) -> Tensor:
        """Summed over the texts. `warmth` rises from 0 to 1 and phases the penalties in."""

    @abstractmethod
    def infer(self, batch: Batch, dictionary: Tensor) -> Inference: ...


class Architecture(NamedTuple):
    alone: Callable[[Blueprint], Network]
    beside_scorer: Callable[[Blueprint], Network]
    decoder: Callable[[Blueprint], Decoder]

    def network(self, blueprint: Blueprint, source: Scorer | WordFeatures) -> Network:
        return (self.beside_scorer if isinstance(source, Scorer) else self.alone)(blueprint)


def feature_count(source: Scorer | WordFeatures) -> int:
    return len(source.text_mean) if isinstance(source, Scorer) else source.wording_axes.shape[1]


def shares(codes: Tensor) -> Tensor:
    """Rows scaled to sum to one."""
    return codes / codes.sum(dim=1, keepdim=True)


def project_to_simplex(rows: Tensor) -> Tensor:
    """The nearest distribution to each row, also known as sparsemax."""
    with torch.no_grad():
        ranks = torch.arange(1, rows.shape[1] + 1, device=rows.device)
        descending = rows.sort(dim=1, descending=True).values
        # The threshold that would fit if just the top j stayed; the true one is the largest.
        thresholds = (descending.cumsum(dim=1) - 1) / ranks
        kept = rows > thresholds.amax(dim=1, keepdim=True)
    # Found again from the kept entries, so that the gradient need not pass through the sort.
    threshold = ((rows * kept).sum(dim=1, keepdim=True) - 1) / kept.sum(dim=1, keepdim=True)
    return torch.relu(rows - threshold) * kept


def cluster_directions(
    space: Tensor, frequencies: Tensor, topic_words: Tensor | None, topics: int
) -> Tensor:
    """Where each topic starts among the word vectors: towards its texts' words, or at random."""
    if topic_words is None:
        return 0.03 * torch.randn(topics, space.shape[1])
    return 0.3 * (shares(topic_words + frequencies) - frequencies) @ space


class NeuralModel:
    """Computes in float64 and rounds to float32.

    A matrix product sums in an order that depends on the batch's size. The rounding hides that,
    so a text gets the same code alone as among others.
    """

    def __init__(
        self,
        source: Scorer | WordFeatures,
        network: Network,
        topics: Topics,
        thresholds: Thresholds,
    ) -> None:
        self._source, self._network, self._topics = source, network, topics
        self._thresholds = thresholds
        self._dictionary = torch.tensor(topics.dictionary.T, dtype=torch.float64).contiguous()
        self._layers = nn.ModuleDict({"network": network})
        if isinstance(source, Scorer):
            self._layers["scorer"] = source
        self._layers.double().eval().requires_grad_(False)

    @property
    def device(self) -> str:
        return self._dictionary.device.type

    def move_to(self, device: str) -> "NeuralModel":
        self._layers.to(device)
        self._dictionary = self._dictionary.to(device)
        return self

    def code(self, corpus: Corpus, *, detail: bool = False) -> ModelOutput:
        """A GPU that runs out of memory gets half the block. At last the model leaves it."""
        code = partial(self._code, corpus, detail=detail)
        size = 0 if self.device == "cpu" else if_it_fits(partial(block_cells, self.device)) or 0
        while size >= BLOCK_CELLS:
            if output := if_it_fits(partial(code, size)):
                return output
            size //= 2
        self.move_to("cpu")
        return code(BLOCK_CELLS)

    def _code(self, corpus: Corpus, size: int, *, detail: bool) -> ModelOutput:
        code_block = partial(self._code_block, size=size, detail=detail)
        with ordered_sums(self.device):
            return code_in_blocks(corpus, self._dictionary.shape[1], code_block, size)

    def _code_block(self, corpus: Corpus, *, size: int, detail: bool) -> ModelOutput:
        network, chances, word_chances = self._network, None, None
        if isinstance(self._source, Scorer):
            batch, word_chances = scored_batch(
                corpus, self._source, word_codes=network.has_word_codes, size=size
            )
            chances = as_array(batch.logits.sigmoid())
        else:
            batch = batch_of_words(corpus, self._source, self._dictionary)
        found = network.infer(batch, self._dictionary)
        raw = as_array(found.document_codes)
        return ModelOutput(
            raw if network.is_shown_whole else shown_weights(raw, self._thresholds),
            raw,
            Controller(*map(as_array, found.controller)) if detail and found.controller else None,
            as_array(found.word_codes) if detail else None,
            chances,
            word_chances,
        )

    def topics(self) -> Topics:
        return self._topics

    def arrays(self) -> dict[str, np.ndarray]:
        arrays = {name: as_array(tensor) for name, tensor in self._layers.state_dict().items()}
        if isinstance(self._source, WordFeatures):
            parts = vars(self._source).items()
            arrays |= {f"projection.{name}": part.astype(np.float32) for name, part in parts}
        return arrays


def load_network(architecture: Architecture, saved: Saved, device: str) -> NeuralModel:
    arrays, source = saved.arrays, load_source(saved)
    topics, space = len(saved.topics.dictionary), saved.topics.word_space
    blueprint = Blueprint(topics, feature_count(source), space, saved.settings, saved.thresholds)
    with seeded(0, "cpu"):  # building a network draws random weights
        network = architecture.network(blueprint, source)
    network.load_state_dict(
        {name: torch.tensor(arrays[f"network.{name}"]) for name in network.state_dict()}
    )
    model = NeuralModel(source, network, saved.topics, saved.thresholds)
    return if_it_fits(partial(model.move_to, device)) or model.move_to("cpu")


def load_source(saved: Saved) -> Scorer | WordFeatures:
    if scorer := under("scorer.", saved.arrays):
        return Scorer.from_arrays(scorer, saved.thresholds)
    return WordFeatures(saved.arrays["projection.idf"], saved.arrays["projection.wording_axes"])


def as_array(tensor: Tensor) -> np.ndarray:
    """In this order it needs no room on a GPU."""
    return tensor.detach().cpu().float().contiguous().numpy()
