import os

import pytest
from playwright.sync_api import sync_playwright

from tests.browser.driving import QUIET, Server, find_chromium


@pytest.fixture(scope="package")
def browser():
    path = find_chromium()
    if not path:
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up("no Chromium on PATH; PITH_TEST_BROWSER may name one")
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=path, args=QUIET)
        yield chromium
        chromium.close()


@pytest.fixture
def window(browser):
    context = browser.new_context(viewport={"width": 1400, "height": 1000})
    yield context
    context.close()


@pytest.fixture
def page(window):
    return window.new_page()


@pytest.fixture
def server(home):
    with Server(home) as running:
        yield running
