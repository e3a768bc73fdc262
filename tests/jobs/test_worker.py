"""What jobs do, where their process does not matter. test_jobs.py has the real workers."""

from concurrent.futures import ThreadPoolExecutor

import torch

from benchmarks import generated
from pith.jobs import maps, queue
from pith.storage.jobs import DONE, FAILED
from pith.workspace.coding import runs, views
from pith.workspace.data import datasets
from pith.workspace.home import database
from tests.jobs.test_jobs import ended, shown, start
from tests.probing import assert_sound, numbered, sql, work_off


def test_a_double_click_keeps_one_file_and_starts_one_job():
    content = numbered(generated.texts(150, seed=2))

    def click(_):
        return start(datasets.add(datasets.read(content, "twice.csv")))

    with ThreadPoolExecutor(4) as threads:
        assert len(set(threads.map(click, range(4)))) == 1
    assert sql(database().path, "SELECT count(*) FROM datasets WHERE name = 'twice.csv'") == [(1,)]


def test_training_that_diverges_says_so(new_file, home, monkeypatch):
    backward = torch.autograd.backward

    def infinite(loss, *arguments, **named):
        return backward(loss * torch.inf, *arguments, **named)

    monkeypatch.setattr(torch.autograd, "backward", infinite)
    dataset = new_file(5)
    job_id = start(dataset)
    work_off()
    assert "learning_rate" in ended(job_id, FAILED).error
    assert not shown(dataset)
    assert_sound(home)


def test_deleting_a_run_takes_its_jobs_along(new_file, home):
    dataset = new_file(9)
    job_id = start(dataset)
    work_off()
    trained = ended(job_id, DONE)
    view = views.get(trained.coding_id)
    other = start(dataset)
    its_jobs = [trained.id, queue.start_coding(view.run_id, new_file(10), 1), maps.ensure(view).id]
    runs.delete(view.run_id)
    assert [queue.get(job_id) for job_id in its_jobs] == [None] * 3
    assert queue.get(other).is_active
    assert_sound(home)
