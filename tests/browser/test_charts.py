"""Trends, sparsity, the controller, comparing runs and the report, in a real browser."""

import csv
import io
import re
from pathlib import Path

import pytest
from click.testing import CliRunner
from playwright.sync_api import Error, expect

from pith.cli import cli
from pith.engine.codebook import edits
from pith.jobs import queue
from pith.workspace.coding import codebooks, views
from tests.browser.driving import download, enter, open_page, settle, visit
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
    expect(heading).to_contain_text(re.compile(f" · {count} texts?$"))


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
            codebooks.edit(views.of_run(run).codebook, edits.Rename(topic, name))
    return run


def test_every_trend_leads_to_the_texts_that_its_data_counts(explored, page):
    visit(page, f"{explored.url}/trends?run={explored.runs['crntm-gd']}&topic=1")
    expect(page.get_by_text(re.compile(r"23 months · Base: 298 answers"))).to_be_visible()
    chart = chart_named(page, "topic-1-by-month")
    months = data_of(chart)
    fullest = max(range(len(months)), key=lambda month: float(months[month]["share"]))
    assert [row["count_a_year_earlier"] for row in months[12:]] == [r["count"] for r in months[:11]]
    click(chart, fullest)
    expect_texts(page, months[fullest]["period"], months[fullest]["count"])

    open_tab(page, "By group")
    chart = chart_named(page, "topics-by-group")
    title, count = re.match(r"(.*?) (\d+) of \d+ answers", click(chart, 1)).groups()
    expect_texts(page, title, count)
    assert (title, count) in [
        (f"{r['name']} · region: {r['group']}", r["count"]) for r in data_of(chart)
    ]

    open_tab(page, "Mean of a number")
    chart = chart_named(page, "means-by-topic")
    lowest = min((row for row in data_of(chart) if row["mean"]), key=lambda r: float(r["mean"]))
    click(chart)
    expect_texts(page, lowest["name"], lowest["with_number"])


@pytest.mark.parametrize("model", FAMILIES)
def test_every_chart_of_a_model_leads_to_the_texts_that_its_data_counts(explored, page, model):
    visit(page, f"{explored.url}/sparsity?run={explored.runs[model]}")
    chart = chart_named(page, "topics-per-text")
    bars = data_of(chart)
    tallest = max(range(len(bars)), key=lambda bar: int(bars[bar]["texts"]))
    click(chart, tallest)
    expect_texts(page, f"Answers with {bars[tallest]['topics']}", bars[tallest]["texts"])
    assert set(FAMILIES) <= {row["model"] for row in data_of(chart_named(page, "word-sparsity"))}

    open_page(page, "Controller")
    if model == "crntm-gd":
        expect(page.get_by_text("A random 240 of 298 answers")).to_be_visible()
    else:
        expect(page.get_by_text("has no controller")).to_be_visible()
        expect(page.get_by_role("button", name="Train CRNTM")).to_be_visible()


def test_runs_of_every_family_are_compared(explored, page):
    visit(page, f"{explored.url}/compare?run={explored.runs['nstcsg']}")
    expect(page.get_by_test_id("stDataFrame")).to_contain_text("not enough data")
    assert set(map(str, explored.runs.values())) <= {
        r["run"] for r in data_of(chart_named(page, "loss"))
    }
    open_tab(page, "Matching topics")
    title = click(chart_named(page, "matching-topics")).partition(" Overlap")[0]
    expect_texts(page, title, r"[1-9]\d*")


def test_a_gate_leads_to_its_text_and_its_product(explored, page):
    visit(page, f"{explored.url}/controller?run={explored.runs['crntm-gmd']}")
    sample = {row["text"]: row for row in data_of(chart_named(page, "gates-heatmap"))}
    text = re.match(r"(.*) [^:]+: gate", click(chart_named(page, "gates-heatmap"), 42))[1]
    marked = page.locator(".pith-explained")
    expect(marked).to_contain_text(" ".join(text.split()[:3]))
    settle(page)
    shown = sample[marked.inner_text()]
    for number, row in enumerate(data_of(chart_named(page, "gates-of-one-text")), 1):
        assert row["lambda"] == shown[f"{number}: {row['name']}"]
        product = float(row["theta_prime"]) * float(row["lambda"])
        assert float(row["product"]) == pytest.approx(product, rel=1e-4)
    enter(page, "Or type a text", "mouldy <b>bananas</b> apples, rude agent manager")
    expect(marked).to_have_text("mouldy <b>bananas</b> apples, rude agent manager")
    expect(page.locator(".pith-reason")).to_have_count(2)
    expect(page.locator(".pith-reason", has_text=re.compile("opened by.*rude"))).to_have_count(1)
    chart = chart_named(page, "gate-openings")
    most = max(data_of(chart), key=lambda row: int(row["open"]))
    click(chart)
    expect_texts(page, most["name"], most["open"])


def test_markup_appears_as_typed(explored, awkward, page):
    def names_on(chart, axis):
        expect(chart.locator(f".{axis}tick").first).to_be_visible()
        return " ".join(chart.locator(f".{axis}tick").all_text_contents())

    visit(page, f"{explored.url}/trends?run={awkward}")
    legend = chart_named(page, "topics-by-month").locator(".legendtext")
    expect(legend).to_have_count(5)
    assert set(AWKWARD) < set(legend.all_text_contents())

    open_tab(page, "By group")
    chart = chart_named(page, "topics-by-group")
    assert all(name in names_on(chart, axis) for name in AWKWARD for axis in "xy")
    title = re.match(r"(.*?) \d+ of \d+ answers", click(chart))[1]
    assert f"region {AWKWARD_COLUMN}: " in title
    expect_texts(page, title, r"\d+")

    open_tab(page, "Mean of a number")
    chart = chart_named(page, "means-by-topic")
    expect(chart.locator(".gtitle")).to_contain_text(AWKWARD_COLUMN)
    assert f"Mean rating {AWKWARD_COLUMN}" in point_at(chart)

    open_page(page, "Controller")
    assert all(name in names_on(chart_named(page, "gates-heatmap"), "x") for name in AWKWARD)
    open_page(page, "Compare runs")
    open_tab(page, "Matching topics")
    assert all(name in names_on(chart_named(page, "matching-topics"), "y") for name in AWKWARD)
    expect(page.get_by_test_id("stMain").locator("img")).to_have_count(0)


def test_one_action_queues_several_runs(explored, page, monkeypatch):
    monkeypatch.setenv("PITH_HOME", str(explored.home))
    before = {job.id for job in queue.listed()}
    visit(page, f"{explored.url}/compare?run={explored.runs['lda']}&show=Train+several")
    for label, option in (("Models", "STC"), ("Numbers of topics", "10")):
        page.get_by_role("combobox", name=label).click()
        page.get_by_role("option", name=option, exact=True).click()
        page.keyboard.press("Escape")
        settle(page)
    page.get_by_role("button", name="Queue 4 runs").click()
    expect(page.get_by_text("Queued 4 runs")).to_be_visible()
    queued = [job for job in queue.listed() if job.id not in before]
    for job in queued:
        queue.cancel(job.id)
    recipes = [job.request["recipe"] for job in queued]
    assert {(r["model"], r["topics"], r["encoder"]) for r in recipes} == {
        (model, topics, "corpus") for model in ("lda", "stc") for topics in (5, 10)
    }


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
    assert [int(row["count"]) for row in data_of(shares)] == coding.sizes.tolist()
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
    expect(page.locator("#shares .ytick")).to_have_count(5)
    assert set(page.locator("#shares .ytick").all_text_contents()) == names
    headers = page.locator("#groups .crosstab").first.locator("thead :is(th[colspan], div)")
    assert set(headers.all_text_contents()) == {f"region {AWKWARD_COLUMN}", "Total", *AWKWARD}
    expect(page.locator("img, b")).to_have_count(0)
    assert not trouble
    with pytest.raises(Error, match="Content Security Policy"):
        page.add_script_tag(content="document.title = 'changed'")
