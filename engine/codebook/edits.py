"""The analyst's edits, as data.

An edit carries all that it needs, so that it means the same on another file or machine. It knows
a text by its hash and a meaning by its vector; it never holds a copy of a row.
"""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import cache
from typing import Any, Literal

Vector = tuple[int, ...]  # a direction, at one signed byte a dimension


@dataclass(frozen=True)
class Rename:
    topic: int
    name: str


@dataclass(frozen=True)
class Describe:
    topic: int
    description: str


@dataclass(frozen=True)
class Group:
    """Put topics under a broader theme; an empty theme takes them out again."""

    topics: tuple[int, ...]
    theme: str


@dataclass(frozen=True)
class Hide:
    topic: int
    hidden: bool = True


@dataclass(frozen=True)
class Pin:
    topic: int
    texts: tuple[int, ...]
    pinned: bool = True


@dataclass(frozen=True)
class Cutoff:
    value: float


@dataclass(frozen=True)
class Merge:
    """`topic` keeps its id, and takes in the rows of `others`."""

    topic: int
    others: tuple[int, ...]
    name: str


@dataclass(frozen=True)
class Split:
    """Each row of `topic` goes to the nearest of `centres`; these get ids from `first_id` on."""

    topic: int
    names: tuple[str, ...]
    centres: tuple[Vector, ...]
    first_id: int = 0


@dataclass(frozen=True)
class Assign:
    """A manual code. `move` leaves the texts under `topic` alone; `tag` adds it to their others."""

    topic: int
    texts: tuple[int, ...]
    how: Literal["move", "tag", "untag"] = "move"


@dataclass(frozen=True)
class Dismiss:
    """Mark texts as non-answers."""

    texts: tuple[int, ...]


@dataclass(frozen=True)
class Rule:
    """Finds the texts that hold a keyword, or that have a part close to an example.

    `reach` says what becomes of them: `all` count under the topic beside their others, `uncertain`
    only if they have no other, and `closer` move to it if it fits them better than their own.
    """

    keywords: tuple[str, ...] = ()
    examples: tuple[Vector, ...] = ()
    closeness: float = 0.6  # the least cosine to an example
    reach: Literal["all", "uncertain", "closer"] = "all"
    unticked: tuple[int, ...] = ()


@dataclass(frozen=True)
class Add:
    name: str
    centre: Vector
    rule: Rule
    first_id: int = 0


@dataclass(frozen=True)
class Extend:
    """Bring more rows to a topic, as learned from manual codes."""

    topic: int
    rule: Rule


Edit = (
    Rename
    | Describe
    | Group
    | Hide
    | Pin
    | Cutoff
    | Merge
    | Split
    | Assign
    | Dismiss
    | Add
    | Extend
)
_KINDS: dict[str, type[Edit]] = {kind.__name__.lower(): kind for kind in Edit.__args__}


def new_ids(edit: Edit) -> range:
    """The topic ids that an edit creates."""
    if isinstance(edit, Split | Add):
        count = len(edit.names) if isinstance(edit, Split) else 1
        return range(edit.first_id, edit.first_id + count)
    return range(0)


def subjects(edit: Edit) -> set[tuple[str, int]]:
    """What an edit sets. Two edits with a subject in common would overwrite each other."""
    match edit:
        case Rename():
            return {("name", edit.topic)}
        case Merge():
            return {("name", edit.topic), *(("rows", own) for own in (edit.topic, *edit.others))}
        case Split() | Hide():
            return {("rows", edit.topic)}
        case Describe():
            return {("description", edit.topic)}
        case Group():
            return {("theme", topic) for topic in edit.topics}
        case Cutoff():
            return {("cutoff", 0)}
        case Assign() | Dismiss():
            return {("text", text) for text in edit.texts}
    return set()


def to_json(edit: Edit) -> dict[str, Any]:
    return {"kind": type(edit).__name__.lower(), **asdict(edit)}


def from_json(stored: Mapping[str, Any]) -> Edit:
    """Raises ValueError for anything that is not an edit."""
    if not isinstance(kind := stored.get("kind"), str) or kind not in _KINDS:
        raise ValueError("an edit is of an unknown kind")
    edit: Edit = _parser(kind).validate_python(stored)
    return edit


@cache
def _parser(kind: str) -> Any:
    from pydantic import TypeAdapter  # slow to import, and most codebooks have no edits

    return TypeAdapter(_KINDS[kind])
