"""Keeps records on disk while Postgres is down, until they can be written."""

import threading
import time
import uuid
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import orjson
import psycopg

from viska_pipeline.core.database.db import Database, Tx
from viska_pipeline.core.storage.files import locked, write_atomically

Record = dict[str, Any]

_MAX_HELD = 1000
_RETRY_SECONDS = 1


class Spool:
    def __init__(self, folder: Path, write: Callable[[Tx, Sequence[Record]], object]) -> None:
        self.folder = folder
        self._write = write
        self._held: deque[Sequence[Record]] = deque()
        self._holding = threading.Lock()

    def keep(self, records: Sequence[Record]) -> None:
        name = f"{time.time_ns()}-{uuid.uuid4().hex}.json"
        write_atomically(self.folder / name, orjson.dumps(records))

    def hold(self, records: Sequence[Record]) -> None:
        """For what a full disk refused: keep it in memory, and write it once there is room."""
        with self._holding:
            if not self._held:
                threading.Thread(target=self._keep_held, daemon=True).start()
            if len(self._held) < _MAX_HELD:
                self._held.append(records)

    def _keep_held(self) -> None:
        while True:
            time.sleep(_RETRY_SECONDS)
            with self._holding, suppress(OSError):
                while self._held:
                    self.keep(self._held[0])
                    self._held.popleft()
                return

    def waiting(self) -> list[Path]:
        """Files whose records are not in the database yet, unreadable ones included."""
        return sorted(self.folder.glob("[0-9]*"))

    def replay(self, db: Database) -> int:
        """Write what was kept. A damaged file is renamed, and so keeps failing the spool check."""
        if not self.waiting():
            return 0
        written = 0
        with locked(self.folder / "replay.lock"):
            for path in sorted(self.folder.glob("[0-9]*.json")):
                try:
                    records = orjson.loads(path.read_bytes())
                    db.transact(self._write, records)
                except (orjson.JSONDecodeError, psycopg.DataError):
                    path.rename(path.with_suffix(".damaged"))
                else:
                    path.unlink()
                    written += len(records)
        return written
