"""Needs a GPU, engine/ and nothing else: `python -m pytest tests/cuda`."""

import shutil
import subprocess
import sys

import numpy as np
import pytest
import torch
from safetensors.numpy import load_file, save_file

from benchmarks import generated
from pith.engine.encoders import torch_networks
from pith.engine.encoders.sentence import SentenceEncoder
from pith.engine.progress import Progress
from pith.engine.vectors import unit

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return generated.encoder(tmp_path_factory.mktemp("encoder"))


@pytest.fixture(scope="module")
def texts():
    return generated.texts(20_000)


@pytest.fixture(scope="module")
def expected(folder, texts):
    """The first texts, as the processor embeds them."""
    return SentenceEncoder(folder, "cpu", precision="float32").embed(texts[:300])


@pytest.fixture
def limit_memory():
    def limit(megabytes):
        torch.cuda.empty_cache()
        allowed = torch.cuda.memory_reserved() + megabytes * 2**20
        torch.cuda.set_per_process_memory_fraction(allowed / torch.cuda.mem_get_info()[1])

    yield limit
    torch.cuda.set_per_process_memory_fraction(1.0)


def least_cosine(left, right):
    return (left[: len(right)] * right).sum(axis=1).min()


def test_half_precision_agrees_with_the_processor(folder, texts, expected):
    encoder = SentenceEncoder(folder, "cuda")
    vectors = encoder.embed(texts)
    assert (encoder.device, encoder.precision) == ("cuda", "float16")
    assert least_cosine(vectors, expected) > 0.999
    assert least_cosine(vectors, np.concatenate([encoder.embed([t]) for t in texts[:20]])) > 0.999


def test_token_states_agree_with_the_processor(folder, texts):
    on_gpu = SentenceEncoder(folder, "cuda").read(texts[:300])[1]
    on_cpu = SentenceEncoder(folder, "cpu", precision="float32").read(texts[:300])[1]
    assert least_cosine(unit(on_gpu.states), unit(on_cpu.states)) > 0.995


def test_no_batch_waits_for_the_gpu(folder):
    network = torch_networks.Bert(folder, "cuda", "float16")
    ids = torch.ones((64, 12), dtype=torch.int64, device="cuda")
    network.forward(ids)
    torch.cuda.set_sync_debug_mode("error")
    try:
        vectors = network.forward(ids)
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert vectors.is_cuda


def test_a_tight_gpu_gets_smaller_batches(folder, texts, expected, limit_memory):
    encoder = SentenceEncoder(folder, "cuda")
    encoder.embed(texts[:1])
    roomy = encoder._network.batch_tokens
    limit_memory(120)
    assert least_cosine(encoder.embed(texts), expected) > 0.999
    assert encoder.device == "cuda"
    assert encoder._network.batch_tokens < roomy


def test_a_full_gpu_hands_over_and_says_so(folder, texts, expected, limit_memory):
    notes, progress = [], Progress()
    progress.note = notes.append
    limit_memory(1)
    encoder = SentenceEncoder(folder, "cuda")
    assert np.array_equal(encoder.embed(texts[:300], progress), expected)
    assert encoder.device == "cpu"
    assert "ran out of memory" in notes[0]


def test_an_encoder_that_overflows_in_half_precision_goes_on_in_single(folder, texts, tmp_path):
    weights = load_file(shutil.copytree(folder, tmp_path / "loud") / "model.safetensors")
    weights["encoder.layer.0.intermediate.dense.weight"] *= 1e5
    save_file(weights, tmp_path / "loud" / "model.safetensors")
    encoder = SentenceEncoder(tmp_path / "loud", "cuda", tmp_path / "cache")
    vectors = encoder.read(texts[:50])[0]
    assert (encoder.device, encoder.precision) == ("cuda", "float32")
    on_cpu = SentenceEncoder(tmp_path / "loud", "cpu", precision="float32").embed(texts[:50])
    assert least_cosine(vectors, on_cpu) > 0.999
    assert not list((tmp_path / "cache").glob("*float16/*.safetensors"))


def test_a_process_without_torch_finds_the_card():
    program = (
        "import sys; from pith.engine import hardware as h; "
        "print(len(h.visible_gpus()), repr(h.unused_gpu()), 'torch' in sys.modules)"
    )
    said = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout
    assert said.split() == [str(torch.cuda.device_count()), "''", "False"]


def test_an_adapter_is_taught_on_the_gpu(folder):
    from training import surveys
    from training.teaching import teach

    losses, some = [], surveys.read(surveys.TAUGHT)[:1]
    teach(folder, some, 10, 1.0, "cuda", lambda *told: losses.append(told[2]))
    assert np.mean(losses[-5:]) < 0.8 * np.mean(losses[:5])
