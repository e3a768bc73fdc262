"""Topics: how large each is, its words, and examples."""

import streamlit as st

from pith.engine.analysis.coding import Status
from pith.engine.analysis.colours import topic_colour
from pith.engine.analysis.examples import typical_rows
from pith.pages.parts import context, literal
from pith.services import coder, views
from pith.services.views import View


def main() -> None:
    st.title("Topics")
    view = context.current_view()
    coding = view.coding
    st.caption(f"{len(coding.topics)} topics in {coding.base:,} answers")
    for note in view.record.info.notes:
        literal.note(note)
    _try_a_sentence(view)
    for column in coding.ranking:
        topic = coding.topics[column]
        with st.container(border=True):
            about, examples = st.columns(2, gap="medium")
            with about:
                literal.heading(topic.name, topic_colour(topic.id))
                size = literal.counted(int(coding.sizes[column]), "text")
                literal.caption(f"Topic {topic.id} · {size} · {coding.shares[column]:.1%}")
                literal.chips(word.text for word in view.words()[column][:10] if word.weight)
            with examples:
                rows = typical_rows(view.coded, coding, column, 3)
                literal.quotes(view.texts(rows), topic_colour(topic.id))


@st.fragment
def _try_a_sentence(view: View) -> None:
    coder.warm_up(view.run_id)
    if not (
        sentence := st.text_input("Try a sentence", placeholder="Type a text to see its topic")
    ):
        return
    _, coding = views.code_texts(view, [sentence])
    status = Status(coding.status[0])
    if not coding.answered[0]:
        st.caption(f"This is a {status.label}, and gets no topic.")
        return
    topic = coding.topics[coding.main[0]]
    label = f"{topic.name} · confidence {coding.confidence[0]:.2f} · {status.label}"
    literal.chips([label], [topic_colour(topic.id)])


if __name__ == "__main__":
    main()
