import pickle

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from benchmarks import generated
from pith import InputError, TopicModel, estimator
from tests.generated import answers

LABELS, TEXTS = map(list, zip(*answers(200), strict=True))


def test_it_works_in_a_pipeline_without_a_database(home):
    pipeline = make_pipeline(clone(TopicModel(5, encoder="corpus")), LogisticRegression())
    pipeline.fit(TEXTS, LABELS)
    labels, texts = map(list, zip(*answers(50, seed=1), strict=True))
    assert pipeline.score(texts, labels) > 0.95

    model = pipeline[0]
    codes = model.transform([*texts, "", None])
    assert model.components_.shape == (5, len(model.words_))
    assert np.allclose(codes.sum(axis=1), [1] * 50 + [0, 0])
    assert (model.predict([*texts, ""]) == [*codes[:50].argmax(axis=1), -1]).all()
    assert (pickle.loads(pickle.dumps(model)).transform(texts) == codes[:50]).all()
    assert not (home / "pith.db").exists()


def test_misuse_is_named():
    with pytest.raises(NotFittedError):
        TopicModel().transform(TEXTS)
    with pytest.raises(InputError, match="list of texts"):
        TopicModel().fit("one text")
    with pytest.raises(InputError, match="Item 1"):
        TopicModel().fit(["a text", ["a list"]])


def test_numbers_among_the_texts_are_texts():
    assert estimator._texts(["a", 10, 10.0, 2.5, float("nan"), None]) == [
        "a",
        "10",
        "10",
        "2.5",
        "",
        "",
    ]


def test_a_pickle_names_no_inner_class():
    texts = [text for _, text in answers(50)]
    model = TopicModel(5, encoder="corpus", seed=np.int64(1), settings={"epochs": 1}).fit(texts)
    stored = pickle.dumps(model)
    assert b"pith.engine" not in stored
    assert np.array_equal(pickle.loads(stored).transform(texts), model.transform(texts))


def test_a_pickle_opens_with_an_encoder_in_the_working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(generated.encoder(tmp_path / "tiny", width=16, depth=1, heads=2))
    texts = generated.texts(60, (3, 8), 0)
    model = TopicModel(3, encoder=".", settings={"epochs": 1}).fit(texts)
    copy = pickle.loads(pickle.dumps(model))
    assert np.array_equal(copy.transform(texts), model.transform(texts))
