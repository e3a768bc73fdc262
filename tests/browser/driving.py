"""Start a real server, and drive it with a real browser."""

import os
import shutil
import socket
import subprocess
import sys
import time
import urllib.request
from pathlib import Path
from urllib.parse import urlsplit

import psutil
from playwright.sync_api import expect

ROOT = Path(__file__).resolve().parents[2]
PATIENCE = 180  # seconds; a first run may have to download the encoder
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
# A test's page does not live long enough to repay optimising its scripts, or collecting garbage.
# Nor is a function to be parsed a second time, for a stack trace or after its bytecode was dropped.
SHORT_LIVED = [
    "--js-flags=--no-maglev --no-turbofan --initial-old-space-size=1024 --min-semi-space-size=64 "
    "--no-enable-lazy-source-positions --no-flush-bytecode --stack-trace-limit=0"
]
LEAN = ["--disable-gpu", "--force-prefers-reduced-motion"]

expect.set_options(timeout=30_000)
_homes = {}  # of the servers that were started, by port


def find_chromium():
    quickest = "chromium-headless-shell"  # it builds no window of its own for each test
    names = (quickest, "chromium", "chromium-browser", "google-chrome", "chrome", "msedge")
    return os.environ.get("PITH_TEST_BROWSER") or next(filter(None, map(shutil.which, names)), None)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def as_owner(url):
    """An address of a `Server`, with the token that lets its owner in."""
    parts = urlsplit(url)
    token = (_homes[parts.port] / "token").read_text().strip()
    return parts._replace(query=f"{parts.query}&token={token}".lstrip("&")).geturl()


class Server:
    """`pith serve` on a data folder."""

    # In a session of its own, Linux gives even its low-priority jobs a share of a busy machine.
    own_session = False

    def __init__(self, home, **environment):
        self.home, self.port = Path(home), free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.environment = {**os.environ, "PITH_HOME": str(home), **environment}
        self.process = None
        _homes[self.port] = self.home

    def start(self):
        command = [sys.executable, "-m", "pith", "serve", "--no-browser", "--port", str(self.port)]
        self.process = subprocess.Popen(
            command, cwd=ROOT, env=self.environment, start_new_session=self.own_session
        )
        deadline = time.monotonic() + 60
        while not self._answers():
            assert self.process.poll() is None, "the server ended at its start"
            assert time.monotonic() < deadline, "the server did not answer"
            time.sleep(0.1)
        return self

    def stop(self):
        self.process.terminate()
        try:
            self.process.wait(20)
        finally:
            self.process.kill()

    def children(self):
        return psutil.Process(self.process.pid).children(recursive=True)

    def _answers(self):
        try:
            urllib.request.urlopen(f"{self.url}/_stcore/health", timeout=2).close()
        except OSError:
            return False
        return True

    __enter__ = start

    def __exit__(self, *_):
        self.stop()


def settle(page):
    """Wait until the script has run to its end, and fail if it raised."""
    page.wait_for_timeout(300)
    app = page.get_by_test_id("stApp")
    expect(app).to_have_attribute("data-test-script-state", "notRunning", timeout=60_000)
    expect(page.get_by_test_id("stSkeleton")).to_have_count(0)
    faults = page.get_by_test_id("stException")
    assert not faults.count(), faults.first.inner_text()


def visit(page, url):
    page.goto(as_owner(url))
    expect(page.locator("h1").first).to_be_visible()
    settle(page)


def open_page(page, title):
    page.get_by_test_id("stSidebarNav").get_by_role("link", name=title).click()
    expect(page.locator("h1").first).to_contain_text(title)
    settle(page)


def press(page, label):
    page.get_by_role("button", name=label).filter(visible=True).first.click()
    settle(page)


def select(page, label, option):
    """Choose in a select box, by typing the start of an option."""
    box = page.get_by_role("combobox", name=label).filter(visible=True).first
    box.click()
    box.fill(option)
    page.get_by_role("option", name=option).first.click()
    settle(page)


def enter(page, label, text):
    box = page.get_by_role("textbox", name=label).filter(visible=True).first
    box.fill(text)
    box.press("Enter")
    settle(page)


def upload(page, path):
    page.locator("input[type=file]").first.set_input_files(path)
    settle(page)


def download(place, label):
    """`place` is a page, or a part of one."""
    with getattr(place, "page", place).expect_download(timeout=60_000) as pending:
        place.get_by_role("button", name=label).first.click()
    return Path(pending.value.path()).read_bytes()


def saved(page):
    """Wait until the server has taken every step of Pith's components."""
    expect(page.locator('.pith-component:not([data-unsaved="0"])')).to_have_count(0, timeout=90_000)


def line(page, name):
    """Of the tree."""
    named = page.get_by_role("button", name=name, exact=True)
    return page.get_by_role("treeitem").filter(has=named).last


def tick(page, *names):
    for name in names:
        line(page, name).get_by_role("checkbox").check()


def rename(page, name, to):
    line(page, name).get_by_role("button", name=name, exact=True).dblclick()
    page.keyboard.type(f"{to}\n")
