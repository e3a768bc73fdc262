"""Mentions are what rows count by, whether held at once or read a chunk at a time."""

import numpy as np

from pith.engine.codebook import edits
from pith.workspace.coding import codebooks, views
from pith.workspace.data import datasets
from tests.generated import fit, write_survey


def test_rows_count_under_the_topics_of_their_mentions(tmp_path, monkeypatch):
    monkeypatch.setattr(datasets, "CHUNK_ROWS", 70)
    trained = fit(write_survey(tmp_path / "survey.csv"))
    codebooks.commit(trained.codebook, [edits.Assign(1, (int(trained.predictions.hashes[80]),))])
    view = views.get(trained.id)
    held, streamed = (
        set(zip(coding.mentions.span.tolist(), coding.mentions.topic.tolist(), strict=True))
        for coding in (view.coding, view.streaming().coding)
    )
    assert held == streamed
    row_of = np.hstack([view.predictions.whole.row, view.predictions.parts.row])
    assert {(row_of[span], topic) for span, topic in held} == set(
        zip(*view.coding.members.nonzero(), strict=True)
    )
    last = view.coding.mentions.within(view.predictions, len(view.predictions) - 1)
    (text,) = view.texts(np.array([len(view.predictions) - 1]))
    assert [text[m.start : m.end] for m in last] == ["late delivery driver", "mouldy fruit bananas"]
