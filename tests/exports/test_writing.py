"""Files are written whole or not at all, whatever happens on the way."""

import errno
import itertools
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from pith import exports
from pith.engine.errors import InputError, plain_words
from pith.storage import files
from pith.workspace.coding import views
from tests.conftest import ROOT

NAMES = ("codes.csv", "topics.csv", "run.json")
DIE_AT_A_RENAME = """
import itertools, os, sys
from pathlib import Path
from pith.storage import files

renames = itertools.count()
sys.addaudithook(lambda event, _: event == "os.rename" and next(renames) == {at} and os._exit(9))
with files.FileSet(Path(sys.argv[1])) as export:
    for name in {names}:
        with export.writing(name) as sink:
            sink.write(b"run 2")
"""


def write_set(folder, content):
    with files.FileSet(folder) as export:
        for name in NAMES:
            with export.writing(name) as sink:
                sink.write(content)


def held(folder):
    return {path.name: path.is_file() and path.read_bytes() for path in folder.iterdir()}


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no limit on a file's size")
def test_a_codebook_saved_onto_a_full_disk_leaves_the_earlier_one(trained, tmp_path):
    import resource

    (folder := tmp_path / "out").mkdir()
    (target := folder / "book.pith").write_bytes(b"earlier")
    result = subprocess.run(
        [sys.executable, "-m", "pith", "codebook", "save", "1", target],
        cwd=ROOT,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2**15, 2**15)),
    )
    assert f"{target} could not be written: the disk is full" in result.stderr
    assert (result.returncode, held(folder)) == (2, {"book.pith": b"earlier"})


def test_an_export_that_fails_at_its_last_file_replaces_none(trained, tmp_path, monkeypatch):
    def full(sink, view, others):
        raise OSError(errno.ENOSPC, "No space left on device")

    write_set(tmp_path / "out", b"earlier")
    monkeypatch.setitem(exports.FILES, "run.json", full)
    with pytest.raises(InputError, match=r"run\.json could not be written: the disk is full"):
        exports.to_folder(views.get(1), tmp_path / "out")
    assert held(tmp_path / "out") == dict.fromkeys(NAMES, b"earlier")


def test_a_writer_killed_at_any_rename_leaves_no_mix_and_the_next_tidies_up(tmp_path):
    for at in itertools.count():
        write_set(tmp_path, b"run 1")
        assert held(tmp_path) == dict.fromkeys(NAMES, b"run 1")
        script = DIE_AT_A_RENAME.format(at=at, names=NAMES)
        status = subprocess.run([sys.executable, "-c", script, tmp_path], cwd=ROOT).returncode
        found = {name: data for name, data in held(tmp_path).items() if name in NAMES}
        assert len(set(found.values())) <= 1
        assert "run.json" not in found or len(found) == len(NAMES)  # it stands for a whole export
        if status != 9:
            break
    assert (at, found) == (2 * len(NAMES), dict.fromkeys(NAMES, b"run 2"))


def test_exports_into_one_folder_at_once_leave_one_of_them(tmp_path):
    for _ in range(10):
        with ThreadPoolExecutor(4) as threads:
            list(threads.map(write_set, [tmp_path] * 4, [b"1", b"2", b"3", b"4"]))
        assert (set(held(tmp_path)), len(set(held(tmp_path).values()))) == (set(NAMES), 1)


def test_a_file_that_excel_holds_is_named_and_nothing_changes(trained, tmp_path, monkeypatch):
    folder, rename = tmp_path / "out", os.replace
    write_set(folder, b"earlier")

    def as_on_windows(source, target):
        if folder / "codes.csv" in (Path(source), Path(target)):
            raise PermissionError(13, "Access is denied", str(source))
        rename(source, target)

    monkeypatch.setattr(os, "replace", as_on_windows)
    with pytest.raises(InputError, match="such as Excel") as refusal:
        exports.to_folder(views.get(1), folder)
    assert str(refusal.value).startswith(f"{folder / 'codes.csv'} could not be written")
    assert held(folder) == dict.fromkeys(NAMES, b"earlier")


@pytest.mark.skipif(sys.platform == "win32", reason="links and modes differ on Windows")
def test_a_link_stays_a_link_and_a_file_keeps_its_permissions(tmp_path):
    real, link = tmp_path / "real", tmp_path / "link"
    real.touch(0o640)
    link.symlink_to(real)
    with files.writing(link) as sink:
        sink.write(b"new")
    assert (link.is_symlink(), real.read_bytes(), real.stat().st_mode & 0o777) == (
        True,
        b"new",
        0o640,
    )


@pytest.mark.parametrize("name", ["codes.sav", "codes.xlsx"])
def test_an_export_is_put_together_in_the_private_data_folder(trained, monkeypatch, name):
    monkeypatch.setattr(tempfile, "tempdir", str(trained / "no such folder"))
    assert exports.to_bytes(views.get(1), name)
    assert not list(trained.glob(f"{files.UNFINISHED}*/drafts/*"))


def test_a_full_temporary_folder_is_told_from_a_full_disk(monkeypatch, tmp_path):
    full = OSError(errno.ENOSPC, "No space left on device")
    assert "The disk is full" in plain_words(full)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "no such folder"))
    assert "TMPDIR" in plain_words(full)
