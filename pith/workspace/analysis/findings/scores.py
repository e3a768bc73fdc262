"""What goes with a higher or a lower score."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np

from pith.engine.errors import InputError
from pith.engine.sentiment.judge import Tone
from pith.engine.statistics import discoveries
from pith.engine.statistics.drivers import as_nps
from pith.engine.statistics.tally import Tally
from pith.engine.tables import Column
from pith.engine.topics.lines import NET, TONE, origin
from pith.workspace.analysis import comparisons, drivers
from pith.workspace.analysis.drivers import Driver, Drivers
from pith.workspace.analysis.findings import wording
from pith.workspace.analysis.findings.finding import (
    BARS,
    DRIVER,
    NPS_POINTS,
    POINTS,
    SLIGHT,
    Bars,
    Candidate,
    Figure,
)
from pith.workspace.analysis.findings.questions import Question
from pith.workspace.coding.views import View

FEWEST_POINTS, MOST_POINTS = 4, 11
LEAST_EFFECT = 0.1  # standard deviations
_RECOMMENDS = re.compile(r"(?i)recomm[ae]nd|recomend|empf[ae]hl|(?<![a-z])(?:nps|ltr)(?![a-z])")
_SATISFIED = re.compile(r"(?i)satisf|zufrieden|csat|^\W*(?:\w+[ _])?(?:rating|stars|bewertung)\W*$")
_OVERALL = re.compile(r"(?i)overall|insgesamt|gesamt|global|general")


def evident(view: View) -> int | None:
    """The one scale of recommendation, or else of satisfaction, or the overall one of several."""
    for named in (_RECOMMENDS, _SATISFIED):
        found = [c for c in drivers.score_columns(view) if named.search(c.name)]
        scales = sorted((c for c in found if _is_scale(view, c)), key=lambda c: c.filled)
        found = list(
            {column.name: column for column in scales}.values()
        )  # the fuller of two copies
        found = [column for column in found if len(found) == 1 or _OVERALL.search(column.name)]
        if len(found) == 1:
            return found[0].position
    return None


def _is_scale(view: View, column: Column) -> bool:
    with suppress(InputError):
        scores = comparisons.scores(view.unedited, column.position)[0]
        points = np.unique(scores[np.isfinite(scores)])
        return len(points) >= FEWEST_POINTS and bool(np.isin(points, range(MOST_POINTS)).all())
    return False


def search(questions: Sequence[Question], score: int) -> Iterator[Candidate]:
    first = questions[0].view
    # A score that guided the sentiment would be found to follow it.
    views = [
        q.view.set_up(by_sentiment=q.has_tones and not q.view.taught_judge().is_guided)
        for q in questions
    ]
    try:
        fitted = drivers.of(views, score, as_nps=first.setup.as_nps)
    except InputError:  # too few scores to tell anything
        return
    scores, weights = comparisons.scores(first.unedited, score)[0], first.basis.weights
    known = np.isfinite(scores) & (True if weights is None else weights > 0)
    scores = (as_nps(scores) if fitted.as_nps else scores)[known]
    each = None if weights is None else weights[known]
    spread = np.sqrt(np.average((scores - fitted.mean) ** 2, weights=each))
    by_id, tested = {question.view.id: question for question in questions}, []
    for driver in fitted.found:
        question, (line, _) = by_id[driver.view.id], _about(driver)
        raised = driver.view.lines.members[:, [driver.column]]
        among = Tally.of(raised, known & (raised.sum(axis=1) > 0), weights)
        if line in question.searched and not among.small and np.isfinite(driver.p_value):
            tested.append((question, driver))
    (real,) = discoveries.discoveries([np.array([driver.p_value for _, driver in tested])])
    for (question, driver), is_real in zip(tested, real, strict=True):
        if is_real and abs(driver.effect) >= LEAST_EFFECT * spread:
            own = question.parts(driver.column) if driver.kind == NET else []
            topics = (d for q, d in tested if q is question and d.kind != NET)
            peers = [d for d in topics if _about(d)[0] not in own]
            yield _candidate(question, fitted, driver, peers, (score, known, float(spread)))


def _about(driver: Driver) -> tuple[int, Tone | None]:
    """Its topic's or net's column, which is the same with and without lines by sentiment."""
    parent = driver.view.lines.about[driver.column].parent
    if driver.kind == TONE and parent is not None:
        return parent, Tone(origin(driver.topic.id)[1])
    return driver.column, None


def _label(question: Question, driver: Driver) -> str:
    line, tone = _about(driver)
    name = question.label(line)
    return wording.capital(f"{wording.NOUNS[tone]} {name}") if tone else name


def _candidate(
    question: Question,
    fitted: Drivers,
    driver: Driver,
    peers: Sequence[Driver],
    scored: tuple[int, np.ndarray, float],
) -> Candidate:
    (score, known, spread), (line, toned) = scored, _about(driver)
    tone, form = toned or question.tone, NPS_POINTS if fitted.as_nps else POINTS
    form = form if float(format(driver.effect, form)) else SLIGHT
    name = "a recommendation score" if _RECOMMENDS.search(fitted.score) else ""
    name = "an NPS" if fitted.as_nps else name or f"a “{wording.short(fitted.score, 30)}” score"
    size = format(abs(driver.effect), form).lstrip("+")
    effect = Figure(driver.effect, f"{size} points {'higher' if driver.effect > 0 else 'lower'}")
    share, rows = wording.percent(driver.share_of_all), question.rows([line], toned)
    others = sorted((d for d in peers if d is not driver), key=lambda d: -abs(d.impact))
    shown = sorted([driver, *others[: BARS - 1]], key=lambda d: d.effect * -np.sign(driver.effect))
    go, come = wording.agreeing(tone, "goes", "go"), wording.agreeing(tone, "comes", "come")
    weighted = comparisons.weighted_by(question.view)
    return question.candidate(
        DRIVER,
        [score, toned.label if toned else ""],
        [line],
        f"{wording.NOUNS[tone]} {question.name(line)} {go} with {name} {effect.shown}, "
        f"and {come} from {share.shown} of all who gave a score",
        discoveries.importance(driver.share_of_all, driver.effect / spread),
        figures={
            "effect": effect,
            "share": share,
            "low": Figure(driver.low),
            "high": Figure(driver.high),
            "base": Figure(int(known.sum())),
        },
        bars=Bars(
            f"Difference in “{wording.short(fitted.score, 80)}” that goes with each topic, "
            f"in {fitted.unit}",
            tuple(_label(question, d) for d in shown),
            tuple(d.effect if float(format(d.effect, form)) else 0.0 for d in shown),
            (next(n for n, d in enumerate(shown) if d is driver),),
            form,
        ),
        base_note=f"Base: all who gave a score ({known.sum():,}){weighted and ', ' + weighted}. "
        "All other topics being equal; this is association, not cause.",
        rows=rows[known[rows]],
        tone=tone,
        score=score,
        of_other_columns={"[a score]": name},
    )
