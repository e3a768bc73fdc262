"""Time and memory of `pith fit --out` and `pith apply --out` as the rows grow.

    python -m benchmarks.scale 10000 100000 1000000

The texts are generated and distinct. Every command starts with an empty cache. The run learns from
the first 300 rows' codes and has sentiment, unless it is `--plain`.
"""

import argparse
import shutil
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import mode

from benchmarks.speed_process import measure, pith

CODED = 300


def write_texts(file: Path, rows: int, words: tuple[int, int]) -> None:
    """English words from the default encoder's vocabulary, so that each is one token."""
    from benchmarks import generated
    from pith.engine.encoders.files import ENGLISH, locate_encoder

    tokens = (locate_encoder(ENGLISH) / "vocab.txt").read_text(encoding="utf-8").split()
    spelling = [token for token in tokens if token.isalpha() and len(token) > 3][500:]
    with file.open("w", encoding="utf-8") as sink:
        sink.write("id,text,code\n")
        texts = generated.texts(rows, words, spelling=spelling)
        theme = {word: number // generated.THEME_WORDS for number, word in enumerate(spelling)}
        for row, text in enumerate(texts):
            code = (
                f"Theme {mode(map(theme.get, text.split())) % generated.THEMES}"
                if row < CODED
                else ""
            )
            sink.write(f"{row},{text},{code}\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="+", type=int)
    parser.add_argument("--encoder", default="all-MiniLM-L6-v2")
    parser.add_argument("--words", nargs=2, type=int, default=(6, 20), metavar=("FEWEST", "MOST"))
    parser.add_argument("--apply", action="store_true", help="also code the file again")
    parser.add_argument("--plain", action="store_true")
    arguments = parser.parse_args()
    for rows in arguments.rows:
        with tempfile.TemporaryDirectory() as home:
            file, out = Path(home, "texts.csv"), Path(home, "out")
            with ProcessPoolExecutor(1) as other:  # a command's peak memory counts its parent's
                other.submit(write_texts, file, rows, arguments.words).result()
            choices = ["--text", "text", "--language", "en", "--encoder", arguments.encoder]
            choices += ["--topics", "30"] if arguments.plain else ["--coded", "code", "--sentiment"]
            cost = measure(pith("fit", file, *choices, "--out", out), out, PITH_HOME=home)
            stored = Path(home, "pith.db").stat().st_size / 2**20
            print(f"fit   {rows:>9,}: {cost}, pith.db {stored:,.0f} MB", flush=True)
            if arguments.apply:
                shutil.rmtree(Path(home, "cache"), ignore_errors=True)
                cost = measure(pith("apply", "1", file, "--out", out), PITH_HOME=home)
                print(f"apply {rows:>9,}: {cost}", flush=True)


if __name__ == "__main__":
    main()
