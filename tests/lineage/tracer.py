"""Records the tables, vendors and stored files that each step and each handler uses.

Postgres says which tables: a transaction holds a lock on each one that it has touched, whether
by name or through a view, a function or a trigger.
"""

import re
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar, copy_context
from unittest.mock import patch

import dagster as dg
import psycopg
from psycopg import sql
from psycopg.pq import TransactionStatus

from resources.app import FileStore, owners_of_clients
from viska_pipeline.bootstrap.app import App
from viska_pipeline.core.incoming.runner import Inbox
from viska_pipeline.core.storage.blobs import Blobs

_NAME = "regexp_replace(n.nspname || '.' || c.relname, '^public[.]', '')"
_LOCKS = f"""
    SELECT {_NAME}, mode NOT IN ('AccessShareLock', 'RowShareLock') FROM pg_locks
    JOIN pg_class c ON c.oid = relation JOIN pg_namespace n ON n.oid = c.relnamespace
    WHERE pid = pg_backend_pid() AND relkind IN ('r', 'v', 'm', 'p')
      AND n.nspname !~ '^(pg_|information_schema)'
"""
_VIEWS = f"""
    SELECT {_NAME} FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
    WHERE relkind = 'v' AND n.nspname !~ '^(pg_|information_schema)'
"""
_QUERY = re.compile(r"[\s(]*(select|with|insert|update|delete|merge|table)\b", re.IGNORECASE)
_execute = psycopg.Cursor.execute
_kind = ContextVar("kind", default=None)
_making = ContextVar("making", default=False)


def _locks(connection):
    return _execute(connection.cursor(), _LOCKS).fetchall()


def _stack():
    frame = sys._getframe()
    while frame := frame.f_back:
        yield frame.f_globals.get("__name__", ""), frame.f_code.co_name


def _user():
    """`arrivals/KIND` inside a handler, whoever called it. Otherwise an asset of the step."""
    # A gate that is asked again reads for the step that owns it.
    if any(function in ("ask_gates", "require_gates") for _, function in _stack()):
        return None
    if kind := _kind.get():
        return f"arrivals/{kind}"
    # Raised outside a run, and in a step that is no asset's.
    with suppress(dg.DagsterError):
        if keys := dg.AssetExecutionContext.get().selected_asset_keys:
            return min(keys).to_user_string()
    return None


def read_views(connection):
    """Each view, with everything that lies under it."""
    views = {}
    for (view,) in connection.execute(_VIEWS).fetchall():
        with connection.transaction():
            connection.execute(f"SELECT * FROM {view} LIMIT 0")
            views[view] = sorted({name for name, _ in _locks(connection)} - {view})
    return views


@contextmanager
def tracing():
    """Gives, for each user, the sets `reads`, `writes`, `clients` and `files`."""
    used = defaultdict(lambda: defaultdict(set))

    def execute(original, cursor, query, *arguments, **options):
        connection = cursor.connection
        text = query.as_string(connection) if isinstance(query, sql.Composable) else str(query)
        alone = connection.info.transaction_status == TransactionStatus.IDLE
        with ExitStack() as stack:
            if alone and connection.autocommit and _QUERY.match(text) and _user():
                stack.enter_context(connection.transaction())
            return original(cursor, query, *arguments, **options)

    def end(original, transaction, *fault):
        connection = transaction.connection
        open_ = connection.info.transaction_status == TransactionStatus.INTRANS
        # One that is rolled back on purpose only asks whether it could write.
        if open_ and not transaction.force_rollback and (user := _user()):
            for table, written in _locks(connection):
                used[user]["writes" if written else "reads"].add(table)
        return original(transaction, *fault)

    def attempt(original, inbox, connection, inbox_id, *arguments):
        query = "SELECT kind FROM inbox WHERE id = %s"
        token = _kind.set(connection.execute(query, [inbox_id]).fetchone()[0])
        try:
            return original(inbox, connection, inbox_id, *arguments)
        finally:
            _kind.reset(token)

    def once(original, app, make):
        # What a client is built from is its own affair.
        is_part, is_client = _making.get(), make in original(app.whole, owners_of_clients)
        token = _making.set(is_part or is_client)
        try:
            made = original(app, make)
        finally:
            _making.reset(token)
        # A step's own work is held to its resources as it runs.
        if not is_part and (_kind.get() or not is_client) and (user := _user()):
            used[user]["clients"].add((make, type(made).__module__))
        return made

    def open_file(original, *arguments):
        if user := _user():
            used[user]["files"].add(FileStore)
        return original(*arguments)

    def submit(original, pool, work, /, *arguments, **options):
        return original(pool, copy_context().run, work, *arguments, **options)

    with ExitStack() as patches:
        for owner, name, wrapper in (
            (psycopg.Cursor, "execute", execute),
            (psycopg.Cursor, "executemany", execute),
            (psycopg.Transaction, "__exit__", end),
            (Inbox, "_attempt", attempt),
            (App, "once", once),
            (Blobs, "_local", open_file),
            (ThreadPoolExecutor, "submit", submit),
        ):
            patches.enter_context(patch.object(owner, name, _around(getattr(owner, name), wrapper)))
        yield used


def _around(original, wrapper):
    return lambda *arguments, **options: wrapper(original, *arguments, **options)
