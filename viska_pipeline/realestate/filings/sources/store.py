"""The SQL of switches, pulls, downloads and deliveries."""

from collections import defaultdict
from datetime import date, datetime
from typing import Any, NamedTuple

from viska_pipeline.core.database.db import Tx, rows, value
from viska_pipeline.realestate.filings.sources.days import Days


class Version(NamedTuple):
    """What was found at an address."""

    digest: str | None = None
    etag: str | None = None
    modified: str | None = None


class Pull(NamedTuple):
    outcome: str
    files: int = 0
    reason: str | None = None
    asked: Days | None = None


def switch_on(tx: Tx, source: str, address: str, terms: str, now: datetime) -> None:
    query = "insert into source_switches values (%s, %s, %s, %s) on conflict do nothing"
    tx.execute(query, [source, address, terms, now])


def switch_off(tx: Tx, source: str) -> None:
    tx.execute("delete from source_switches where source = %s", [source])


def is_on(tx: Tx, source: str) -> bool:
    return bool(value(tx, "select true from source_switches where source = %s", [source]))


def add_pull(tx: Tx, source: str, result: Pull, now: datetime) -> None:
    tx.execute(
        "insert into filing_pulls (source, outcome, files, reason, pulled_at, first_day, last_day)"
        " values (%s, %s, %s, %s, %s, %s, %s)",
        [source, *result[:3], now, *(result.asked or (None, None))],
    )


def load_searches(tx: Tx, source: str) -> tuple[date | None, list[Days]]:
    """The first day that was ever asked for, and the days whose results have been read."""
    first = value(tx, "select min(first_day) from filing_pulls where source = %s", [source])
    query = "select first_day, last_day from filing_deliveries where source = %s and is_search"
    return first, tx.execute(query, [source]).fetchall()


def find_awaited(tx: Tx, source: str, received_at: datetime) -> tuple[Days, datetime] | None:
    """The search that a server had accepted and not failed when this came, and when it had."""
    query = """select outcome = 'ok' and files = 0, first_day, last_day, pulled_at
        from filing_pulls where source = %s and pulled_at <= %s order by pull_id desc limit 1"""
    found = tx.execute(query, [source, received_at]).fetchone()
    return ((found[1], found[2]), found[3]) if found and found[0] and found[1] else None


def extend_days(tx: Tx, source: str, inbox_id: int, days: Days) -> None:
    """A file that comes again, as the answer for later days, is not read again."""
    tx.execute(
        """update filing_deliveries set first_day = least(first_day, %s),
            last_day = greatest(last_day, %s)
        where source = %s and inbox_id = %s and is_search and last_day >= %s""",
        [*days, source, inbox_id, days[0]],
    )


def withdraw_days(tx: Tx, source: str, since: datetime) -> None:
    """What came before a search failed is only a part of its days."""
    tx.execute(
        "update filing_deliveries set is_search = false, first_day = null, last_day = null"
        " where source = %s and received_at >= %s",
        [source, since],
    )


def load_days(tx: Tx, since: date) -> dict[str, list[Days]]:
    query = "select source, first_day, last_day from filing_deliveries where last_day >= %s"
    found = defaultdict(list)
    for source, first, last in tx.execute(query, [since]):
        found[source].append((first, last))
    return found


def count_leads(tx: Tx) -> list[tuple[str, str, int]]:
    query = """select county, doc_type, count(*) from (
        select distinct county, doc_type, lead_id from lis_pendens where lead_id is not null
    ) as each group by 1, 2"""
    return tx.execute(query).fetchall()


def has_download(tx: Tx, key: str) -> bool:
    return bool(value(tx, "select true from filing_downloads where key = %s", [key]))


def get_version(tx: Tx, key: str) -> Version:
    query = "select digest, etag, modified from filing_downloads where key = %s"
    return Version(*tx.execute(query, [key]).fetchone() or ())


def find_content(tx: Tx, source: str, digest: str) -> int | None:
    """The arrival in which this source brought these bytes before, under any name."""
    query = "select max(inbox_id) from filing_downloads where source = %s and digest = %s"
    found: int | None = value(tx, query, [source, digest])
    return found


def add_download(
    tx: Tx, key: str, source: str, inbox_id: int | None, drive_id: str | None, version: Version
) -> None:
    query = """insert into filing_downloads
            (key, source, inbox_id, drive_id, digest, etag, modified)
        values (%s, %s, %s, %s, %s, %s, %s)
        on conflict (key) do update set inbox_id = excluded.inbox_id, digest = excluded.digest,
            etag = excluded.etag, modified = excluded.modified
        where excluded.digest is not null"""
    tx.execute(query, [key, source, inbox_id, drive_id, *version])


def load_activity(tx: Tx, sources: list[str]) -> list[dict[str, Any]]:
    """For each source: its last pull, its last export, and when it last brought anything new."""
    query = """
        select given.name, pull.outcome, pull.reason, pull.pulled_at, export.capped,
            given.name in (select source from source_switches) as is_on,
            coalesce(export.unchanged, false) as unchanged,
            least(seen.first_at, pulls.first_at) as first_at, pulls.first_ok_at, pulls.last_ok_at,
            pulls.first_asked, pulls.last_asked, seen.first_day, seen.last_day, seen.last_at,
            seen.last_new_at, coalesce(seen.filings, 0) as filings, seen.rows_in, fetched.*
        from unnest(%s::text[]) with ordinality as given (name, place)
        left join lateral (
            select * from filing_pulls where source = given.name order by pull_id desc limit 1
        ) as pull on true
        left join lateral (
            select min(pulled_at) as first_at, min(first_day) as first_asked,
                max(last_day) as last_asked,
                min(pulled_at) filter (where outcome = 'ok') as first_ok_at,
                max(pulled_at) filter (where outcome = 'ok') as last_ok_at
            from filing_pulls where source = given.name
        ) as pulls on true
        left join lateral (
            select capped, repeated_at is not null as unchanged
            from filing_deliveries join inbox on id = inbox_id
            where filing_deliveries.source = given.name and is_export
            order by coalesce(repeated_at, inbox.received_at) desc, id desc limit 1
        ) as export on true
        left join lateral (
            select min(received_at) as first_at, max(received_at) as last_at,
                sum(rows_new) as filings, sum(rows_in) as rows_in,
                max(received_at) filter (where rows_new > 0) as last_new_at,
                min(first_day) as first_day, max(last_day) as last_day
            from filing_deliveries where source = given.name
        ) as seen on true
        left join lateral (
            select max(received_at) as last_fetched_at,
                bool_or(status = 'pending') as is_unread_yet,
                min(reason) filter (
                    where status = 'parked' and received_at > newest - interval '12 hours'
                ) as unread
            from (
                select status, reason, received_at, max(received_at) over () as newest
                from filing_downloads join inbox on id = inbox_id
                where filing_downloads.source = given.name and digest is not null
            ) as files
        ) as fetched on true
        order by place"""
    return rows(tx, query, [sources])
