"""Every use of Dagster's private API. tests/definitions/test_internals.py pins each of them."""

import select
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import dagster as dg
from dagster._core.definitions.source_asset import SYSTEM_METADATA_KEY_SOURCE_ASSET_OBSERVATION
from dagster._core.definitions.unresolved_asset_job_definition import (
    UnresolvedAssetJobDefinition as AssetJob,
)
from dagster._core.events import ASSET_CHECK_EVENTS, ASSET_EVENTS
from dagster._core.launcher import LaunchRunContext
from dagster._core.storage.event_log.base import AssetEntry, AssetRecord
from dagster._core.storage.event_log.schema import SqlEventLogStorageTable as EventTable
from dagster._core.storage.noop_compute_log_manager import NoOpComputeLogManager
from dagster_postgres import DagsterPostgresStorage, PostgresEventLogStorage
from sqlalchemy import Engine, create_engine
from sqlalchemy.event import listen
from sqlalchemy.exc import DisconnectionError

if TYPE_CHECKING:
    from starlette.types import ASGIApp

__all__ = ["AssetJob", "LaunchRunContext", "NoOpComputeLogManager"]

_Event = dg.DagsterEventType
# Nothing waits for these, and each is soon followed by its step's next event.
_CAN_WAIT = {_Event.STEP_OUTPUT, _Event.HANDLED_OUTPUT, _Event.STEP_INPUT}
_PLANNED = {_Event.ASSET_MATERIALIZATION_PLANNED, _Event.ASSET_CHECK_EVALUATION_PLANNED}
_ADD_EVENTS = EventTable.insert().returning(EventTable.c.id, sort_by_parameter_order=True)

# One for the process, because Dagster builds a new storage for every sensor tick.
_engines: dict[str, Engine] = {}


class _EventLog(PostgresEventLogStorage):
    """Stores the same rows as Dagster's, in a third of the statements."""

    def __init__(self, url: str) -> None:
        super().__init__(url, should_autocreate_tables=False)
        self._waiting: deque[dg.EventLogEntry] = deque()
        self._found: set[str] = set()
        self._made: dict[dg.AssetKey, AssetRecord] = {}

    # Dagster reads Postgres's catalogue again for nearly every event.
    def has_table(self, table_name: str) -> bool:
        if table_name not in self._found and super().has_table(table_name):
            self._found.add(table_name)
        return table_name in self._found

    def has_asset_key_col(self, column_name: str) -> bool:
        if column_name not in self._found and super().has_asset_key_col(column_name):
            self._found.add(column_name)
        return column_name in self._found

    def get_asset_records(
        self, asset_keys: Sequence[dg.AssetKey] | None = None
    ) -> Sequence[AssetRecord]:
        """Each step asks for the materialisations above it, which this run has mostly just made."""
        if not (asset_keys and self._made):
            return super().get_asset_records(asset_keys)
        known = [self._made[key] for key in asset_keys if key in self._made]
        others = [key for key in asset_keys if key not in self._made]
        return [*known, *(super().get_asset_records(others) if others else ())]

    def store_event(self, event: dg.EventLogEntry) -> None:
        if event.dagster_event_type in _CAN_WAIT:
            self._waiting.append(event)
        else:
            self._store([event])

    def store_event_batch(self, events: Sequence[dg.EventLogEntry]) -> None:
        if events[0].dagster_event_type in _PLANNED:
            self._store(events)
        else:
            self._store([])
            super().store_event_batch(events)

    def _store(self, events: Sequence[dg.EventLogEntry]) -> None:
        events = [*(self._waiting.popleft() for _ in range(len(self._waiting))), *events]
        if not events:
            return
        with self._connect() as connection:
            rows = [self._event_to_row(event) for event in events]
            stored = list(zip(events, connection.scalars(_ADD_EVENTS, rows), strict=True))
        if assets := [each for each in stored if each[0].dagster_event_type in ASSET_EVENTS]:
            with self.index_transaction() as connection:
                for event, event_id in assets:
                    self._store_asset_event_tags(connection, [event], [event_id])
                    self._store_asset_event(connection, event, event_id)
        for event, event_id in stored:
            if event.dagster_event_type in ASSET_CHECK_EVENTS:
                self.store_asset_check_event(event, event_id)
            self._remember(event, event_id)

    def _remember(self, event: dg.EventLogEntry, event_id: int) -> None:
        made = event.asset_materialization
        if made and event.run_id and not made.partition:
            entry = AssetEntry(
                asset_key=made.asset_key,
                last_materialization_record=dg.EventLogRecord(event_id, event),
                last_run_id=event.run_id,
            )
            self._made[made.asset_key] = AssetRecord(storage_id=event_id, asset_entry=entry)
        elif event.dagster_event and event.dagster_event.is_job_event:
            self._made.clear()


class PooledStorage(DagsterPostgresStorage):
    """Keeps its connections. Dagster's opens one for each event, and has no setting for a pool."""

    @classmethod
    def from_config_value(cls, inst_data: Any, config_value: Any) -> Self:
        url = config_value["postgres_url"]
        storage = cls(url, should_autocreate_tables=url not in _engines, inst_data=inst_data)
        if url not in _engines:
            _engines[url] = create_engine(
                url, isolation_level="AUTOCOMMIT", pool_size=2, max_overflow=-1, pool_recycle=600
            )
            listen(_engines[url], "checkout", _drop_if_closed)
        storage._event_log_storage = _EventLog(url)
        for part in (storage._run_storage, storage._event_log_storage, storage._schedule_storage):
            part._engine = _engines[url]
        return storage


def _drop_if_closed(connection: Any, *_: object) -> None:
    """An idle connection has nothing to read, unless a restart of Postgres has ended it."""
    line = select.poll()
    line.register(connection, select.POLLIN)
    if line.poll(0):
        raise DisconnectionError


def instance_of(part: dg.DefaultRunLauncher | dg.QueuedRunCoordinator) -> dg.DagsterInstance:
    return part._instance


def run_arguments(instance: dg.DagsterInstance, run: dg.DagsterRun) -> list[str]:
    """What to give the `dagster` command so that it executes a run that has been created."""
    from dagster._grpc.types import ExecuteRunArgs

    assert run.job_code_origin
    arguments = ExecuteRunArgs(run.job_code_origin, run.run_id, instance.get_ref())
    return ["api", "execute_run", dg.serialize_value(arguments)]


def unmaterialised(output: str) -> dg.Output[None]:
    """Lets the steps below an asset run, although it was not materialised."""
    return dg.Output(None, output, {SYSTEM_METADATA_KEY_SOURCE_ASSET_OBSERVATION: True})


def pace_daemon(is_idle: Callable[[str], bool]) -> None:
    """Look at the sensors every two seconds, but tick one that `is_idle` only once a minute.

    A tick costs fifty times that look, and Dagster's own pace is a tick every five seconds.
    """
    from dagster._daemon import asset_daemon, controller, sensor

    is_early = sensor.is_under_min_interval

    def must_wait(state: Any, remote: Any) -> bool:
        return is_early(state, remote) or (is_early(state, remote, 60) and is_idle(remote.name))

    sensor.is_under_min_interval = must_wait  # type: ignore[assignment]
    sensor.MIN_INTERVAL_LOOP_TIME = 2
    # It fetches every job again each minute, though it sees a new code server by itself.
    controller.RELOAD_WORKSPACE_INTERVAL = 600
    # No asset has an automation condition.
    asset_daemon.MIN_INTERVAL_LOOP_SECONDS = 60
    _watch_rarely()


def _watch_rarely() -> None:
    """Each look for a new code server opens a new channel."""
    from dagster._grpc import server_watcher

    server_watcher.WATCH_INTERVAL = 5


@contextmanager
def web_app(instance: dg.DagsterInstance, workspace: Path) -> Iterator["ASGIApp"]:
    """Dagster's pages, GraphQL and websocket. Its own command can only serve them to everyone."""
    from dagster._core.workspace.context import WorkspaceProcessContext
    from dagster._core.workspace.load_target import WorkspaceFileTarget
    from dagster_webserver.app import create_app_from_workspace_process_context

    _watch_rarely()
    target = WorkspaceFileTarget(paths=[str(workspace)])
    with WorkspaceProcessContext(instance, target, version=dg.__version__) as context:
        yield create_app_from_workspace_process_context(context)
