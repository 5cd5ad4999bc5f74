"""Group commit: requests that arrive together share one statement and one flush to disk."""

import asyncio
import os
import socket
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import psycopg
from psycopg.rows import TupleRow

from viska_pipeline.core.database.db import CONNECT_OPTIONS, Database, DatabaseDown
from viska_pipeline.core.storage.spool import Record
from viska_pipeline.gateway.limits import MAX_BODY_BYTES

_MAX_RECORDS = 1000


class GroupCommit:
    """The statement must be harmless to repeat, and answer each record's `key` and id."""

    def __init__(
        self,
        db: Database,
        statement: str,
        parameters: Callable[[Sequence[Record]], list[Any]],
        *,
        patience: float,
        otherwise: Callable[[Sequence[Record], Exception], None] | None = None,
    ) -> None:
        self._db = db
        self._statement = statement
        self._parameters = parameters
        self._patience = patience
        self._otherwise = otherwise
        self._connection: psycopg.AsyncConnection[TupleRow] | None = None
        self._waiting: list[tuple[Record, asyncio.Future[int | None]]] = []
        self._writer: asyncio.Task[None] | None = None

    async def write(self, record: Record) -> int | None:
        """The committed row's id, or None when `otherwise` took the record."""
        done = asyncio.get_running_loop().create_future()
        self._waiting.append((record, done))
        if not self._writer:
            self._writer = asyncio.create_task(self._write_all())
        row_id: int | None = await done
        return row_id

    async def close(self) -> None:
        connection, self._connection = self._connection, None
        if connection:
            await connection.close()

    async def _write_all(self) -> None:
        while self._waiting:
            batch = self._next_batch()
            try:
                ids = await self._commit([record for record, _ in batch])
            except Exception as fault:
                for _, done in batch:
                    if not done.cancelled():
                        done.set_exception(fault)
            else:
                for record, done in batch:
                    if not done.cancelled():
                        done.set_result(ids.get(record["key"]))
        self._writer = None

    def _next_batch(self) -> list[tuple[Record, asyncio.Future[int | None]]]:
        size = count = 0
        for record, _ in self._waiting[:_MAX_RECORDS]:
            count += 1
            size += len(record.get("body") or b"")
            if size > MAX_BODY_BYTES:
                break
        batch, self._waiting = self._waiting[:count], self._waiting[count:]
        return batch

    async def _commit(self, records: Sequence[Record]) -> dict[str, int]:
        try:
            if self._connection:
                # The server may have restarted since this connection was last used.
                with suppress(DatabaseDown):
                    return await self._execute(self._connection, records)
            async with asyncio.timeout(self._patience):
                url = await asyncio.to_thread(self._db.url)
                self._connection = await psycopg.AsyncConnection.connect(url, **CONNECT_OPTIONS)
            return await self._execute(self._connection, records)
        except Exception as fault:
            await self.close()
            if not self._otherwise:
                raise
            await asyncio.to_thread(self._otherwise, records, fault)
            return {}

    async def _execute(
        self, connection: psycopg.AsyncConnection[TupleRow], records: Sequence[Record]
    ) -> dict[str, int]:
        # Cancelling would make psycopg wait on a server that may be hung: cut the line instead.
        alarm = asyncio.get_running_loop().call_later(self._patience, _hang_up, connection)
        try:
            cursor = await connection.execute(
                self._statement, self._parameters(records), prepare=True
            )
            return dict(await cursor.fetchall())
        except DatabaseDown:
            if asyncio.get_running_loop().time() >= alarm.when() - 0.01:
                raise TimeoutError("Postgres did not answer in time") from None
            raise
        finally:
            alarm.cancel()


def _hang_up(connection: psycopg.AsyncConnection[TupleRow]) -> None:
    with suppress(OSError, DatabaseDown), socket.socket(fileno=os.dup(connection.fileno())) as line:
        line.shutdown(socket.SHUT_RDWR)
