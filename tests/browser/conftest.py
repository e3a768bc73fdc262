import os
from pathlib import Path
from types import SimpleNamespace

import pytest
from playwright.sync_api import sync_playwright

from pith.engine.text.preprocessing import Preprocessing
from tests.browser.driving import LEAN, QUIET, SHORT_LIVED, Server, find_chromium
from tests.generated import AWKWARD_COLUMN, fit, without_a_map_job, write_survey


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


@pytest.fixture
def server(home):
    with Server(home) as running:
        yield running


@pytest.fixture(scope="package")
def explored(tmp_path_factory, _lean_servers):
    """One server, with a small run of each family on a generated survey. Do not edit its runs.

    `runs` maps a model's name to its run's id. To reach the same data through the workspace, set
    PITH_HOME to `home`.
    """
    folder = tmp_path_factory.mktemp("explored")
    home, survey = folder / "home", write_survey(folder / "survey.csv", awkward=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PITH_HOME", str(home))
        models = ("crntm-gd", "crntm-gmd", "nstcsg", "lda")
        # This edition of the cleaning leaves markup in, which pages must then show as text.
        raw = {"preprocessing": Preprocessing()}
        runs = {model: fit(survey, AWKWARD_COLUMN, model=model, **raw).run_id for model in models}
        for run_id in runs.values():
            without_a_map_job(run_id)
    with Server(home) as running:
        yield SimpleNamespace(url=running.url, home=home, runs=runs, survey=survey)
