"""A run keeps every choice that went into it."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from pith.engine.coding.coder import Coder
from pith.engine.errors import InputError
from pith.engine.models.thresholds import THRESHOLDS
from pith.engine.training.recipe import Recipe
from pith.workspace.coding import codebooks, runs
from tests.generated import apply, fit, write_survey
from tests.probing import BRIEF

RETUNED = replace(THRESHOLDS, further_weight=0.9)


def test_a_run_and_its_file_keep_their_own_thresholds(view, exported):
    retuned = fit(exported[0], thresholds=RETUNED)
    imported = apply(codebooks.from_file(codebooks.to_file(retuned.codebook)), exported[0])
    for kept in (retuned, imported):
        assert kept.run.info.thresholds == RETUNED
        assert (kept.coding.weights != retuned.coding.weights).nnz == 0
    # The last row is a list of two themes, and the second now weighs more.
    assert (
        np.sort(retuned.coding.weights[[-1]].data)[-2] > np.sort(view.coding.weights[[-1]].data)[-2]
    )
    assert runs.get(retuned.run_id).recipe.thresholds == RETUNED


def test_a_recipe_survives_json_and_one_without_thresholds_gets_the_first():
    recipe = Recipe(topics=4, thresholds=RETUNED)
    stored = recipe.to_json()
    assert Recipe.from_json(stored) == recipe
    del stored["thresholds"]
    assert Recipe.from_json(stored).thresholds.further_weight == 0.9
    with pytest.raises(InputError, match="thresholds from 0 to 1"):
        Recipe(thresholds=replace(RETUNED, least_chance=2)).check()


@pytest.mark.parametrize(("model", "brief"), [(Recipe().model, BRIEF), ("lda", {})])
def test_one_cap_limits_the_training_set_and_is_reported(tmp_path, model, brief):
    settings = {**brief, "training_texts": 100}
    view = fit(write_survey(tmp_path / "survey.csv"), model=model, settings=settings)
    assert view.run.info.trained_on == 100
    assert any("sample of 100 of" in note for note in view.run.info.notes)
    assert np.count_nonzero(view.coding.answered) == 298


def test_a_stored_run_codes_by_its_own_thresholds_and_not_by_the_defaults(view):
    texts = view.texts(np.arange(20))
    usual = Coder(view.run, None).detail(texts)[1]
    for change in ({"pooling": 5}, {"first_lift": 0}, {"code_scale": 0.02}):
        info = replace(view.run.info, thresholds=replace(THRESHOLDS, **change))
        retuned = Coder(replace(view.run, info=info), None).detail(texts)[1]
        part = "raw" if "code_scale" in change else "mentions"
        assert not np.array_equal(getattr(retuned, part), getattr(usual, part)), change


@pytest.mark.parametrize(
    "setting", [{"word_states": False}, {"gates": False}, {"context_weight": 0}]
)
def test_the_scorer_finds_the_topics_whatever_is_switched_off(exported, setting):
    view = fit(exported[0], settings={**BRIEF, **setting})
    themes = view.cells.column(4).to_pylist()[:297]
    assert "scorer.directions" in view.run.weights
    assert adjusted_rand_score(themes, view.coding.main[:297]) > 0.9
