import pytest

from pith.jobs import maps
from tests.pages.driving import Tab

CENTRES = {
    "crntm-gmd": "Each topic is a mixture of",
    "nstcsg": "no Gaussian centroids",
    "lda": "no Gaussian centroids",
}


@pytest.mark.parametrize("model", CENTRES)
def test_each_family_has_its_centres_and_a_word_leads_to_texts(view_of, model, monkeypatch):
    monkeypatch.setattr("pith.engine.topics.maps.FEWEST_POINTS", 10**6)  # so without UMAP
    view = view_of(model)
    maps.save(view, maps.lay_out(view))
    tab = Tab("map", run=view.run_id)
    assert CENTRES[model] in tab.says()
    tab.click("map-of-words", -1)
    assert "answer" in tab.heading


def test_focus_works_under_a_columns_colours_and_stays_with_its_run(view, view_of):
    tab = Tab("topics", run=view.run_id)
    tab.open("map")
    tab.select("Map of", "Answers")
    tab.select("Colour by", "region")
    tab.select("Focus on", view.coding.topics[2].name)
    colours = tab.traces("map-of-texts")[0]["marker"]["color"]
    assert sum(map(bool, colours)) == view.coding.sizes[2]
    tab.select("Question", f"Run {view_of('lda').run_id} ·")
    assert tab.chosen("Focus on") is None
    assert "topic" not in tab.query_params
