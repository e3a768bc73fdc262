"""Keep a large theme in one piece when Pith chooses the number of topics.

Clusters tend to equal sizes, so a theme with a fifth of the texts would be cut up by wording:
"lamp", "lantern", "street light". Finding more clusters than wanted and joining the most alike,
whatever their size, spends the topics on different things.
"""

from dataclasses import replace

import numpy as np

from pith.engine.models.context import membership, neighbourhood_similarity
from pith.engine.models.features import Projection, unit
from pith.engine.models.result import Task

SURPLUS = 1.75
FEWEST_TEXTS_A_TOPIC = 100  # in a smaller file the surplus clusters would be stray texts


def consolidated_guide(task: Task) -> np.ndarray | None:
    """Texts x topics, to guide training by. None where the model's own clusters will do."""
    applies = task.settings.get("preset") == "context" and task.topics > 1
    if not applies or len(task.corpus) < FEWEST_TEXTS_A_TOPIC * task.topics:
        return None
    task.progress.stage("Finding neighbours")
    projection = Projection.with_context(task.corpus, task.seed)
    finer = replace(task, topics=round(SURPLUS * task.topics))
    similarity = neighbourhood_similarity(finer, projection)
    members = membership(similarity.argmax(axis=1), finer.topics)
    groups = join_most_alike(members.T @ projection.meaning(task.corpus), task.topics)
    return np.stack([similarity[:, group].max(axis=1) for group in groups], axis=1)


def join_most_alike(sums: np.ndarray, count: int) -> list[list[int]]:
    """Join clusters, given by the sums of their vectors, until `count` groups of them are left."""
    groups = [[cluster] for cluster in range(len(sums))]
    while len(groups) > count:
        centres = unit(np.stack([sums[group].sum(axis=0) for group in groups]))
        pairs = np.triu_indices(len(groups), 1)
        empty = ~centres.any(axis=1)
        best = ((centres @ centres.T) + 2 * (empty | empty[:, None]))[pairs].argmax()
        groups[pairs[0][best]] += groups.pop(pairs[1][best])
    return groups
