"""Data: add a file, check how it was read, and keep or delete it."""

from dataclasses import replace
from typing import Literal

import pyarrow as pa
import streamlit as st

from pith.engine.errors import InputError
from pith.engine.tables import Column, ReadOptions, doubt_about
from pith.engine.text.markup import readable
from pith.engine.training.recipe import Recipe
from pith.jobs import supervisor
from pith.pages.shell import navigation
from pith.pages.widgets import literal, reading, starting
from pith.workspace.data import datasets

PREVIEW_ROWS = 200
PREVIEW_COLUMNS = 200


def main() -> None:
    listed = datasets.listed()
    st.title("Data" if listed else "Find the topics in short texts")
    if not listed:
        st.write(
            "Add a file of survey answers, tickets, reviews or posts. Pith finds what people are "
            "talking about, lets you correct it, and gives you your file back with a topic on "
            "every row. No text leaves this machine."
        )
    upload, sample = st.columns([2, 1], gap="medium")
    with upload:
        _add_file()
    with sample, st.container(border=True):
        _offer_sample()
    if listed:
        st.header("Your files")
        dataset, is_stand_in = starting.choose_file(listed, label_visibility="collapsed")
        _show(dataset, is_stand_in)
    else:
        supervisor.expect_job()


def _add_file() -> None:
    # A new key empties the widgets, which frees the upload from memory.
    turn = st.session_state.setdefault("uploads", 0)
    from_file, pasted = st.tabs(["Upload a file", "Paste texts"])
    with from_file:
        label = "CSV, Excel, SPSS, OpenDocument, Parquet, JSON Lines, or one text a line"
        if upload := st.file_uploader(label, key=f"file-{turn}"):
            _add(upload.getvalue(), upload.name)
    with pasted, st.form(f"paste-{turn}", border=False):
        text = st.text_area("One text a line, or cells copied from a spreadsheet")
        submitted = st.form_submit_button("Add these texts")
    if submitted:
        _add(text.encode(), "pasted.txt", can_retry=False)


def _add(data: bytes, name: str, *, can_retry: bool = True) -> None:
    try:
        _keep(data, name, None)
    except InputError as error:
        literal.error(error)
        if can_retry:
            with st.expander("Tell Pith how to read it"):
                if options := reading.options_form(ReadOptions(), [], "retry-reading"):
                    _keep(data, name, options)


def _keep(data: bytes, name: str, options: ReadOptions | None) -> None:
    with st.spinner("Reading the file"):
        dataset = datasets.add(datasets.read(data, name, options))
    st.session_state["uploads"] += 1
    navigation.go("data", dataset=dataset.id)


def _offer_sample() -> None:
    st.subheader("No file at hand?")
    st.caption("About 800 synthetic comments on a grocery service, with dates, regions and scores.")
    if st.button("Try the sample", icon=":material/science:"):
        sample = datasets.add_sample()
        _train(
            sample, datasets.require_text_column(sample.text_column), Recipe(), starting.Further()
        )


def _train(
    dataset: datasets.Dataset, text_column: int, recipe: Recipe, further: starting.Further
) -> None:
    starting.start(dataset, text_column, recipe, further)
    navigation.go("train", dataset=dataset.id, column=text_column + 1)


def _show(dataset: datasets.Dataset, is_stand_in: bool) -> None:
    wide, narrow = st.columns([2, 1], gap="medium")
    with wide:
        text_column = starting.choose_text_column(dataset)
    with narrow:
        preprocessing = reading.choose_language(dataset, text_column)
    cleaning = starting.choose_cleaning(dataset, text_column)
    recipe = Recipe(preprocessing=replace(preprocessing, **cleaning))
    if text_column == dataset.text_column and (doubt := doubt_about(dataset.columns[text_column])):
        st.warning(literal.markdown(doubt))
    _ask_date_order(dataset, text_column)
    _offer_actions(dataset, text_column, recipe, is_stand_in)
    supervisor.expect_job((dataset.id, text_column))

    literal.chips([*(["Synthetic"] if dataset.synthetic else []), *reading.detected(dataset)])
    reading.show_notes(dataset)

    preview, kinds, reread = st.tabs(["Preview", "Columns", "Change how it is read"])
    with preview:
        _preview(dataset, text_column)
    with kinds:
        reading.overrule_kind(dataset)
        described = ([c.title, c.kind, f"{c.filled:,}", reading.about(c)] for c in dataset.columns)
        literal.table(["Column", "Kind", "Filled", "About"], described)
    with reread:
        st.caption("This replaces the entry. If a run has coded it, that entry stays too.")
        if options := reading.options_form(dataset.options, dataset.sheets, f"read-{dataset.id}"):
            _read_again(dataset, text_column, options)


def _offer_actions(
    dataset: datasets.Dataset, text_column: int, recipe: Recipe, is_stand_in: bool
) -> None:
    further = starting.further_questions(dataset, text_column)
    with st.container(horizontal=True):
        start = st.button("Find topics", type="primary", icon=":material/play_arrow:")
        if st.button("Choose settings first"):
            navigation.go("train", dataset=dataset.id, column=text_column + 1)
        if st.button("Delete", icon=":material/delete:", type="tertiary") and not is_stand_in:
            _confirm_delete(dataset)
    if start and not is_stand_in:
        try:
            _train(dataset, text_column, recipe, further)
        except InputError as error:
            literal.error(error)


def _preview(dataset: datasets.Dataset, text_column: int) -> None:
    first = next(datasets.batches(dataset.id)).slice(0, PREVIEW_ROWS)
    others = [c for c in dataset.columns if c.filled and c.position != text_column]
    shown = [dataset.columns[text_column], *others[: PREVIEW_COLUMNS - 1]]
    # Columns go by position, since Streamlit gives some names, such as "_index", a meaning.
    headings = {
        str(c.position): st.column_config.TextColumn(
            c.label,
            help=literal.markdown(c.label),
            width=_width(c, is_text=c.position == text_column),
        )
        for c in shown
    }
    texts = pa.array(map(readable, first.column(text_column).to_pylist()), pa.string())
    first = first.set_column(text_column, str(text_column), texts)
    st.dataframe(first.select(list(headings)), hide_index=True, column_config=headings)
    st.caption(
        f"{len(first):,} of {literal.counted(dataset.rows, 'row')} and {len(shown):,} of "
        f"{literal.counted(len(dataset.columns), 'column')}, with the texts in front."
    )


def _width(column: Column, *, is_text: bool) -> Literal["large", "medium"] | None:
    """Left to fit its heading, one survey question would fill the screen."""
    if is_text:
        return "large"
    return "medium" if len(column.label) > 30 else None


def _ask_date_order(dataset: datasets.Dataset, text_column: int) -> None:
    unsure = [column for column in dataset.columns if column.needs_date_order]
    if not unsure:
        return
    question = f"In “{unsure[0].label}”, which comes first, the day or the month?"
    with st.container(horizontal=True, vertical_alignment="center"):
        st.warning(literal.markdown(question), icon=":material/event:")
        for order, label in reading.DATE_ORDERS.items():
            if st.button(label, f"{order}-{dataset.id}"):
                _read_again(dataset, text_column, replace(dataset.options, date_order=order))


def _read_again(dataset: datasets.Dataset, text_column: int, options: ReadOptions) -> None:
    try:
        again = datasets.read_again(dataset, options)
    except InputError as error:
        literal.error(error)
    else:
        column = text_column + 1 if again.names == dataset.names else None
        navigation.go("data", dataset=again.id, column=column)


@st.dialog("Delete this file?")
def _confirm_delete(dataset: datasets.Dataset) -> None:
    st.text(dataset.name)
    st.write("Its rows, their codes and its jobs are removed for good. Trained models stay.")
    if st.button("Delete for good", type="primary"):
        datasets.delete(dataset.id)
        navigation.go("data")


if __name__ == "__main__":
    main()
