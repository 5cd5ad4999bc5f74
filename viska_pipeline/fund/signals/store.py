"""The SQL of the signal tables, and of what they read from the parcels."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import date, datetime
from typing import Any

from psycopg import sql
from psycopg.types.json import Jsonb

from viska_pipeline.core.database.db import Tx, copy, lock, rows, value
from viska_pipeline.fund.signals.model import INFERRED, Inference, Instrument, Parcel, Said

Span = tuple[date, date]

DAY_TABLES = (
    *("signal_batches", "signal_mentions", "signal_views", "signal_themes", "signal_figures"),
    *("signal_graphs", "signal_exposures", "signal_flags", "signal_calls", "signal_reports"),
    *("signal_changes", "signal_listings"),
)

_LEGS = {"views": "view", "mentions": "mention", "themes": "theme"}
_LEGS |= dict.fromkeys(("flags", "changes"), "evidence")
_QUOTES = " UNION ALL ".join(
    f"SELECT batch_date, '{leg}' AS leg, signal_id, parcel_id, subject, quote_offset, quote, rule"
    f" FROM signal_{table} WHERE signal_id IS NOT NULL"
    for table, leg in _LEGS.items()
)
_INFERRED = f"""
    SELECT batch_date, 'inferred view', signal_id, parcel_id, subject, quote_offset, quote,
        '{INFERRED}'
    FROM signal_inferences JOIN okf_parcels USING (parcel_id) WHERE signal_id IS NOT NULL
"""

_ARRIVED = """
    SELECT CASE WHEN parcel.revision = 1 THEN parcel.batch_date ELSE least(parcel.batch_date, (
        SELECT min(batch_date) FROM okf_parcels AS earlier
        WHERE (document_id, source_sha256) = (parcel.document_id, parcel.source_sha256)
    )) END
"""


def try_writing(tx: Tx) -> None:
    """Raise what a real write to each table would, and change nothing."""
    with tx.transaction(force_rollback=True):
        for table in map(sql.Identifier, DAY_TABLES):
            tx.execute(sql.SQL("DELETE FROM {} WHERE false").format(table))
            tx.execute(sql.SQL("INSERT INTO {0} SELECT * FROM {0} WHERE false").format(table))
        tx.execute("INSERT INTO signal_graphs VALUES ('infinity', 0, 0, '{}')")


def read_parcels(tx: Tx, span: Span) -> list[Parcel]:
    query = f"""
        SELECT parcel_id, title, source, source_tier, arrived, report_date, published,
            superseded_date, nullif(batch_date, arrived), document_id, description, said
        FROM okf_parcels AS parcel CROSS JOIN LATERAL ({_ARRIVED}) AS first (arrived) LEFT JOIN (
            SELECT document_id, jsonb_object_agg(field, value) AS said FROM research_corrections
            WHERE withdrawn_at IS NULL GROUP BY document_id
        ) AS corrected USING (document_id)
        WHERE batch_date BETWEEN %s AND %s AND arrived >= %s
        ORDER BY arrived, parcel_id COLLATE "C"
    """
    found = tx.execute(query, [*span, span[0]])
    return [replace(Parcel(*row), said=Said.of(said or {})) for *row, said in found]


def read_arrival(tx: Tx, parcel_id: str) -> date:
    query = f"SELECT ({_ARRIVED}) FROM okf_parcels AS parcel WHERE parcel_id = %s"
    arrived: date = value(tx, query, [parcel_id])
    return arrived


def read_call(tx: Tx, document_id: str) -> dict[str, Any] | None:
    """A note's row of `signal_calls`, from the latest revision that has one."""
    query = """
        SELECT calls.* FROM signal_calls AS calls JOIN okf_parcels USING (parcel_id)
        WHERE document_id = %s ORDER BY revision DESC LIMIT 1
    """
    return next(iter(rows(tx, query, [document_id])), None)


def find_bodiless(tx: Tx, span: Span) -> list[str]:
    query = """
        SELECT parcel_id FROM okf_parcels LEFT JOIN okf_bodies USING (parcel_id)
        WHERE batch_date BETWEEN %s AND %s AND coalesce(octet_length(body), 0) = 0 ORDER BY 1
    """
    return [parcel_id for (parcel_id,) in tx.execute(query, span)]


def read_body(tx: Tx, parcel_id: str) -> str:
    """Empty for a parcel that has none."""
    return value(tx, "SELECT body FROM okf_bodies WHERE parcel_id = %s", [parcel_id]) or ""


def replace_days(tx: Tx, table: str, span: Span, records: Iterable[Sequence[object]]) -> int:
    """Make `records` the table's only rows for those days, and count what is then there."""
    name = sql.Identifier(table)
    days = sql.SQL("FROM {} WHERE batch_date BETWEEN %s AND %s").format(name)
    lock(tx, table)
    tx.execute(sql.SQL("DELETE {}").format(days), span)
    copy(tx, sql.SQL("COPY {} FROM STDIN").format(name), records)
    return int(value(tx, sql.SQL("SELECT count(*) {}").format(days), span))


def read_quotes(tx: Tx, span: Span) -> list[tuple[str, str, int, str]]:
    query = f"""
        SELECT parcel_id, signal_id, quote_offset, quote FROM ({_QUOTES}) AS quotes
        WHERE batch_date BETWEEN %s AND %s
        UNION SELECT parcel_id, 'the ' || key, (value->>'offset')::int, value->>'quote'
        FROM signal_calls, jsonb_each(quotes) WHERE batch_date BETWEEN %s AND %s
    """
    return tx.execute(query, [*span, *span]).fetchall()


def save_report(tx: Tx, day: date, report: Sequence[str], now: datetime) -> None:
    """`report` is the verdict, the headline, the Markdown, the HTML and the JSON."""
    tx.execute(
        """
        INSERT INTO signal_reports VALUES (%s, %s, %s, %s, %s, %s, %s)
        ON CONFLICT (batch_date) DO UPDATE SET verdict = excluded.verdict,
            headline = excluded.headline, markdown = excluded.markdown, html = excluded.html,
            json = excluded.json, built_at = excluded.built_at
        """,
        [day, *report, now],
    )


def read_report(tx: Tx, day: date | None = None) -> dict[str, Any] | None:
    """A day's row of `signal_reports`; the latest when no day is given."""
    query = """
        SELECT * FROM signal_reports WHERE batch_date = coalesce(%s::date, batch_date)
        ORDER BY batch_date DESC LIMIT 1
    """
    return next(iter(rows(tx, query, [day])), None)


def find_reported(tx: Tx, span: Span) -> Span | None:
    """The first and the last of those days that have a report."""
    query = """
        SELECT min(batch_date), max(batch_date) FROM signal_reports
        WHERE batch_date BETWEEN %s AND %s HAVING count(*) > 0
    """
    return tx.execute(query, span).fetchone()


def claim_unannounced(tx: Tx, span: Span, now: datetime) -> set[date]:
    query = """
        UPDATE signal_reports SET announced_at = %s
        WHERE batch_date BETWEEN %s AND %s AND announced_at IS NULL RETURNING batch_date
    """
    return {day for (day,) in tx.execute(query, [now, *span])}


def find_first_due(tx: Tx) -> date | None:
    """The day after the last one announced. Before any was, the first with unreported research."""
    query = """SELECT coalesce(
        (SELECT max(batch_date) + 1 FROM signal_reports WHERE announced_at IS NOT NULL),
        (SELECT min(batch_date) FROM okf_parcels
         WHERE batch_date NOT IN (SELECT batch_date FROM signal_reports)
           -- Parcels adopted from another system are history, not news.
           AND NOT EXISTS (SELECT FROM inbox WHERE id = inbox_id AND kind = 'parcels'))
    )"""
    first: date | None = value(tx, query)
    return first


def read_signal(tx: Tx, signal_id: str) -> dict[str, Any] | None:
    """A signal with its parcel's title, source and body."""
    query = f"""
        SELECT quotes.*, title, source, source_tier, body,
            okf_parcels.batch_date AS arrived_date,
            (SELECT to_jsonb(one) FROM signal_views AS one
             WHERE signal_id = quotes.signal_id LIMIT 1) AS stated
        FROM ({_QUOTES} UNION ALL {_INFERRED}) AS quotes
        JOIN okf_parcels USING (parcel_id) JOIN okf_bodies USING (parcel_id)
        WHERE signal_id = %s ORDER BY leg = 'evidence', quotes.batch_date LIMIT 1
    """
    return next(iter(rows(tx, query, [signal_id])), None)


def read_flags(tx: Tx, signal_or_flag_id: str) -> list[dict[str, Any]]:
    query = """
        SELECT flags.*, direction, nav_share FROM signal_flags AS flags
        LEFT JOIN signal_exposures AS held
            ON (held.batch_date, symbol) = (flags.batch_date, subject)
        WHERE signal_id = %(id)s OR flag_id = %(id)s ORDER BY flags.batch_date, kind, signal_id
    """
    return rows(tx, query, {"id": signal_or_flag_id})


def read_watchlist(tx: Tx) -> tuple[Instrument, ...]:
    query = """
        SELECT symbol, array_remove(ARRAY[name], NULL), array_remove(ARRAY[isin], NULL), aliases
        FROM signal_watchlist ORDER BY symbol COLLATE "C"
    """
    return tuple(
        Instrument(symbol, tuple(names), tuple(isins), tuple(aliases))
        for symbol, names, isins, aliases in tx.execute(query)
    )


def watch(tx: Tx, instruments: Iterable[Instrument]) -> None:
    """Add instruments. One that is there keeps what the new entry does not say."""
    tx.cursor().executemany(
        """
        INSERT INTO signal_watchlist AS old VALUES (%s, (%s::text[])[1], (%s::text[])[1], %s)
        ON CONFLICT (symbol) DO UPDATE SET name = coalesce(excluded.name, old.name),
            isin = coalesce(excluded.isin, old.isin),
            aliases = ARRAY(SELECT DISTINCT unnest(old.aliases || excluded.aliases) ORDER BY 1)
        """,
        [(one.symbol, [*one.names], [*one.isins], [*one.aliases]) for one in instruments],
    )


def unwatch(tx: Tx, symbol: str | None) -> int:
    """Remove one instrument, or all of them."""
    query = "DELETE FROM signal_watchlist WHERE symbol = coalesce(%s, symbol)"
    return tx.execute(query, [symbol]).rowcount


def read_vocabulary(tx: Tx) -> dict[str, tuple[str, ...]]:
    query = 'SELECT theme, phrases FROM signal_vocabulary ORDER BY theme COLLATE "C"'
    return {theme: tuple(phrases) for theme, phrases in tx.execute(query)}


def replace_vocabulary(tx: Tx, themes: dict[str, list[str]]) -> None:
    tx.execute("DELETE FROM signal_vocabulary")
    tx.cursor().executemany("INSERT INTO signal_vocabulary VALUES (%s, %s)", themes.items())


def read_asked(tx: Tx, parcel_id: str) -> set[str]:
    query = "SELECT subject FROM signal_inferences WHERE parcel_id = %s"
    return {subject for (subject,) in tx.execute(query, [parcel_id])}


def save_inferences(
    tx: Tx, parcel_id: str, views: Mapping[str, Inference | None], now: datetime
) -> None:
    query = "INSERT INTO signal_inferences VALUES (%s,%s,%s,%s,%s,%s,%s) ON CONFLICT DO NOTHING"
    for subject, one in views.items():
        said = (one.direction, one.signal_id, one.offset, one.quote) if one else (0, *[None] * 3)
        tx.execute(query, [parcel_id, subject, now, *said])


def read_inferences(tx: Tx, parcels: Iterable[Parcel]) -> tuple[Inference, ...]:
    query = """
        SELECT signal_id, parcel_id, subject, quote_offset, quote, %s, direction
        FROM signal_inferences WHERE parcel_id = ANY(%s) AND direction <> 0
        ORDER BY parcel_id COLLATE "C", subject COLLATE "C"
    """
    posts = [one.parcel_id for one in parcels if one.tier == "commentary"]
    return tuple(Inference(*row) for row in tx.execute(query, [INFERRED, posts])) if posts else ()


def read_pins(tx: Tx) -> list[tuple[date, str, dict[str, str], str | None]]:
    query = "SELECT batch_date, frozen, files, edition FROM signal_pins ORDER BY 1"
    return tx.execute(query).fetchall()


def save_pin(
    tx: Tx, day: date, frozen: str, files: dict[str, str], edition: str, now: datetime
) -> None:
    remove_pin(tx, day)
    query = "INSERT INTO signal_pins VALUES (%s, %s, %s, %s, %s)"
    tx.execute(query, [day, frozen, Jsonb(files), now, edition])


def renew_pin(tx: Tx, day: date, files: dict[str, str], edition: str, change: str) -> None:
    query = """
        UPDATE signal_pins SET files = %(files)s, edition = %(edition)s,
            change = coalesce(nullif(%(change)s, ''), change), is_told = is_told AND %(change)s = ''
        WHERE batch_date = %(day)s
    """
    tx.execute(query, {"day": day, "files": Jsonb(files), "edition": edition, "change": change})


def claim_renewed_pins(tx: Tx) -> list[date]:
    query = "UPDATE signal_pins SET is_told = true WHERE NOT is_told RETURNING batch_date"
    return sorted(day for (day,) in tx.execute(query))


def remove_pin(tx: Tx, day: date) -> bool:
    return tx.execute("DELETE FROM signal_pins WHERE batch_date = %s", [day]).rowcount > 0
