"""Topics and Map as a browser draws them, under a real mouse."""

import csv

import pytest
from playwright.sync_api import expect

from pith.engine.codebook import edits
from pith.engine.text.preprocessing import Preprocessing
from pith.jobs import maps, queue
from pith.storage import jobs as stored_jobs
from pith.storage.jobs import DONE
from pith.workspace.coding import codebooks, runs, views
from tests.browser.driving import (
    Server,
    download,
    enter,
    open_page,
    press,
    select,
    settle,
    visit,
)
from tests.generated import AWKWARD, fit, write_survey

TYPED = " ".join(AWKWARD)


@pytest.fixture
def view_of(explored, monkeypatch):
    """A model's view, with maps laid out without UMAP, which one test below runs for real."""
    monkeypatch.setenv("PITH_HOME", str(explored.home))
    monkeypatch.setattr("pith.engine.topics.maps.FEWEST_POINTS", 10**6)

    def mapped(run_id):
        view = views.of_run(run_id)
        for job in queue.listed(queue.MAP_QUEUE, finished=0):
            queue.cancel(job.id)
        maps.save(view, maps.lay_out(view))
        return view

    return mapped


def point_at(page, element):
    """Plotly lays a sheet over its marks, so the mouse goes by position."""
    element.scroll_into_view_if_needed()
    box = element.bounding_box()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    expect(page.locator(".hovertext").first).to_be_visible()


def click_mark(page, element):
    point_at(page, element)
    page.wait_for_timeout(100)  # Plotly takes a click for the point that it last hovered over
    page.mouse.down()
    page.mouse.up()
    settle(page)


def switch(page, label):
    page.get_by_test_id("stMain").get_by_text(label, exact=True).first.click()
    settle(page)


def heading(page):
    return page.locator(".pith-heading").last


def hover_text(page):
    return " ".join(page.locator(".hovertext tspan.line").all_text_contents())


def test_one_topic_and_text_that_looks_like_markup(page, explored, view_of, tmp_path):
    path = tmp_path / "awkward.csv"
    with path.open("w", newline="") as file:
        texts = [f"{fruit} salad {TYPED}" for fruit in ("pear", "plum", "fig", "kiwi", "lime")]
        csv.writer(file).writerows(
            [("id", "comment", TYPED), *zip(range(5), texts, ["**x**"] * 5, strict=True)]
        )
    view = view_of(
        fit(path, "comment", model="lda", topics=1, preprocessing=Preprocessing()).run_id
    )
    for edit in (edits.Rename(1, TYPED), edits.Describe(1, TYPED), edits.Group((1,), TYPED)):
        codebooks.commit(views.get(view.id).codebook, [edit])
    main = page.get_by_test_id("stMain")

    visit(page, f"{explored.url}/topics?run={view.run_id}")
    expect(heading(page)).to_have_text(TYPED)
    expect(page.locator(".pith-quotes .text").first).to_contain_text(TYPED)
    expect(page.locator(".pith-tree .name")).to_have_text([TYPED, TYPED])
    expect(page.get_by_role("textbox", name="Description")).to_have_value(TYPED)
    page.locator(".pith-bars button").first.click()
    word = views.get(view.id).words()[0][0].text
    expect(heading(page)).to_contain_text(f"“{word}” in {TYPED}")
    behind = download(page.locator(".st-key-revealed-term"), "CSV").decode()
    assert len(behind.splitlines()) == 1 + sum(word in text.split() for text in texts)
    enter(page, "Try a sentence", texts[0])
    expect(page.locator(".pith-explained")).to_have_text(texts[0])
    expect(page.locator(".pith-reason")).to_contain_text(TYPED)
    expect(main.locator("img, .katex")).to_have_count(0)

    open_page(page, "Review")
    press(page, "More")
    select(page, "Other columns", TYPED)
    expect(page.get_by_test_id("stWidgetLabel").filter(has_text=TYPED)).to_be_visible()
    page.locator("h1").click()

    open_page(page, "Map")
    expect(page.locator(".annotation-text")).to_have_text(TYPED)
    click_mark(page, page.locator(".scatterlayer .point").last)
    expect(heading(page)).to_contain_text("answer")
    switch(page, "Answers")
    select(page, "Colour by", TYPED)
    expect(page.locator(".pith-chip")).to_have_text("**x**")
    point_at(page, page.locator(".scatterlayer .point").first)
    assert hover_text(page).count(TYPED) == 2
    runs.delete(view.run_id)


def test_a_failed_map_is_retried_with_umap_and_can_be_lassoed(page, home, tmp_path):
    view = fit(write_survey(tmp_path / "survey.csv", rows=63), model="lda")
    job = maps.ensure(view)
    attempt = stored_jobs.claim(view.db, queue.MAP_QUEUE).attempt
    stored_jobs.fail(view.db, job.id, attempt, "The disk is full.", "error")
    # On so few points, plain Python is done long before the compiler would be.
    server = Server(home, NUMBA_DISABLE_JIT="1", PYTHONPATH="")
    server.own_session = True
    with server:
        visit(page, f"{server.url}/map")
        expect(page.get_by_text("The disk is full.")).to_be_visible()
        expect(page.get_by_text("in a quick layout")).to_be_visible()
        expect(page.locator(".scatterlayer .point").first).to_be_visible()
        press(page, "Retry")
        expect(page.get_by_text("laid out by UMAP")).to_be_visible(timeout=180_000)
        expect(page.get_by_text("quick layout")).to_have_count(0)
        switch(page, "Answers")
        box = page.locator(".nsewdrag").bounding_box()
        left, top = box["x"] + 5, box["y"] + 5
        right, bottom = left + box["width"] - 10, top + box["height"] - 10
        page.mouse.move(left, bottom)
        page.mouse.down()
        for corner in ((right, bottom), (right, top), (left, top)):
            page.mouse.move(*corner, steps=3)
        page.mouse.up()
        expect(heading(page)).to_have_text("Selected · 61 answers")

    points = maps.ensure(view).row_points[:60]
    distances = ((points[:, None] - points) ** 2).sum(axis=2)
    nearest = distances.argsort(axis=1)[:, 1]
    assert sum(row % 5 == other % 5 for row, other in enumerate(nearest)) >= 57  # the same theme
    assert [job.status for job in queue.listed(queue.MAP_QUEUE)] == [DONE]
