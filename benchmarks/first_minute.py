"""From a fresh clone to the sample's topics on the command line, against an earlier commit.

    python -m benchmarks.first_minute COMMIT

Both install from the same index, and find the encoder downloaded. The clones are of committed work.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.speed_process import ROOT, Cost, measure


def first_result(commit: str) -> Cost:
    with tempfile.TemporaryDirectory() as folder:
        clone = Path(folder, "pith")
        subprocess.run(["git", "clone", "--quiet", ROOT, clone], check=True)
        subprocess.run(["git", "checkout", "--quiet", commit], cwd=clone, check=True)
        python = Path(sys.base_prefix, "bin/python3")
        command = [python, clone / "run.py", "fit", clone / "pith/sample/comments.csv"]
        # measure() starts in this checkout, whose `pith` must not stand in for the clone's.
        cost = measure(command, PITH_HOME=str(Path(folder, "home")), PYTHONSAFEPATH="1")
        size = sum(path.lstat().st_size for path in (clone / ".venv").rglob("*")) / 2**20
    print(f"{commit}: {cost.seconds:.0f} s, {cost.cpu_seconds:.0f} CPU s, .venv {size:,.0f} MB")
    return cost


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commit")
    now, then = first_result("HEAD"), first_result(parser.parse_args().commit)
    print(f"{now.seconds / then.seconds:.2f} of its time")


if __name__ == "__main__":
    main()
