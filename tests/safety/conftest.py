import shutil

import pytest

from benchmarks import generated
from pith.workspace import datasets
from pith.workspace.home import encoders_folder
from tests.generated import fit, write_survey
from tests.safety.probing import BRIEF, numbered


@pytest.fixture(scope="session")
def _trained(tmp_path_factory):
    from pith.workspace.home import database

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
    if not (encoders_folder() / "tiny").exists():
        generated.encoder(encoders_folder() / "tiny", width=16, depth=1, heads=2)
    return "tiny"


@pytest.fixture
def new_file():
    def add(seed, rows=150):
        texts = generated.texts(rows, (3, 8), seed)
        return datasets.add(datasets.read(numbered(texts), f"texts-{seed}.csv"))

    return add
