"""Pith against default BERTopic, as whole processes from a CSV to codes on disk.

    python -m benchmarks.speed --peers PEERS/bin/python banking77.csv:77 stackoverflow.csv:20

Each file has a column `text`; the number is how many topics Pith is asked for. Both tools use
all-MiniLM-L6-v2 and every core that this command may use (limit them with `taskset`).
"""

import argparse
import csv
import tempfile
from itertools import islice
from pathlib import Path
from statistics import median

from benchmarks.speed_process import ROOT, Cost, measure, pith

PEER = "BERTopic"
WARM_UP_ROWS = 4500  # from 4,096 on, UMAP compiles the neighbour search that large files use


def file_and_topics(corpus: str) -> tuple[Path, str]:
    name, _, topics = corpus.rpartition(":")
    return Path(name).resolve(), topics


def bertopic(peers: Path, file: Path, out: Path) -> Cost:
    return measure([peers, "-P", ROOT / "benchmarks/speed_bertopic.py", file, out], out)


def fit(file: Path, topics: str, home: Path, precision: str = "", model: str = "") -> Cost:
    out = home / "out"
    command = pith("fit", file, "--text", "text", "--topics", topics, "--device", "cpu")
    command += ["--model", model] if model else []
    return measure([*command, "--out", out], out, PITH_HOME=str(home), PITH_PRECISION=precision)


def warm_up(peers: Path, file: Path, folder: Path) -> None:
    """Fetch the encoder, and fill the compile caches of Python and of numba."""
    small = folder / "warm-up.csv"
    with file.open(encoding="utf-8", newline="") as source:
        rows = list(islice(csv.reader(source), WARM_UP_ROWS))
    with small.open("w", encoding="utf-8", newline="") as sink:
        csv.writer(sink).writerows(rows)
    fit(small, "10", folder / "warm-up")
    bertopic(peers, small, folder / "warm-up-peer")


def one_round(peers: Path, file: Path, topics: str, precisions: list[str]) -> dict[str, Cost]:
    """Each first run has a data folder of its own, and so an empty cache."""
    runs = [("first run", "own", ""), ("second run", "own", "")]
    runs += [(f"first run in {precision}", precision, precision) for precision in precisions]
    with tempfile.TemporaryDirectory() as folder:
        costs = {PEER: bertopic(peers, file, Path(folder, "peer"))}
        for title, home, precision in runs:
            costs[f"Pith, {title}"] = fit(file, topics, Path(folder, home), precision)
    return costs


def report(rounds: list[dict[str, Cost]]) -> None:
    """Medians. A ratio is taken within its round, since a machine's speed drifts."""
    for title in rounds[0]:
        print(f"  {title}: {Cost.median([costs[title] for costs in rounds])}")
        for figure in ("seconds", "megabytes") if title != PEER else ():
            ratios = [getattr(c[title], figure) / getattr(c[PEER], figure) for c in rounds]
            spread = f"{min(ratios):.3f} to {max(ratios):.3f}"
            print(f"    of {PEER}'s {figure}: {median(ratios):.3f} ({spread})", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="+", type=file_and_topics, metavar="FILE:TOPICS")
    parser.add_argument("--peers", type=Path, required=True, help="a Python that has BERTopic")
    parser.add_argument("--precision", action="append", default=[], help="also time this one")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--warm", action="store_true", help="both tools have run here before")
    arguments = parser.parse_args()
    peers = arguments.peers.absolute()
    for number, (file, topics) in enumerate(arguments.corpora):
        if not number and not arguments.warm:
            with tempfile.TemporaryDirectory() as folder:
                warm_up(peers, file, Path(folder))
        print(file.name, flush=True)
        report(
            [one_round(peers, file, topics, arguments.precision) for _ in range(arguments.rounds)]
        )


if __name__ == "__main__":
    main()
