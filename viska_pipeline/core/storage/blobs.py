"""The file store: immutable files named by the SHA-256 of their bytes."""

import hashlib
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Protocol

from viska_pipeline.core.faults import Refused
from viska_pipeline.core.storage.files import draft, make_private, publish


class SharedStore(Protocol):
    """A store that several machines reach."""

    def upload(self, digest: str, source: Path) -> None: ...
    def download(self, digest: str) -> Iterable[bytes]: ...
    def has(self, digest: str) -> bool: ...
    def remove(self, digest: str) -> None: ...
    def digests(self) -> list[str]: ...


class Blobs:
    """With a shared store, that holds the files and the local folder is a cache of it."""

    def __init__(self, root: Path, shared: SharedStore | None = None) -> None:
        self.root = root
        self._shared = shared

    def path(self, digest: str) -> Path:
        """Where the bytes can be read, if they exist. Never write there."""
        local = self._local(digest)
        if self._shared and not local.exists() and self._shared.has(digest):
            self._keep(self._shared.download(digest), None)
        return local

    def exists(self, digest: str) -> bool:
        return self._shared.has(digest) if self._shared else self._local(digest).is_file()

    def digests(self) -> list[str]:
        local = (path.name for path in self.root.glob("??/*"))
        return sorted(self._shared.digests() if self._shared else local)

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
            return self.put_stream(iter(partial(file.read, 1 << 20), b""), max_bytes)

    def put_stream(self, chunks: Iterable[bytes], max_bytes: int | None = None) -> str:
        """Store the bytes, and give their digest. Storing them again repairs a damaged copy."""
        digest = self._keep(chunks, max_bytes)
        if self._shared:
            self._shared.upload(digest, self._local(digest))
        return digest

    def _local(self, digest: str) -> Path:
        return self.root / digest[:2] / digest

    def _keep(self, chunks: Iterable[bytes], max_bytes: int | None) -> str:
        sha = hashlib.sha256()
        with draft(self.root) as file:
            for chunk in chunks:
                _check_size(file.tell() + len(chunk), max_bytes)
                sha.update(chunk)
                file.write(chunk)
            target = self._local(sha.hexdigest())
            make_private(target.parent)
            publish(file, target)
        return sha.hexdigest()


class TooLarge(Refused):
    def __init__(self, max_bytes: int) -> None:
        super().__init__(f"larger than the limit of {max_bytes / 2**20:,.0f} MB")


def _check_size(size: int, max_bytes: int | None) -> None:
    if max_bytes is not None and size > max_bytes:
        raise TooLarge(max_bytes)
