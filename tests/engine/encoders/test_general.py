"""Encoders that run through sentence-transformers give a state for each token, or say not."""

import numpy as np
import pytest
import torch
from tokenizers import Tokenizer

from pith.engine.encoders.sentence import SentenceEncoder, open_encoder
from pith.engine.progress import Stages
from pith.engine.vectors import unit
from tests.engine.encoders.conftest import TEXTS

SOME = TEXTS[1:9]
PROMPT = "balak dolex "


def library(folder, **options):
    from sentence_transformers import SentenceTransformer

    return SentenceTransformer(folder and str(folder), device="cpu", **options)


def layers():
    from sentence_transformers.sentence_transformer import modules

    return modules


def of_tokens(model, skipped=0):
    """The transformer's states of the words of SOME, after so many tokens of a prompt."""
    found = model.encode(SOME, output_value="token_embeddings")
    return torch.cat([states[1 + skipped : -1] for states in found])


def prompted(folder):
    model = library(folder, prompts={"query": PROMPT}, default_prompt_name="query")
    return model, of_tokens(model, skipped=2)


def layered(folder):
    (model := library(folder)).append(dense := layers().Dense(64, 24))
    model.append(layers().Normalize())
    return model, torch.tanh(dense.linear(of_tokens(model)))


def pooled_twice(folder):
    model = library(None, modules=[library(folder)[0], layers().Pooling(64, ("cls", "mean"))])
    return model, of_tokens(model).repeat(1, 2)


def shortened(folder):
    model = library(folder, truncate_dim=16)
    return model, of_tokens(model)[:, :16]


def static(folder):
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    words = layers().StaticEmbedding(tokenizer, embedding_dim=16)
    ids = list(map(tokenizer.token_to_id, " ".join(SOME).split()))
    return library(None, modules=[words]), words.embedding.weight[ids]


def assert_alike(found, expected):
    assert (unit(found) * unit(expected)).sum(axis=1).min() > 0.999


@pytest.mark.parametrize("build", [prompted, layered, pooled_twice, shortened, static])
def test_each_word_has_its_own_state_in_the_space_of_the_texts(folder, tmp_path, build):
    with torch.no_grad():
        model, expected = build(folder)
    model.save(str(saved := tmp_path / "encoder"))
    vectors, tokens = SentenceEncoder(saved).read(SOME)
    assert_alike(vectors, model.encode(SOME))
    are_words = tokens.places[:, 1] > tokens.places[:, 0]
    rows = np.repeat(np.arange(len(SOME)), tokens.lengths)[are_words]
    placed = zip(rows, tokens.places[are_words], strict=True)
    assert [SOME[row][start:end] for row, (start, end) in placed] == " ".join(SOME).split()
    assert_alike(tokens.states[are_words], expected.detach().numpy())


def notes_on_opening(folder, device="cpu"):
    open_encoder(str(folder), device, progress := Stages({}))
    return " ".join(progress.notes)


def test_a_run_is_told_of_any_route_but_the_one_asked_for(folder, tmp_path, monkeypatch):
    assert notes_on_opening(folder) == ""
    monkeypatch.setenv("PITH_PRECISION", "float16")
    assert "the processor embedded in float32" in notes_on_opening(folder)
    monkeypatch.setenv("PITH_PRECISION", "int8")
    assert "the GPU did not embed" in notes_on_opening(folder, "cuda")
    model = library(folder, truncate_dim=16)
    model.save(str(tmp_path))
    assert notes_on_opening(tmp_path).endswith("ran it in float32, which is slower.")
    routes = layers().Router.for_query_document(list(model), list(model))
    library(None, modules=[routes]).save(str(tmp_path))
    assert "no state for each word" in notes_on_opening(tmp_path)
    vectors, tokens = SentenceEncoder(tmp_path).read(SOME)
    assert_alike(tokens.states, np.repeat(vectors, tokens.lengths, axis=0))
