import os
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from tests.browser.driving import LEAN, QUIET, SHORT_LIVED, Server, find_chromium
from tests.conftest import copy_home
from tests.probing import Probe


@pytest.fixture(scope="package", autouse=True)
def _lean_servers():
    """Most of these servers need neither a model nor UMAP. The main journey has its processes
    start ahead, and test_explorer.py runs the real UMAP.
    """
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PITH_SPARE_SECONDS", "0")
        patch.setenv("STREAMLIT_RUNNER_POST_SCRIPT_GC", "false")  # a fifth of a server's work
        patch.setenv("PYTHONPATH", str(Path(__file__).with_name("stalled")), prepend=os.pathsep)
        yield


@pytest.fixture(scope="package")
def browser():
    path = find_chromium()
    if not path:
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up("no Chromium on PATH; PITH_TEST_BROWSER may name one")
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=path, args=QUIET + LEAN + SHORT_LIVED)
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


@pytest.fixture(scope="package")
def explored(families, tmp_path_factory, _lean_servers):
    """One server, on a copy of `families`. Do not edit its runs. It may ask for nothing outside.

    To reach the same data through the workspace, set PITH_HOME to `home`.
    """
    folder = tmp_path_factory.mktemp("explored")
    probe = Probe(folder)
    with Server(copy_home(families.home, folder / "home"), **probe.environment) as server:
        server.probe, server.runs, server.survey = probe, families.runs, families.survey
        yield server
        assert probe.outside_requests(server) == []
