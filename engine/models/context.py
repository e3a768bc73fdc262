"""Context: what a text's neighbourhood says about its topic."""

import numpy as np
import torch

from pith.engine.models.features import Projection, unit
from pith.engine.models.result import Task
from pith.engine.text.neighbours import nearest, neighbour_graph, smooth


def neighbourhood_similarity(task: Task, projection: Projection) -> np.ndarray:
    """Texts x topics: the cosine of each text's neighbourhood to each cluster of them."""
    from sklearn.cluster import KMeans

    corpus, settings = task.corpus, task.settings
    wording = float(settings["lexical_weight"]) * projection.wording(corpus)
    vectors = unit(np.hstack([projection.meaning(corpus), wording]))
    per_topic = len(corpus) / task.topics
    count = int(np.clip(per_topic / 3, 1, min(int(settings["neighbours"]), len(corpus) - 1)))
    rounds = min(int(settings["smoothing"]), int(per_topic / 8) + 1)
    _, indices = nearest(torch.from_numpy(vectors).to(task.device), count, task.progress)
    smoothed = unit(smooth(vectors, neighbour_graph(indices.cpu().numpy()), rounds))
    clusters = KMeans(task.topics, n_init=2, random_state=task.seed).fit(smoothed)
    return np.asarray(smoothed @ unit(clusters.cluster_centers_).T)
