"""Train on, code, recode after a learning, and judge a million generated texts on a GPU.

    python -m benchmarks.gpu [--texts 1000000] [--device cuda]

It needs engine/ and its libraries, and no network. The encoder has the sizes of all-MiniLM-L6-v2
and random weights. Reading the file and storing are left out: scale.py times the whole command.
"""

import argparse
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path

import numpy as np
import pyarrow as pa
import torch
from scipy import sparse

from benchmarks import generated
from pith.engine import sentiment
from pith.engine.codebook import edits as e
from pith.engine.codebook.replay import apply_codebook
from pith.engine.coding import Coding
from pith.engine.coding.coder import Coder
from pith.engine.coding.predictions import Predictions, Rows
from pith.engine.hardware import choose_device
from pith.engine.models import registry
from pith.engine.models.registry import DEFAULT_MODEL
from pith.engine.models.result import device_of
from pith.engine.review import labels, learning
from pith.engine.sentiment.judge import Judge, first_judge
from pith.engine.text.preprocessing import Preprocessing
from pith.engine.training import fitting
from pith.engine.training.recipe import Recipe

TRAINING_TEXTS = int(registry.TRAINING_TEXTS.default)  # past this, a sample trains
CHUNK, REVIEWED = 10_000, 300

seconds: Counter[str] = Counter()


@contextmanager
def timed(stage: str) -> Iterator[None]:
    """Every stage ends by copying its result from the GPU, so none is left running."""
    began = time.perf_counter()
    yield
    seconds.update({stage: time.perf_counter() - began})


def as_cells(texts: list[str]) -> pa.ChunkedArray:
    return pa.chunked_array([texts], pa.string())


def trained(texts: list[str], encoder: Path, device: str, model: str = DEFAULT_MODEL) -> Coder:
    cleaning = Preprocessing(markup=True, spellings=True)
    chosen = {"encoder": str(encoder), "device": device, "preprocessing": cleaning}
    return fitting.fit(texts, Recipe(model, generated.THEMES, **chosen))


def reviewed(coder: Coder, texts: list[str]) -> list[e.Edit]:
    """The first texts, confirmed as they were coded."""
    predictions = coder.code(texts[:REVIEWED])
    members = apply_codebook(coder.run, predictions).members
    topics = (tuple((members.indices[a:b] + 1).tolist()) for a, b in pairwise(members.indptr))
    return [e.Review(tuple(predictions.hashes.tolist()), tuple(topics))]


def learned(coder: Coder, edits: list[e.Edit], rows: Rows) -> e.Learn:
    return learning.learn(coder, labels.gather(coder.run, edits, [rows]))


def recoded(coder: Coder, edits: list[e.Edit], rows: Rows) -> tuple[Predictions, Coding]:
    latest, before = e.latest_learning(edits)
    predictions = rows[0].recoded(learning.recode(coder, latest, before, rows), latest.key)
    return predictions, apply_codebook(coder.run, predictions, edits)


def judge(coder: Coder, rows: Rows) -> Judge:
    cues = sentiment.find_cues(rows[1].to_pylist(), ["en"])
    first = first_judge(coder.embed, coder.run.centres.shape[1])
    return first.adapted(sentiment.evidence(rows[0], cues, np.arange(len(rows[0]))))


def tones(
    tone_judge: Judge, predictions: Predictions, coding: Coding, texts: list[str]
) -> sparse.csr_array:
    return sentiment.tones_of(tone_judge, predictions, coding, sentiment.find_cues(texts, ["en"]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--texts", type=int, default=1_000_000)
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--model", default=DEFAULT_MODEL)
    arguments = parser.parse_args()
    device, texts = choose_device(arguments.device), generated.texts(arguments.texts)
    with tempfile.TemporaryDirectory() as folder:
        encoder = generated.encoder(Path(folder))
        with timed("training"):
            coder = trained(texts[:TRAINING_TEXTS], encoder, device, arguments.model)
        edits = reviewed(coder, texts)
        for start in range(0, len(texts), CHUNK):
            chunk = texts[start : start + CHUNK]
            with timed("coding"):
                rows = coder.code(chunk), as_cells(chunk)
            with timed("learning"):
                edits += [] if start else [learned(coder, edits, rows)]
            with timed("recoding"):
                predictions, coding = recoded(coder, edits, rows)
            with timed("sentiment"):
                if not start:
                    tone_judge = judge(coder, rows)
                tones(tone_judge, predictions, coding, chunk)
    if (ended_on := {coder.encoder.device, device_of(coder.model)} - {None}) != {device}:
        print(f"Not all of it ran on {device}: it ended on {ended_on}.")
    name = torch.cuda.get_device_name() if device == "cuda" else "the CPU"
    print(f"{len(texts):,} texts on {name}, embedded in {coder.encoder.precision}")
    for stage, spent in [*seconds.items(), ("in all", seconds.total())]:
        print(f"{stage:>16} {spent:7.1f} s")
    print(f"{coder.encoder.seconds:.1f} s of that in the encoder and its tokenizer")
    if device == "cuda":
        print(f"{torch.cuda.max_memory_allocated() / 2**20:,.0f} MB of the GPU at most")


if __name__ == "__main__":
    main()
