"""A view that reads a chunk at a time gives what one that holds every row gives."""

import numpy as np
import pytest

from pith.engine.analysis import edits
from pith.services import codebooks, datasets, exports, views
from tests.generated import fit, write_survey


@pytest.fixture
def view(tmp_path, monkeypatch):
    monkeypatch.setattr(datasets, "CHUNK_ROWS", 70)
    trained = fit(write_survey(tmp_path / "survey.csv"))
    codebooks.edit(trained.codebook, edits.Hide(2))
    return views.get(trained.id)


def test_the_coding_and_its_words_are_the_same(view):
    held, streamed = view.coding, view.streaming().coding
    assert len(held.part_topic)
    for name in ("ids", "main", "confidence", "status", "part_topic", "set_aside", "sizes"):
        assert np.array_equal(getattr(held, name), getattr(streamed, name)), name
    assert np.array_equal(held.weights.toarray(), streamed.weights.toarray())
    assert view.streaming().words() == view.words()


def test_an_export_never_joins_the_vectors(view, tmp_path, monkeypatch):
    expected = [path.read_bytes() for path in exports.to_folder(view, tmp_path / "held")]
    monkeypatch.setattr(views, "_coded", lambda *_: pytest.fail("every row was loaded"))
    written = exports.to_folder(view.streaming(), tmp_path / "streamed")
    assert [path.read_bytes() for path in written] == expected
