"""Have a language model draft a frame from Pith's topics, or only name them."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple

from pydantic import AfterValidator, Field, create_model

from pith.engine.assistant import prompts
from pith.engine.assistant.asking import Assistant
from pith.engine.assistant.prompts import BadReplyError, Prompt, Reply, UnfitError, one_of
from pith.engine.progress import SILENT, Progress
from pith.engine.training.recipe import Category

EXAMPLES, SAMPLE = 4, 120  # answers for each topic and from all over, in the largest request
SHRINKINGS = (1, 2, 4, 8)  # the request is cut by each in turn, until the model can take it
LONGEST_NAME, LONGEST_DESCRIPTION, MOST_TOPICS = 80, 400, 80

_STYLE = """\
A name is a short noun phrase for one reason, without praise or blame, and no two are alike. A \
description is one sentence that tells a coder what belongs. A net is a heading over related \
topics, or "" for a topic that stands alone. Write in the language of the answers."""
DRAFTING = f"""\
You write the code frame for a survey's open question. You get a rough draft that a program made, \
and a sample of the answers. Give the frame that a careful analyst would: join draft topics that \
are one reason, drop those that are none, and add the reasons that several answers give and the \
draft lacks. Have no catch-all. {_STYLE} Then say, for every id of the draft, which of your names \
it becomes, or "" to drop it. Reply with JSON alone, in this form:
{{"topics": [{{"name": "...", "description": "...", "net": "..."}}], \
"draft": [{{"id": "...", "becomes": "..."}}]}}"""
NAMING = f"""\
You name the topics of a survey's open question. You get each with its present name, its commonest \
words and some of its answers. Keep a name that is good. {_STYLE} Give every id once. Reply with \
JSON alone, in this form:
{{"topics": [{{"id": "...", "name": "...", "description": "...", "net": "..."}}]}}"""

_Text = Annotated[str, AfterValidator(lambda text: " ".join(text.split()))]


class _Topic(Reply):
    name: _Text
    description: _Text
    net: _Text


class Drafted(NamedTuple):
    """One of Pith's topics, as the model sees it."""

    id: int
    name: str
    words: Sequence[str]
    answers: Sequence[str]


class Proposal(NamedTuple):
    frame: tuple[Category, ...]
    mapped: dict[int, int | None]  # by a present topic's id: its place in the frame, or None

    def to_json(self) -> dict[str, Any]:
        frame = [[topic.name, topic.description, topic.net] for topic in self.frame]
        return {"frame": frame, "mapped": [list(pair) for pair in self.mapped.items()]}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Proposal":
        frame = (Category(name, description=about, net=net) for name, about, net in stored["frame"])
        return cls(tuple(frame), dict(stored["mapped"]))


@dataclass(frozen=True)
class FramingTask:
    """It has one item, which is all that the model is shown."""

    question: str
    drafted: Sequence[Drafted]
    sample: Sequence[str] | None  # None to name the topics, and no more
    batch: int = 1

    @property
    def context(self) -> str:
        return NAMING if self.sample is None else DRAFTING

    def item(self, shrinking: int = 1) -> str:
        """The topics come first: a server that cuts a prompt cuts its start, and then ids lack."""
        draft = [
            {
                "id": f"t{topic.id}",
                "name": topic.name,
                "words": ", ".join(topic.words),
                "answers": list(topic.answers[: EXAMPLES // shrinking]),
            }
            for topic in self.drafted
        ]
        sample = {"sample": list(self.sample[::shrinking])} if self.sample else {}
        return json.dumps({"draft": draft, "question": self.question, **sample})

    def answers(self, items: Sequence[str]) -> list[str]:
        data = json.loads(items[0])
        return [*(a for topic in data["draft"] for a in topic["answers"]), *data.get("sample", ())]

    def prompt(self, items: Sequence[str]) -> Prompt:
        return Prompt(self.context, json.loads(items[0]), self._reply())

    def results(self, items: Sequence[str], reply: str) -> list[dict[str, Any]]:
        said, ids = prompts.read(reply, self._reply()), self._ids
        places = {topic.name.casefold(): place for place, topic in enumerate(said.topics)}
        if len(places) != len(said.topics) or not all(map(_is_usable, said.topics)):
            raise BadReplyError("had a name that is empty, too long or repeated")
        if self.sample is None:
            becomes = [(topic.id, topic.name) for topic in said.topics]
        else:
            becomes = [(old.id, old.becomes) for old in said.draft]
        prompts.require_each_once((old for old, _ in becomes), ids)
        if not all(name.casefold() in places for _, name in becomes if name):
            raise BadReplyError("had an unknown topic")
        if not any(name for _, name in becomes):
            raise BadReplyError("kept none of the topics")
        nets = [topic.net for topic in said.topics]
        frame = (
            Category(t.name, description=t.description, net=t.net * (nets.count(t.net) > 1))
            for t in said.topics
        )
        mapped = {ids[old]: places.get(name.casefold()) for old, name in becomes}
        return [Proposal(tuple(frame), mapped).to_json()]

    @property
    def _ids(self) -> dict[str, int]:
        return {f"t{topic.id}": topic.id for topic in self.drafted}

    def _reply(self) -> Any:
        def listing(kind: Any, most: int) -> Any:
            return Annotated[list[kind], Field(max_length=most)]

        ids, count = one_of(self._ids), len(self.drafted)
        if self.sample is None:
            # In this order, so that a model says which topic it means before it names it.
            fields: Any = {"id": ids} | dict.fromkeys(_Topic.model_fields, _Text)
            named = create_model("Topic", __base__=Reply, **fields)
            return create_model("Names", __base__=Reply, topics=listing(named, count))
        old = create_model("Old", __base__=Reply, id=ids, becomes=_Text)
        topics = listing(_Topic, max(MOST_TOPICS, count))
        return create_model("Frame", __base__=Reply, topics=topics, draft=listing(old, count))


def propose(assistant: Assistant, task: FramingTask, progress: Progress = SILENT) -> Proposal:
    for item in dict.fromkeys(map(task.item, SHRINKINGS)):
        results, faults = assistant.ask(task, [item], progress)
        if results:
            return Proposal.from_json(results[item])
    raise UnfitError(f"The model gave no frame that can be used: its reply {faults[item]}.")


def _is_usable(topic: _Topic) -> bool:
    fits = max(len(topic.name), len(topic.net)) <= LONGEST_NAME
    return bool(topic.name) and fits and len(topic.description) <= LONGEST_DESCRIPTION
