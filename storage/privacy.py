"""Keep other accounts on the machine out of the data folder."""

import os
import stat
from contextlib import suppress
from pathlib import Path

_OTHERS = stat.S_IRWXG | stat.S_IRWXO


def restrict(path: Path) -> None:
    """Take away the rights of all but the owner, where this account may and the disk can."""
    with suppress(OSError):
        mode = path.stat().st_mode
        # The sticky bit marks a folder that is there for everyone, such as /tmp.
        if mode & _OTHERS and not mode & stat.S_ISVTX:
            path.chmod(stat.S_IMODE(mode) & ~_OTHERS)


def is_open_to_others(path: Path) -> bool:
    """Windows has access lists in place of modes, and there the user's own folders are private."""
    return os.name == "posix" and path.exists() and bool(path.stat().st_mode & _OTHERS)
