"""Fetches from one source into the inbox. Whatever goes wrong stays with that source."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from viska_pipeline.core.clock import Clock, day_of
from viska_pipeline.core.database.db import Database, Tx, claim, lock
from viska_pipeline.core.faults import Transient, ViskaError
from viska_pipeline.core.incoming import inbox
from viska_pipeline.core.monitoring import errors, events
from viska_pipeline.core.monitoring.redact import describe, log_fault
from viska_pipeline.core.storage.blobs import Blobs
from viska_pipeline.core.vendors.browsing import Blocked
from viska_pipeline.realestate.filings.settings import INTAKE
from viska_pipeline.realestate.filings.sources import health, store
from viska_pipeline.realestate.filings.sources.days import Days, begin_search
from viska_pipeline.realestate.filings.sources.registry import CONNECTOR, Registry, Source
from viska_pipeline.realestate.filings.sources.store import Pull, Version

KIND = "filings"
ALL_DOWN = "every filing source is down: no county filings are coming in"


class Unreachable(Transient):
    """The feed itself is gone, and with it every source that it serves."""


class Search(NamedTuple):
    source: Source
    first: date
    last: date
    has: Callable[[str], bool] = lambda _: False
    """Whether the download with this key was fetched before."""
    version: Callable[[str], Version] = lambda _: Version()
    is_trial: bool = False
    """Fetch only enough to show that it works."""
    note: Callable[[str], None] = lambda _: None
    """Told each step that went well, in plain words."""


@dataclass(frozen=True)
class Delivery:
    """A file or, with no `name`, rows in the JSON that `/write` takes."""

    content: bytes | Path | None
    """A path lasts until the next delivery. None only notes the version of an unwanted file."""
    name: str | None = None
    key: str | None = None
    folder: str = ""
    drive_id: str | None = None
    version: Version = field(default_factory=Version)
    days: Days | None = None
    """The days of the search that it completes. They count as delivered once it has been read."""


class Feed(Protocol):
    def fetch(self, search: Search) -> Iterator[Delivery]:
        """What was delivered before a fault is kept."""


def explain(source: Source, fault: Exception, files: int = 0) -> Pull:
    if not isinstance(fault, ViskaError):
        log_fault(f"the pull of {source.name}", fault)
    outcome = {Blocked: "blocked", Unreachable: "unreachable"}.get(type(fault), "failed")
    return Pull(outcome, files, describe(fault))


def pull(
    db: Database,
    blobs: Blobs,
    registry: Registry,
    source: Source,
    feed: Callable[[], Feed],
    lookback_days: int,
    clock: Clock,
) -> Pull:
    files = 0
    with db.connection() as tx, claim(tx, f"pull:{source.name}", wait=True):
        began = clock()
        today = day_of(began)
        first = begin_search(*store.load_searches(tx, source.name), today, timedelta(lookback_days))
        has, version = partial(store.has_download, tx), partial(store.get_version, tx)
        search = Search(source, first, today, has, version)
        try:
            for delivery in feed().fetch(search):
                files += _land(tx, blobs, source, delivery, clock())
            result = Pull("ok", files)
        except Exception as fault:
            result = explain(source, fault, files)
        with tx.transaction():
            # Dated from its start, since a server may post its results before it answers.
            asked = (first, today) if source.searches else None
            record_pull(tx, registry, source, result._replace(asked=asked), began)
    return result


def _land(tx: Tx, blobs: Blobs, source: Source, delivery: Delivery, now: datetime) -> bool:
    """False for content that this source has brought before, which is not stored again."""
    content, digest = delivery.content, delivery.version.digest
    inbox_id = store.find_content(tx, source.name, digest) if digest else None
    item = None
    if content is not None and inbox_id is None:
        meta: dict[str, Any] = {"source": source.name, "folder": delivery.folder}
        meta["days"] = delivery.days and list(map(str, delivery.days))
        if source.feed == CONNECTOR and source.connector:
            meta |= {"folder": source.name, "whole": source.connector.whole}
        body = blob = None
        if isinstance(content, Path):
            blob = blobs.put_file(content)
        elif delivery.name:
            blob = blobs.put(content)
        else:
            body = content
        kind, name = "roll" if source.is_roll else KIND, delivery.name or source.name
        item = inbox.envelope(kind, now, body=body, blob=blob, name=name, meta=meta)
    with tx.transaction():
        inbox_id = inbox.add(tx, item) if item else inbox_id
        if delivery.days and inbox_id:
            store.extend_days(tx, source.name, inbox_id, delivery.days)
        if key := delivery.key:
            store.add_download(tx, key, source.name, inbox_id, delivery.drive_id, delivery.version)
    return item is not None


def record_pull(tx: Tx, registry: Registry, source: Source, result: Pull, now: datetime) -> None:
    """A failure names its source. When nothing is left standing, there is one critical error."""
    lock(tx, "filing pulls")
    store.add_pull(tx, source.name, result, now)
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
