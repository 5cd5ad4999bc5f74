"""A folder on this machine, such as a synced Dropbox. Its PDFs are only ever read."""

import hashlib
import os
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from urllib.parse import quote, unquote_to_bytes

from viska_pipeline.core.faults import Refused, Waiting
from viska_pipeline.core.incoming.landing import files_under, is_complete
from viska_pipeline.core.monitoring.redact import plain
from viska_pipeline.core.storage.files import write_atomically
from viska_pipeline.fund.research.sources import Changes, File, Gone, is_pdf

_MAY_BE_OPEN_SECONDS = 3600


class LocalFolder:
    interval = timedelta(seconds=10)

    def __init__(self, root: Path) -> None:
        self._root = root.expanduser().absolute()
        self.source = plain(f"folder:{self._root}")

    def list_changes(self, position: str | None) -> Changes:
        """The position is a digest of the listing: any change lists everything again."""
        self._require_root()
        paths = list(files_under(self._root, (".md",)))
        files = list(self._list(path for path in paths if is_pdf(path.name)))
        unreadable = [plain(str(p)) for p in paths if not is_pdf(p.name) and p.is_dir()]
        listing = "".join([*(file.version for file in files), *unreadable])
        if (digest := hashlib.sha256(listing.encode()).hexdigest()) == position:
            return Changes([], digest)
        return Changes(files, digest, afresh=True, unreadable=unreadable)

    def fetch(self, file: File) -> bytes:
        self._require_root()
        path = self._root / os.fsdecode(unquote_to_bytes(file.locator))
        try:
            content = path.read_bytes()
            unchanged = self._describe(path, path.stat()).version == file.version
        except FileNotFoundError:
            raise Gone("it left the folder before it was read") from None
        except OSError as fault:
            raise Waiting(f"it cannot be read: {fault.strerror}") from None
        if not unchanged:
            raise Gone("it was replaced before it was read")
        return content

    def add(self, path: str, content: bytes) -> bool:
        self._require_root()
        target = self._root / path.lstrip("/")
        if os.path.lexists(target):
            return False
        try:
            write_atomically(target, content)
            target.chmod(0o644)
        except OSError as fault:
            raise Refused(f"the folder cannot be written: {fault.strerror}") from None
        return True

    def _require_root(self) -> None:
        # An unmounted drive must not look like a folder that has been emptied.
        if not self._root.is_dir():
            raise Waiting(f"there is no folder {self._root}", timedelta(minutes=1))

    def _list(self, pdfs: Iterable[Path]) -> Iterator[File]:
        closed_before = time.time() - _MAY_BE_OPEN_SECONDS
        for path in pdfs:
            with suppress(FileNotFoundError):
                status = path.stat()
                if status.st_ctime < closed_before or is_complete(path):
                    yield self._describe(path, status)

    def _describe(self, path: Path, status: os.stat_result) -> File:
        name = str(path).removeprefix(str(self._root)).lstrip("/")
        locator = quote(os.fsencode(name))
        stamp = f"{locator} {status.st_size} {status.st_mtime_ns}"
        return File(
            path=plain(f"/{name}"),
            path_lower=locator,
            version=hashlib.sha256(stamp.encode()).hexdigest(),
            locator=locator,
            size_bytes=status.st_size,
            modified_at=datetime.fromtimestamp(status.st_mtime, UTC),
        )
