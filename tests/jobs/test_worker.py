"""What jobs do, where their process does not matter. test_jobs.py has the real workers."""

from concurrent.futures import ThreadPoolExecutor

import torch

from benchmarks import generated
from pith.engine.training.recipe import Recipe
from pith.jobs import maps, queue
from pith.jobs.supervisor import Supervisor
from pith.storage.jobs import DONE, FAILED
from pith.workspace.coding import codebooks, runs, views
from pith.workspace.data import datasets
from pith.workspace.home import database
from pith.workspace.review import reviews
from tests.generated import answers
from tests.jobs.test_jobs import ended, shown, start
from tests.probing import BRIEF, assert_sound, numbered, sql, work_off


def test_jobs_learn_from_flag_columns_and_from_later_reviews(home):
    rows = answers(200)
    lines = [f"{text},{int(theme == 'app')},{int(theme == 'fruit')}" for theme, text in rows[:80]]
    lines += [f"{text},," for _, text in rows[80:]]
    dataset = datasets.add(datasets.read("\n".join(["Why,App,Fruit", *lines]).encode(), "a.csv"))
    recipe = Recipe(settings=BRIEF, encoder="corpus")
    job_id = queue.start_training(dataset, 0, recipe, coded_columns=[1, 2])
    work_off()
    view = views.get(ended(job_id, DONE).coding_id)
    assert [topic.name for topic in view.coding.topics] == ["App", "Fruit"]
    assert view.coding.sizes.tolist() == [40, 40]

    staff = {row: ["Staff"] for row in range(4, 140, 5)}
    codebooks.commit(view.codebook, reviews.review(view, staff))
    with Supervisor():  # the one real worker that learns
        ended(queue.start_learning(view), DONE)
    assert views.get(view.id).coding.sizes.tolist() == [40, 40, 40]
    assert_sound(home)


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
