"""How long a step of a review takes, in a real browser.

    python -m benchmarks.review ../shared/corpora/stackoverflow.csv --home /tmp/review --rows 20000

The first --rows texts are trained on, and 300 answers are reviewed by keyboard, with a correction
in every third. A step runs from the key until the server has stored it and the page is redrawn;
the key's own effect is drawn at once. Opening the Data page, which does little, shows what
Streamlit and the browser cost on their own. Use an empty --home.
"""

import argparse
import os
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
from playwright.sync_api import Page, expect, sync_playwright

from benchmarks.explorer import timed
from benchmarks.results import fit, print_row
from tests.browser import driving
from tests.generated import without_a_map_job

SCREENS = 30
_WATCH = """() => {
    window.took = new Promise(done => document.addEventListener('keyup', () => {
        const look = () => document.querySelector('.pith-review').dataset.unsaved == 0
            ? done((performance.now() - window.began) / 1000) : setTimeout(look, 5);
        look();
    }, {once: true}));
    document.addEventListener('keydown', e => window.began = e.timeStamp, {once: true});
}"""


def step(page: Page, key: str) -> float:
    page.evaluate(_WATCH)
    page.keyboard.press(key)
    return float(page.evaluate("window.took"))


def measure(page: Page, server: psutil.Process) -> dict[str, list[float]]:
    times = defaultdict(list)
    expect(page.locator(".pith-review .answer")).to_have_count(10, timeout=120_000)
    for _ in range(SCREENS):
        for place in range(10):
            if place % 3 == 0:
                times["correct an answer"].append(step(page, "2"))
                seconds = step(page, "Enter")
            else:
                times["confirm an answer"].append(step(page, "Enter"))
        times["the next screen"].append(seconds)
        began, news = time.perf_counter(), page.locator(".pith-review .news")
        if "is learning" in news.inner_text():
            expect(news).not_to_contain_text("is learning", timeout=120_000)
            times["learning, in the background"].append(time.perf_counter() - began)
        driving.settle(page)
    for title in ("Data", "Export") * 4:
        link = page.get_by_test_id("stSidebarNav").get_by_role("link", name=title)
        times[f"open {title}"].append(timed(page, server, link.click)[0])
    del times["open Export"]
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help="a CSV file with a column named text")
    parser.add_argument("--home", type=Path, required=True)
    parser.add_argument("--rows", type=int, default=20_000)
    given = parser.parse_args()
    os.environ["PITH_HOME"] = str(given.home)
    given.home.mkdir(parents=True, exist_ok=True)
    texts = pd.read_csv(given.file, usecols=["text"], nrows=given.rows, keep_default_na=False)
    texts.to_csv(given.home / "texts.csv", index=False)
    fit(given.home / "texts.csv", given.home / "out", ())
    without_a_map_job(1)
    with driving.Server(given.home) as server, sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=driving.find_chromium(), args=driving.QUIET
        )
        page = browser.new_page(viewport={"width": 1400, "height": 1000})
        driving.visit(page, f"{server.url}/review?show=Doubtful")
        times = measure(page, psutil.Process(server.process.pid))
    print_row("seconds", "median", "95th percentile", "median, as a ratio to opening Data")
    for name, seconds in times.items():
        median, slow = np.percentile(seconds, [50, 95])
        print_row(
            name, *(f"{x:.2f}" for x in (median, slow, median / np.median(times["open Data"])))
        )


if __name__ == "__main__":
    main()
