"""What run.py installs, and when. .ci/run does the install itself."""

import runpy
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).resolve().parent.parent


@pytest.fixture
def run(tmp_path):
    """run.py's names, for a copy of it in an empty folder."""
    for name in ("run.py", "requirements.txt", "pyproject.toml"):
        shutil.copy(ROOT / name, tmp_path)
    return runpy.run_path(tmp_path / "run.py")


def needed_by(lines):
    found = runpy.run_path(ROOT / ".ci/installs.py")["needed_by"](lines)
    return {canonicalize_name(distribution.name) for distribution in found}


@pytest.mark.parametrize("extras", [[], ["cluster"], ["cluster", "dev"]])
def test_each_group_pins_what_it_needs_and_leaves_the_rest(run, extras):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    optional = project["optional-dependencies"]
    needed = needed_by(project["dependencies"] + [line for key in extras for line in optional[key]])
    others = needed_by(line for lines in optional.values() for line in lines) - needed
    pinned, every = (
        {pin.split("==")[0] for pin in run["pins"](groups)}
        for groups in ({"app", *extras}, run["GROUPS"])
    )
    assert needed & every <= pinned
    assert not pinned & others
    assert len(every) == (ROOT / "requirements.txt").read_text().count("==")


@pytest.mark.parametrize(("name", "untested"), [("pyreadstat", "1.3.8"), ("streamlit", "1.70.0")])
def test_a_range_holds_the_tested_release_and_not_its_neighbour(run, name, untested):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    ranges = {need.name: need.specifier for need in map(Requirement, project["dependencies"])}
    tested = dict(pin.split("==") for pin in run["pins"]({"app"}))[name]
    assert (tested in ranges[name], untested in ranges[name]) == (True, False)


@pytest.mark.parametrize(
    ("command", "has", "lacks"),
    [
        ("--port 8600", "streamlit torch", "mypy playwright dask"),
        ("fit test", "torch", "mypy playwright dask"),
        ("fit a.csv --scheduler=tcp://node:8786", "torch dask", "mypy playwright"),
        ("test -x", "torch dask mypy playwright", ""),
    ],
)
def test_a_command_installs_what_it_needs(run, command, has, lacks):
    names = {pin.split("==")[0] for pin in run["pins"](run["groups_for"](command.split()))}
    assert names >= set(has.split())
    assert not names & set(lacks.split())


@pytest.mark.parametrize("version", [(3, 10, 9), (3, 15, 0)])
def test_a_python_without_wheels_is_refused_before_anything_is_made(run, tmp_path, version):
    program = f"import runpy, sys; sys.version_info = {version}; runpy.run_path('run.py')"
    done = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True)
    assert done.returncode == 1 and b"3.11 to 3.14" in done.stderr
    assert not (tmp_path / ".venv").exists()


def test_an_environment_of_another_python_is_made_anew(run, tmp_path):
    folder = tmp_path / ".venv"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    run["STAMP"].write_text(f"{run['fingerprint']()} app")
    assert run["is_installed"]({"app"}) and not run["is_installed"]({"app", "dev"})

    config, original = folder / "pyvenv.cfg", (folder / "pyvenv.cfg").read_text()
    for other in (
        original.replace("home = ", "home = gone"),
        original.replace("version = 3.", "version = 3.9"),
    ):
        config.write_text(other)
        assert not run["is_installed"]({"app"})
    (left := folder / "lib" / "python3.9").mkdir()
    with run["locked"](run["LOCK"]):
        run["create_environment"]()
    assert not (left.exists() or run["STAMP"].exists() or run["is_foreign"]())
    assert run["absent"](["pip==1", "torch==2"]) == ["torch==2"]
