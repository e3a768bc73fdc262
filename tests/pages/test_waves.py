"""The whole job on a small survey: first result, edits, a second tab, the next wave, sharing."""

import csv
import random
import re

from pith.jobs import learning, queue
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
    tab.enter("Your topics, one a line", "Events\n  Webinars\n  Booths\nNewsletter")
    tab.toggle("Find further topics beside these")
    tab.press("Find topics")
    work_off()
    tab.wait()
    tab.press("See the topics")
    assert names() == ["Webinars", "Booths", "Newsletter"]
    assert tab.component("tree")["lines"][0]["name"] == "Events"
    work_off(queue.SENTIMENT_QUEUE)

    tab.step("tree", kind="rename", line=1, name="Online **talks**")
    tab.step("tree", kind="open", line=2)
    tab.press("Keywords")
    tab.enter("Never this topic", "bigger")
    assert re.search(r"\d answers? would leave", tab.says(tab.dialog))
    tab.enter("Never this topic", "")
    tab.enter("Always this topic", "stall*")
    tab.press("Save the keywords")
    assert not tab.dialog
    assert views.of_run(1).coding.topics[1].always == ("stall*",)
    tab.press("Split")
    tab.press("Split it")
    assert len(names()) == 4 and tab.heading in names()[1:3]
    tab.press("Undo")
    tab.step("tree", kind="add", text="Stickers:sticker*")
    assert "1 answer would count" in tab.says()
    tab.press("Add the topic")

    database().caches.clear()  # as a restart does
    assert names() == ["Online **talks**", "Booths", "Newsletter", "Stickers"]
    tab = Tab("data", part="Next wave")
    tab.upload("Upload the next file", write_wave(tmp_path / "second.csv", 1, NEW))
    tab.press("Code this file")
    work_off()
    tab.wait()
    assert (tab.chosen("File"), tab.chosen("Wave")) == ("first.csv", "2 · second.csv")
    tab.press("Code the 5 left")
    shown = tab.component("review-screen")
    ((*answers,),) = (card["answers"] for card in shown["cards"])
    assert "vegan" in shown["cards"][0]["proposed"].lower()
    step = {"kind": "code", "rows": [answer["row"] for answer in answers], "topics": [["Food"]] * 5}
    tab.step("review-screen", screen=shown["screen"], revision=shown["revision"], **step)
    learning.wait(views.of_run(1))

    assert Tab("export").chosen("Wave") == "2 · second.csv"
    tab.open("export")
    ids = {row[QUESTION]: row["topic_ids"] for row in rows_of(tab.download("Download CSV"))}
    assert (ids["webinars, booths"], ids["webinars, stickers"], ids["n/a"]) == ("1|2", "1|6", "")
    assert {ids[text] for text in NEW} == {"7"}

    tab.select("Wave", "first.csv")
    tab.open("topics")
    tab.open("export")
    assert tab.chosen("Wave") == "1 · first.csv"
    (tmp_path / "book.pith").write_bytes(tab.download("Download the codebook"))
    tab.open("data", part="Next wave")
    tab.upload(".pith file", tmp_path / "book.pith")
    assert (tab.chosen("File"), tab.query_params["run"]) == ("Codebooks without a file", "2")
