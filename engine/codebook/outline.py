"""The topics of a codebook after its edits, without any rows."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Protocol

import numpy as np

from pith.engine.codebook.rules import Vector
from pith.engine.coding import Topic
from pith.engine.errors import InputError
from pith.engine.training.recipe import LONGEST_NAME
from pith.engine.training.run import Run
from pith.engine.vectors import unit


class ChangesTopics(Protocol):
    def change_topics(self, outline: "Outline") -> None: ...


class Outline:
    def __init__(self, run: Run, edits: Iterable[ChangesTopics] = ()) -> None:
        self.topics = [Topic(k + 1, name, run.centres[k], (k,)) for k, name in enumerate(run.names)]
        self.hidden: set[int] = set()
        self.cutoff = run.info.cutoff
        self.last_id = len(self.topics)
        self._dimensions = run.centres.shape[1]
        for edit in edits:
            self.apply(edit)

    @property
    def shown(self) -> list[Topic]:
        return [topic for topic in self.topics if topic.id not in self.hidden]

    def topic(self, topic_id: int) -> Topic:
        for topic in self.topics:
            if topic.id == topic_id:
                return topic
        raise InputError(
            f"There is no topic {topic_id}; it may have been merged or split, perhaps in another "
            "tab. Choose from the topics as they are now."
        )

    def apply(self, edit: ChangesTopics) -> None:
        edit.change_topics(self)

    def change(self, topic_id: int, **values: object) -> None:
        topic = self.topic(topic_id)
        self.topics[self.topics.index(topic)] = replace(topic, **values)  # type: ignore[arg-type]

    def new_topic(self, topic_id: int, name: str, centre: Vector) -> Topic:
        if topic_id <= self.last_id:
            raise InputError(f"The topic id {topic_id} has been used before. Try the edit again.")
        self.last_id = topic_id
        return Topic(topic_id, self.free_name(name), unit(self.checked(centre)))

    def free_name(self, name: str, own_id: int = 0) -> str:
        name = " ".join(name.split())
        if not 0 < len(name) <= LONGEST_NAME:
            raise InputError(f"Give the topic a name of 1 to {LONGEST_NAME} characters.")
        for other in self.topics:
            if other.id != own_id and other.name.casefold() == name.casefold():
                raise InputError(
                    f"Topic {other.id} is already called “{other.name}”. "
                    "Choose another name, or merge the two."
                )
        return name

    def checked(self, vector: Vector) -> np.ndarray:
        if len(vector) != self._dimensions or max(map(abs, vector)) > 127:
            raise InputError("This edit was made for another encoder, and does not fit this run.")
        return np.array(vector, np.float32)
