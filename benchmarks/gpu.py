"""Embed, train and code a million generated texts on a GPU.

    python -m benchmarks.gpu [--texts 1000000] [--device cuda]

It needs engine/, torch, NumPy, SciPy, tokenizers and safetensors, and no network. The encoder has
the sizes of all-MiniLM-L6-v2 and random weights. Reading, cleaning and storing are left out:
scale.py times the whole command.
"""

import argparse
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path

import numpy as np
import torch
from scipy import sparse

from benchmarks import generated
from pith.engine.encoders.sentence import SentenceEncoder
from pith.engine.hardware import choose_device
from pith.engine.models import registry
from pith.engine.models.registry import DEFAULT_MODEL, train
from pith.engine.models.result import Corpus, device_of

TRAINING_TEXTS = int(registry.TRAINING_TEXTS.default)  # past this, a sample trains
CHUNK = 10_000

seconds: Counter[str] = Counter()


@contextmanager
def timed(stage: str) -> Iterator[None]:
    """Every stage ends by copying its result from the GPU, so none is left running."""
    began = time.perf_counter()
    yield
    seconds.update({stage: time.perf_counter() - began})


def corpus(encoder: SentenceEncoder, texts: list[str]) -> Corpus:
    with timed("counting words"):
        column = {word: position for position, word in enumerate(generated.WORDS)}
        known = [[column[word] for word in text.split()] for text in texts]
        starts = np.cumsum([0, *map(len, known)])
        entries = np.ones(starts[-1], np.float32), np.fromiter(chain(*known), np.int64), starts
        counts = sparse.csr_array(entries, (len(texts), len(column)))
        counts.sum_duplicates()
    with timed("embedding"):
        return Corpus(counts, encoder.embed(texts))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--texts", type=int, default=1_000_000)
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--model", default=DEFAULT_MODEL)
    arguments = parser.parse_args()
    device, texts = choose_device(arguments.device), generated.texts(arguments.texts)
    with tempfile.TemporaryDirectory() as folder:
        encoder = SentenceEncoder(generated.encoder(Path(folder)), device)
        sample = corpus(encoder, texts[:TRAINING_TEXTS])
        with timed("training"):
            words = encoder.embed(generated.WORDS)
            chosen = {"topics": generated.THEMES, "settings": {}, "seed": 0, "device": device}
            model = train(arguments.model, sample, words, **chosen).model
        with timed("coding"):
            model.code(sample)
        for start in range(TRAINING_TEXTS, len(texts), CHUNK):
            chunk = corpus(encoder, texts[start : start + CHUNK])
            with timed("coding"):
                model.code(chunk)
    if (ended_on := {encoder.device, device_of(model)} - {None}) != {device}:
        print(f"Not all of it ran on {device}: it ended on {ended_on}.")
    name = torch.cuda.get_device_name() if device == "cuda" else "the CPU"
    print(f"{len(texts):,} texts on {name}, embedded in {encoder.precision}")
    for stage, spent in [*seconds.items(), ("in all", seconds.total())]:
        print(f"{stage:>16} {spent:7.1f} s")
    if device == "cuda":
        print(f"{torch.cuda.max_memory_allocated() / 2**20:,.0f} MB of the GPU at most")


if __name__ == "__main__":
    main()
