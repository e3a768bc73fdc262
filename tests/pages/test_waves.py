"""The whole job on a small survey: first result, edits, a second tab, the next wave, sharing."""

import csv
import random
import re

from pith.jobs import queue
from pith.workspace.coding import views
from pith.workspace.home import database
from tests.pages.driving import Tab, rows_of
from tests.probing import work_off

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
        chance.choice(FRAMES).format(chance.choice(phrases))
        for phrases in THEMES.values()
        for _ in range(20)
    ]
    texts += ["webinars, booths", "newsletters and webinars", "webinars, stickers", "n/a", *extra]
    with path.open("w", newline="") as file:
        rows = [(n, text) for n, text in enumerate(texts)]
        csv.writer(file).writerows(row[:: 1 if seed else -1] for row in [("id", QUESTION), *rows])
    return path


def names():
    return [topic.name for topic in views.of_run(1).coding.topics]


def test_from_a_survey_to_its_next_wave(tmp_path):
    tab = Tab("data")
    tab.upload("CSV", write_wave(tmp_path / "first.csv", 0))
    tab.press("Choose settings first")
    tab.enter("Categories, one a line", "Webinars\nBooths\nNewsletter")
    tab.toggle("Find further topics beside these")
    tab.press("Find topics")
    work_off()
    tab.wait()
    tab.press("See the topics")
    assert names() == ["Webinars", "Booths", "Newsletter"]
    work_off(queue.SENTIMENT_QUEUE)

    tab.open("codebook")
    other = Tab("codebook", **tab.query_params)
    for each, name in ((tab, "Online **talks**"), (other, "Lost")):
        each.press("Rename")
        each.fill("Name", name)
    tab.press("Save")
    assert not tab.dialog
    other.press("Save")
    assert "changed in another tab" in other.says()

    tab.select("Topic", "Booths")
    tab.press("Keywords")
    tab.enter("Never this topic", "bigger")
    assert re.search(r"\d texts? would leave", tab.says(tab.dialog))
    tab.enter("Never this topic", "")
    tab.enter("Always this topic", "stall*")
    tab.press("Save the keywords")
    assert not tab.dialog
    assert views.of_run(1).coding.topics[1].always == ("stall*",)
    tab.press("Split")
    tab.press("Split it")
    assert "4 topics ·" in tab.says()
    tab.press("Undo")
    tab.select("Section", "Add a topic")
    tab.enter("Keywords", "sticker*")
    tab.enter("Name of the new topic", "Stickers")
    assert "1 text would count" in tab.says()
    tab.press("Add the topic")

    database().caches.clear()  # as a restart does
    assert names() == ["Online **talks**", "Booths", "Newsletter", "Stickers"]
    tab = Tab("waves")
    tab.upload("Upload the next file", write_wave(tmp_path / "second.csv", 1, NEW))
    tab.press("Code this file")
    work_off()
    tab.wait()
    assert "gave a reason (68), 5 uncertain" in tab.says()
    tab.enter("Name", "Food")
    tab.press("Add as a new topic")
    assert "gave a reason (68), 0 uncertain" in tab.says()

    assert "coding=2" in tab.find("Export this wave", "page_link").query_string
    assert Tab("export").chosen("File") == "second.csv"
    tab.open("export")
    ids = {row[QUESTION]: row["topic_ids"] for row in rows_of(tab.download("Download CSV"))}
    assert (ids["webinars, booths"], ids["webinars, stickers"], ids["n/a"]) == ("1|2", "1|6", "")
    assert {ids[text] for text in NEW} == {"7"}

    tab.select("File", "first.csv")
    tab.open("codebook")
    assert tab.chosen("File") == "first.csv"
    tab.select("Section", "Save or delete")
    (tmp_path / "book.pith").write_bytes(tab.download("Download the codebook"))
    tab.open("waves")
    tab.upload(".pith file", tmp_path / "book.pith")
    assert (tab.title[0].value, tab.query_params["run"]) == ("Next wave", "2")
