"""Code texts with a finished run."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import sparse

from pith.engine.coding.predictions import Predictions, Spans, Status, statuses
from pith.engine.coding.reading import TextReader
from pith.engine.coding.stretches import parts_of
from pith.engine.encoders.files import CORPUS, locate_encoder
from pith.engine.encoders.sentence import SentenceEncoder
from pith.engine.encoders.word_vectors import embed_counts
from pith.engine.errors import InputError
from pith.engine.legacy.comma_rules import parts_to_code
from pith.engine.legacy.encoder import FirstEncoder
from pith.engine.models.registry import load_model
from pith.engine.models.result import Corpus, ModelOutput, device_of
from pith.engine.progress import SILENT, NotesOnly, Progress
from pith.engine.text.words import count_words
from pith.engine.training.run import Run
from pith.engine.vectors import exact_cosines, hash_texts, strongest, to_bytes

LEAST_CHANCE = 0.1  # of a mention that is stored, so that a lower cut-off can still find it
FURTHER_SHARE = 1 / 3  # of the code of a model without word states, for a further topic to count


class Coder:
    """A run, ready to code. A text's code depends on that text alone."""

    _reader: TextReader | None = None  # of word states; an old pickle, too, finds it here

    def __init__(self, run: Run, encoder: SentenceEncoder | None, device: str = "cpu") -> None:
        self.run = run
        self.encoder = encoder  # None under the corpus encoder
        self.model = load_model(run.info.model, run.info.settings, run.weights, device)
        self._device = device
        if run.info.reads_words:
            sources = (run.info.preprocessing, run.words, encoder, run.word_vectors)
            self._reader = TextReader(*sources, stop_words=run.info.reads == "all")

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
        return cls(run, encoder_of(run, find, device, cache, progress, graphs), device)

    def corpus(self, texts: Sequence[str], progress: Progress = SILENT) -> Corpus:
        """Cleaned texts as the model sees them."""
        return self._reader.read(texts, progress) if self._reader else self._whole(texts, progress)

    def embed(self, texts: Sequence[str]) -> np.ndarray:
        return self._whole(texts).embeddings

    def detail(self, cells: Sequence[str]) -> tuple[Corpus, ModelOutput]:
        """The model's own view of some cells, with word codes or gates where it has them."""
        corpus = self.corpus([self.run.info.preprocessing.clean(cell) for cell in cells])
        return corpus, self.model.code(corpus, detail=True)

    def count_cut(self, cells: Sequence[str]) -> int:
        """How many cells are longer than the encoder reads."""
        clean = self.run.info.preprocessing.clean
        return self.encoder.count_cut([clean(cell) for cell in cells]) if self.encoder else 0

    def code(self, cells: Sequence[str], progress: Progress = SILENT) -> Predictions:
        """Code cells, and find their mentions. Each distinct text is embedded and coded once."""
        preprocessing = self.run.info.preprocessing
        texts = [preprocessing.clean(cell) for cell in cells]
        status = statuses(texts, preprocessing)
        answers = [t if s == Status.CODED else "" for t, s in zip(texts, status, strict=True)]
        predictions = self._code_texts(answers, progress)
        if self.run.info.reads == "parts":
            places = parts_to_code(
                answers, strongest(predictions.whole.codes), self.run, self._count
            )
            parts = self._code_texts([answers[r][a:b] for r, a, b in places], NotesOnly(progress))
            row, start, end = np.array(places, np.int32).reshape(-1, 3).T
            parts_at = replace(parts.whole, row=row, start=start, end=end)
            predictions = replace(predictions, parts=parts_at, mentions=None)
        if device_of(self.model) == "cpu" != self._device:
            progress.note("The GPU ran out of memory, so the CPU coded the texts.")
            self._device = "cpu"
        return replace(predictions, hashes=hash_texts(texts), status=status)

    def _whole(self, texts: Sequence[str], progress: Progress = SILENT) -> Corpus:
        counts = self._count(texts)
        if self.encoder is None:
            return Corpus(counts, embed_counts(counts, self.run.word_vectors))
        return Corpus(counts, self.encoder.embed(texts, progress))

    def _count(self, texts: Sequence[str]) -> sparse.csr_array:
        return count_words(map(self.run.info.preprocessing.words, texts), self.run.words)

    def _code_texts(self, texts: list[str], progress: Progress) -> Predictions:
        def blocks(distinct: list[str]) -> Iterable[Corpus]:
            if self._reader:
                return self._reader.blocks(distinct, progress)
            return [self._whole(distinct, progress)]

        return code_once_each(texts, blocks, self._code_block)

    def _code_block(self, texts: list[str], corpus: Corpus) -> Predictions:
        codes = self.model.code(corpus)
        if corpus.words and codes.mentions is not None:
            return with_mentions(texts, corpus, codes, self.run.info.cutoff)
        # A model without word states has only its code, and the text's fit to each topic.
        whole = _whole_spans(texts, corpus, codes)
        weights, rows = whole.codes.toarray(), whole.row
        fits = exact_cosines(whole.vectors, to_bytes(self.run.centres)).clip(0, 1).round(3)
        kept = fits * (_is_main(weights) | (weights >= FURTHER_SHARE))
        return Predictions(rows, rows, whole, whole.take(rows[:0]), sparse.csr_array(kept))


def encoder_of(
    run: Run,
    find: Callable[[str], str],
    device: str,
    cache: Path | None,
    progress: Progress,
    graphs: Path | None,
) -> SentenceEncoder | None:
    if run.info.encoder == CORPUS:
        return None
    folder = locate_encoder(find(run.info.encoder), progress)
    if run.info.encoder_edition > 2:
        raise InputError("This run reads its texts as only a newer Pith does. Upgrade Pith.")
    first = partial(FirstEncoder, prompted=bool(run.info.encoder_settings))
    kind = first if run.info.encoder_edition == 1 else SentenceEncoder
    loaded = kind(folder, device, cache, run.info.precision, graphs)
    if not run.info.has_encoder(loaded.fingerprint, loaded.settings):
        raise InputError(
            f"The encoder {run.info.encoder} has other weights or settings than this run was "
            "trained with, so its codes would be wrong. Restore the encoder, or train again."
        )
    if loaded.precision != run.info.precision:
        progress.note(
            f"This run was embedded in {run.info.precision} on a GPU, and these "
            f"texts in {loaded.precision}. One that lies between two topics may get the other."
        )
    return loaded


def code_once_each(
    texts: Sequence[str],
    blocks: Callable[[list[str]], Iterable[Corpus]],
    code: Callable[[list[str], Corpus], Predictions],
) -> Predictions:
    """Read and code each distinct text once, a block at a time. Gives no hashes and statuses."""
    numbers = {"": 0}  # stands for every text with nothing to code
    which = np.array([numbers.setdefault(text, len(numbers)) for text in texts], np.int64)
    distinct, predictions = list(numbers), []
    for corpus in blocks(distinct):
        predictions.append(code(distinct[: len(corpus)], corpus))
        distinct = distinct[len(corpus) :]
    return Predictions.join(predictions).take(which)


def with_mentions(
    texts: list[str], corpus: Corpus, codes: ModelOutput, cutoff: float
) -> Predictions:
    """From the chances of texts and of their words to stretches. Gives no hashes and statuses."""
    assert corpus.words and codes.mentions is not None and codes.word_mentions is not None
    whole = _whole_spans(texts, corpus, codes)
    chances = (codes.mentions * (whole.end > 0)[:, None]).round(3)
    counted = sparse.csr_array(chances * (chances >= cutoff))
    parts = parts_of(texts, corpus, corpus.words, counted, codes.word_mentions)
    kept = chances * (_is_main(codes.weights) | (chances >= LEAST_CHANCE))
    return Predictions(whole.row, whole.row, whole, parts, sparse.csr_array(kept))


def _whole_spans(texts: list[str], corpus: Corpus, codes: ModelOutput) -> Spans:
    lengths = np.array(list(map(len, texts)), np.int32)
    filled, rows = (lengths > 0)[:, None], np.arange(len(texts), dtype=np.int32)
    weights, vectors = codes.weights * filled, to_bytes(corpus.embeddings) * filled
    return Spans(rows, 0 * rows, lengths, sparse.csr_array(weights), corpus.counts, vectors)


def _is_main(weights: np.ndarray) -> np.ndarray:
    return np.asarray(np.arange(weights.shape[1]) == weights.argmax(axis=1)[:, None])


class Chunk(NamedTuple):
    codes: bytes  # as Parquet
    cut: int  # how many texts were longer than the encoder reads
    reach: str  # how much that is


def code_chunk(coder: Coder, cells: Sequence[str], progress: Progress = SILENT) -> Chunk:
    reach = coder.encoder.reach if coder.encoder else ""
    return Chunk(coder.code(cells, progress).to_parquet(), coder.count_cut(cells), reach)
