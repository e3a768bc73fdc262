"""Whether any step that reads users' text slows down out of proportion on an odd cell.

    python -m benchmarks.growth [--characters N]

Each step gets cells that repeat a few characters. The slowest is timed again at a quarter of the
length: the last column is about 4 for a linear step, and 16 for a quadratic one.
"""

import argparse
import csv
import io
import time
from collections.abc import Callable
from contextlib import suppress

import pyarrow as pa

from pith.engine.codebook.rules import holding
from pith.engine.errors import InputError
from pith.engine.legacy.comma_rules import find_parts
from pith.engine.tables import guess_text_column, parse_numbers, profile_columns, read_table
from pith.engine.text.boilerplate import find_boilerplate
from pith.engine.text.preprocessing import Preprocessing
from pith.engine.text.words import word_families
from pith.engine.topics.phrases import locate_words
from pith.engine.topics.search import with_words
from pith.engine.training.categories import from_lines

ORDINARY = "The parcel came late, and nobody picked up the phone. "
SIGNS = " \t\n\u00a0,.;:!…-_*/@&#+'\"([<\\1aAß中あアก🙂🇩\u0301\u200d"
PAIRS = ("a ", "a.", "a,", "a@", "a-", "a'", "1,", "1.", ". ", ", ", '",', '"a', "(a", "A ", "\n ")
PHRASES = ("\u0301\u0316", "www.", "&amp;", "and ", "no ", "Best regards, ", "[Note: ", 'a"",\n')
RUNS = (*SIGNS, *PAIRS, *PHRASES)
READING = Preprocessing("en", ("de",), ignore=("Best regards, …", "[Note: … ]", "… wrote:"))


def _read(content: str) -> None:
    with suppress(InputError):
        table = read_table(content.encode(), "file.csv")
        guess_text_column(table, profile_columns(table))


def _as_cell(text: str) -> None:
    sink = io.StringIO()
    csv.writer(sink).writerows([["id", "comment"], [1, text], [2, ORDINARY]])
    _read(sink.getvalue())


def _categories(text: str) -> None:
    with suppress(InputError):
        from_lines(text)


STEPS: dict[str, Callable[[str], object]] = {
    "a cell of a file": _as_cell,
    "a faulty line": lambda text: _read(f'id,comment\n1,"{text}\n2,{ORDINARY}\n'),
    "a first line": lambda text: _read(f"{text}\n1,{ORDINARY}\n"),
    "numbers": lambda text: parse_numbers(pa.chunked_array([[text]])),
    "language": lambda text: Preprocessing.detect([text]),
    "boilerplate": lambda text: find_boilerplate([f"{row} {text}" for row in range(5)]),
    "cleaning": READING.clean,
    "non-answers": READING.is_non_answer,
    "words": lambda text: word_families(list(set(READING.words(text))), "en", ("de",)),
    "parts": lambda text: find_parts(text, READING),
    "highlights": lambda text: locate_words(text, READING),
    "keywords": lambda text: holding(["x * z", "*a*y + x"], pa.chunked_array([[text]])),
    "search": lambda text: with_words(pa.chunked_array([[text]]), '"a z" y'),
    "categories": _categories,
}


def seconds(step: Callable[[str], object], run: str, characters: int) -> float:
    text = f"Ax {run * (characters // len(run))} y"
    start = time.process_time()
    step(text)
    return time.process_time() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--characters", type=int, default=100_000)
    length = parser.parse_args().characters
    print("| Step | Slowest on | Seconds | Times ordinary text | Times a quarter the length |")
    print("|---|---|---|---|---|")
    for name, step in STEPS.items():
        ordinary = min(seconds(step, ORDINARY, length) for _ in range(2))  # the first one imports
        _, run = max((seconds(step, run, length), run) for run in RUNS)
        slowest = seconds(step, run, length)  # again, in case it had a language's data to load
        growth = slowest / seconds(step, run, length // 4)
        row = f"| {name} | {run!a} | {slowest:.2f} | {slowest / ordinary:.0f} | {growth:.1f} |"
        print(row, flush=True)


if __name__ == "__main__":
    main()
