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

from benchmarks.speed_process import ROOT, Cost, measure, pith

WARM_UP_ROWS = 4500  # from 4,096 on, UMAP compiles the neighbour search that large files use


def bertopic(peers: Path, file: Path, out: Path) -> Cost:
    return measure([peers, "-P", ROOT / "benchmarks/speed_bertopic.py", file, out], out)


def fit(file: Path, topics: str, home: Path, precision: str = "") -> Cost:
    out = home / "out"
    command = pith("fit", file, "--text", "text", "--topics", topics, "--device", "cpu")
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


def compare(peers: Path, file: Path, topics: str, precisions: list[str], folder: Path) -> None:
    peer = bertopic(peers, file, folder / "peer")
    print(f"{file.name}\n  BERTopic: {peer}", flush=True)
    runs = [("first run", "own", ""), ("second run", "own", "")]
    for title, home, precision in runs + [(f"first run, {p}", p, p) for p in precisions]:
        cost = fit(file, topics, folder / home, precision)
        print(
            f"  Pith, {title}: {cost}\n    of BERTopic's: time {cost.seconds / peer.seconds:.3f}, "
            f"CPU {cost.cpu_seconds / peer.cpu_seconds:.3f}, "
            f"memory {cost.megabytes / peer.megabytes:.3f}",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="+", metavar="FILE:TOPICS")
    parser.add_argument("--peers", type=Path, required=True, help="a Python that has BERTopic")
    parser.add_argument("--precision", action="append", default=[], help="also time this one")
    parser.add_argument("--warm", action="store_true", help="both tools have run here before")
    arguments = parser.parse_args()
    peers = arguments.peers.absolute()
    for number, corpus in enumerate(arguments.corpora):
        name, _, topics = corpus.rpartition(":")
        with tempfile.TemporaryDirectory() as folder:
            if not number and not arguments.warm:
                warm_up(peers, Path(name).resolve(), Path(folder))
            compare(peers, Path(name).resolve(), topics, arguments.precision, Path(folder))


if __name__ == "__main__":
    main()
