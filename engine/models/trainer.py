"""The one training loop, for every neural model."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from pith.engine.errors import InputError
from pith.engine.models.context import membership, neighbourhood_similarity
from pith.engine.models.devices import seeded
from pith.engine.models.features import Projection, word_space
from pith.engine.models.measures import word_frequencies
from pith.engine.models.network import Architecture, Batch, Network, Shape, Step
from pith.engine.models.neural import NeuralModel
from pith.engine.models.result import Task

TARGET_SHARPNESS = 40.0
STEPS_PER_EPOCH = 16  # at least; a small file is passed over several times in an epoch
WORDS_PER_TEXT = 5.0  # beside context, so that long texts do not drown it


def fit_network(
    architecture: Architecture, task: Task
) -> tuple[NeuralModel, list[dict[str, float]]]:
    with seeded(task.seed, task.device):
        if task.settings["preset"] == "paper":
            projection, similarity = Projection.from_words(task.corpus, task.word_vectors), None
        else:
            task.progress.stage("Finding neighbours")
            projection = Projection.with_context(task.corpus, task.seed)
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
    shape = Shape(task.topics, counts.shape[1], projection.width, space.shape[1])
    network = architecture(shape, task.settings)
    topic_words = None
    if similarity is not None:
        members = membership(similarity.argmax(axis=1), task.topics)
        topic_words = torch.tensor((members.T @ counts).toarray(), dtype=torch.float32)
    with torch.no_grad():
        network.decoder.space.copy_(torch.from_numpy(space))
        network.decoder.start(torch.from_numpy(word_frequencies(counts)).float(), topic_words)
    return network.to(task.device)


class Feed:
    """Shuffled batches. Each pass goes to the device whole, so that no step waits for the host."""

    def __init__(self, task: Task, projection: Projection, similarity: np.ndarray | None) -> None:
        self._counts, self._idf = task.corpus.counts, projection.idf
        features = projection.features(task.corpus)
        self._features = torch.tensor(features, dtype=torch.float32, device=task.device)
        self._target = None
        if similarity is not None:
            cosines = torch.tensor(similarity, dtype=torch.float32, device=task.device)
            self._target = (TARGET_SHARPNESS * cosines).softmax(dim=1)
            mean_length = self._counts.sum() / len(task.corpus)
            self._counts = self._counts * (WORDS_PER_TEXT / max(mean_length, WORDS_PER_TEXT))
        self._random = np.random.default_rng(task.seed)
        # Batches of equal size: a last batch of one text would take a step as long as any other.
        batches = math.ceil(len(task.corpus) / int(task.settings["batch_size"]))
        self._edges = np.linspace(0, len(task.corpus), batches + 1).astype(int).tolist()
        self._passes = math.ceil(STEPS_PER_EPOCH / batches)
        self.steps_per_epoch = batches * self._passes

    def epoch(self) -> Iterator[tuple[Batch, Tensor | None]]:
        for _ in range(self._passes):
            yield from self._pass()

    def _pass(self) -> Iterator[tuple[Batch, Tensor | None]]:
        order = self._random.permutation(len(self._features))
        counts, rows = self._counts[order], torch.from_numpy(order).to(self._features.device)
        whole = Batch.of(self._features[rows], counts, self._idf)
        for start, stop in zip(self._edges, self._edges[1:], strict=False):
            batch = whole.part(slice(start, stop), slice(counts.indptr[start], counts.indptr[stop]))
            yield batch, None if self._target is None else self._target[rows[start:stop]]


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
        self._adam = torch.optim.Adam([{"params": encoding}, {"params": decoding}], fused=True)
        self._decode()

    def _decode(self) -> None:
        self._decoded = self.network.decoder()
        self._dictionary = self._decoded.detach().contiguous().requires_grad_()

    def take(self, batch: Batch, target: Tensor | None) -> Tensor:
        """One step. Returns its loss and sparsities, still on the device."""
        settings, done = self.task.settings, self.taken / self.steps
        step = self.network.step(batch, self._dictionary, target, min(1.0, 3 * done))
        loss = float(settings["objective_weight"]) * step.objective
        loss = (loss + float(settings["context_weight"]) * step.misfit) / len(batch)
        torch.autograd.backward(loss)
        self.taken += 1
        decoder_due = self.taken % self.network.decoder.steps_per_update == 0
        if decoder_due:
            torch.autograd.backward(self._decoded, self._dictionary.grad)
        rate = float(settings["learning_rate"]) * min(1.0, 0.1 + 20 * done, 2.5 * (1 - done))
        self._adam.param_groups[0]["lr"] = rate
        self._adam.param_groups[1]["lr"] = rate * self.network.decoder.learning_rate_factor
        self._adam.step()
        self._adam.zero_grad()
        if decoder_due:
            self._decode()
        return _figures(loss, step)


def _figures(loss: Tensor, step: Step) -> Tensor:
    def zero_share(codes: Tensor | None) -> Tensor:
        if codes is None or codes.numel() == 0:
            return loss.new_zeros(())
        return 1 - codes.detach().sign().mean()  # codes are never negative

    return torch.stack([loss.detach(), *map(zero_share, (step.word_codes, step.document_codes))])


def _train(network: Network, feed: Feed, task: Task) -> list[dict[str, float]]:
    epochs = int(task.settings["epochs"])
    descent = Descent(network, task, epochs * feed.steps_per_epoch)
    history = []
    for epoch in range(1, epochs + 1):
        figures = torch.stack([descent.take(*batch) for batch in feed.epoch()])
        loss, words, documents = figures.mean(dim=0).tolist()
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
