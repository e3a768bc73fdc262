"""Encoders and word-vector files by name, including those in the data folder."""

from pathlib import Path

from pith.engine.errors import InputError
from pith.engine.text.encoder_files import CORPUS, ENGLISH, MULTILINGUAL
from pith.services.home import home

__all__ = [
    "CORPUS",
    "encoder_names",
    "folder",
    "pinned",
    "require_offered",
    "resolve",
    "word_vector_names",
]


def folder() -> Path:
    return home() / "encoders"


def encoder_names() -> list[str]:
    own = sorted(path.parent.name for path in folder().glob("*/config.json"))
    return list(dict.fromkeys([ENGLISH, MULTILINGUAL, *own, CORPUS]))


def word_vector_names() -> list[str]:
    return sorted(path.name for path in folder().glob("*") if path.suffix in (".txt", ".vec"))


def require_offered(encoder: str | None, word_vectors: str | None) -> None:
    """From a browser, only these names pass: any other could be a path on the server."""
    if encoder not in (None, *encoder_names()) or word_vectors not in (None, *word_vector_names()):
        raise InputError(
            "That encoder or word-vector file is not on offer. Choose one from the list; to add "
            "your own, put it in the data folder's `encoders`."
        )


def resolve(name: str) -> str:
    """The path of what the data folder holds under this name; otherwise the name as it is."""
    own = folder() / name
    return str(own) if Path(name).name == name != ".." and own.exists() else name


def pinned(name: str | None) -> str | None:
    """A name that still means the same from another working directory."""
    if name and name != CORPUS and (path := Path(name).expanduser()).exists():
        return str(path.resolve())
    return name
