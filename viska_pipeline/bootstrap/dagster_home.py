"""Points Dagster at this home and its Postgres."""

import os
import sys
from concurrent.futures import ProcessPoolExecutor
from importlib.metadata import version
from multiprocessing import get_context
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote, urlencode

import orjson
import psycopg
from psycopg import sql
from psycopg.conninfo import conninfo_to_dict

from viska_pipeline.bootstrap.app import App
from viska_pipeline.core.database.db import Tx, claim, value
from viska_pipeline.core.faults import Refused
from viska_pipeline.core.storage.files import write_atomically

if TYPE_CHECKING:
    from dagster import DagsterInstance

BACKFILL_TAG = "dagster/backfill"
WARM_SOCKET_VARIABLE = "DAGSTER_WARM_SOCKET"
LOCATION = (
    *("-m", "viska_pipeline.definitions.location"),
    *("--location-name", "viska", "--log-level", "warning"),
)
_INTERNALS = "resources.dagster_internals"
_STORAGE_VARIABLE = "DAGSTER_STORAGE_URL"
_URL_PARTS = ("user", "password", "dbname")
_VARIABLES = {
    # Otherwise each thread of a child keeps a heap of its own.
    "MALLOC_ARENA_MAX": "1",
    # Every freshness policy allows more than a day.
    "FRESHNESS_DAEMON_INTERVAL_SECONDS": "120",
    # Without these, a backfill stores each partition's events one by one.
    "DAGSTER_EVENT_BATCH_SIZE": "1000",
    "DAGSTER_EMIT_PARTITION_SUBSET_IN_PLANNED_EVENTS": "1",
}
_CONFIG = {
    "storage": {
        "custom": {
            "module": _INTERNALS,
            "class": "PooledStorage",
            "config": {"postgres_url": {"env": _STORAGE_VARIABLE}},
        }
    },
    "telemetry": {"enabled": False},
    "run_coordinator": {
        "module": "resources.launcher",
        "class": "BackfillQueue",
        "config": {
            "max_concurrent_runs": -1,
            "tag_concurrency_limits": [{"key": BACKFILL_TAG, "limit": 2}],
        },
    },
    "run_launcher": {"module": "resources.launcher", "class": "WarmLauncher"},
    # Otherwise a tick that launches several runs holds up every other sensor.
    "sensors": {"use_threads": True, "num_workers": 4},
    "run_monitoring": {"enabled": True, "max_runtime_seconds": 12 * 3600},
    # Capturing output starts two more processes per step.
    "compute_logs": {"module": _INTERNALS, "class": "NoOpComputeLogManager"},
    "retention": {
        "sensor": {"purge_after_days": {"skipped": 1, "failure": 30, "success": 30}},
        "schedule": {"purge_after_days": 90},
    },
    "nux": {"enabled": False},
}


def prepare(app: App) -> None:
    """Create or upgrade Dagster's storage, and set the variables that its processes read."""
    folder = app.home / "dagster"
    with app.db.connection() as connection, claim(connection, "dagster-storage", wait=True):
        # JSON is YAML.
        write_atomically(folder / "dagster.yaml", orjson.dumps(_CONFIG, option=orjson.OPT_INDENT_2))
        url = _storage_url(app, connection)
        os.environ.update(
            {"VISKA_HOME": str(app.home), "DAGSTER_HOME": str(folder), _STORAGE_VARIABLE: url}
        )
        os.environ.update(_VARIABLES)
        stamp = folder / "version"
        known = stamp.read_text() if stamp.exists() else None
        if known != version("dagster"):
            if "dagster" in sys.modules:
                _set_up_storage(folder, upgrade=bool(known))
            else:
                # The supervisor would keep the 65 MB of that import for as long as it runs.
                with ProcessPoolExecutor(1, get_context("fork")) as apart:
                    apart.submit(_set_up_storage, folder, upgrade=bool(known)).result()
            stamp.write_text(version("dagster"))


def _set_up_storage(folder: Path, *, upgrade: bool) -> None:
    """Dagster creates its tables on first use: do that while only one process can."""
    from dagster import DagsterInstance

    with DagsterInstance.from_config(str(folder)) as instance:
        instance.get_runs_count()
        instance.all_asset_keys()
        instance.all_instigator_state()
        if upgrade:
            instance.upgrade()


def open_instance(app: App) -> "DagsterInstance":
    prepare(app)
    return load_instance(app)


def load_instance(app: App) -> "DagsterInstance":
    from dagster import DagsterInstance

    return DagsterInstance.from_config(str(app.home / "dagster"))


def connect_storage(app: App) -> Tx:
    """A connection to Dagster's own database, in autocommit."""
    with app.db.connection() as connection, claim(connection, "dagster-storage", wait=True):
        url = _storage_url(app, connection)
    return psycopg.connect(url.replace("+psycopg2", "", 1), autocommit=True)


def _storage_url(app: App, connection: Tx) -> str:
    chosen = app.settings.platform.dagster_database_url
    parts = conninfo_to_dict(chosen.get_secret_value() if chosen else app.db.url())
    if not chosen:
        parts["dbname"] = f"{connection.info.dbname}_dagster"
        _create_database(connection, str(parts["dbname"]))
    # Dagster's NOTIFY works only through psycopg2.
    user, password, name = (quote(str(parts.pop(key, "")), safe="") for key in _URL_PARTS)
    login = f"{user}:{password}@" if password else f"{user}@"
    return f"postgresql+psycopg2://{login}/{name}?{urlencode(parts)}"


def _create_database(connection: Tx, name: str) -> None:
    if value(connection, "SELECT true FROM pg_database WHERE datname = %s", [name]):
        return
    try:
        connection.execute(sql.SQL("CREATE DATABASE {}").format(sql.Identifier(name)))
    except psycopg.errors.InsufficientPrivilege:
        raise Refused(
            f"Dagster needs its own database. Create {name}, or set VISKA_DAGSTER_DATABASE_URL."
        ) from None
