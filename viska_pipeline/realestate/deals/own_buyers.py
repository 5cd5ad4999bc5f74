"""Write the operator's own record of a buyer."""

import re
from collections.abc import Sequence
from datetime import datetime

from viska_pipeline.core.database.db import Tx, lock, value
from viska_pipeline.core.faults import Refused
from viska_pipeline.realestate.deals.directory import Buyer
from viska_pipeline.realestate.deals.forms import Details
from viska_pipeline.realestate.geo.names import state_code
from viska_pipeline.realestate.geo.zips import require_county


def adopt(tx: Tx, buyer: Buyer, now: datetime) -> int:
    """Their `buyer_id`. One who is known only from deeds or comments gets theirs now."""
    if buyer.own:
        return int(buyer.own["buyer_id"])
    lock(tx, "buyers")
    taken = value(tx, "select buyer_id from buyers where keys && %s::text[]", [buyer.keys])
    query = "insert into buyers (keys, name, created_at) values (%s, %s, %s) returning buyer_id"
    return int(taken or value(tx, query, [buyer.keys, buyer.name, now]))


def _read_counties(text: str, home_states: Sequence[str]) -> list[str]:
    """From `Travis, Hays` or `Travis, TX; Caddo, LA`."""
    named: list[list[str]] = []
    for part in filter(None, map(str.strip, re.split(r"[,;\n]", text))):
        if named and state_code(part):
            named[-1].append(part)
        else:
            named.append([part])
    found = (require_county(", ".join(each), None, home_states) for each in named)
    return sorted(set(map(str, found)))


def save(
    tx: Tx, buyer: Buyer | None, typed: Details, home_states: Sequence[str], now: datetime
) -> int:
    columns = typed.model_dump() | {"counties": _read_counties(typed.counties, home_states)}
    lock(tx, "buyers")
    query = "insert into buyers (created_at) values (%s) returning buyer_id"
    buyer_id = adopt(tx, buyer, now) if buyer else int(value(tx, query, [now]))
    query = "select name from buyers where (phone = %s or email = %s) and buyer_id <> %s"
    if other := value(tx, query, [typed.phone, typed.email, buyer_id]):
        raise Refused(f"your buyer {other} already has that phone or email")
    changes = ", ".join(f"{name} = %s" for name in columns)
    tx.execute(f"update buyers set {changes} where buyer_id = %s", [*columns.values(), buyer_id])
    return buyer_id


def join(tx: Tx, one: Buyer, other: Buyer, now: datetime) -> None:
    if one.own and other.own:
        raise Refused("both are already your own buyers, and stay apart")
    kept, added = (other, one) if other.own else (one, other)
    query = "update buyers set keys = keys || %s::text[] where buyer_id = %s and not keys && %s"
    tx.execute(query, [added.keys, adopt(tx, kept, now), added.keys])


def part(tx: Tx, buyer_id: int, key: str) -> None:
    query = "update buyers set keys = array_remove(keys, %s) where buyer_id = %s"
    tx.execute(query, [key, buyer_id])
