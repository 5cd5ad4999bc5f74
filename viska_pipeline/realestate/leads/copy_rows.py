"""Rows put into COPY's format ahead of time, so that sending them hardly needs the interpreter."""

from collections.abc import Iterable, Sequence
from dataclasses import fields
from datetime import datetime
from functools import cache, lru_cache
from itertools import chain
from operator import attrgetter
from typing import Any, NamedTuple

import orjson
from psycopg import sql

from viska_pipeline.core.database.db import Tx
from viska_pipeline.realestate.leads.records import Lead

Columns = dict[str, Sequence[Any]]

_ESCAPES = (("\\", "\\\\"), ("\t", "\\t"), ("\n", "\\n"), ("\r", "\\r"))


class Shipment(NamedTuple):
    table: str
    columns: Sequence[str]
    data: bytes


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
    return Shipment(table, [*varying, *constant], ending.join([*lines, ""]).encode())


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


@lru_cache(maxsize=1024)
def _write_array(names: tuple[str, ...]) -> str:
    escaped = (name.replace("\\", "\\\\").replace('"', '\\"') for name in names)
    return "{" + ",".join(f'"{name}"' for name in escaped) + "}"


@cache
def _count_to(count: int) -> list[str]:
    return list(map(str, range(count)))


def pack_leads(leads: Sequence[Lead], inbox_id: int | None, now: datetime) -> list[Shipment]:
    """New leads and their contacts."""
    if not leads:
        return []
    rows = [lead.values for lead in leads]
    columns: Columns = {name: [row.get(name, "") for row in rows] for name in set().union(*rows)}
    lead_ids = columns["lead_id"] = list(map(str, columns["lead_id"]))
    columns["lists"] = list(map(_write_array, columns["lists"]))
    if "pinned" in columns:
        columns["pinned"] = [cell and _write_array(tuple(cell)) for cell in columns["pinned"]]
    for name in columns.keys() & {"extra", "tax_due_by_year"}:
        columns[name] = [orjson.dumps(cell).decode() if cell else None for cell in columns[name]]
    for name, stamp in (("inbox_id", inbox_id), ("created_at", now), ("updated_at", now)):
        columns[name] = [stamp] * len(rows)
    shipments = [pack("leads", columns)]
    for kind in ("phones", "emails"):
        held = list(map(attrgetter(kind), leads))
        if contacts := list(chain.from_iterable(held)):
            table: Columns = {
                "lead_id": [each for each, own in zip(lead_ids, held, strict=True) for _ in own],
                "position": list(chain.from_iterable(map(_count_to, map(len, held)))),
            }
            names = [field.name for field in fields(contacts[0])]
            table |= zip(names, zip(*map(attrgetter(*names), contacts), strict=True), strict=True)
            shipments.append(pack(f"lead_{kind}", table))
    return shipments


def send(tx: Tx, shipments: Iterable[Shipment]) -> None:
    for table, columns, data in shipments:
        names = sql.SQL(", ").join(map(sql.Identifier, columns))
        query = sql.SQL("copy {} ({}) from stdin (null '')").format(sql.Identifier(table), names)
        with tx.cursor() as cursor, cursor.copy(query) as copy:
            copy.write(data)
