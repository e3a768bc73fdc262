"""Which run and file the explorer pages show, and the controls that save or delete that run."""

from pathlib import PurePath
from typing import Any

import streamlit as st

from pith.engine.codebook.file import SUFFIX
from pith.engine.models.registry import MODELS
from pith.jobs import queue
from pith.pages.parts import literal, navigation, tab
from pith.workspace import codebooks, runs, views
from pith.workspace.views import View


def run_label(run: runs.RunRecord) -> str:
    """The question comes first: it is what tells two runs on one file apart."""
    title = MODELS[run.info.model].title
    topics = literal.counted(codebooks.topic_count(run), "topic")
    parts = (" ".join(run.question.split()), run.source, f"Run {run.id}", topics, title)
    return " · ".join(filter(None, parts))


def current_run() -> runs.RunRecord:
    """The run chosen in the sidebar. Without any, says what to do next and ends the page."""
    listed = {run.id: run for run in runs.listed()}
    if not listed:
        _nothing_yet()
    labels = {run_id: run_label(run) for run_id, run in listed.items()}
    if lost := navigation.lost(labels, "run"):
        st.warning(f"Run {lost} no longer exists, so another is shown.")
    with st.sidebar:
        run = listed[navigation.choose("Run", labels, "run")]
        # The box has room for the first words only.
        literal.caption(f"{run.question} · Run {run.id} · {MODELS[run.info.model].title}")
    return run


def current_view() -> View:
    """The chosen run's coding of the chosen file."""
    run = current_run()
    listed = {view.id: view for view in views.listed(run.id)}
    if not listed:
        _nothing_coded(run)
    view = next(iter(listed.values()))
    with st.sidebar:
        if len(listed) > 1:
            labels = {key: f"{n}. {v.dataset.name}" for n, (key, v) in enumerate(listed.items(), 1)}
            view = listed[navigation.choose("Coded file", labels, "coding", scope=run.id)]
        if view.dataset.synthetic:
            st.badge("Synthetic sample", color="orange")
    question, rows = view.dataset.columns[view.text_column].label, view.dataset.rows
    literal.caption(f"“{question}” · {view.dataset.name} · {literal.counted(rows, 'row')}")
    tab.this().opened.add(view.id)
    return view


def address(view: View) -> dict[str, int]:
    """The URL parameters that lead to a view, for `navigation.go` and `navigation.link`."""
    return {"run": view.run_id, "coding": view.id}


def topic_labels(view: View) -> dict[int, str]:
    """For a select box: each topic's name by its id, largest first."""
    topics = view.coding.topics
    return {topics[column].id: topics[column].name for column in view.coding.ranking}


def current_topic(view: View, **details: Any) -> int:
    """A select box for the URL's topic. Returns its column.

    When the topic on show is merged or split, one that stems from it takes its place.
    """
    shown_id, sources = st.session_state.get(f"shown-topic-{view.run_id}", (None, ()))
    labels = topic_labels(view)
    _note_lost_topic(view, labels, unless=shown_id)
    heir = next((t.id for t in view.coding.topics if set(t.sources) & set(sources)), None)
    topic_id = navigation.choose("Topic", labels, "topic", heir, scope=view.run_id, **details)
    column = view.coding.column(topic_id) or 0
    st.session_state[f"shown-topic-{view.run_id}"] = topic_id, view.coding.topics[column].sources
    return column


def optional_topic(view: View, label: str, **details: Any) -> int | None:
    """A select box for the URL's topic, if it has one. Returns the topic's column."""
    labels = topic_labels(view)
    _note_lost_topic(view, labels)
    topic_id = navigation.pick(label, labels, "topic", scope=view.run_id, **details)
    return None if topic_id is None else view.coding.column(topic_id)


def _note_lost_topic(view: View, labels: dict[int, str], unless: int | None = None) -> None:
    if (lost := navigation.lost(labels, "topic", view.run_id)) not in (None, unless):
        st.toast(f"Topic {lost} is not among this run's topics as they now stand.")


def _nothing_coded(run: runs.RunRecord) -> None:
    literal.caption(run_label(run))
    st.info(
        "This run has no coded file here: it was imported, or its file was deleted. "
        "Code a file with it, or choose another run in the sidebar."
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        navigation.link("waves", "Code a file", run=run.id)
        codebook_button(run)
        delete_run_button(run)
    st.stop()


def _nothing_yet() -> None:
    if any(job.is_active for job in queue.listed()):
        st.info("Your first topics are being found. They will show here when training ends.")
        navigation.link("train", "Watch the progress")
        _await_a_run()
    else:
        st.info("There are no topics yet. Add a file, or try the sample, and train a model on it.")
        navigation.link("data", "Add a file")
    st.stop()


@st.fragment(run_every=1)
def _await_a_run() -> None:
    if runs.listed() or not any(job.is_active for job in queue.listed()):
        st.rerun()


def codebook_button(run: runs.RunRecord, *, primary: bool = False) -> None:
    st.download_button(
        "Download the codebook",
        lambda: codebooks.to_file(codebooks.current(run.id)),  # as it stands at the click
        f"{PurePath(run.source).stem[:80]}-run{run.id}{SUFFIX}",
        on_click="ignore",
        type="primary" if primary else "secondary",
        icon=":material/download:",
    )


def delete_run_button(run: runs.RunRecord) -> None:
    if st.button("Delete this run", f"delete-run-{run.id}", icon=":material/delete:"):
        confirm_delete(run)


@st.dialog("Delete this run?")
def confirm_delete(run: runs.RunRecord) -> None:
    st.text(f"{run.question}\nRun {run.id} · {run.source}")
    st.write("Its model, your edits and its codes are removed for good. Your files stay.")
    if st.button("Delete for good", type="primary"):
        here = tab.this()
        runs.delete(run.id)
        here.outcome = f"Deleted run {run.id}"
        navigation.go("data")
