"""A coding's maps as the pages see them: ready, or still a job."""

from functools import lru_cache

from pith.engine.analysis.maps import Layout, Placed, place_topics
from pith.services import jobs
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
def placed_topics(view: View) -> list[Placed]:
    """The topics as they now stand, on maps that are ready."""
    layout = ensure(view)
    assert isinstance(layout, Layout)
    return place_topics(layout, view.run.topics, view.coding, view.words())
