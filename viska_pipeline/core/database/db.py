"""Connections to Postgres, and the small helpers that every store uses."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any, Concatenate, ParamSpec, TypeVar

import orjson
import psycopg
from psycopg.abc import QueryNoTemplate
from psycopg.pq import TransactionStatus
from psycopg.rows import TupleRow, dict_row
from psycopg.types.json import Jsonb

from viska_pipeline.core.monitoring.redact import plain

Tx = psycopg.Connection[TupleRow]
Params = Sequence[Any] | Mapping[str, Any] | None
P = ParamSpec("P")
T = TypeVar("T")

# Raised when Postgres cannot be reached, or goes away in the middle of a statement.
DatabaseDown = psycopg.OperationalError

CONNECT_OPTIONS: dict[str, Any] = {"autocommit": True, "connect_timeout": 5}
_IDLE_CONNECTIONS = 8


class Database:
    """Reuses idle connections. Unlike psycopg's pool it fails at once when Postgres is down."""

    def __init__(self, url: Callable[[], str]) -> None:
        self.url = url
        self._idle: deque[Tx] = deque()
        self._pid = os.getpid()

    def connect(self) -> Tx:
        """A connection of the caller's own, in autocommit."""
        connection = psycopg.connect(self.url(), **CONNECT_OPTIONS)
        connection.execute("SET timezone = 'UTC'")
        return connection

    @contextmanager
    def connection(self) -> Iterator[Tx]:
        """A borrowed connection in autocommit."""
        connection = self._reuse() or self.connect()
        try:
            yield connection
        finally:
            usable = connection.info.transaction_status == TransactionStatus.IDLE
            if usable and len(self._idle) < _IDLE_CONNECTIONS:
                self._idle.append(connection)
            else:
                connection.close()

    @contextmanager
    def transaction(self) -> Iterator[Tx]:
        with self.connection() as connection, connection.transaction():
            yield connection

    def call(self, work: Callable[Concatenate[Tx, P], T], /, *a: P.args, **kw: P.kwargs) -> T:
        """Lend `work` a connection in autocommit. It must not answer with a generator."""
        with self.connection() as connection:
            return work(connection, *a, **kw)

    def transact(self, work: Callable[Concatenate[Tx, P], T], /, *a: P.args, **kw: P.kwargs) -> T:
        """As `call`, in a transaction of its own."""
        with self.transaction() as tx:
            return work(tx, *a, **kw)

    def rows(self, query: QueryNoTemplate, params: Params = None) -> list[dict[str, Any]]:
        return self.call(rows, query, params)

    def value(self, query: QueryNoTemplate, params: Params = None) -> Any:
        return self.call(value, query, params)

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()

    def _reuse(self) -> Tx | None:
        if self._pid != os.getpid():
            # A forked child must not talk on its parent's sockets.
            self._idle, self._pid = deque(), os.getpid()
        with suppress(IndexError):
            while True:
                connection = self._idle.pop()
                with suppress(DatabaseDown):
                    connection.execute("")
                    return connection
        return None


def is_outage(fault: Exception) -> bool:
    """Postgres is gone or going, as opposed to failing one statement."""
    return isinstance(fault, DatabaseDown) and (fault.sqlstate or "08").startswith(("08", "57P"))


def rows(tx: Tx, query: QueryNoTemplate, params: Params = None) -> list[dict[str, Any]]:
    """Every row of the answer, by column name."""
    return tx.cursor(row_factory=dict_row).execute(query, params).fetchall()


def value(tx: Tx, query: QueryNoTemplate, params: Params = None) -> Any:
    """The first column of the first row, or None when there is no row."""
    row = tx.execute(query, params).fetchone()
    return row[0] if row else None


def copy(tx: Tx, statement: QueryNoTemplate, records: Iterable[Sequence[Any]]) -> None:
    """Feed a `COPY ... FROM STDIN`. Making `records` must not use the connection."""
    with tx.cursor() as cursor, cursor.copy(statement) as stream:
        for record in records:
            stream.write_row(record)


def jsonb(content: Any) -> Jsonb:
    """A jsonb parameter. Decimals become strings, and NULs, which jsonb refuses, U+FFFD."""
    with suppress(orjson.JSONEncodeError):
        # Most content is plain, and is spared the walk through it.
        if b"\\u0000" not in (text := orjson.dumps(content)):
            return Jsonb(text, dumps=bytes)
    return Jsonb(_storable(content), dumps=lambda item: orjson.dumps(item, default=str))


def _storable(content: Any) -> Any:
    if isinstance(content, str):
        return plain(content)
    if isinstance(content, Mapping):
        return {plain(str(key)): _storable(item) for key, item in content.items()}
    if isinstance(content, list | tuple):
        return list(map(_storable, content))
    return content


def lock(tx: Tx, name: str) -> None:
    """Take turns with every other transaction that names this lock."""
    tx.execute("SELECT pg_advisory_xact_lock(hashtextextended(%s, 0))", [name])


@contextmanager
def claim(connection: Tx, name: str, *, wait: bool = False) -> Iterator[bool]:
    """A lease across several transactions. It ends with the connection, so it needs no timer."""
    function = "pg_advisory_lock" if wait else "pg_try_advisory_lock"
    held = value(connection, f"SELECT {function}(hashtextextended(%s, 0))", [name]) is not False
    try:
        yield held
    finally:
        if held and not connection.closed:
            connection.execute("SELECT pg_advisory_unlock(hashtextextended(%s, 0))", [name])
