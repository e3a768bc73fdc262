"""The first minute in a real browser: the first page, 1,000 answers, and the Topics page.

    python -m benchmarks.speed_app FILE

FILE has a column `text`. Each round has a new data folder, so nothing is cached but the encoder's
download. The analyst looks at the file for `--look` seconds before the click.
"""

import argparse
import tempfile
import time
from pathlib import Path

import pandas as pd
from playwright.sync_api import Page, sync_playwright

from tests.browser.driving import LEAN, QUIET, Server, as_owner, find_chromium, upload, visit

POLL_MILLISECONDS, ANSWERS = 50, 1000


def seconds_until(page: Page, text: str, began: float) -> float:
    shown = "text => document.body?.innerText.includes(text)"
    page.wait_for_function(shown, arg=text, polling=POLL_MILLISECONDS, timeout=120_000)
    return time.perf_counter() - began


def one_round(page: Page, texts: pd.DataFrame, look: float) -> dict[str, float]:
    seconds, began = {}, time.perf_counter()
    with tempfile.TemporaryDirectory() as home:
        with Server(home) as server:
            page.goto(as_owner(server.url), wait_until="commit")
            seconds["start to first page"] = seconds_until(page, "Try the sample", began)
            texts.to_csv(path := Path(home, "answers.csv"), index=False)
            upload(page, path)
            page.wait_for_timeout(1000 * look)
            began = time.perf_counter()
            page.get_by_role("button", name="Find topics").click()
            seconds["click to ready"] = seconds_until(page, "See the topics", began)
            began = time.perf_counter()
            page.get_by_role("button", name="See the topics").click()
            seconds["ready to Topics"] = seconds_until(page, "Top words", began)
            page.get_by_text("Working out the sentiment").wait_for(state="detached")
            page.goto("about:blank")
        with Server(home) as server:
            visit(page, server.url)
            began = time.perf_counter()
            page.get_by_test_id("stSidebarNav").get_by_role("link", name="Topics").click()
            seconds["first Topics after a start"] = seconds_until(page, "Top words", began)
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--look", type=float, default=5, metavar="SECONDS")
    parser.add_argument("file", type=Path)
    given = parser.parse_args()
    texts, rounds = pd.read_csv(given.file)[["text"]].dropna().drop_duplicates()[:ANSWERS], []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_chromium(), args=QUIET + LEAN)
        for _ in range(given.rounds):
            with browser.new_context(bypass_csp=True) as window:
                rounds.append(one_round(window.new_page(), texts, given.look))
    print(pd.DataFrame(rounds).agg(["median", "min", "max"]).T.round(1))


if __name__ == "__main__":
    main()
