"""Brings a database up to this release by applying the SQL files in `migrations/`."""

from collections.abc import Callable
from pathlib import Path

from viska_pipeline.core.database.db import Tx, claim, value
from viska_pipeline.core.faults import Refused

FOLDER = Path(__file__).parents[2] / "migrations"


def migrate(connection: Tx, back_up: Callable[[str], None] | None = None) -> None:
    """`back_up` is called first, with the next migration's name, unless the database is new."""
    if not _outstanding(connection):
        return
    info = connection.info
    if info.server_version < 150_000 or info.parameter_status("server_encoding") != "UTF8":
        raise Refused("Viska needs Postgres 15 or later, and a database whose encoding is UTF8")
    # Another command may have got there first, and then there is nothing left to do.
    with claim(connection, "migrate", wait=True):
        scripts = _outstanding(connection)
        if back_up and scripts and value(connection, "SELECT to_regclass('schema_migrations')"):
            back_up(scripts[0].stem)
        with connection.transaction():
            connection.execute(
                "CREATE TABLE IF NOT EXISTS schema_migrations"
                " (name text PRIMARY KEY, applied_at timestamptz NOT NULL DEFAULT now())"
            )
            for script in scripts:
                connection.execute(script.read_bytes())
                connection.execute("INSERT INTO schema_migrations VALUES (%s)", [script.stem])


def _outstanding(connection: Tx) -> list[Path]:
    scripts = sorted(FOLDER.glob("*.sql"))
    applied: set[str] = set()
    if value(connection, "SELECT to_regclass('schema_migrations')"):
        applied = {name for (name,) in connection.execute("SELECT name FROM schema_migrations")}
    if unknown := applied - {script.stem for script in scripts}:
        raise Refused(
            f"this database was written by a newer release of Viska (migration {max(unknown)}). "
            "Upgrade Viska to open it."
        )
    return [script for script in scripts if script.stem not in applied]
