"""How long the explorer's pages take to open and to answer a click, in a real browser.

    python -m benchmarks.explorer ../shared/corpora/banking77.csv --home /tmp/explorer

The file's texts are drawn with replacement up to --rows, and given a date, a region and a rating.
The run stays in --home, so a second call only measures and edits. Times run from the
click until the script has ended and its charts are drawn. Opening Data, which does little, shows
what Streamlit and the browser cost on their own.
"""

import argparse
import csv
import os
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import psutil
from playwright.sync_api import Locator, Page, sync_playwright

from tests.browser import driving

PAGES = ("Topics", "Review", "Results", "Map", "Sparsity", "Controller", "Compare")
REPEATS = 3
_WATCH = """() => {
    const app = document.querySelector('[data-testid=stApp]');
    const undrawn = () => [...document.querySelectorAll('[data-testid=stPlotlyChart]')]
        .some(chart => !chart.querySelector('.main-svg'));
    let began, ran;
    for (const kind of ['pointerup', 'keydown'])
        document.addEventListener(kind, () => { if (!ran) began = performance.now() }, true);
    const state = () => app.dataset.testScriptState;
    new MutationObserver(() => { ran ||= state() != 'notRunning' })
        .observe(app, {attributeFilter: ['data-test-script-state']});
    window.took = new Promise(done => {
        const look = () => ran && state() == 'notRunning' && !undrawn()
            ? done((performance.now() - began) / 1000) : setTimeout(look, 10);
        look();
        setTimeout(() => done(NaN), 20000);
    });
}"""


def prepare(file: Path, home: Path, rows: int, topics: int) -> None:
    from pith.engine.progress import TRAINING_STAGES, Stages
    from pith.engine.training.recipe import Recipe
    from pith.jobs import maps, training
    from pith.workspace.coding import runs, views
    from pith.workspace.data import datasets

    if not runs.listed():
        with file.open(encoding="utf-8", newline="") as source:
            texts = [record["text"] for record in csv.DictReader(source)]
        random, path = np.random.default_rng(0), home / "texts.csv"
        days = np.datetime64("2023-01-01") + random.integers(1095, size=rows)
        regions, ratings = random.choice(list("NESW"), rows), random.integers(1, 6, rows)
        drawn = (texts[index] for index in random.integers(len(texts), size=rows))
        with path.open("w", encoding="utf-8", newline="") as sink:
            header = ("text", "date", "region", "rating")
            csv.writer(sink).writerows([header, *zip(drawn, days, regions, ratings, strict=True)])
        source_texts = training.Texts(datasets.read(path, path.name), 0, 1)
        training.train(source_texts, Recipe(topics=topics), Stages(TRAINING_STAGES))
        maps.save(views.listed()[0], maps.lay_out(views.listed()[0]))


def timed(page: Page, server: psutil.Process, action: Callable[[], Any]) -> tuple[float, float]:
    """Seconds of waiting, and of the web process's CPU, which other programs do not inflate."""
    page.evaluate(_WATCH)
    before = sum(server.cpu_times()[:2])
    action()
    seconds = float(page.evaluate("window.took"))
    driving.settle(page)
    return seconds, sum(server.cpu_times()[:2]) - before


def click_mark(mark: Locator) -> None:
    """Plotly takes a click for the point that it last hovered over."""
    mark.hover(force=True)
    mark.page.wait_for_timeout(200)
    mark.click(force=True)


def measure(page: Page, server: psutil.Process) -> dict[str, list[tuple[float, float]]]:
    times: dict[str, list[tuple[float, float]]] = {}

    def record(name: str, action: Callable[[], Any]) -> None:
        times.setdefault(name, []).append(timed(page, server, action))

    def type_in(label: str, text: str) -> Callable[[], None]:
        box = page.get_by_role("textbox", name=label, exact=True)
        box.fill(text)
        return lambda: box.press("Enter")

    def click_on(label: str) -> Callable[[], None]:
        return page.get_by_test_id("stMain").get_by_text(label, exact=True).first.click

    for turn in range(REPEATS):
        for title in (*PAGES, "Data"):
            link = page.get_by_test_id("stSidebarNav").get_by_role("link", name=title)
            record(f"open {title}", link.click)
            if title == "Topics":
                lines = page.locator(".pith-tree .topic")
                record("choose a topic", lines.nth(turn + 1).locator(".name").click)
                lines.nth(turn + 1).get_by_role("button", name="Rename").click()
                record("rename a topic", type_in("Name", f"Renamed {time.time_ns()}"))
                for label in ("Merge", "Delete"):
                    for place in (3, 4):
                        lines.nth(place).get_by_role("checkbox").check()
                    tool = page.locator(".pith-tree .tools").get_by_role("button", name=label)
                    record(f"{label.lower()} two topics", tool.click)
                    page.keyboard.press("Escape")
                record("explain a sentence", type_in("Try a sentence", f"lost {turn + 2} cards"))
            elif title == "Review":
                record("search by words", type_in("Search", ("fee", "card", "top up")[turn]))
            elif title == "Map":
                record("show the map of answers", click_on("Answers"))
            elif title == "Results":
                for tab in ("Tables", "Over time", "By group", "Means"):
                    record(f"show {tab}", page.get_by_role("tab", name=tab).click)
            if title in ("Results", "Sparsity", "Controller"):
                mark = page.locator(".js-plotly-plot .point").filter(visible=True).first
                record(f"click a chart of {title}", partial(click_mark, mark))
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help="a CSV file with a column named text")
    parser.add_argument("--home", type=Path, required=True)
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--topics", type=int, default=250)
    parser.add_argument("--prepare", action="store_true", help="only train and map")
    arguments = parser.parse_args()
    os.environ["PITH_HOME"] = str(arguments.home)
    prepare(arguments.file, arguments.home, arguments.rows, arguments.topics)
    if arguments.prepare:
        return
    with driving.Server(arguments.home) as server, sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=driving.find_chromium(), args=driving.QUIET
        )
        page = browser.new_page(viewport={"width": 1400, "height": 1000})
        driving.visit(page, server.url)
        times = measure(page, psutil.Process(server.process.pid))
    print(f"{'seconds':36} first: wait  CPU   later: wait  CPU")
    for name, (first, *later) in times.items():
        figures = (f"{wait:11.2f} {cpu:4.2f}" for wait, cpu in (first, np.mean(later, axis=0)))
        print(f"{name:36}", "   ".join(figures))


if __name__ == "__main__":
    main()
