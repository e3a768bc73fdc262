"""Codebook: correct the topics, review doubtful rows, and keep the result."""

from collections.abc import Callable

import numpy as np
import streamlit as st

from pith.charts.shapes import topic_colour
from pith.engine.codebook import edits as e
from pith.engine.codebook import suggestions
from pith.engine.coding.predictions import Status
from pith.jobs import resident
from pith.pages.shell import context, tab
from pith.pages.widgets import actions, behind, editing, literal
from pith.workspace.coding import codebooks
from pith.workspace.coding.views import View

SUGGESTED_MERGES = 5


def main() -> None:
    st.title("Codebook")
    view = context.current_view(shares=True)
    resident.warm_up(view.run_id)
    coding, steps = view.coding, codebooks.history(view.run_id)
    sections: dict[str, Callable[[View], None]] = {
        "Topics": _topics,
        "Uncertain": _uncertain,
        "Add a topic": editing.new_topic,
        "Suggestions": _suggestions,
        "History": _history,
        "Save or delete": _keep,
    }
    with st.container(horizontal=True, vertical_alignment="center"):
        chosen = st.segmented_control(
            "Section",
            list(sections),
            default="Topics",
            required=True,
            key="section",
            on_change=lambda: tab.this().seen.clear(),
            bind="query-params",
            label_visibility="collapsed",
        )
        st.space("medium")
        actions.undo_button(view, "undo")
        actions.redo_button(view, "redo", disabled=not any(step.undone for step in steps))
    uncertain = coding.count(Status.UNCERTAIN)
    facts = (
        literal.counted(len(coding.topics), "topic"),
        f"{uncertain:,} of {literal.counted(coding.answers, 'answer')} uncertain",
        literal.counted(len(view.codebook.edits), "edit"),
    )
    st.caption(" · ".join(facts))
    sections[chosen](view)


def _topics(view: View) -> None:
    # A new table after every change, also a refused one, or it would keep showing that.
    turn = st.session_state.setdefault("table-changes", 0)
    coding, key = view.coding, f"topics-{view.id}-{view.revision}-{turn}"
    with st.container(horizontal=True, vertical_alignment="bottom"):
        editing.topic_actions(view, context.current_topic(view, width=380), undo=False)
    shown = [coding.topics[column] for column in coding.ranking]

    def changed() -> str:
        st.session_state["table-changes"] += 1
        edits: list[e.Edit] = []
        for place, cells in st.session_state[key]["edited_rows"].items():
            for column, value in cells.items():
                topic, text = shown[int(place)].id, value or ""
                kinds = {"Name": e.Rename(topic, text), "Description": e.Describe(topic, text)}
                edits.append(kinds.get(column) or e.Group((topic,), text))  # type: ignore[arg-type]
        return actions.save(view, *edits)

    st.data_editor(
        {
            "Id": [topic.id for topic in shown],
            "Name": [topic.name for topic in shown],
            "Texts": coding.sizes[coding.ranking],
            "Share": coding.shares[coding.ranking] * 100,
            "Stability": view.stability[coding.ranking],
            "Broader theme": [topic.net for topic in shown],
            "Description": [topic.description for topic in shown],
        },
        key=key,
        on_change=actions.attempt,
        args=(changed,),
        hide_index=True,
        placeholder="",
        height="content" if len(shown) < 17 else 600,
        disabled=["Id", "Texts", "Share", "Stability"],
        column_config={
            "Id": st.column_config.NumberColumn(width=45),
            "Name": st.column_config.TextColumn(width=250),
            "Texts": st.column_config.NumberColumn(format="localized", width=65),
            "Share": st.column_config.NumberColumn(format="%.1f%%", width=65),
            "Stability": st.column_config.ProgressColumn(
                format="%.2f",
                min_value=0,
                max_value=1,
                width=130,
                color="gray",
                help="How well the topic recurs when a resample of the texts is grouped afresh "
                "(mean Jaccard overlap). Below 0.45, consider a merge or a split. It is no "
                "measure of accuracy: for that, check the coding under Review.",
            ),
            "Broader theme": st.column_config.TextColumn(width=170),
            "Description": st.column_config.TextColumn(width=300),
        },
    )
    st.caption("Double-click a name, a theme or a description to change it.")
    if coding.hidden:
        st.subheader("Hidden topics")
    for topic in coding.hidden:
        with st.container(horizontal=True, vertical_alignment="center"):
            actions.button("Bring back", f"show-{topic.id}", view, e.Hide(topic.id, hidden=False))
            literal.chips([topic.name], [topic_colour(topic.id)])


def _uncertain(view: View) -> None:
    coding = view.coding
    slider = f"cutoff-{view.run_id}-{coding.cutoff}"

    def use_it() -> str:
        return actions.save(view, e.Cutoff(st.session_state[slider]))

    setting, outcome = st.columns([1, 1], gap="large", vertical_alignment="bottom")
    value = setting.slider(
        "A text is uncertain below this confidence",
        0.0,
        1.0,
        coding.cutoff,
        0.01,
        key=slider,
        help="Confidence is the model's chance that a text counts under a topic. A lower cut-off "
        "also gives more texts a further topic."
        if view.run.info.gives_chances or view.predictions.learned
        else "Confidence is the cosine between a text's meaning and the centre of its topic.",
    )
    if value != coding.cutoff:
        with outcome, st.container(horizontal=True, vertical_alignment="center"):
            actions.action_button("Use this cut-off", "cutoff", use_it, type="primary")
            doubted = view.after(e.Cutoff(value)).count(Status.UNCERTAIN)
            st.caption(f"{literal.counted(doubted, 'text')} would be uncertain.")
    rows = suggestions.for_review(coding)
    if not len(rows):
        st.success("No text is waiting for review.")
        return
    st.subheader("To review")
    st.caption("They count in the base, under no topic. The nearest misses come first.")
    ticked = behind.table(view, rows, "review", ticks=True)
    editing.row_actions(view, ticked, "review")
    st.subheader("Possible new topics")
    editing.from_uncertain(view)


def _suggestions(view: View) -> None:
    coding = view.coding
    st.subheader("Topics that look alike")
    pairs = suggestions.alike_pairs(coding, SUGGESTED_MERGES, view.codebook.edits)
    if not pairs:
        st.caption("No two topics are close enough in meaning to suggest a merge.")
    for *columns, likeness in pairs:
        larger, smaller = (coding.topics[column] for column in columns)
        with st.container(border=True):
            *sides, action = st.columns([3, 3, 1], vertical_alignment="center")
            for side, column in zip(sides, columns, strict=True):
                topic = coding.topics[column]
                with side, st.container(gap="xxsmall"):
                    literal.chips(
                        [f"{topic.name} ({coding.sizes[column]:,})"], [topic_colour(topic.id)]
                    )
                    literal.caption(", ".join(w.text for w in view.words()[column][:6] if w.weight))
            with action:
                actions.button(
                    "Merge",
                    f"merge-{larger.id}-{smaller.id}",
                    view,
                    e.Merge(larger.id, (smaller.id,), larger.name),
                    icon=":material/merge:",
                    help=f"The cosine of their centres is {likeness:.2f}. The left name stays.",
                )
    st.subheader("Learn from my corrections")
    editing.from_corrections(view)


def _history(view: View) -> None:
    steps = codebooks.history(view.run_id)[::-1]
    if not steps:
        st.info("No edits yet. Each rename, merge or move will be listed here, and can be undone.")
        return
    st.dataframe(
        {
            "No.": np.arange(len(steps), 0, -1),
            "When": [f"{step.made:%Y-%m-%d %H:%M}" for step in steps],
            "Edit": [step.summary + (" (undone)" if step.undone else "") for step in steps],
        },
        hide_index=True,
        column_config={
            "No.": st.column_config.NumberColumn(width=45),
            "When": st.column_config.TextColumn(width=130),
            "Edit": st.column_config.TextColumn(width=860),
        },
    )


def _keep(view: View) -> None:
    st.subheader("Take it to another machine")
    st.write(
        "One file with the model and your edits, to import under **Next wave**. It holds none of "
        "your rows, but it does hold their vocabulary and the topics' names."
    )
    context.codebook_button(view.record, primary=True)
    st.subheader("Delete")
    context.delete_run_button(view.record)


if __name__ == "__main__":
    main()
