"""Code texts with a finished run."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from scipy import sparse

from pith.engine.answers import statuses
from pith.engine.coded import Coded, Spans, Status
from pith.engine.errors import InputError
from pith.engine.models.registry import load_model
from pith.engine.models.result import Codes, Corpus
from pith.engine.progress import SILENT, Progress
from pith.engine.run import Run
from pith.engine.text.encoder_files import CORPUS, locate_encoder
from pith.engine.text.encoders import SentenceEncoder, embed_counts
from pith.engine.text.parts import find_parts
from pith.engine.text.vectors import hash_texts, to_bytes
from pith.engine.text.words import count_words


class Coder:
    """A run, ready to code. A text's code depends on that text alone."""

    def __init__(self, run: Run, encoder: SentenceEncoder | None, device: str = "cpu") -> None:
        self.run = run
        self.encoder = encoder  # None under the corpus encoder
        self.model = load_model(run.info.model, run.info.settings, run.weights, device)

    @classmethod
    def open(
        cls,
        run: Run,
        *,
        find: Callable[[str], str] = str,
        device: str = "cpu",
        cache: Path | None = None,
        progress: Progress = SILENT,
    ) -> "Coder":
        """Load a run's encoder, from where `find` says that its name points."""
        if run.info.encoder == CORPUS:
            return cls(run, None, device)
        folder = locate_encoder(find(run.info.encoder), progress)
        loaded = SentenceEncoder(folder, device, cache)
        if loaded.fingerprint != run.info.fingerprint:
            raise InputError(
                f"The encoder {run.info.encoder} has other weights than this run was trained "
                "with, so its codes would be wrong. Restore the encoder, or train again."
            )
        return cls(run, loaded, device)

    def corpus(self, texts: Sequence[str], progress: Progress = SILENT) -> Corpus:
        """Cleaned texts as the model sees them."""
        counts = count_words(map(self.run.info.preprocessing.words, texts), self.run.words)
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

    def code(
        self, cells: Sequence[str], progress: Progress = SILENT, *, parts: bool = True
    ) -> Coded:
        """Code cells and their parts. Each distinct text is embedded and coded once."""
        preprocessing = self.run.info.preprocessing
        texts = [preprocessing.clean(cell) for cell in cells]
        status = statuses(texts, preprocessing)
        answers = [t if s == Status.CODED else "" for t, s in zip(texts, status, strict=True)]
        places = [(row, 0, len(text)) for row, text in enumerate(answers)]
        places += [
            (row, start, end)
            for row, text in enumerate(answers if parts else [])
            for start, end in find_parts(text)
            if not preprocessing.is_non_answer(text[start:end])
        ]
        spans = self._code_spans(answers, places, progress)
        whole, rest = np.arange(len(texts)), np.arange(len(texts), len(spans))
        return Coded(hash_texts(texts), status, spans.take(whole), spans.take(rest))

    def _code_spans(
        self, texts: list[str], places: list[tuple[int, int, int]], progress: Progress
    ) -> Spans:
        distinct = {"": 0}  # stands for every span with nothing to code
        which = [distinct.setdefault(texts[row][a:b], len(distinct)) for row, a, b in places]
        corpus = self.corpus(list(distinct), progress)
        weights, vectors = self.model.code(corpus).weights, to_bytes(corpus.embeddings)
        weights[0], vectors[0] = 0, 0
        row, start, end = np.array(places, np.int32).reshape(-1, 3).T
        codes = sparse.csr_array(weights, dtype=np.float32)
        return Spans(row, start, end, codes[which], corpus.counts[which], vectors[which])
