"""A question as the searches read it: which lines may make a headline, and what to call them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from pith.engine.codebook.tones import asks
from pith.engine.sentiment import direction, having
from pith.engine.sentiment.judge import Judge, Tone
from pith.engine.topics.lines import NET, TOPIC, Lines, origin
from pith.engine.topics.reasons import listed_reasons
from pith.workspace.analysis import comparisons
from pith.workspace.analysis.findings import wording
from pith.workspace.analysis.findings.finding import Candidate, Finding
from pith.workspace.coding.views import View
from pith.workspace.review import checks

OF_A_NET = 0.75  # of its importance: a topic that carries most of a finding is more to act on
_TONES = {1: Tone.POSITIVE, -1: Tone.NEGATIVE}


@dataclass(frozen=True, eq=False)
class Question:
    view: View  # with its lines
    tone: Tone | None  # that it asks for
    tag: str  # what tells it from the other questions, if its tone does not

    @cached_property
    def lines(self) -> Lines:
        return self.view.lines

    @cached_property
    def off(self) -> set[int]:
        return set(checks.off_shares(self.view))

    @cached_property
    def listed(self) -> list[int]:
        """The topics and the nets."""
        return [k for k in self.lines.of_kind(TOPIC, NET) if not self.lines.topics[k].is_other]

    @cached_property
    def sound(self) -> list[int]:
        """Without a share that a check has put in doubt, or its net."""
        return [k for k in self.listed if not self.topics(k) & self.off]

    @cached_property
    def searched(self) -> list[int]:
        """Without opinions such as "all good", which follow the score and tell a client nothing."""
        reasons = listed_reasons(self.view.run.info.preprocessing.language)
        general = {name for r in reasons if r.is_general for name in (r.name, r.net)}
        firsts = {k: self.lines.topics[self.parts(k)[0]] for k in self.sound}
        return [k for k, topic in firsts.items() if not general & {self.name(k), topic.net}]

    @property
    def has_tones(self) -> bool:
        """Whether praise and blame are findings of their own. A question for likes or dislikes has
        said them in its shares, and the tones of wishes or of plain facts are no headline.
        """
        return self.tone is None and self.lines.tones is not None and self._is_toned

    @cached_property
    def _is_toned(self) -> bool:
        return bool(self.view.judge and Judge.from_bytes(self.view.judge).has_tone)

    def is_net(self, line: int) -> bool:
        return self.lines.about[line].kind == NET

    def parts(self, line: int) -> list[int]:
        """A net's topics, or the topic itself."""
        if not self.is_net(line):
            return [line]
        return [k for k in self.lines.of_kind(TOPIC) if self.lines.about[k].parent == line]

    def topics(self, line: int) -> frozenset[int]:
        return frozenset(self.lines.topics[k].id for k in self.parts(line))

    def name(self, line: int) -> str:
        topic = self.lines.topics[self.parts(line)[0]]
        return topic.net if self.is_net(line) else topic.name

    def label(self, line: int) -> str:
        """For a bar."""
        mark = f" {checks.OFF_MARK}" * (self.lines.topics[line].id in self.off)
        return self.lines.topics[line].name + mark

    def members(self, tone: Tone | None = None) -> sparse.csr_array:
        """Rows x lines or, in one tone, rows x topics."""
        tones = self.lines.tones
        return self.lines.members if tone is None or tones is None else having(tones, tone)

    def rows(self, lines: Sequence[int], tone: Tone | None = None) -> np.ndarray:
        """Those of the base that count under any of some lines."""
        raised = self.members(tone)[:, list(lines)].sum(axis=1) > 0
        return np.flatnonzero(raised & self.lines.in_base)

    @cached_property
    def reach(self) -> float:
        """The part of all respondents that is in the base."""
        return float(np.average(self.lines.in_base, weights=self.lines.basis.weights))

    @property
    def base_note(self) -> str:
        return f"{comparisons.base_note(self.view)}."

    def candidate(
        self,
        kind: str,
        about: Sequence[object],
        lines: Sequence[int],
        sentence: str,
        importance: float,
        *,
        by_line: bool = True,
        **more: Any,
    ) -> Candidate:
        """Its key has the kind, what it is `about` and, if `by_line`, its first line's id."""
        ids = [self.lines.topics[line].id for line in lines[:1]] if by_line else []
        names = [f"net{origin(n)[0]}" if n < 0 else str(n) for n in ids] or [""]
        if ids and self.is_net(lines[0]):  # a net has no id, so it is known by any of its topics
            names += [f"net{n}" for n in sorted(self.topics(lines[0]))]
        keys = tuple(":".join(map(str, (key_of(self.view), kind, n, *about))) for n in names)
        if lines:
            importance *= OF_A_NET ** self.is_net(lines[0])
        finding = Finding(
            key=keys[0],
            kind=kind,
            sentence=" ".join(wording.capital(sentence).split()) + self.tag,
            view=self.view,
            lines=tuple(lines),
            importance=importance,
            **more,
        )
        return Candidate(finding, keys, frozenset().union(*map(self.topics, lines)))


def key_of(view: View) -> str:
    return f"{view.run_id}.{view.columns[0].text_column}"


def of(views: Sequence[View]) -> list[Question]:
    tones = [_TONES.get(_direction(view)) for view in views]
    names = wording.apart([view.question for view in views])
    return [
        Question(view, tone, "" if _is_plain(tone, tones) else f" (“{name}”)")
        for view, tone, name in zip(views, tones, names, strict=True)
    ]


def _is_plain(tone: Tone | None, tones: Sequence[Tone | None]) -> bool:
    """Any comment may be praise or a complaint too, so beside one every question is named."""
    return len(tones) == 1 or (None not in tones and tones.count(tone) == 1)


def _direction(view: View) -> int:
    """Until its sentiment has been worked out, by the question's wording alone."""
    if view.judge or asks(view.codebook.edits) is not None:
        return view.asks
    return direction.of(view.record.question, np.zeros(0))
