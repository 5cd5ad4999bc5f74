"""Runs one statement typed by a person or an assistant: guarded, unprivileged and audited."""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import orjson
import psycopg
from psycopg.rows import TupleRow
from psycopg.types.json import set_json_loads
from psycopg.types.string import TextLoader
from pydantic import Field, SecretStr

from viska_pipeline.core.database.db import Database, Tx, jsonb, value
from viska_pipeline.core.faults import Refused, ViskaError
from viska_pipeline.core.monitoring.redact import plain
from viska_pipeline.core.settings import Section
from viska_pipeline.core.sql_console import sql_roles

MAX_STATEMENT_CHARS = 200_000
"""SQL: characters of a statement."""


class SqlSettings(Section):
    """The SQL endpoint, /webhook/cipher-sql, on the console's port."""

    table = "sql"
    key: SecretStr | None = Field(None, description="Its X-Cipher-Key. Unset, the endpoint is off.")
    writes: bool = Field(False, description="Let it INSERT, UPDATE and DELETE.")
    timeout_seconds: float = Field(10, ge=0.001, le=3600, description="For one statement.")


@dataclass(frozen=True)
class Statement:
    text: str
    caller: str
    params: Sequence[Any] = ()
    """For `$1`, `$2` and so on."""
    may_write: bool = False
    max_rows: int | None = None
    timeout_seconds: float = 0


@dataclass(frozen=True)
class Answer:
    columns: list[str]
    rows: list[TupleRow]
    truncated: bool
    row_count: int
    """Rows changed by a write, or else rows given."""
    status: str

    def records(self) -> list[dict[str, Any]]:
        # Two columns may share a name, and neither should vanish.
        names = self.columns
        keys = [f"{name}_{at + 1}" if name in names[:at] else name for at, name in enumerate(names)]
        return [dict(zip(keys, row, strict=True)) for row in self.rows]


class ReadOnly(Refused):
    """The statement would write, and its caller has not opted in."""


def run_statement(
    db: Database,
    statement: Statement,
    now: datetime,
    without_role: Callable[[str], None] | None = None,
) -> Answer:
    """With `without_role`, a Postgres that allows no role is reported to it, and still used."""
    with db.connection() as owner:
        audit_id = value(
            owner,
            "INSERT INTO sql_audit (asked_at, caller, statement, params)"
            " VALUES (%s, %s, %s, %s) RETURNING id",
            [
                *(now, statement.caller),
                *(plain(statement.text[:MAX_STATEMENT_CHARS]), jsonb(statement.params)),
            ],
        )
        started = time.monotonic()

        def finish(outcome: str, row_count: int | None, reason: str | None) -> None:
            owner.execute(
                "UPDATE sql_audit SET (outcome, row_count, reason, elapsed_ms) = (%s, %s, %s, %s)"
                " WHERE id = %s",
                [outcome, row_count, reason, 1000 * (time.monotonic() - started), audit_id],
            )

        try:
            write = _judge(statement)
            with _connect(db, owner, write, without_role) as connection:
                answer = _execute(connection, statement, write)
        except ViskaError as fault:
            finish("refused", None, plain(str(fault)))
            raise
        finish("wrote" if write else "read", answer.row_count, None)
        return answer


def _judge(statement: Statement) -> bool:
    """Whether it is to run as the writer."""
    text = statement.text
    if len(text) > MAX_STATEMENT_CHARS:
        raise Refused(f"the statement is over {MAX_STATEMENT_CHARS:,} characters")
    # libpq would end the statement at a NUL, before its WHERE.
    if plain(text) != text:
        raise Refused("the statement holds a NUL or is not valid Unicode")
    if not text.strip():
        raise Refused("there is no statement")
    if not statement.may_write:
        return False
    # The parser takes longer to import than most reads take to run.
    from viska_pipeline.core.sql_console.sql_guard import is_write

    return is_write(text)


def _connect(
    db: Database, owner: Tx, write: bool, without_role: Callable[[str], None] | None
) -> Tx:
    try:
        return sql_roles.connect(db, owner, write=write)
    except sql_roles.NoRole as fault:
        if not without_role:
            raise
        without_role(str(fault))
        return db.connect()


def _execute(connection: Tx, statement: Statement, write: bool) -> Answer:
    connection.read_only = not write
    # Python's own types would round these, or could not be written as JSON.
    set_json_loads(orjson.Fragment, connection)
    for kind in ("interval", "timetz"):
        connection.adapters.register_loader(kind, TextLoader)
    limit = statement.max_rows
    try:
        with connection.transaction(force_rollback=not write):
            connection.execute(
                "SELECT set_config('statement_timeout', %s, true),"
                " set_config('timezone', 'UTC', true),"
                # The guard reads backslashes in strings this way.
                " set_config('standard_conforming_strings', 'on', true)",
                [str(round(1000 * statement.timeout_seconds))],
            )
            with _open(connection, statement, bounded=bool(limit) and not write) as cursor:
                columns = [column.name for column in cursor.description or ()]
                found = []
                if columns:
                    found = cursor.fetchmany(limit + 1) if limit else cursor.fetchall()
                rows = found[:limit]
                count = cursor.rowcount if write else len(rows)
                status = cursor.statusmessage or ""
                return Answer(columns, rows, len(found) > len(rows), count, status)
    except psycopg.errors.ReadOnlySqlTransaction as fault:
        raise ReadOnly(str(fault.diag.message_primary)) from None
    except (psycopg.Error, UnicodeError) as fault:
        raise Refused(str(fault)) from None


def _open(connection: Tx, statement: Statement, *, bounded: bool) -> psycopg.Cursor[TupleRow]:
    text = statement.text.encode()
    params = [jsonb(each) if isinstance(each, dict) else each for each in statement.params]
    if bounded:
        # Rows past the cap never leave the server. EXPLAIN and SHOW cannot be cursors.
        errors = psycopg.errors
        with suppress(errors.SyntaxError, errors.FeatureNotSupported), connection.transaction():
            return psycopg.RawServerCursor(connection, "answer").execute(text, params)
    # Preparing it makes Postgres refuse a second statement, such as a COMMIT.
    return psycopg.RawCursor(connection).execute(text, params, prepare=True)
