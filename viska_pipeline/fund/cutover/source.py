"""The old database, which is only read."""

from typing import NamedTuple

from viska_pipeline.core.database.db import Tx


class Moved(NamedTuple):
    """What became of one old table."""

    table: str
    rows: int
    written: int
    note: str = ""


def list_columns(old: Tx, schema: str) -> dict[str, list[str]]:
    """By table or view."""
    query = """select table_name, array_agg(column_name::text order by ordinal_position)
        from information_schema.columns where table_schema = %s group by 1 order by 1"""
    return dict(old.execute(query, [schema]).fetchall())
