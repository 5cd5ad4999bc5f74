"""The SQL of pulls, downloads and deliveries."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any

from viska_pipeline.core.database.db import Tx, rows, value


def add_pull(
    tx: Tx, source: str, outcome: str, files: int, reason: str | None, now: datetime
) -> None:
    tx.execute(
        "insert into filing_pulls (source, outcome, files, reason, pulled_at)"
        " values (%s, %s, %s, %s, %s)",
        [source, outcome, files, reason, now],
    )


def last_good_pull(tx: Tx, source: str) -> datetime | None:
    """One that the scraping server accepted and then reported as failed does not count."""
    query = """select max(pulled_at) from (
        select *, lead(outcome) over w as next, lead(pulled_at) over w as next_at
        from filing_pulls where source = %s window w as (order by pull_id)
    ) as pulls where outcome = 'ok'
        and (next is null or next = 'ok' or next_at > pulled_at + interval '12 hours')"""
    last: datetime | None = value(tx, query, [source])
    return last


def has_download(tx: Tx, key: str) -> bool:
    return bool(value(tx, "select true from filing_downloads where key = %s", [key]))


def add_download(tx: Tx, key: str, source: str, inbox_id: int, drive_id: str | None) -> None:
    query = "insert into filing_downloads values (%s, %s, %s, %s) on conflict do nothing"
    tx.execute(query, [key, source, inbox_id, drive_id])


def mark_trashed(tx: Tx, key: str, now: datetime) -> None:
    tx.execute("update filing_downloads set trashed_at = %s where key = %s", [now, key])


def add_deliveries(tx: Tx, deliveries: Iterable[tuple[Any, ...]]) -> None:
    query = (
        "insert into filing_deliveries values (%s, %s, %s, %s, %s, %s, %s) on conflict do nothing"
    )
    tx.cursor().executemany(query, deliveries)


def load_activity(tx: Tx, sources: list[str]) -> list[dict[str, Any]]:
    """For each source: its last pull, its last export, and when it last brought anything new."""
    query = """
        select given.name, pull.outcome, pull.reason, export.capped,
            coalesce(export.unchanged, false) as unchanged,
            least(seen.first_at, (
                select min(pulled_at) from filing_pulls where source = given.name)) as first_at,
            seen.last_new_at, coalesce(seen.filings, 0) as filings
        from unnest(%s::text[]) with ordinality as given (name, place)
        left join lateral (
            select * from filing_pulls where source = given.name order by pull_id desc limit 1
        ) as pull on true
        left join lateral (
            select capped, repeated_at is not null as unchanged
            from filing_deliveries join inbox on id = inbox_id
            where filing_deliveries.source = given.name and is_export
            order by coalesce(repeated_at, inbox.received_at) desc, id desc limit 1
        ) as export on true
        left join lateral (
            select min(received_at) as first_at, sum(rows_new) as filings,
                max(received_at) filter (where rows_new > 0) as last_new_at
            from filing_deliveries where source = given.name
        ) as seen on true
        order by place"""
    return rows(tx, query, [sources])
