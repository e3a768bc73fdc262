"""From embedded texts to a trained run. Loads torch."""

from importlib.metadata import version
from pathlib import Path

import numpy as np
from scipy import sparse

from pith import __version__
from pith.engine import categories
from pith.engine.analysis.confidence import default_cutoff, topic_centres
from pith.engine.analysis.key_words import key_words, word_owners
from pith.engine.analysis.metrics import word_metrics
from pith.engine.analysis.names import name_topics
from pith.engine.analysis.topic_words import top_words
from pith.engine.errors import InputError
from pith.engine.material import Material
from pith.engine.models.consolidation import consolidated_guide
from pith.engine.models.context import membership
from pith.engine.models.guidance import guide_by_categories
from pith.engine.models.registry import resolve_settings, train
from pith.engine.models.result import Task, Trained
from pith.engine.models.topic_count import suggest_topic_count
from pith.engine.progress import Progress
from pith.engine.run import Recipe, Run, RunInfo
from pith.engine.text.families import word_families

_LIBRARIES = ("torch", "numpy", "scipy", "scikit-learn", "tokenizers", "pyarrow")


def learn(material: Material, recipe: Recipe, device: str, progress: Progress) -> Run:
    settings = resolve_settings(recipe.model, recipe.settings)
    topics = recipe.topics or suggest_topic_count(
        material.corpus, recipe.seed, recipe.granularity, lexical=not material.encoder
    )
    guide = None
    if recipe.categories:
        material, guide = _from_categories(material, recipe, topics)
        topics = guide.shape[1]
    elif not recipe.topics:
        task = Task(
            material.corpus, material.model_vectors, topics, settings, recipe.seed, device, progress
        )
        guide = consolidated_guide(task)
    trained = train(
        recipe.model,
        material.corpus,
        material.model_vectors,
        topics=topics,
        settings=settings,
        seed=recipe.seed,
        device=device,
        progress=progress,
        guide=guide,
    )
    return _run(trained, material, recipe)


def _from_categories(
    material: Material, recipe: Recipe, topics: int
) -> tuple[Material, np.ndarray]:
    """The texts to train on, and how near each is to each category and further topic."""
    listed = recipe.categories
    similarity, rows = guide_by_categories(
        material.corpus,
        categories.describe(listed, material.embed),
        categories.mentions(listed, material.texts),
        clusters=min(max(topics, len(listed)), len(material.texts)),
        further=recipe.further_topics,
        seed=recipe.seed,
    )
    if len(rows) < max(2, similarity.shape[1]):
        raise InputError(
            f"Only {len(rows):,} different texts fit these {len(listed)} categories, too few "
            "to learn from. Shorten the list, or let Pith find further topics beside it."
        )
    return material.take(rows), similarity


def _run(trained: Trained, material: Material, recipe: Recipe) -> Run:
    corpus, preprocessing, encoder = material.corpus, material.preprocessing, material.encoder
    weights = trained.model.code(corpus).weights
    main, centres = weights.argmax(axis=1), topic_centres(corpus.embeddings, weights)
    for unused in np.setdiff1d(np.arange(len(recipe.categories)), main):
        centres[unused] = categories.describe([recipe.categories[unused]], material.embed)[0]
    families = word_families(material.words, preprocessing.language, preprocessing.other_languages)
    standing_for = key_words(corpus.counts, material.lengths, main, families)
    info = RunInfo(
        model=recipe.model,
        topics=len(centres),
        settings=resolve_settings(recipe.model, recipe.settings),
        seed=recipe.seed,
        device=trained.device,
        encoder=material.encoder_name,
        fingerprint=encoder.fingerprint if encoder else None,
        precision=encoder.precision if encoder else "float32",
        word_vectors=recipe.word_vectors and Path(recipe.word_vectors).name,
        preprocessing=preprocessing,
        cutoff=default_cutoff(corpus.embeddings, main),
        trained_on=len(corpus),
        metrics={**trained.metrics, **_word_metrics(corpus.counts, main, len(centres), families)},
        history=trained.history,
        key_words={material.words[word]: topic + 1 for word, topic in standing_for.items()},
        versions={"pith": __version__, **{name: version(name) for name in _LIBRARIES}},
    )
    return Run(
        info=info,
        names=_names(material, main, centres, recipe),
        words=material.words,
        word_vectors=material.word_vectors,
        centres=centres,
        topics=trained.model.topics(),
        weights=trained.model.arrays(),
        word_owners=word_owners(corpus.counts, main),
    )


def _names(material: Material, main: np.ndarray, centres: np.ndarray, recipe: Recipe) -> list[str]:
    """The categories' own names, then a phrase for each topic that was found."""
    given = [category.name for category in recipe.categories]
    if len(given) == len(centres):
        return given
    rows = np.flatnonzero(main >= len(given))
    texts, topic = [material.texts[row] for row in rows], main[rows] - len(given)
    found = centres[len(given) :]
    return given + name_topics(texts, topic, found, material.preprocessing, material.embed, given)


def _word_metrics(
    counts: sparse.csr_array, main: np.ndarray, topics: int, families: np.ndarray
) -> dict[str, float | None]:
    ranked = top_words(counts, membership(main, topics), families=families)
    return word_metrics(counts, [[word for word, _ in topic] for topic in ranked])
