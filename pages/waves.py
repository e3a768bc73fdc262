"""Next wave: code another file with the same codebook, and see what has changed."""

import streamlit as st

from pith.charts import by_group
from pith.engine.codebook.file import SUFFIX
from pith.engine.coding.predictions import Status
from pith.engine.errors import InputError
from pith.engine.statistics.significance import SMALL_BASE
from pith.jobs import queue, supervisor
from pith.jobs.queue import DONE
from pith.pages.shell import context, navigation, tab
from pith.pages.widgets import behind, charts, counting, editing, job_cards, literal
from pith.workspace.analysis import comparisons
from pith.workspace.coding import codebooks, runs, views
from pith.workspace.coding.views import View
from pith.workspace.data import datasets

TOPICS_A_PAGE = 20


def main() -> None:
    st.title("Next wave")
    if not runs.listed():
        st.info("A codebook codes later files the same way. Train one first, or import one.")
        navigation.link("data", "Add a file")
        _import()
        return
    run, view = context.current()
    every = views.listed(run.id)
    coded = [coding for coding in every if coding.columns[0].id == coding.id]
    with st.expander("Code another file with this codebook", expanded=len(coded) < 2):
        _start(run, view)
    if pending := _pending():
        tab.this().waves |= {job.id for job in pending}
        _follow(run.id, len(every))
    if len(coded) > 1:
        _new_themes(_compare(coded))
    elif coded and not coded[0].is_training:
        _new_themes(coded[0])
    with st.expander("Import a codebook from another machine"):
        _import()
    if not coded:
        context.delete_run_button(run)


def _start(run: runs.RunRecord, view: View | None) -> None:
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
    if not _pending():
        supervisor.expect_job()
    dataset, asked = listed[chosen], views.questions(view) if view else []
    others = {question.run_id: question.record for question in asked if question.run_id != run.id}
    columns = {
        record.id: _choose_columns(record, dataset, is_first=record is run)
        for record in (run, *others.values())
    }
    due = {run_id: positions for run_id, positions in columns.items() if positions}
    if st.button("Code this file", f"code-{run.id}", type="primary", disabled=not due):
        for run_id, (first, *further) in due.items():
            tab.this().waves.add(queue.start_coding(run_id, dataset, first, further))
        navigation.go("waves", run=run.id)


def _choose_columns(run: runs.RunRecord, dataset: datasets.Dataset, *, is_first: bool) -> list[int]:
    """Those that a run is to code. None, if it has coded them."""
    chosen = []
    for number, (name, variable) in enumerate(views.column_names(run)):
        try:
            # A file's only open question is no match for each of several.
            guess = dataset.text_column if is_first and not number else None
            match = datasets.matching_column(name, dataset.columns, guess, variable)
        except InputError:
            match = None
        column = st.selectbox(
            literal.markdown(f"Column with the texts for “{literal.shortened(name, 150)}”"),
            range(len(dataset.columns)),
            match,
            lambda position: dataset.columns[position].title,
            key=f"wave-column-{run.id}-{dataset.id}-{number}",
            placeholder="No column matches the question: choose one",
        )
        chosen += [] if column is None or column in chosen else [column]
    done = {view.text_column for view in views.listed(run.id) if view.dataset_id == dataset.id}
    if chosen and done.issuperset(chosen):
        st.caption("This column has been coded.")
        return []
    return chosen


@st.fragment(run_every=job_cards.REFRESH_SECONDS)
def _follow(run_id: int, known: int) -> None:
    if len(views.listed(run_id)) != known:
        navigation.set_in_url("coding", None)  # as on arriving, when the new wave is taken up
        st.rerun()
    for job in _pending():
        job_cards.card(job)


def _pending() -> list[queue.Job]:
    """Of every question, since one click codes them all."""
    return [job for job in queue.listed() if job.kind == queue.APPLY and job.status != DONE]


def _compare(coded: list[View]) -> View:
    """Returns the later wave."""
    st.header("What has changed")
    literal.caption(f"“{coded[-1].question}”")
    labels = [f"{number}. {view.dataset.name}" for number, view in enumerate(coded, 1)]
    pair, sides = [], st.columns(2)
    for side, title, default in zip(
        sides, ("Earlier (grey)", "Later (in colour)"), (-2, -1), strict=True
    ):
        with side:
            places, key = range(len(coded)), f"{title}-{coded[-1].id}"
            pair.append(
                coded[st.selectbox(title, places, places[default], labels.__getitem__, key)]
            )
    unweighted = [view for view in pair if view.setup.weight is None]
    if len(unweighted) == 1:
        st.warning("Only one of these waves has a weight, so both are compared unweighted.")
        name, numbers = unweighted[0].dataset.name, counting.weight_columns(unweighted[0])
        counting.kept_column(
            unweighted[0], "weight", literal.markdown(f"Weight of {name}"), numbers
        )
    pair = [wave.set_up(by_sentiment=False).with_lines() for wave in comparisons.alike(*pair)]
    earlier, later = pair
    for side, view in zip(sides, pair, strict=True):
        with side:
            doubted = view.coding.count(Status.UNCERTAIN)
            literal.caption(f"{comparisons.base_note(view)}, {doubted:,} uncertain")
    found = comparisons.of_waves(earlier, later)
    if found.bases.min() < SMALL_BASE:
        st.warning(f"With fewer than {SMALL_BASE} answers in a wave, no change is tested.")
    elif not found.change.any():
        st.write("No topic has changed by more than chance would explain.")
    ranking = sorted(later.lines.ranking, key=lambda column: not found.change[column])
    shown, page = charts.page_of(ranking, TOPICS_A_PAGE, "Topics", "waves")
    note = (
        "Shares, with 95% intervals. ▲ and ▼ mark changes that survive the correction "
        "for testing every topic. Click for the texts."
    )
    key = f"{earlier.id}-{later.id}-{later.revision}-{later.setup.of_shares}-{page}"
    if point := charts.draw(by_group.waves(later, found, shown), key, note):
        view, column = pair[point[0]], shown[point[1]]
        title = f"{view.lines.topics[column].name} in {view.dataset.name}"
        for number, counted in enumerate(view.counted_columns):
            behind.texts(counted, counted.lines.rows_of(column), title, f"behind-{number}")
    return views.get(later.id)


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
