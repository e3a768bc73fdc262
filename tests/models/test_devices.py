"""Device placement and running out of memory, as far as they can be tested without a card."""

from dataclasses import replace
from itertools import chain

import numpy as np
import pytest
import torch

from pith.engine.errors import InputError
from pith.engine.models import trainer
from pith.engine.models.crntm import Crntm
from pith.engine.models.devices import choose_device
from pith.engine.models.features import Projection
from pith.engine.models.kmeans import refine
from pith.engine.models.nstc import Nstc
from pith.engine.models.registry import resolve_settings
from pith.engine.models.result import Task
from pith.engine.progress import SILENT
from pith.engine.text.neighbours import nearest, smooth
from tests.models.planted import NEURAL, Notes, plant

# Tensors on this device have no values: reading one raises, as does mixing it with the host's.
META = "meta"


def task_for(name, planted, device, progress=SILENT, **given):
    settings = resolve_settings(name, given)
    return Task(planted.corpus, planted.word_vectors, planted.topics, settings, 0, device, progress)


class OneDevice(torch.utils._python_dispatch.TorchDispatchMode):
    """Fails where CUDA would: on an operation whose arrays lie on two devices."""

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        tensors = [t for t in torch.utils._pytree.tree_leaves(args) if torch.is_tensor(t)]
        assert len({tensor.device for tensor in tensors if tensor.dim()}) <= 1, operation
        return operation(*args, **(kwargs or {}))


@pytest.mark.parametrize("preset", ["context", "paper"])
@pytest.mark.parametrize("name", NEURAL)
def test_training_steps_stay_on_the_device_and_never_read_from_it(name, preset, monkeypatch):
    planted = plant(texts=20)
    task = task_for(name, planted, META, preset=preset)
    projection = Projection.with_context(planted.corpus, 0)
    similarity = np.eye(planted.topics)[planted.labels] if preset == "context" else None
    architecture = Crntm if name.startswith("crntm") else Nstc
    network = trainer.start_network(architecture, task, projection, similarity)
    network.decoder.steps_per_update = 1
    moved = []  # torch's fused step exists only for real devices
    monkeypatch.setattr(trainer, "adam", lambda *lists, **_: moved.extend(chain(*lists)))
    batch, target = next(trainer.Feed(task, projection, similarity).epoch())
    with OneDevice():
        descent = trainer.Descent(network, task, steps=1)
        figures = [descent.take(batch, target), *descent.sparsities(batch)]
    assert len(moved) == 5 * sum(weights.requires_grad for weights in network.parameters())
    assert all(tensor.is_meta for tensor in (*figures, *moved))


def test_neighbours_averaging_and_kmeans_rounds_stay_on_the_device():
    vectors = torch.empty((4500, 8), device=META)
    with OneDevice():
        smoothed = smooth(vectors, nearest(vectors, 5)[1], 2)
        centres, own = refine(smoothed, smoothed[:7], 2)
    assert (centres.shape, own.shape, centres.is_meta) == ((7, 8), (4500,), True)


@pytest.mark.parametrize(
    ("fits", "tried"),
    [
        (128, [("cuda", 256), ("cuda", 128)]),
        (0, [("cuda", 256), ("cuda", 128), ("cuda", 64), ("cpu", 64)]),
    ],
)
def test_out_of_memory_halves_the_batch_then_uses_the_cpu(fits, tried, monkeypatch):
    attempts, notes, fit = [], Notes(), trainer._fit

    def on_a_small_card(architecture, task):
        attempts.append((task.device, trainer.batch_size(task)))
        if task.device == "cuda" and trainer.batch_size(task) > fits:
            raise torch.OutOfMemoryError
        return fit(architecture, replace(task, device="cpu", corpus=task.corpus.take(slice(20))))

    monkeypatch.setattr(trainer, "_fit", on_a_small_card)
    monkeypatch.setattr(trainer, "block_cells", lambda device: 10**9)
    task = task_for("crntm-gd", plant(texts=4100), "cuda", notes, epochs=1)
    assert len(trainer.fit_network(Crntm, task)[1]) == 1
    assert attempts == tried
    assert len(notes.said) == len(tried) - 1
    assert ("on the CPU" in notes.said[-1]) == (tried[-1][0] == "cpu")


def test_a_missing_card_is_named(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert choose_device("auto") == "cpu"
    with pytest.raises(InputError, match="No CUDA"):
        choose_device("cuda")
