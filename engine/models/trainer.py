"""The one training loop, for every neural model."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise

import numpy as np
import torch
from scipy import sparse
from torch import Tensor
from torch.optim.adam import adam

from pith.engine.errors import InputError
from pith.engine.models.codes import CELLS_PER_TEXT, word_frequencies
from pith.engine.models.context import membership, neighbourhood_similarity
from pith.engine.models.devices import block_cells, if_it_fits, seeded
from pith.engine.models.features import Projection, word_space
from pith.engine.models.network import Architecture, Batch, Network, NeuralModel, Shape, Spoken
from pith.engine.models.result import Task, Words
from pith.engine.vectors import ranges

TARGET_SHARPNESS = 8.0
FEWEST_BATCHES = 16  # in a pass, as long as they stay above SMALL_BATCH
# A small file is passed over several times in an epoch, so that either preset takes 160 steps.
FEWEST_STEPS_PER_EPOCH = {"context": 23, "paper": 16}
# A word guide has placed the topics already, so an epoch may end in the middle of a pass: after the
# first of these steps in a small file and the second in a large one, or more if topics are many.
GUIDED_STEPS, STEPS_A_TOPIC = (26, 36), 0.5
WORDS_PER_TEXT = 4.5  # beside context, so that long texts do not drown it
SMALL_BATCH = 64

Fitted = tuple[NeuralModel, list[dict[str, float]]]


def fit_network(architecture: Architecture, task: Task) -> Fitted:
    """Train. A GPU out of memory gets half the batch, and at last hands over."""
    while task.device != "cpu":
        if fitted := if_it_fits(partial(_fit, architecture, task)):
            return fitted
        task = _lighter(task)
    return _fit(architecture, task)


def _lighter(task: Task) -> Task:
    # A GPU that others have filled cannot even say how much of it is free.
    half = (if_it_fits(partial(batch_size, task)) or 0) // 2
    if half < SMALL_BATCH:
        task.progress.note("The GPU ran out of memory, so training ran on the CPU.")
        return replace(task, device="cpu")
    task.progress.note(f"The GPU ran out of memory; trying {half} texts in each step.")
    return replace(task, settings={**task.settings, "batch_size": half})


def batch_size(task: Task) -> int:
    """The setting, or less for a small file or a GPU with little memory free."""
    texts = len(task.corpus)
    size = min(int(task.settings["batch_size"]), max(SMALL_BATCH, texts // FEWEST_BATCHES))
    if task.device == "cpu":
        return size
    cells_per_text = CELLS_PER_TEXT + task.topics * task.corpus.counts.nnz // texts
    return min(size, max(SMALL_BATCH, block_cells(task.device) // cells_per_text))


def _fit(architecture: Architecture, task: Task) -> Fitted:
    with seeded(task.seed, task.device):
        if task.settings["preset"] == "paper":
            projection, similarity = Projection.from_words(task.corpus, task.word_vectors), None
        elif task.word_guide:
            projection, similarity = Projection(**task.word_guide.projection), task.guide
        else:
            task.progress.stage("Finding neighbours")
            projection, similarity = Projection.with_context(task.corpus, task.seed), task.guide
            if similarity is None:
                similarity = neighbourhood_similarity(task, projection)
        task.progress.stage("Training")
        network = start_network(architecture, task, projection, similarity)
        history = _train(network, Feed(task, projection, similarity), task)
        with torch.no_grad():
            dictionary = network.eval().decoder()
    if not all(weights.isfinite().all() for weights in (dictionary, *network.parameters())):
        raise _diverged(task)
    return NeuralModel(network, projection, dictionary), history


def start_network(
    architecture: Architecture, task: Task, projection: Projection, similarity: np.ndarray | None
) -> Network:
    counts = task.corpus.counts
    space = word_space(task.word_vectors)
    shape = Shape(
        task.topics, counts.shape[1], projection.width, space.shape[1], projection.state_dimensions
    )
    network = architecture(shape, task.settings)
    topic_words = None
    if similarity is not None:
        members = membership(similarity.argmax(axis=1), task.topics)
        topic_words = torch.tensor((members.T @ counts).toarray(), dtype=torch.float32)
    with torch.no_grad():
        if task.word_guide:
            network.start(task.word_guide)
        network.decoder.space.copy_(torch.from_numpy(space))
        network.decoder.start(torch.from_numpy(word_frequencies(counts)).float(), topic_words)
    return network.to(task.device)


class Feed:
    """Shuffled batches. Each pass goes to the device whole, so that no step waits for the host."""

    def __init__(self, task: Task, projection: Projection, similarity: np.ndarray | None) -> None:
        self._counts, self._idf = task.corpus.counts, projection.idf
        features = projection.features(task.corpus)
        self._features = torch.as_tensor(features, dtype=torch.float32, device=task.device)
        self._words = task.corpus.words if projection.state_dimensions else None
        if self._words:
            vectors = projection.in_context(self._words, projection.meaning(task.corpus), "float16")
            self._vectors = torch.from_numpy(vectors).to(task.device)
            self._words = replace(self._words, states=self._words.states[:, :0])
        self._target = None
        if similarity is not None:
            cosines = torch.tensor(similarity, dtype=torch.float32, device=task.device)
            self._target = TARGET_SHARPNESS * cosines
            mean_length = self._counts.sum() / len(task.corpus)
            self._counts = self._counts * (WORDS_PER_TEXT / max(mean_length, WORDS_PER_TEXT))
        self._random = np.random.default_rng(task.seed)
        # Batches of equal size: a last batch of one text would take a step as long as any other.
        batches = math.ceil(len(task.corpus) / batch_size(task))
        self._edges = np.linspace(0, len(task.corpus), batches + 1).astype(int).tolist()
        fewest = FEWEST_STEPS_PER_EPOCH[str(task.settings["preset"])]
        self.steps_per_epoch = batches * math.ceil(fewest / batches)
        if task.word_guide:
            small, large = GUIDED_STEPS
            most = min(max(batches, small), max(large, int(STEPS_A_TOPIC * task.topics)))
            self.steps_per_epoch = min(self.steps_per_epoch, most)
        self._rest: Iterator[tuple[Batch, Tensor | None]] = iter(())  # of the pass under way

    def epoch(self) -> Iterator[tuple[Batch, Tensor | None]]:
        for _ in range(self.steps_per_epoch):
            if (step := next(self._rest, None)) is None:
                self._rest = self._pass()
                step = next(self._rest)
            yield step

    def _pass(self) -> Iterator[tuple[Batch, Tensor | None]]:
        order = self._random.permutation(len(self._features))
        counts, rows = self._counts[order], torch.from_numpy(order).to(self._features.device)
        words = Batch.of(self._features[:0], counts, self._idf)  # features come a batch at a time
        spoken = self._spoken(self._words, order, counts) if self._words else iter(())
        for start, stop in pairwise(self._edges):
            chosen, entries = rows[start:stop], slice(counts.indptr[start], counts.indptr[stop])
            target = None if self._target is None else self._target.index_select(0, chosen)
            batch = words.part(self._features.index_select(0, chosen), start, entries)
            yield replace(batch, spoken=next(spoken, None)), target

    def _spoken(
        self, words: Words, order: np.ndarray, counts: sparse.csr_array
    ) -> Iterator[Spoken]:
        """The word states of each batch of a pass."""
        which = ranges(words.starts[order], np.diff(words.starts)[order])
        placed, words = torch.from_numpy(which).to(self._vectors.device), words.take(order)
        every = Spoken.of(self._vectors[:0], words, counts)
        for start, stop in pairwise(self._edges):
            own = slice(words.starts[start], words.starts[stop])
            vectors = self._vectors.index_select(0, placed[own]).float()
            yield every.part(vectors, start, int(counts.indptr[start]), own)


class Adam:
    """torch's fused Adam step.

    `torch.optim.Adam` gives the same codes, but imports the compiler: that adds a second and 50 MB
    to a fit of 2,000 texts, which takes five seconds.
    """

    def __init__(self, parameters: Iterable[Tensor]) -> None:
        self._states = [
            (p, torch.zeros_like(p), torch.zeros_like(p), p.new_zeros(())) for p in parameters
        ]

    @torch.no_grad()
    def step(self, rate: float) -> None:
        """Move the parameters that have a gradient, and clear it."""
        due = [(state[0].grad, *state) for state in self._states if state[0].grad is not None]
        gradients, parameters, means, squares, steps = map(list, zip(*due, strict=True))
        adam(
            parameters, gradients, means, squares, [], steps, fused=True, lr=rate,
            beta1=0.9, beta2=0.999, eps=1e-8, weight_decay=0.0, amsgrad=False, maximize=False,
        )  # fmt: skip
        for parameter in parameters:
            parameter.grad = None


@dataclass
class Descent:
    """Adam on a network, with a learning rate that rises, holds and falls."""

    network: Network
    task: Task
    steps: int
    taken: int = 0

    def __post_init__(self) -> None:
        decoding = list(self.network.decoder.parameters())
        encoding = [p for p in self.network.parameters() if all(p is not q for q in decoding)]
        self._encoder, self._decoder = Adam(encoding), Adam(decoding)
        self._decode()

    def _decode(self) -> None:
        self._decoded = self.network.decoder()
        self._dictionary = self._decoded.detach().contiguous().requires_grad_()

    def take(self, batch: Batch, target: Tensor | None) -> Tensor:
        """One step. Returns its loss, still on the device."""
        settings, done = self.task.settings, self.taken / self.steps
        step = self.network.step(batch, self._dictionary, target, min(1.0, 3 * done))
        loss = float(settings["objective_weight"]) * step.objective
        loss = (loss + float(settings["context_weight"]) * step.misfit) / len(batch)
        torch.autograd.backward(loss)
        rate = float(settings["learning_rate"]) * min(1.0, 0.1 + 20 * done, 2.5 * (1 - done))
        self._encoder.step(rate)
        self.taken += 1
        if self.taken % self.network.decoder.steps_per_update == 0:
            # Passing the gradient as an argument instead would import SymPy.
            through = (self._decoded * self._dictionary.grad).sum()
            torch.autograd.backward(through + self.network.decoder.penalty())
            self._decoder.step(rate * self.network.decoder.learning_rate_factor)
            self._decode()
        return loss.detach()

    @torch.no_grad()
    def sparsities(self, batch: Batch) -> list[Tensor]:
        """The shares of exact zeros in the batch's word codes and document codes."""
        found = self.network.infer(batch, self._dictionary)
        return [_zero_share(found.word_codes), _zero_share(found.document_codes)]


def _zero_share(codes: Tensor) -> Tensor:
    return (codes == 0).sum() / max(codes.numel(), 1)


def _train(network: Network, feed: Feed, task: Task) -> list[dict[str, float]]:
    epochs = int(task.settings["epochs"])
    descent = Descent(network, task, epochs * feed.steps_per_epoch)
    history = []
    for epoch in range(1, epochs + 1):
        losses = []
        for batch, target in feed.epoch():
            losses.append(descent.take(batch, target))
        figures = torch.stack([torch.stack(losses).mean(), *descent.sparsities(batch)])
        loss, words, documents = figures.tolist()  # the epoch's one wait for the device
        if not math.isfinite(loss):
            raise _diverged(task)
        history.append(
            {"epoch": epoch, "loss": loss, "word_sparsity": words, "document_sparsity": documents}
        )
        task.progress.epoch(history[-1])
        task.progress.advance(epoch / epochs)
    return history


def _diverged(task: Task) -> InputError:
    return InputError(
        "Training went out of control: its loss is no longer a number. "
        f"Try a learning_rate lower than {task.settings['learning_rate']}."
    )
