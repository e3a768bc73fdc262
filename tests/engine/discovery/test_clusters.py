"""Neighbours, averaging and clustering, against plain NumPy and SciPy."""

import numpy as np
import pytest
import torch
from scipy import sparse
from scipy.cluster.hierarchy import fcluster, ward
from sklearn.metrics import adjusted_rand_score
from sklearn.metrics import normalized_mutual_info_score as nmi

from pith.engine.discovery.clusters import (
    Clustering,
    cluster_centres,
    join_most_alike,
    weighted_ward,
    word_evidence,
)
from pith.engine.discovery.neighbours import EXACT_UP_TO, nearest, smooth
from pith.engine.discovery.projection import wording_axes
from pith.engine.models.registry import DEFAULT_MODEL, resolve_settings
from pith.engine.progress import SILENT
from pith.engine.vectors import unit
from tests.engine.models.planted import plant


def blobs(sizes, spread):
    random = np.random.default_rng(0)
    labels = random.permutation(np.repeat(np.arange(len(sizes)), sizes))
    points = random.normal(size=(len(sizes), 24))[labels]
    return unit(points + spread * random.normal(size=points.shape)).astype(np.float32), labels


@pytest.mark.parametrize(("texts", "recall"), [(1000, 1), (EXACT_UP_TO + 1000, 0.95)])
def test_the_search_finds_the_nearest_others(texts, recall):
    vectors, _ = blobs([texts // 20] * 20, spread=1)
    products, found = nearest(torch.from_numpy(vectors), 5)
    scores = vectors[-300:] @ vectors.T
    true = np.argsort(-scores, axis=1)[:, 1:6]
    assert (found[-300:, :, None].numpy() == true[:, None]).any(axis=2).mean() >= recall
    assert (found != torch.arange(texts)[:, None]).all()
    expected = np.take_along_axis(scores, found[-300:].numpy(), axis=1)
    assert products[-300:].numpy() == pytest.approx(expected, abs=1e-5)


def test_smoothing_is_a_random_walk_over_links_that_run_both_ways():
    neighbours, vectors = np.array([[1], [0], [0], [2]]), np.arange(8.0).reshape(4, 2)
    links = np.eye(4)[neighbours[:, 0]]
    walk = links + links.T + np.eye(4)
    expected = np.linalg.matrix_power(walk / walk.sum(axis=1, keepdims=True), 3) @ vectors
    found = smooth(torch.tensor(vectors), torch.tensor(neighbours), 3)
    assert found.numpy() == pytest.approx(expected)


@pytest.mark.parametrize("count", [1, 4, 17])
def test_a_weighted_point_merges_as_its_copies_would_in_scipy(count):
    random = np.random.default_rng(1)
    points, sizes = random.normal(size=(40, 3)), random.integers(1, 6, 40)
    expected = fcluster(ward(np.repeat(points, sizes, axis=0)), count, criterion="maxclust")
    assert adjusted_rand_score(expected, np.repeat(weighted_ward(points, sizes, count), sizes)) == 1


@pytest.mark.parametrize("seed", range(3))
def test_small_groups_are_found_beside_a_large_one(seed):
    vectors, labels = blobs([600, 100, 30, 15, 15], spread=0.2)
    found = (vectors @ cluster_centres(vectors, 5, seed).T).argmax(axis=1)
    assert adjusted_rand_score(labels, found) == 1


def test_the_wording_axes_hold_what_the_exact_ones_do():
    random = np.random.default_rng(2)
    matrix = (random.normal(size=(80, 50)) * 0.85 ** np.arange(50)).astype(np.float32)
    strengths = np.linalg.norm(matrix @ wording_axes(sparse.csr_array(matrix), 6, 0), axis=0)
    assert strengths == pytest.approx(np.linalg.svd(matrix)[1][:6], rel=1e-3)


def test_a_word_of_one_cluster_is_evidence_and_a_word_of_all_is_not():
    counts = sparse.csr_array(np.array([[1, 1]] * 50 + [[0, 1]] * 50, dtype=np.float32))
    evidence = word_evidence(counts, np.repeat([0, 1], 50), 2)
    assert evidence[0, 0] > 2 * evidence[0, 1]
    assert evidence[-1, 0] == pytest.approx(evidence[-1, 1])


def clusters_of(planted):
    corpus, settings = planted.corpus, resolve_settings(DEFAULT_MODEL, {})
    meaning = unit(corpus.embeddings - corpus.embeddings.mean(axis=0))
    return Clustering(corpus, meaning, settings, 0, "cpu", SILENT).clusters(planted.topics)


def test_neighbours_recover_topics_from_few_noisy_words():
    planted = plant(length=4, noise=0.15)
    assert nmi(planted.labels, clusters_of(planted)) > 0.8


@pytest.mark.parametrize(("texts", "topics"), [(30, 5), (90, 12)])
def test_a_small_survey_has_no_empty_and_no_giant_topic(texts, topics):
    sizes = np.bincount(clusters_of(plant(texts, topics, length=4, noise=0.4)), minlength=topics)
    assert 0 < sizes.min() <= sizes.max() < 2.5 * texts / topics


def test_the_most_alike_clusters_are_joined_whatever_their_size():
    sums = np.array([[500, 0, 0], [0, 1, 0], [400, 90, 0], [0, 0, 2], [0, 0, 0]], float)
    assert join_most_alike(sums, 3) == [[0, 4, 2], [1], [3]]
