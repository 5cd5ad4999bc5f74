"""Rows packed ahead of time, so that sending them hardly needs the interpreter."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import fields
from datetime import date, datetime
from functools import cache, partial
from itertools import chain
from operator import attrgetter
from typing import Any

import orjson
from psycopg import sql
from psycopg.types.json import Json

from viska_pipeline.core.database.db import Tx
from viska_pipeline.realestate.leads.records import Facts, Lead
from viska_pipeline.realestate.leads.store import LEAD_COLUMNS

Columns = dict[str, Sequence[Any]]

_ESCAPES = (("\\", "\\\\"), ("\t", "\\t"), ("\n", "\\n"), ("\r", "\\r"))


Shipment = Callable[[Tx], None]
"""Writes rows that are already packed."""

_STAMPS = ("inbox_id", "created_at", "updated_at")
_SQL_TYPES = {int: "bigint", float: "float8", bool: "boolean", date: "date", str: "text"}
# The columns that are not named here hold text.
_LEAD_TYPES = {
    **{name: _SQL_TYPES.get(kind, "jsonb") for name, kind in Facts.__annotations__.items()},
    "lead_id": "bigint",
    "lists": "text[]",
    "pinned": "text[]",
    "orphaned": "boolean",
}
_BLANKS = {"text": "''", "jsonb": "'{}'"}


def pack(table: str, columns: Columns) -> Shipment:
    """A column at a time, which is quicker than psycopg's row writer.

    An empty text is stored as null. Columns that hold one value throughout are written once.
    """
    varying: Columns = {}
    constant = {}
    for name, cells in columns.items():
        if not varying or cells[0] != cells[-1] or cells.count(cells[0]) < len(cells):
            varying[name] = _write(cells)
        elif text := _write(cells[:1])[0]:
            constant[name] = text
    ending = "\t".join(["", *constant.values()]) + "\n"
    lines = map("\t".join, zip(*varying.values(), strict=True))
    return partial(_copy, table, [*varying, *constant], ending.join([*lines, ""]).encode())


def _copy(table: str, columns: Sequence[str], data: bytes, tx: Tx) -> None:
    names = sql.SQL(", ").join(map(sql.Identifier, columns))
    query = sql.SQL("copy {} ({}) from stdin (null '')").format(sql.Identifier(table), names)
    with tx.cursor() as cursor, cursor.copy(query) as copy:
        copy.write(data)


def _write(cells: Sequence[Any]) -> Sequence[str]:
    try:
        whole = "".join(cells)
    except TypeError:
        cells = ["" if cell is None else f"{cell}" for cell in cells]
        whole = "".join(cells)
    for special, escaped in _ESCAPES:
        if special in whole:
            cells = [text.replace(special, escaped) for text in cells]
    return cells


def _insert_leads(given: set[str], rows: bytes, stamps: Sequence[object], tx: Tx) -> None:
    """Postgres sorts the JSON into columns, on its own core."""
    types = {n: _LEAD_TYPES.get(n, "text") for n in LEAD_COLUMNS if n in given and n not in _STAMPS}
    cells = (f"nullif({name}, {_BLANKS.get(kind, 'null')})" for name, kind in types.items())
    query = f"""insert into leads ({", ".join([*types, *_STAMPS])})
        select {", ".join(cells)}, %s, %s, %s
        from json_to_recordset(%s) as given ({", ".join(map(" ".join, types.items()))})"""
    tx.execute(query, [*stamps, Json(rows, dumps=bytes)], prepare=False)


@cache
def _count_to(count: int) -> list[str]:
    return list(map(str, range(count)))


def pack_leads(leads: Sequence[Lead], inbox_id: int | None, now: datetime) -> list[Shipment]:
    """New leads and their contacts."""
    if not leads:
        return []
    rows = [lead.values for lead in leads]
    shipments: list[Shipment] = [
        partial(_insert_leads, set().union(*rows), orjson.dumps(rows), (inbox_id, now, now))
    ]
    lead_ids = [str(row["lead_id"]) for row in rows]
    for kind in ("phones", "emails"):
        held = list(map(attrgetter(kind), leads))
        if contacts := list(chain.from_iterable(held)):
            table: Columns = {
                "lead_id": [each for each, own in zip(lead_ids, held, strict=True) for _ in own],
                "position": list(chain.from_iterable(map(_count_to, map(len, held)))),
            }
            for field in fields(contacts[0]):
                table[field.name] = list(map(attrgetter(field.name), contacts))
            shipments.append(pack(f"lead_{kind}", table))
    return shipments


def send(tx: Tx, shipments: Iterable[Shipment]) -> None:
    for shipment in shipments:
        shipment(tx)
