"""Without a sign-in, only the owner gets in: by a link with a token, which becomes a cookie."""

import hashlib
import hmac
import os
import re
import secrets
import sys
from contextlib import suppress
from pathlib import Path

from filelock import FileLock
from starlette.requests import HTTPConnection

from pith.engine.errors import InputError
from pith.storage import files
from pith.workspace.home import make_home, token_path

PARAMETER = "token"
COOKIE_SECONDS = 400 * 24 * 3600  # the most that browsers allow; every visit renews it

_WHOLE_TOKEN = re.compile(rb"[0-9a-f]{48}")
_ESTABLISHED = "01"  # a socket's state in /proc/net/tcp
_unused: set[str] = set()


def token() -> str:
    """Read each time, so that deleting the file signs every browser out, in every server."""
    try:
        if found := _stored():
            return found
        with FileLock(make_home() / "token.lock"):  # two servers may be starting at once
            if not (found := _stored()):
                found = _new_token()
                with files.writing(token_path(), private=True) as sink:
                    sink.write(f"{found}\n".encode())
        return found
    except OSError as error:
        raise InputError(
            "The file `token` in the data folder cannot be read or made. Start Pith from the "
            "account that owns the folder, or set PITH_HOME to another."
        ) from error


def one_use_token() -> str:
    """For a browser's command line, which every account can read in the list of processes.

    A private file that redirects would be no use to a Snap or Flatpak browser, which cannot read
    the data folder.
    """
    _unused.add(new := _new_token())
    return new


def redeem(given: str, request: HTTPConnection) -> bool:
    """Whether a link's token lets this browser in. One for a single use is then spent."""
    if given in _unused and _is_owners_account(request):
        _unused.remove(given)
        return True
    return _same(given, token())


def cookie() -> tuple[str, str]:
    """A name and a value. Browsers share cookies between ports, so each folder has its own name."""
    value = token()
    return f"pith-owner-{hashlib.sha256(value.encode()).hexdigest()[:8]}", value


def admits(request: HTTPConnection) -> bool:
    name, value = cookie()
    return _same(request.cookies.get(name, ""), value)


def _stored() -> str | None:
    with suppress(FileNotFoundError):
        if _WHOLE_TOKEN.fullmatch(content := token_path().read_bytes().strip()):
            return content.decode()
    return None


def _new_token() -> str:
    return secrets.token_hex(24)


def _same(given: str, right: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), right.encode())


def _is_owners_account(request: HTTPConnection) -> bool:
    """On Linux, whoever watches the list of processes could otherwise be quicker than the browser.

    macOS and Windows hand a link to the browser where other accounts do not see it.
    """
    if sys.platform != "linux":
        return True
    ports = [f"{request.scope[end][1]:04X}" for end in ("client", "server")]
    states, accounts = set(), set()
    for table in ("tcp", "tcp6"):
        with suppress(OSError):
            for line in Path("/proc/net", table).read_text().splitlines()[1:]:
                _, local, remote, state, _, _, _, account, *_ = line.split()
                if [local[-4:], remote[-4:]] == ports:
                    states.add(state)
                    accounts.add(int(account))
    return _ESTABLISHED in states and accounts <= {os.geteuid(), 0}  # root can read the token
