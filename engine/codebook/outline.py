"""The topics of a codebook after its edits, without any rows. Refuses an edit that cannot hold."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from pith.engine.codebook import edits as e
from pith.engine.coding import Topic
from pith.engine.errors import InputError
from pith.engine.training.recipe import LONGEST_NAME
from pith.engine.training.run import Run
from pith.engine.vectors import unit

_ASSIGNED = {"move": "Moved {} to {}", "tag": "Tagged {} with {}", "untag": "Took {} out of {}"}


class Outline:
    def __init__(self, run: Run, edits: Iterable[e.Edit] = ()) -> None:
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

    def apply(self, edit: e.Edit) -> None:
        rule = getattr(edit, "rule", e.Rule())
        if not all(-(2**63) <= h < 2**63 for h in (*getattr(edit, "texts", ()), *rule.unticked)):
            raise InputError("This edit refers to a text by something that is not a text's hash.")
        match edit:
            case e.Rename():
                self._change(edit.topic, name=self._free_name(edit.name, edit.topic))
            case e.Describe():
                self._change(edit.topic, description=edit.description.strip())
            case e.Group():
                for topic_id in edit.topics:
                    self._change(topic_id, theme=edit.theme.strip())
            case e.Hide():
                self._hide(edit)
            case e.Pin():
                kept = [text for text in self.topic(edit.topic).pinned if text not in edit.texts]
                added = dict.fromkeys(edit.texts if edit.pinned else ())
                self._change(edit.topic, pinned=(*kept, *added))
            case e.Cutoff():
                self.cutoff = _share(edit.value, "cut-off")
            case e.Merge():
                self._merge(edit)
            case e.Split():
                self._split(edit)
            case e.Add():
                self._check_rule(edit.rule)
                self.topics.append(self._new_topic(edit.first_id, edit.name, edit.centre))
            case e.Extend():
                self.topic(edit.topic)
                self._check_rule(edit.rule)
            case e.Assign():
                self.topic(edit.topic)

    def _change(self, topic_id: int, **values: object) -> None:
        topic = self.topic(topic_id)
        self.topics[self.topics.index(topic)] = replace(topic, **values)  # type: ignore[arg-type]

    def _hide(self, edit: e.Hide) -> None:
        if edit.hidden and self.shown == [self.topic(edit.topic)]:
            raise InputError("The last topic cannot be hidden. Add or show another one first.")
        (self.hidden.add if edit.hidden else self.hidden.discard)(self.topic(edit.topic).id)

    def _merge(self, edit: e.Merge) -> None:
        joined = [self.topic(topic_id) for topic_id in dict.fromkeys((edit.topic, *edit.others))]
        if len(joined) < 2 or edit.topic in edit.others:
            raise InputError("Choose at least one other topic to merge with.")
        self.topics = [topic for topic in self.topics if topic not in joined[1:]]
        self.hidden -= {topic.id for topic in joined}
        self._change(
            edit.topic,
            name=self._free_name(edit.name, edit.topic),
            centre=unit(np.sum([topic.centre for topic in joined], axis=0)),
            sources=tuple(sorted({source for topic in joined for source in topic.sources})),
            description="\n".join(topic.description for topic in joined if topic.description),
            pinned=tuple(dict.fromkeys(text for topic in joined for text in topic.pinned)),
        )

    def _split(self, edit: e.Split) -> None:
        if not 2 <= len(edit.names) == len(edit.centres):
            raise InputError("A split needs at least two pieces, each with a name.")
        whole = self.topic(edit.topic)
        place = self.topics.index(whole)
        del self.topics[place]
        for k, (name, centre) in enumerate(zip(edit.names, edit.centres, strict=True)):
            piece = self._new_topic(edit.first_id + k, name, centre)
            inherited = replace(whole, id=piece.id, name=piece.name, centre=piece.centre)
            self.topics.insert(place + k, inherited)

    def _new_topic(self, topic_id: int, name: str, centre: e.Vector) -> Topic:
        if topic_id <= self.last_id:
            raise InputError(f"The topic id {topic_id} has been used before. Try the edit again.")
        self.last_id = topic_id
        return Topic(topic_id, self._free_name(name), unit(self._checked(centre)))

    def _free_name(self, name: str, own_id: int = 0) -> str:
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

    def _check_rule(self, rule: e.Rule) -> None:
        if not (rule.examples or rule.keywords) or not all(map(str.strip, rule.keywords)):
            raise InputError("Give at least one keyword or example.")
        _share(rule.closeness, "closeness")
        for example in rule.examples:
            self._checked(example)

    def _checked(self, vector: e.Vector) -> np.ndarray:
        if len(vector) != self._dimensions or max(map(abs, vector)) > 127:
            raise InputError("This edit was made for another encoder, and does not fit this run.")
        return np.array(vector, np.float32)


def _share(value: float, what: str) -> float:
    if not 0 <= value <= 1:
        raise InputError(f"Give a {what} from 0 to 1, not {value}.")
    return value


def summarise(edit: e.Edit, before: Outline) -> str:
    def named(*ids: int) -> str:
        return _quoted(before.topic(topic_id).name for topic_id in ids)

    match edit:
        case e.Rename():
            return f"Renamed {named(edit.topic)} to {_quoted([edit.name])}"
        case e.Describe():
            return f"Described {named(edit.topic)}"
        case e.Group():
            where = _quoted([edit.theme]) if edit.theme.strip() else "no theme"
            return f"Put {named(*edit.topics)} under {where}"
        case e.Hide():
            return f"{'Hid' if edit.hidden else 'Brought back'} {named(edit.topic)}"
        case e.Pin():
            verb = "Pinned" if edit.pinned else "Unpinned"
            return f"{verb} {_texts(edit.texts)} in {named(edit.topic)}"
        case e.Cutoff():
            return f"Set the cut-off from {before.cutoff:.2f} to {edit.value:.2f}"
        case e.Merge():
            return f"Merged {named(edit.topic, *edit.others)} as {_quoted([edit.name])}"
        case e.Split():
            return f"Split {named(edit.topic)} into {_quoted(edit.names)}"
        case e.Assign():
            return _ASSIGNED[edit.how].format(_texts(edit.texts), named(edit.topic))
        case e.Dismiss():
            return f"Marked {_texts(edit.texts)} as no answer"
        case e.Add():
            return f"Added {_quoted([edit.name])}"
        case e.Extend():
            return f"Brought texts like your corrections to {named(edit.topic)}"


def _quoted(names: Iterable[str]) -> str:
    return ", ".join(f"“{name.strip()}”" for name in names)


def _texts(hashes: tuple[int, ...]) -> str:
    return "1 text" if len(hashes) == 1 else f"{len(hashes):,} texts"
