"""Where a language model is reached."""

from dataclasses import dataclass, field
from pathlib import PureWindowsPath
from urllib.parse import urlsplit

from pith.engine.errors import InputError
from pith.engine.hosts import is_loopback


@dataclass(frozen=True)
class Connection:
    url: str  # as `address` gives it
    model: str = ""
    key: str = field(default="", repr=False)

    def __post_init__(self) -> None:
        # The HTTP library's own complaint would quote the key.
        if not (self.key.isascii() and self.key.isprintable()):
            raise InputError("The key has a character that no key has. Copy it again.")

    @property
    def host(self) -> str:
        return urlsplit(self.url).netloc

    @property
    def is_local(self) -> bool:
        return is_loopback(urlsplit(self.url).hostname)

    @property
    def is_in_the_clear(self) -> bool:
        """Whether others on the network could read what is sent."""
        return not self.is_local and urlsplit(self.url).scheme == "http"

    @property
    def name(self) -> str:
        """The model's, for the record. llama.cpp knows a model by a path, which is private."""
        path = PureWindowsPath(self.model)
        return path.name if path.root or path.suffix == ".gguf" else self.model


def address(typed: str) -> str:
    """A server's base URL. It is shown and stored, so it may hold no secret."""
    url = typed.strip().rstrip("/").removesuffix("/chat/completions")
    try:
        parts = urlsplit(url)
        is_whole = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_whole = False
    if not is_whole or not url.isprintable() or " " in url:
        raise InputError(
            "The assistant's address must be a whole one, such as http://localhost:11434/v1."
        )
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise InputError(
            "The assistant's address must have no password and nothing after a ? or a #. "
            "Give the key by itself."
        )
    return url
