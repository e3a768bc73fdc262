"""What the browser is told of a desk's screen."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from pith.charts.shapes import NEUTRAL, TONE_COLOURS, topic_colour
from pith.engine.codebook import edits as e
from pith.engine.coding import Coding
from pith.engine.sentiment.judge import Tone
from pith.engine.training.recipe import LONGEST_NAME
from pith.engine.vectors import similarity
from pith.pages.review.desk import KEY, Desk, Screen, this
from pith.pages.widgets import behind, components
from pith.workspace.coding.views import View
from pith.workspace.review import reviews


def show(
    desk: Desk,
    view: View,
    screen: Screen,
    topic: int | None,
    beside: Mapping[str, Any],
    **standing: Any,
) -> None:
    """`topic` is the id of the only one that is asked about, `beside` has columns to show with
    each answer, and `standing` fills the bar.
    """
    coding = _held_still(view, screen)
    answers, likely = (
        _answers(desk, view, coding, screen, topic, beside),
        _likely(view, coding, screen),
    )
    other = coding.other or coding.named(reviews.OTHER)
    topics: list[dict[str, Any]] = [
        {"id": t.id, "name": t.name, "colour": NEUTRAL if t.is_other else topic_colour(t.id)}
        for t in coding.topics
    ]
    data = {
        "screen": screen.token,
        "cards": [
            {"answers": [answers[row] for row in group.tolist()], "likely": ids, "proposed": name}
            for group, ids, name in zip(screen.groups, likely, screen.proposed, strict=True)
        ],
        "topic": topic,
        "topics": topics,
        "other": other.id if other else reviews.OTHER,
        "focus": dict(zip(("turn", "row"), desk.focus, strict=True)),
        "tones": desk.has_sentiment
        and [{"id": tone, "name": tone.label, "colour": TONE_COLOURS[tone]} for tone in Tone],
        "blind": screen.is_blind,
        "isQueue": screen.is_queue,
        "revision": view.revision,
        "canUndo": bool(desk.changes),
        "canGoBack": len(desk.screens) > 1 and not screen.is_blind,
        "longestName": LONGEST_NAME,
        "acknowledged": desk.shown(view),
        **standing,
    }
    if desk.said:
        data["news"] = desk.said
    components.mount("review", KEY, data, this)


def _held_still(view: View, screen: Screen) -> Coding:
    """Without what Pith has learned since the screen came: no code changes under a finger."""
    edits = view.codebook.edits
    later = [edit for edit in edits[screen.edits :] if not isinstance(edit, e.Learn)]
    is_same = len(later) == len(edits[screen.edits :])
    return view.coding if is_same else view.under([*edits[: screen.edits], *later])


def _answers(
    desk: Desk,
    view: View,
    coding: Coding,
    screen: Screen,
    topic: int | None,
    beside: Mapping[str, Any],
) -> dict[int, dict[str, Any]]:
    rows, hashes = screen.rows, view.predictions.hashes
    done = coding.read[rows] | (screen.is_queue & ~coding.uncoded[rows])
    if topic is not None:
        done = coding.decided(rows)[:, coding.ids == topic].any(axis=1)
    members, tones = coding.members[rows].toarray() > 0, dict[tuple[int, int], int]()
    if screen.is_blind:  # only what a person has said
        members &= coding.decided(rows) & coding.read[rows, None]
        said = coding.toned[rows].tocoo()
        pairs = zip(rows[said.row].tolist(), coding.ids[said.col].tolist(), strict=True)
        tones = dict(zip(pairs, said.data.tolist(), strict=True))
    elif desk.has_sentiment:
        tones = reviews.tones_shown(view, rows, screen.edits, coding)
    orders = np.argsort(-coding.chances[rows].toarray(), axis=1, kind="stable")
    copies = dict(
        zip(*np.unique(hashes[np.isin(hashes, hashes[rows])], return_counts=True), strict=True)
    )
    values = behind.taken(beside, rows)
    return {
        row: {
            "row": row,
            "count": int(copies[hashes[row]]),
            "pieces": screen.pieces[place],
            "about": " · ".join(
                [f"{name}: {cells[place]}" for name, cells in values.items()]
                + ([] if screen.is_blind else _by_model(coding, row))
            ),
            "topics": coding.ids[order[members[place, order]]].tolist(),
            "tones": {topic: tone for (of_row, topic), tone in tones.items() if of_row == row},
            "done": bool(done[place]),
            "dismissed": not coding.answered[row],
        }
        for place, (row, order) in enumerate(zip(rows.tolist(), orders, strict=True))
    }


def _by_model(coding: Coding, row: int) -> list[str]:
    if not coding.by_model[row]:
        return []
    names = ", ".join(coding.topics[k].name for k in coding.scored[[row]].indices) or "no topic"
    return ["Model-labelled", *[f"Pith would give {names}"] * (row in coding.disputed)]


def _likely(view: View, coding: Coding, screen: Screen) -> list[list[int]]:
    """For each card, the topics from the likeliest; in a check, by their names."""
    subjects = np.array([not topic.is_other for topic in coding.topics])
    if screen.is_blind:
        by_name = sorted(coding.topics, key=lambda topic: topic.name.casefold())
        return [[topic.id for topic in by_name if not topic.is_other]] * len(screen.groups)
    centres, found = np.stack([topic.centre for topic in coding.topics]), []
    for rows in screen.groups:
        # Nearness in meaning orders the many topics whose chance is too small to have been kept.
        nearness = similarity(view.predictions.whole.vectors[rows], centres) / 20
        order = np.argsort(-(coding.chances[rows].toarray() + nearness).sum(axis=0), kind="stable")
        found.append(coding.ids[order[subjects[order]]].tolist())
    return found
