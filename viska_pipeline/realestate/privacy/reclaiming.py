"""Postgres keeps the old bytes of a row in its files, its statistics and its log. These go too."""

import time
from collections.abc import Iterator
from contextlib import suppress

import psycopg
from psycopg import sql

from viska_pipeline.core.database.db import Tx, value
from viska_pipeline.realestate.privacy.sweeping import list_tables

# A rewrite keeps the old rows that a transaction from before the removal could still see.
_EARLIER_WORK = """
select count(*) from pg_stat_activity where pid <> pg_backend_pid() and (
    age(backend_xid) > age(%(since)s::xid)
    or datname = current_database() and age(backend_xmin) > age(%(since)s::xid)
)"""
_PATIENCE_SECONDS = 30


def rewrite_tables(tx: Tx) -> Iterator[str]:
    """Gives what had to be left."""
    since = value(tx, "select xid(pg_snapshot_xmax(pg_current_snapshot()))::text")
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while value(tx, _EARLIER_WORK, {"since": since}):
        if time.monotonic() > deadline:
            yield "old versions of rows: earlier work still runs; forget them again"
            break
        time.sleep(0.2)
    tables = list(list_tables(tx))
    # Analysing a table that is now empty would leave its last sample in place.
    with suppress(psycopg.errors.InsufficientPrivilege):
        tx.execute("delete from pg_statistic where starelid = any(%s::regclass[])", [tables])
    tx.execute(f"set lock_timeout = '{_PATIENCE_SECONDS}s'")
    try:
        for table in (*tables, "pg_statistic"):
            try:
                tx.execute(sql.SQL("vacuum (full, analyze) {}").format(sql.SQL(table)))
            except psycopg.errors.LockNotAvailable:
                yield f"old versions of rows in {table}: it is busy"
    finally:
        tx.execute("reset lock_timeout")


def overwrite_log(tx: Tx) -> None:
    """Spent segments are renamed for reuse with their bytes in them, so use each of them up."""
    tx.execute("alter system set wal_recycle = off")
    tx.execute("select pg_reload_conf()")
    try:
        for _ in range(value(tx, "select count(*) from pg_ls_waldir()")):
            tx.execute("select pg_logical_emit_message(false, '', ''), pg_switch_wal()")
        tx.execute("checkpoint")
    finally:
        tx.execute("alter system reset wal_recycle")
        tx.execute("select pg_reload_conf()")
