"""What the analyst has pinned, reworded or dropped. It is kept in the file's setup, by key."""

from collections.abc import Sequence
from dataclasses import replace

from pith.engine.errors import InputError
from pith.engine.topics.lines import TOPIC
from pith.workspace.analysis.findings.finding import CHANGED, Candidate, Finding, Lapsed
from pith.workspace.analysis.findings.questions import key_of
from pith.workspace.coding import views
from pith.workspace.coding.views import View
from pith.workspace.data import setups
from pith.workspace.data.setups import Setup

LONGEST_SENTENCE = 300


def pin(finding: Finding, pinned: bool = True) -> None:
    """It comes first, after those pinned before it."""
    setup = _stored(finding)
    kept = _without(setup, finding.key)
    added = ((finding.key, finding.original or finding.sentence),) * pinned
    dropped = kept.dropped if pinned else setup.dropped
    setups.change(finding.view.dataset_id, pinned=kept.pinned + added, dropped=dropped)


def reword(finding: Finding, sentence: str) -> None:
    """With the figures as they now stand. An empty sentence brings back Pith's."""
    sentence = " ".join(sentence.split())
    if len(sentence) > LONGEST_SENTENCE:
        raise InputError(
            f"That has {len(sentence):,} characters, too many for a slide's title. Shorten it to "
            f"{LONGEST_SENTENCE}."
        )
    is_own = sentence not in ("", finding.original or finding.sentence)
    added = ((finding.key, sentence, _said(finding)),) * is_own
    kept = _without(_stored(finding), finding.key)
    others = [choice for choice in kept.model_worded if choice[0] != finding.key]
    setups.change(finding.view.dataset_id, reworded=kept.reworded + added, model_worded=others)


def drop(finding: Finding, dropped: bool = True) -> None:
    kept = _without(_stored(finding), finding.key)
    added = (finding.key,) * dropped
    setups.change(finding.view.dataset_id, pinned=kept.pinned, dropped=kept.dropped + added)


def forget(finding: Finding | Lapsed) -> None:
    """Take back all three."""
    kept = _without(_stored(finding), finding.key)
    setups.change(
        finding.view.dataset_id, pinned=kept.pinned, reworded=kept.reworded, dropped=kept.dropped
    )


def applied(candidates: Sequence[Candidate], setup: Setup) -> list[Candidate]:
    """Each with the key that it was stored by, its pin and its wording."""
    pinned, reworded = dict(setup.pinned), {key: rest for key, *rest in setup.reworded}
    stored, found = {*pinned, *reworded, *setup.dropped}, []
    for candidate in candidates:
        key = next((key for key in candidate.keys if key in stored), candidate.finding.key)
        finding = replace(candidate.finding, key=key, is_pinned=key in pinned)
        if key in reworded:
            sentence, said = reworded[key]
            flag = "" if said == _said(finding) else CHANGED
            finding = replace(finding, sentence=str(sentence), original=finding.sentence, flag=flag)
        found.append(candidate._replace(finding=finding))
    return found


def as_worded(finding: Finding, setup: Setup) -> Finding:
    """A language model's sentence holds only while Pith's is word for word the one that it got."""
    for key, sentence, original in setup.model_worded:
        if (key, original) == (finding.key, finding.sentence) and not finding.original:
            return replace(finding, sentence=sentence, original=original, is_by_model=True)
    return finding


def lapsed(holding: Sequence[Candidate], asked: Sequence[View], setup: Setup) -> list[Lapsed]:
    """Of the questions that were asked for."""
    sentences = dict(setup.pinned) | {key: sentence for key, sentence, _ in setup.reworded}
    gone = sentences.keys() - {candidate.finding.key for candidate in holding} - {*setup.dropped}
    return [
        Lapsed(key, key.split(":")[1], sentence, view)
        for view in asked
        for key, sentence in sentences.items()
        if key in gone and key.startswith(f"{key_of(view)}:")
    ]


def _said(finding: Finding) -> tuple[str, ...]:
    """Its figures as shown, and its topics: another may take the lead with the same share."""
    lines = finding.view.lines
    ids = (f"topic {lines.topics[k].id}" for k in finding.lines if lines.about[k].kind == TOPIC)
    return (*(figure.shown for figure in finding.figures.values() if figure.shown), *ids)


def _stored(finding: Finding | Lapsed) -> Setup:
    """With whatever was chosen since the finding was drawn."""
    return views.get(finding.view.id).setup


def _without(setup: Setup, key: str) -> Setup:
    return replace(
        setup,
        pinned=tuple(choice for choice in setup.pinned if choice[0] != key),
        reworded=tuple(choice for choice in setup.reworded if choice[0] != key),
        dropped=tuple(choice for choice in setup.dropped if choice != key),
    )
