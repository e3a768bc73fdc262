"""One topic: its size, its texts, its words and its neighbours."""

import numpy as np
import streamlit as st

from pith.charts.shapes import TONE_COLOURS, topic_colour
from pith.engine.sentiment import Tone
from pith.engine.topics import examples, themes
from pith.pages.shell import context, navigation, style
from pith.pages.widgets import behind, charts, editing, literal, tones
from pith.workspace.analysis import explorer
from pith.workspace.coding.views import View

QUOTES, RELATED = 5, 5
TYPICAL, RANDOM, BORDERLINE = "Typical", "Random", "Borderline"
_KINDS = {
    TYPICAL: "The texts that fit best.",
    RANDOM: "Drawn by chance: the fairest check of a topic.",
    BORDERLINE: "The texts that only just count.",
}
_TONES = {"Positive": Tone.POSITIVE, "Negative": Tone.NEGATIVE}
# The power of p(topic | word) in a word's weight; None is what exports and names use.
_DISTINCTIVENESS = {
    "Most common": 0.0,
    "Common": 0.35,
    "Balanced": None,
    "Distinctive": 1.5,
    "Most distinctive": 4.0,
}
_STABILITY = (
    (0.7, "Stable: it comes back when the texts are grouped afresh"),
    (0.45, "Fairly stable: its core comes back when the texts are grouped afresh"),
    (0.0, "Unstable: grouped afresh, its texts split up or join others"),
)


def open_topic(topic_id: int) -> None:
    navigation.set_in_url("topic", topic_id)
    st.session_state["clicked-topic"] = topic_id


def topic_detail(view: View, column: int) -> None:
    with st.container(border=True, key="topic-detail"):
        with style.revealed("topic", st.session_state.pop("clicked-topic", None), gap="xsmall"):
            _about(view, column)
            tones.of_topic(view, column)
            stability = st.empty()
            stability.caption("Checking how stable it is…")
        editing.topic_actions(view, column)
        _quotes(view, column)
    with st.container(border=True):
        _words(view, column)
    if related := themes.related_topics(view.coding, column, RELATED):
        with st.container(border=True, gap=None):
            _related(view, column, related)
    stability.caption(  # last, since it takes a moment the first time
        _in_plain_words(float(view.stability[column])),
        help="Samples of the texts are grouped afresh several times. The figure is this topic's "
        "mean overlap (Jaccard index) with the group most like it.",
    )


def _in_plain_words(stability: float) -> str:
    if np.isnan(stability):
        return "Too few texts to tell how stable this topic is."
    verdict = next(words for least, words in _STABILITY if stability >= least)
    return f"{verdict} (overlap {stability:.0%}). That does not say that its texts are coded right."


def _about(view: View, column: int) -> None:
    coding, topic = view.coding, view.coding.topics[column]
    literal.heading(topic.name, topic_colour(topic.id))
    facts = [
        f"Topic {topic.id}",
        literal.counted(int(coding.sizes[column]), "text"),
        f"{coding.shares[column]:.1%} of {literal.counted(coding.base, coding.basis.noun)}",
        topic.net and f"under {topic.net}",
    ]
    literal.caption(" · ".join(filter(None, facts)))
    if topic.description:
        st.text(topic.description)
    keywords = {"Always": topic.always, "Never": topic.never}
    if said := [f"{kind}: {', '.join(words)}" for kind, words in keywords.items() if words]:
        literal.caption(" · ".join(said))


@st.fragment
def _quotes(view: View, column: int) -> None:
    topic, size = view.coding.topics[column], int(view.coding.sizes[column])
    if not size:
        st.info("No text of this file counts under this topic. Move some to it on the Texts page.")
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        kind = st.segmented_control(
            "Examples",
            [*_KINDS, *_TONES] if view.has_sentiment else list(_KINDS),
            default=TYPICAL,
            required=True,
            key=f"quote-kind-{view.has_sentiment}",
            label_visibility="collapsed",
        )
        if kind == RANDOM and st.button("Draw again", icon=":material/casino:", type="tertiary"):
            st.session_state["draws"] = st.session_state.get("draws", 0) + 1
        st.space("stretch")
        label = f"All {size:,} texts" if size > 1 else "The text"
        navigation.link("texts", label, **context.address(view), topic=topic.id)
    if tone := _TONES.get(kind):
        rows = examples.telling_rows(view.predictions, view.coding, column, QUOTES, tone, view.lean)
        literal.quotes(view.readable(rows), TONE_COLOURS[tone])
        st.caption(f"{'Telling' if len(rows) else 'There are no'} {tone.label} mentions.")
        return
    rows = _example_rows(view, column, kind)
    literal.quotes(view.readable(rows), topic_colour(topic.id))
    pinned = kind == TYPICAL and len(examples.pinned_rows(view.predictions, view.coding, column))
    said = "Your pinned quotes, then the texts that fit best." if pinned else _KINDS[kind]
    st.caption(said if len(rows) else "No other text differs from those under the other tabs.")


def _example_rows(view: View, column: int, kind: str) -> np.ndarray:
    """No text shows under two kinds."""
    topic = view.predictions, view.coding, column
    count = max(QUOTES, len(view.coding.topics[column].pinned))
    typical = examples.typical_rows(*topic, count)
    if kind == TYPICAL:
        return typical
    borderline = examples.borderline_rows(*topic, QUOTES, typical)
    if kind == BORDERLINE:
        return borderline
    shown = np.concatenate([typical, borderline])
    return examples.random_rows(*topic, QUOTES, shown, st.session_state.get("draws", 0))


@st.fragment
def _words(view: View, column: int) -> None:
    header = st.container(horizontal=True, vertical_alignment="center", gap="medium")
    header.subheader("Words and phrases", anchor=False)
    setting = header.select_slider(
        "Common to distinctive",
        list(_DISTINCTIVENESS),
        "Balanced",
        key="distinctiveness",
        width=240,
    )
    power = _DISTINCTIVENESS[setting]
    lists = {
        "Top words": (
            explorer.top_words(view, column, power),
            "Ranked by p(word | topic), times p(topic | word) to a power that the slider sets. "
            "Its bar and its number say how many of the topic's texts hold the word.",
            "These texts hold no word that the run knows.",
        ),
        "Top phrases": (
            explorer.top_phrases(view, column, power),
            "Ranked like the words, from a sample of the texts.",
            "No phrase stands in two of these texts.",
        ),
        "The model's dictionary": (
            explorer.dictionary(view, column),
            "The words that the model itself finds likeliest for this topic (its row of β). "
            "It does not change when you move texts.",
            "You added this topic, so the model has no words for it.",
        ),
    }
    found = [(name, term) for name, (terms, _, _) in lists.items() for term in terms]
    data = {
        "list": [name for name, _ in found],
        "term": [term.text for _, term in found],
        "weight": [term.weight for _, term in found],
        "texts": [len(term.rows) for _, term in found],
    }
    with header:
        charts.offer_data(f"topic-{view.coding.topics[column].id}-words", data)
    clicked = []
    for place, (name, (terms, hint, if_empty)) in zip(st.columns(3), lists.items(), strict=True):
        with place.container(gap=None):
            st.caption(name, help=hint)
            if terms:
                clicked.append(_terms(view, column, name, terms))
            else:
                st.caption(f"*{if_empty}*")
    for term in filter(None, clicked):
        behind.texts(view, term.rows, f"“{term.text}” in this topic", "term")


def _terms(view: View, column: int, name: str, terms: list[explorer.Term]) -> explorer.Term | None:
    colour, sizes = topic_colour(view.coding.topics[column].id), [len(term.rows) for term in terms]
    listed = [
        charts.Bar(term.text, size, colour, f"{size:,}", f"in {literal.counted(size, 'text')}")
        for term, size in zip(terms, sizes, strict=True)
    ]
    position = charts.ranked_bars(listed, name.split()[-1], characters=23)
    return None if position is None else terms[position]


def _related(view: View, column: int, related: list[tuple[int, float]]) -> None:
    coding = view.coding
    topics, cosines = [coding.topics[k] for k, _ in related], [cosine for _, cosine in related]
    both = coding.members[coding.rows_of(column)].sum(axis=0)
    shared = [int(both[other]) for other, _ in related]
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader(
            "Related topics",
            anchor=False,
            help="How close two topics are in meaning: the cosine between their centres.",
        )
        data = {
            "topic": [topic.id for topic in topics],
            "name": [topic.name for topic in topics],
            "likeness": cosines,
            "texts_under_both": shared,
        }
        charts.offer_data(f"topic-{coding.topics[column].id}-related", data)
    listed = [
        charts.Bar(t.name, cosine, topic_colour(t.id), f"{cosine:.2f}", f"{count:,} under both")
        for t, cosine, count in zip(topics, cosines, shared, strict=True)
    ]
    charts.ranked_bars(
        listed, "related", lambda at: open_topic(topics[at].id), characters=70, most=1
    )
