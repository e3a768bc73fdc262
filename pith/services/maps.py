"""A coding's maps as the pages see them: UMAP's, or a quick layout while that is still a job."""

from functools import lru_cache

from pith.engine.analysis import quick_layout
from pith.engine.analysis.maps import Layout, Placed, lay_out_texts, lay_out_topics, place_topics
from pith.services import jobs
from pith.services.codebooks import Codebook
from pith.services.views import View
from pith.storage import codings

REMEMBERED_JOBS = 50  # a failure among these waits for the analyst's retry


def ensure(view: View) -> Layout | jobs.Job:
    """The maps, or else the job that makes them, queued now if there is none."""
    for data in list(codings.chunks(view.db, view.id, codings.MAP)):
        return Layout.from_bytes(data)
    request = {"coding_id": view.id}
    for job in jobs.listed(jobs.MAP_QUEUE, REMEMBERED_JOBS):
        if job.request == request:
            return job
    jobs.enqueue(jobs.MAP, f"Map of {view.dataset.name}", view.dataset_id, request)
    return ensure(view)


@lru_cache(maxsize=4)
def quick(view: View) -> Layout:
    """A rougher layout that needs no job. Edits do not move its points either."""
    unedited = view.at(Codebook(view.run_id, 0, ()))
    if view != unedited:
        return quick(unedited)
    among_words = lay_out_topics(view.run.topics, view.words(), quick_layout.flatten)
    return Layout(*lay_out_texts(view.coded, quick_layout.flatten), *among_words)


@lru_cache(maxsize=4)
def placed_topics(view: View, *, quickly: bool = False) -> list[Placed]:
    """The topics as they now stand: on the quick layout, or else on maps that are ready."""
    layout = quick(view) if quickly else ensure(view)
    assert isinstance(layout, Layout)
    return place_topics(layout, view.run.topics, view.coding, view.words())
