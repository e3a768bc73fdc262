"""The models on a GPU. Needs only engine/ and generated data."""

import warnings

import numpy as np
import pytest
import torch
from sklearn.metrics import normalized_mutual_info_score as nmi

from pith.engine.discovery.neighbours import nearest
from pith.engine.models.registry import DEFAULT_MODEL
from pith.engine.models.scorer import fit_scorer
from pith.engine.models.thresholds import THRESHOLDS
from tests.engine.models.planted import NEURAL, Notes, plant, plant_words, reloaded
from tests.engine.models.test_scorer import teacher

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")


@pytest.mark.parametrize("name", NEURAL)
def test_a_model_trained_on_the_gpu_finds_the_topics_and_opens_on_a_cpu(name):
    planted = plant(texts=600)
    model = planted.train(name, topics=6, device="cuda").model
    codes = model.code(planted.corpus)
    assert model.device == "cuda"
    assert nmi(planted.labels, codes.weights.argmax(axis=1)) > 0.8
    on_cpu = reloaded(name, model, preset="paper")
    assert on_cpu.code(planted.corpus).raw == pytest.approx(codes.raw, abs=1e-5)


@pytest.mark.parametrize("name", NEURAL)
def test_word_states_give_the_same_mentions_on_the_gpu_and_on_a_cpu(name):
    planted = plant_words(texts=600)
    model = planted.train(name, device="cuda").model
    mentions = model.code(planted.corpus).mentions
    assert (mentions[np.arange(600), planted.labels] >= 0.5).mean() > 0.95
    on_cpu = reloaded(name, model)
    assert on_cpu.code(planted.corpus).mentions == pytest.approx(mentions, abs=1e-5)


@pytest.mark.parametrize("name", [DEFAULT_MODEL, "nstcsg"])
def test_the_same_seed_gives_the_same_codes(name):
    planted = plant_words(texts=600)
    first, second = (planted.train(name, device="cuda", epochs=2).model for _ in range(2))
    assert np.array_equal(first.code(planted.corpus).raw, second.code(planted.corpus).raw)


def test_neighbours_in_half_precision_are_nearly_as_close_as_the_exact_ones():
    vectors = torch.from_numpy(plant(texts=3000).corpus.embeddings)
    products, found = nearest(vectors.cuda(), 10)
    assert found.is_cuda
    assert torch.allclose(products.cpu(), nearest(vectors, 10)[0], atol=2e-3)


@pytest.mark.parametrize("preset", ["context", "paper"])
@pytest.mark.parametrize("name", [DEFAULT_MODEL, "nstcsg"])
def test_more_steps_do_not_wait_for_the_gpu_more_often(name, preset):
    planted = (plant_words if preset == "context" else plant)(texts=2000)

    def waits(batch_size):
        chosen = {"preset": preset, "epochs": 1, "batch_size": batch_size}
        torch.cuda.set_sync_debug_mode("warn")
        try:
            with warnings.catch_warnings(record=True) as caught:
                warnings.simplefilter("always")
                planted.train(name, device="cuda", **chosen)
        finally:
            torch.cuda.set_sync_debug_mode("default")
        return sum("synchroniz" in str(warning.message) for warning in caught)

    assert 0 < waits(10) < waits(76) + 20  # one pass each, of 190 steps against 25


def test_a_full_gpu_hands_over_to_the_cpu():
    planted, notes = plant_words(texts=600), Notes()
    torch.cuda.empty_cache()
    torch.cuda.set_per_process_memory_fraction(1e-7)
    try:
        model = planted.train(DEFAULT_MODEL, device="cuda", progress=notes, epochs=3).model
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
    assert "on the CPU" in notes.said[-1]
    assert model.device == "cpu"
    assert nmi(planted.labels, model.code(planted.corpus).weights.argmax(axis=1)) > 0.9


def test_the_scorer_learns_the_same_on_the_gpu():
    labels = teacher()
    on_gpu, on_cpu = (fit_scorer([labels], THRESHOLDS, device=on) for on in ("cuda", "cpu"))
    expected = on_cpu(labels.corpus).unlifted.numpy()
    assert on_gpu(labels.corpus).unlifted.cpu().numpy() == pytest.approx(expected, abs=0.1)
