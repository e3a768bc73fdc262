"""The main job: upload, train, come back, restart, make the frame, code every answer, download."""

import csv
import io

import numpy as np
import pytest
from playwright.sync_api import expect

from pith.engine.codebook import edits as e
from pith.workspace.coding import codebooks, views
from pith.workspace.data import datasets
from tests.browser.driving import (
    PATIENCE,
    Server,
    download,
    line,
    open_page,
    press,
    rename,
    saved,
    tick,
    upload,
    visit,
)
from tests.browser.test_charts import open_tab


def rows(data):
    return list(csv.DictReader(io.StringIO(data.decode("utf-8-sig"), newline="")))


@pytest.fixture
def server(home):
    with Server(home, PITH_SPARE_SECONDS="600") as running:
        yield running


def make_the_frame(page):
    coding = views.of_run(1).coding
    first, second, third, *_, last = (coding.topics[column] for column in coding.ranking)
    tick(page, first.name, second.name)
    page.locator(".pith-tree").get_by_role("button", name="Merge", exact=True).click()
    expect(page.get_by_role("textbox", name="Name", exact=True)).to_be_focused()
    page.keyboard.type("Both <b>\n")
    expect(page.locator(".pith-heading").first).to_have_text("Both <b>")
    page.get_by_role("textbox", name="Description").fill("Typed, and left for a click")
    tick(page, third.name)
    page.get_by_role("button", name="Move to a net").click()
    page.keyboard.type("Mine\n")
    expect(line(page, "Mine")).to_be_visible()
    line(page, "Both <b>").drag_to(line(page, third.name), target_position={"x": 60, "y": 2})
    saved(page)
    tick(page, last.name)
    page.locator(".pith-tree").get_by_role("button", name="Delete").click()
    saved(page)
    lines = views.of_run(1).lines
    mine = [lines.topics[k] for k in lines.order if lines.topics[k].net == "Mine"]
    assert [topic.name for topic in mine] == ["Both <b>", third.name]
    assert (mine[0].description, lines.column(last.id)) == ("Typed, and left for a click", None)

    page.locator(".pith-quotes .text").first.dblclick(position={"x": 4, "y": 10})
    word = page.evaluate("getSelection().toString()").strip()
    page.get_by_role("button", name=f"Make a topic of “{word}”").click()
    expect(page.get_by_role("textbox", name="Keywords")).to_have_value(word.lower())
    page.locator(".pith-ticks input").first.uncheck(timeout=60_000)
    press(page, "Add the topic")
    expect(page.locator(".pith-heading").first).to_have_text(word, ignore_case=True)
    assert len(codebooks.current(1).edits[-1].rule.unticked) == 1


def code_the_queue(page, other):
    cards, news = page.locator(".pith-review .answer"), page.locator(".pith-review .news")
    expect(cards).to_have_count(10)
    before = views.of_run(1).coding
    cards.first.get_by_role("checkbox").last.uncheck()
    sizes = [card.locator(".text").count() for card in cards.all()]
    for key in "n10":  # faster than any rerun; the new topic starts a learning
        page.keyboard.press(key)
    rename(other, "Mine", "Ours")
    rename(other, before.topics[-1].name, "From the other tab")
    expect(news).to_contain_text("Learned from", timeout=PATIENCE * 1000)
    said = [edit for edit in codebooks.current(1).edits if isinstance(edit, e.Review)]
    assert [len(review.texts) for review in said] == [sizes[0] - 1, *sizes[1:3]]

    page.get_by_role("button", name="Put the rest under").click()
    expect(page.get_by_text("Every answer has a topic")).to_be_visible()
    view = views.of_run(1)
    assert before.uncoded[view.coding.read].all()
    for review in said:
        for row in np.flatnonzero(np.isin(view.predictions.hashes, review.texts)):
            assert tuple(view.coding.ids[view.coding.members[[row]].indices]) == review.topics[0]


def test_from_a_file_to_every_answer_coded(window, server):
    page = window.new_page()
    visit(page, server.url)
    expect(page.get_by_role("button", name="Try the sample")).to_be_visible()
    upload(page, datasets.SAMPLE)
    press(page, "Find topics")
    expect(page.get_by_role("progressbar").first).to_be_visible()
    page.close()

    page = window.new_page()
    page.set_viewport_size({"width": 1280, "height": 720})
    visit(page, server.url)
    page.get_by_role("button", name="See the topics").click(timeout=PATIENCE * 1000)
    expect(page.get_by_role("link", name="Export")).to_be_in_viewport(ratio=1)
    expect(page.get_by_role("tree")).to_be_visible()

    server.stop()
    server.start()
    page.goto(f"{server.url}/topics")  # without the link: the browser is still let in
    page.set_viewport_size({"width": 1280, "height": 1400})  # a drag cannot scroll
    make_the_frame(page)
    other = window.new_page()
    visit(other, f"{server.url}/topics")
    open_page(page, "Review")
    code_the_queue(page, other)

    open_page(page, "Results")
    open_tab(page, "Tables")
    expect(page.locator(".crosstab th[scope=row]").last).to_have_text("Other")
    open_page(page, "Export")
    given, coded = rows(datasets.SAMPLE.read_bytes()), rows(download(page, "Download CSV"))
    assert [row["id"] for row in coded] == [row["id"] for row in given]
    assert {row["status"] for row in coded} <= {"coded", "non-answer", "blank"}
    coding = views.of_run(1).coding
    for name in ("Both <b>", "From the other tab", "Other"):
        topic = coding.named(name)
        under = [str(topic.id) in row["topic_ids"].split("|") for row in coded]
        assert any(under) and under == list(coding.members @ (coding.ids == topic.id) > 0)
    names = {str(topic.id): topic.name for topic in coding.topics}
    assert all(row["topic_name"] == names[row["topic"]] for row in coded if row["topic_ids"])
