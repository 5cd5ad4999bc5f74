"""What a handler is given, and what it answers."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any, Literal

import orjson

from viska_pipeline.core.database.db import Tx
from viska_pipeline.core.faults import Refused

# Called with how much is done and, if known, of how much.
Progress = Callable[[float, float | None], None]


def no_progress(done: float, total: float | None) -> None:
    """For work that nobody is watching."""


@dataclass(frozen=True)
class Arrival:
    """An inbox row. A file has a `path`, with no extension, and its original `name`."""

    id: int
    kind: str
    source: str
    event_id: str
    name: str
    meta: Mapping[str, Any]
    received_at: datetime
    attempts: int
    body: bytes | None
    blob: str | None
    path: Path | None
    progress: Progress = no_progress

    def read(self) -> bytes:
        return self.path.read_bytes() if self.path else self.body or b""

    def json(self) -> Any:
        try:
            return orjson.loads(self.read())
        except orjson.JSONDecodeError as fault:
            raise Refused(f"not valid JSON: {fault}") from None


@dataclass(frozen=True)
class Outcome:
    """What became of an arrival, by the database's own counts."""

    rows: Mapping[str, int] = field(default_factory=dict)
    rows_in: int | None = None
    """Counted while reading, apart from `rows`. If the two disagree, nothing is committed."""
    status: Literal["done", "duplicate", "skipped", "parked"] = "done"
    """`duplicate` is for other bytes that carry something already delivered."""
    reason: str | None = None
    answer: Mapping[str, Any] = field(default_factory=dict)
    """Stored with the arrival, for the route that waits on it."""
    keep_file: bool = False
    """Leave a dropped file in the landing folder."""


# A handler does its slow work, then returns the step that writes in one transaction.
Apply = Callable[[Tx], Outcome]
Handler = Callable[[Arrival], Apply]


@dataclass(frozen=True)
class Undone:
    """What taking an arrival back changes. It is shown both before and after, and names nobody."""

    counts: Mapping[str, int] = field(default_factory=dict)
    """By a label such as `leads removed`."""
    notes: Sequence[str] = ()
    """What stays as it is, and why."""


# Given an inbox id. A preview runs it and rolls back, so it may change nothing but the database.
Undo = Callable[[Tx, int], Undone]


@dataclass(frozen=True)
class Kind:
    name: str
    domain: str
    handle: Handler
    workflow: str = ""
    """The name under which its errors are reported, when that is not the kind's own."""
    live: bool = False
    """Handled by the gateway at once, and retried by the worker."""
    files: bool = False
    """Taken by `viska ingest`, `landing/NAME/` and `/files/NAME`."""
    max_bytes: int = 2**30
    workers: int = 1
    """How many arrivals are handled at once, in threads."""
    ignored_suffixes: tuple[str, ...] = ()
    """Files to pass over in a folder, such as those that Viska itself writes there."""
    undo: Undo | None = None
    """Removes whatever an arrival of any status wrote. Its receipt then promises no rows."""


@dataclass(frozen=True)
class Receipt:
    """An arrival's state, as stored."""

    id: int
    name: str
    status: Literal["pending", "done", "duplicate", "skipped", "parked", "dismissed", "undone"]
    rows_in: int
    rows: Mapping[str, int]
    reason: str | None
    answer: Mapping[str, Any]


@dataclass(frozen=True)
class Tally:
    """Arrivals finished since Dagster last recorded any, whoever handled them."""

    arrivals: Mapping[str, int]
    rows: Mapping[str, int]
    inbox_ids: list[int]
