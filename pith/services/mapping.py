"""The job that lays out a coding's maps. The one place where UMAP is loaded."""

import warnings
from importlib import import_module

import numpy as np
import psutil
from sklearn.neighbors import NearestNeighbors

from pith.engine.analysis.maps import Layout, lay_out_texts, lay_out_topics
from pith.engine.analysis.quick_layout import principal_plane
from pith.engine.progress import SILENT, Progress
from pith.services import views
from pith.storage import codings
from pith.storage.codings import OnSaved

NEIGHBOURS = 15
EPOCHS = 200
NICENESS = 10  # any more, and on a busy machine a map would never end
FEWEST_POINTS = 8  # with fewer, there are no neighbourhoods to keep
SPACING = 0.3  # UMAP's min_dist: wide enough to tell words and points apart


def compute(coding_id: int, progress: Progress, on_saved: OnSaved) -> None:
    """Lay out both maps and save them. Meant for a process of its own, whose priority it lowers."""
    _give_way()
    layout = lay_out(views.get(coding_id), progress)
    save(views.get(coding_id), layout, on_saved)  # asked again: it may have been deleted meanwhile


def lay_out(view: views.View, progress: Progress = SILENT) -> Layout:
    topics, words = view.run.topics, view.words()
    progress.advance(0.1)
    among_words = lay_out_topics(topics, words, flatten)
    progress.advance(0.6)
    return Layout(*lay_out_texts(view.coded, flatten), *among_words)


def save(view: views.View, layout: Layout, on_saved: OnSaved | None = None) -> None:
    with view.db.write() as session:
        if on_saved:
            on_saved(session, view.id)
        codings.put_map(session, view.id, layout.to_bytes())


def flatten(vectors: np.ndarray, anchors: int) -> np.ndarray:
    """Points in the plane for unit vectors, each near its neighbours among the first `anchors`."""
    start = principal_plane(vectors)
    if anchors < FEWEST_POINTS:
        return start
    umap = import_module("umap")  # compiles for a minute the first time, so only if it is needed
    nearest, distances = _neighbours(vectors, anchors)
    layout = umap.UMAP(
        n_neighbors=nearest.shape[1],
        precomputed_knn=(nearest, distances),
        min_dist=SPACING,
        n_epochs=EPOCHS,
        init=start,
        random_state=0,
        n_jobs=1,
        compatibility_layout=True,
    )
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "precomputed_knn")  # that it cannot place new points
        return np.asarray(layout.fit_transform(vectors), np.float32)


def _neighbours(vectors: np.ndarray, anchors: int) -> tuple[np.ndarray, np.ndarray]:
    """Each point itself, then its nearest. At this size an exact search takes only seconds."""
    search = NearestNeighbors(n_neighbors=min(NEIGHBOURS, anchors - 1) - 1, algorithm="brute")
    found = [search.fit(vectors[:anchors]).kneighbors()]
    if anchors < len(vectors):
        found.append(search.kneighbors(vectors[anchors:]))
    distances, nearest = map(np.concatenate, zip(*found, strict=True))
    return (
        np.column_stack([np.arange(len(vectors)), nearest]).astype(np.int32),
        np.column_stack([np.zeros(len(vectors)), distances]).astype(np.float32),
    )


def _give_way() -> None:
    """A map must slow neither training nor the pages."""
    process = psutil.Process()
    low = getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", None)  # Windows has classes, not numbers
    process.nice(low or max(process.nice(), NICENESS))
