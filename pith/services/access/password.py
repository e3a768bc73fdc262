"""The team's password, kept as a salted hash, and the tickets of those who gave it."""

import hashlib
import hmac
import os
import re
import secrets
import time
import unicodedata
from dataclasses import dataclass
from pathlib import Path

from pith.engine.errors import InputError
from pith.services.home import home, make_home
from pith.storage import files

VARIABLE = "PITH_PASSWORD"
MIN_LENGTH = 8
TICKET_SECONDS = 14 * 24 * 3600
COOKIES = re.compile("pith-[0-9a-f]{8}")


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
