from pith.engine.training.recipe import Recipe
from pith.jobs import queue
from pith.storage import jobs as stored_jobs
from pith.workspace.data import datasets
from pith.workspace.home import database, encoders_folder
from tests.pages.driving import Tab


def test_no_other_file_is_trained_in_place_of_one_that_has_just_gone(new_file):
    _, gone = new_file(1), new_file(2)
    tab = Tab("data", dataset=gone.id)
    datasets.delete(gone.id)
    tab.press("Find topics")
    assert f"File no. {gone.id} has been deleted" in tab.says()
    assert queue.listed() == []


def test_a_long_job_shows_its_loss_and_can_be_cancelled(new_file):
    queue.start_training(new_file(1), 1, Recipe(topics=3, encoder="corpus"))
    tab, job = Tab("settings"), stored_jobs.claim(database(), queue.MAIN_QUEUE)
    history = [{"epoch": 1, "loss": 9.0}, {"epoch": 2, "loss": 7.0}]
    with database().write() as session:
        stored_jobs.report(session, job.id, job.attempt, history=history, seconds_left=600)
    tab.wait()
    assert tab.traces(f"loss-{job.id}")[0]["y"] == [9, 7]
    tab.press("Cancel")
    assert queue.get(job.id).status == queue.CANCELLED


def test_a_changed_choice_cannot_name_a_path(new_file):
    tab = Tab("settings", dataset=new_file(1).id)
    encoders_folder().mkdir(exist_ok=True)
    (encoders_folder() / "listed.vec").touch()
    tab.select("Sentence encoder", "corpus")
    tab.select("Word vectors", "listed.vec")
    assert tab.chosen("Word vectors") == "listed.vec"
    tab.send(tab.find("Word vectors", "selectbox"), wait=True, string_value="./no-such.vec")
    tab.press("Find topics")
    (job,) = queue.listed()
    assert job.request["recipe"]["word_vectors"] is None
