"""Recent runs, read from Dagster's own table: importing Dagster would double this process."""

from typing import Any

import psycopg

from viska_pipeline.bootstrap.app import App
from viska_pipeline.core.database.db import CONNECT_OPTIONS, DatabaseDown, Tx, rows

_RECENT = """
SELECT run_id, pipeline_name AS job, lower(status) AS status, end_time - start_time AS seconds,
    coalesce(to_timestamp(start_time), create_timestamp AT TIME ZONE 'UTC') AS started_at
FROM runs ORDER BY id DESC LIMIT 8
"""


def read_runs(app: App, tx: Tx) -> list[dict[str, Any]] | None:
    """None when Dagster's history cannot be read, as before its first start."""
    chosen = app.settings.platform.dagster_database_url
    url = chosen.get_secret_value() if chosen else app.db.url()
    options = CONNECT_OPTIONS | ({} if chosen else {"dbname": f"{tx.info.dbname}_dagster"})
    try:
        with psycopg.connect(url, **options) as history:
            return rows(history, _RECENT)
    except (DatabaseDown, psycopg.errors.UndefinedTable):
        return None
