"""Proposals, the record of each look for them, and drafts."""

from datetime import datetime
from typing import Any

from viska_pipeline.core.database.db import Tx, rows, value
from viska_pipeline.core.incoming.arrivals import Arrival
from viska_pipeline.realestate.buyers.counties.rules import Buyer, Interest
from viska_pipeline.realestate.geo.zips import County

NOT_FORGOTTEN = "NOT starts_with(person_key, 'forgotten:')"

# Wholesalers and lenders often answer like buyers, so a person counts by most of their verdicts.
_BUYERS = """
WITH traders AS (
    SELECT person_key FROM commenter_verdicts GROUP BY person_key
    HAVING count(*) FILTER (WHERE verdict IN ('wholesaler', 'lender'))
         > count(*) FILTER (WHERE verdict = 'buyer')
)
SELECT person_key, max(name), max(profile_url), county,
       string_agg(array_to_string(interested_zips, ' '), ' '),
       bool_or(phones <> '{}' OR emails <> '{}'),
       (array_agg(array_to_string(comments, ' ') ORDER BY captured_at DESC, post_id))[:5]
FROM commenter_verdicts JOIN commenters USING (post_id, person_key),
     unnest(interested_counties) AS county
WHERE verdict = 'buyer' AND captured_at >= %(since)s AND county = coalesce(%(county)s, county)
  AND NOT EXISTS (SELECT FROM traders WHERE person_key = commenters.person_key)
GROUP BY person_key, county
ORDER BY count(*) DESC, person_key
"""


def list_buyers(tx: Tx, since: datetime, county: County | None = None) -> list[Buyer]:
    found = tx.execute(_BUYERS, {"since": since, "county": county and str(county)})
    return [
        Buyer(key, name, link, County(*where.rsplit(", ", 1)), codes.split(), has_contact, said)
        for key, name, link, where, codes, has_contact, said in found
    ]


def list_known_counties(tx: Tx) -> set[County]:
    return {County(*row) for row in tx.execute("SELECT county, state FROM proposals")}


def add_proposal(tx: Tx, interest: Interest, note: str | None, arrival: Arrival) -> int:
    return tx.execute(
        "INSERT INTO proposals (county, state, buyers, zips, note, proposed_at, inbox_id)"
        " VALUES (%s, %s, %s, %s, %s, %s, %s) ON CONFLICT DO NOTHING",
        [*interest.county, interest.buyers, interest.zips, note, arrival.received_at, arrival.id],
    ).rowcount


def add_run(tx: Tx, proposed: int, summary: str, arrival: Arrival) -> None:
    tx.execute(
        "INSERT INTO proposer_runs (inbox_id, ran_at, proposed, summary) VALUES (%s, %s, %s, %s)",
        [arrival.id, arrival.received_at, proposed, summary],
    )


def set_decision(tx: Tx, county: County, status: str, now: datetime) -> None:
    query = "UPDATE proposals SET status = %s, decided_at = %s WHERE county = %s AND state = %s"
    tx.execute(query, [status, now, *county])


def get_status(tx: Tx, county: County) -> str | None:
    query = "SELECT status FROM proposals WHERE county = %s AND state = %s"
    status: str | None = value(tx, query, county)
    return status


def list_proposals(tx: Tx) -> list[dict[str, Any]]:
    return rows(
        tx,
        "SELECT county, state, status, buyers, zips, note, proposed_at, decided_at FROM proposals"
        " ORDER BY status = 'proposed' DESC, proposal_id DESC",
    )


def get_last_run(tx: Tx) -> dict[str, Any] | None:
    query = "SELECT ran_at, summary FROM proposer_runs ORDER BY inbox_id DESC LIMIT 1"
    return next(iter(rows(tx, query)), None)


def list_drafted(tx: Tx) -> set[str]:
    return {key for (key,) in tx.execute("SELECT person_key FROM outreach")}


def add_draft(tx: Tx, buyer: Buyer, message: str, form: str, now: datetime, inbox_id: int) -> int:
    return tx.execute(
        """
        INSERT INTO outreach
            (person_key, name, profile_url, county, state, message, format, drafted_at, inbox_id)
        VALUES (%s, %s, %s, %s, %s, %s, %s, %s, %s) ON CONFLICT DO NOTHING
        """,
        [
            buyer.person_key,
            buyer.name,
            buyer.profile_url,
            *buyer.county,
            message,
            form,
            now,
            inbox_id,
        ],
    ).rowcount


def list_drafts(tx: Tx, county: County | None) -> list[dict[str, Any]]:
    query = """
        SELECT draft_id, name, profile_url, county, state, status, format, message,
               ARRAY(SELECT DISTINCT unnest(phones || emails) FROM commenter_verdicts
                     WHERE person_key = outreach.person_key ORDER BY 1) AS contacts
        FROM outreach WHERE %(county)s::text IS NULL OR county || ', ' || state = %(county)s
        ORDER BY status = 'draft' DESC, draft_id
    """
    return rows(tx, query, {"county": county and str(county)})


def set_draft_status(tx: Tx, draft_id: int, status: str) -> None:
    tx.execute("UPDATE outreach SET status = %s WHERE draft_id = %s", [status, draft_id])


def drop_declined_drafts(tx: Tx) -> int:
    return tx.execute(
        "UPDATE outreach SET status = 'dropped' WHERE status = 'draft'"
        " AND (county, state) IN (SELECT county, state FROM proposals WHERE status = 'declined')"
    ).rowcount


def get_draft_county(tx: Tx, draft_id: int) -> County | None:
    query = f"SELECT county, state FROM outreach WHERE draft_id = %s AND {NOT_FORGOTTEN}"
    row = tx.execute(query, [draft_id]).fetchone()
    return County(*row) if row else None


def count_drafts(tx: Tx, inbox_id: int) -> int:
    return int(value(tx, "SELECT count(*) FROM outreach WHERE inbox_id = %s", [inbox_id]))
