"""From cells to a trained run."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from importlib.metadata import version
from pathlib import Path

import numpy as np
from scipy import sparse

from pith import __version__
from pith.engine import categories
from pith.engine.analysis.confidence import default_cutoff, topic_centres
from pith.engine.analysis.key_words import key_words
from pith.engine.analysis.metrics import word_metrics
from pith.engine.analysis.names import name_topics
from pith.engine.analysis.topic_words import top_words
from pith.engine.answers import checked_vocabulary, distinct_answers, training_sample
from pith.engine.coder import Coder
from pith.engine.errors import InputError
from pith.engine.models.devices import choose_device
from pith.engine.models.guidance import Guide, guide
from pith.engine.models.registry import resolve_settings, train
from pith.engine.models.result import Corpus
from pith.engine.models.topic_count import suggest_topic_count
from pith.engine.progress import SILENT, Progress
from pith.engine.run import Recipe, Run, RunInfo
from pith.engine.text.embedding_cache import Cache
from pith.engine.text.encoder_files import CORPUS, default_encoder, locate_encoder
from pith.engine.text.encoders import (
    SentenceEncoder,
    embed_counts,
    learn_word_vectors,
)
from pith.engine.text.families import word_families
from pith.engine.text.parts import training_units
from pith.engine.text.preprocessing import Preprocessing
from pith.engine.text.word_vectors import read_word_vectors
from pith.engine.text.words import count_words

_LIBRARIES = ("torch", "numpy", "scipy", "scikit-learn", "tokenizers", "pyarrow")


def fit(
    cells: Sequence[str],
    recipe: Recipe,
    *,
    find: Callable[[str], str] = str,
    cache: Path | None = None,
    progress: Progress = SILENT,
) -> Coder:
    """Train on a column of cells. Faults in the input are raised before any slow work.

    `find` turns the name of an encoder or a word-vector file into its path, where it knows one.
    """
    recipe.check()
    settings, device = resolve_settings(recipe.model, recipe.settings), choose_device(recipe.device)
    preprocessing = recipe.preprocessing or Preprocessing.detect(sorted(set(cells)))
    texts = _training_texts(cells, preprocessing, recipe.seed, progress)
    documents = [preprocessing.words(text) for text in texts]
    words = checked_vocabulary(documents, preprocessing, recipe.topics)
    counts = count_words(documents, words)
    given_vectors = None
    if recipe.word_vectors:
        path = Path(find(recipe.word_vectors))
        given_vectors = _given_word_vectors(path, words, recipe.seed, progress)

    encoder_name = recipe.encoder or default_encoder(preprocessing.multilingual)
    encoder = _open_encoder(find(encoder_name), device, cache, progress)
    progress.stage("Embedding")
    corpus, word_vectors = _embed(texts, words, counts, encoder, recipe.seed, progress)

    topics = recipe.topics or suggest_topic_count(corpus, recipe.seed, recipe.granularity)
    similarity, described = None, word_vectors[:0]
    if recipe.categories:
        embed = partial(_embed_more, preprocessing, words, word_vectors, encoder)
        described = categories.describe(recipe.categories, embed)
        similarity, rows = _guide(corpus, texts, described, recipe, topics)
        corpus, texts, topics = corpus.take(rows), [texts[r] for r in rows], similarity.shape[1]
        documents, counts = [documents[row] for row in rows], corpus.counts
    trained = train(
        recipe.model,
        corpus,
        word_vectors if given_vectors is None else given_vectors,
        topics=topics,
        settings=settings,
        seed=recipe.seed,
        device=device,
        progress=progress,
        guide=similarity,
    )

    weights = trained.model.code(corpus).weights
    main, centres = weights.argmax(axis=1), topic_centres(corpus.embeddings, weights)
    unused = np.setdiff1d(np.arange(len(described)), main)
    centres[unused] = described[unused]
    families = word_families(words, preprocessing.language, preprocessing.other_languages)
    standing_for = key_words(counts, np.array(list(map(len, documents))), main, families)
    info = RunInfo(
        model=recipe.model,
        topics=topics,
        settings=settings,
        seed=recipe.seed,
        device=device,
        encoder=encoder_name,
        fingerprint=encoder.fingerprint if encoder else None,
        precision=encoder.precision if encoder else "float32",
        word_vectors=recipe.word_vectors and Path(recipe.word_vectors).name,
        preprocessing=preprocessing,
        cutoff=default_cutoff(corpus.embeddings, main),
        trained_on=len(texts),
        metrics={**trained.metrics, **_word_metrics(counts, main, topics, families)},
        history=trained.history,
        key_words={words[word]: topic + 1 for word, topic in standing_for.items()},
        versions={"pith": __version__, **{name: version(name) for name in _LIBRARIES}},
    )
    model = trained.model
    run = Run(info, [], words, word_vectors, centres, model.topics(), model.arrays())
    coder = Coder(run, encoder, device)
    coder.run = replace(run, names=_names(coder, texts, main, recipe))
    return coder


def _guide(
    corpus: Corpus, texts: list[str], described: np.ndarray, recipe: Recipe, topics: int
) -> Guide:
    listed = recipe.categories
    found = guide(
        corpus,
        described,
        categories.mentions(listed, texts),
        clusters=min(max(topics, len(listed)), len(texts)),
        further=recipe.further_topics,
        seed=recipe.seed,
    )
    if len(found.rows) < max(2, found.similarity.shape[1]):
        raise InputError(
            f"Only {len(found.rows):,} different texts fit these {len(listed)} categories, too few "
            "to learn from. Shorten the list, or let Pith find further topics beside it."
        )
    return found


def _names(coder: Coder, texts: list[str], main: np.ndarray, recipe: Recipe) -> list[str]:
    """The categories' own names, then a phrase for each topic that was found."""
    given, run = [category.name for category in recipe.categories], coder.run
    rows = np.flatnonzero(main >= len(given))
    if len(given) == len(run.centres):
        return given
    return given + name_topics(
        [texts[row] for row in rows],
        main[rows] - len(given),
        run.centres[len(given) :],
        run.info.preprocessing,
        coder.embed,
        given,
    )


def _training_texts(
    cells: Sequence[str], preprocessing: Preprocessing, seed: int, progress: Progress
) -> list[str]:
    answers = training_units(distinct_answers(cells, preprocessing), preprocessing)
    texts = training_sample(answers, seed)
    if len(texts) < len(answers):
        progress.note(
            f"The model learns from a random sample of {len(texts):,} of the {len(answers):,} "
            "distinct texts. Every row is coded."
        )
    return texts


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


def _embed(
    texts: list[str],
    words: list[str],
    counts: sparse.csr_array,
    encoder: SentenceEncoder | None,
    seed: int,
    progress: Progress,
) -> tuple[Corpus, np.ndarray]:
    if encoder is None:
        word_vectors = learn_word_vectors(counts, seed)
        return Corpus(counts, embed_counts(counts, word_vectors)), word_vectors
    vectors = encoder.embed([*texts, *words], progress)
    return Corpus(counts, vectors[: len(texts)]), vectors[len(texts) :].copy()


def _embed_more(
    preprocessing: Preprocessing,
    words: list[str],
    word_vectors: np.ndarray,
    encoder: SentenceEncoder | None,
    texts: Sequence[str],
) -> np.ndarray:
    if encoder:
        return encoder.embed(texts)
    return embed_counts(count_words(map(preprocessing.words, texts), words), word_vectors)


def _word_metrics(
    counts: sparse.csr_array, main: np.ndarray, topics: int, families: np.ndarray
) -> dict[str, float | None]:
    membership = sparse.eye_array(topics, format="csr", dtype=np.float32)[main]
    ranked = top_words(counts, membership, families=families)
    return word_metrics(counts, [[word for word, _ in topic] for topic in ranked])
