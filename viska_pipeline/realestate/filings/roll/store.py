"""The roll's SQL."""

from collections.abc import Collection, Iterable, Sequence
from datetime import datetime
from typing import Any

from viska_pipeline.core.database.db import Tx, copy, rows, value
from viska_pipeline.realestate.filings.matching import Parcel
from viska_pipeline.realestate.filings.roll.rows import Part
from viska_pipeline.realestate.replacing import Ruling, Stored

_SAMPLE = 2000
_LOADS = """select roll_loads.*, inbox.name as sent_as, meta, received_at
    from roll_loads join inbox on id = inbox_id"""


def open_load(
    tx: Tx, inbox_id: int, name: str, part: Part, hint: str | None, year: int | None, now: datetime
) -> int:
    query = (
        "insert into roll_loads (inbox_id, name, part, county_hint, tax_year, loaded_at)"
        " values (%s, %s, %s, %s, %s, %s) returning load_id"
    )
    return int(value(tx, query, [inbox_id, name, part, hint, year, now]))


def copy_rows(tx: Tx, part: Part, load_id: int, batch: Iterable[tuple[Any, ...]]) -> None:
    copy(tx, f"copy roll_{part} from stdin", ((load_id, *values) for values in batch))


def refresh_statistics(tx: Tx, parts: Collection[Part]) -> None:
    tx.execute(f"analyze roll_loads, {', '.join(f'roll_{part}' for part in parts)}")


def count_zips(tx: Tx, load_id: int) -> dict[str, int]:
    query = "select zip, count(*) from roll_properties where load_id = %s and zip <> '' group by 1"
    return dict(tx.execute(query, [load_id]).fetchall())


def newest_year(tx: Tx, county: str, part: Part) -> int:
    query = "select max(tax_year) from roll_loads where county = %s and part = %s"
    return int(value(tx, query, [county, part]) or 0)


def list_unplaced(tx: Tx) -> list[dict[str, Any]]:
    return rows(tx, f"{_LOADS} where county is null order by load_id")


def measure_fit(tx: Tx, part: Part, load_id: int) -> dict[str, float]:
    """For each county, the share of this load's parcels that its property file has."""
    query = f"""
        with sample as (select distinct link from (
            select link from roll_{part} where load_id = %s limit {_SAMPLE}
        ) as first)
        select county, count(distinct link)::float / (select count(*) from sample)
        from sample join roll_properties using (link) join roll_loads using (load_id)
        where county is not null group by county"""
    return dict(tx.execute(query, [load_id]).fetchall())


def get_load(tx: Tx, load_id: int) -> dict[str, Any]:
    return rows(tx, f"{_LOADS} where load_id = %s", [load_id])[0]


def count_rows(tx: Tx, part: Part, load_ids: list[int]) -> int:
    return int(value(tx, f"select count(*) from roll_{part} where load_id = any(%s)", [load_ids]))


def measure(tx: Tx, part: Part, county: str, year: int | None) -> tuple[list[int], Stored]:
    """The county's loads of this part, and what they hold. No earlier year's outdates `year`."""
    loads = rows(tx, f"{_LOADS} where county = %s and part = %s", [county, part])
    ids = [load["load_id"] for load in loads]
    rivals = (each["received_at"] for each in loads if (each["tax_year"] or 9999) >= (year or 0))
    return ids, Stored(count_rows(tx, part, ids) if ids else 0, max(rivals, default=None))


def place_load(
    tx: Tx, part: Part, load_id: int, county: str, others: list[int], ruling: Ruling
) -> None:
    """Give a load its county. A parcel's rows come from one load alone."""
    if others:
        lose, keep = ([load_id], others) if ruling.action == "outdated" else (others, [load_id])
        delete = f"delete from roll_{part} as old where load_id = any(%(lose)s)"
        if ruling.action != "replace":
            delete += f""" and exists (
                select from roll_{part} where load_id = any(%(keep)s) and link = old.link)"""
        tx.execute(delete, {"lose": lose, "keep": keep}, prepare=False)
    tx.execute("update roll_loads set county = %s where load_id = %s", [county, load_id])


def drop_load(tx: Tx, part: Part, load_id: int) -> None:
    tx.execute(f"delete from roll_{part} where load_id = %s", [load_id])
    tx.execute("delete from roll_loads where load_id = %s", [load_id])


def newest_load(tx: Tx) -> int | None:
    newest: int | None = value(tx, "select max(load_id) from roll_loads where county is not null")
    return newest


def find_parcels(tx: Tx, keys: Collection[str]) -> list[tuple[str, Parcel]]:
    """Each parcel that a parcel id, legal, street or owner key leads to, with that key."""
    probes = [
        f"select key, link from keys join roll_{part} on {column} = key"
        for part, columns in (
            ("properties", ("parcel_key", "geo_key", "legal_key", "street_key")),
            ("owners", ("owner_key", "co_owner_key")),
        )
        for column in columns
    ]
    query = f"""
        with keys as (select unnest(%s::text[]) collate "C" as key)
        select key, {", ".join(Parcel._fields)}
        from ({" union ".join(probes)}) as found join appraisal_roll using (link)
        where county is not null"""
    found = tx.execute(query, [list(keys)], prepare=False)
    return [(key, Parcel(*rest)) for key, *rest in found]


def list_unfilled(tx: Tx, newest: int, lead_ids: Sequence[int] | None) -> list[tuple[Any, ...]]:
    """Each lead not compared since the newest load, with the one parcel that it is."""
    query = """
        with due as (
            select lead_id, county, city, zip, street_key,
                regexp_replace(split_part(parcel_key, ':', 2), '^R?0*', '') as parcel_key
            from leads
            where state <> 'error' and (%(ids)s::bigint[] is null or lead_id = any(%(ids)s))
                and not exists (
                    select from roll_matches as m
                    where m.lead_id = leads.lead_id and m.load_id >= %(newest)s)
        ), roll as not materialized (
            select * from roll_properties join roll_loads using (load_id) where county is not null
        ), found as (
            select lead_id, roll.county, link, 1 as rank from due join roll
                on (roll.parcel_key, roll.county) = (due.parcel_key, due.county)
            union
            select lead_id, roll.county, link, 1 from due join roll
                on (roll.geo_key, roll.county) = (due.parcel_key, due.county)
            union
            select lead_id, roll.county, link, 2 from due join roll using (street_key)
            where coalesce(due.zip = roll.zip, due.city = roll.city)
        )
        select lead_id, min(county), min(link) from (
            select *, min(rank) over (partition by lead_id) as best from found
        ) as ranked where rank = best group by lead_id having count(*) = 1 order by lead_id"""
    return tx.execute(query, {"ids": lead_ids, "newest": newest}, prepare=False).fetchall()


def load_parcels(tx: Tx, found: Sequence[tuple[Any, ...]]) -> list[dict[str, Any]]:
    query = """
        select * from unnest(%s::bigint[], %s::text[], %s::text[]) as f (lead_id, county, link)
        join appraisal_roll using (county, link)"""
    return rows(tx, query, list(map(list, zip(*found, strict=True))))


def drop_matches(tx: Tx, counties: list[str], since: datetime) -> None:
    query = "delete from roll_matches where county = any(%s) and matched_at >= %s"
    tx.execute(query, [counties, since])


def add_matches(tx: Tx, matches: Iterable[tuple[Any, ...]]) -> None:
    tx.cursor().executemany(
        """insert into roll_matches as m values (%s, %s, %s, %s, %s, %s)
        on conflict (lead_id) do update set county = excluded.county,
            parcel_id = excluded.parcel_id, load_id = excluded.load_id,
            filled = m.filled || excluded.filled""",
        matches,
    )
