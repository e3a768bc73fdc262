"""Forecasts, time left, and which job runs on which GPU."""

import subprocess
from types import SimpleNamespace

import pyarrow as pa
import pytest

from benchmarks import generated
from pith.engine import hardware
from pith.engine import progress as stages
from pith.engine.encoders.sentence import SentenceEncoder
from pith.engine.progress import TRAINING_STAGES, Stages
from pith.engine.training.recipe import Recipe
from pith.jobs import forecasts, processes, queue, supervisor
from pith.workspace.coding import runs
from pith.workspace.data import datasets
from pith.workspace.home import cache_folder, embeddings_folder, make_home
from tests.generated import fit, write_survey


def column(texts):
    return pa.chunked_array([texts], pa.string())


def total(forecast):
    return sum(forecast.stages.values())


def test_a_forecast_takes_on_the_measured_pace():
    cells = column(generated.texts(3000))
    forecasts.of_training(cells, Recipe()).record(100, 70, "")
    assert total(forecasts.of_training(cells, Recipe())) == pytest.approx(100)
    assert str(forecasts.of_training(cells, Recipe(device="cpu"))).startswith(
        "about 2 min on the CPU"
    )
    assert 150 < total(forecasts.of_training(column(generated.texts(9000)), Recipe())) < 300
    assert total(forecasts.of_training(cells, Recipe(encoder="corpus"))) == pytest.approx(30)


def test_cached_texts_and_repeats_cost_no_embedding(tmp_path):
    texts = generated.texts(600)
    folder = generated.encoder(tmp_path / "encoder", width=16, depth=1, heads=2)
    recipe, encoder = Recipe(encoder="own"), SentenceEncoder(folder, cache=embeddings_folder())
    first = forecasts.of_training(column(texts), recipe)
    assert forecasts.of_training(column(texts * 5), recipe).embedding == first.embedding
    encoder.read(texts)
    first.record(100, 70, encoder.cache_name)
    assert total(forecasts.of_training(column(texts), recipe)) == pytest.approx(30)


def test_a_long_text_costs_all_its_words_until_they_are_cached(tmp_path):
    sentences = generated.texts(1000)
    short, long = ([". ".join(sentences[at::n]) for at in range(n)] for n in (200, 10))
    folder = generated.encoder(tmp_path / "encoder", width=16, depth=1, heads=2)
    recipe, encoder = Recipe(encoder="own"), SentenceEncoder(folder, cache=embeddings_folder())
    usual, first = (forecasts.of_training(column(texts), recipe) for texts in (short, long))
    assert first.embedding["Embedding"] == pytest.approx(usual.embedding["Embedding"], rel=0.1)
    encoder.read(encoder.passages(long).texts)
    first.record(100, 70, encoder.cache_name)
    assert total(forecasts.of_training(column(long), recipe)) == pytest.approx(30)


@pytest.mark.parametrize("content", ["", "[]", '{"a": 1}', '{"a": ["b", null]}'])
@pytest.mark.parametrize("texts", [[], ["one text"]])
def test_a_damaged_record_is_passed_over(content, texts):
    expected = total(forecasts.of_training(column(texts), Recipe()))
    make_home()
    (cache_folder() / "pace.json").write_text(content)
    assert total(forecasts.of_training(column(texts), Recipe())) == expected > 0


def test_time_left_starts_at_the_forecast_and_follows_the_stage(monkeypatch):
    clock = SimpleNamespace(now=0.0)
    monkeypatch.setattr(stages, "time", SimpleNamespace(monotonic=lambda: clock.now))
    progress = Stages(TRAINING_STAGES)
    progress.expect({"Embedding": 10, "Training": 30}, "about 40 s")
    progress.stage("Embedding")
    assert progress.seconds_left() == 40
    clock.now = 20
    progress.advance(0.5)
    assert (progress.seconds_left(), progress.fraction()) == (50, 0.125)


@pytest.mark.parametrize(
    ("visible", "expected"), [(None, ["GPU-a", "GPU-b"]), ("1", ["1"]), ("", []), ("-1", [])]
)
def test_cards_are_those_that_the_user_allows(monkeypatch, visible, expected):
    monkeypatch.setattr(hardware, "_installed_gpus", lambda: {"GPU-a": 8.6, "GPU-b": 8.6})
    monkeypatch.setattr(hardware, "_fault_seen_from_outside", str)
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    if visible is not None:
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    assert hardware.visible_gpus() == expected


@pytest.mark.parametrize("gpus", [[], ["GPU-a"], ["GPU-a", "GPU-b"]])
def test_queued_jobs_take_a_gpu_each(monkeypatch, gpus):
    started = []

    def start(command, env, **_):
        started.append((int(command[-2]), env.get("CUDA_VISIBLE_DEVICES")))
        return SimpleNamespace(poll=lambda: None)

    def settle():
        for _ in range(4):
            watcher._step()

    dataset = datasets.add_sample()
    queued = [queue.enqueue(queue.TRAIN, "job", dataset.id, {"number": n}) for n in range(4)]
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.setattr(hardware, "visible_gpus", lambda: gpus)
    monkeypatch.setattr(subprocess, "Popen", start)
    monkeypatch.setattr(processes, "stop", lambda process: None)
    watcher = supervisor.Supervisor()
    settle()
    places = gpus or [None]
    assert started == list(zip(queued, places, strict=False))
    queue.cancel(queued[0])
    settle()
    assert started[len(places) :] == [(queued[len(places)], places[0])]


def test_a_wave_keeps_to_a_chosen_cpu(monkeypatch, tmp_path):
    path, quick = (
        write_survey(tmp_path / "survey.csv", 60),
        {"model": "lda", "settings": {"epochs": 1}},
    )
    chosen, left = (fit(path, device=device, **quick).run_id for device in ("cpu", "auto"))
    monkeypatch.setattr(hardware, "torch_fault", str)
    asked = ((chosen, "auto"), (chosen, "cuda"), (left, "auto"))
    assert [runs.device_for(*case) for case in asked] == ["cpu", "cuda", "cuda"]
