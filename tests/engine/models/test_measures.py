"""The figures of a run, and the words of a topic, on cases small enough to work out by hand."""

import math

import numpy as np
import pytest
from scipy import sparse

from pith.engine.models.codes import perplexity, shown_weights, split_rows
from pith.engine.models.thresholds import THRESHOLDS
from pith.engine.topics.words import rank_words, top_words
from pith.engine.training.metrics import label_metrics, word_metrics


def table(rows):
    return sparse.csr_array(np.array(rows, dtype=np.float32))


def order(ranked):
    return [word for word, _ in ranked]


def test_perplexity_averages_over_texts_and_normalises_the_codes():
    dictionary = np.array([[0.5, 0.5, 0], [0, 0.2, 0.8]])
    counts, codes = table([[3, 0, 0], [0, 1, 1], [0, 0, 0]]), np.array([[7, 0], [2, 2], [1, 0]])
    expected = math.exp(-(math.log(0.5) + (math.log(0.35) + math.log(0.4)) / 2) / 2)
    assert perplexity(counts, codes, dictionary) == pytest.approx(expected)


def test_held_out_texts_are_not_learned_from():
    learned, held_out = split_rows(2000, 10, 1500, seed=0)
    assert (len(learned), len(held_out)) == (1500, 100)
    assert not set(learned) & set(held_out)


def test_the_cut_for_display_keeps_the_three_strongest():
    shown = shown_weights(np.array([[1, 4, 3, 2], [0, 1, 1e-4, 0]]), THRESHOLDS)
    assert shown == pytest.approx(np.array([[0, 4 / 9, 3 / 9, 2 / 9], [0, 1, 0, 0]]))


def test_coherence_and_diversity():
    counts = table([[1, 2, 0], [1, 1, 0], [0, 0, 1], [0, 0, 1]])
    # Words 0 and 1 always meet (NPMI 1); words 0 and 2 never do (0).
    assert word_metrics(counts, [[0, 1], [0, 2]]) == {"coherence": 0.5, "diversity": 0.75}
    assert word_metrics(counts, [[]]) == {"coherence": None, "diversity": None}


def test_labels_give_nmi_and_accuracy_where_there_are_enough():
    topics = np.arange(60) % 3
    weights, labels = np.eye(3)[topics], np.array(["a", "b", "c"])[topics]
    labels[:5] = " "
    assert label_metrics(weights, labels, 0) == pytest.approx({"nmi": 1, "accuracy": 1})
    assert label_metrics(weights[:12], labels[:12], 0)["accuracy"] is None
    for useless in (np.full(60, "a"), np.arange(60).astype(str)):
        assert label_metrics(weights, useless, 0) == {"nmi": None, "accuracy": None}


def test_distinctiveness_trades_common_words_for_a_topics_own():
    totals = table([[6, 4, 0], [30, 0, 5]])
    assert order(rank_words(totals, distinctiveness=0)[0]) == [0, 1]
    assert rank_words(totals, distinctiveness=1)[0] == [
        (1, pytest.approx(0.4)),
        (0, pytest.approx(0.1)),
    ]


def test_a_family_takes_one_place_and_an_empty_topic_has_no_words():
    counts, membership = table([[1, 1, 1], [9, 0, 0]]), table([[1, 0], [1, 0]])
    ranked = top_words(counts, membership, families=np.array([0, 0, 1]))
    assert list(map(order, ranked)) == [[0, 2], []]


def test_a_word_that_speaks_for_other_texts_goes_before_one_that_adds_none():
    counts = table([[1, 1, 0]] * 5 + [[1, 0, 0]] * 2 + [[0, 0, 1]] * 4)
    membership = table([[1]] * 11)
    assert order(top_words(counts, membership, cohesion=0)[0]) == [0, 1, 2]
    assert order(top_words(counts, membership)[0]) == [0, 2, 1]
