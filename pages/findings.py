"""Results: the findings for all the questions of a file, each with its evidence."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from zlib import crc32

import streamlit as st

from pith.charts.shapes import NEUTRAL, topic_colour
from pith.engine.errors import InputError
from pith.exports import tables
from pith.jobs import sentiments
from pith.pages.shell import context, navigation
from pith.pages.widgets import actions, bars, behind, literal
from pith.workspace.analysis import crosstabs, findings
from pith.workspace.analysis.findings import Finding
from pith.workspace.analysis.findings.choices import LONGEST_SENTENCE
from pith.workspace.analysis.findings.finding import LAPSED
from pith.workspace.coding import views
from pith.workspace.coding.views import View
from pith.workspace.data import setups


def show(view: View) -> None:
    for question in views.questions(view):
        for wave in filter(None, (question, findings.last_wave(question))):
            with suppress(InputError):  # a full disk must not stop anyone reading
                sentiments.ensure(wave)
    with st.spinner("Looking for what stands out"):
        found = findings.of(views.questions(views.get(view.id)))
    for question in views.questions(view):
        if left := int(question.coding.uncoded.sum()):
            label = f"“{question.question}” has {literal.counted(left, 'answer')} still to code"
            navigation.link("review", literal.markdown(label), **context.address(question))
    if not found.shown:
        st.info("There is no finding: the answers are too few, or nothing stands out for sure.")
    for finding in found.shown:
        _card(finding)
    for lapsed in found.lapsed:
        with st.container(horizontal=True, vertical_alignment="center"):
            literal.caption(f"{LAPSED} {lapsed.sentence}")
            _button("Remove", lapsed.key, partial(findings.forget, lapsed))
    if found.dropped:
        with st.expander(f"Dropped: {len(found.dropped)}"):
            for finding in found.dropped:
                with st.container(horizontal=True, vertical_alignment="center"):
                    literal.caption(finding.sentence)
                    _button("Bring back", finding.key, partial(findings.drop, finding, False))
    st.caption(
        "Of all the file's questions. A difference, a driver or a change is listed only if chance "
        "is unlikely to explain it, given how many were searched. Each finding becomes a slide."
    )


def _key(name: str, key: str) -> str:
    return f"{name}-{crc32(key.encode()):08x}"


def _button(label: str, key: str, change: Callable[[], None]) -> None:
    def act() -> str:
        change()
        return ""

    actions.action_button(label, _key(label, key), act, type="tertiary")


def _card(finding: Finding) -> None:
    with st.container(border=True, key=_key("finding", finding.key), gap="xxsmall"):
        literal.question(finding.sentence)
        if finding.flag:
            with st.container(horizontal=True, vertical_alignment="center"):
                st.warning(literal.markdown(f"{finding.flag} It is now: {finding.original}"))
                _button(
                    "Mine still holds",
                    finding.key,
                    partial(findings.reword, finding, finding.sentence),
                )
        with st.container(horizontal=True, vertical_alignment="center"):
            is_open = st.toggle("Evidence", key=_key("evidence", finding.key))
            if finding.is_by_model:
                st.caption("Worded by a language model", width="content")
            st.space("stretch")
            pin = partial(findings.pin, finding, not finding.is_pinned)
            _button("Unpin" if finding.is_pinned else "Pin", finding.key, pin)
            if st.button("Reword", _key("reword", finding.key), type="tertiary"):
                _reword(finding)
            _button("Drop", finding.key, partial(findings.drop, finding))
        if is_open:
            with st.container():
                _evidence(finding)


@st.dialog("Reword this finding", width="medium")
def _reword(finding: Finding) -> None:
    with st.form("reword", border=False):
        typed = st.text_area("Your words", finding.sentence, max_chars=LONGEST_SENTENCE)
        literal.caption(f"Leave it empty for Pith's: {finding.original or finding.sentence}")
        is_asked = st.form_submit_button("Save", type="primary")

    def save() -> str:
        findings.reword(finding, typed)
        return ""

    if is_asked:
        actions.finish(save)


def _evidence(finding: Finding) -> None:
    view, drawn, key = finding.view, finding.bars, _key("behind", finding.key)
    longest = max(map(abs, drawn.values)) or 1
    listed = [
        bars.Bar(
            label,
            abs(value) / longest,
            topic_colour(1) if n in drawn.marked else NEUTRAL,
            format(value, drawn.format),
        )
        for n, (label, value) in enumerate(zip(drawn.labels, drawn.values, strict=True))
    ]
    literal.caption(f"{drawn.title} · “{view.question}”")
    bars.show(listed, key)
    literal.caption(finding.base_note)
    _table(finding, key)
    about = " and ".join(finding.topics) or view.question
    behind.texts(
        view, finding.rows, about + f" · {finding.group}" * bool(finding.group), key, reveals=False
    )


def _table(finding: Finding, key: str) -> None:
    """That of a difference is shown here, since its column may not be among those of Tables."""
    view, address = finding.view, dict[str, object](context.address(finding.view))
    if finding.banner is not None:
        table = crosstabs.crosstab(view, by=[finding.banner])
        with st.expander("Its table"):
            st.html(f"<style>{tables.CSS}</style>{tables.as_html(table)}")
            literal.caption(table.test_note)
        return
    if not st.button("Its table", f"table-{key}", icon=":material/arrow_forward:", type="tertiary"):
        return
    if finding.score is not None:
        setups.change(view.dataset_id, score=finding.score)
        navigation.go("results", **address, result="Drivers")
    if finding.dates is not None:
        line = view.lines.topics[finding.lines[0]].id
        navigation.go("results", **address, result="Over time", date=finding.dates + 1, topic=line)
    navigation.go("results", **address, result="Waves" if finding.earlier else "Tables")
