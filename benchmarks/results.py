"""What the quality benchmarks share: figures kept as JSON lines, and tables made of them."""

import argparse
import io
import json
from collections.abc import Callable, Iterable, Sequence
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from statistics import fmean

Figures = dict[str, float]

# The three corpora that the defaults were tuned on, with the number of topics asked for.
CORPORA = {"banking77": 77, "stackoverflow": 20, "snippets": 50}
SEEDS = (0, 1, 2)
SCORES = ("nmi", "accuracy", "quality", "npmi", "reach", "active")


class Results:
    """Figures by name. Each is measured once, so that a stopped benchmark goes on where it was."""

    def __init__(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
        self._path = path
        self._known: dict[str, Figures] = dict(map(json.loads, path.read_bytes().splitlines()))

    def get(self, name: str, measure: Callable[[], Figures]) -> Figures:
        if name not in self._known:
            self._known[name] = measure()
            with self._path.open("a", encoding="utf-8") as file:
                print(json.dumps([name, self._known[name]]), file=file)
        return self._known[name]


def arguments(description: str | None, parts: Iterable[str]) -> argparse.Namespace:
    layout = argparse.RawDescriptionHelpFormatter
    parser = argparse.ArgumentParser(description=description, formatter_class=layout)
    parser.add_argument("data", type=Path, help="the folder with corpora/, vectors/ and tools/")
    parser.add_argument("out", type=Path, help="where results are kept; empty it to measure again")
    parser.add_argument("part", choices=list(parts))
    return parser.parse_args()


def pith(*arguments: object) -> None:
    """A command, in silence."""
    from pith.cli import cli  # the peers' environment has no Pith

    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
        cli.main(list(map(str, arguments)), standalone_mode=False)


def fit(file: Path, folder: Path, options: Sequence[str]) -> None:
    pith("fit", file, "--text=text", f"--out={folder}", *options)


def mean(runs: Sequence[Figures]) -> Figures:
    return {name: fmean(run[name] for run in runs) for name in runs[0]}


def cell(figures: Figures, names: Sequence[str] = SCORES[:4]) -> str:
    return " / ".join(f"{figures[name]:.3f}" for name in names)


def print_row(*cells: object) -> None:
    """A row of a Markdown table."""
    print("|", " | ".join(map(str, cells)), "|", flush=True)
