"""Any other sentence encoder, through sentence-transformers."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from sentence_transformers import SentenceTransformer

from pith.engine.text.bert import fitting_batch_tokens


class GeneralEncoder:
    """Maps batches of texts to their embeddings."""

    batch_tokens: int

    def __init__(self, folder: Path) -> None:
        self._model = SentenceTransformer(
            str(folder), device="cpu", trust_remote_code=False, local_files_only=True
        )
        self.max_tokens: int = self._model.max_seq_length or 512
        self.dimensions: int = self._model.encode(["a"]).shape[1]

    def on(self, device: str, precision: str) -> "GeneralEncoder":
        self._model.to(device, getattr(torch, precision))
        self.batch_tokens = fitting_batch_tokens(device, self.dimensions)
        return self

    def __call__(self, batches: Sequence[np.ndarray]) -> Iterator[np.ndarray]:
        for texts in batches:
            yield np.asarray(self._model.encode(texts.tolist(), batch_size=len(texts)))
