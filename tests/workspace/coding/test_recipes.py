"""A run keeps every choice that went into it."""

from dataclasses import replace

import numpy as np
import pytest

from pith.engine.errors import InputError
from pith.engine.training.recipe import THRESHOLDS, Recipe
from pith.workspace.coding import codebooks, runs
from tests.generated import apply, fit, write_survey
from tests.probing import BRIEF

RETUNED = replace(THRESHOLDS, further_weight=0.9)


def test_a_run_and_its_file_keep_their_own_thresholds(view, exported):
    retuned = fit(exported[0], thresholds=RETUNED)
    imported = apply(codebooks.from_file(codebooks.to_file(retuned.codebook)), exported[0])
    for own in (retuned, imported):
        assert own.run.info.thresholds == RETUNED
        assert (own.coding.weights != retuned.coding.weights).nnz == 0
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
    assert Recipe.from_json(stored).thresholds.part_fit == 0.5
    with pytest.raises(InputError, match="thresholds from 0 to 1"):
        Recipe(thresholds=replace(RETUNED, part_fit=2)).check()


@pytest.mark.parametrize(("model", "brief"), [(Recipe().model, BRIEF), ("lda", {})])
def test_one_cap_limits_the_training_set_and_is_reported(tmp_path, model, brief):
    settings = {**brief, "training_texts": 100}
    view = fit(write_survey(tmp_path / "survey.csv"), model=model, settings=settings)
    assert view.run.info.trained_on == 100
    assert any("sample of 100 of" in note for note in view.run.info.notes)
    assert np.count_nonzero(view.coding.answered) == 298
