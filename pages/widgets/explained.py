"""One text with its code, and the words and parts that earned each topic."""

from collections.abc import Callable
from html import escape
from itertools import pairwise

import streamlit as st

from pith.charts import shapes
from pith.charts.shapes import tint, topic_colour
from pith.engine.coding.mentions import Mention
from pith.engine.coding.predictions import Status
from pith.engine.errors import InputError
from pith.engine.topics.explanation import Explanation
from pith.jobs import resident
from pith.pages.widgets import bars, charts, literal
from pith.workspace.analysis import explorer
from pith.workspace.coding.views import View

MOST_WORDS = 8
LONGEST_SENTENCE = 2000


@st.fragment
def try_a_sentence(view: View) -> None:
    resident.warm_up(view.run_id)
    sentence = st.text_input(
        "Try a sentence",
        placeholder="Try a sentence: type any answer to see its topics, and why",
        max_chars=LONGEST_SENTENCE,
        label_visibility="collapsed",
        icon=":material/edit:",
    )
    if sentence.strip():
        _panel(view, lambda: explorer.explain_text(view, sentence), "sentence")


def row(view: View, number: int) -> None:
    title = f"Row {number + 1:,} · " + "Model-labelled · " * bool(view.coding.by_model[number])
    _panel(view, lambda: explorer.explain_row(view, number), "row", title)


def _panel(view: View, explain: Callable[[], Explanation], key: str, title: str = "") -> None:
    with st.container(border=True, key=f"explained-{key}"):
        try:
            with st.spinner("Loading the model"):
                found = explain()
        except InputError as error:  # a fragment runs outside the app's own handler
            literal.error(error)
            return
        literal.caption(title + _verdict(view, found))
        topics = view.coding.topics
        looks = [topic.name for topic in topics], [topic_colour(topic.id) for topic in topics]
        marked_text(found.text, found.words, found.parts, *looks)
        if found.weights:
            code, reasons = st.columns([2, 3], gap="medium")
            with code:
                _code(view, found, key)
            reasons.html("".join(_reason(view, found, column) for column in found.weights))


def _verdict(view: View, found: Explanation) -> str:
    if not found.weights:
        return "Blank, so no topic." if found.status == Status.BLANK else "A non-answer: no topic."
    names = [
        view.coding.topics[k].name + (f" ({found.tones[k]})" if k in found.tones else "")
        for k in found.weights
        if k in found.counted
    ]
    guess = f"No topic fits well; the best guess is {view.coding.topics[found.main].name}"
    verdict = f"Counts under {' | '.join(names)}" if names else guess
    return f"{verdict} · confidence {found.confidence:.2f}"


def marked_text(
    text: str, words: list[Mention], parts: list[Mention], names: list[str], colours: list[str]
) -> None:
    """A text, with each word tinted by its pull, and each part that earned a topic underlined."""
    edges = sorted({0, len(text), *(edge for mark in (*parts, *words) for edge in mark[:2])})
    pieces = []
    for start, end in pairwise(edges):
        piece = escape(text[start:end])
        if word := _covering(words, start):
            shade = tint(colours[word.column], 0.12 + 0.43 * word.strength)
            name = escape(names[word.column])
            piece = f'<mark style="background:{shade}" title="{name}">{piece}</mark>'
        if part := _covering(parts, start):
            line = f"border-color:{colours[part.column]}"
            piece = f'<span class="pith-part" style="{line}">{piece}</span>'
        pieces.append(piece)
    st.html(f'<p class="pith-explained" dir="auto">{"".join(pieces)}</p>')


def reason_line(name: str, colour: str, reason: str) -> str:
    return (
        f'<p class="pith-reason">{literal.dot(colour)}<b>{escape(name)}</b>: {escape(reason)}</p>'
    )


def _covering(marks: list[Mention], place: int) -> Mention | None:
    return next((mark for mark in marks if mark.start <= place < mark.end), None)


def _code(view: View, found: Explanation, key: str) -> None:
    topics, weights = [view.coding.topics[k] for k in found.weights], list(found.weights.values())
    listed = [
        bars.Bar(topic.name, float(weight), topic_colour(topic.id), f"{weight:.1%}")
        for topic, weight in zip(topics, weights, strict=True)
    ]
    bars.show(listed, f"code-{key}")
    names = [topic.name for topic in topics]
    data = {"topic": [topic.id for topic in topics], "name": names, "weight": weights}
    charts.footer("The answer's weight on each topic.", f"code-of-{key}", data)


def _reason(view: View, found: Explanation, column: int) -> str:
    pulling = sorted((m for m in found.words if m.column == column), key=lambda m: -m.strength)
    words = list(dict.fromkeys(found.text[m.start : m.end].lower() for m in pulling))[:MOST_WORDS]
    parts = [found.text[m.start : m.end] for m in found.parts if m.column == column]
    reasons = [f"earned by “{shapes.shortened(part, 90)}”" for part in parts]
    reasons += [f"pulled by {', '.join(words)}"] * bool(words)
    if not reasons and column != found.main and column not in found.counted:
        return ""
    said = "; ".join(reasons) or "no single word stands out"
    topic = view.coding.topics[column]
    return reason_line(topic.name, topic_colour(topic.id), said)
