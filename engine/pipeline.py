"""From cells to a trained run. Torch is not loaded until the texts are embedded."""

from collections.abc import Callable, Sequence
from pathlib import Path

from pith.engine.coder import Coder
from pith.engine.material import prepare
from pith.engine.progress import SILENT, Progress
from pith.engine.run import Recipe
from pith.engine.text.encoders import Elsewhere
from pith.engine.text.hardware import choose_device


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
    from pith.engine.learning import learn

    run = learn(material, recipe, device, progress)
    return Coder(run, material.encoder, run.info.device)
