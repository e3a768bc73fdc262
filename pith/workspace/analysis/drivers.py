"""What goes with a higher or a lower score, among the topics of some questions of one file."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from pith.engine.coding import Topic
from pith.engine.errors import InputError
from pith.engine.statistics import drivers
from pith.engine.tables import Column
from pith.engine.tables.columns import name_words
from pith.engine.topics.lines import NET, TONE, TOPIC, Lines, leftovers
from pith.workspace.analysis import comparisons
from pith.workspace.coding.views import View
from pith.workspace.home import cached

FEW = 10  # rows; an effect that rests on fewer is shown, but never called clear
CAUTION = (
    "This is association, not cause: people who raise a topic may differ in other ways, and "
    "mending it need not move the score by as much."
)
_RECOMMENDING = {"nps", "recommend", "recommendation", "ltr", "promoter", "weiterempfehlung"}


class Driver(NamedTuple):
    view: View
    column: int  # among the view's lines
    rows: int  # that raised it, and have a score
    share_of_all: float  # who have a score, whether or not they gave a reason
    effect: float
    low: float
    high: float
    p_value: float

    @property
    def topic(self) -> Topic:
        return self.view.lines.topics[self.column]

    @property
    def kind(self) -> str:
        return self.view.lines.about[self.column].kind

    @property
    def share(self) -> float:
        return float(self.view.lines.shares[self.column])

    @property
    def impact(self) -> float:
        """On the mean score of all respondents."""
        return self.share_of_all * self.effect

    @property
    def is_clear(self) -> bool:
        return self.rows >= FEW and (self.low > 0 or self.high < 0)


@dataclass(frozen=True)
class Drivers:
    score: str
    as_nps: bool
    mean: float
    found: list[Driver]  # from the most harmful impact to the most helpful
    note: str

    @property
    def unit(self) -> str:
        return "NPS points" if self.as_nps else "points"

    @property
    def headline(self) -> str:
        mean = f"NPS {self.mean:+.0f}" if self.as_nps else f"mean {self.mean:,.2f}"
        return f"{self.score}: {mean}"

    def as_rows(self) -> dict[str, list[Any]]:
        """A net has no topic id."""
        figures = ("share", "effect", "low", "high", "impact", "share_of_all")
        return {
            "question": [driver.view.wording for driver in self.found],
            "topic": [driver.topic.id if driver.kind == TOPIC else None for driver in self.found],
            "name": [driver.topic.name for driver in self.found],
            **{name: [getattr(driver, name) for driver in self.found] for name in figures},
        }


def score_columns(view: View) -> list[Column]:
    """Recommendations first, then other numbers, then an SPSS file's labelled scales."""
    labelled = [c for c in view.dataset.of_kind("category") if len(c.codes) > 2]
    labelled = [c for c in labelled if comparisons.is_ordered(view.unedited, c.position)]
    numbers = comparisons.number_columns(view)
    return [*sorted(numbers, key=lambda c: not _asks_to_recommend(c)), *labelled]


def is_nps(view: View, position: int) -> bool:
    """Whether a score can be read as one. A scale from 1 to 10 must say that it is."""
    if not comparisons.is_ordered(view.unedited, position):
        return False
    scores = comparisons.scores(view.unedited, position)[0]
    is_named = _asks_to_recommend(view.dataset.headings[position])
    return drivers.is_zero_to_ten(scores) and (is_named or bool((scores == 0).any()))


def of(views: Sequence[View], score: int, *, as_nps: bool = False) -> Drivers:
    """The first view's base and weight hold for all."""
    first = views[0].setup
    same = (v.with_lines().set_up(base=first.base, weight=first.weight) for v in views)
    return _of(views[0].unedited, tuple(same), score, as_nps)


@cached(8)
def _of(file: View, views: tuple[View, ...], score: int, as_nps: bool) -> Drivers:
    label, weights = views[0].name_of(score), views[0].basis.weights
    as_nps = as_nps and is_nps(file, score)  # the switch outlasts a change of score
    scores, unread = comparisons.scores(file, score)
    scores = drivers.as_nps(scores) if as_nps else scores
    scores = scores if weights is None else np.where(weights > 0, scores, np.nan)
    known = np.isfinite(scores)
    if len(np.unique(scores[known])) < 2:
        raise InputError(f"“{label}” has no two different numbers. Choose another score.")

    each = known * (1.0 if weights is None else weights)

    def regress(asked: Mapping[View, list[int]]) -> tuple[list[Driver], drivers.Effects]:
        blocks = [sparse.hstack([_untoned(v.lines, k) for k in asked[v]], "csr") for v in asked]
        fitted, members = drivers.effects(blocks, scores, weights), sparse.hstack(blocks, "csr")
        terms = ((view, k) for view, lines in asked.items() for k in lines)
        shares = each @ members / each.sum()
        columns = np.column_stack([shares, *fitted[:4]]).tolist()
        figures = zip(terms, known @ members, columns, strict=True)
        return [Driver(*term, int(rows), *rest) for term, rows, rest in figures], fitted

    if not all(_terms(view.lines, TOPIC) for view in views):
        raise InputError("A question has no topic but its catch-all. Add topics, or leave it out.")
    found, fitted = regress({view: _terms(view.lines, TOPIC, TONE) for view in views})
    # Beside its praise and its blame, a topic's own term is only the rest, and is not reported.
    found = [d for d in found if d.kind == TONE or not d.view.lines.of_kind(TONE)]
    if any(view.lines.of_kind(NET) for view in views):
        whole = [view.set_up(by_sentiment=False) for view in views]
        outermost = {
            v: [k for k in _terms(v.lines, TOPIC, NET) if not v.lines.depth(k)] for v in whole
        }
        found += [driver for driver in regress(outermost)[0] if driver.kind == NET]
    mean = np.average(scores[known], weights=None if weights is None else weights[known])
    found.sort(key=lambda driver: np.nan_to_num(driver.impact, nan=np.inf))
    notes = _note(views[0], fitted, int(known.sum())), unread, comparisons.weight_note(views[0])
    note = " ".join(filter(None, notes))
    if any(view.lines.of_kind(TONE) and view.taught_judge().is_guided for view in views):
        note += " A score guided the sentiment, so effects by sentiment on it may be overstated."
    return Drivers(label, as_nps, float(mean), found, note)


def _terms(lines: Lines, *kinds: str) -> list[int]:
    left_out = leftovers(lines)
    return [k for k in lines.of_kind(*kinds) if k not in left_out]


def _untoned(lines: Lines, column: int) -> sparse.csr_array:
    """Without those that have a line of their own by sentiment."""
    toned = [k for k in lines.of_kind(TONE) if lines.about[k].parent == column]
    return sparse.csr_array(lines.members[:, [column]] - lines.under_any(toned))


def _note(view: View, fitted: drivers.Effects, rows: int) -> str:
    who = "all" if fitted.rows == rows else f"{fitted.rows:,} of the"
    weighted = comparisons.weighted_by(view)
    relative = " Where rows have just one topic each, effects are against the average respondent."
    return (
        f"An effect is the difference in score that goes with raising a topic, all other topics "
        f"being equal, from a regression on {who} {rows:,} respondents with a score"
        f"{weighted and ', ' + weighted}.{relative * fitted.is_relative} Impact is the effect "
        "times the topic's share of all of them, whether or not they gave a reason."
    )


def _asks_to_recommend(column: Column) -> bool:
    return bool(_RECOMMENDING & {*name_words(column.name), column.name.lower()})
