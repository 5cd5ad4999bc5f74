"""The services of one home. Building it opens no connection."""

import threading
from collections.abc import Callable, Mapping, Sequence
from datetime import date, datetime, timedelta
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Self, TypeVar

import psycopg

from viska_pipeline.bootstrap.backups.settings import UNFINISHED, BackupSettings
from viska_pipeline.bootstrap.feature import Feature
from viska_pipeline.core.clock import Clock, system_clock
from viska_pipeline.core.database.db import CONNECT_OPTIONS, Database, Tx
from viska_pipeline.core.database.migrate import migrate
from viska_pipeline.core.database.postgres import EmbeddedPostgres
from viska_pipeline.core.discover import modules_in, wired
from viska_pipeline.core.faults import Refused, Waiting
from viska_pipeline.core.incoming.arrivals import Kind, Tally
from viska_pipeline.core.incoming.landing import Landing
from viska_pipeline.core.incoming.runner import Inbox
from viska_pipeline.core.monitoring import events
from viska_pipeline.core.monitoring.errors import Errors
from viska_pipeline.core.outgoing.courier import Channel, Courier
from viska_pipeline.core.settings import Cluster, S, Settings, default_home
from viska_pipeline.core.storage.blobs import Blobs, SharedStore
from viska_pipeline.core.storage.files import make_private
from viska_pipeline.core.storage.spool import Spool

T = TypeVar("T")
Make = Callable[["App"], T]


class App:
    def __init__(
        self,
        home: Path | None = None,
        clock: Clock = system_clock,
        gates: Callable[["App", str], None] | None = None,
    ) -> None:
        self._gates = gates
        self.settings = Settings(home or default_home())
        self.home = self.settings.home
        self.clock = clock
        external = self.settings.platform.database_url
        self.postgres = None if external else EmbeddedPostgres(self.home / "postgres")
        self.db = Database(self._open_database)
        self.errors = Errors(self.db, self.home, self.now)
        self.event_spool = Spool(self.home / "spool" / "events", events.insert)
        self.courier = Courier(self.db, self.now)
        self.restoring = False
        self._not_backed_up: str | None = None
        self._opened = False
        self._opening = threading.Lock()
        self.whole: App = self
        """A Dagster step's app has only the resources that the step declares. This has all."""
        self._assemble(Blobs(self.home / "files", _shared_store(self.settings)))

    def _assemble(self, blobs: Blobs) -> None:
        self.blobs = blobs
        self.inbox = Inbox(self.db, blobs, self.now, lambda: self.kinds)
        self.landing = Landing(self.home / "landing", self.db, blobs, self.inbox, self.errors)
        self._making = threading.RLock()
        self._made: dict[Make[Any], Any] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.close_clients()
        self.db.close()
        self._opened = False
        if self.postgres:
            self.postgres.detach()

    def close_clients(self) -> None:
        for made in self._made.values():
            if hasattr(made, "close"):
                made.close()
        self._made.clear()

    def now(self) -> datetime:
        return self.clock()

    def section(self, kind: type[S]) -> S:
        return self.settings.section(kind)

    def once(self, make: Make[T]) -> T:
        """The one adapter that `make` builds. It is closed with the app."""
        if make not in self._made:
            with self._making:
                if make not in self._made:
                    self._made[make] = make(self)
        made: T = self._made[make]
        return made

    @cached_property
    def features(self) -> Sequence[Feature]:
        return features_of(self.settings.businesses)

    @cached_property
    def kinds(self) -> Mapping[str, Kind]:
        return {kind.name: kind for feature in self.features for kind in feature.kinds(self)}

    @cached_property
    def channels(self) -> Mapping[str, Channel]:
        return {each.name: each for feature in self.features for each in feature.channels(self)}

    @property
    def file_kinds(self) -> list[str]:
        return [kind.name for kind in self.kinds.values() if kind.files]

    def file_kind(self, name: str) -> Kind:
        if name not in self.file_kinds:
            raise Refused(f"no kind of file is called {name!r}; use {', '.join(self.file_kinds)}")
        return self.kinds[name]

    def alert_channel(self, preferred: str) -> str:
        """`telegram` or `slack`: the preferred one, unless only the other is set up."""
        ready = (
            name for name in (preferred, "telegram", "slack") if not self.channels[name].missing
        )
        return next(ready, preferred)

    def apply_pending(self, kinds: Sequence[str]) -> Tally:
        """What materialising an operational table means."""
        for kind in (self.kinds[name] for name in kinds):
            if kind.files:
                self.landing.collect(kind)
            self.inbox.drain(kind.name)
            if kind.files:
                self.landing.clear(kind)
        return self.inbox.report(kinds)

    def require_gates(self, table: str) -> None:
        """For work that can start outside a run. Only the asset graph knows the gates above it."""
        if not self._gates:
            raise Waiting(f"the gates above {table} cannot be asked here; a run will ask them")
        self._gates(self.whole, table)

    def deliver(self) -> int:
        return sum(map(self.courier.deliver, self.channels.values()))

    def due_days(self) -> tuple[date, date]:
        """The first and last day that a run covers when it is given no dates."""
        yesterday = self.now().date() - timedelta(days=1)
        days = [day for feature in self.features for day in feature.due_days(self)]
        return min([*days, yesterday]), yesterday

    def _open_database(self) -> str:
        """The database's URL. The first call starts the embedded server and migrates."""
        with self._opening:
            if not (self._opened or self.restoring) and (self.home / UNFINISHED).exists():
                raise Refused(
                    f"a restore into {self.home} has not finished; if it has stopped,"
                    " run `viska restore` again"
                )
            if self.postgres and not self._opened:
                make_private(self.home)
                self.postgres.attach()
            external = self.settings.platform.database_url
            url = self.postgres.url() if self.postgres else external and external.get_secret_value()
            if not self._opened:
                with psycopg.connect(str(url), **CONNECT_OPTIONS) as connection:
                    migrate(connection, partial(self._back_up_first, connection, str(url)))
                self._opened = True
            return str(url)

    def _back_up_first(self, connection: Tx, url: str, migration: str) -> None:
        from viska_pipeline.bootstrap.backups.rotation import take_before_upgrade

        # The database of an unfinished restore is itself a backup's.
        if not self.section(BackupSettings).before_upgrade or (self.home / UNFINISHED).exists():
            return
        # `doctor` asks for the database many times, and an attempt may take minutes.
        if not self._not_backed_up:
            self._not_backed_up = take_before_upgrade(self, connection, url, migration)
        if self._not_backed_up:
            raise Refused(self._not_backed_up)


def _shared_store(settings: Settings) -> SharedStore | None:
    cluster = settings.section(Cluster)
    if not cluster.files_url:
        return None
    from viska_pipeline.adapters.object_store import ObjectStore

    return ObjectStore(cluster, cluster.files_url)


def features_of(businesses: Sequence[str]) -> list[Feature]:
    modules = (*modules_in("viska_pipeline.bootstrap.platform"), *wired("feature", businesses))
    return [module.FEATURE for module in modules]
