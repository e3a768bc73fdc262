"""The first minute in a real browser: start to first page, and click to the sample's topics.

    python -m benchmarks.speed_app

Each round has a new data folder, so nothing is cached but the encoder's download.
"""

import argparse
import tempfile
import time

from playwright.sync_api import Page, sync_playwright

from tests.browser.driving import QUIET, Server, find_chromium

POLL_MILLISECONDS = 50


def seconds_until_button(page: Page, label: str, began: float) -> float:
    shown = (
        "label => [...document.querySelectorAll('button')].some(b => b.innerText.includes(label))"
    )
    page.wait_for_function(shown, arg=label, polling=POLL_MILLISECONDS, timeout=120_000)
    return time.perf_counter() - began


def one_round(page: Page) -> str:
    began = time.perf_counter()
    with tempfile.TemporaryDirectory() as home, Server(home) as server:
        answering = time.perf_counter() - began
        page.goto(server.url, wait_until="commit")
        first_page = seconds_until_button(page, "Try the sample", began)
        began = time.perf_counter()
        page.get_by_role("button", name="Try the sample").click()
        topics = seconds_until_button(page, "See the topics", began)
    return (
        f"server answers {answering:.1f} s, first page {first_page:.1f} s, "
        f"topics {topics:.1f} s after the click"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    rounds = parser.parse_args().rounds
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_chromium(), args=QUIET)
        for _ in range(rounds):
            with browser.new_context(bypass_csp=True) as window:
                print(one_round(window.new_page()), flush=True)


if __name__ == "__main__":
    main()
