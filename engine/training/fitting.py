"""From a training set to a run. Loads torch."""

from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

import numpy as np
from scipy import sparse

from pith import __version__
from pith.engine.coding.coder import Coder
from pith.engine.encoders.sentence import open_encoder
from pith.engine.errors import InputError
from pith.engine.hardware import choose_device
from pith.engine.models.context import membership
from pith.engine.models.guidance import consolidated_guide, guide_by_categories, suggest_topic_count
from pith.engine.models.registry import resolve_settings, train
from pith.engine.models.result import Task, Trained
from pith.engine.progress import SILENT, Progress
from pith.engine.text.words import word_families
from pith.engine.topics.names import name_topics
from pith.engine.topics.words import top_words
from pith.engine.training import categories
from pith.engine.training.metrics import word_metrics
from pith.engine.training.recipe import Recipe
from pith.engine.training.run import Run, RunInfo
from pith.engine.training.training_set import TrainingSet, bags_of_words, embedded
from pith.engine.vectors import BLOCK, unit

_LIBRARIES = ("torch", "numpy", "scipy", "scikit-learn", "tokenizers", "pyarrow")

DOUBTED_SHARE = 0.03  # of texts like the training texts, about this many fall below the cut-off
LEAST_CUTOFF, MOST_CUTOFF = 0.2, 0.5

SHORT = 3  # the most words in the typical text of such a topic
COVERED = 0.6  # of the topic's texts hold the word
FEWEST_TEXTS = 3
OWNED = 0.4  # of the texts with a word must be a topic's, for the word to be that topic's


def fit(cells: Sequence[str], recipe: Recipe, progress: Progress = SILENT) -> Coder:
    """Every step from cells to a run, for a caller without a data folder."""
    bags, device = bags_of_words(cells, recipe, progress), choose_device(recipe.device)
    encoder = open_encoder(bags.encoder_name, device, progress)
    progress.stage("Embedding")
    run = learn(embedded(bags, encoder, recipe.seed, progress), recipe, device, progress)
    return Coder(run, encoder, run.info.device)


def learn(training: TrainingSet, recipe: Recipe, device: str, progress: Progress) -> Run:
    settings = resolve_settings(recipe.model, recipe.settings)
    topics = recipe.topics or suggest_topic_count(
        training.corpus, recipe.seed, recipe.granularity, lexical=not training.encoder
    )
    guide = None
    if recipe.categories:
        training, guide = _from_categories(training, recipe, topics)
        topics = guide.shape[1]
    elif not recipe.topics:
        task = Task(
            training.corpus, training.model_vectors, topics, settings, recipe.seed, device, progress
        )
        guide = consolidated_guide(task)
    trained = train(
        recipe.model,
        training.corpus,
        training.model_vectors,
        topics=topics,
        settings=settings,
        seed=recipe.seed,
        device=device,
        progress=progress,
        guide=guide,
    )
    return _run(trained, training, recipe)


def _from_categories(
    training: TrainingSet, recipe: Recipe, topics: int
) -> tuple[TrainingSet, np.ndarray]:
    """The texts to train on, and how near each is to each category and further topic."""
    listed = recipe.categories
    similarity, rows = guide_by_categories(
        training.corpus,
        categories.describe(listed, training.embed),
        categories.mentions(listed, training.texts),
        clusters=min(max(topics, len(listed)), len(training.texts)),
        further=recipe.further_topics,
        seed=recipe.seed,
    )
    if len(rows) < max(2, similarity.shape[1]):
        raise InputError(
            f"Only {len(rows):,} different texts fit these {len(listed)} categories, too few "
            "to learn from. Shorten the list, or let Pith find further topics beside it."
        )
    return training.take(rows), similarity


def _run(trained: Trained, training: TrainingSet, recipe: Recipe) -> Run:
    corpus, preprocessing, encoder = training.corpus, training.preprocessing, training.encoder
    weights = trained.model.code(corpus).weights
    main, centres = weights.argmax(axis=1), topic_centres(corpus.embeddings, weights)
    for unused in np.setdiff1d(np.arange(len(recipe.categories)), main):
        centres[unused] = categories.describe([recipe.categories[unused]], training.embed)[0]
    families = word_families(training.words, preprocessing.language, preprocessing.other_languages)
    standing_for = key_words(corpus.counts, training.lengths, main, families)
    info = RunInfo(
        model=recipe.model,
        topics=len(centres),
        settings=resolve_settings(recipe.model, recipe.settings),
        seed=recipe.seed,
        device=trained.device,
        encoder=training.encoder_name,
        fingerprint=encoder.fingerprint if encoder else None,
        precision=encoder.precision if encoder else "float32",
        word_vectors=recipe.word_vectors and Path(recipe.word_vectors).name,
        preprocessing=preprocessing,
        cutoff=default_cutoff(corpus.embeddings, main),
        trained_on=len(corpus),
        metrics={**trained.metrics, **_word_metrics(corpus.counts, main, len(centres), families)},
        history=trained.history,
        key_words={training.words[word]: topic + 1 for word, topic in standing_for.items()},
        versions={"pith": __version__, **{name: version(name) for name in _LIBRARIES}},
        thresholds=recipe.thresholds,
    )
    return Run(
        info=info,
        names=_names(training, main, centres, recipe),
        words=training.words,
        word_vectors=training.word_vectors,
        centres=centres,
        topics=trained.model.topics(),
        weights=trained.model.arrays(),
        word_owners=word_owners(corpus.counts, main),
    )


def _names(
    training: TrainingSet, main: np.ndarray, centres: np.ndarray, recipe: Recipe
) -> list[str]:
    """The categories' own names, then a phrase for each topic that was found."""
    given = [category.name for category in recipe.categories]
    if len(given) == len(centres):
        return given
    rows = np.flatnonzero(main >= len(given))
    texts, topic = [training.texts[row] for row in rows], main[rows] - len(given)
    found = centres[len(given) :]
    return given + name_topics(texts, topic, found, training.preprocessing, training.embed, given)


def _word_metrics(
    counts: sparse.csr_array, main: np.ndarray, topics: int, families: np.ndarray
) -> dict[str, float | None]:
    ranked = top_words(counts, membership(main, topics), families=families)
    return word_metrics(counts, [[word for word, _ in topic] for topic in ranked])


def topic_centres(vectors: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The mean direction of each topic's texts; of all that touch it, if it is no text's first."""
    own = np.eye(weights.shape[1], dtype=np.float32)[weights.argmax(axis=1)]
    return unit(np.where(own.any(axis=0), own, weights).T @ vectors)


def default_cutoff(vectors: np.ndarray, main: np.ndarray) -> float:
    """A confidence that few new texts of the same kind will fall below.

    Each text is measured against its topic without itself, as a new text would be.
    """
    sums = np.zeros((main.max() + 1, vectors.shape[1]), np.float32)
    np.add.at(sums, main, vectors)
    blocks = (slice(start, start + BLOCK) for start in range(0, len(vectors), BLOCK))
    fits = np.hstack([(unit(sums[main[b]] - vectors[b]) * vectors[b]).sum(axis=1) for b in blocks])
    # In a small topic a text is much of its own centre, so even a stray one fits somewhat.
    least = LEAST_CUTOFF + 0.4 / np.sqrt(len(main) / len(sums))
    return round(float(min(max(np.quantile(fits, DOUBTED_SHARE), least), MOST_CUTOFF)), 2)


def word_owners(counts: sparse.csr_array, main: np.ndarray) -> np.ndarray:
    """For each word, the topic (from 0) that has most of its texts; -1 if they are spread out."""
    together = (counts.sign().T @ sparse.eye_array(main.max() + 1, format="csr")[main]).toarray()
    owned = together.max(axis=1) >= OWNED * np.maximum(together.sum(axis=1), 1)
    return np.where(owned, together.argmax(axis=1), -1).astype(np.int16)


def key_words(
    counts: sparse.csr_array, lengths: np.ndarray, main: np.ndarray, families: np.ndarray
) -> dict[int, int]:
    """By word, the topic (from 0) that it stands for. `lengths` counts each text's words.

    Where many people answer just "webinars", a longer text that mentions webinars belongs to that
    topic too, though as a whole it may be closer to another.
    """
    forms = sparse.eye_array(families.max() + 1, format="csr", dtype=np.float32)[families]
    present = (counts @ forms).sign()
    overall, short = present.sum(axis=0), present[lengths <= SHORT].sum(axis=0)
    found: dict[int, int] = {}
    for topic in np.unique(main):
        own = main == topic
        if np.median(lengths[own]) > SHORT:
            continue
        holding = present[own].sum(axis=0)
        best = int((holding**2 / np.maximum(overall, 1)).argmax())
        # Most short texts with the word must be this topic's, or it would stand for several.
        exclusive = 2 * present[own & (lengths <= SHORT)][:, [best]].sum() > short[best]
        if exclusive and holding[best] >= max(FEWEST_TEXTS, COVERED * own.sum()):
            found |= {int(word): int(topic) for word in np.flatnonzero(families == best)}
    return found
