"""Of all that holds, the few findings worth saying, each said once."""

from collections.abc import Sequence

from pith.engine.topics.lines import TOPIC
from pith.workspace.analysis.findings.differences import THE_SCORE
from pith.workspace.analysis.findings.finding import (
    DIFFERENCE,
    DRIVER,
    MOST,
    SENTIMENT,
    Candidate,
    Finding,
)
from pith.workspace.data.setups import Setup

MOST_FINDINGS, MOST_OF_A_KIND = 12, 4
LEADING = 3  # questions; the summary needs room for the other kinds
NEARLY_ALL = 0.75  # of a topic's mentions in one tone, which then says nothing more
AGAIN = 0.6  # of its importance, for each finding of its kind above it
SAME_TOPIC = 0.7  # and for each about its topic


def picked(candidates: Sequence[Candidate], setup: Setup) -> list[Finding]:
    """The pinned, and then the most important. A reworded one is always among them. A dropped one
    leaves its place to another, but not to one that says the same.
    """
    by_key = {candidate.finding.key: candidate for candidate in candidates}
    dropped = [by_key.pop(key) for key in setup.dropped if key in by_key]
    found = [by_key.pop(key) for key, _ in setup.pinned if key in by_key]
    left = list(by_key.values())
    while True:
        kept = [candidate for candidate in left if candidate.finding.original]
        left = [c for c in left if c.finding.original or _fits(c, [*found, *kept], dropped)]
        if not left:
            return [candidate.finding for candidate in found]
        best = max(range(len(left)), key=lambda n: _worth(left[n], found))
        found.append(left.pop(best))


def _fits(candidate: Candidate, found: Sequence[Candidate], dropped: Sequence[Candidate]) -> bool:
    same_kind = [other for other in found if other.finding.kind == candidate.finding.kind]
    same_story = [other for other in same_kind if other.story == candidate.story]
    # Every question has its say, however many there are.
    is_first = not any(other.finding.view.id == candidate.finding.view.id for other in found)
    has_room = len(found) < MOST_FINDINGS and len(same_kind) < MOST_OF_A_KIND
    return (
        (has_room or is_first)
        and len(same_story) < candidate.room
        and all(other.finding.banner == candidate.finding.banner for other in same_story)
        and not any(_repeats(candidate, other) for other in (*found, *dropped))
    )


def _repeats(one: Candidate, other: Candidate) -> bool:
    if one.finding.sentence == other.finding.sentence:
        return True
    if {one.finding.kind, other.finding.kind} == {MOST, SENTIMENT}:
        low, high = sorted(each.finding.figures["share"].value for each in (one, other))
        is_same = one.topics == other.topics and low >= NEARLY_ALL * high
        return is_same and _overlap(one, other)
    if one.story == THE_SCORE and other.finding.kind == DRIVER:
        return _overlap(one, other)
    is_alike = one.story == other.story or _is_lower(one.finding)
    return one.finding.kind == other.finding.kind and is_alike and _overlap(one, other)


def _is_lower(finding: Finding) -> bool:
    """Who says a thing less is mostly the other side of who says it more."""
    figures = finding.figures
    return finding.kind == DIFFERENCE and figures["share"].value < figures["rest_share"].value


def _overlap(one: Candidate, other: Candidate) -> bool:
    return one.finding.view.id == other.finding.view.id and bool(one.topics & other.topics)


def _worth(candidate: Candidate, found: Sequence[Candidate]) -> tuple[bool, float]:
    """What each question's answers say most comes first: the rest is read against that."""
    finding = candidate.finding
    leads = finding.kind == MOST and finding.lines[0] in finding.view.lines.of_kind(TOPIC)
    kinds = sum(other.finding.kind == candidate.finding.kind for other in found)
    topics = sum(_overlap(candidate, other) for other in found)
    # The score in another guise waits for the drivers, which say it better.
    again = kinds + 2 * (candidate.story == THE_SCORE)
    return leads and kinds < LEADING, float(finding.importance * AGAIN**again * SAME_TOPIC**topics)
