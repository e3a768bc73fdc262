"""What one step of teaching sees: some answers of one survey, and its frame in changing words."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pith.engine.text.preprocessing import Preprocessing
from pith.engine.topics.phrases import Passages
from pith.engine.topics.reasons import listed_reasons
from training.surveys import GENERAL, NONE, OTHER, Answer, Survey, Topic

ANSWERS, PHRASES, STRANGERS = 20, 7, 14  # in a batch
JOINED, MISTYPED = 0.12, 0.1  # shares of the answers
NET_SHARE, NET_WEIGHT = 0.4, 0.4  # a net is a broad name, though often a vague one
JOINTS = (", ", ". ", " ", " - ", "; ")
GENERAL_NAMES = {
    (GENERAL, "positive"): ("General praise", "Good overall", "Generally satisfied", "Thanks"),
    (GENERAL, "negative"): ("General criticism", "Bad overall", "Generally dissatisfied"),
    (NONE, "?"): ("Nothing", "No comment", "No answer"),
}


class Stretch(NamedTuple):
    """Characters of an answer, with the tones of all its mentions."""

    row: int
    start: int
    end: int
    tones: set[str]


@dataclass(frozen=True)
class Batch:
    answers: list[Answer]
    names: list[str]
    targets: np.ndarray  # answers x names
    weights: np.ndarray  # of each name
    topics: list[str]  # the codes that the first names stand for
    stretches: list[Stretch]
    is_description: np.ndarray  # of each name
    strangers: list[str]  # common reasons from outside the frame
    is_coded: np.ndarray  # of each answer: whether the frame holds all that it says
    phrases: list[str]  # from the answers, and on the whole unfit to be names


def batches(surveys: Sequence[Survey], chance: random.Random) -> Iterator[Batch]:
    """One pass over all the answers."""
    known = {n.casefold() for s in surveys for t in s.topics for n in (t.name, *t.other_names)}
    parts = []
    for survey in surveys:
        texts = [answer.text for answer in survey.answers]
        found = Passages(texts, Preprocessing(survey.language)).phrases()
        phrases = sorted(p.text for p in found.elements() if p.text.casefold() not in known)
        answers = chance.sample(survey.answers, len(texts))
        count = max(1, round(len(answers) / ANSWERS))
        parts += [(survey, answers[start::count], phrases) for start in range(count)]
    for survey, answers, phrases in chance.sample(parts, len(parts)):
        yield _batch(survey, answers, chance.choices(phrases, k=PHRASES), chance)


def _batch(survey: Survey, some: list[Answer], phrases: list[str], chance: random.Random) -> Batch:
    answers, stretches = list[Answer](), list[Stretch]()
    waiting = [_mistyped(answer, chance) for answer in some]
    while waiting:
        answer, row = waiting.pop(), len(answers)
        if waiting and chance.random() < JOINED and _can_join(answer, waiting[-1]):
            first, second = answer, waiting.pop()
            text = first.text.rstrip(".") + chance.choice(JOINTS) + second.text
            answer, cut = Answer(text, first.tones | second.tones), len(text) - len(second.text)
            stretches.append(Stretch(row, 0, cut, set(first.tones.values())))
            stretches.append(Stretch(row, cut, len(text), set(second.tones.values())))
        answers.append(answer)
        stretches.append(Stretch(row, 0, len(answer.text), set(answer.tones.values())))

    names = [_reworded(topic, chance) for topic in survey.topics]
    columns = [[topic.name in a.tones for a in answers] for topic in survey.topics]
    for (code, tone), wordings in GENERAL_NAMES.items():
        names.append(chance.choice(wordings))
        columns.append([a.tones.get(code) == tone for a in answers])
    weights = [1.0] * len(names)
    for net in dict.fromkeys(topic.net for topic in survey.topics):
        if chance.random() < NET_SHARE:
            under = {topic.name for topic in survey.topics if topic.net == net}
            names.append(net)
            columns.append([bool(under & set(a.tones)) for a in answers])
            weights.append(NET_WEIGHT)
    listed = listed_reasons(survey.language)
    strangers = [
        reason.name for reason in chance.sample(listed, STRANGERS) if not reason.is_general
    ]
    descriptions = {topic.description for topic in survey.topics}
    return Batch(
        answers,
        names,
        np.array(columns, np.float32).T,
        np.array(weights, np.float32),
        [topic.name for topic in survey.topics],
        [stretch for stretch in stretches if stretch.tones and "?" not in stretch.tones],
        np.array([name in descriptions for name in names]),
        strangers,
        np.array([bool(a.tones) and OTHER not in a.tones for a in answers]),
        [phrase[0].upper() + phrase[1:] for phrase in phrases],
    )


def _can_join(first: Answer, second: Answer) -> bool:
    codes = [*first.tones, *second.tones]
    return len(set(codes)) == len(codes) and not {GENERAL, NONE} & set(codes)


def _reworded(topic: Topic, chance: random.Random) -> str:
    """As another analyst might have called it."""
    other = chance.choice(topic.other_names or [topic.name])
    wordings = topic.name, other, topic.description, f"{topic.net}: {topic.name}"
    return chance.choices(wordings, (50, 36, 7, 7))[0]


def _mistyped(answer: Answer, chance: random.Random) -> Answer:
    text = answer.text
    if len(text) < 6 or chance.random() >= MISTYPED:
        return answer
    at = chance.randrange(1, len(text) - 1)
    slip = chance.choice([text[at + 1], text[at + 1] + text[at], text[at] + text[at : at + 2]])
    return Answer(text[:at] + slip + text[at + 2 :], answer.tones)
