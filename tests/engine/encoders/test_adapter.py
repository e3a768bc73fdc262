"""The default encoders as Pith has taught them."""

import hashlib

import numpy as np
import pytest
import torch

from pith.engine.encoders.adapter import FOLDER, load_adapter
from pith.engine.encoders.files import ENGLISH, MULTILINGUAL, DownloadError, locate_encoder
from pith.engine.encoders.sentence import SentenceEncoder
from pith.engine.errors import InputError
from training.teaching import Student

# Stored runs name these. Add to the list; never change a line of it.
RELEASED = {
    "english-1": "7cb762f7e64633ee",
    "multilingual-1": "aeb2bbea94e01514",
}
TEXTS = ["Costs a fortune", "Straßenlaterne defekt", "the app 👍", "the app 👎🏽", "slow " * 60]


def folder_of(name):
    try:
        return locate_encoder(name)
    except DownloadError:
        pytest.skip("the encoder is not downloaded, and the hub cannot be reached")


def test_no_adapter_has_changed():
    found = {p.stem: hashlib.sha256(p.read_bytes()).hexdigest()[:16] for p in FOLDER.iterdir()}
    assert found == RELEASED


@pytest.mark.parametrize("name", [ENGLISH, MULTILINGUAL])
def test_the_merged_weights_give_what_was_taught(name):
    encoder = SentenceEncoder(folder := folder_of(name), precision="int8")
    student = Student(folder).eval().requires_grad_(False)  # which keeps the change apart
    for layer, change in student.changes.items():
        up, down = encoder.adapter.changes[layer]
        change.up.copy_(torch.tensor(up))
        change.down.copy_(torch.tensor(down))
    expected = student.read(TEXTS).embeddings.numpy()
    precise = SentenceEncoder(folder, precision="float32").embed(TEXTS)
    assert (precise * expected).sum(axis=1).min() > 0.9995
    assert (encoder.embed(TEXTS) * expected).sum(axis=1).min() > 0.98
    assert (student.untaught(TEXTS).numpy() * expected).sum(axis=1).mean() < 0.98


def test_taught_and_untaught_share_no_cache(tmp_path):
    def embed(adapter):
        folder = folder_of(ENGLISH)
        encoder = SentenceEncoder(folder, cache=tmp_path, graphs=tmp_path / "g", adapter=adapter)
        return encoder.embed(TEXTS)

    untaught = SentenceEncoder(folder_of(ENGLISH), adapter="").embed(TEXTS)
    assert not np.allclose(embed(None), untaught, atol=0.01)
    assert np.array_equal(embed(""), untaught)


def test_an_emoji_is_read_as_a_word_in_its_own_place():
    encoder = SentenceEncoder(folder_of(ENGLISH))
    vectors, tokens = encoder.read(["👍 app", "great app", "👎 app"])
    assert np.array_equal(vectors[0], vectors[1]) and vectors[0] @ vectors[2] < 0.9
    assert tokens.places[1:3].tolist() == [[0, 1], [2, 5]]


@pytest.mark.parametrize("name", ["english-99", "../adapters/english-1"])
def test_a_run_with_an_unknown_adapter_asks_for_an_upgrade(name):
    with pytest.raises(InputError, match="Upgrade Pith"):
        load_adapter(name)
