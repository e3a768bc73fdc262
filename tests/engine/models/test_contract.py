"""What every model promises, whatever it learns."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from scipy import sparse

from pith.engine.errors import InputError
from pith.engine.models.corpus import Corpus, Words
from pith.engine.models.registry import MODELS, resolve_settings
from pith.engine.vectors import NONE, to_bytes
from tests.engine.models.planted import NEURAL, plant, plant_words, reloaded

PLANTED = {"context": plant_words(texts=60), "paper": plant(texts=60), None: plant(texts=60)}
RECIPES = [(name, "context" if name in NEURAL else None) for name in MODELS]
RECIPES += [(name, "paper") for name in NEURAL]
every_recipe = pytest.mark.parametrize(("name", "preset"), RECIPES)


def settings(preset):
    return {"epochs": 1} | ({"preset": preset} if preset else {})


@cache
def trained(name, preset):
    return PLANTED[preset].train(name, **settings(preset)).model


def assert_sound(model, corpus):
    output = model.code(corpus, detail=True)
    assert output.weights.sum(axis=1) == pytest.approx(1, abs=1e-5)
    assert (output.weights >= 0).all()
    assert output.mentions is not None or ((output.weights > 0).sum(axis=1) <= 3).all()
    assert model.topics().dictionary.sum(axis=1) == pytest.approx(1, abs=1e-4)


@every_recipe
def test_the_seed_alone_decides_the_result(name, preset):
    planted = PLANTED[preset]
    again, other = (planted.train(name, seed=seed, **settings(preset)).model for seed in (0, 1))
    first = trained(name, preset)
    assert np.array_equal(again.code(planted.corpus).raw, first.code(planted.corpus).raw)
    assert np.array_equal(again.topics().dictionary, first.topics().dictionary)
    assert not np.array_equal(again.topics().dictionary, other.topics().dictionary)


@every_recipe
def test_a_text_gets_the_same_code_alone_as_in_a_batch(name, preset):
    model, corpus = trained(name, preset), PLANTED[preset].corpus
    alone = [model.code(corpus.take(slice(row, row + 1))).raw for row in range(8)]
    assert np.array_equal(np.concatenate(alone), model.code(corpus).raw[:8])


@every_recipe
def test_a_saved_model_codes_as_it_did(name, preset):
    model, corpus = trained(name, preset), PLANTED[preset].corpus
    loaded = reloaded(name, model, **settings(preset))
    assert np.array_equal(loaded.code(corpus).raw, model.code(corpus).raw)
    assert np.array_equal(loaded.topics().dictionary, model.topics().dictionary)


@every_recipe
def test_texts_without_a_known_word_and_no_texts_at_all_are_coded(name, preset):
    model, planted = trained(name, preset), PLANTED[preset]
    nothing = sparse.csr_array((2, planted.corpus.counts.shape[1]), dtype=np.float32)
    embeddings = planted.corpus.embeddings[:2] * [[1], [0]]
    words = Words(np.arange(3), to_bytes(embeddings), np.full(2, NONE), np.zeros((2, 2), int))
    assert_sound(model, Corpus(nothing, embeddings, planted.corpus.words and words))
    assert model.code(planted.corpus.take(slice(0))).weights.shape == (0, planted.topics)


@every_recipe
@pytest.mark.parametrize(("texts", "topics"), [(2, 1), (2, 2), (9, 3)])
def test_tiny_corpora_train(name, preset, texts, topics):
    planted = plant_words(texts) if preset == "context" else plant(texts)
    batch = {"batch_size": 8} if name in NEURAL else {}  # nine texts are one more than a batch
    result = planted.train(name, topics=topics, epochs=1, **batch)
    assert_sound(result.model, planted.corpus)
    assert result.metrics.pop("perplexity") is None
    assert np.isfinite([*result.metrics.values(), *result.history[0].values()]).all()


@pytest.mark.parametrize("preset", ["context", "paper"])
def test_texts_that_a_model_cannot_tell_apart_train(preset):
    corpus = PLANTED[preset].corpus.take(np.zeros(12, int))
    model = replace(PLANTED[preset], corpus=corpus).train("crntm-gd", epochs=1).model
    assert_sound(model, corpus)


def test_each_model_has_a_dictionary_of_its_own_beside_the_same_scorer():
    models, corpus = [trained(name, "context") for name in NEURAL], PLANTED["context"].corpus
    assert len({model.code(corpus).mentions.tobytes() for model in models}) == 1
    assert len({model.topics().dictionary.tobytes() for model in models}) == len(NEURAL)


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
