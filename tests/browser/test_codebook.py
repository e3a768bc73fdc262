"""The whole job on a small survey: first result, edits, a second tab, the next wave, sharing."""

import csv
import io
import random
import re

from playwright.sync_api import expect

from pith.workspace.coding import views
from tests.browser.driving import (
    PATIENCE,
    download,
    enter,
    open_page,
    press,
    select,
    settle,
    upload,
    visit,
)

QUESTION = "What could we do better?"
THEMES = {
    "webinar": ["webinars", "more webinars", "an online webinar", "webinar recordings"],
    "booth": ["booths", "a project booth", "a bigger booth", "booth staff"],
    "newsletter": ["a newsletter", "newsletter mentions", "the monthly newsletter", "newsletters"],
}
FRAMES = ["{}", "{} please", "{} would help", "we want {}", "I would love {}"]
NEW = [
    "vegan lunch",
    "vegan food at lunch",
    "vegan meals",
    "vegan lunch options",
    "a vegan lunch menu",
]


def write_wave(path, seed, extra=()):
    chance = random.Random(seed)
    texts = [
        chance.choice(FRAMES).format(chance.choice(own))
        for own in THEMES.values()
        for _ in range(20)
    ]
    texts += ["webinars, booths", "newsletters and webinars", "webinars, stickers", "n/a", *extra]
    with path.open("w", newline="") as file:
        rows = [(n, text) for n, text in enumerate(texts)]
        csv.writer(file).writerows(row[:: 1 if seed else -1] for row in [("id", QUESTION), *rows])
    return path


def section(page, name):
    page.get_by_test_id("stButtonGroup").get_by_text(name, exact=True).click()
    settle(page)


def rename(page, name):
    enter(page, "Name", name)
    expect(page.get_by_role("dialog")).to_have_count(0)


def names():
    return [topic.name for topic in views.of_run(1).coding.topics]


def test_from_a_survey_to_its_next_wave(window, server, tmp_path):
    page = window.new_page()
    visit(page, server.url)
    upload(page, write_wave(tmp_path / "first.csv", 0))
    press(page, "Choose settings first")
    page.get_by_text("Start from my categories").click()
    page.get_by_role("textbox", name="Categories, one a line").fill("Webinars\nBooths\nNewsletter")
    page.keyboard.press("Control+Enter")
    page.get_by_text("Find further topics beside these").click()
    settle(page)
    press(page, "Find topics")
    page.get_by_role("button", name="See the topics").click(timeout=PATIENCE * 1000)
    assert names() == ["Webinars", "Booths", "Newsletter"]

    open_page(page, "Codebook")
    other = window.new_page()
    visit(other, page.url)
    for tab in (page, other):
        press(tab, "Rename")
    rename(page, "Online **talks**")
    enter(other, "Name", "Lost")
    expect(other.get_by_text("changed in another tab")).to_be_visible()
    other.close()

    select(page, "Topic", "Booths")
    press(page, "Keywords")
    enter(page, "Never this topic", "bigger")
    expect(page.get_by_role("dialog")).to_contain_text(re.compile(r"\d texts? would leave"))
    enter(page, "Never this topic", "")
    enter(page, "Always this topic", "stall*")
    press(page, "Save the keywords")
    expect(page.get_by_role("dialog")).to_have_count(0)
    assert views.of_run(1).coding.topics[1].always == ("stall*",)
    press(page, "Split")
    page.get_by_role("button", name="Split it").click(timeout=PATIENCE * 1000)
    expect(page.get_by_text("4 topics ·")).to_be_visible()
    press(page, "Undo")
    section(page, "Add a topic")
    enter(page, "Keywords", "sticker*")
    enter(page, "Name of the new topic", "Stickers")
    expect(page.get_by_text("1 text would count")).to_be_visible()
    press(page, "Add the topic")

    server.stop()
    server.start()
    assert names() == ["Online **talks**", "Booths", "Newsletter", "Stickers"]
    page.goto(f"{server.url}/waves")  # without the link: the browser is still let in
    upload(page, write_wave(tmp_path / "second.csv", 1, NEW))
    press(page, "Code this file")
    expect(page.get_by_text("gave a reason (68), 5 uncertain")).to_be_visible(
        timeout=PATIENCE * 1000
    )
    page.get_by_role("textbox", name="Name").first.wait_for(timeout=PATIENCE * 1000)
    enter(page, "Name", "Food")
    press(page, "Add as a new topic")
    expect(page.get_by_text("gave a reason (68), 0 uncertain")).to_be_visible()

    expect(page.get_by_role("link", name="Export this wave")).to_have_attribute(
        "href", re.compile("coding=2")
    )
    other = window.new_page()
    visit(other, f"{server.url}/export")
    expect(other.get_by_role("combobox", name="File")).to_have_value("second.csv")
    other.close()
    open_page(page, "Export")
    exported = download(page, "Download CSV").decode("utf-8-sig")
    ids = {row[QUESTION]: row["topic_ids"] for row in csv.DictReader(io.StringIO(exported))}
    assert (ids["webinars, booths"], ids["webinars, stickers"], ids["n/a"]) == ("1|2", "1|6", "")
    assert {ids[text] for text in NEW} == {"7"}

    select(page, "File", "first.csv")
    open_page(page, "Codebook")
    expect(page.get_by_role("combobox", name="File")).to_have_value("first.csv")
    section(page, "Save or delete")
    (tmp_path / "book.pith").write_bytes(download(page, "Download the codebook"))
    open_page(page, "Next wave")
    page.get_by_text("Import a codebook").click()
    page.locator("input[type=file]").last.set_input_files(tmp_path / "book.pith")
    page.wait_for_url("**/waves?run=2*")
