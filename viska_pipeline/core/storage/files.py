"""Durable writes, and locks that end with their process."""

import fcntl
import hashlib
import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

_DRAFT = ".viska-draft-"


def make_private(folder: Path) -> Path:
    """Create a folder that only its owner can enter. One that exists keeps its mode."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


@contextmanager
def draft(folder: Path) -> Iterator[IO[bytes]]:
    """A hidden file that vanishes unless it is published. After a kill, `clear_drafts` takes it."""
    with tempfile.NamedTemporaryFile(dir=make_private(folder), prefix=_DRAFT, delete=False) as file:
        try:
            # Some network folders have no locks. Their drafts are never taken for abandoned.
            with suppress(OSError):
                fcntl.flock(file, fcntl.LOCK_EX)
            yield file
        finally:
            Path(file.name).unlink(missing_ok=True)


def clear_drafts(folder: Path) -> None:
    """Remove those whose process has died. A new, empty one may be about to be locked."""
    for path in folder.glob(f"{_DRAFT}*"):
        with suppress(OSError), path.open("r+b") as file:
            found = path.stat()
            if found.st_size or time.time() - found.st_mtime > 60:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                path.unlink()


def digest_of(file: IO[bytes]) -> str:
    """The SHA-256 of the rest of a file."""
    sha = hashlib.sha256()
    while chunk := file.read(2**20):
        sha.update(chunk)
    return sha.hexdigest()


def publish(file: IO[bytes], path: Path) -> None:
    """Give a draft its name. After a crash the name holds all of the bytes or none."""
    file.flush()
    os.fsync(file.fileno())
    Path(file.name).replace(path)
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)


def write_atomically(path: Path, content: bytes) -> None:
    with draft(path.parent) as file:
        file.write(content)
        publish(file, path)


@contextmanager
def locked(path: Path, *, wait: bool = True) -> Iterator[None]:
    """Hold an exclusive lock. Without `wait`, a taken lock raises BlockingIOError."""
    make_private(path.parent)
    with path.open("a") as file:
        fcntl.flock(file, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
        yield
