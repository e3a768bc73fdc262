"""What rose or fell: since the last wave, or over a file's own dates."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import sparse

from pith.engine.errors import InputError
from pith.engine.sentiment.judge import Tone
from pith.engine.statistics import discoveries
from pith.engine.statistics.tally import Tally
from pith.engine.statistics.trends import Changes
from pith.engine.topics.lines import UNCODED
from pith.workspace.analysis import comparisons, waves
from pith.workspace.analysis.findings.differences import LEAST_EFFECT
from pith.workspace.analysis.findings.finding import CHANGE, SHARE, Bars, Candidate, Figure
from pith.workspace.analysis.findings.questions import Question
from pith.workspace.analysis.findings.wording import NOUNS, capital, percent
from pith.workspace.coding.views import View

_IN_ALL = {Tone.POSITIVE: "praise", Tone.NEGATIVE: "complaints"}


class _Test(NamedTuple):
    p_value: float
    candidate: Callable[[], Candidate | None]


def search(questions: Sequence[Question], earlier: Sequence[View | None]) -> Iterator[Candidate]:
    tests: list[_Test] = []
    for question, wave in zip(questions, earlier, strict=True):
        tests += [*_over_dates(question), *(_since(question, wave) if wave else ())]
    (real,) = discoveries.discoveries([np.array([test.p_value for test in tests])])
    return filter(None, (tests[n].candidate() for n in np.flatnonzero(real)))


def _since(question: Question, wave: View) -> Iterator[_Test]:
    wave = wave.set_up(sentiment=question.view.setup.sentiment, by_sentiment=False).with_lines()
    before, now = (replace(question, view=v) for v in comparisons.alike(wave, question.view))
    sound = [k for k in now.searched if k in before.sound]
    for tone in (None, *(_IN_ALL if before.has_tones and now.has_tones else ())):
        subjects = [[k] for k in sound if not (tone and now.is_net(k))] + [[]] * bool(tone)
        if not subjects:
            continue
        tallies = [_tally(each, subjects, tone, each.lines.in_base) for each in (before, now)]
        # A change must also hold among the coded answers, or it may only be work left to do.
        coded = [_tally(each, subjects, tone, _coded(each)) for each in (before, now)]
        both = (discoveries.share_p_values(*pair) for pair in (tallies, coded))
        for n, p_value in enumerate(np.maximum(*both)):
            pair = [tally.cell(n) for tally in tallies]
            yield _Test(p_value, partial(_of_waves, before, now, subjects[n], tone, pair))


def _coded(question: Question) -> np.ndarray:
    lines = question.lines
    return np.asarray(lines.in_base & (lines.members[:, lines.of_kind(UNCODED)].sum(axis=1) == 0))


def _raised(question: Question, subject: list[int], tone: Tone | None) -> np.ndarray:
    """For each row. Without a line, whether it has that tone at all."""
    if tone and not subject:
        return waves.in_tone(question.view, tone)
    return np.asarray(question.members(tone)[:, subject].sum(axis=1) > 0)


def _tally(
    question: Question, subjects: Sequence[list[int]], tone: Tone | None, base: np.ndarray
) -> Tally:
    columns = [sparse.csr_array(_raised(question, subject, tone)[:, None]) for subject in subjects]
    return Tally.of(sparse.hstack(columns, "csr"), base, question.lines.basis.weights)


def _of_waves(
    before: Question, now: Question, lines: list[int], toned: Tone | None, pair: list[Tally]
) -> Candidate | None:
    tone, who = toned or now.tone, now.lines.basis.who
    subject = _IN_ALL[toned] if toned and not lines else f"{NOUNS[tone]} {now.name(lines[0])}"
    was, share = (percent(float(tally.shares)) for tally in pair)
    if not (effect := _effect(was, share)):
        return None
    bases = [int(tally.bases) for tally in pair]
    return now.candidate(
        CHANGE,
        ["wave", toned.label if toned else ""],
        lines,
        f"{subject} {_moved(was, share)} since the last wave, from {was.shown} to {share.shown} "
        f"of {who}",
        discoveries.importance(now.reach / 2, effect),
        figures={
            "share": share,
            "earlier_share": was,
            "base": Figure(bases[1]),
            "earlier_base": Figure(bases[0]),
        },
        bars=_bars(subject, who, waves.names([before.view, now.view]), was, share),
        base_note=f"Base: {who} (last wave {bases[0]:,}, this wave {bases[1]:,})"
        f"{waves.weighting([before.view, now.view])}.",
        rows=np.flatnonzero(_raised(now, lines, toned) & now.lines.in_base),
        tone=tone,
        earlier=before.view,
    )


def _over_dates(question: Question) -> Iterator[_Test]:
    position, found = question.view.date_column, None
    if position is None:
        return
    with suppress(InputError):  # dates that cannot be read show no change
        found = comparisons.changes(question.view, position)
    for line in question.searched if found else ():
        assert found
        yield _Test(found.shift.differs[line], partial(_of_dates, question, position, found, line))


def _of_dates(question: Question, position: int, found: Changes, line: int) -> Candidate | None:
    was, share = percent(found.shift.before[line]), percent(found.shift.now[line])
    effect = _effect(was, share)
    if not effect or found.moves[line] != np.sign(share.value - was.value):
        return None
    subject, who = f"{NOUNS[question.tone]} {question.name(line)}", question.lines.basis.who
    dates, rows = comparisons.dates(question.view, position), question.rows([line])
    weighted, dated = comparisons.weighted_by(question.view), ~np.isnat(dates.days)
    return question.candidate(
        CHANGE,
        ["dates"],
        [line],
        f"{subject} {_moved(was, share)} to {share.shown} of {who} in {found.recent}, "
        f"from {was.shown} before",
        discoveries.importance(question.reach / 2, effect),
        figures={
            "share": share,
            "earlier_share": was,
            "base": Figure(found.bases[1]),
            "earlier_base": Figure(found.bases[0]),
        },
        bars=_bars(subject, who, (found.earlier, found.recent), was, share),
        base_note=f"Base: {who} ({found.bases[0]:,} before, {found.bases[1]:,} in {found.recent})"
        f"{weighted and ', ' + weighted}. {found.method}",
        rows=rows[dated[rows]],
        tone=question.tone,
        dates=position,
        of_other_columns={"[the period]": found.recent},
    )


def _effect(was: Figure, share: Figure) -> float:
    """Zero for a change too slight to tell a client."""
    effect = discoveries.share_effect(was.value, share.value)
    return effect * (effect >= LEAST_EFFECT and was.shown != share.shown)


def _moved(was: Figure, share: Figure) -> str:
    return "rose" if share.value > was.value else "fell"


def _bars(subject: str, who: str, labels: Sequence[str], was: Figure, share: Figure) -> Bars:
    title = f"{capital(subject)}, % of {who}"
    return Bars(title, tuple(labels), (was.value, share.value), (1,), SHARE)
