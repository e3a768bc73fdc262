"""One line of history for each edit."""

from collections.abc import Iterable

from pith.engine.analysis import edits as e
from pith.engine.analysis.outline import Outline

_ASSIGNED = {"move": "Moved {} to {}", "tag": "Tagged {} with {}", "untag": "Took {} out of {}"}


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
