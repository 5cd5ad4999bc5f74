"""Fetches from one source into the inbox. Whatever goes wrong stays with that source."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import NamedTuple, Protocol

from viska_pipeline.core.clock import Clock, day_of
from viska_pipeline.core.database.db import Database, Tx, lock
from viska_pipeline.core.faults import Transient, ViskaError
from viska_pipeline.core.incoming import inbox
from viska_pipeline.core.monitoring import errors, events
from viska_pipeline.core.monitoring.redact import describe, log_fault
from viska_pipeline.core.storage.blobs import Blobs
from viska_pipeline.core.vendors.browsing import Blocked
from viska_pipeline.realestate.filings.settings import INTAKE
from viska_pipeline.realestate.filings.sources import health, store
from viska_pipeline.realestate.filings.sources.registry import Registry, Source

KIND = "filings"
ALL_DOWN = "every filing source is down: no county filings are coming in"
_LONGEST_CATCH_UP = timedelta(days=90)


class Unreachable(Transient):
    """The feed itself is gone, and with it every source that it serves."""


class Search(NamedTuple):
    source: Source
    first: date
    last: date
    has: Callable[[str], bool]
    """Whether the download with this key was fetched before."""


@dataclass(frozen=True)
class Delivery:
    """A file or, with no `name`, rows in the JSON that `/write` takes."""

    content: bytes
    name: str | None = None
    key: str | None = None
    folder: str = ""
    drive_id: str | None = None


class Feed(Protocol):
    def fetch(self, search: Search) -> Iterator[Delivery]:
        """What was delivered before a fault is kept."""


class Pull(NamedTuple):
    outcome: str
    files: int = 0
    reason: str | None = None


def pull(
    db: Database,
    blobs: Blobs,
    registry: Registry,
    source: Source,
    feed: Callable[[], Feed],
    lookback_days: int,
    clock: Clock,
) -> Pull:
    today = day_of(clock())
    files = 0
    with db.connection() as tx:
        last = store.last_good_pull(tx, source.name) or clock()
        # Clerks index late, so each search reaches back beyond the last that worked.
        first = max(day_of(last), today - _LONGEST_CATCH_UP)
        first -= timedelta(days=lookback_days)
        try:
            search = Search(source, first, today, lambda key: store.has_download(tx, key))
            for delivery in feed().fetch(search):
                _land(tx, blobs, source, delivery, clock())
                files += 1
            result = Pull("ok", files)
        except Exception as fault:
            if not isinstance(fault, ViskaError):
                log_fault(f"the pull of {source.name}", fault)
            outcome = {Blocked: "blocked", Unreachable: "unreachable"}.get(type(fault), "failed")
            result = Pull(outcome, files, describe(fault))
        with tx.transaction():
            record_pull(tx, registry, source, result, clock())
    return result


def _land(tx: Tx, blobs: Blobs, source: Source, delivery: Delivery, now: datetime) -> None:
    meta = {"source": source.name, "folder": delivery.folder}
    blob = blobs.put(delivery.content) if delivery.name else None
    body = None if blob else delivery.content
    item = inbox.envelope(
        KIND, now, body=body, blob=blob, name=delivery.name or source.name, meta=meta
    )
    with tx.transaction():
        inbox_id = inbox.add(tx, item)
        if delivery.key:
            store.add_download(tx, delivery.key, source.name, inbox_id, delivery.drive_id)


def record_pull(tx: Tx, registry: Registry, source: Source, result: Pull, now: datetime) -> None:
    """A failure names its source. When nothing is left standing, there is one critical error."""
    lock(tx, "filing pulls")
    store.add_pull(tx, source.name, *result, now)
    failed = result.outcome != "ok"
    events.count(tx, INTAKE, {"sources_pulled": 1, "intake_errors": int(failed)}, now)
    if not failed:
        return
    fed = [s for s in health.survey(tx, registry, now) if s.source.feed != "files"]
    lost = {source.feed} if result.outcome == "unreachable" else set()
    if len(fed) > 1 and all("down" in s.problems or s.source.feed in lost for s in fed):
        incident = errors.Incident("realestate", INTAKE, "all sources", ALL_DOWN, "critical")
    elif lost:
        incident = errors.Incident("realestate", INTAKE, source.feed, str(result.reason))
    else:
        needs_login = result.outcome == "blocked" and source.feed == "recipe"
        advice = f"; run `viska login {source.name}`" if needs_login else ""
        message = f"{result.outcome}: {result.reason}{advice}"
        incident = errors.Incident("realestate", INTAKE, source.name, message)
    errors.report(tx, incident, now)
