"""A coding's maps: UMAP's, which a job lays out, and a quick layout to show until then."""

from dataclasses import replace

import numpy as np
import psutil

from pith.engine.codebook.edits import Edit
from pith.engine.progress import SILENT, Progress
from pith.engine.topics.maps import (
    Layout,
    Placed,
    lay_out_texts,
    lay_out_topics,
    place_topics,
    quick_plane,
    umap_plane,
)
from pith.engine.topics.words import coding_words
from pith.jobs import queue
from pith.storage import codings
from pith.storage.codings import OnSaved
from pith.workspace.coding import views
from pith.workspace.coding.views import View
from pith.workspace.home import cached

NICENESS = 10  # any more, and on a busy machine a map would never end


def ensure(view: View) -> Layout | queue.Job:
    """The maps, or else the job that makes them, queued now if there is none."""
    for data in list(codings.chunks(view.db, view.id, codings.MAP)):
        return Layout.from_bytes(data)
    return queue.ensure(
        queue.MAP, f"Map of {view.dataset.name}", view.dataset_id, {"coding_id": view.id}
    )


@cached(4)
def quick(view: View) -> Layout:
    """A rougher layout that needs no job. Edits do not move its points either."""
    if view != view.unedited:
        return quick(view.unedited)
    among_words = lay_out_topics(view.run.topics, view.words(), quick_plane)
    return Layout(*lay_out_texts(view.predictions, quick_plane), *among_words)


@cached(4)
def placed_topics(view: View, *, quickly: bool = False) -> list[Placed]:
    """The topics as they now stand: on the quick layout, or else on maps that are ready."""
    layout = quick(view) if quickly else ensure(view)
    assert isinstance(layout, Layout)
    if view.predictions.learned:  # its topics are not those that the stored map has
        words, points, centroids = _learned_topics(view.unedited, view.learning)
        layout = replace(layout, words=words, word_points=points, centroid_points=centroids)
    return place_topics(layout, view.model.topics, view.coding, view.words())


@cached(4)
def _learned_topics(view: View, learning: tuple[Edit, ...]) -> tuple[np.ndarray, ...]:
    words = coding_words(view.run, view.predictions_under(learning), view.under(learning), None)
    return lay_out_topics(view.model_under(learning).topics, words, quick_plane)


def compute(coding_id: int, progress: Progress, on_saved: OnSaved) -> None:
    """Lay out both maps and save them. Meant for a process of its own, whose priority it lowers."""
    _give_way()
    layout = lay_out(views.get(coding_id), progress)
    save(views.get(coding_id), layout, on_saved)  # asked again: it may have been deleted meanwhile


def lay_out(view: views.View, progress: Progress = SILENT) -> Layout:
    topics, words = view.run.topics, view.unedited.words()
    progress.advance(0.1)
    among_words = lay_out_topics(topics, words, umap_plane)
    progress.advance(0.6)
    return Layout(*lay_out_texts(view.predictions, umap_plane), *among_words)


def save(view: views.View, layout: Layout, on_saved: OnSaved | None = None) -> None:
    with view.db.write() as session:
        if on_saved:
            on_saved(session, view.id)
        codings.put_map(session, view.id, layout.to_bytes())


def _give_way() -> None:
    """A map must slow neither training nor the pages."""
    process = psutil.Process()
    low = getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", None)  # Windows has classes, not numbers
    process.nice(low or max(process.nice(), NICENESS))
