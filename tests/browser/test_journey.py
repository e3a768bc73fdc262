"""The main job: upload, train, leave, come back, restart, download."""

import csv
import io

import pytest
from playwright.sync_api import expect

from pith.workspace.coding import views
from pith.workspace.data import datasets
from tests.browser.driving import (
    PATIENCE,
    Server,
    download,
    enter,
    open_page,
    press,
    settle,
    upload,
    visit,
)


def rows(data):
    return list(csv.DictReader(io.StringIO(data.decode("utf-8-sig"), newline="")))


@pytest.fixture
def server(home):
    with Server(home, PITH_SPARE_SECONDS="600") as running:
        yield running


def test_from_a_file_to_its_codes(window, server):
    page = window.new_page()
    visit(page, server.url)
    expect(page.get_by_role("button", name="Try the sample")).to_be_visible()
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
    page.goto(f"{server.url}/topics")  # without the link: the browser is still let in
    expect(page.get_by_text(largest).filter(visible=True).first).to_be_visible()
    settle(page)
    typed = "The driver turned up three hours late."
    enter(page, "sentence", typed)
    expect(page.get_by_text("onfidence").filter(visible=True).first).to_be_visible(timeout=60_000)

    open_page(page, "Export")
    given, coded = rows(datasets.SAMPLE.read_bytes()), rows(download(page, "Download CSV"))
    assert [row["id"] for row in coded] == [row["id"] for row in given]
    assert sum(row["status"] == "coded" for row in coded) > 0.8 * len(given)
    assert largest in {row["topic_name"] for row in coded}
