"""The main job: upload, train, leave, come back, restart, download."""

import csv
import io
import shutil
from collections import Counter

import pytest
from playwright.sync_api import expect

from pith.engine.encoders.files import MULTILINGUAL
from pith.jobs import queue
from pith.workspace.coding import views
from pith.workspace.data import datasets
from tests.browser.driving import PATIENCE, Server, download, enter, open_page, press, upload, visit
from tests.probing import until


def rows(data):
    return list(csv.DictReader(io.StringIO(data.decode("utf-8-sig"), newline="")))


@pytest.fixture
def server(home):
    with Server(home, PITH_SPARE_SECONDS="600") as running:
        yield running


def test_from_a_file_to_its_codes(window, server, tmp_path):
    page = window.new_page()
    visit(page, server.url)
    expect(page.get_by_role("button", name="Try the sample")).to_be_visible()
    (tmp_path / "numbers.csv").write_text("id,score\n1,5\n2,7\n")
    upload(page, tmp_path / "numbers.csv")
    expect(page.get_by_text("No column of this file holds words")).to_be_visible()
    assert datasets.listed() == []

    visit(page, server.url)
    upload(page, datasets.SAMPLE)
    press(page, "Find topics")
    expect(page.get_by_role("progressbar").first).to_be_visible()
    page.close()

    page = window.new_page()
    visit(page, f"{server.url}/train")
    page.get_by_role("button", name="See the topics").click(timeout=PATIENCE * 1000)
    view = views.of_run(1)
    largest = view.coding.topics[view.coding.ranking[0]].name
    expect(page.get_by_text(largest).filter(visible=True).first).to_be_visible()

    server.stop()
    server.start()
    visit(page, f"{server.url}/topics")
    expect(page.get_by_text(largest).filter(visible=True).first).to_be_visible()
    typed = "The driver turned up three hours late."
    enter(page, "sentence", typed)
    expect(page.get_by_text("onfidence").filter(visible=True).first).to_be_visible(timeout=60_000)

    open_page(page, "Export")
    given, coded = rows(datasets.SAMPLE.read_bytes()), rows(download(page, "Download CSV"))
    assert [row["id"] for row in coded] == [row["id"] for row in given]
    assert sum(row["status"] == "coded" for row in coded) > 0.8 * len(given)
    assert largest in {row["topic_name"] for row in coded}


def test_a_german_file_from_an_empty_model_cache_to_its_map_and_export(
    page, home, shared, tmp_path
):
    path = shared / "field" / "konstanz-complaints.csv"
    with Server(home, HF_HUB_CACHE=str(tmp_path / "hub")) as server:
        visit(page, server.url)
        upload(page, path)
        press(page, "Find topics")
        (job,) = until(queue.listed)
        page.goto("about:blank")  # watching the progress would take a third of a core
        until(lambda: not queue.get(job.id).is_active, seconds=3 * PATIENCE, pause=1)
        visit(page, f"{server.url}/train")
        press(page, "See the topics")
        view = views.of_run(1)
        assert view.record.info.encoder == MULTILINGUAL
        expect(page.locator(".pith-quote").first).to_be_visible()
        open_page(page, "Map")
        expect(page.get_by_text("in a quick layout")).to_be_visible()
        expect(page.locator(".annotation-text").first).to_be_visible()
        open_page(page, "Export")
        coded = rows(download(page, "Download CSV"))
    shutil.rmtree(tmp_path / "hub")
    lights = Counter(row["topic"] for row in coded if "beleuchtung" in row["Kategorie"].lower())
    assert len(coded) == 3695
    assert lights.most_common(1)[0][1] > 0.6 * lights.total() > 100
