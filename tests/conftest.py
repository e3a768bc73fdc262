"""Fixtures import what they need themselves: tests/cuda runs where there is little but torch."""

import gc
import shutil
import sys
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

ROOT = Path(__file__).resolve().parent.parent


def pytest_collection_modifyitems(items):
    """The engine's files are short. Run last, they let the test processes end together."""
    items.sort(key=lambda item: item.path.is_relative_to(ROOT / "tests" / "engine"))


def pytest_collection_finish():
    gc.freeze()  # the libraries' objects stay, so no collection need search them


@pytest.fixture(scope="session")
def shared():
    folder = ROOT.parent / "shared"
    if not folder.is_dir():
        pytest.skip("the outside corpora are not in ../shared")
    return folder


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """No test touches the user's own data folder."""
    monkeypatch.setenv("PITH_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture(scope="session")
def _trained(tmp_path_factory):
    from pith.workspace.home import database
    from tests.generated import fit, write_survey
    from tests.probing import BRIEF

    folder = tmp_path_factory.mktemp("trained")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PITH_HOME", str(folder / "home"))
        fit(write_survey(folder / "survey.csv", 120), settings=BRIEF)
        assert database().empty_log()
    return folder / "home"


@pytest.fixture
def trained(_trained, home):
    """A data folder with one run, of five topics, on one file."""
    shutil.copytree(_trained, home, ignore=shutil.ignore_patterns("*-wal", "*-shm"))
    return home


@pytest.fixture
def tiny():
    """The name of an encoder in the data folder, which knows the words of `new_file`."""
    from benchmarks import generated
    from pith.workspace.home import encoders_folder

    if not (encoders_folder() / "tiny").exists():
        generated.encoder(encoders_folder() / "tiny", width=16, depth=1, heads=2)
    return "tiny"


@pytest.fixture
def new_file():
    from benchmarks import generated
    from pith.workspace.data import datasets
    from tests.probing import numbered

    def add(seed, rows=150):
        texts = generated.texts(rows, (3, 8), seed)
        return datasets.add(datasets.read(numbered(texts), f"texts-{seed}.csv"))

    return add


@pytest.fixture
def pith(monkeypatch, capsys, tmp_path):
    """Runs a command in this process, in a folder that holds survey.csv."""
    from pith.cli import main
    from tests.generated import write_survey

    def run(*arguments, status=0):
        monkeypatch.setattr(sys, "argv", ["pith", *map(str, arguments)])
        try:
            main()
            code = 0
        except SystemExit as stop:
            code = stop.code
        printed = capsys.readouterr()
        assert code == status, printed.err
        return printed

    monkeypatch.chdir(tmp_path)
    write_survey(tmp_path / "survey.csv")
    return run
