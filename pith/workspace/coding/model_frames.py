"""A frame or names that a language model proposes, and the change that puts them in place."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from sqlalchemy.orm import Session

from pith.engine.assistant import framing, sampling
from pith.engine.assistant.framing import Drafted, FramingTask, Proposal
from pith.engine.codebook import edits as e
from pith.engine.errors import InputError
from pith.engine.review import choosing
from pith.engine.topics import examples
from pith.engine.topics.quotes import excerpt
from pith.engine.vectors import evenly
from pith.storage.codings import OnSaved
from pith.workspace.coding import codebooks, frames
from pith.workspace.coding.recoding import Worker
from pith.workspace.coding.views import View
from pith.workspace.review import model_codes, reviews

WORDS, LONGEST_EXAMPLE = 6, 300


class Line(NamedTuple):
    """Of a proposal, as the analyst sees it."""

    net: str
    name: str
    description: str
    made_of: list[str]  # the present topics, with their sizes


def task(view: View, *, only_names: bool) -> FramingTask:
    predictions, coding, offered = view.predictions, view.coding, reviews.offered(view)

    def shown(rows: np.ndarray) -> list[str]:
        texts = model_codes.outgoing(view, rows[offered[rows]])
        return [excerpt(text)[:LONGEST_EXAMPLE] for text in texts]

    def drafted(column: int) -> Drafted:
        typical = examples.typical_rows(predictions, coding, column, 1)
        others = evenly(coding.rows_of(column), 4 * framing.EXAMPLES)
        rows = examples.distinct_rows(predictions, others, framing.EXAMPLES - 1, typical)
        words = [sampling.outgoing(word.text) for word in view.words()[column] if word.weight]
        topic = coding.topics[column]
        return Drafted(topic.id, topic.name, words[:WORDS], shown(np.hstack([typical, rows])))

    topics = [drafted(k) for k in coding.ranking if not coding.topics[k].is_other]
    if only_names:
        return FramingTask(model_codes.question(view), topics, None)
    spread = choosing.teaching_rows(predictions, coding, framing.SAMPLE, offered, by_doubt=False)
    return FramingTask(model_codes.question(view), topics, shown(spread))


def lines(view: View, proposal: Proposal) -> tuple[list[Line], list[str]]:
    """The proposed topics by their nets, and the names of the present ones that would go."""
    mapped = _mapped(view, proposal)

    def names(place: int | None) -> list[str]:
        sized = zip(view.coding.topics, view.coding.sizes, strict=True)
        return [f"{t.name} ({size:,})" for t, size in sized if mapped.get(t.id, -1) == place]

    found = [Line(t.net, t.name, t.description, names(k)) for k, t in enumerate(proposal.frame)]
    return sorted(found, key=lambda line: (not line.net, line.net)), names(None)


def without_clashes(view: View, proposal: Proposal) -> Proposal:
    """Of names alone. One that another topic has now would join the two, and "Other" would make a
    catch-all, so those are not given.
    """
    topics = {topic.id: topic for topic in (*view.coding.topics, *view.coding.hidden)}
    owners = {topic.name.casefold(): topic_id for topic_id, topic in topics.items()}
    owners, frame = {reviews.OTHER.casefold(): 0} | owners, list(proposal.frame)
    for topic_id, place in proposal.mapped.items():
        if place is not None and owners.get(frame[place].name.casefold(), topic_id) != topic_id:
            frame[place] = replace(frame[place], name=topics[topic_id].name)
    return proposal._replace(frame=tuple(frame))


def use(view: View, proposal: Proposal, model: str, worker: Worker, on_saved: OnSaved) -> None:
    """One change, with the learning that finds the answers of any new topic."""
    made = frames.edits(view, proposal.frame, _mapped(view, proposal), worker)
    edits = [e.ModelFrame(model), *(edit for edit in made if not isinstance(edit, e.Order))]

    def saved(session: Session) -> None:
        on_saved(session, view.id)

    if reviews.adds_names(edits):
        reviews.learn(view, worker, on_saved=on_saved, first=edits)
    else:
        codebooks.commit(view.codebook, edits, on_saved=saved)


def _mapped(view: View, proposal: Proposal) -> frames.Mapped:
    if {topic.id for topic in view.coding.topics if not topic.is_other} != set(proposal.mapped):
        raise InputError("The topics have changed since this was proposed, perhaps in another tab.")
    return proposal.mapped | frames.namesakes(view, proposal.frame)
