"""What the models learn from generated texts whose topics are known."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from pith.engine.errors import InputError
from pith.engine.models.corpus import Corpus
from pith.engine.models.features import entry_rows
from pith.engine.models.labels import Labels
from pith.engine.models.registry import DEFAULT_MODEL, train
from tests.engine.models.planted import NEURAL, plant, plant_words

PLANTED = plant()


@cache
def learned(name, **settings):
    """From the words alone, with two topics to spare."""
    if name in NEURAL:
        settings = {"preset": "paper", "epochs": 8, **settings}
    wordless = Corpus(PLANTED.corpus.counts, np.zeros((len(PLANTED.corpus), 0), np.float32))
    trained = train(name, wordless, PLANTED.word_vectors, topics=6, settings=settings, seed=0)
    return trained, trained.model.code(wordless, detail=True)


def planted_topics(trained):
    """For each topic found, the planted one that owns most of its words, and that share."""
    mass = trained.model.topics().dictionary @ np.eye(PLANTED.topics)[PLANTED.word_topics]
    return mass.argmax(axis=1), mass.max(axis=1)


@pytest.mark.parametrize("name", [*NEURAL, "stc", "lda"])
def test_planted_topics_are_recovered_without_context(name):
    trained, codes = learned(name)
    main, (planted, purity) = codes.weights.argmax(axis=1), planted_topics(trained)
    assert np.mean(planted[main] == PLANTED.labels) > 0.95
    assert purity[main].mean() > 0.8
    assert trained.history[-1]["loss"] < trained.history[0]["loss"]


@pytest.mark.parametrize(
    ("name", "penalty", "figure"),
    [
        ("nstc", "lasso", "word_sparsity"),
        ("nstce", "lasso", "word_sparsity"),
        ("ngstc", "group_lasso", "document_sparsity"),
        ("nstcsg", "lasso", "word_sparsity"),
        ("nstcsg", "group_lasso", "document_sparsity"),
        ("stc", "lasso", "word_sparsity"),
    ],
)
def test_more_penalty_gives_more_exact_zeros(name, penalty, figure):
    slight = {"lasso": 0.02, "group_lasso": 0.02} if name == "nstcsg" else {}
    runs = (learned(name, **slight | {penalty: p}, epochs=3)[0] for p in (0.02, 2))
    low, high = (run.metrics[figure] for run in runs)
    assert low + 0.05 < high


def test_the_group_penalty_drops_a_topic_from_all_of_a_texts_words_at_once():
    _, codes = learned("ngstc")
    counts = PLANTED.corpus.counts
    of_text = np.add.reduceat(codes.word_codes, counts.indptr[:-1])[entry_rows(counts)]
    assert 0 < np.mean(of_text == 0) < 1
    assert np.array_equal(codes.word_codes == 0, of_text == 0)


@pytest.mark.parametrize("name", ["nstc", "nstcsg"])
def test_a_words_code_follows_its_text(name):
    """The collapse to fear: each word gets one topic, whatever text it stands in."""
    trained, codes = learned(name)
    counts = PLANTED.corpus.counts
    of_text = PLANTED.labels[entry_rows(counts)]
    stray = PLANTED.word_topics[counts.indices] != of_text
    given = planted_topics(trained)[0][codes.word_codes.argmax(axis=1)]
    assert np.mean(given[stray] == of_text[stray]) > 0.8


def test_the_dictionary_has_exact_zeros():
    assert np.mean(learned("nstc")[0].model.topics().dictionary == 0) > 0.2


def test_nstces_one_layer_predicts_the_codes():
    trained, codes = learned("nstce")
    arrays = trained.model.arrays()
    predicted = PLANTED.corpus.counts @ arrays["network.predictor.weight"]
    planted, _ = planted_topics(trained)
    assert np.mean(planted[predicted.argmax(axis=1)] == PLANTED.labels) > 0.9
    assert not np.allclose(codes.word_codes, learned("nstc")[1].word_codes, atol=0.01)


@pytest.mark.parametrize("name", ["crntm-gd", "crntm-gmd"])
def test_the_gates_open_for_a_texts_own_topics(name):
    trained, codes = learned(name)
    is_planted = planted_topics(trained)[0] == PLANTED.labels[:, None]
    gates = codes.controller.gates
    assert gates[is_planted].mean() > gates[~is_planted].mean() + 0.25


@pytest.mark.parametrize("planted", [plant(topics=12), plant_words()], ids=["paper", "context"])
def test_shut_gates_are_exact_zeros_and_gates_held_open_give_none(planted):
    prior = {"gate_alpha": 0.1, "gate_beta": 2}
    gated, open_ = (planted.train(DEFAULT_MODEL, gates=on, **prior) for on in (True, False))
    assert gated.metrics["document_sparsity"] > 0.2
    assert open_.metrics["document_sparsity"] == 0


@pytest.mark.parametrize("name", ["nstc", "ngstc"])
def test_beside_a_scorer_too_more_penalty_gives_more_exact_zeros(name):
    penalty = "lasso" if name == "nstc" else "group_lasso"
    low, high = (plant_words().train(name, epochs=1, **{penalty: p}).metrics for p in (0.02, 2))
    assert low["word_sparsity"] + 0.05 < high["word_sparsity"]


@pytest.mark.parametrize("name", [DEFAULT_MODEL, "nstcsg"])
def test_the_papers_objective_lowers_held_out_perplexity(name):
    planted = plant_words(texts=600)
    # With noisy word vectors, the start does not give the dictionary away.
    noise = np.random.default_rng(1).normal(0, 2, planted.word_vectors.shape).astype(np.float32)
    planted = replace(planted, word_vectors=planted.word_vectors + noise)
    both, alone = (planted.train(name, objective_weight=w).metrics for w in (1, 0))
    assert both["perplexity"] < 0.9 * alone["perplexity"]


def test_labels_set_the_topics_and_their_order():
    planted = plant_words()
    wanted = np.eye(3, dtype=np.float32)[(planted.labels + 1) % 3]
    teacher = Labels(planted.corpus, wanted, np.ones_like(wanted), wanted.argmax(axis=1))
    given = {"topics": 3, "seed": 0, "teachers": [teacher]}
    data = (planted.corpus, planted.word_vectors)
    model = train(DEFAULT_MODEL, *data, settings={"epochs": 3}, **given).model
    assert np.mean(model.code(planted.corpus).weights.argmax(axis=1) == teacher.main) > 0.98
    with pytest.raises(InputError, match="context recipe"):
        train("lda", *data, settings={}, **given)
