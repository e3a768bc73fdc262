"""Keep a large theme in one piece when Pith chooses the number of topics.

Clusters tend to equal sizes, so a theme with a fifth of the texts would be cut up by wording:
"lamp", "lantern", "street light". Finding more clusters than wanted and joining the most alike,
whatever their size, spends the topics on different things.
"""

from dataclasses import replace
from functools import partial

import numpy as np

from pith.engine.models.context import membership, neighbourhood_similarity
from pith.engine.models.devices import if_it_fits
from pith.engine.models.features import Projection, tf_idf, unit
from pith.engine.models.result import Task
from pith.engine.models.topic_count import clarity

SURPLUS = 1.75
DISTINCT = 0.2  # from this silhouette on, the clusters are real groups, and joining them does harm
WORDING = 1.25  # the weight of two clusters' words, beside their meaning
FEWEST_TEXTS_A_TOPIC = 100  # in a smaller file the surplus clusters would be stray texts


def consolidated_guide(task: Task) -> np.ndarray | None:
    """Texts x topics, to guide training by. None where the model's own clusters will do."""
    applies = task.settings.get("preset") == "context" and task.topics > 1
    if not applies or len(task.corpus) < FEWEST_TEXTS_A_TOPIC * task.topics:
        return None
    if clarity(task.corpus, task.topics, task.seed) >= DISTINCT:
        return None
    task.progress.stage("Finding neighbours")
    projection = Projection.with_context(task.corpus, task.seed)
    finer = replace(task, topics=round(SURPLUS * task.topics))
    similarity = _similarity(finer, projection)
    members = membership(similarity.argmax(axis=1), finer.topics)
    sizes, words = members.sum(axis=0)[:, None], tf_idf(task.corpus.counts, projection.idf)
    meaning = unit(members.T @ projection.meaning(task.corpus))
    # By meaning alone, all clusters of very short texts look alike.
    wording = unit((members.T @ words).toarray() - sizes * words.mean(axis=0))
    groups = join_most_alike(sizes * np.hstack([meaning, WORDING * wording]), task.topics)
    return np.stack([similarity[:, group].max(axis=1) for group in groups], axis=1)


def _similarity(task: Task, projection: Projection) -> np.ndarray:
    if task.device != "cpu":
        found = if_it_fits(partial(neighbourhood_similarity, task, projection))
        if found is not None:
            return found
        task.progress.note("The graphics card ran out of memory, so the CPU found the neighbours.")
    return neighbourhood_similarity(replace(task, device="cpu"), projection)


def join_most_alike(sums: np.ndarray, count: int) -> list[list[int]]:
    """Join clusters, given by the sums of their vectors, until `count` groups of them are left."""
    groups = [[cluster] for cluster in range(len(sums))]
    products = sums @ sums.T
    while len(groups) > count:
        lengths, pairs = np.sqrt(products.diagonal()), np.triu_indices(len(groups), 1)
        scale = np.outer(lengths, lengths)[pairs]
        best = np.where(scale > 0, products[pairs] / np.maximum(scale, 1e-9), 2).argmax()
        kept, joined = pairs[0][best], pairs[1][best]  # an empty cluster goes first
        groups[kept] += groups.pop(joined)
        products[kept] += products[joined]
        products[:, kept] += products[:, joined]
        products = np.delete(np.delete(products, joined, axis=0), joined, axis=1)
    return groups
