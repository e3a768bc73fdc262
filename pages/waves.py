"""Next wave: code another file with the same codebook, and see what has changed."""

import streamlit as st

from pith.charts import by_group
from pith.engine.codebook.file import SUFFIX
from pith.engine.coding.predictions import Status
from pith.engine.errors import InputError
from pith.engine.statistics.significance import SMALL_BASE
from pith.jobs import queue
from pith.jobs.queue import DONE
from pith.pages.parts import behind, charts, context, editing, job_cards, literal, navigation
from pith.workspace import codebooks, comparisons, datasets, runs, views
from pith.workspace.views import View

TOPICS_A_PAGE = 20


def main() -> None:
    st.title("Next wave")
    if not runs.listed():
        st.info("A codebook codes later files the same way. Train one first, or import one.")
        navigation.link("data", "Add a file")
        _import()
        return
    run = context.current_run()
    coded = views.listed(run.id)
    with st.expander("Code another file with this codebook", expanded=len(coded) < 2):
        _start(run, coded)
    pending = [job for job in queue.coding_jobs(run.id) if job.status != DONE]
    if pending:
        _follow(run.id, len(coded))
    if len(coded) > 1:
        _new_themes(_compare(coded))
    elif coded and not coded[0].is_training:
        _new_themes(coded[0])
    with st.expander("Import a codebook from another machine"):
        _import()
    if not coded:
        context.delete_run_button(run)


def _start(run: runs.RunRecord, coded: list[View]) -> None:
    turn = st.session_state.setdefault("waves-added", 0)
    if upload := st.file_uploader("Upload the next file", key=f"wave-{turn}"):
        try:
            added = datasets.add(datasets.read(upload.getvalue(), upload.name))
        except InputError as error:
            literal.error(error)
            navigation.link("data", "Add it under Data, where you can say how to read it")
        else:
            st.session_state["waves-added"] += 1
            navigation.go("waves", run=run.id, file=added.id)
    listed = {dataset.id: dataset for dataset in datasets.listed()}
    labels = {key: f"{dataset.name} · no. {key}" for key, dataset in listed.items()}
    chosen = navigation.pick("Or choose one of your files", labels, "file", placeholder="File")
    if chosen is None:
        return
    dataset = listed[chosen]
    try:
        match = datasets.matching_column(run.question, dataset.columns, dataset.text_column)
    except InputError:
        match = None
    with st.container(horizontal=True, vertical_alignment="bottom"):
        column = st.selectbox(
            "Column with the texts",
            range(len(dataset.columns)),
            match,
            lambda position: dataset.columns[position].label,
            key=f"wave-column-{run.id}-{dataset.id}",
            placeholder="No column matches the question: choose one",
        )
        done = any((view.dataset_id, view.text_column) == (chosen, column) for view in coded)
        pressed = st.button(
            "Code this file", f"code-{run.id}", type="primary", disabled=column is None or done
        )
    if pressed and column is not None:
        queue.start_coding(run.id, dataset, column)
        navigation.go("waves", run=run.id)
    literal.caption(
        "This column has been coded." if done else f"The codebook is for “{run.question}”."
    )


@st.fragment(run_every=job_cards.REFRESH_SECONDS)
def _follow(run_id: int, known: int) -> None:
    if len(views.listed(run_id)) != known:
        st.rerun()
    for job in queue.coding_jobs(run_id):
        if job.status != DONE:
            job_cards.card(job)


def _compare(coded: list[View]) -> View:
    """Returns the later wave."""
    st.header("What has changed")
    labels = [f"{number}. {view.dataset.name}" for number, view in enumerate(coded, 1)]
    pair = []
    for side, title, default in zip(
        st.columns(2), ("Earlier (grey)", "Later (in colour)"), (-2, -1), strict=True
    ):
        with side:
            places, key = range(len(coded)), f"{title}-{coded[-1].id}"
            view = coded[st.selectbox(title, places, places[default], labels.__getitem__, key)]
            doubted = view.coding.count(Status.UNCERTAIN)
            st.caption(
                f"Base: {literal.counted(view.coding.base, 'answer')}, {doubted:,} uncertain"
            )
        pair.append(view)
    earlier, later = pair
    found = comparisons.of_waves(earlier, later)
    if found.bases.min() < SMALL_BASE:
        st.warning(f"With fewer than {SMALL_BASE} answers in a wave, no change is tested.")
    elif not found.change.any():
        st.write("No topic has changed by more than chance would explain.")
    ranking = sorted(later.coding.ranking, key=lambda column: not found.change[column])
    shown, page = charts.page_of(ranking, TOPICS_A_PAGE, "Topics", "waves")
    note = (
        "Shares of answers, with 95% intervals. ▲ and ▼ mark changes that survive the correction "
        "for testing every topic. Click for the texts."
    )
    key = f"{earlier.id}-{later.id}-{later.revision}-{page}"
    if point := charts.draw(by_group.waves(later, found, shown), key, note):
        view, column = pair[point[0]], shown[point[1]]
        title = f"{view.coding.topics[column].name} in {view.dataset.name}"
        behind.texts(view, view.coding.rows_of(column), title)
    return later


def _new_themes(view: View) -> None:
    st.header("What is new")
    with st.container(horizontal=True, vertical_alignment="center"):
        doubted = literal.counted(view.coding.count(Status.UNCERTAIN), "answer")
        st.caption(f"{doubted} without a topic. Adding one for them changes no other code.")
        navigation.link("codebook", "Review them", section="Uncertain", **context.address(view))
        navigation.link("export", "Export this wave", **context.address(view))
    editing.from_uncertain(view)


def _import() -> None:
    turn = st.session_state.setdefault("codebooks-added", 0)
    label = f"A {SUFFIX} file, saved under Codebook"
    if upload := st.file_uploader(label, key=f"codebook-{turn}"):
        try:
            run_id = codebooks.from_file(upload.getvalue())
        except InputError as error:
            literal.error(error)
        else:
            st.session_state["codebooks-added"] += 1
            navigation.go("waves", run=run_id)


if __name__ == "__main__":
    main()
