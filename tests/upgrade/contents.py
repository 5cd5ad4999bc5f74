"""What a home holds, and what it has lost. Both releases run this, and it uses neither."""

import hashlib
from collections import Counter

import psycopg

_TABLES = """SELECT oid::regclass::text FROM pg_class WHERE relkind IN ('r', 'p')
    AND relnamespace::regnamespace::text !~ '^(pg_|information)'"""
_NOT_DATA = {"postgres", "dagster", "cache", "logs", "backups", "backups.txt", "viska.toml"}


def read_rows(url):
    with psycopg.connect(url, options="-c timezone=UTC") as connection:
        tables = [name for (name,) in connection.execute(_TABLES)]
        # As text, so that no digit of a number is lost on the way.
        query = "SELECT (SELECT jsonb_object_agg(key, value) FROM jsonb_each_text(to_jsonb(t.*)))"
        return {
            table: [row for (row,) in connection.execute(f"{query} FROM {table} AS t")]
            for table in tables
        }


def read_files(home):
    return {
        str(path.relative_to(home)): hashlib.sha256(path.read_bytes()).hexdigest()
        for entry in home.iterdir()
        if entry.name not in _NOT_DATA and entry.suffix != ".lock"
        for path in (entry, *entry.rglob("*"))
        if path.is_file() and path.suffix != ".lock"
    }


def find_losses(before, after, changed):
    """Each table with a row that is no longer as it was. Rows and columns may have been added.

    `changed` names the tables, and the `table.column`s, that are not compared.
    """
    for table, rows in before.items():
        if table in changed or not rows:
            continue
        if table not in after:
            yield f"{table} is gone, with its {len(rows)} rows"
            continue
        columns = [name for name in rows[0] if f"{table}.{name}" not in changed]
        if lost := _count_lost(rows, after[table], columns):
            differ = [name for name in columns if _count_lost(rows, after[table], [name])]
            yield f"{table} has lost or changed {lost} of {len(rows)} rows, in {differ}"


def _count_lost(before, after, columns):
    old, new = (
        Counter(tuple(row.get(name, "no such column") for name in columns) for row in rows)
        for rows in (before, after)
    )
    return (old - new).total()
