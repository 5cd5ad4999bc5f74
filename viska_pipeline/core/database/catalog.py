"""What Postgres itself says about a table."""

from psycopg import sql

from viska_pipeline.core.database.db import Tx, value


def _identifier(table: str) -> sql.Identifier:
    return sql.Identifier(*table.split("."))


def count_rows(tx: Tx, table: str) -> int:
    return int(value(tx, sql.SQL("SELECT count(*) FROM {}").format(_identifier(table))))


def columns_of(tx: Tx, table: str) -> list[tuple[str, str, str | None]]:
    """The name, type and comment of each column."""
    return tx.execute(
        "SELECT attname, format_type(atttypid, atttypmod), col_description(attrelid, attnum)"
        " FROM pg_attribute WHERE attrelid = %s::regclass AND attnum > 0 AND NOT attisdropped"
        " ORDER BY attnum",
        [_identifier(table).as_string()],
    ).fetchall()


def exists(tx: Tx, table: str) -> bool:
    """False for a derived table that dbt has not built yet."""
    return value(tx, "SELECT to_regclass(%s)", [_identifier(table).as_string()]) is not None
