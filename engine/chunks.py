"""Code one chunk of a file. The same function runs here and on a cluster's workers."""

from collections.abc import Sequence
from typing import NamedTuple

from pith.engine.coder import Coder
from pith.engine.progress import SILENT, Progress


class Chunk(NamedTuple):
    codes: bytes  # as Parquet
    cut: int  # how many texts were longer than the encoder reads
    max_tokens: int


def code_chunk(coder: Coder, cells: Sequence[str], progress: Progress = SILENT) -> Chunk:
    limit = coder.encoder.max_tokens if coder.encoder else 0
    return Chunk(coder.code(cells, progress).to_parquet(), coder.count_cut(cells), limit)
