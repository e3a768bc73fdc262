"""Review: correct answers, have Pith learn from them, and check the coding."""

from functools import partial

import numpy as np
import streamlit as st

from pith.engine.codebook import edits as e
from pith.engine.errors import InputError
from pith.jobs import queue
from pith.pages.review import accuracy, desk
from pith.pages.review.desk import Desk
from pith.pages.shell import context, navigation, style, tab
from pith.pages.widgets import literal
from pith.workspace.coding import codebooks, views
from pith.workspace.coding.views import View
from pith.workspace.data import setups
from pith.workspace.review import checks, reviews

TEACH, BY_TOPIC, CHECK = "Teach Pith", "By topic", "Check the coding"
SCREEN, TOPIC_SCREEN = 10, 20  # answers
MOST_REFUSALS = 3  # on show
BATCH = 20  # reviews, after which Pith learns


def main() -> None:
    st.title("Review")
    here = desk.this()
    view = context.current_view()
    # A screen needs the tones of its own answers only.
    here.has_sentiment, view = view.has_sentiment, view.set_up(sentiment=setups.OFF)
    with st.container(horizontal=True, vertical_alignment="center"):
        section = st.segmented_control(
            "Section",
            [TEACH, BY_TOPIC, CHECK],
            default=TEACH,
            required=True,
            key="task",
            bind="query-params",
            label_visibility="collapsed",
        )
        column = 0
        if section == BY_TOPIC:
            column = context.current_topic(view, label_visibility="collapsed", width=320)
        is_asked = _learn_button(view)
    with st.container(key="review-notices", gap="xsmall"):  # always there, so the cards stay put
        if is_asked or (here.wants_next and section != CHECK and _waiting(view) >= BATCH):
            view = _learn(here, view)
        _notices(here, view, section)
    if section == CHECK:
        _check(here, view)
    elif section == BY_TOPIC:
        _by_topic(here, view, column)
    else:
        _teach(here, view)
    if view.id not in (warm := tab.this().forms.setdefault("warm", set())):
        warm.add(view.id)
        reviews.warm_up(view)


def _waiting(view: View) -> int:
    return reviews.not_yet_learned(view.codebook.edits)


def _learn_button(view: View) -> bool:
    return st.button(
        "Learn now",
        "learn-now",
        icon=":material/school:",
        shortcut="L",
        disabled=not _waiting(view),
        help=f"Pith learns by itself after every {BATCH} reviews, and recodes the other answers. "
        "Your own codes and keywords stay. Undo takes it back.",
    )


def _learn(here: Desk, view: View) -> View:
    try:
        if not reviews.takes_a_job(view):
            with st.spinner("Learning from your reviews"), here.lock:
                if _waiting(view := views.get(view.id)):
                    here.learn(view)
        elif not any(job.is_active for job in queue.learning_jobs(view.run_id)):
            queue.start_learning(view)
    except InputError as error:
        here.refusals.append(str(error))
    return views.get(view.id)


def _notices(here: Desk, view: View, section: str) -> None:
    if refusals := here.refusals:
        with style.revealed("refusal-of-step", len(refusals)):
            for refusal in dict.fromkeys(refusals[-MOST_REFUSALS:]):
                literal.error(refusal)
            st.button("Close", "close-refusals", on_click=refusals.clear, type="tertiary")
    job = next(iter(queue.learning_jobs(view.run_id)), None)
    if job and job.is_active:
        _follow(job.id)
    elif job and job.error and _waiting(view):
        literal.error(f"Pith could not learn. {job.error}")
    elif section != CHECK and (said := codebooks.latest_learning(view.codebook)):
        literal.caption(f"{said}.")


@st.fragment(run_every=1)
def _follow(job_id: int) -> None:
    if not ((job := queue.get(job_id)) and job.is_active):
        st.rerun()
    st.progress(min(job.fraction, 1.0), "Learning in the background. You can go on reviewing.")


def _show(here: Desk, view: View, screen: desk.Screen, topic: int | None = None) -> None:
    waiting, reviewed = _waiting(view), reviews.reviewed_texts(view)
    status = f"{literal.counted(reviewed, 'answer')} reviewed"
    status += (
        f" · Pith learns after {f'{BATCH - waiting} more' if waiting < BATCH else 'this screen'}"
    )
    learns = waiting + len(screen.rows) >= BATCH and not reviews.takes_a_job(view)
    desk.show(here, view, screen, topic, status=status, done=waiting, goal=BATCH, learnsNext=learns)


def _teach(here: Desk, view: View) -> None:
    with st.container(), st.spinner("Choosing the answers"):
        screen = here.screen(view, view.id, partial(reviews.next_rows, view, SCREEN))
        if len(screen.rows):
            st.caption(
                "Pith shows the answers that it would learn most from. Are their codes right?"
            )
        else:
            st.success("No answer is left to review here.")
    _show(here, view, screen)


def _by_topic(here: Desk, view: View, column: int) -> None:
    if column >= len(view.coding.topics):  # another tab has just merged or hidden one
        st.rerun()
    topic = view.coding.topics[column]
    with st.container(), st.spinner("Choosing the answers"):
        choose = partial(reviews.topic_rows, view, column, TOPIC_SCREEN)
        screen = here.screen(view, (view.id, topic.id), choose)
        if (count := len(screen.rows)) > 1:
            literal.heading(f"Are these {count} all about “{topic.name}”?")
        elif count:
            literal.heading(f"Is this about “{topic.name}”?")
        else:
            st.success("Every answer under this topic has been reviewed.")
    _show(here, view, screen, topic.id)


def _check(here: Desk, view: View) -> None:
    due, size = checks.under_way(view)

    def next_due(passed: list[int]) -> np.ndarray:
        return np.asarray(due[~np.isin(due, passed)][:SCREEN])

    task = (view.id, CHECK, sum(isinstance(edit, e.Draw) for edit in view.codebook.edits))
    # The last answer of a check may still be corrected, until its screen is confirmed.
    is_on_show = here.task == task and here.screens and not here.wants_next
    if not len(due) and not is_on_show:
        here.task = None
        accuracy.result(view, _by_topic_link)
        accuracy.start(view)
        return
    with st.container(), st.spinner("Choosing the answers"):
        screen = here.screen(view, task, next_due, blind=True)
        st.caption(
            "These were drawn at random, and Pith's codes are hidden. Give each its topics"
            + ", and each of those its sentiment if you want that measured too" * here.has_sentiment
            + "."
        )
    status = f"{size - len(due):,} of {size:,} checked"
    desk.show(here, view, screen, None, status=status, done=size - len(due), goal=size)
    if size > len(due) and st.toggle("Show the result so far"):
        accuracy.result(view, _by_topic_link)


def _by_topic_link(view: View, topic_id: int) -> None:
    navigation.go("review", **context.address(view), task=BY_TOPIC, topic=topic_id)


if __name__ == "__main__":
    main()
