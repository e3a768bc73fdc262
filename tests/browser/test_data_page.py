"""The Data page shows what was detected, and each thing can be changed."""

from playwright.sync_api import expect

from pith.engine.training.recipe import Recipe
from pith.jobs import queue
from pith.workspace.data import datasets
from tests.browser.driving import press, select, settle, upload, visit
from tests.engine.text.test_boilerplate import TEXTS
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


def test_a_german_spreadsheet_s_file_is_described_and_can_be_read_otherwise(page, server, tmp_path):
    path = tmp_path / "umfrage.csv"
    path.write_bytes("\r\n".join(LINES).encode("cp1252"))
    visit(page, server.url)
    upload(page, path)
    main = page.get_by_test_id("stMain")
    for fact in ("7 of 7 rows", "Encoding: cp1252", "Separator: semicolon", "1 title row skipped"):
        expect(main).to_contain_text(fact)
    expect(main).to_contain_text('1 unreadable date, such as "![a](b)"')
    language = page.get_by_role("combobox", name="Language")
    expect(language).to_have_attribute("placeholder", "Detected: German")

    press(page, "Month first")
    expect(main).to_contain_text("Dates: month first")
    expect(main).not_to_contain_text("which comes first")

    page.get_by_role("tab", name="Change how it is read").click()
    select(page, "Encoding", "mac-roman")
    press(page, "Read it this way")
    expect(main).to_contain_text("Encoding: mac-roman")
    expect(main).to_contain_text("Dates: month first")
    assert [dataset.options.encoding for dataset in datasets.listed()] == ["mac-roman"]

    select(page, "Language", "Dutch")
    page.get_by_text("Ignore “(Quelle: …)”, repeated in 6 rows").click()
    settle(page)
    press(page, "Choose settings first")
    expect(page.locator("h1").first).to_have_text("Train")
    expect(page.get_by_role("checkbox", name="Quelle")).to_be_checked()
    page.get_by_text("Language, stop words and non-answers").click()
    expect(language).to_have_value("Dutch")


def test_what_is_left_out_is_said_and_can_be_put_back(explored, page, tmp_path, monkeypatch):
    monkeypatch.setenv("PITH_HOME", str(explored.home))
    endings = ("Regards,<br>Ann", "Sent from my iPhone")
    mails = [f"<p>{text}</p><p>{endings[n % 2]}</p>" for n, text in enumerate(TEXTS)]
    rows = [["Store", "Text"], *([n % 3, text] for n, text in enumerate([*mails, "-99", "UNK"]))]
    dataset = datasets.add(datasets.read(as_csv(rows), "mails.csv"))
    visit(page, f"{explored.url}/?dataset={dataset.id}")
    expect(page.get_by_text("Markup is taken out of 60 rows")).to_be_visible()
    expect(page.get_by_role("checkbox", name="Sent from my iPhone")).to_be_checked()
    page.get_by_text("Ignore quoted replies, greetings and signatures, in 30 rows").click()
    settle(page)
    page.get_by_role("button", name="Remove UNK").click()
    settle(page)
    page.get_by_role("tab", name="Columns").click()
    select(page, "Treat it as", "category")
    press(page, "Change its kind")
    assert datasets.get(dataset.id).columns[0].kind == "category"
    press(page, "Find topics")
    asked = Recipe.from_json(queue.listed()[0].request["recipe"]).preprocessing
    datasets.delete(dataset.id)
    assert (asked.mail, asked.ignore) == (False, ("Sent from my iPhone",))
    assert (asked.is_missing("-99"), asked.is_missing("UNK")) == (True, False)
