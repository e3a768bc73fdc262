"""Review: code the answers that have no topic, correct the others, and check the coding."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import streamlit as st

from pith.engine.codebook import edits as e
from pith.engine.review.choosing import distinct
from pith.jobs import learning
from pith.pages.review import accuracy, cards, desk, filters, found, teaching
from pith.pages.review.desk import Desk
from pith.pages.review.filters import Filter
from pith.pages.shell import context, navigation, style, tab
from pith.pages.widgets import actions, explained, literal
from pith.workspace.coding import proposals
from pith.workspace.coding.views import View
from pith.workspace.data import setups
from pith.workspace.review import checks, reviews

QUEUE, DOUBTFUL, ALL, CHECK = SECTIONS = ("No topic", "Doubtful", "All", "Check")
SCREEN, LONG_SCREEN = 10, 20  # cards
MOST_REFUSALS = 3  # on show


def main() -> None:
    header = st.container(horizontal=True, vertical_alignment="center", gap="medium")
    header.title("Review", width="content")
    here, toned = desk.this(), context.current_view()
    # A screen needs the tones of its own answers only.
    here.has_sentiment, view = toned.has_sentiment, toned.set_up(sentiment=setups.OFF)
    # The first is the one to open.
    sections = (DOUBTFUL, QUEUE, ALL, CHECK) if len(view.coding.disputed) else SECTIONS
    with header:
        section = st.segmented_control(
            "Show",
            SECTIONS,
            required=True,
            key=navigation.section("show", sections),
            label_visibility="collapsed",
        )
        teaching.button(view)
    with st.container(key="review-notices", gap="xsmall"):  # always there, so the cards stay put
        _refusals(here)
    if section == CHECK:
        _check(here, view)
    else:
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
            only = filters.choose(toned, _leave_the_queue)
        {DOUBTFUL: _doubtful, ALL: _all}.get(section or QUEUE, _queue)(here, view, toned, only)
    teaching.follow(view)
    if (row := here.asked_why) is not None:
        here.asked_why = None
        _why(toned, row)
    teaching.warm_up(view)


def _leave_the_queue() -> None:
    """Whoever searches or filters means all the answers."""
    if st.session_state.get(navigation.section_key("show")) == QUEUE:
        _switch_to(ALL)


def _switch_to(section: str) -> None:
    st.session_state[navigation.section_key("show")] = section


def _refusals(here: Desk) -> None:
    if refusals := here.refusals:
        with style.revealed("refusal-of-step", len(refusals)):
            for refusal in dict.fromkeys(refusals[-MOST_REFUSALS:]):
                literal.error(refusal)
            st.button("Close", "close-refusals", on_click=refusals.clear, type="tertiary")


def _task(view: View, section: str, only: Filter) -> tuple[object, ...]:
    """Each visit starts afresh, since the topics may have changed in between."""
    columns = [column.position for column in only.columns]
    return view.id, tab.this().arrivals, section, only.said, only.order, *columns


def _show(
    here: Desk, view: View, screen: desk.Screen, only: Filter, topic: int | None = None
) -> None:
    """Learning starts once the screen is there, since both need the coder."""
    if here.changes and learning.is_due(view):
        learning.start(view)
    coding, left = view.coding, int(view.coding.uncoded.sum())
    status = f"{coding.answers - left:,} of {literal.counted(coding.answers, 'answer')} coded"
    standing = {
        "status": status + f" · {left:,} left" * bool(left),
        "news": teaching.news(view),
        "done": coding.answers - left,
        "goal": coding.answers,
        "offersRest": screen.is_queue and bool(left) and not only.said,
    }
    cards.show(here, view, screen, topic, found.beside(view, only), **standing)


def _queue(here: Desk, view: View, toned: View, only: Filter) -> None:
    rows = np.flatnonzero(view.coding.uncoded & only.kept)
    with st.container(), st.spinner("Grouping the answers"):
        choose = partial(reviews.queued_groups, view, SCREEN, only.kept)
        name = partial(proposals.names_for, view)
        screen = here.screen(view, _task(view, QUEUE, only), choose, propose=name)
        if only.said:
            found.summary(here, toned, only, rows, f"without a topic; {only.said}")
        elif not screen.groups:
            _finished(view, len(rows))
    _show(here, view, screen, only)


def _finished(view: View, left: int) -> None:
    if left:
        st.info("The answers that are left were drawn for the check. Code them there.")
        return
    st.success("Every answer has a topic.")
    with st.container(horizontal=True, vertical_alignment="center"):
        if not checks.measured(view):
            st.button("Check the coding", on_click=_switch_to, args=(CHECK,))
        navigation.link("results", "See the results", **context.address(view))


def _doubtful(here: Desk, view: View, toned: View, only: Filter) -> None:
    topic = None if only.topic is None else view.coding.topics[only.topic]
    choose: Callable[[list[int]], np.ndarray] = partial(
        reviews.next_rows, view, SCREEN, kept=only.kept
    )
    if only.topic is not None:
        choose = partial(reviews.topic_rows, view, only.topic, LONG_SCREEN, kept=only.kept)
    with st.container(gap="xsmall"), st.spinner("Choosing the answers"):
        screen = here.screen(view, _task(view, DOUBTFUL, only), choose, marks=True)
        if only.said:
            found.summary(here, toned, only, np.flatnonzero(only.kept), only.said)
        if not screen.groups:
            st.success("No answer is left to review here.")
        elif topic:
            these = f"Are these {len(screen.groups)} all" if screen.groups[1:] else "Is this"
            literal.heading(f"{these} about “{topic.name}”?")
        elif disputed := int(only.kept[view.coding.disputed].sum()):
            some = literal.counted(disputed, "model-labelled answer")
            literal.caption(f"First come the {some} that Pith would code otherwise.")
    _show(here, view, screen, only, topic.id if topic else None)


def _all(here: Desk, view: View, toned: View, only: Filter) -> None:
    rows, hashes = found.ordered(view, only), view.predictions.hashes

    def following(passed: Sequence[int]) -> np.ndarray:
        return distinct(hashes, rows[~np.isin(hashes[rows], hashes[list(passed)])])[0][:LONG_SCREEN]

    with st.container(gap="xsmall"):
        screen = here.screen(view, _task(view, ALL, only), following, claims=False)
        found.summary(here, toned, only, rows, only.said)
        if not len(rows):
            st.info("No answer matches. Loosen a filter, or search by meaning, under More.")
        elif not screen.groups:
            st.info("That was the last of them.")
    _show(here, view, screen, only)


@st.dialog("Why these topics", width="large")
def _why(view: View, row: int) -> None:
    explained.row(view, row)
    texts = proposals.hashes(view, np.array([row]))
    with st.container(horizontal=True):
        for column in view.coding.members[[row]].indices:
            topic = view.coding.topics[column]
            is_pinned = texts[0] in topic.pinned
            label = f"{'Unpin from' if is_pinned else 'Pin as a quote for'} “{topic.name}”"
            if st.button(literal.markdown(label), f"pin-{topic.id}"):
                actions.finish(partial(actions.save, view, e.Pin(topic.id, texts, not is_pinned)))


def _check(here: Desk, view: View) -> None:
    due, size = checks.under_way(view)

    def next_due(passed: list[int]) -> np.ndarray:
        return np.asarray(due[~np.isin(due, passed)][:SCREEN])

    task = (view.id, CHECK, sum(isinstance(edit, e.Draw) for edit in view.codebook.edits))
    # The last answer of a check may still be corrected, until its screen is confirmed.
    is_on_show = here.task == task and here.screens and not here.wants_next
    if not len(due) and not is_on_show:
        here.task = None
        accuracy.result(view, _work_on)
        accuracy.start(view)
        return
    with st.container(), st.spinner("Choosing the answers"):
        screen = here.screen(view, task, next_due, blind=True)
    news = "These were drawn at random, and Pith's codes are hidden. Give each its topics"
    news += ", and their sentiment if you want that measured too" * here.has_sentiment
    status, done = f"{size - len(due):,} of {size:,} checked", size - len(due)
    cards.show(here, view, screen, None, {}, status=status, news=f"{news}.", done=done, goal=size)
    if done and st.toggle("Show the result so far"):
        accuracy.result(view, _work_on)


def _work_on(view: View, topic_id: int) -> None:
    navigation.go("review", **context.address(view), show=DOUBTFUL, topic=topic_id)


if __name__ == "__main__":
    main()
