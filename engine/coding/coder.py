"""Code texts with a finished run."""

from collections.abc import Callable, Sequence
from itertools import compress
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import sparse

from pith.engine.coding.predictions import Coded, Spans, Status, statuses
from pith.engine.encoders.files import CORPUS, locate_encoder
from pith.engine.encoders.sentence import SentenceEncoder
from pith.engine.encoders.word_vectors import embed_counts
from pith.engine.errors import InputError
from pith.engine.models.registry import load_model
from pith.engine.models.result import Codes, Corpus, device_of
from pith.engine.progress import SILENT, NotesOnly, Progress
from pith.engine.text.parts import find_parts
from pith.engine.text.words import count_words
from pith.engine.training.run import Run
from pith.engine.vectors import exact_cosines, hash_texts, strongest, to_bytes

Place = tuple[int, int, int]  # a row, and the start and end of a stretch of its text


class Coder:
    """A run, ready to code. A text's code depends on that text alone."""

    def __init__(self, run: Run, encoder: SentenceEncoder | None, device: str = "cpu") -> None:
        self.run = run
        self.encoder = encoder  # None under the corpus encoder
        self.model = load_model(run.info.model, run.info.settings, run.weights, device)
        self._device = device

    @classmethod
    def open(
        cls,
        run: Run,
        *,
        find: Callable[[str], str] = str,
        device: str = "cpu",
        cache: Path | None = None,
        progress: Progress = SILENT,
        graphs: Path | None = None,
    ) -> "Coder":
        """Load a run's encoder, from where `find` says that its name points."""
        if run.info.encoder == CORPUS:
            return cls(run, None, device)
        folder = locate_encoder(find(run.info.encoder), progress)
        loaded = SentenceEncoder(folder, device, cache, run.info.precision, graphs)
        if loaded.fingerprint != run.info.fingerprint:
            raise InputError(
                f"The encoder {run.info.encoder} has other weights than this run was trained "
                "with, so its codes would be wrong. Restore the encoder, or train again."
            )
        if loaded.precision != run.info.precision:
            progress.note(
                f"This run was embedded in {run.info.precision} on a GPU, and these "
                f"texts in {loaded.precision}. One that lies between two topics may get the other."
            )
        return cls(run, loaded, device)

    def corpus(self, texts: Sequence[str], progress: Progress = SILENT) -> Corpus:
        """Cleaned texts as the model sees them."""
        counts = self._count(texts)
        if self.encoder is None:
            return Corpus(counts, embed_counts(counts, self.run.word_vectors))
        return Corpus(counts, self.encoder.embed(texts, progress))

    def embed(self, texts: Sequence[str]) -> np.ndarray:
        return self.corpus(texts).embeddings

    def detail(self, cells: Sequence[str]) -> tuple[Corpus, Codes]:
        """The model's own view of some cells, with word codes or gates where it has them."""
        corpus = self.corpus([self.run.info.preprocessing.clean(cell) for cell in cells])
        return corpus, self.model.code(corpus, detail=True)

    def count_cut(self, cells: Sequence[str]) -> int:
        """How many cells are longer than the encoder reads."""
        clean = self.run.info.preprocessing.clean
        return self.encoder.count_cut([clean(cell) for cell in cells]) if self.encoder else 0

    def code(self, cells: Sequence[str], progress: Progress = SILENT) -> Coded:
        """Code cells and their parts. Each distinct text is embedded and coded once."""
        preprocessing = self.run.info.preprocessing
        texts = [preprocessing.clean(cell) for cell in cells]
        status = statuses(texts, preprocessing)
        answers = [t if s == Status.CODED else "" for t, s in zip(texts, status, strict=True)]
        places = [(row, 0, len(text)) for row, text in enumerate(answers)]
        whole = self._code_spans(answers, places, progress)
        found = {text: find_parts(text, preprocessing) for text in set(answers)}
        places = [(row, *span) for row, text in enumerate(answers) for span in found[text]]
        if self.run.info.trained_on > self.run.info.thresholds.every_part_up_to:
            places = self._promising(answers, places, strongest(whole.codes))
        parts = self._code_spans(answers, places, NotesOnly(progress))
        if device_of(self.model) == "cpu" != self._device:
            progress.note("The GPU ran out of memory, so the CPU coded the texts.")
            self._device = "cpu"
        return Coded(hash_texts(texts), status, whole, parts)

    def _promising(self, texts: list[str], places: list[Place], main: np.ndarray) -> list[Place]:
        """The parts whose words point to another topic than their text's, or are all unknown."""
        counts = self._count([texts[row][start:end] for row, start, end in places])
        rough = to_bytes(counts @ self.run.word_vectors)
        fit = exact_cosines(rough, to_bytes(self.run.centres))
        own = fit[np.arange(len(places)), main[[row for row, _, _ in places]]]
        leads = fit.max(axis=1) - own > self.run.info.thresholds.promising_lead
        return list(compress(places, leads | ~rough.any(axis=1)))

    def _count(self, texts: Sequence[str]) -> sparse.csr_array:
        return count_words(map(self.run.info.preprocessing.words, texts), self.run.words)

    def _code_spans(self, texts: list[str], places: list[Place], progress: Progress) -> Spans:
        distinct = {"": 0}  # stands for every span with nothing to code
        which = [distinct.setdefault(texts[row][a:b], len(distinct)) for row, a, b in places]
        corpus = self.corpus(list(distinct), progress)
        weights, vectors = self.model.code(corpus).weights, to_bytes(corpus.embeddings)
        weights[0], vectors[0] = 0, 0
        row, start, end = np.array(places, np.int32).reshape(-1, 3).T
        codes = sparse.csr_array(weights, dtype=np.float32)
        return Spans(row, start, end, codes[which], corpus.counts[which], vectors[which])


class Chunk(NamedTuple):
    codes: bytes  # as Parquet
    cut: int  # how many texts were longer than the encoder reads
    max_tokens: int


def code_chunk(coder: Coder, cells: Sequence[str], progress: Progress = SILENT) -> Chunk:
    limit = coder.encoder.max_tokens if coder.encoder else 0
    return Chunk(coder.code(cells, progress).to_parquet(), coder.count_cut(cells), limit)
