"""What the neural models share: batches, layers, and a trained network as a `Model`."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields, replace
from functools import partial

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn

from pith.engine.models.codes import BLOCK_CELLS, code_in_blocks, shown_weights
from pith.engine.models.devices import (
    block_cells,
    if_it_fits,
    mixed_precision,
    ordered_sums,
    seeded,
)
from pith.engine.models.features import Projection, entry_rows, tf_idf
from pith.engine.models.result import (
    Controller,
    Corpus,
    ModelOutput,
    Settings,
    Topics,
    WordGuide,
    Words,
)
from pith.engine.vectors import NONE

HIDDEN = 256
TINY = 1e-12
MAIN_SHARPNESS = 2.5
LESSER_WEIGHT = 4.0
FAINTEST = 0.05  # a word's chance of giving a topic, below which it is not reported


@dataclass(frozen=True)
class Spoken:
    """The words of a batch one by one, as they stand in its texts."""

    vectors: Tensor  # words x dimensions, in context
    rows: Tensor  # for each word, its text
    entries: Tensor  # its entry; 0 if it has none
    known: Tensor  # 1 if it has one, being in the vocabulary

    @classmethod
    def of(cls, vectors: Tensor, words: Words, counts: sparse.csr_array) -> "Spoken":
        width, rows = counts.shape[1], words.rows
        keys, wanted = entry_rows(counts) * width + counts.indices, rows * width + words.columns
        entries = np.searchsorted(keys, wanted)
        known = (words.columns != NONE) & (np.append(keys, -1)[entries] == wanted)
        arrays = (torch.tensor(a, device=vectors.device) for a in (rows, entries * known, known))
        return cls(vectors, *arrays)

    def part(self, vectors: Tensor, first_text: int, first_entry: int, words: slice) -> "Spoken":
        entries = (self.entries[words] - first_entry).clamp(min=0)
        return Spoken(vectors, self.rows[words] - first_text, entries, self.known[words])

    def per_entry(self, of_words: Tensor, entries: int) -> Tensor:
        """For each entry, the largest value among its occurrences. None may be negative."""
        index = self.entries[:, None].expand_as(of_words)
        empty = of_words.new_zeros((entries + 1, of_words.shape[1]))
        return empty.scatter_reduce(0, index, of_words * self.known[:, None], "amax")[:entries]


@dataclass(frozen=True)
class Batch:
    """Some texts on a device. An entry is one distinct word of one text."""

    features: Tensor  # texts x features
    rows: Tensor  # for each entry, its text
    words: Tensor  # its word
    counts: Tensor  # how often the word occurs there
    tf_idf: Tensor
    spoken: Spoken | None = None  # for a network that reads word states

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
    mentions: tuple[Tensor, Tensor] | None = (
        None  # as in `ModelOutput`: of the texts, and of the words
    )


@dataclass(frozen=True)
class Shape:
    """The sizes that, with its settings, determine a network."""

    topics: int
    words: int
    features: int
    word_dimensions: int
    state_dimensions: int = 0  # of a network that reads word states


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

    def penalty(self) -> Tensor | float:
        """On its own weights, to be added to the loss of a text."""
        return 0.0

    def mixture(self) -> tuple[Tensor, Tensor] | None:
        """Each topic's centroids in `space` and their weights, if it has any."""
        return None


class Network(nn.Module, ABC):
    """An encoder of texts with a decoder of words."""

    decoder: Decoder

    def start(self, guide: WordGuide) -> None:
        """Set out from the guide. Only a network that reads word states is given one."""

    @abstractmethod
    def step(self, batch: Batch, dictionary: Tensor, target: Tensor | None, warmth: float) -> Step:
        """The training losses. `warmth` rises from 0 to 1 and phases the penalties in."""

    @abstractmethod
    def infer(self, batch: Batch, dictionary: Tensor) -> Inference: ...


Architecture = Callable[[Shape, Settings], Network]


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


class NeuralModel:
    """Computes in float64 and rounds to float32.

    A matrix product sums in an order that depends on the batch's size. The rounding hides that,
    so a text gets the same code alone as among others.
    """

    def __init__(self, network: Network, projection: Projection, dictionary: Tensor) -> None:
        self._network = network.double().eval().requires_grad_(False)
        self._projection = Projection(
            **{name: a.astype(np.float64) for name, a in _parts(projection).items()}
        )
        self._dictionary = dictionary.detach().double()

    @property
    def device(self) -> str:
        return self._dictionary.device.type

    def code(self, corpus: Corpus, *, detail: bool = False) -> ModelOutput:
        """A GPU that runs out of memory gets half the block. At last the model leaves it."""
        code = partial(self._code, corpus, detail=detail)
        size = 0 if self.device == "cpu" else if_it_fits(partial(block_cells, self.device)) or 0
        while size >= BLOCK_CELLS:
            if codes := if_it_fits(partial(code, size)):
                return codes
            size //= 2
        self.move_to("cpu")
        return code(BLOCK_CELLS)

    def move_to(self, device: str) -> "NeuralModel":
        self._network, self._dictionary = self._network.to(device), self._dictionary.to(device)
        return self

    def _code(self, corpus: Corpus, size: int, *, detail: bool) -> ModelOutput:
        code_block = partial(self._code_block, detail=detail)
        with ordered_sums(self.device):
            return code_in_blocks(corpus, self._dictionary.shape[1], code_block, size)

    def _code_block(self, corpus: Corpus, *, detail: bool) -> ModelOutput:
        features = torch.from_numpy(self._projection.features(corpus)).to(self._dictionary.device)
        batch = Batch.of(features, corpus.counts, self._projection.idf)
        if corpus.words and self._projection.state_dimensions:
            meaning = self._projection.meaning(corpus)
            vectors = torch.from_numpy(self._projection.in_context(corpus.words, meaning, float))
            spoken = Spoken.of(vectors.to(features.device), corpus.words, corpus.counts)
            batch = replace(batch, spoken=spoken)
        found = self._network.infer(batch, self._dictionary)
        raw = _array(found.document_codes)
        of_texts, of_words = map(_array, found.mentions) if found.mentions else (None, None)
        return ModelOutput(
            raw if found.mentions else shown_weights(raw),  # sparse as it is, it needs no cut
            raw,
            Controller(*map(_array, found.controller)) if detail and found.controller else None,
            _array(found.word_codes) if detail else None,
            of_texts,
            None if of_words is None else sparse.csr_array(of_words * (of_words >= FAINTEST)),
        )

    def topics(self) -> Topics:
        return if_it_fits(self._topics) or self.move_to("cpu")._topics()

    def _topics(self) -> Topics:
        decoder = self._network.decoder
        mixture = map(_array, decoder.mixture() or ())
        return Topics(_array(self._dictionary.T), _array(decoder.space), *mixture)

    def arrays(self) -> dict[str, np.ndarray]:
        weights = self._network.state_dict()
        arrays = {f"network.{name}": _array(tensor) for name, tensor in weights.items()}
        for name, part in _parts(self._projection).items():
            arrays[f"projection.{name}"] = part.astype(np.float32)
        return arrays | {"dictionary": _array(self._dictionary)}


def load_network(
    architecture: Architecture, settings: Settings, arrays: Mapping[str, np.ndarray], device: str
) -> NeuralModel:
    names = [field.name for field in fields(Projection)]
    projection = Projection(
        **{name: arrays[f"projection.{name}"] for name in names if f"projection.{name}" in arrays}
    )
    words, topics = arrays["dictionary"].shape
    dimensions = arrays["network.decoder.space"].shape[1]
    shape = Shape(topics, words, projection.width, dimensions, projection.state_dimensions)
    with seeded(0, "cpu"):  # building a network draws random weights
        network = architecture(shape, settings)
    network.load_state_dict(
        {name: torch.tensor(arrays[f"network.{name}"]) for name in network.state_dict()}
    )
    model = NeuralModel(network, projection, torch.tensor(arrays["dictionary"]))
    return if_it_fits(partial(model.move_to, device)) or model.move_to("cpu")


def _parts(projection: Projection) -> dict[str, np.ndarray]:
    return {name: part for name, part in vars(projection).items() if part is not None}


def _array(tensor: Tensor) -> np.ndarray:
    return tensor.cpu().float().contiguous().numpy()  # in this order it needs no room on a GPU
