"""Runs of the first edition go on reading their texts as they did."""

import numpy as np
import pytest
import torch

from benchmarks import generated
from pith.engine.encoders.sentence import SentenceEncoder
from pith.engine.legacy.encoder import FirstEncoder
from tests.engine.encoders import test_general as general
from tests.engine.encoders.conftest import TEXTS
from tests.engine.encoders.test_general import SOME, assert_alike
from tests.engine.encoders.test_passages import LONG, read


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return generated.encoder(tmp_path_factory.mktemp("encoder"), width=64, depth=2, heads=4)


def saved(build, folder, target):
    with torch.no_grad():
        model, states = build(folder)
    model.save(str(target))
    return model, states.detach().numpy()


@pytest.mark.parametrize("precision", ["int8", "float32"])
def test_a_long_text_is_cut_as_sentence_transformers_cuts_it(folder, precision):
    encoder, texts = FirstEncoder(folder, precision=precision), [*TEXTS[:3], LONG]
    assert_alike(encoder.embed(texts), general.library(folder).encode(texts))
    assert (encoder.count_cut(texts), encoder.reach) == (1, "64 tokens")


@pytest.mark.parametrize("step", [1, -1])
def test_only_long_texts_differ_so_a_cache_can_be_shared(folder, tmp_path, step):
    texts, found = [*TEXTS[-9:], LONG], {}
    for kind in (FirstEncoder, SentenceEncoder)[::step]:
        found[kind] = read(kind(folder, cache=tmp_path), texts)
        uncached = read(kind(folder), texts)
        assert np.array_equal(found[kind].embeddings, uncached.embeddings)
        assert np.array_equal(found[kind].words.states, uncached.words.states)
    old, new = (corpus.take(slice(-1)) for corpus in found.values())
    assert np.array_equal(old.embeddings, new.embeddings)
    assert np.array_equal(old.words.states, new.words.states)
    assert found[FirstEncoder].words.places[-1, 1] < len(LONG) / 4
    assert len(list(tmp_path.iterdir())) == 1


@pytest.mark.parametrize(
    "build", [general.prompted, general.layered, general.pooled_twice, general.static]
)
def test_each_token_has_its_texts_state_which_no_later_run_takes(folder, tmp_path, build):
    model, expected = saved(build, folder, other := tmp_path / "encoder")
    vectors, tokens = FirstEncoder(other, cache=tmp_path).read(SOME)
    assert_alike(vectors, model.encode(SOME))
    assert_alike(tokens.states, np.repeat(vectors, tokens.lengths, axis=0))
    tokens = SentenceEncoder(other, cache=tmp_path).read(SOME)[1]
    assert_alike(tokens.states[tokens.places[:, 1] > tokens.places[:, 0]], expected)


def test_shortened_embeddings_are_read_at_full_width(folder, tmp_path):
    saved(general.shortened, folder, tmp_path)
    assert np.array_equal(FirstEncoder(tmp_path).embed(SOME), SentenceEncoder(folder).embed(SOME))


def test_pith_0_1_left_out_the_prompt(folder, tmp_path):
    saved(general.prompted, folder, other := tmp_path / "encoder")
    options = {"cache": tmp_path, "precision": "float32"}
    with_prompt = FirstEncoder(other, **options).embed(SOME)
    without = FirstEncoder(other, **options, prompted=False).embed(SOME)
    assert np.array_equal(without, SentenceEncoder(folder, precision="float32").embed(SOME))
    assert not np.allclose(without, with_prompt, atol=0.01)
