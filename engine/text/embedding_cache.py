"""Embeddings kept by the text's hash. Losing them only costs time."""

import contextlib
import uuid
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file


Block = tuple[np.ndarray, Callable[[], np.ndarray]]  # sorted hashes, and a loader of their vectors


class Cache:
    """Keeps blocks of embeddings in memory."""

    def __init__(self) -> None:
        self._held: list[Block] = []

    def fill(self, hashes: np.ndarray, out: np.ndarray) -> np.ndarray:
        """Copy the known embeddings into `out`, and say which rows were found."""
        found = np.zeros(len(hashes), bool)
        for stored, vectors in self._blocks():
            places = np.searchsorted(stored, hashes).clip(max=len(stored) - 1)
            hit = (stored[places] == hashes) & ~found
            if hit.any():
                out[hit] = vectors()[places[hit]]
                found |= hit
        return found

    def add(self, hashes: np.ndarray, vectors: np.ndarray) -> None:
        order = np.argsort(hashes)
        self._store(hashes[order], vectors[order])

    def _blocks(self) -> Iterator[Block]:
        return iter(self._held)

    def _store(self, hashes: np.ndarray, vectors: np.ndarray) -> None:
        self._held.append((hashes, lambda: vectors))


class DiskCache(Cache):
    """One folder per encoder and precision, holding one file per block."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def _blocks(self) -> Iterator[Block]:
        for path in self.folder.glob("*.safetensors"):
            with contextlib.suppress(OSError, SafetensorError), safe_open(path, "np") as file:
                yield file.get_tensor("hashes"), partial(file.get_tensor, "vectors")

    def _store(self, hashes: np.ndarray, vectors: np.ndarray) -> None:
        unfinished = self.folder / f"{uuid.uuid4().hex}.partial"
        with contextlib.suppress(OSError, SafetensorError):
            self.folder.mkdir(parents=True, exist_ok=True)
            save_file({"hashes": hashes, "vectors": vectors}, unfinished)
            unfinished.replace(unfinished.with_suffix(".safetensors"))
