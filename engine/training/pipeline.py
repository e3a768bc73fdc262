"""From cells to a trained run. Torch is not loaded until the texts are embedded."""

from collections.abc import Callable, Sequence
from pathlib import Path

from pith.engine.coding.coder import Coder
from pith.engine.encoders.sentence import Elsewhere
from pith.engine.hardware import choose_device
from pith.engine.progress import SILENT, Progress
from pith.engine.training.recipe import Recipe
from pith.engine.training.training_set import prepare


def fit(
    cells: Sequence[str],
    recipe: Recipe,
    *,
    find: Callable[[str], str] = str,
    cache: Path | None = None,
    elsewhere: Callable[[str], Elsewhere] | None = None,
    progress: Progress = SILENT,
    meanwhile: Callable[[], object] = lambda: None,
) -> Coder:
    """Train on a column of cells.

    `find` turns the name of an encoder or a word-vector file into its path, where it knows one.
    `elsewhere` turns the encoder's name into a way to embed on other machines.
    `meanwhile` is called once: in another thread during the embedding, where that is safe.
    """
    recipe.check()
    device = choose_device(recipe.device)
    material = prepare(cells, recipe, device, find, cache, progress, elsewhere, meanwhile)
    from pith.engine.training.fitting import learn

    run = learn(material, recipe, device, progress)
    return Coder(run, material.encoder, run.info.device)
