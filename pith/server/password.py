"""The team's password: its salted hash, tickets for those who gave it, and waits for guessers."""

import hashlib
import hmac
import math
import os
import re
import secrets
import time
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from pith.engine.errors import InputError
from pith.storage import files
from pith.workspace.home import home, make_home

VARIABLE = "PITH_PASSWORD"
MIN_LENGTH = 8
TICKET_SECONDS = 14 * 24 * 3600
COOKIES = re.compile("pith-[0-9a-f]{8}")

FREE_GUESSES = 3
LONGEST_WAIT = 300  # seconds
MEMORY_SECONDS = 3600


@dataclass(frozen=True)
class Password:
    salt: bytes
    digest: bytes  # also signs the tickets, so that a new password signs everyone out

    @classmethod
    def new(cls, text: str) -> "Password":
        if len(text) < MIN_LENGTH:
            raise InputError(f"The password is too short. Use at least {MIN_LENGTH} characters.")
        salt = secrets.token_bytes(16)
        return cls(salt, _stretch(text, salt))

    @property
    def cookie(self) -> str:
        """Browsers share cookies between ports, so two Piths on one host need two names."""
        return f"pith-{self.salt[:4].hex()}"

    def matches(self, text: str) -> bool:
        return hmac.compare_digest(self.digest, _stretch(text, self.salt))

    def ticket(self) -> str:
        return self._signed(str(int(time.time()) + TICKET_SECONDS))

    def honours(self, ticket: str) -> bool:
        expiry = ticket.partition(".")[0]
        genuine = hmac.compare_digest(ticket.encode(), self._signed(expiry).encode())
        return genuine and int(expiry) > time.time()

    def _signed(self, expiry: str) -> str:
        return f"{expiry}.{hmac.new(self.digest, expiry.encode(), 'sha256').hexdigest()}"


_given: dict[str, Password] = {}  # for the life of the process: a new salt signs everyone out


def current() -> Password | None:
    """Read each time, so that a change holds at once in every server."""
    if given := os.environ.get(VARIABLE):
        return _given.get(given) or _given.setdefault(given, Password.new(given))
    try:
        salt, digest = _path().read_text(encoding="ascii").split()
        return Password(bytes.fromhex(salt), bytes.fromhex(digest))
    except FileNotFoundError:
        return None
    except (OSError, ValueError) as error:
        raise InputError(
            "The password file in the data folder cannot be read. Run `pith password` again."
        ) from error


def change(text: str) -> None:
    new = Password.new(text)
    make_home()
    with files.writing(_path(), private=True) as sink:
        sink.write(f"{new.salt.hex()} {new.digest.hex()}\n".encode())


def remove() -> None:
    _path().unlink(missing_ok=True)


def _path() -> Path:
    return home() / "password"


def _stretch(text: str, salt: bytes) -> bytes:
    typed = unicodedata.normalize("NFKC", text).encode(errors="replace")
    return hashlib.scrypt(typed, salt=salt, n=2**15, r=8, p=3, maxmem=2**26, dklen=32)


class Guesses:
    """After a few wrong guesses, a visitor waits twice as long before each further one."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._made: dict[str, tuple[int, float]] = {}  # how many, and when the last one was

    def seconds_to_wait(self, visitor: str) -> int:
        count, last = self._made.get(visitor, (0, 0.0))
        if count < FREE_GUESSES:
            return 0
        wait = min(2 ** (count - FREE_GUESSES + 1), LONGEST_WAIT)
        return max(0, math.ceil(last + wait - self._clock()))

    def count(self, visitor: str) -> None:
        """Called before the guess is checked, so that sending many at once gains nothing."""
        now = self._clock()
        self._made = {who: m for who, m in self._made.items() if now - m[1] < MEMORY_SECONDS}
        self._made[visitor] = (self._made.get(visitor, (0, now))[0] + 1, now)

    def forgive(self, visitor: str) -> None:
        self._made.pop(visitor, None)
