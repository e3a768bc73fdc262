from contextlib import suppress

import numpy as np
import psutil

from pith.engine.encoders.sentence import SentenceEncoder
from pith.engine.training.recipe import Recipe
from pith.jobs import head_start, queue, supervisor
from pith.workspace.data import datasets
from pith.workspace.home import embeddings_folder, encoders_folder
from tests.probing import BRIEF, until


def workers():
    found = []
    for child in psutil.Process().children():
        with suppress(psutil.NoSuchProcess):  # it ended meanwhile, or is a zombie
            if "pith.jobs.worker" in child.cmdline():
                found.append(child)
    return found


def test_a_spare_takes_the_next_job_and_leaves_when_none_comes(new_file, monkeypatch):
    dataset = new_file(1)
    with supervisor.Supervisor():
        supervisor.expect_job()
        until(workers, "no spare started")
        (spare,) = workers()
        job = queue.start_training(dataset, 1, Recipe(topics=3, settings=BRIEF, encoder="corpus"))
        until(lambda: queue.get(job).status != queue.QUEUED, "the job never started")
        assert workers() == [spare]
        until(lambda: not workers(), "the worker outlived its job")
        assert queue.get(job).status == queue.DONE

        supervisor.expect_job()
        until(workers, "no second spare started")
        monkeypatch.setattr(supervisor, "SPARE_SECONDS", 0)
        supervisor.expect_job()
        until(lambda: not workers(), "an idle spare stayed")


def test_reading_ahead_stores_nothing_and_changes_no_vector(new_file, tiny, monkeypatch):
    dataset, folder = new_file(1), encoders_folder() / tiny
    texts = datasets.column_cells(dataset.id, 1).to_pylist()
    monkeypatch.setattr(head_start, "downloaded", lambda name: folder)
    monkeypatch.setattr(head_start, "_read", {})
    head_start.read(dataset.id, 1)
    assert not list(embeddings_folder().rglob("*"))

    encoder = SentenceEncoder(folder, cache=embeddings_folder())
    head_start.hand_over(encoder, dataset.id, 1)
    (vectors, tokens), (wanted, plain) = encoder.read(texts), SentenceEncoder(folder).read(texts)
    assert "_network" not in vars(encoder)
    assert np.array_equal(vectors, wanted) and np.array_equal(tokens.states, plain.states)
