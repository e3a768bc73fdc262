"""Set Pith up in .venv, then run it. Needs nothing but Python.

python run.py [--port N]    open the app; options go to `pith serve`
python run.py test [ARGS]   run the tests; ARGS go to pytest
python run.py check         run the linter, formatter, type checker and import rules
python run.py install       install everything now; otherwise each command adds what it needs
python run.py fit FILE ...  run any other `pith` command
"""

import sys

# Keep this file's syntax within Python 3.6, so that an old Python gets as far as the message.
# The pins have no wheels for a newer one, and pip would try for an hour to compile them.
if not (3, 11) <= sys.version_info[:2] <= (3, 14):
    sys.exit(
        f"Pith needs Python 3.11 to 3.14, and this is {sys.version.split()[0]}. "
        "Install one of those from python.org and run this command with it."
    )

import hashlib
import os
import re
import shutil
import signal
import sqlite3
import subprocess
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from importlib import metadata
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
STAMP, LOCK = VENV / "pith-installed.txt", VENV / "pith-install.lock"
PIP = "pip==26.3.1"  # the one that comes with Python 3.11 takes twice as long over the index
GROUPS = {"app", "cluster", "dev"}  # of requirements.txt
MIRROR = ROOT / ".mypy_cache" / "source"
BESIDE_PACKAGE = ("engine", "storage", "pages", "app.py")  # a wheel holds these inside pith/


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def run_module(*args: str) -> int:
    """Run `python -m ARGS` in the environment, from the repository root."""
    return subprocess.call([PYTHON, "-m", *args], cwd=ROOT)


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Take turns with other runs. SQLite's lock works on every system and dies with its holder."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path, timeout=3600, isolation_level=None)) as connection:
        connection.execute("BEGIN EXCLUSIVE")
        yield


def fingerprint() -> str:
    """What an install depends on. The path counts, because an editable install points at it."""
    files = b"".join((ROOT / name).read_bytes() for name in ("requirements.txt", "pyproject.toml"))
    return hashlib.sha256(os.fsencode(ROOT) + files).hexdigest()


def groups_for(args: list[str]) -> set[str]:
    if args[:1] in (["test"], ["check"], ["install"]):
        return GROUPS
    return {"app", "cluster"} if any(arg.startswith("--scheduler") for arg in args) else {"app"}


def pins(groups: set[str]) -> list[str]:
    text = (ROOT / "requirements.txt").read_text(encoding="utf-8")
    _, *parts = re.split(r"^# \[(\w+)\]", text, flags=re.MULTILINE)
    wanted = [
        lines for group, lines in zip(parts[::2], parts[1::2], strict=True) if group in groups
    ]
    return re.findall(r"^[\w.-]+==\S+", "".join(wanted), re.MULTILINE)


def stamped() -> list[str]:
    """The fingerprint of the last install that succeeded, and then its groups."""
    return STAMP.read_text().split() if STAMP.exists() else []


def is_foreign() -> bool:
    """Whether .venv was made by another version of Python, or by one that is gone."""
    if not (config := VENV / "pyvenv.cfg").exists():
        return False
    said = dict(re.findall(r"^(\w+) = (.*)", config.read_text("utf-8"), re.MULTILINE))
    version = said.get("version") or said.get("version_info", "")  # venv's key, or uv's
    is_same = version.split(".")[:2] == list(map(str, sys.version_info[:2]))
    return not (is_same and Path(said.get("home", "")).is_dir() and PYTHON.exists())


def is_installed(groups: set[str]) -> bool:
    return PYTHON.exists() and not is_foreign() and {fingerprint(), *groups} <= set(stamped())


def remove_environment() -> None:
    """All that Python and pip put there but pyvenv.cfg, so that an interrupted removal goes on."""
    if VENV.resolve() != VENV:
        sys.exit(f"{VENV} links to an environment of another Python. Run this with that Python.")
    say(f"Another Python made {VENV}, so it is made anew. Your data is not in it.")
    try:
        STAMP.unlink(missing_ok=True)
        for name in ("bin", "Scripts", "lib64", "lib", "Lib", "include", "share"):
            if (path := VENV / name).is_symlink():
                path.unlink()
            elif path.exists():
                shutil.rmtree(path)
    except OSError as error:
        sys.exit(f"Could not empty {VENV} ({error}). Stop Pith, and run this again.")


def create_environment() -> None:
    if is_foreign():
        remove_environment()
    # Without pip's launcher, an earlier attempt stopped half way.
    if PYTHON.exists() and any(PYTHON.parent.glob("pip*")):
        return
    say(f"Creating {VENV}")
    if subprocess.call([sys.executable, "-m", "venv", VENV]):
        sys.exit("Could not create .venv. On Debian or Ubuntu, install python3-venv and try again.")


def pip(*args: str) -> int:
    # Compiling every module would double the wait, and few are ever imported.
    command = [str(PYTHON), "-m", "pip", "install", "--no-compile", *args]
    # Standard output is left to the command that follows, which a script may be reading.
    return subprocess.call(command, cwd=ROOT, stdout=sys.stderr)


def absent(wanted: list[str]) -> list[str]:
    folders = [*VENV.glob("lib/python*/site-packages"), *VENV.glob("Lib/site-packages")]
    path = list(map(str, folders))
    return [
        pin
        for pin in wanted
        if not list(metadata.distributions(name=pin.split("==")[0], path=path))
    ]


def unpack(wanted: list[str]) -> bool:
    """pip works on one core. Packages that are new share no files, so several pips can run."""
    workers = min(os.cpu_count() or 1, 4)
    torch = [pin for pin in wanted if pin.startswith("torch==")]  # the largest by far
    rest = [pin for pin in wanted if pin not in torch]
    shares = filter(None, (rest[start :: 3 * workers] for start in range(3 * workers)))
    batches = [*filter(None, [torch]), *(["--quiet", *share] for share in shares)]
    pool = ThreadPoolExecutor(workers)
    try:
        alone = ("--no-deps", "--ignore-installed")
        return not any(pool.map(lambda batch: pip(*alone, *batch), batches))
    finally:
        pool.shutdown(cancel_futures=True)


def install(groups: set[str]) -> None:
    """Bring these groups, and any that .venv has already, up to date with requirements.txt."""
    if is_installed(groups):
        return
    with locked(LOCK):
        if is_installed(groups):
            return
        create_environment()
        current, groups = fingerprint(), groups | (GROUPS & set(stamped()))
        say("Updating .venv" if stamped() else "Installing. The first time takes a minute or more.")
        wanted = pins(groups)
        if not stamped():
            pip("--quiet", PIP)  # if this fails, so will the next, with the message below
        # The last pip sees to changed versions, and to what only this system needs, such as CUDA.
        last = [*wanted, "--editable", ".", *(["--quiet"] if stamped() else [])]
        if not unpack(absent(wanted)) or pip(*last):
            sys.exit("The install failed; pip's reason is above. See docs/install.md for remedies.")
        STAMP.write_text(" ".join([current, *sorted(groups)]))


def source_files() -> dict[Path, Path]:
    """Each source file, by the place it has in the mirror."""
    beside = (ROOT / "run.py", *(ROOT / "training").glob("*.py"))
    files = {MIRROR / path.relative_to(ROOT): path for path in beside}
    for name in ("pith", *BESIDE_PACKAGE):
        base = MIRROR if name == "pith" else MIRROR / "pith"
        for path in (ROOT / name, *(ROOT / name).rglob("*.py")):
            if path.is_file():
                files[base / path.relative_to(ROOT)] = path
    return files


def refresh_mirror() -> None:
    """Lay the source out as a wheel does. Copies, because links need privileges on Windows."""
    files = source_files()
    for stale in set(MIRROR.rglob("*.py")) - set(files):
        stale.unlink()
    for copy, original in files.items():
        if not copy.exists() or copy.read_bytes() != original.read_bytes():
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(original, copy)


def real_paths(report: str) -> str:
    names = "|".join(map(re.escape, BESIDE_PACKAGE))
    return re.sub(rf"^pith[/\\](?=(?:{names})\b)", "", report, flags=re.MULTILINE)


def check_types() -> int:
    """Run mypy on the mirror: it cannot follow the `__path__` that joins a checkout's folders."""
    config, cache = ROOT / "pyproject.toml", MIRROR.parent
    options = [f"--config-file={config}", f"--cache-dir={cache}"]
    with locked(cache / "source.lock"):
        refresh_mirror()
        result = subprocess.run(
            [PYTHON, "-X", "utf8", "-m", "mypy", *options, "pith", "training", "run.py"],
            cwd=MIRROR,
            stdout=subprocess.PIPE,
            encoding="utf-8",
        )
    print(real_paths(result.stdout), end="", flush=True)
    return result.returncode


def check() -> int:
    """Run every check, even after one fails, so that one run shows all there is to fix."""
    checks: dict[str, Callable[[], int]] = {
        "lint": lambda: run_module("ruff", "check", "."),
        "format": lambda: run_module("ruff", "format", "--check", "."),
        "types": check_types,
        "imports": lambda: run_module("pytest", "-q", "--noconftest", "tests/test_imports.py"),
    }
    failed = []
    for name, run in checks.items():
        say(f"== {name}")
        if run():
            failed.append(name)
    say(f"Failed: {', '.join(failed)}" if failed else "All checks passed.")
    return 1 if failed else 0


def test(args: list[str]) -> int:
    """A test process for each core. More than one thread in each would only fight for them."""
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        os.environ.setdefault(name, "1")
    parallel = ["--numprocesses=logical", "--maxprocesses=4", "--dist=loadfile"]
    # In the folders' order, the slow browser tests start first and share one server.
    return run_module("pytest", *parallel, "--no-loadscope-reorder", *args)


def run_pith(args: list[str]) -> int:
    if not args or args[0].startswith("-"):
        args = ["serve", *args]
    command = [str(PYTHON), "-m", "pith", *args]
    if sys.platform != "win32":
        os.execv(PYTHON, command)  # so that signals reach Pith itself
    # Windows has no real exec. Ctrl+C reaches the child too: wait while it shuts down.
    signal.signal(signal.SIGINT, lambda *_: None)
    return subprocess.call(command)


def main(args: list[str]) -> int:
    if args in (["-h"], ["--help"]):
        print(__doc__)
        return 0
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or every start would compile torch anew
    install(groups_for(args))
    if args == ["install"]:
        return 0
    if args[:1] == ["test"]:
        return test(args[1:])
    if args == ["check"]:
        return check()
    return run_pith(args)


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
