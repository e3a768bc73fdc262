"""What a model is trained on: distinct answers, their words, and the vectors of both."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import compress
from pathlib import Path

import numpy as np

from pith.engine.coding.predictions import Status, statuses
from pith.engine.encoders.cache import Cache
from pith.engine.encoders.files import CORPUS, default_encoder, locate_encoder
from pith.engine.encoders.sentence import Elsewhere, SentenceEncoder
from pith.engine.encoders.word_vectors import embed_counts, learn_word_vectors, read_word_vectors
from pith.engine.errors import InputError
from pith.engine.hardware import INT8
from pith.engine.models.result import Corpus
from pith.engine.progress import SILENT, Progress
from pith.engine.text.parts import training_units
from pith.engine.text.preprocessing import Preprocessing
from pith.engine.text.words import choose_vocabulary, count_words
from pith.engine.training.recipe import Recipe

# Topics have settled long before this many texts; past it, a sample trains and every row is coded.
MAX_TRAINING_TEXTS = 50_000


def distinct_answers(cells: Sequence[str], preprocessing: Preprocessing) -> list[str]:
    """Each cleaned answer once, sorted, so that neither repeats nor row order sway a model."""
    texts = sorted({preprocessing.clean(cell) for cell in set(cells)})
    return list(compress(texts, statuses(texts, preprocessing) == Status.CODED))


def training_texts(
    cells: Sequence[str], preprocessing: Preprocessing, seed: int, progress: Progress = SILENT
) -> list[str]:
    """What a model learns from. The check before a job asks this too, so the two cannot differ."""
    answers = training_units(distinct_answers(cells, preprocessing), preprocessing)
    texts = training_sample(answers, seed)
    if len(texts) < len(answers):
        progress.note(
            f"The model learns from a random sample of {len(texts):,} of the {len(answers):,} "
            "distinct texts. Every row is coded."
        )
    return texts


def training_sample(answers: list[str], seed: int) -> list[str]:
    if len(answers) <= MAX_TRAINING_TEXTS:
        return answers
    chosen = np.random.default_rng(seed).choice(len(answers), MAX_TRAINING_TEXTS, replace=False)
    return [answers[index] for index in np.sort(chosen)]


def checked_vocabulary(
    documents: Sequence[Sequence[str]], preprocessing: Preprocessing, topics: int | None
) -> list[str]:
    """The vocabulary of distinct answers, or the reason why they cannot be trained on."""
    if not documents:
        raise InputError(
            "This column has no words: every cell is blank or a non-answer. "
            "Choose the column that holds the texts."
        )
    words = choose_vocabulary(documents, preprocessing.stop_words())
    if not words:
        raise InputError(
            "This column has no words to build topics from, only numbers, signs, stop words or "
            "words that occur once. Choose the column that holds the texts."
        )
    if len(documents) == 1:
        raise InputError(
            "This column holds only one distinct answer, so there are no topics to tell apart. "
            "Choose another column, or add more texts."
        )
    if topics and topics > len(documents):
        raise InputError(
            f"{topics} topics were asked for, but there are only {len(documents)} distinct "
            "answers. Ask for fewer topics, or for auto."
        )
    return words


@dataclass(frozen=True)
class TrainingSet:
    preprocessing: Preprocessing
    texts: list[str]
    lengths: np.ndarray  # of the texts, in words
    corpus: Corpus
    words: list[str]
    word_vectors: np.ndarray  # in the space of the texts' embeddings
    model_vectors: np.ndarray  # the same, unless a file of word vectors was given
    encoder_name: str
    encoder: SentenceEncoder | None  # None under the corpus encoder

    def take(self, rows: np.ndarray) -> "TrainingSet":
        texts = [self.texts[row] for row in rows]
        return replace(self, texts=texts, lengths=self.lengths[rows], corpus=self.corpus.take(rows))

    def embed(self, texts: Sequence[str]) -> np.ndarray:
        if self.encoder:
            return self.encoder.embed(texts)
        counts = count_words(map(self.preprocessing.words, texts), self.words)
        return embed_counts(counts, self.word_vectors)


def prepare(
    cells: Sequence[str],
    recipe: Recipe,
    device: str,
    find: Callable[[str], str],
    cache: Path | None,
    progress: Progress,
    elsewhere: Callable[[str], Elsewhere] | None = None,
    meanwhile: Callable[[], object] = lambda: None,
) -> TrainingSet:
    """Faults in the input are raised before any slow work."""
    preprocessing = recipe.preprocessing or Preprocessing.detect(sorted(set(cells)))
    texts = training_texts(cells, preprocessing, recipe.seed, progress)
    documents = [preprocessing.words(text) for text in texts]
    words = checked_vocabulary(documents, preprocessing, recipe.topics)
    counts, lengths = count_words(documents, words), np.array(list(map(len, documents)))
    given = None
    if recipe.word_vectors:
        given = _given_word_vectors(Path(find(recipe.word_vectors)), words, recipe.seed, progress)

    name = recipe.encoder or default_encoder(preprocessing.multilingual)
    encoder = _open_encoder(find(name), device, cache, progress)
    progress.stage("Embedding")
    if encoder:
        encoder.elsewhere = elsewhere(name) if elsewhere else None
        vectors = _embed_beside(meanwhile, encoder, [*texts, *words], progress)
        embeddings, word_vectors = vectors[: len(texts)], vectors[len(texts) :].copy()
    else:
        meanwhile()
        word_vectors = learn_word_vectors(counts, recipe.seed)
        embeddings = embed_counts(counts, word_vectors)
    corpus, for_model = Corpus(counts, embeddings), word_vectors if given is None else given
    return TrainingSet(
        preprocessing, texts, lengths, corpus, words, word_vectors, for_model, name, encoder
    )


def _embed_beside(
    meanwhile: Callable[[], object], encoder: SentenceEncoder, texts: list[str], progress: Progress
) -> np.ndarray:
    """Only int8 embeds without torch and Dask, which would trip over a half-imported library."""
    with ThreadPoolExecutor(1) as thread:
        other_work = thread.submit(meanwhile)
        if encoder.precision != INT8 or encoder.elsewhere:
            other_work.result()
        vectors = encoder.embed(texts, progress)
        other_work.result()
    return vectors


def _given_word_vectors(path: Path, words: list[str], seed: int, progress: Progress) -> np.ndarray:
    vectors, found = read_word_vectors(path, words, seed)
    if not found.any():
        raise InputError(
            "None of the texts' words is in the word-vector file. Use vectors for their language."
        )
    if not found.all():
        progress.note(f"{(~found).sum():,} of {len(words):,} words have no vector in the file.")
    return vectors


def _open_encoder(
    name: str, device: str, cache: Path | None, progress: Progress
) -> SentenceEncoder | None:
    if name == CORPUS:
        return None
    encoder = SentenceEncoder(locate_encoder(name, progress), device, cache)
    encoder.cache = encoder.cache or Cache()  # coding the rows must not embed them again
    return encoder
