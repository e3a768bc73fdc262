"""On a laptop's screen a click's result is in view."""

import csv
import io
import re
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect

from pith import exports
from pith.workspace.coding import runs, views
from tests.browser.driving import download, enter, open_page, press, select, visit
from tests.browser.test_charts import chart_named, click, open_tab
from tests.generated import AWKWARD_COLUMN, fit
from tests.probing import BRIEF


@pytest.fixture
def view(explored, page, monkeypatch):
    monkeypatch.setenv("PITH_HOME", str(explored.home))
    page.set_viewport_size({"width": 1280, "height": 720})
    return views.of_run(explored.runs["crntm-gd"])


def test_a_search_stays_off_the_address_and_back_finds_it(explored, view, page):
    addresses = []
    page.on("framenavigated", lambda frame: addresses.append(frame.url))
    visit(page, f"{explored.url}/review?run={view.run_id}")
    enter(page, "Search", "melon")
    listed = list(csv.DictReader(io.StringIO(download(page, "CSV").decode("utf-8-sig"))))
    expect(page.locator(".pith-review .text").first).to_have_text(listed[0]["Answer"])
    expect(page.locator(".pith-review .answer").first).to_be_in_viewport(ratio=1)

    press(page, "Make this a topic")
    expect(page.get_by_role("textbox", name="Keywords")).to_have_value("*melon*")
    expect(page.get_by_role("button", name="Add the topic")).to_be_in_viewport(ratio=1)
    page.go_back()
    expect(page.get_by_role("textbox", name="Search")).to_have_value("melon")
    open_page(page, "Export")
    open_page(page, "Review")
    expect(page.get_by_role("textbox", name="Search")).to_have_value("")
    named = {name for url in addresses for name in parse_qs(urlsplit(url).query)}
    assert named - {"coding", "topic"} == {"run", "show"}  # those two come and go
    assert not any("melon" in url for url in addresses)


def test_no_page_is_wider_than_a_phone(explored, view, page):
    visit(page, f"{explored.url}/results?run={view.run_id}&result=Tables")
    for title in ("Results", "Data", "Topics", "Review", "Export", "Map", "Controller"):
        if title != "Results":
            page.set_viewport_size({"width": 1280, "height": 720})
            open_page(page, title)
        page.set_viewport_size({"width": 390, "height": 720})
        main = page.get_by_test_id("stMain")
        page.wait_for_function("main => main.clientWidth > 370", arg=main.element_handle())
        page.wait_for_function("m => m.scrollWidth == m.clientWidth", arg=main.element_handle())


def test_a_cells_texts_come_into_view_and_a_pager_shows_every_page(explored, view, page):
    many = fit(explored.survey, AWKWARD_COLUMN, model="lda", topics=13, settings=BRIEF).run_id
    visit(page, f"{explored.url}/results?run={many}&result=Over time")
    expect(page.get_by_test_id("stPagination")).to_have_text(re.compile(r"^\D*1\D*2\D*3\D*$"))
    open_tab(page, "By group")
    select(page, "Question", f"Run {view.run_id} ·")
    runs.delete(many)
    click(chart_named(page, "topics-by-group"), 1)
    expect(page.locator(".pith-heading")).to_be_in_viewport(ratio=1)


def test_the_report_stacks_no_shares_and_its_table_is_legible_on_a_phone(view, page, tmp_path):
    (path,) = exports.to_folder(view, tmp_path, "html")
    page.set_viewport_size({"width": 360, "height": 720})
    page.goto(path.as_uri())
    trend = page.locator("#trends .js-plotly-plot")
    page.locator("#trends figure").scroll_into_view_if_needed()
    assert trend.evaluate("plot => plot._fullData.every(trace => trace.type == 'scatter')")
    table = page.locator("#groups figure").first
    table.scroll_into_view_if_needed()
    assert table.locator("th, td").count() > 30
    assert table.locator("th, td").evaluate_all(
        "all => all.every(c => c.scrollWidth <= c.clientWidth)"
    )
    assert page.evaluate("document.documentElement.scrollWidth") == 360
