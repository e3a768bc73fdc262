"""What a model is trained on: distinct texts, their words, and the vectors of both."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from pith.engine.answers import checked_vocabulary, training_texts
from pith.engine.errors import InputError
from pith.engine.models.result import Corpus
from pith.engine.progress import Progress
from pith.engine.run import Recipe
from pith.engine.text.embedding_cache import Cache
from pith.engine.text.encoder_files import CORPUS, default_encoder, locate_encoder
from pith.engine.text.encoders import Elsewhere, SentenceEncoder, embed_counts, learn_word_vectors
from pith.engine.text.hardware import INT8
from pith.engine.text.preprocessing import Preprocessing
from pith.engine.text.word_vectors import read_word_vectors
from pith.engine.text.words import count_words


@dataclass(frozen=True)
class Material:
    preprocessing: Preprocessing
    texts: list[str]
    lengths: np.ndarray  # of the texts, in words
    corpus: Corpus
    words: list[str]
    word_vectors: np.ndarray  # in the space of the texts' embeddings
    model_vectors: np.ndarray  # the same, unless a file of word vectors was given
    encoder_name: str
    encoder: SentenceEncoder | None  # None under the corpus encoder

    def take(self, rows: np.ndarray) -> "Material":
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
) -> Material:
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
    return Material(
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
