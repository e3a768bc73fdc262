"""Install Pith each way the manual offers, then train on the sample and open it in a browser.

    .venv/bin/python .ci/installs.py [wheel] [git] [editable] [checkout]

Each install gets a new environment. To save installing torch again, that environment links to
.venv's copies of the declared dependencies, and to nothing else: an undeclared import fails.
"""

import csv
import os
import re
import shutil
import socket
import subprocess
import sys
import sysconfig
import tempfile
import time
import tomllib
import venv
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from importlib import metadata
from pathlib import Path
from urllib.parse import urljoin

from packaging.requirements import Requirement
from playwright.sync_api import expect, sync_playwright

ROOT = Path(__file__).resolve().parent.parent
SAMPLE = ROOT / "pith" / "sample" / "comments.csv"
KINDS = ("wheel", "git", "editable", "checkout")
BESIDE_PACKAGE = ("engine", "storage", "pages", "app.py", ".streamlit/config.toml")
TOPICS = 8


def run(*command: str | Path, cwd: Path) -> str:
    result = subprocess.run(command, cwd=cwd, capture_output=True, text=True, timeout=600)
    assert result.returncode == 0, f"{command}\n{result.stdout}\n{result.stderr}"
    return result.stdout


def declared_dependencies() -> list[metadata.Distribution]:
    """The installed distributions that pyproject.toml asks for, directly or not."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    return needed_by(project["dependencies"])


def needed_by(lines: Iterable[str]) -> list[metadata.Distribution]:
    queue = list(map(Requirement, lines))
    found = {}
    while queue:
        requirement = queue.pop()
        distribution = metadata.distribution(requirement.name)
        for extra in ("", *requirement.extras):
            if (distribution.name, extra) not in found:
                found[distribution.name, extra] = distribution
                needs = map(Requirement, distribution.requires or ())
                queue += [n for n in needs if not n.marker or n.marker.evaluate({"extra": extra})]
    return list(found.values())


def site_packages(environment: Path) -> Path:
    return Path(sysconfig.get_path("purelib", vars={"base": environment}))


def create_environment(environment: Path) -> Path:
    """A new environment with Pith's dependencies and without Pith. Returns its Python."""
    venv.create(environment, symlinks=True)
    entries = {
        file.parts[0]: distribution
        for distribution in declared_dependencies()
        for file in distribution.files or ()
        if file.parts[0] not in ("..", "__pycache__")
    }
    for name, distribution in entries.items():
        (site_packages(environment) / name).symlink_to(str(distribution.locate_file(name)))
    return environment / "bin" / "python"


def pip_install(python: Path, *what: str | Path) -> None:
    pip = (sys.executable, "-m", "pip", "--python", python)
    # --no-deps, because replacing a linked dependency would change .venv.
    run(*pip, "install", "--no-deps", *what, cwd=python.parent)
    run(*pip, "check", cwd=python.parent)


def build_wheel(folder: Path) -> Path:
    """Build the sdist, then the wheel from it, and see that it holds all of Pith and no more."""
    run(sys.executable, "-m", "build", "--outdir", folder, cwd=ROOT)
    [wheel] = folder.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        found = {name for name in archive.namelist() if ".dist-info/" not in name}
    listing = run("git", "ls-files", "-co", "--exclude-standard", "pith", *BESIDE_PACKAGE, cwd=ROOT)
    wanted = {f"pith/{name.removeprefix('pith/')}" for name in listing.splitlines()}
    assert found == wanted, f"The wheel lacks {wanted - found} and adds {found - wanted}"
    return wheel


def install(kind: str, python: Path, scratch: Path) -> Path:
    """Install Pith, and return the folder that its code must then come from."""
    if kind in ("wheel", "git"):
        source = build_wheel(scratch / "dist") if kind == "wheel" else f"git+{ROOT.as_uri()}"
        pip_install(python, source)
        return site_packages(python.parent.parent) / "pith"
    clone = scratch / "clone"
    run("git", "clone", ROOT, clone, cwd=scratch)
    if kind == "editable":
        pip_install(python, "--editable", clone)
    return clone


def check_origin(python: Path, origin: Path, cwd: Path) -> None:
    code = "import pith.engine as e, pith.storage as s; print(e.__file__, s.__file__, sep='\\n')"
    folders = [Path(line).parent for line in run(python, "-c", code, cwd=cwd).splitlines()]
    assert folders == [origin / "engine", origin / "storage"], folders


def read_rows(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def check_fit(pith: list[str | Path], out: Path, cwd: Path) -> None:
    options = ("--text", "comment", "--topics", str(TOPICS), "--encoder", "corpus")
    run(*pith, "fit", SAMPLE, *options, "--out", out, cwd=cwd)
    codes = read_rows(out / "codes.csv")
    for row, given in zip(codes, read_rows(SAMPLE), strict=True):
        guarded = given["comment"].startswith(("=", "+", "-", "@"))  # from becoming a formula
        assert row["comment"] == "'" * guarded + given["comment"], row
    assert len({row["topic"] for row in codes} - {""}) > 1
    assert len({row["topic"] for row in read_rows(out / "topics.csv")}) == TOPICS


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def printed_link(log: Path, server: subprocess.Popen[bytes]) -> str:
    deadline = time.monotonic() + 120
    while server.poll() is None and time.monotonic() < deadline:
        if found := re.search(r"(http://\S+)\n", log.read_text()):
            return found[1]
        time.sleep(0.25)
    raise AssertionError("The app did not start")


@contextmanager
def serving(command: list[str | Path], cwd: Path, log: Path) -> Iterator[str]:
    """Run a command whose last argument, added here, is a port. Yields the link that it prints."""
    command = [*command, str(free_port())]
    with (
        log.open("wb") as sink,
        subprocess.Popen(command, cwd=cwd, stdin=subprocess.DEVNULL, stdout=sink) as server,
    ):
        try:
            yield printed_link(log, server)
        finally:
            server.terminate()
            try:
                server.wait(30)
            finally:
                server.kill()


def check_app(link: str, out: Path) -> None:
    """The first screen draws, and the Topics page shows the run that `pith fit` made."""
    name = read_rows(out / "topics.csv")[0]["name"]
    with sync_playwright() as playwright:
        chromium = shutil.which("chromium-headless-shell") or shutil.which("chromium")
        browser = playwright.chromium.launch(executable_path=chromium)
        page = browser.new_page()
        page.set_default_timeout(60_000)
        page.goto(link)
        page.get_by_test_id("stMain").get_by_role("heading").first.wait_for()
        expect(page.get_by_test_id("stException")).to_have_count(0)
        page.goto(urljoin(link, "topics"))
        page.get_by_text(name).first.wait_for(state="attached")
        expect(page.get_by_test_id("stException")).to_have_count(0)
        # The button shows unless Streamlit found Pith's config.toml.
        expect(page.get_by_test_id("stAppDeployButton")).to_have_count(0)
        browser.close()


def check(kind: str, scratch: Path) -> None:
    os.environ["PITH_HOME"] = str(scratch / "home")
    python = create_environment(scratch / "environment")
    origin = install(kind, python, scratch)
    if kind == "checkout":
        cwd, pith = origin, [python, "-m", "pith"]
        serve = [
            python,
            "-m",
            "streamlit",
            "run",
            "app.py",
            "--server.headless=true",
            "--server.port",
        ]
    else:
        cwd, pith = scratch, [python.with_name("pith")]
        serve = [*pith, "serve", "--no-browser", "--port"]
    check_origin(python, origin, cwd)
    check_fit(pith, scratch / "out", cwd)
    with serving(serve, cwd, scratch / "printed") as link:
        check_app(link, scratch / "out")


def main(kinds: list[str]) -> None:
    if set(kinds) - set(KINDS):
        sys.exit(__doc__)
    os.environ.pop("PYTHONPATH", None)
    for kind in kinds or KINDS:
        start = time.monotonic()
        with tempfile.TemporaryDirectory(prefix=f"pith-{kind}-") as scratch:
            check(kind, Path(scratch).resolve())
        print(f"{kind}: fit and app work ({time.monotonic() - start:.0f} s)", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
