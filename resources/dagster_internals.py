"""Every use of Dagster's private API. tests/definitions/test_internals.py pins each of them."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import dagster as dg
from dagster._core.definitions.source_asset import SYSTEM_METADATA_KEY_SOURCE_ASSET_OBSERVATION
from dagster._core.definitions.unresolved_asset_job_definition import (
    UnresolvedAssetJobDefinition as AssetJob,
)
from dagster._core.launcher import LaunchRunContext
from dagster._core.storage.noop_compute_log_manager import NoOpComputeLogManager
from dagster_postgres import DagsterPostgresStorage
from sqlalchemy import Engine, create_engine

if TYPE_CHECKING:
    from starlette.types import ASGIApp

__all__ = ["AssetJob", "LaunchRunContext", "NoOpComputeLogManager"]

# One for the process, because Dagster builds a new storage for every sensor tick.
_engines: dict[str, Engine] = {}


class PooledStorage(DagsterPostgresStorage):
    """Keeps its connections. Dagster's opens one for each event, and has no setting for a pool."""

    @classmethod
    def from_config_value(cls, inst_data: Any, config_value: Any) -> Self:
        url = config_value["postgres_url"]
        storage = cls(url, should_autocreate_tables=url not in _engines, inst_data=inst_data)
        if url not in _engines:
            # The ping replaces a connection that a restart of Postgres has ended.
            _engines[url] = create_engine(
                url, isolation_level="AUTOCOMMIT", pool_size=2, max_overflow=-1, pool_pre_ping=True
            )
        for part in (storage._run_storage, storage._event_log_storage, storage._schedule_storage):
            part._engine = _engines[url]
        return storage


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


def reload_rarely() -> None:
    """The daemon fetches every job again each minute, though it sees a new code server at once."""
    from dagster._daemon import controller

    controller.RELOAD_WORKSPACE_INTERVAL = 600


@contextmanager
def web_app(instance: dg.DagsterInstance, workspace: Path) -> Iterator["ASGIApp"]:
    """Dagster's pages, GraphQL and websocket. Its own command can only serve them to everyone."""
    from dagster._core.workspace.context import WorkspaceProcessContext
    from dagster._core.workspace.load_target import WorkspaceFileTarget
    from dagster_webserver.app import create_app_from_workspace_process_context

    target = WorkspaceFileTarget(paths=[str(workspace)])
    with WorkspaceProcessContext(instance, target, version=dg.__version__) as context:
        yield create_app_from_workspace_process_context(context)
