"""Paste a whole frame onto a run, and say what becomes of each topic that it has."""

from zlib import crc32

import streamlit as st

from pith.engine.codebook import edits as e
from pith.engine.errors import InputError
from pith.engine.training import categories
from pith.engine.training.recipe import Category
from pith.jobs import learning
from pith.pages.review import teaching
from pith.pages.widgets import actions, literal
from pith.pages.widgets.files import choices
from pith.workspace.coding import codebooks, frames, views
from pith.workspace.coding.views import View

DELETE, KEEP = -1, -2  # in place of a topic of the frame


@st.dialog("Paste a frame", width="large")
def dialog(view: View) -> None:
    teaching.warm_up(view)
    typed, mapping = st.columns([2, 3], gap="large")
    with typed:
        text = st.text_area(
            "Your frame", placeholder=choices.FRAME, height=220, help=choices.FRAME_FORMAT
        )
        about = st.empty()
        about.caption(choices.FRAME_FORMAT)
    with mapping:
        if not text.strip():
            st.button("See how the topics map to it", type="primary")
            return
        try:
            frame = categories.from_lines(text)
            codebooks.check_topic_count(len(frame))
            with st.spinner("Matching the topics"):
                suggested = frames.suggested(view, frame)
        except InputError as error:
            literal.error(error)
            return
        with about:
            _as_read(frame)
        outcome = st.container(gap="xsmall")
        with st.container(height=330, border=False, gap="xxsmall"):
            mapped = _choose(view, frame, suggested, f"paste-{crc32(text.encode())}")
        with outcome:
            _apply(view, frame, mapped)


def _choose(
    view: View, frame: tuple[Category, ...], suggested: frames.Mapped, key: str
) -> frames.Mapped:
    options = {DELETE: "(delete it)", KEEP: "(keep it as it is)"}
    options |= {place: listed.name for place, listed in enumerate(frame)}
    coding, same, mapped = view.coding, frames.namesakes(view, frame), dict[int, int | None]()
    for column in (k for k in coding.ranking if coding.topics[k].id in suggested):
        topic, place = coding.topics[column], suggested[coding.topics[column].id]
        old, new = st.columns(2, vertical_alignment="center")
        with old:
            literal.question(f"{topic.name} ({coding.sizes[column]:,}) →")
        chosen = new.selectbox(
            literal.markdown(f"“{topic.name}” becomes"),
            options,
            list(options).index(DELETE if place is None else place),
            options.__getitem__,
            f"{key}-{topic.id}",
            disabled=topic.id in same,
            label_visibility="collapsed",
        )
        if chosen != KEEP:
            mapped[topic.id] = None if chosen == DELETE else chosen
    return mapped


def _apply(view: View, frame: tuple[Category, ...], mapped: frames.Mapped) -> None:
    edits = frames.edits(view, frame, mapped)
    new = [edit.name for edit in edits if isinstance(edit, e.Create) and edit.is_named]
    try:
        more = int(view.after(*edits).uncoded.sum() - view.coding.uncoded.sum())
    except InputError as error:
        literal.error(error)
        return
    is_asked = st.button("Use this frame", type="primary")
    if more > 0:
        st.warning(f"{literal.counted(more, 'answer')} would lose their only topic.")
    if new:
        literal.caption(f"New, and to be looked for by their names: {' · '.join(new)}")

    def use() -> str:
        actions.save(view, *edits)
        if new:
            learning.start(views.get(view.id))
        return "Your frame is in place"

    if is_asked:
        actions.finish(use)


def _as_read(frame: tuple[Category, ...]) -> None:
    nets: dict[str, list[str]] = {}
    for listed in frame:
        nets.setdefault(listed.net, []).append(listed.name)
    rows = ([" · ".join(names), net or "No net"] for net, names in nets.items())
    literal.table([f"Read as {literal.counted(len(frame), 'topic')}", "Net"], rows)
