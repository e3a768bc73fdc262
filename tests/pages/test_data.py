"""The Data page shows what was detected, and each thing can be changed."""

import re

import numpy as np

from pith.engine.training.recipe import Recipe
from pith.jobs import queue
from pith.workspace.coding import codebooks, runs, views
from pith.workspace.data import datasets
from pith.workspace.review import reviews
from tests.engine.text.test_boilerplate import TEXTS
from tests.pages.driving import Tab
from tests.workspace.test_invariants import as_csv

REPORTS = [
    "Die Straße am Bahnhof ist größtenteils beschädigt",
    "Seit Wochen liegt hier überall Müll herum",
    "Die Laterne vor der Schule leuchtet nicht mehr",
    "Auf dem Spielplatz fehlt eine Schaukel",
    "Ein Fahrrad ohne Räder versperrt den Gehweg",
    "Der Brunnen am Markt läuft ständig über",
]
LINES = [
    "Umfrage 2024;",
    "Datum;Kommentar",
    *(f"0{n}/03/2024;{text} (Quelle: Formular {n})" for n, text in enumerate(REPORTS, start=1)),
    "![a](b);Nachts ist es hier viel zu laut",
]


def test_a_file_without_words_is_refused(tmp_path):
    (tmp_path / "numbers.csv").write_text("id,score\n1,5\n2,7\n")
    tab = Tab("data")
    tab.upload("CSV", tmp_path / "numbers.csv")
    assert "No column of this file holds words" in tab.says()
    assert datasets.listed() == []


def test_a_german_spreadsheet_s_file_is_described_and_can_be_read_otherwise(tmp_path):
    path = tmp_path / "umfrage.csv"
    path.write_bytes("\r\n".join(LINES).encode("cp1252"))
    tab = Tab("data")
    tab.upload("CSV", path)
    for fact in ("7 of 7 rows", "Encoding: cp1252", "Separator: semicolon", "1 title row skipped"):
        assert fact in tab.says()
    assert '1 unreadable date, such as "![a](b)"' in tab.says()
    assert "![a](b)" not in tab.info[0].value  # or Markdown would make an image of it
    assert tab.find("Language", "selectbox").placeholder == "Detected: German"

    tab.press("Month first")
    assert "Dates: month first" in tab.says()
    assert "which comes first" not in tab.says()

    tab.select("Encoding", "mac-roman")
    tab.press("Read it this way")
    assert "Encoding: mac-roman" in tab.says()
    assert "Dates: month first" in tab.says()
    assert [dataset.options.encoding for dataset in datasets.listed()] == ["mac-roman"]

    tab.select("Language", "Dutch")
    tab.toggle("Ignore “(Quelle: …)”, repeated in 6 rows")
    tab.open("settings")
    assert tab.find("Quelle", "checkbox").value
    assert tab.chosen("Language") == "Dutch"


def test_what_is_left_out_is_said_and_can_be_put_back():
    endings = ("Regards,<br>Ann", "Sent from my iPhone")
    mails = [f"<p>{text}</p><p>{endings[n % 2]}</p>" for n, text in enumerate(TEXTS)]
    rows = [["Store", "Text"], *([n % 3, text] for n, text in enumerate([*mails, "-99", "UNK"]))]
    dataset = datasets.add(datasets.read(as_csv(rows), "mails.csv"))
    tab = Tab("data", dataset=dataset.id)
    assert "Markup is taken out of 60 rows" in tab.says()
    assert tab.find("Sent from my iPhone", "checkbox").value
    tab.toggle("Ignore quoted replies, greetings and signatures, in 30 rows")
    tab.unselect("Taken as missing", "UNK")
    tab.select("Treat it as", "category")
    tab.press("Change its kind")
    assert datasets.get(dataset.id).columns[0].kind == "category"
    tab.press("Find topics")
    asked = Recipe.from_json(queue.listed()[0].request["recipe"]).preprocessing
    assert (asked.mail, asked.ignore) == (False, ("Sent from my iPhone",))
    assert (asked.is_missing("-99"), asked.is_missing("UNK")) == (True, False)


def test_five_steps_come_first_and_each_question_says_what_is_next(trained):
    tab = Tab("data")
    steps = ["Data", "Topics", "Review", "Results", "Export"]
    assert tab.listed_pages[:9] == [*steps, "Map", "Sparsity", "Controller", "Compare"]
    tab.press("See the topics")
    tab.step("tree", kind="delete", topics=[1])
    view = views.of_run(1)
    left = int(view.coding.uncoded.sum())
    for page in steps:
        tab.open(page.lower())
        assert not re.search("(?i)cut-off|strength|encoder|uncertain", tab.says())
    tab.open("data")
    assert "Drafted: 4 topics" in tab.says() and "Not checked" in tab.says()
    assert f"coded · {left} left" in tab.get("progress")[0].proto.text
    tab.press(f"Code the {left} left")
    assert tab.component("review-screen")["isQueue"]
    codebooks.commit(view.codebook, reviews.remainder(view, np.flatnonzero(view.coding.uncoded)))
    tab.open("data")
    tab.press("Check the coding")
    assert tab.find("Draw them at random", "button")


def test_the_chosen_file_holds_on_every_page_also_without_topics(trained, new_file):
    tab = Tab("data", dataset=new_file(1).id)
    tab.open("results")
    assert (tab.chosen("File"), "no topics yet" in tab.says()) == ("texts-1.csv", True)
    tab.select("File", "survey.csv")
    tab.open("data")
    assert "survey.csv · 120 rows" in tab.says()


def test_a_run_without_a_file_can_be_deleted(trained):
    datasets.delete(views.of_run(1).dataset_id)
    tab = Tab("data", run=1)
    assert "Run 1 ·" in tab.says(tab.main)
    tab.send(tab.button("delete-run--1"), trigger_value=True)
    tab.press("Delete for good")
    assert "Deleted run 1" in tab.toast[0].value
    assert runs.listed() == []
