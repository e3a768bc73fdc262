"""Results: tables, with topics and nets down, the total and several variables across."""

import io
from pathlib import PurePath

import streamlit as st

from pith.exports import tables
from pith.pages.widgets import behind, counting, download, literal, tones
from pith.workspace.analysis import comparisons, crosstabs, explorer
from pith.workspace.analysis.crosstabs import Filter
from pith.workspace.coding import views
from pith.workspace.coding.sentiments import as_in_app
from pith.workspace.coding.views import View
from pith.workspace.data import setups


def show(view: View) -> None:
    if comparisons.category_columns(view):
        only = _controls(view)
    else:
        st.info("This file has no column of categories, such as a region, to put across a table.")
        only = {}
    several = len(view.columns) > 1
    pooled = several and st.toggle(f"Count all {len(view.columns)} columns together", True)
    table = crosstabs.crosstab(view.with_lines(pooled=pooled), only)
    literal.caption(table.base_note)
    st.html(f"<style>{tables.CSS}</style>{tables.as_html(table)}")
    literal.caption(table.test_note)
    with st.container(horizontal=True, vertical_alignment="center"):
        _offer_workbook(view, only, pooled)
        name = f"table-{view.id}-{view.revision}"
        behind.csv_button(table.as_rows, name, "table-csv", "Download this table's figures")


def _controls(view: View) -> Filter:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        counting.kept_groups(view, "groups", "Across", placeholder="Only the total")
        tones.lines_switch(view)
        with st.popover("Filter", icon=":material/filter_alt:"):
            only = _choose_filter(view)
        with st.popover("Combine", icon=":material/merge:"):
            _combine(view)
        with st.popover("Significance", icon=":material/rule:"):
            setup, percent = view.setup, "{}%".format
            counting.kept(
                view, "level", setup.level, st.radio, "Confidence", (90, 95), format_func=percent
            )
            counting.kept(
                view,
                "corrected",
                setup.corrected,
                st.toggle,
                "Correct for multiple comparisons",
                help="Without this, about one pair in 20 gets a letter by chance, at 95%.",
            )
    return only


def _choose_filter(view: View) -> Filter:
    titles = {column.position: column.title for column in comparisons.category_columns(view)}
    key = f"table-filter-{view.dataset_id}"
    positions = st.multiselect("Filter by", titles, None, titles.__getitem__, key, width=340)
    return {
        position: st.multiselect(
            literal.markdown(titles[position]),
            explorer.values(view, position),
            format_func=lambda value: value or "(blank)",
            key=f"{key}-{position}",
            placeholder="Any",
            width=340,
        )
        for position in positions
    }


def _combine(view: View) -> None:
    setup, headings = view.setup, view.dataset.headings
    label = "Show values with a base under 30 as one"
    counting.kept(view, "small_as_one", setup.small_as_one, st.toggle, label)

    def keep(*combined: tuple[int, tuple[str, ...]]) -> None:
        setups.change(view.dataset_id, combined=combined)

    for number, (position, values) in enumerate(setup.combined):
        st.button(
            literal.markdown(f"{headings[position].label}: {' + '.join(values)}"),
            f"part-{number}",
            "Take these apart again",
            keep,
            setup.combined[:number] + setup.combined[number + 1 :],
            icon=":material/close:",
        )
    titles = {position: headings[position].title for position in crosstabs.chosen_groups(view)}
    if (
        position := st.selectbox("Or choose values of", titles, 0, titles.__getitem__, width=340)
    ) is None:
        return
    used = {value for column, values in setup.combined if column == position for value in values}
    table = comparisons.by_category(view, position)
    free = [value for n, value in enumerate(table.labels) if value not in used and n != table.blank]
    chosen = st.multiselect("Values", free, key=f"values-{position}-{len(used)}", width=340)
    added = (position, tuple(value for value in free if value in chosen))
    st.button("Show as one", on_click=keep, args=(*setup.combined, added), disabled=len(chosen) < 2)


def _offer_workbook(view: View, only: Filter, pooled: bool) -> None:
    def workbook() -> bytes:
        sink, now = io.BytesIO(), as_in_app(views.get(view.id))  # with any edit from another tab
        each = [question.with_lines() for question in views.questions(now)]
        if not pooled and now.setup.pooled:
            each = [column.with_lines(pooled=False) for view in each for column in view.columns]
        tables.write_tables(sink, [crosstabs.crosstab(question, only) for question in each])
        return sink.getvalue()

    download.button(
        "Download the workbook",
        "download-tables",
        f"{PurePath(view.dataset.name).stem[:80]}-tables.xlsx",
        workbook,
        help="A sheet like this table for each question of the file.",
        type="primary",
    )
