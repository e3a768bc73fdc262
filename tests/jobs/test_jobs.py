"""Jobs under a real server, with real workers: what they do, and how they fail."""

import shutil
import sys

import numpy as np
import psutil
import pytest
from safetensors.numpy import load_file

from benchmarks import generated
from pith.engine.errors import InputError
from pith.engine.progress import TRAINING_STAGES, Stages
from pith.engine.training.recipe import Recipe
from pith.jobs import queue, training
from pith.storage.jobs import DONE, FAILED, RUNNING
from pith.workspace.coding import runs, views
from pith.workspace.data import datasets
from pith.workspace.home import cache_folder, embeddings_folder
from tests.browser.driving import Server
from tests.engine.encoders.hub import Hub
from tests.probing import (
    BRIEF,
    ENDLESS,
    Probe,
    assert_sound,
    is_gone,
    kill,
    mock_site,
    until,
)

STAGES = ("Reading", "Embedding", "Finding neighbours", "Training", "Measuring", "Coding")


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    folder = tmp_path_factory.mktemp("jobs")
    probe = Probe(folder)
    Hub.folder = generated.encoder(folder / "offered", width=16, depth=1, heads=2)
    with mock_site(Hub) as hub:
        settings = {"HF_ENDPOINT": hub, "HF_HUB_CACHE": str(folder / "hub"), "HF_HUB_OFFLINE": "0"}
        settings |= {"HF_HOME": str(folder / "hf"), "HF_TOKEN": "", "PITH_SILENT_SECONDS": "3"}
        with Server(folder / "home", **settings, **probe.environment) as server:
            server.probe = probe
            yield server


@pytest.fixture(autouse=True)
def app(running, home, monkeypatch):
    monkeypatch.setenv("PITH_HOME", str(running.home))
    yield running
    for job in queue.listed():
        queue.cancel(job.id)
    until(lambda: not running.children(), "a worker outlived its job", 20)
    assert_sound(running.home)
    assert running.probe.outside_requests(running) == []


def recipe_for(dataset, settings, encoder, **recipe):
    """With the preprocessing, as the pages give it, so that no worker has to load the detector."""
    preprocessing = datasets.stored_preprocessing(dataset, 1)
    return Recipe(
        topics=3, settings=settings, encoder=encoder, preprocessing=preprocessing, **recipe
    )


def start(dataset, settings=BRIEF, encoder="corpus", **recipe):
    return queue.start_training(dataset, 1, recipe_for(dataset, settings, encoder, **recipe))


def ended(job_id, status, seconds=90):
    until(lambda: not queue.get(job_id).is_active, "the job did not end", seconds)
    job = queue.get(job_id)
    assert job.status == status, job.error
    return job


def worker_in(app, job_id, stage):
    until(lambda: queue.get(job_id).stage == stage, f"the job never got to {stage}")
    (worker,) = app.children()
    return worker


def shown(dataset):
    return [view for view in views.listed() if view.dataset_id == dataset.id]


def test_jobs_take_turns_in_order_and_a_cancelled_one_stops_within_two_seconds(app, new_file):
    dataset = new_file(1)
    first, second, third = (start(dataset, ENDLESS, seed=seed) for seed in range(3))
    worker = worker_in(app, first, "Training")
    assert [job.status for job in queue.listed()[:3]] == ["running", "queued", "queued"]
    queue.cancel(first)
    until(lambda: is_gone(worker), "the worker went on", 2)
    until(lambda: queue.get(second).status == RUNNING)
    assert [queue.get(job).status for job in (first, third)] == ["cancelled", "queued"]
    assert not shown(dataset)


def test_a_worker_killed_in_any_stage_fails_its_job_and_a_retry_does_not_embed_again(
    app, new_file, tiny
):
    dataset, before = new_file(3), len(runs.listed())
    app.probe.halt_at(f"'{STAGES[0]}'")
    job_id = start(dataset, encoder=tiny)
    stops = [*(f"'{stage}'" for stage in STAGES[1:]), "INSERT INTO topics", None]
    for following in stops:
        app.probe.halted().kill()
        job = ended(job_id, FAILED, 30)
        assert "ended unexpectedly" in job.error
        assert (len(runs.listed()), shown(dataset)) == (before, [])
        assert_sound(app.home)
        if following:
            app.probe.halt_at(following)
        queue.retry(job)
    ended(job_id, DONE)
    (view,) = shown(dataset)
    assert len(view.coding.main) == dataset.rows
    blocks = embeddings_folder().glob("*/*.safetensors")  # not those of the tokens
    embedded = np.concatenate([load_file(block)["hashes"] for block in blocks])
    assert set(view.predictions.hashes) <= set(embedded)
    assert len(embedded) == len(set(embedded))


def test_a_job_carries_on_after_its_server_and_the_cache_are_gone(app, new_file, tiny):
    dataset = new_file(4)
    recipe = recipe_for(dataset, BRIEF, tiny)
    expected = views.get(
        training.train(training.Texts(dataset, 1), recipe, Stages(TRAINING_STAGES))
    )
    app.probe.halt_at("'Training'")
    job_id = start(dataset, encoder=tiny)
    for following in ("INSERT INTO topics", None):  # while training, then while saving
        app.probe.halted()
        kill(app)
        assert shown(dataset) == [expected]
        assert_sound(app.home)
        if following:
            app.probe.halt_at(following)
        else:
            shutil.rmtree(cache_folder())
        app.start()
    resumed = views.get(ended(job_id, DONE).coding_id)
    assert shown(dataset) == [expected, resumed]
    assert np.array_equal(resumed.coding.weights.toarray(), expected.coding.weights.toarray())


def test_a_download_that_is_cut_off_offers_the_corpus_encoder_or_a_retry(new_file):
    dataset = new_file(6)
    job = ended(start(dataset, encoder="all-MiniLM-L6-v2"), FAILED)
    assert "could not be downloaded" in job.error
    assert job.can_do_without_download
    queue.retry_without_download(job)
    assert views.get(ended(job.id, DONE).coding_id).run.info.encoder == "corpus"
    Hub.cuts = False
    job = ended(start(dataset, encoder="all-MiniLM-L6-v2"), DONE)
    assert views.get(job.coding_id).run.word_vectors.shape[1] == 16


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can limit another process's files")
def test_a_job_that_finds_the_disk_full_says_so(app, new_file):
    dataset = new_file(7)
    job_id = start(dataset, ENDLESS)
    worker = worker_in(app, job_id, "Training")
    usual = worker.rlimit(psutil.RLIMIT_FSIZE)
    worker.rlimit(psutil.RLIMIT_FSIZE, (0, usual[1]))
    until(lambda: worker.cpu_percent(0.3) < 5 and worker.status() == psutil.STATUS_SLEEPING)
    worker.rlimit(psutil.RLIMIT_FSIZE, usual)  # once it has given up, and waits to say why
    assert "disk is full" in ended(job_id, FAILED).error
    assert not shown(dataset)


def test_deleting_a_file_under_its_job_stops_the_job_and_leaves_nothing(app, new_file, tiny):
    dataset, before = new_file(8), len(runs.listed())
    job_id = start(dataset, ENDLESS, tiny)
    worker = worker_in(app, job_id, "Training")
    datasets.delete(dataset.id)
    until(lambda: is_gone(worker), "the worker went on", 2)
    assert (queue.get(job_id), len(runs.listed())) == (None, before)
    with pytest.raises(InputError, match="deleted"):
        start(dataset)
