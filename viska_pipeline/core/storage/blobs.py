"""The file store: immutable files named by the SHA-256 of their bytes."""

import hashlib
import os
import re
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import IO, Protocol

from viska_pipeline.core.faults import Refused
from viska_pipeline.core.storage.files import digest_of, draft, make_private, publish
from viska_pipeline.core.storage.shelves import Shelf

DIGEST = re.compile("[0-9a-f]{64}")
CHANGED = "has changed"


class SharedStore(Shelf, Protocol):
    """A store that several machines reach."""

    def upload(self, digest: str, source: Path) -> None: ...
    def has(self, digest: str) -> bool: ...


class Blobs:
    """With a shared store, that holds the files and the local folder is a cache of it."""

    def __init__(self, root: Path, shared: SharedStore | None = None) -> None:
        self.root = root
        self._shared = shared

    def path(self, digest: str) -> Path:
        """Where the bytes can be read, if they exist. Never write there."""
        local = self._local(digest)
        if self._shared and not local.exists() and self._shared.has(digest):
            with self._shared.open(digest) as file:
                self._keep(_chunks(file), None, digest)
        return local

    def exists(self, digest: str) -> bool:
        return self._shared.has(digest) if self._shared else self._local(digest).is_file()

    def digests(self, unreadable: Callable[[OSError], object] | None = None) -> list[str]:
        """Strays are passed over. A folder that cannot be read raises, unless it is handed over."""

        def report(fault: OSError) -> None:
            if not unreadable:
                raise fault
            unreadable(fault)

        if self._shared:
            return sorted(filter(DIGEST.fullmatch, self._shared.names()))
        walk = os.walk(self.root, onerror=report) if self.root.exists() else ()
        return sorted(
            name
            for folder, _, names in walk
            for name in filter(DIGEST.fullmatch, names)
            if Path(folder, name) == self._local(name)
        )

    def find_fault(self, digest: str) -> str | None:
        """What is wrong with a stored file, if anything. It reads every byte."""
        if self._shared:
            # The cache proves nothing about the bucket, but a bad copy in it can be fetched again.
            if not self._shared.has(digest):
                return "is missing"
            if self._find_local_fault(digest):
                self._local(digest).unlink(missing_ok=True)
                try:
                    self.path(digest)
                except Refused:
                    return f"{CHANGED} in the shared store"
        return self._find_local_fault(digest)

    def _find_local_fault(self, digest: str) -> str | None:
        try:
            with self._local(digest).open("rb") as file:
                return None if digest_of(file) == digest else CHANGED
        except FileNotFoundError:
            return "is missing"
        except OSError as fault:
            return f"cannot be read: {fault.strerror}"

    def remove(self, digest: str) -> None:
        if self._shared:
            self._shared.remove(digest)
        self._local(digest).unlink(missing_ok=True)

    def read(self, digest: str) -> bytes:
        return self.path(digest).read_bytes()

    def put(self, content: bytes) -> str:
        return self.put_stream([content])

    def put_file(self, source: Path, max_bytes: int | None = None) -> str:
        _check_size(source.stat().st_size, max_bytes)
        with source.open("rb") as file:
            return self.put_stream(_chunks(file), max_bytes)

    def put_open(self, file: IO[bytes], expected: str) -> str:
        """Store a copy of a stored file, unless it has changed."""
        return self.put_stream(_chunks(file), expected=expected)

    def put_stream(
        self, chunks: Iterable[bytes], max_bytes: int | None = None, expected: str | None = None
    ) -> str:
        """Store the bytes, and give their digest. Storing them again repairs a damaged copy."""
        digest = self._keep(chunks, max_bytes, expected)
        if self._shared:
            self._shared.upload(digest, self._local(digest))
        return digest

    def _local(self, digest: str) -> Path:
        return self.root / digest[:2] / digest

    def _keep(self, chunks: Iterable[bytes], max_bytes: int | None, expected: str | None) -> str:
        sha = hashlib.sha256()
        with draft(self.root) as file:
            for chunk in chunks:
                _check_size(file.tell() + len(chunk), max_bytes)
                sha.update(chunk)
                file.write(chunk)
            if expected and sha.hexdigest() != expected:
                raise Refused(f"stored file {expected} {CHANGED}")
            target = self._local(sha.hexdigest())
            make_private(target.parent)
            publish(file, target)
        return sha.hexdigest()


def _chunks(file: IO[bytes]) -> Iterable[bytes]:
    return iter(partial(file.read, 2**20), b"")


class TooLarge(Refused):
    def __init__(self, max_bytes: int) -> None:
        super().__init__(f"larger than the limit of {max_bytes / 2**20:,.0f} MB")


def _check_size(size: int, max_bytes: int | None) -> None:
    if max_bytes is not None and size > max_bytes:
        raise TooLarge(max_bytes)
