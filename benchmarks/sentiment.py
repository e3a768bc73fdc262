"""Agreement with the sentiments that people gave, scored by DATA/tools/agree.py.

    python -m benchmarks.sentiment DATA OUT agreement|time

Topics are learned from the first 300 rows' codes. Each cell is `polar` / `sentiment`. `time` is
that of `pith fit --sentiment --out` over the same without the flag, each from an empty cache.
"""

import os
import runpy
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd

from benchmarks.results import arguments, cell, print_row

CORPORA, CODED = ("nhs", "mams"), 300


def pith(*options: object, home: str | None = None) -> None:
    environment = os.environ | ({"PITH_HOME": home} if home else {})
    command = [sys.executable, "-m", "pith", *map(str, options)]
    subprocess.run(command, check=True, capture_output=True, env=environment)


def agreement(data: Path, out: Path) -> None:
    scorer = runpy.run_path(str(data / "tools/agree.py"))

    def score(title: str, corpus: Path, folder: Path) -> None:
        figures = scorer["agree_files"](corpus, folder / "codes.csv", folder / "topics.csv")
        print_row(corpus.stem, title, cell(figures, ("polar", "sentiment")))

    for name in CORPORA:
        table = scorer["read"](corpus := data / "coded" / f"{name}.csv")
        first, folder, texts = table[:CODED], out / name, out / f"{name}.csv"
        given = table.filter(["text", "rating"]).assign(coded=first["codes"].replace("", "-"))
        given.to_csv(texts, index=False)
        fit = ("fit", texts, "--text=text", "--coded=coded", "--sentiment", f"--out={folder}")
        if "rating" in given:
            pith(*fit, "--score=rating")
            score("guided by the rating", corpus, folder)
        pith(*fit)
        score("no sentiments given", corpus, folder)
        review = {"row": first.index + 1, "codes": first["codes"].replace("", "-")}
        pd.DataFrame(review | {"sentiments": first["sentiments"]}).to_csv(texts, index=False)
        pith("review", folder, "--import", texts)
        pith("export", folder, "--out", folder)
        score("300 rows' sentiments reviewed", corpus, folder)


def timing(data: Path, out: Path) -> None:
    sample = Path(__file__).parent.parent / "pith/sample/comments.csv"
    for path, column in ((sample, "comment"), (data / "coded/mams.csv", "text")):
        seconds = []
        for flags in ((), ("--sentiment",)):
            with tempfile.TemporaryDirectory(dir=out) as home:
                began = time.perf_counter()
                pith("fit", path, "--text", column, "--out", Path(home, "out"), *flags, home=home)
                seconds.append(time.perf_counter() - began)
        print_row(path.name, f"{seconds[1] / seconds[0]:.2f}")


if __name__ == "__main__":
    given = arguments(__doc__, ("agreement", "time"))
    given.out.mkdir(parents=True, exist_ok=True)
    (agreement if given.part == "agreement" else timing)(given.data, given.out)
