"""The jobs, live: progress, time left, the loss curve, and what can be done about each."""

from typing import Literal

import plotly.graph_objects as go
import streamlit as st

from pith.engine.analysis.colours import topic_colour
from pith.engine.errors import InputError
from pith.pages.parts import charts, context, literal, navigation
from pith.services import jobs, pace, views

REFRESH_SECONDS = 1
duration = pace.duration
_BADGES: dict[str, tuple[str, Literal["gray", "blue", "green", "red"]]] = {
    jobs.QUEUED: ("Waiting", "gray"),
    jobs.RUNNING: ("Running", "blue"),
    jobs.DONE: ("Done", "green"),
    jobs.FAILED: ("Failed", "red"),
    jobs.CANCELLED: ("Cancelled", "gray"),
}


@st.fragment(run_every=REFRESH_SECONDS)
def show_jobs() -> None:
    listed = jobs.listed()
    if not listed:
        st.caption("Nothing is running. Training goes on in the background if you close this tab.")
    for job in listed:
        card(job)


def card(job: jobs.Job) -> None:
    with st.container(border=True, key=f"job-{job.id}"):
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            label, colour = _BADGES[job.status]
            st.badge(label, color=colour)
            st.text(job.title, width="stretch")
        if job.status == jobs.RUNNING:
            _progress(job)
        elif job.error:
            literal.error(job.error)
        with st.container(horizontal=True, vertical_alignment="center"):
            _actions(job)


def _progress(job: jobs.Job) -> None:
    left = f" · about {duration(job.seconds_left)} left" if job.seconds_left else ""
    st.progress(min(job.fraction, 1.0), f"{job.stage or 'Starting'} · {job.fraction:.0%}{left}")
    if job.kind == jobs.TRAIN:
        device = pace.expected_device(job.request["recipe"]["device"])
        st.caption(f"Running on {pace.device_name(device)}")
    if job.history:
        curve = go.Scatter(
            x=[point["epoch"] for point in job.history],
            y=[point["loss"] for point in job.history],
            line_color=topic_colour(1),
            hovertemplate="Epoch %{x}: loss %{y:.3f}<extra></extra>",
        )
        figure = go.Figure(curve, {"xaxis_title": "Epoch", "yaxis_title": "Loss"})
        charts.show(figure, f"loss-{job.id}", height=170)


def _where(job: jobs.Job) -> str:
    if job.kind != jobs.TRAIN or not job.coding_id:
        return ""
    try:
        return f" on {pace.device_name(views.get(job.coding_id).record.info.device)}"
    except InputError:  # deleted a moment ago
        return ""


def _actions(job: jobs.Job) -> None:
    if job.is_active:
        st.button("Cancel", f"cancel-{job.id}", on_click=jobs.cancel, args=(job.id,))
        return
    if job.status == jobs.DONE:
        if job.coding_id and st.button("See the topics", f"open-{job.id}", type="primary"):
            navigation.go("topics", **context.address(views.get(job.coding_id)))
        st.caption(f"Took {duration(job.seconds_taken or 0)}{_where(job)}", width="content")
    else:
        st.button("Retry", f"retry-{job.id}", on_click=jobs.retry, args=(job,))
    if job.can_do_without_download:
        st.button(
            "Train without a download",
            f"corpus-{job.id}",
            help="Learns word meanings from your own texts. Topics are usually less sharp.",
            on_click=jobs.retry_without_download,
            args=(job,),
            type="primary",
        )
    st.button("Clear", f"clear-{job.id}", on_click=jobs.dismiss, args=(job.id,), type="tertiary")
