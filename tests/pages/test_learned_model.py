"""After a learning, the pages that look inside show the model that codes now."""

import numpy as np
import pytest

from pith.jobs import maps
from pith.workspace.analysis import explorer
from pith.workspace.coding import runs, views
from tests.pages.driving import Tab
from tests.workspace.review.test_learning import BANANAS, learn, review


@pytest.fixture(params=["crntm-gmd", "lda"])
def taught(view_of, request):
    return learn(review(view_of(request.param), range(150)))


def test_gates_sparsity_dictionary_and_map_are_those_of_the_learned_model(taught):
    coding, column = taught.coding, taught.coding.column(BANANAS)
    sample = explorer.gate_sample(taught)
    unread = ~coding.read[sample.rows]
    opened = sample.controller.gates.round(3) >= coding.cutoff
    assert np.array_equal(opened[unread], coding.members[sample.rows[unread]].toarray())
    tab = Tab("controller", run=taught.run_id)
    tab.enter("Or type an answer", "mouldy bananas")
    assert any("Bananas" in line and "“bananas”" in line for line in tab.texts("pith-reason"))

    zeros = np.mean(coding.weights[coding.answered & ~coding.read].toarray() == 0)
    assert taught.model.info.metrics["document_sparsity"] == pytest.approx(zeros, abs=0.03)
    shown = {metric.label: metric.value for metric in Tab("sparsity", run=taught.run_id).metric}
    assert shown[runs.DOCUMENT_SPARSITY.label] == runs.DOCUMENT_SPARSITY.of(taught.model.info)

    assert explorer.dictionary(taught, column)[0].text == "bananas"
    assert all(topic.by_model for topic in maps.placed_topics(taught))
    spots = Tab("map", run=taught.run_id).data_of("map-of-topics")
    assert "bananas" in {spot["label"] for spot in spots if spot["topic"] == str(BANANAS)}
    assert views.get(taught.id).unedited.model.info == taught.run.info
