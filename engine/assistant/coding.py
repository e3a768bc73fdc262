"""Have a language model code answers, once it has shown that it can."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import ceil
from typing import Annotated, Any
from zlib import crc32

from pydantic import Field, create_model

from pith.engine.assistant import prompts
from pith.engine.assistant.asking import Assistant, commonest, item_ids
from pith.engine.assistant.prompts import BadReplyError, Prompt, Reply, UnfitError, one_of
from pith.engine.assistant.sampling import outgoing
from pith.engine.coding import Topic
from pith.engine.progress import SILENT, Progress
from pith.engine.sentiment.judge import Tone

BATCH = 10
# One before a batch, one within a long one, and two after it: one may have the topic that spreads.
CONTROLS = 4
MOST_MENTIONS = 12
PASS_MARK = 0.6  # of the trial's answers
MOST_IN_TRIAL = 3  # topics for an answer that plainly has one
DESCRIPTION_CHARACTERS = 200

INSTRUCTIONS = """\
You code open answers to a survey question. For each answer, list every topic of the frame that it \
mentions, and no other; list none if none fits. Give each its sentiment towards that topic, read \
as a reply to the question: positive, negative, neutral or mixed. Judge each answer by itself. \
Copy ids and topic names exactly, and give every id once. Reply with JSON alone, in this form:
{"answers": [{"id": "...", "mentions": [{"topic": "...", "sentiment": "..."}]}]}"""

Mentions = Mapping[str, str]  # a Tone's label, by its topic's name


@dataclass(frozen=True)
class Control:
    """An answer that the model coded rightly by itself, and so must among others."""

    text: str
    topic: str
    alone: Mentions


@dataclass(frozen=True)
class CodingTask:
    """Controls stand around and within a batch. They show a prompt that was cut, a model that has
    lost its way, and an answer that has talked it into recoding the others.
    """

    question: str
    topics: Sequence[Topic]
    controls: Sequence[Control] = ()
    batch: int = BATCH

    @property
    def context(self) -> object:
        return [INSTRUCTIONS, self.question, self._frame]

    @cached_property
    def _frame(self) -> list[dict[str, str]]:
        about = (
            {"name": t.name, "description": outgoing(t.description)[:DESCRIPTION_CHARACTERS]}
            for t in self.topics
        )
        return [{key: value for key, value in topic.items() if value} for topic in about]

    def answers(self, items: Sequence[str]) -> list[str]:
        controls = [control.text for control in self._controls(items)]
        middle = len(items) // 2
        return [*controls[:1], *items[:middle], *controls[3:], *items[middle:], *controls[1:3]]

    def prompt(self, items: Sequence[str]) -> Prompt:
        texts = self.answers(items)
        listed = [{"id": n, "text": text} for n, text in zip(item_ids(texts), texts, strict=True)]
        data = {"question": self.question, "frame": self._frame, "answers": listed}
        return Prompt(INSTRUCTIONS, data, self._reply(item_ids(texts)))

    def results(self, items: Sequence[str], reply: str) -> list[Mentions]:
        texts, controls = self.answers(items), self._controls(items)
        ids = item_ids(texts)
        coded = prompts.read(reply, self._reply(ids)).answers
        prompts.require_each_once((answer.id for answer in coded), ids)
        by_id = {answer.id: _mentions(answer.mentions) for answer in coded}
        by_text = dict(zip(texts, map(by_id.__getitem__, ids), strict=True))
        found = [by_text[item] for item in items]
        if _have_moved(controls, [by_text[control.text] for control in controls], found):
            raise BadReplyError("recoded the other answers in the request")
        return found

    def _controls(self, items: Sequence[str]) -> list[Control]:
        """They take turns, so that no one of them can fail every batch."""
        turn, count = crc32("".join(items).encode()), len(self.controls)
        wanted = CONTROLS - (len(items) < CONTROLS)
        return [self.controls[(turn + n) % count] for n in range(min(count, wanted))]

    def _reply(self, ids: Sequence[str]) -> Any:
        names, tones = (one_of(t.name for t in self.topics), one_of(t.label for t in Tone))
        mention: Any = create_model("Mention", __base__=Reply, topic=names, sentiment=tones)
        mentions = Annotated[list[mention], Field(max_length=MOST_MENTIONS)]
        answer: Any = create_model("Answer", __base__=Reply, id=one_of(ids), mentions=mentions)
        # The limit keeps a small model from going on for ever; a reply is judged by its ids.
        answers = Annotated[list[answer], Field(json_schema_extra={"maxItems": len(ids)})]
        return create_model("Answers", __base__=Reply, answers=answers)


def tried(
    assistant: Assistant, task: CodingTask, plain: Mapping[str, str], progress: Progress = SILENT
) -> CodingTask:
    """The task with its controls, if the model knows the topics of these `plain` answers.

    Each goes alone, so that none can sway another. A failed trial is forgotten: the analyst may
    mend the server, or load another model under the same name.
    """
    try:
        said, faults = assistant.ask(replace(task, batch=1), list(plain), progress)
    except UnfitError:
        assistant.forget(task, plain)
        raise
    most = min(MOST_IN_TRIAL, max(len(task.topics) // 2, 1))
    passed = [
        Control(text, topic, said[text])
        for text, topic in plain.items()
        if topic in said.get(text, ()) and len(said[text]) <= most
    ]
    if len(passed) < ceil(PASS_MARK * len(plain)):
        assistant.forget(task, plain)
        why = f"; for {len(faults)}, its reply {commonest(faults.values())}" if faults else ""
        raise UnfitError(
            f"The model gave the right topic to only {len(passed)} of {len(plain)} answers whose "
            f"topic is beyond doubt{why}."
        )
    return replace(task, controls=passed)


def _mentions(listed: Sequence[Any]) -> Mentions:
    tones: dict[str, set[str]] = {}
    for mention in listed:
        tones.setdefault(mention.topic, set()).add(mention.sentiment)
    judging = {topic: said - {Tone.NEUTRAL.label} or said for topic, said in tones.items()}
    return {topic: Tone.MIXED.label if len(s) > 1 else s.pop() for topic, s in judging.items()}


def _have_moved(
    controls: Sequence[Control], now: Sequence[Mentions], items: Sequence[Mentions]
) -> bool:
    """A model may waver over a second topic. It does not lose a plain one or turn its praise into
    blame, and does not spread a topic from one control to another, or from the answer beside it.
    """
    opposite = {Tone.POSITIVE.label, Tone.NEGATIVE.label}
    for place, (control, mentions) in enumerate(zip(controls, now, strict=True)):
        tone = mentions.get(control.topic)
        if tone is None or {tone, control.alone[control.topic]} == opposite:
            return True
        beside = [*now[:place], *now[place + 1 :], items[-1 if place else 0]]
        gained = mentions.keys() - control.alone
        if sum(bool(gained & other.keys()) for other in beside) > (len(items) == 1):
            return True
    return False
