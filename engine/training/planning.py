"""What a model is to find: how many topics, and the guides to them. Loads torch."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pith.engine.errors import InputError
from pith.engine.models import guidance, word_guide
from pith.engine.models.features import Projection
from pith.engine.models.registry import resolve_settings
from pith.engine.models.result import Task, WordGuide, Words
from pith.engine.progress import Progress
from pith.engine.training import categories
from pith.engine.training.recipe import Recipe
from pith.engine.training.training_set import TrainingSet

# The purity from which texts have one theme each, and topics are found among whole texts.
WHOLE = 0.8
WHOLE_LEAD = 0.17  # or this far above the words' usual fit: "sport" is no word of a headline
WHOLE_FOR_CATEGORIES = 0.88  # words find a named category well, unless many categories share them


class Plan(NamedTuple):
    training: TrainingSet  # kept to a list, perhaps without the texts that fit no category
    topics: int
    guide: np.ndarray | None = None
    word_guide: WordGuide | None = None


def plan(training: TrainingSet, recipe: Recipe, device: str, progress: Progress) -> Plan:
    corpus, settings = training.corpus, resolve_settings(recipe.model, recipe.settings)
    task = Task(corpus, training.model_vectors, 1, settings, recipe.seed, device, progress)
    if corpus.words:
        return _among_words(training, recipe, task, corpus.words)
    topics = recipe.topics or _topic_count(training, recipe, finer=False)
    if recipe.categories:
        training, similarity = _from_categories(training, recipe, topics)
        return Plan(training, similarity.shape[1], similarity)
    guide = None if recipe.topics else guidance.consolidated_guide(replace(task, topics=topics))
    return Plan(training, topics, guide)


def _topic_count(training: TrainingSet, recipe: Recipe, *, finer: bool) -> int:
    """`finer` says that words will tell more topics apart than the texts have groups."""
    corpus, lexical = training.corpus, not training.encoder
    count = guidance.suggest_topic_count(corpus, recipe.seed, lexical=lexical)
    if finer and not lexical:
        count = guidance.count_for_words(corpus, count, recipe.seed)
    return guidance.scaled_count(count, recipe.granularity, len(corpus))


def _among_words(training: TrainingSet, recipe: Recipe, task: Task, words: Words) -> Plan:
    task.progress.stage("Finding neighbours")
    corpus, listed = task.corpus, len(recipe.categories)
    projection = Projection.with_context(corpus, recipe.seed)
    undecided = task.settings["topics_of"] == "auto" and not listed
    echoes = undecided and word_guide.words_echo(corpus, words, projection)
    count = recipe.topics or _topic_count(training, recipe, finer=not (listed or echoes))
    task = replace(task, topics=count)
    if listed and not recipe.topics and training.encoder:  # as many as it would find unaided
        count = max(listed, guidance.count_for_words(corpus, count, recipe.seed))
    similarity = guidance.consolidated_guide(task) if echoes and not recipe.topics else None
    if similarity is None:
        similarity = guidance.clustered(replace(task, topics=min(count, len(corpus))), projection)
    whole = echoes or _fall_whole(task, words, projection, similarity, listed=bool(listed))
    if listed and not whole:
        named = categories.describe(recipe.categories, training.embed)
        similarity = np.zeros((len(corpus), listed))
        if recipe.further_topics != 0:
            similarity = _category_guide(training, recipe, task.topics).similarity
        named = guidance.centred_names(named, projection.centre)
        guide = word_guide.from_categories(corpus, words, projection, named, similarity)
    else:
        if listed:
            training, similarity = _from_categories(training, recipe, task.topics)
            corpus = training.corpus
        guide = word_guide.from_clusters(
            corpus,
            corpus.words or words,
            projection,
            similarity,
            whole=whole,
            join_twins=not recipe.topics,
        )
    if not whole:
        similarity = word_guide.best_words(guide, corpus, words)
    return Plan(training, len(guide.centres), similarity, guide)


def _fall_whole(
    task: Task, words: Words, projection: Projection, similarity: np.ndarray, *, listed: bool
) -> bool:
    if task.settings["topics_of"] != "auto":
        return task.settings["topics_of"] == "texts"
    purity = guidance.purity(projection.meaning(task.corpus), similarity.argmax(axis=1))
    if listed:
        return purity >= WHOLE_FOR_CATEGORIES
    return purity >= WHOLE or purity >= WHOLE_LEAD + word_guide.usual_fit(
        task.corpus, words, projection, similarity
    )


def _category_guide(training: TrainingSet, recipe: Recipe, topics: int) -> guidance.Guide:
    listed = recipe.categories
    return guidance.guide_by_categories(
        training.corpus,
        categories.describe(listed, training.embed),
        categories.mentions(listed, training.texts),
        clusters=min(max(topics, len(listed)), len(training.texts)),
        further=recipe.further_topics,
        seed=recipe.seed,
    )


def _from_categories(
    training: TrainingSet, recipe: Recipe, topics: int
) -> tuple[TrainingSet, np.ndarray]:
    """The texts to train on, and how near each is to each category and further topic."""
    similarity, rows = _category_guide(training, recipe, topics)
    if len(rows) < max(2, similarity.shape[1]):
        raise InputError(
            f"Only {len(rows):,} different texts fit these {len(recipe.categories)} categories, "
            "too few to learn from. Shorten the list, or let Pith find further topics "
            "beside it."
        )
    return training.take(rows), similarity
