"""What every model promises, whatever it learns."""

import subprocess
import sys
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from safetensors.numpy import load, save
from scipy import sparse

from pith.engine.errors import InputError
from pith.engine.models.registry import MODELS, load_model, resolve_settings
from pith.engine.models.result import Corpus
from tests.engine.models.planted import NEURAL, plant

PLANTED = plant(texts=60)
RECIPES = [(name, None) for name in MODELS] + [("crntm-gd", "paper"), ("nstcsg", "paper")]
every_recipe = pytest.mark.parametrize(("name", "preset"), RECIPES)


def settings(preset):
    return {"epochs": 1} | ({"preset": preset} if preset else {})


@cache
def trained(name, preset):
    return PLANTED.train(name, **settings(preset))


def raw(model, corpus=PLANTED.corpus):
    return model.code(corpus).raw


def assert_sound(model, corpus):
    weights = model.code(corpus, detail=True).weights
    assert weights.sum(axis=1) == pytest.approx(1, abs=1e-5)
    assert (weights >= 0).all()
    assert ((weights > 0).sum(axis=1) <= 3).all()
    assert model.topics().dictionary.sum(axis=1) == pytest.approx(1, abs=1e-4)


@every_recipe
def test_the_seed_alone_decides_the_result(name, preset):
    again, other = (PLANTED.train(name, seed=seed, **settings(preset)) for seed in (0, 1))
    assert np.array_equal(raw(again.model), raw(trained(name, preset).model))
    assert not np.array_equal(raw(again.model), raw(other.model))


@every_recipe
def test_a_text_gets_the_same_code_alone_as_in_a_batch(name, preset):
    model = trained(name, preset).model
    alone = [raw(model, PLANTED.corpus.take(slice(row, row + 1))) for row in range(8)]
    assert np.array_equal(np.concatenate(alone), raw(model)[:8])


@every_recipe
def test_a_saved_model_codes_as_it_did(name, preset):
    model = trained(name, preset).model
    loaded = load_model(name, settings(preset), load(save(model.arrays())))
    assert np.array_equal(raw(loaded), raw(model))
    assert np.array_equal(loaded.topics().dictionary, model.topics().dictionary)


@every_recipe
def test_texts_without_a_known_word_and_no_texts_at_all_are_coded(name, preset):
    model, counts = trained(name, preset).model, PLANTED.corpus.counts
    nothing = sparse.csr_array((2, counts.shape[1]), dtype=np.float32)
    assert_sound(model, Corpus(nothing, PLANTED.corpus.embeddings[:2] * [[1], [0]]))
    assert model.code(PLANTED.corpus.take(slice(0))).weights.shape == (0, PLANTED.topics)


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize(("texts", "topics"), [(2, 1), (2, 2), (9, 3)])
def test_tiny_corpora_train(name, texts, topics):
    planted = plant(texts)
    batch = {"batch_size": 8} if name in NEURAL else {}  # nine texts are one more than a batch
    result = planted.train(name, topics=topics, epochs=1, **batch)
    assert_sound(result.model, planted.corpus)
    assert result.metrics.pop("perplexity") is None
    assert np.isfinite([*result.metrics.values(), *result.history[0].values()]).all()


def test_texts_that_a_model_cannot_tell_apart_train():
    corpus = PLANTED.corpus.take(np.zeros(12, int))
    model = replace(PLANTED, corpus=corpus).train("crntm-gd", epochs=1).model
    assert_sound(model, corpus)


@pytest.mark.parametrize("name", ["crntm-gd", "nstcsg"])
def test_a_diverging_run_says_what_to_change(name):
    spoilt = plant(texts=20)
    spoilt.corpus.counts.data[0] = 3e38
    with pytest.raises(InputError, match=r"out of control.*learning_rate"):
        spoilt.train(name, preset="paper", learning_rate=1, epochs=2)


@pytest.mark.parametrize(
    ("texts", "topics", "message"), [(1, 1, "at least two"), (3, 4, "between 1 and 3")]
)
def test_too_few_texts_are_refused(texts, topics, message):
    with pytest.raises(InputError, match=message):
        plant(texts).train("crntm-gd", topics=topics)


@pytest.mark.parametrize(
    ("name", "given", "message"),
    [
        ("bert", {}, "no model 'bert'"),
        ("lda", {"lasso": 1}, "no setting 'lasso'"),
        ("nstc", {"epochs": "2.5"}, "whole number from 1 to 1000"),
        ("nstc", {"lasso": "nan"}, "a number from 0 to 20"),
        ("nstc", {"preset": "book"}, "one of context, paper"),
        ("crntm-gd", {"gates": "maybe"}, "true or false"),
    ],
)
def test_bad_settings_are_refused(name, given, message):
    with pytest.raises(InputError, match=message):
        resolve_settings(name, given)


def test_the_paper_preset_changes_defaults_but_not_choices():
    settings = resolve_settings("crntm-gd", {"preset": "paper", "gate_beta": "3"})
    assert (settings["gate_alpha"], settings["gate_beta"]) == (0.5, 3)


def test_training_keeps_clear_of_slow_imports(pytestconfig):
    code = (
        "import sys; from tests.engine.models.planted import plant;"
        "plant(20).train('crntm-gd', epochs=1); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code], cwd=pytestconfig.rootpath)
    assert not set(loaded.decode().split()) & {"sklearn", "sympy", "torch._dynamo"}
