"""Names a full disk, which Postgres reports only as a lost connection or a failed start."""

import errno
import os
from contextlib import suppress
from pathlib import Path

# Postgres writes its log in pieces of 16 MB, so it stops before the last byte is gone.
MIN_FREE_MB = 64


def is_lack_of_room(fault: BaseException) -> bool:
    return isinstance(fault, OSError) and fault.errno in (errno.ENOSPC, errno.EDQUOT)


def find_full(home: Path) -> str | None:
    """What to say after the word "disk", if one that holds the home is full."""
    for folder in (home, home / "postgres", home / "files"):
        with suppress(OSError):
            room = os.statvfs(folder)
            is_low = room.f_bavail * room.f_frsize < MIN_FREE_MB * 2**20
            if is_low or (room.f_files and not room.f_favail):
                real = folder.resolve()
                mount = next(each for each in (real, *real.parents) if each.is_mount())
                lack = f"under {MIN_FREE_MB} MB free" if is_low else "room for no more files"
                return f"is full: {mount}, which holds {folder}, has {lack}"
    return None
