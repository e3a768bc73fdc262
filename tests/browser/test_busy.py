"""The way to the topics, when the server is slow and the browser's requests arrive late."""

import re
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from pith.engine.training.recipe import Recipe
from pith.jobs import queue
from pith.workspace.data import datasets
from tests.browser.driving import PATIENCE, Server, open_page, press, select, settle, visit
from tests.generated import TEXT_COLUMN, fit, without_a_map_job, write_survey
from tests.probing import BRIEF, Probe, until, work_off

LATE = """const send = WebSocket.prototype.send;
WebSocket.prototype.send = function (data) { setTimeout(() => send.call(this, data), 500) }"""


@pytest.fixture(scope="module")
def busy(tmp_path_factory):
    """A finished job on one file, a newer run, and two files without any."""
    folder = tmp_path_factory.mktemp("busy")
    probe, paths = (
        Probe(folder),
        [write_survey(folder / f"{n}.csv", 60, seed=n) for n in range(1, 5)],
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PITH_HOME", str(folder / "home"))
        first, *_ = [datasets.add(datasets.read(path, path.name)) for path in paths]
        queue.start_training(first, 5, Recipe(topics=5, settings=BRIEF, encoder="corpus"))
        work_off()
        without_a_map_job(fit(paths[1], settings=BRIEF).run_id)
        without_a_map_job(1)
    with Server(folder / "home", **probe.environment) as app:
        yield SimpleNamespace(url=app.url, home=app.home, probe=probe)


@pytest.fixture(autouse=True)
def slowly(busy, home, page, monkeypatch):
    monkeypatch.setenv("PITH_HOME", str(busy.home))
    page.add_init_script(LATE)
    yield
    for job in queue.listed(finished=0):
        queue.cancel(job.id)
        queue.dismiss(job.id)


def new_job():
    (job,) = until(lambda: queue.listed(finished=0), "no job was queued", 30)
    return job


def choose_at_once(page, label, option):
    page.get_by_role("combobox", name=label).click()
    page.get_by_role("option", name=option).click()


def test_see_the_topics_ends_on_them_despite_the_lists_timer_and_a_second_click(busy, page):
    visit(page, f"{busy.url}/settings")
    with busy.probe.slowed():
        page.get_by_role("button", name="See the topics").dblclick(delay=200)
        expect(page.get_by_text("Top words")).to_be_visible()
        settle(page)
    page.wait_for_timeout(1500)  # for any request that was still on its way
    expect(page.locator("h1")).to_have_text("Topics")
    expect(page).to_have_url(re.compile(r"/topics\?run=1&"))
    page.reload()
    expect(page.get_by_role("combobox", name="Question")).to_have_value(TEXT_COLUMN)


@pytest.mark.parametrize("path", ["settings", ""])
def test_the_file_in_the_box_is_trained_though_the_address_still_has_another(busy, page, path):
    visit(page, f"{busy.url}/{path}?dataset=3")
    with busy.probe.workers_held():
        with busy.probe.slowed():
            choose_at_once(page, "File", "4.csv")
            page.wait_for_timeout(250)
            page.get_by_role("button", name="Find topics").click()
            job = new_job()
        assert job.title.startswith(f"{TEXT_COLUMN}\n4.csv")
        expect(page).to_have_url(re.compile(r":\d+/(data)?\?.*dataset=4"))
        expect(page.get_by_role("combobox", name="File")).to_have_value(re.compile(r"^4\.csv"))


def test_a_reload_keeps_the_question_and_its_topics_are_announced_on_any_page(busy, page):
    visit(page, f"{busy.url}/settings?dataset=3")
    select(page, "Column with the answers", "theme")
    expect(page).to_have_url(re.compile("column=5"))
    page.reload()
    expect(page.get_by_role("combobox", name="Column with the answers")).to_have_value("theme")
    quick = Recipe("lda", topics=2, encoder="corpus")
    with busy.probe.workers_held():
        ahead = queue.start_training(datasets.get(1), 5, quick)
        queue.start_training(datasets.get(3), 4, quick)
        expect(page.get_by_role("button", name="Cancel")).to_have_count(2)
        select(page, "File", "1.csv")
        open_page(page, "Export")
        visit(page, page.url)  # the reloaded tab waits for the job too
        queue.cancel(ahead)
    notice = page.locator(".st-key-ready-notice")
    expect(notice).to_contain_text("Ready: theme", timeout=PATIENCE * 1000)
    without_a_map_job(3)
    title, box = page.locator("h1").bounding_box(), notice.bounding_box()
    assert box["y"] + box["height"] <= title["y"]  # it covers nothing
    page.evaluate(f"() => {{ {LATE.replace('500', '1000')} }}")  # so that a tick is on its way
    press(page, "See the topics")
    expect(page).to_have_url(re.compile(r"/topics\?run=3&"))
    page.wait_for_timeout(2000)
    expect(page.locator("h1")).to_have_text("Topics")
    expect(notice).to_have_count(0)
