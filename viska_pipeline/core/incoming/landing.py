"""The landing folder: files dropped into `landing/KIND/` become arrivals."""

import errno
import fcntl
import os
import signal
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from viska_pipeline.core.database.db import Database
from viska_pipeline.core.faults import Refused
from viska_pipeline.core.incoming.arrivals import Kind
from viska_pipeline.core.incoming.runner import Inbox
from viska_pipeline.core.monitoring.errors import Errors, Incident
from viska_pipeline.core.monitoring.redact import describe
from viska_pipeline.core.storage.blobs import Blobs

SETTLE_SECONDS = 2.0

_UNFINISHED = (".part", ".partial", ".filepart", ".crdownload", ".download", ".tmp", ".swp", "~")
_CLUTTER = {"thumbs.db", "desktop.ini", "__macosx", "lost+found"}


def _is_litter(name: str) -> bool:
    """Hidden files, Office locks, and the names that copies carry until they are whole."""
    lower = name.lower()
    return lower.startswith((".", "~$")) or lower.endswith(_UNFINISHED) or lower in _CLUTTER


def files_under(folder: Path, ignored_suffixes: tuple[str, ...] = ()) -> Iterator[Path]:
    """The files, then each folder that may not be opened: reading it reports the fault."""
    faults: list[OSError] = []
    for parent, folders, names in os.walk(folder, onerror=faults.append):
        if (names or folders) and not os.access(parent, os.X_OK):
            # Its names can be listed, but none of them can be reached.
            faults.append(PermissionError(errno.EACCES, "", parent))
            folders.clear()
            continue
        folders[:] = sorted(name for name in folders if not _is_litter(name))
        for name in sorted(names):
            wanted = not _is_litter(name) and not name.lower().endswith(ignored_suffixes)
            if wanted and Path(parent, name).is_file():
                yield Path(parent, name)
    yield from (Path(fault.filename) for fault in faults if isinstance(fault, PermissionError))


def is_complete(path: Path) -> bool:
    """Unchanged for a moment, and, where Linux will say, not open for writing anywhere."""
    status = path.stat()
    # A change that lies ahead was made before the clock went back, or by another machine's.
    if abs(time.time() - status.st_ctime) < SETTLE_SECONDS:
        return False
    if hasattr(fcntl, "F_SETLEASE"):
        try:
            with path.open("rb") as file:
                # A writer that turns up during the lease sends a signal: pick a harmless one.
                fcntl.fcntl(file, fcntl.F_SETSIG, signal.SIGURG)
                fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_RDLCK)
        except OSError as fault:
            return not isinstance(fault, BlockingIOError)
    return True


def _fingerprint(path: Path) -> str:
    status = path.stat()
    return f"{status.st_ino}:{status.st_size}:{status.st_ctime_ns}"


class Landing:
    """A file stays where it was dropped until its arrival is done, and for good if refused."""

    def __init__(
        self, root: Path, db: Database, blobs: Blobs, inbox: Inbox, errors: Errors
    ) -> None:
        self.root = root
        self._db = db
        self._blobs = blobs
        self._inbox = inbox
        self._errors = errors

    def ready(self, kind: Kind) -> list[Path]:
        """Whole files that are not in the inbox yet, oldest first."""
        present = list(files_under(self.root / kind.name, kind.ignored_suffixes))
        if not present:
            return []
        with self._db.connection() as connection:
            query = "SELECT path, fingerprint FROM landed_files WHERE kind = %s"
            seen = set(connection.execute(query, [kind.name]))
        ready = []
        for path in present:
            with suppress(FileNotFoundError):
                if (bytes(path), _fingerprint(path)) not in seen and is_complete(path):
                    ready.append((path.stat().st_mtime, path))
        return [path for _, path in sorted(ready)]

    def collect(self, kind: Kind) -> None:
        for path in self.ready(kind):
            with suppress(FileNotFoundError):
                self._land(kind, path)

    def clear(self, kind: Kind) -> None:
        """Remove the dropped files whose work is committed. The store keeps their bytes."""
        with self._db.connection() as connection:
            landed = connection.execute(
                "SELECT path, fingerprint, blob,"
                " status NOT IN ('pending', 'parked') AND NOT keep_file"
                " FROM landed_files LEFT JOIN inbox ON inbox.id = inbox_id"
                " WHERE landed_files.kind = %s",
                [kind.name],
            )
            stuck = {}
            for name, fingerprint, blob, finished in landed.fetchall():
                path = Path(os.fsdecode(name))
                try:
                    is_same = _fingerprint(path) == fingerprint
                    if not (finished and is_same and self._blobs.exists(blob)):
                        continue
                    path.unlink()
                except (FileNotFoundError, NotADirectoryError):
                    pass
                except OSError as fault:
                    stuck[path.parent] = fault.strerror
                    continue
                connection.execute("DELETE FROM landed_files WHERE path = %s", [name])
        for folder, cause in stuck.items():
            where = folder.relative_to(self.root.parent) if self.root in folder.parents else folder
            message = f"handled files cannot be removed from {where}: {cause}"
            self._errors.report(Incident(kind.domain, kind.name, "clearing", message))
        if not stuck:
            self._errors.resolve(kind.name, "clearing", "The files have since been removed.")
        if not self.refused([kind.name]):
            self._errors.resolve(kind.name, "landing", "The file has since been taken or removed.")

    def refused(self, kinds: Sequence[str]) -> list[Path]:
        """Dropped files that could not even be stored: too large, or not readable."""
        query = "SELECT path FROM landed_files WHERE kind = ANY(%s) AND inbox_id IS NULL ORDER BY 1"
        with self._db.connection() as connection:
            paths = [
                Path(os.fsdecode(name)) for (name,) in connection.execute(query, [list(kinds)])
            ]
        return [path for path in paths if os.path.lexists(path)]

    def strays(self, kinds: list[str]) -> list[Path]:
        """Files dropped where no kind would ever take them."""
        entries = sorted(self.root.iterdir()) if self.root.is_dir() else []
        others = [path for path in entries if path.name not in kinds and not _is_litter(path.name)]
        return [path for path in others if path.is_file() or any(files_under(path))]

    def _land(self, kind: Kind, path: Path) -> None:
        fingerprint = _fingerprint(path)
        inbox_id = None
        try:
            inbox_id = self._inbox.add_file(kind.name, path)
        except (Refused, PermissionError, IsADirectoryError) as fault:
            message = f"landing/{kind.name}/{path.name}: {describe(fault)}"
            self._errors.report(Incident(kind.domain, kind.name, "landing", message))
        with self._db.connection() as connection:
            connection.execute(
                "INSERT INTO landed_files VALUES (%s, %s, %s, %s) ON CONFLICT (path) DO UPDATE"
                " SET fingerprint = excluded.fingerprint, inbox_id = excluded.inbox_id",
                [bytes(path), kind.name, fingerprint, inbox_id],
            )
