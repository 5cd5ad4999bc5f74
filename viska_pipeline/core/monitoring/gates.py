"""Verdicts, and the row-landed audit that every operational table shares."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

from viska_pipeline.core.database.db import Params, Tx, rows, value
from viska_pipeline.core.faults import Refused
from viska_pipeline.core.monitoring.redact import plain

ROWS_LANDED = "rows_landed"
_ENOUGH_TO_JUDGE = 5
_REBUILT_BY = {
    "suppressions": "run apply_leads",
    "lead_scores": "run apply_leads",
    "zip_buyers": "deeds approve",
}


@dataclass(frozen=True)
class Verdict:
    """What a gate decided. `reason` and `facts` are shown in Dagster: no personal data."""

    ok: bool
    reason: str = ""
    facts: Mapping[str, Any] = field(default_factory=dict)
    partial: bool = False
    """It looked at a part only, so a pass closes no incident."""


@dataclass(frozen=True)
class Ledger:
    """How to count, from a table itself, what the inbox's receipts say was written to it."""

    kinds: tuple[str, ...]
    outcomes: tuple[str, ...]
    """The outcomes of a receipt that each stand for one row of the table."""
    found: str
    """A query for the `inbox_id` of each row of the table."""
    standing: str = "true"
    """A condition on `inbox` that leaves out arrivals whose rows were replaced on purpose."""


def audit(tx: Tx, ledger: Ledger) -> Verdict:
    """Passes when each arrival left in the table exactly the rows that its receipt promises."""
    (counted,) = rows(
        tx,
        f"""
        WITH found AS (
            SELECT inbox_id AS id, count(*) AS found FROM ({ledger.found}) AS each GROUP BY 1
        ), compared AS (
            SELECT id, status, rows_in, coalesce(found, 0) AS found, (
                SELECT coalesce(sum((rows ->> outcome)::bigint), 0)
                FROM unnest(%s::text[]) AS outcome
            ) AS promised
            FROM inbox LEFT JOIN found USING (id) WHERE kind = ANY(%s) AND ({ledger.standing})
        )
        SELECT count(*) AS arrivals,
               count(*) FILTER (WHERE status = 'pending') AS pending,
               count(*) FILTER (WHERE status = 'parked') AS parked,
               coalesce(sum(rows_in), 0)::bigint AS rows_in,
               coalesce(sum(promised), 0)::bigint AS rows_promised,
               coalesce(sum(found), 0)::bigint AS rows_found,
               coalesce(sum(abs(promised - found)), 0)::bigint AS rows_astray,
               (array_agg(id ORDER BY id) FILTER (WHERE promised <> found))[:20] AS unbalanced
        FROM compared
        """,
        [list(ledger.outcomes), list(ledger.kinds)],
    )
    if unbalanced := counted.pop("unbalanced"):
        reason = (
            f"{counted['rows_astray']:,} rows differ from the receipts of arrivals {unbalanced}"
        )
        return Verdict(False, reason, counted)
    if refused := counted["parked"]:
        return Verdict(
            True, f"{refused} arrivals were refused; the others' rows are there", counted
        )
    return Verdict(True, "every arrival's rows are there", counted)


def accept_loss(tx: Tx, table: str, verdict: Verdict, note: str, now: datetime) -> None:
    """Lets a table's `rows_landed` pass for as long as it finds just this."""
    if table in _REBUILT_BY:
        raise Refused(f"{table} can be made whole again: use `viska {_REBUILT_BY[table]}`")
    if verdict.ok:
        raise Refused(f"{table} has lost no rows")
    if not note.strip():
        raise Refused("accepting a loss needs a note that says what happened")
    tx.execute(
        "INSERT INTO accepted_losses VALUES (%s, %s, %s, %s) ON CONFLICT DO NOTHING",
        [table, verdict.reason, plain(note.strip()), now],
    )


def excuse(tx: Tx, table: str, verdict: Verdict) -> Verdict:
    query = "SELECT accepted_at FROM accepted_losses WHERE table_name = %s AND finding = %s"
    if at := value(tx, query, [table, verdict.reason]):
        return Verdict(True, f"accepted on {at:%Y-%m-%d}: {verdict.reason}", verdict.facts)
    return verdict


def expect_none(tx: Tx, rows_from: str, params: Params, what: str) -> Verdict:
    """Passes when `SELECT ... FROM rows_from` finds nothing. `what` names the rows."""
    count = value(tx, f"SELECT count(*) FROM {rows_from}", params)
    return Verdict(not count, f"{count} {what}", {"count": count})


def judge_share(tx: Tx, query: str, what: str, now: datetime) -> Verdict:
    """The query counts the cases since a time, and the bad ones. Most of a week's must be good."""
    total, bad = tx.execute(query, [now - timedelta(days=7)]).fetchall()[0]
    reason = f"{bad} of this week's {total} {what}"
    return Verdict(total < _ENOUGH_TO_JUDGE or bad * 2 <= total, reason)
