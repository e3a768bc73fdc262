"""Other accounts on the machine can read nothing that Pith keeps."""

import os
import stat
from pathlib import Path

import pytest

from pith.engine.errors import InputError
from pith.server import backups, doctor
from pith.workspace.coding import runs
from pith.workspace.home import database, embeddings_folder

pytestmark = pytest.mark.skipif(os.name != "posix", reason="Windows has no modes")
DATABASE = dict.fromkeys(["pith.db", "pith.db-wal", "pith.db-shm"], 0o600)


@pytest.fixture(autouse=True)
def _careless_umask():
    before = os.umask(0)
    yield
    os.umask(before)


def modes(folder, names):
    return {name: stat.S_IMODE((folder / name).stat().st_mode) for name in names}


def folder_faults():
    return [f.text for f in doctor.examine() if f.is_fault and f.subject == "Data folder"]


def refuse_chmod(monkeypatch, is_refused):
    def chmod(path, mode, real=Path.chmod):
        if is_refused(path):
            raise PermissionError(1, "Operation not permitted")
        real(path, mode)

    monkeypatch.setattr(Path, "chmod", chmod)


def test_a_new_folder_is_private_even_if_the_cache_comes_first(home):
    embeddings_folder().mkdir(parents=True)
    assert modes(home, [".", "cache"]) == {".": 0o700, "cache": 0o700}
    assert runs.listed() == []
    assert modes(home, DATABASE) == DATABASE


@pytest.mark.parametrize("command", ["runs", "backup", "doctor"])
def test_an_existing_folder_is_made_private(trained, pith, command):
    (trained / "pith.before-0002.db").write_bytes(b"")
    wanted = {".": 0o700, "cache": 0o700, "pith.db": 0o600, "pith.before-0002.db": 0o600}
    for name, mode in wanted.items():
        (trained / name).chmod(mode | mode >> 3 | mode >> 6)
    pith(command)
    assert modes(trained, wanted) == wanted


def test_in_anothers_folder_what_pith_keeps_is_private(home, tmp_path, monkeypatch):
    home.mkdir(0o777)
    refuse_chmod(monkeypatch, home.__eq__)
    database()
    kept = backups.restore(backups.back_up(tmp_path))
    wanted = {".": 0o777, "cache": 0o700, kept.name: 0o600, **DATABASE}
    assert modes(home, wanted) == wanted
    assert folder_faults() == []


def test_a_folder_for_everyone_stays_so(home):
    home.mkdir()
    home.chmod(0o1777)
    database()
    assert modes(home, [".", "pith.db"]) == {".": 0o1777, "pith.db": 0o600}


def test_a_disk_without_permissions_works_and_the_doctor_names_it(trained, monkeypatch):
    trained.chmod(0o777)
    (trained / "pith.db").chmod(0o777)
    refuse_chmod(monkeypatch, bool)
    assert len(runs.listed()) == 1
    (fault,) = folder_faults()
    assert f"Other accounts can read {trained / 'pith.db'}" in fault


def test_a_folder_that_cannot_be_made_is_named(home):
    home.touch()
    with pytest.raises(InputError, match="PITH_HOME"):
        database()
