"""What Postgres itself says about a table."""

from dataclasses import dataclass

from psycopg import sql

from viska_pipeline.core.database.db import Tx, value


def _identifier(table: str) -> sql.Identifier:
    return sql.Identifier(*table.split("."))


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


@dataclass(frozen=True)
class Change:
    """How a table differs from its last mark, whoever changed it."""

    rows: int
    growth: int
    written: int | None
    """Rows that were added or updated. A view cannot tell."""


# A row's xmin is the transaction that wrote it, so the scan that counts rows also finds the new.
_NEW_ROWS = """count(*) FILTER (
    WHERE (SELECT seen FROM last) IS NULL
       OR age(xmin) <= (SELECT age(pg_snapshot_xmax(seen)::xid) FROM last)
       OR xmin = ANY (ARRAY(SELECT pg_snapshot_xip(seen)::xid FROM last))
)"""
_MARK = """
WITH last AS (SELECT * FROM table_marks WHERE name = %(name)s),
counted AS (SELECT count(*) AS total, {written} AS written FROM {table}),
marked AS (
    INSERT INTO table_marks SELECT %(name)s, total, pg_current_snapshot() FROM counted
    ON CONFLICT (name) DO UPDATE SET row_count = excluded.row_count, seen = excluded.seen
)
SELECT total, total - coalesce((SELECT row_count FROM last), 0), written FROM counted
"""


def mark(tx: Tx, table: str) -> Change:
    """What has changed since the last call."""
    name = _identifier(table)
    kind = value(tx, "SELECT relkind FROM pg_class WHERE oid = %s::regclass", [name.as_string()])
    query = sql.SQL(_MARK).format(table=name, written=sql.SQL("NULL" if kind == "v" else _NEW_ROWS))
    return Change(*tx.execute(query, {"name": table}).fetchall()[0])


def digest(tx: Tx, table: str, query: str | None = None) -> str | None:
    """Changes with any row of a table or view, or of a query that stands for it."""
    if not exists(tx, table):
        return None
    found = sql.SQL(query) if query else sql.SQL("TABLE {}").format(_identifier(table))
    total = sql.SQL("SELECT sum(hashtextextended(whole_row::text, 0)) FROM ({}) AS whole_row")
    return str(value(tx, total.format(found)))


def read_bases(tx: Tx, tables: list[str]) -> set[str | None]:
    query = "SELECT basis FROM unnest(%s::text[]) AS name LEFT JOIN table_marks USING (name)"
    return {basis for (basis,) in tx.execute(query, [tables])}


def keep_basis(tx: Tx, tables: list[str], basis: str) -> None:
    tx.execute("UPDATE table_marks SET basis = %s WHERE name = ANY(%s)", [basis, tables])
