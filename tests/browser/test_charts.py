"""Charts and the report as Plotly draws them, under a real mouse. tests/pages has their figures."""

import csv
import io
import re
from pathlib import Path

import pytest
from click.testing import CliRunner
from playwright.sync_api import Error, expect

from pith.cli import cli
from pith.engine.codebook import edits
from pith.workspace.coding import codebooks, views
from tests.browser.driving import download, open_page, settle, visit
from tests.generated import AWKWARD, AWKWARD_COLUMN, TEXT_COLUMN, fit

FAMILIES = ["crntm-gd", "nstcsg", "lda"]


def rows_of(data):
    return list(csv.DictReader(io.StringIO(data.decode("utf-8-sig"))))


def data_of(chart):
    with chart.page.expect_download() as pending:
        chart.get_by_text("CSV", exact=True).filter(visible=True).first.click()
    return rows_of(Path(pending.value.path()).read_bytes())


def chart_named(page, name):
    return page.locator(f'[class*="st-key-chart-{name}"]')


def point_at(chart, number=0):
    """Hover over a bar, cell or point. Returns what the hover says."""
    point, tip = chart.locator(".cartesianlayer .point").nth(number), chart.locator(".hovertext")
    point.scroll_into_view_if_needed()
    point.hover(force=True)
    expect(tip).to_be_visible()
    return " ".join(tip.locator("tspan.line").all_text_contents()) or tip.text_content()


def click(chart, number=0):
    said = point_at(chart, number)
    chart.page.mouse.down()
    chart.page.mouse.up()
    return said


def expect_texts(page, title, count):
    heading = page.get_by_role("heading").filter(has_text=title)
    expect(heading).to_contain_text(re.compile(f" · {count} answers?$"))


def open_tab(page, name):
    page.get_by_role("tab", name=name).click()
    settle(page)


@pytest.fixture(scope="module")
def awkward(explored, tmp_path_factory):
    """A run of this module's own, with markup in every name that can hold it."""
    lines = list(csv.reader(explored.survey.open(encoding="utf-8", newline="")))
    lines[0] = ["id", *(f"{n} {AWKWARD_COLUMN}" for n in ("date", "region", "rating")), "theme"]
    lines[0].append(TEXT_COLUMN)
    path = tmp_path_factory.mktemp("awkward") / "<b>**x**.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(lines)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PITH_HOME", str(explored.home))
        run = fit(path).run_id
        for topic, name in enumerate([*AWKWARD, "</script><img src=x>"], 1):
            codebooks.commit(views.of_run(run).codebook, [edits.Rename(topic, name)])
    return run


def test_markup_appears_as_typed_and_each_kind_of_mark_takes_a_click(explored, awkward, page):
    def names_on(chart, axis):
        expect(chart.locator(f".{axis}tick").first).to_be_visible()
        return " ".join(chart.locator(f".{axis}tick").all_text_contents())

    visit(page, f"{explored.url}/results?run={awkward}&result=Over time")
    legend = chart_named(page, "topics-by-month").locator(".legendtext")
    expect(legend).to_have_count(5)
    assert set(AWKWARD) < set(legend.all_text_contents())
    chart = chart_named(page, "topic-")
    months = data_of(chart)
    fullest = max(range(len(months)), key=lambda month: float(months[month]["share"]))
    click(chart, fullest)
    expect_texts(page, months[fullest]["period"], months[fullest]["count"])

    open_tab(page, "By group")
    chart = chart_named(page, "topics-by-group")
    assert all(name in names_on(chart, axis) for name in AWKWARD for axis in "xy")
    title, count = re.match(r"(.*?) (\d+) of \d+ answers", click(chart, 1)).groups()
    assert f"region {AWKWARD_COLUMN}: " in title
    expect_texts(page, title, count)

    open_tab(page, "Means")
    chart = chart_named(page, "means-by-topic")
    expect(chart.locator(".gtitle")).to_contain_text(AWKWARD_COLUMN)
    lowest = min((row for row in data_of(chart) if row["mean"]), key=lambda r: float(r["mean"]))
    assert f"Mean rating {AWKWARD_COLUMN}" in click(chart)
    expect_texts(page, lowest["name"], lowest["with_number"])

    open_page(page, "Controller")
    assert all(name in names_on(chart_named(page, "gates-heatmap"), "x") for name in AWKWARD)
    open_page(page, "Compare")
    open_tab(page, "Matching topics")
    assert all(name in names_on(chart_named(page, "matching-topics"), "y") for name in AWKWARD)
    expect(page.get_by_test_id("stMain").locator("img")).to_have_count(0)


def read_offline(window, path):
    """Open a report. Returns the page, and a list that collects its faults and requests."""
    page, trouble = window.new_page(), []
    window.set_offline(True)
    page.on("request", lambda sent: sent.url == path.as_uri() or trouble.append(sent.url))
    page.on("console", lambda message: message.type == "error" and trouble.append(message.text))
    page.on("pageerror", trouble.append)
    page.goto(path.as_uri())
    return page, trouble


@pytest.mark.parametrize("model", FAMILIES)
def test_the_report_reads_offline(explored, window, model, tmp_path, monkeypatch):
    monkeypatch.setenv("PITH_HOME", str(explored.home))
    run = explored.runs[model]
    done = CliRunner().invoke(cli, ["export", str(run), "--format", "html", "--out", str(tmp_path)])
    assert done.exit_code == 0, done.output
    page, trouble = read_offline(window, tmp_path / "report.html")
    coding = views.of_run(run).coding
    largest = coding.topics[coding.ranking[0]]
    expect(page.locator("h1")).to_contain_text(AWKWARD_COLUMN)
    shares = page.locator("#shares figure")
    left = [int(coding.uncoded.sum())] * bool(coding.uncoded.any())
    assert [int(row["count"]) for row in data_of(shares)] == coding.sizes.tolist() + left
    assert largest.name in click(shares)
    expect(page.locator("article:target h3")).to_have_text(largest.name)
    expect(page.locator("article:target blockquote").first).to_be_in_viewport()
    page.locator("article:target details").evaluate("details => details.open = true")
    assert " answers" in point_at(page.locator("article:target figure"), 3)
    expect(page.locator("figure:not(:has(a[download]))")).to_have_count(0)
    assert not trouble


def test_the_downloaded_report_keeps_markup_as_text(explored, awkward, window, page, tmp_path):
    visit(page, f"{explored.url}/export?run={awkward}")
    path = tmp_path / "report.html"
    path.write_bytes(download(page, "Download report"))
    page, trouble = read_offline(window, path)
    names = {*AWKWARD, "</script><img src=x>"}
    assert set(page.locator("article h3").all_text_contents()) == names
    page.locator("#shares figure").scroll_into_view_if_needed()
    expect(page.locator("#shares .ytick")).to_have_count(5)
    assert set(page.locator("#shares .ytick").all_text_contents()) == names
    headers = page.locator("#groups .crosstab").first.locator("thead :is(th[colspan], div)")
    assert set(headers.all_text_contents()) == {f"region {AWKWARD_COLUMN}", "Total", *AWKWARD}
    expect(page.locator("img, b")).to_have_count(0)
    assert not trouble
    with pytest.raises(Error, match="Content Security Policy"):
        page.add_script_tag(content="document.title = 'changed'")
