"""Device placement and running out of memory, as far as they can be tested without a GPU."""

from dataclasses import replace
from itertools import chain

import numpy as np
import pytest
import torch

from pith.engine import hardware
from pith.engine.coding.coder import Coder
from pith.engine.errors import InputError
from pith.engine.hardware import choose_device
from pith.engine.models import crntm, guidance, network, nstc, trainer
from pith.engine.models.codes import BLOCK_CELLS, code_in_blocks
from pith.engine.models.context import nearest, refine, smooth
from pith.engine.models.features import Projection
from pith.engine.models.registry import resolve_settings
from pith.engine.models.result import Task, device_of
from pith.engine.progress import SILENT
from pith.engine.training import fitting
from pith.engine.training.recipe import Recipe
from tests.engine.models.planted import NEURAL, Notes, plant, plant_words
from tests.generated import answers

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


@pytest.mark.parametrize("preset", ["context", "paper", "word states"])
@pytest.mark.parametrize("name", NEURAL)
def test_training_steps_stay_on_the_device_and_never_read_from_it(name, preset, monkeypatch):
    planted = plant_words(20) if preset == "word states" else plant(20)
    task = task_for(name, planted, META, preset="paper" if preset == "paper" else "context")
    projection = Projection.with_context(planted.corpus, 0)
    if guide := planted.guides()[1]:
        task, projection = replace(task, word_guide=guide), Projection(**guide.projection)
    similarity = None if preset == "paper" else np.eye(planted.topics)[planted.labels]
    architecture = (crntm if name.startswith("crntm") else nstc).architecture
    started = trainer.start_network(architecture, task, projection, similarity)
    started.decoder.steps_per_update = 1
    moved = []  # torch's fused step exists only for real devices
    monkeypatch.setattr(trainer, "adam", lambda *lists, **_: moved.extend(chain(*lists)))
    batch, target = next(trainer.Feed(task, projection, similarity).epoch())
    with OneDevice():
        descent = trainer.Descent(started, task, steps=1)
        figures = [descent.take(batch, target), *descent.sparsities(batch)]
    assert len(moved) == 5 * sum(weights.requires_grad for weights in started.parameters())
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

    def on_a_small_gpu(architecture, task):
        attempts.append((task.device, trainer.batch_size(task)))
        if task.device == "cuda" and trainer.batch_size(task) > fits:
            raise torch.OutOfMemoryError
        return fit(architecture, replace(task, device="cpu", corpus=task.corpus.take(slice(20))))

    monkeypatch.setattr(trainer, "_fit", on_a_small_gpu)
    monkeypatch.setattr(trainer, "block_cells", lambda device: 10**9)
    task = task_for("crntm-gd", plant(texts=4100), "cuda", notes, epochs=1)
    assert len(trainer.fit_network(crntm.Crntm, task)[1]) == 1
    assert attempts == tried
    assert len(notes.said) == len(tried) - 1
    assert ("on the CPU" in notes.said[-1]) == (tried[-1][0] == "cpu")


def full(*_):
    raise RuntimeError("CUDA error: out of memory")


def test_a_gpu_that_others_have_filled_is_left_at_once(monkeypatch):
    monkeypatch.setattr(torch.cuda, "current_device", full)
    monkeypatch.setattr(torch.cuda, "mem_get_info", full)
    notes = Notes()
    model = plant().train("crntm-gd", device="cuda", progress=notes, epochs=1).model
    assert device_of(model) == "cpu"
    assert notes.said == ["The GPU ran out of memory, so training ran on the CPU."]


@pytest.mark.parametrize(("fits", "tried"), [(2, [4, 2]), (0, [4, 2, 1, "cpu"])])
def test_coding_halves_its_block_then_uses_the_cpu(fits, tried, monkeypatch):
    planted, attempts = plant(), []
    model = planted.train("crntm-gd", epochs=1).model
    expected = model.code(planted.corpus).raw

    def on_a_small_gpu(corpus, topics, code, size):
        attempts.append("cpu" if model.device == "cpu" else size // BLOCK_CELLS)
        if model.device != "cpu" and size > fits * BLOCK_CELLS:
            full()
        return code_in_blocks(corpus, topics, code, size)

    monkeypatch.setattr(network.NeuralModel, "device", META)
    monkeypatch.setattr(model, "move_to", lambda device: setattr(model, "device", device))
    monkeypatch.setattr(network, "block_cells", lambda _: 4 * BLOCK_CELLS)
    monkeypatch.setattr(network, "code_in_blocks", on_a_small_gpu)
    assert np.array_equal(model.code(planted.corpus).raw, expected)
    assert attempts == tried


def test_consolidation_leaves_a_full_gpu(monkeypatch):
    planted, notes = plant(texts=400), Notes()
    monkeypatch.setattr(guidance, "clarity", lambda *_: 0)
    monkeypatch.setattr(torch.cuda, "_lazy_init", full)
    expected = guidance.consolidated_guide(task_for("crntm-gd", planted, "cpu"))
    found = guidance.consolidated_guide(task_for("crntm-gd", planted, "cuda", notes))
    assert found.shape == (400, 4)
    assert np.array_equal(found, expected)
    assert "the CPU found the neighbours" in notes.said[0]


def test_a_run_records_the_device_that_trained_it_and_codes_there(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(hardware, "torch_fault", lambda: "")  # the card fills up after its test
    for name in ("current_device", "mem_get_info", "_lazy_init"):
        monkeypatch.setattr(torch.cuda, name, full)
    texts, notes = [text for _, text in answers(200)], Notes()
    coder = fitting.fit(texts, Recipe(topics=5, encoder="corpus"), progress=notes)
    codes = coder.code(texts, notes).whole.codes
    assert coder.run.info.device == "cpu"
    assert "found the neighbours" in notes.said[0] and len(notes.said) == 2

    later = Coder(coder.run, None, "cuda")
    for _ in range(2):
        assert np.array_equal(later.code(texts, notes).whole.codes.toarray(), codes.toarray())
    assert notes.said[2:] == ["The GPU ran out of memory, so the CPU coded the texts."]


def test_a_missing_gpu_is_named(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert choose_device("auto") == "cpu"
    with pytest.raises(InputError, match="No CUDA"):
        choose_device("cuda")
