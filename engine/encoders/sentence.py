"""Turn texts into unit vectors with a pretrained encoder."""

import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Protocol

import numpy as np
from tokenizers import Tokenizer

from pith.engine.encoders.cache import Cache, DiskCache
from pith.engine.encoders.files import (
    CORPUS,
    BertFiles,
    fingerprint,
    is_plain_bert,
    locate_encoder,
    settings_digest,
)
from pith.engine.errors import InputError, is_gpu_out_of_memory
from pith.engine.hardware import FLOAT16, FLOAT32, INT8, best_precision
from pith.engine.progress import SILENT, Progress
from pith.engine.vectors import hash_texts, unit

BLOCK = 8192  # texts embedded between two writes to the cache
BLOCK_ON_GPU = 65_536  # texts of each length must fill a batch
BLOCK_ELSEWHERE = 500  # so that one chunk of rows keeps twenty workers busy
CHARACTERS_A_TOKEN = 32  # a generous bound, so that an essay is not tokenised to its end

Advance = Callable[[int], None]  # told of each few texts that are done
# Embeds blocks of texts somewhere else, as the encoder of this fingerprint does at this precision.
Elsewhere = Callable[[str, str, Iterable[list[str]]], Iterator[np.ndarray]]


class _Network(Protocol):
    batch_tokens: int

    def __call__(self, batches: Sequence[np.ndarray]) -> Iterator[np.ndarray]: ...


class SentenceEncoder:
    """A pretrained sentence encoder in a folder. Its network loads when a text needs it.

    Given a run's `precision`, it keeps to that wherever it can: int8 always runs on the processor,
    and a processor stands in for float16 with float32. The int8 graph is kept in `graphs`, apart
    from the `cache` of embeddings because it holds nothing of any text.
    """

    def __init__(
        self,
        folder: Path,
        device: str = "cpu",
        cache: Path | None = None,
        precision: str | None = None,
        graphs: Path | None = None,
    ) -> None:
        self.folder, self._cache_folder, self._graphs = folder, cache, graphs
        self.cache: Cache | None = None
        self.elsewhere: Elsewhere | None = None
        self.seconds = 0.0  # spent embedding so far
        wanted = precision or best_precision(device)
        with self._loading():
            self.fingerprint, self._settings = fingerprint(folder), settings_digest(folder)
            self._files = BertFiles(folder) if is_plain_bert(folder) else None
            self._settle(device, wanted)
            if self._files:
                self.max_tokens, self.dimensions = self._files.max_tokens, self._files.width
            else:
                self._open_general()
            self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(self.max_tokens)

    @property
    def cache_name(self) -> str:
        return f"{self.fingerprint[:16]}-{self._settings[:8]}-{self.precision}"

    def embed(self, texts: Sequence[str], progress: Progress = SILENT) -> np.ndarray:
        """Unit vectors, rounded to half precision so that the cache changes no result."""
        began, hashes = time.monotonic(), hash_texts(texts)
        out = np.zeros((len(texts), self.dimensions), np.float16)
        known = self.cache.fill(hashes, out) if self.cache else np.zeros(len(texts), bool)
        missing, done = np.flatnonzero(~known), 0

        def advance(count: int) -> None:
            nonlocal done
            done += count
            progress.advance(min(done / len(missing), 1.0))

        size = BLOCK if self.device == "cpu" else BLOCK_ON_GPU
        size = BLOCK_ELSEWHERE if self.elsewhere else size
        blocks = [missing[start : start + size] for start in range(0, len(missing), size)]
        unknown = ([self._clip(texts[row]) for row in block] for block in blocks)
        for block, vectors in zip(blocks, self._blocks(unknown, advance, progress), strict=True):
            out[block] = vectors
            if self.cache:
                self.cache.add(hashes[block], vectors)
        self.seconds += time.monotonic() - began
        return out.astype(np.float32)

    def count_cut(self, texts: Sequence[str]) -> int:
        """How many of the texts are longer than the encoder reads."""
        candidates = [self._clip(text) for text in texts if len(text) >= self.max_tokens - 2]
        return sum(
            bool(encoding.overflowing)
            for start in range(0, len(candidates), BLOCK)
            for encoding in self._tokenizer.encode_batch_fast(candidates[start : start + BLOCK])
        )

    def _blocks(
        self, blocks: Iterable[list[str]], advance: Advance, progress: Progress
    ) -> Iterator[np.ndarray]:
        if self.elsewhere:
            for embedded in self.elsewhere(self.fingerprint, self.precision, blocks):
                advance(len(embedded))
                yield embedded
            return
        for texts in blocks:
            while (vectors := self._block_if_it_fits(texts, advance)) is None:
                self._make_room(progress)
            yield vectors

    def _block_if_it_fits(self, texts: list[str], advance: Advance) -> np.ndarray | None:
        try:
            return self._block(texts, advance)
        except RuntimeError as error:
            if self.device == "cpu" or not is_gpu_out_of_memory(error):
                raise
        return None  # out here, the failed batch's tensors are free again

    def _make_room(self, progress: Progress) -> None:
        """After a GPU ran out of memory: halve the batch, and in the end leave the GPU."""
        network = vars(self).get("_network")
        if network and network.batch_tokens > self.max_tokens:
            network.batch_tokens //= 2
            return
        vars(self).pop("_network", None)
        self._settle("cpu", self.precision)
        sys.modules["torch"].cuda.empty_cache()
        progress.note("The GPU ran out of memory, so the processor embedded the texts.")

    def _block(self, texts: list[str], advance: Advance) -> np.ndarray:
        """Embed texts of equal length together: no work is spent on padding."""
        network = self._network
        ids = [encoding.ids for encoding in self._tokenizer.encode_batch_fast(texts)]
        groups = _equal_lengths(ids, network.batch_tokens)
        source = ids if self._files else texts
        kind = np.int64 if self._files else object
        batches = [np.array([source[row] for row in rows], kind) for rows in groups]
        out = np.zeros((len(texts), self.dimensions), np.float16)
        for rows, vectors in zip(groups, network(batches), strict=True):
            out[rows] = unit(vectors)
            advance(len(rows))
        return out

    def _settle(self, device: str, precision: str) -> None:
        if precision == INT8 and self._files:
            device = "cpu"
        elif precision == INT8 or (precision == FLOAT16 and device == "cpu"):
            precision = FLOAT32
        self.device, self.precision = device, precision
        if self._cache_folder:
            self.cache = DiskCache(self._cache_folder / self.cache_name)

    def _open_general(self) -> None:
        from pith.engine.encoders.torch_networks import GeneralEncoder

        self._general = GeneralEncoder(self.folder)
        self.max_tokens, self.dimensions = self._general.max_tokens, self._general.dimensions

    @cached_property
    def _network(self) -> _Network:
        with self._loading():
            if not self._files:
                return self._general.on(self.device, self.precision)
            if self.precision == INT8:
                from pith.engine.encoders.bert_int8 import Int8Bert

                return Int8Bert(self._files, self._graphs and self._graphs / self.cache_name)
            from pith.engine.encoders.torch_networks import Bert

            return Bert(self._files, self.device, self.precision)

    @contextmanager
    def _loading(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # each loader has errors of its own for a damaged file
            if isinstance(error, MemoryError) or is_gpu_out_of_memory(error):
                raise
            raise InputError(
                f"The encoder in {self.folder} could not be loaded ({type(error).__name__}). "
                "Fetch its files again, or choose another encoder."
            ) from error

    def _clip(self, text: str) -> str:
        return text[: self.max_tokens * CHARACTERS_A_TOKEN]


def open_encoder(
    name: str,
    device: str,
    progress: Progress = SILENT,
    *,
    cache: Path | None = None,
    precision: str | None = None,
    graphs: Path | None = None,
) -> SentenceEncoder | None:
    """By path or by name on the hub. None stands for the corpus encoder."""
    if name == CORPUS:
        return None
    return SentenceEncoder(locate_encoder(name, progress), device, cache, precision, graphs)


def _equal_lengths(ids: list[list[int]], batch_tokens: int) -> list[list[int]]:
    """The rows of each batch."""
    by_length = defaultdict(list)
    for row, tokens in enumerate(ids):
        by_length[len(tokens)].append(row)
    by_length.pop(0, None)  # a tokenizer without marks at the ends may find nothing in a text
    return [
        rows[start : start + size]
        for length, rows in by_length.items()
        for size in [max(1, batch_tokens // length)]
        for start in range(0, len(rows), size)
    ]
