"""Fixtures import what they need themselves: tests/cuda runs where there is little but torch."""

import gc
import os
import pickle
import shutil
import sys
from pathlib import Path
from types import SimpleNamespace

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
    """No test touches the user's own data folder, or their assistant."""
    for name in ("URL", "MODEL", "KEY", "TIMEOUT"):
        monkeypatch.delenv(f"PITH_ASSISTANT_{name}", raising=False)
    monkeypatch.setenv("PITH_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture(scope="session")
def made_once(tmp_path_factory):
    """Gives the folder that `make` has filled, with PITH_HOME at its `home`. The first test process
    to ask makes it for all of them, so copy what is to change.
    """
    from filelock import FileLock

    from pith.workspace.home import database

    base = tmp_path_factory.getbasetemp()
    base = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base

    def folder_of(name, make):
        folder = base / f"once-{name}"
        with FileLock(base / f"{name}.lock"), pytest.MonkeyPatch.context() as patch:
            if not (folder / "whole").exists():
                folder.mkdir()
                patch.setenv("PITH_HOME", str(folder / "home"))
                make(folder)
                assert database().empty_log()
                (folder / "whole").touch()
        return folder

    return folder_of


def copy_home(source, target):
    return shutil.copytree(source, target, ignore=shutil.ignore_patterns("*-wal", "*-shm"))


@pytest.fixture(scope="session")
def _trained(made_once):
    from tests.generated import fit, write_survey
    from tests.probing import BRIEF

    def make(folder):
        fit(write_survey(folder / "survey.csv", 120), settings=BRIEF)

    return made_once("trained", make) / "home"


@pytest.fixture
def trained(_trained, home):
    """A data folder with one run, of five topics, on one file."""
    return copy_home(_trained, home)


@pytest.fixture(scope="session")
def families(made_once):
    """A data folder with a small run of each family, on a survey full of markup.

    `runs` maps a model's name to its run's id.
    """
    from pith.engine.text.preprocessing import Preprocessing
    from tests.generated import AWKWARD_COLUMN, fit, without_a_map_job, write_survey

    runs = {"crntm-gd": 1, "crntm-gmd": 2, "nstcsg": 3, "lda": 4}

    def make(folder):
        survey = write_survey(folder / "survey.csv", awkward=True)
        for model, run_id in runs.items():
            # This edition of the cleaning leaves markup in, which pages must then show as text.
            fit(survey, AWKWARD_COLUMN, model=model, preprocessing=Preprocessing())
            without_a_map_job(run_id)

    folder = made_once("families", make)
    return SimpleNamespace(home=folder / "home", survey=folder / "survey.csv", runs=runs)


@pytest.fixture(autouse=True)
def _coder_in_process(monkeypatch):
    """Answers for the resident coder, which would take seconds to start; servers have the real one.
    As on its pipe, only what can be pickled gets through.
    """
    if not (resident := sys.modules.get("pith.jobs.resident")):
        return

    def exchange(request):
        return pickle.loads(pickle.dumps(resident._answer(*pickle.loads(pickle.dumps(request)))))

    monkeypatch.setattr(resident._resident, "_exchange", exchange)
    monkeypatch.setattr(resident.processes, "SPARE_SECONDS", 0)  # so no thread loads a run ahead


@pytest.fixture
def chat():
    """A server with a capable model behind a key. Set its `reply` for another."""
    from benchmarks.chat_server import ChatServer
    from tests.assistants import KEY, capable

    with ChatServer(capable, KEY) as server:
        yield server


@pytest.fixture
def assistant(chat, monkeypatch):
    """That server, named by the environment."""
    for name, value in {"URL": chat.url, "MODEL": chat.models[0], "KEY": chat.key}.items():
        monkeypatch.setenv(f"PITH_ASSISTANT_{name}", value)
    return chat


@pytest.fixture
def spss_in_process(monkeypatch):
    """Spares each reading of an SPSS file its process, for tests that read many."""

    def unconfined(memory, items):
        yield from items()

    monkeypatch.setattr("pith.engine.tables.read.spss.confined", unconfined)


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

    # `pith fit` frees the detector, which the next command would take a second to load again.
    monkeypatch.setattr("pith.engine.text.language.release_detector", lambda: None)
    monkeypatch.chdir(tmp_path)
    write_survey(tmp_path / "survey.csv")
    return run
