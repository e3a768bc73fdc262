"""The template that the slides are made on, for every file of the data folder."""

from pith.storage import templates as stored
from pith.storage.tables import Template
from pith.workspace.home import database


def name() -> str | None:
    return stored.name(database())


def data() -> bytes | None:
    return stored.data(database())


def keep(file_name: str, content: bytes) -> None:
    database().require_room(len(content))
    stored.put(database(), Template(name=file_name, data=content))


def remove() -> None:
    stored.put(database(), None)
