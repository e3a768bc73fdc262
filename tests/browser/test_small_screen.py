"""On a laptop's screen a click's result is in view, and the pages say what they show."""

import csv
import io
import re
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect

from pith import exports
from pith.workspace.coding import runs, views
from tests.browser.driving import download, enter, open_page, select, settle, visit
from tests.browser.test_charts import chart_named, click
from tests.generated import AWKWARD_COLUMN, fit


@pytest.fixture
def view(explored, page, monkeypatch):
    monkeypatch.setenv("PITH_HOME", str(explored.home))
    page.set_viewport_size({"width": 1280, "height": 720})
    return views.of_run(explored.runs["crntm-gd"])


def drawn(page, key, expression):
    plot = page.locator(f'[class*="st-key-{key}"] .js-plotly-plot').first
    return plot.evaluate(f"plot => Array.from(plot._fullData{expression})")


def test_texts_shows_a_clicks_result_and_back_finds_the_search(explored, view, page):
    addresses = []
    page.on("framenavigated", lambda frame: addresses.append(frame.url))
    visit(page, f"{explored.url}/texts?run={view.run_id}")
    select(page, "Other columns", "rating")
    page.keyboard.press("Escape")
    enter(page, "Search", "melon")
    listed = list(csv.DictReader(io.StringIO(download(page, "CSV").decode("utf-8-sig"))))
    ratings = view.cells.column(3).to_pylist()
    assert [row["rating"] for row in listed] == [ratings[int(row["Row"]) - 1] for row in listed]

    page.get_by_role("checkbox", name="Tick row").first.check()
    expect(page.get_by_role("button", name="Move here")).to_be_in_viewport(ratio=1)
    page.locator(".pith-list .text").first.click()
    expect(page.locator(".pith-explained")).to_be_in_viewport(ratio=1)

    page.get_by_role("link", name="Make this a topic").click()
    expect(page.get_by_role("textbox", name="Keywords")).to_have_value("*melon*")
    settle(page)
    page.go_back()
    expect(page.get_by_role("textbox", name="Search")).to_have_value("melon")
    select(page, "rating", "3")
    page.keyboard.press("Escape")
    open_page(page, "Codebook")
    open_page(page, "Texts")
    expect(page.get_by_role("textbox", name="Search")).to_have_value("")
    named = {name for own in addresses for name in parse_qs(urlsplit(own).query)}
    assert named - {"coding", "topic"} == {"run", "section", "typed"}  # those two come and go
    assert not any("melon" in own for own in addresses)


def test_a_cells_texts_come_into_view_and_a_pager_shows_every_page(explored, view, page):
    visit(page, f"{explored.url}/trends?run={view.run_id}&by=By+group")
    click(chart_named(page, "topics-by-group"), 1)
    expect(page.locator(".pith-heading")).to_be_in_viewport(ratio=1)

    many = fit(explored.survey, AWKWARD_COLUMN, model="lda", topics=13).run_id
    visit(page, f"{explored.url}/trends?run={many}")
    runs.delete(many)
    expect(page.get_by_test_id("stPagination")).to_have_text(re.compile(r"^\D*1\D*2\D*3\D*$"))


def test_word_bars_are_as_long_as_their_numbers(explored, view, page):
    visit(page, f"{explored.url}/topics?run={view.run_id}")
    numbers = list(map(int, drawn(page, "bars-words", "[3].text")))
    lengths = drawn(page, "bars-words", "[1].x")
    assert lengths == pytest.approx([number / max(numbers) for number in numbers])


def test_focus_works_under_a_columns_colours_and_stays_with_its_run(explored, view, page):
    visit(page, f"{explored.url}/topics?run={view.run_id}")
    open_page(page, "Map")
    page.get_by_test_id("stMain").get_by_text("Texts", exact=True).click()
    select(page, "Colour by", "region")
    select(page, "Focus on", view.coding.topics[2].name)
    assert sum(map(bool, drawn(page, "map-of-texts", "[0].marker.color"))) == view.coding.sizes[2]
    select(page, "Question", f"Run {explored.runs['lda']} ·")
    expect(page.get_by_role("combobox", name="Focus on")).to_have_value("")
    expect(page).not_to_have_url(re.compile("topic="))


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
