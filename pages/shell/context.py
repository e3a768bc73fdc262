"""Which file and question the explorer pages show, and the controls that save or delete a run."""

from collections import Counter
from pathlib import PurePath
from typing import Any, NamedTuple, NoReturn

import streamlit as st

from pith.engine.codebook.file import SUFFIX
from pith.engine.errors import InputError
from pith.engine.models.registry import MODELS
from pith.jobs import queue, sentiments
from pith.pages.shell import navigation, tab
from pith.pages.widgets import counting, download, literal, tones
from pith.workspace.coding import codebooks, runs, views
from pith.workspace.coding.sentiments import as_in_app
from pith.workspace.coding.views import View

NO_FILE, NO_FILE_LABEL = 0, "Codebooks without a file"
_FILE_BOX = "coded-file"


def run_label(run: runs.RunRecord) -> str:
    """The question comes first: it is what tells two runs on one file apart."""
    title = MODELS[run.info.model].title
    topics = literal.counted(codebooks.topic_count(run), "topic")
    parts = (" ".join(run.question.split()), run.source, f"Run {run.id}", topics, title)
    return " · ".join(filter(None, parts))


class _Entry(NamedTuple):
    run: runs.RunRecord
    view: View | None  # None for a run that has no coded file

    @property
    def file(self) -> int:
        return self.view.dataset_id if self.view else NO_FILE


def current_view(*, shares: bool = False) -> View:
    """The chosen question of the chosen file. A page with `shares` also gets their base."""
    run, view = current()
    if not view:
        _nothing_coded(run)
    question, rows = view.dataset.columns[view.text_column].label, view.dataset.rows
    view, job = with_sentiment(view)
    with st.container(horizontal=True, vertical_alignment="center"):
        literal.caption(f"“{question}” · {view.dataset.name} · {literal.counted(rows, 'row')}")
        if shares and job:
            tones.progress(job)
        if shares:
            tones.settings(view)
            counting.base_switch(view)
    if shares:
        counting.weight_note(view)
    tab.this().opened.add(view.id)
    return view


def with_sentiment(view: View) -> tuple[View, queue.Job | None]:
    """If it is ready; or else with the job that works it out."""
    try:
        found = sentiments.ensure(view := as_in_app(view))
    except InputError:  # a full disk, say, which must not stop anyone reading
        return view, None
    return (view, found) if isinstance(found, queue.Job) else (found, None)


def current() -> _Entry:
    """Draws the sidebar's boxes. The address names a `run`, and a `coding` if it has several."""
    if not (entries := _entries()):
        _nothing_yet()
    here = tab.this()
    before, before_run = here.chosen.get("question", (None, None))
    asked = _asked(entries, before, before_run)
    files = {e.file: e.view.dataset.name if e.view else NO_FILE_LABEL for e in entries.values()}
    times = Counter(files.values())
    labels = {file: name + f" · no. {file}" * (times[name] > 1) for file, name in files.items()}
    asked_file, file_before = (entries[k].file if k in entries else None for k in (asked, before))
    with st.sidebar:
        ranked = asked_file, st.session_state.get(_FILE_BOX), file_before, _latest_file(entries)
        file = navigation.box("File", labels, _FILE_BOX, ranked)
        of_file = {key: entry for key, entry in entries.items() if entry.file == file}
        box = f"question-{file}"
        same_run = (key for key, entry in of_file.items() if entry.run.id == before_run)
        wanted = asked, st.session_state.get(box), before, here.chosen.get(box), *same_run, *of_file
        chosen = navigation.box("Question", _labels(of_file), box, wanted)
        run, view = entry = entries[chosen]
        # The box has room for the first words only.
        synthetic = " · synthetic sample" * bool(view and view.dataset.synthetic)
        question = literal.shortened(view.question if view else run.question, 110)
        literal.caption(f"{question} · Run {run.id} · {MODELS[run.info.model].title}{synthetic}")
    if chosen != (asked or before or chosen):
        here.asked.clear()  # the rest of the address was about another question
    here.chosen[box], here.chosen["question"] = chosen, (chosen, run.id)
    has_others = sum(other.run.id == run.id for other in entries.values()) > 1
    navigation.show_in_url("run", run.id)
    navigation.show_in_url("coding", chosen if has_others else None)
    return entry


def _entries() -> dict[int | None, _Entry]:
    """By the id of each coding, or minus that of a run without any. The newest run comes first."""
    coded, entries = views.listed(), dict[int | None, _Entry]()
    for run in runs.listed():
        of_run = [(view.id, _Entry(run, view)) for view in coded if view.run_id == run.id]
        entries.update(of_run or [(-run.id, _Entry(run, None))])
    return entries


def _latest_file(entries: dict[int | None, _Entry]) -> int:
    """The last that the newest run has coded."""
    newest = next(iter(entries.values())).run.id
    return [entry.file for entry in entries.values() if entry.run.id == newest][-1]


def _asked(
    entries: dict[int | None, _Entry], before: int | None, shown_run: int | None
) -> int | None:
    """The entry that the address asks for. Warns if its run, or the one on show, has gone."""
    is_arriving = navigation.is_arriving("coding")
    run, coding = (navigation.take_number(name) for name in ("run", "coding"))
    if is_arriving and not coding:  # never within a page, where the analyst may be at work
        coding = _new_wave(entries, run or shown_run)
    meant = run or (shown_run if _FILE_BOX in tab.this().delivered else None)
    if meant and all(entry.run.id != meant for entry in entries.values()):
        st.warning(f"Run {meant} no longer exists, so another is shown.")
    of_run = [key for key, entry in entries.items() if run in (entry.run.id, None)]
    wanted = (coding, before, *of_run) if run else (coding,)
    return next((key for key in wanted if key in of_run), None)


def _new_wave(entries: dict[int | None, _Entry], run_id: int | None) -> int | None:
    """A run's coding of the next wave, if this tab has waited for it. It is given once."""
    here = tab.this()
    done = [job for job in map(queue.get, sorted(here.waves)) if job and job.coding_id in entries]
    here.waves -= {job.id for job in done}
    return next((job.coding_id for job in done[::-1] if job.request["run_id"] == run_id), None)


def _labels(entries: dict[int | None, _Entry]) -> dict[int | None, str]:
    def label(run: runs.RunRecord, view: View | None) -> str:
        if not view:
            return run_label(run)
        topics = literal.counted(codebooks.topic_count(run), "topic")
        question = view.dataset.headings[view.text_column].label
        return f"{question} · Run {run.id} · {topics} · {MODELS[run.info.model].title}"

    found = {key: label(*entry) for key, entry in entries.items()}
    times = Counter(found.values())  # `pith apply` can code one column twice
    return {key: text + f" · no. {key}" * (times[text] > 1) for key, text in found.items()}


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


def _nothing_coded(run: runs.RunRecord) -> NoReturn:
    literal.caption(run_label(run))
    st.info(
        "This run has no coded file here: it was imported, or its file was deleted. "
        "Code a file with it, or choose another in the sidebar."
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
    download.button(
        "Download the codebook",
        "download-codebook",
        f"{PurePath(run.source).stem[:80]}-run{run.id}{SUFFIX}",
        lambda: codebooks.to_file(codebooks.current(run.id)),
        type="primary" if primary else "secondary",
    )


def delete_run_button(run: runs.RunRecord) -> None:
    if st.button("Delete this run", f"delete-run-{run.id}", icon=":material/delete:"):
        _confirm_delete(run)


@st.dialog("Delete this run?")
def _confirm_delete(run: runs.RunRecord) -> None:
    st.text(f"{run.question}\nRun {run.id} · {run.source}")
    st.write("Its model, your edits and its codes are removed for good. Your files stay.")
    if st.button("Delete for good", type="primary"):
        here = tab.this()
        runs.delete(run.id)
        here.outcome = f"Deleted run {run.id}"
        navigation.go("data")
