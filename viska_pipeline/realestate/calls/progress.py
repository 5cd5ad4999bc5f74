"""How far each lead has come: the one definition of its stage, and of the funnel's measures.

Triggers note what has changed in `progress_backlog`. Call `catch_up`, then read `lead_progress`.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from viska_pipeline.core.clock import day_of
from viska_pipeline.core.database.db import Tx, lock, rows, value
from viska_pipeline.realestate.calls.rules import outcomes as rules
from viska_pipeline.realestate.leads.folding import write_ids
from viska_pipeline.realestate.leads.routing import in_batches

STAGES = (*rules.STAGES, "not_interested")
MEASURES = {
    "contacts": "contacted_date",
    "conversations": "talked_date",
    "appointments": "appointment_date",
    "offers": "offer_date",
    "contracts": "contract_date",
    "closings": "closed_date",
}
"""The column of `lead_progress` that says when a lead first counted for each."""

_LOCK = "progress"
_IDS = "ANY(%(ids)s::bigint[])"
# Of `contacts AS c`. `OFFSET 0` keeps it to index probes.
_HOLDERS = """
    SELECT lead_id, coalesce(unusable, '') LIKE '%%wrong%%' AS stranger
    FROM lead_phones WHERE phone = c.phone
    UNION ALL SELECT lead_id, false FROM lead_emails WHERE email = c.email AND c.phone IS NULL
    OFFSET 0"""
_CHANGED = f"""
    WITH taken AS (DELETE FROM progress_backlog RETURNING *),
    named AS MATERIALIZED (SELECT DISTINCT unnest(lead_ids) AS lead_id FROM taken)
    SELECT lead_id FROM named WHERE lead_id IN (SELECT lead_id FROM lead_progress)
    UNION SELECT lead_id FROM named WHERE lead_id IN (SELECT lead_id FROM call_outcomes)
    UNION SELECT h.lead_id FROM contacts AS c, LATERAL ({_HOLDERS}) AS h
    WHERE contact_id = ANY(ARRAY(SELECT DISTINCT contact_id FROM taken))"""
_EVERYONE = f"""
    SELECT lead_id FROM lead_progress UNION SELECT lead_id FROM call_outcomes
    UNION SELECT h.lead_id FROM contacts AS c, LATERAL ({_HOLDERS}) AS h"""
_OUTCOMES = f"""
    SELECT o.lead_id, outcome, occurred_at, cancelled_at IS NOT NULL AS fell_through
    FROM call_outcomes AS o LEFT JOIN deals USING (deal_id)
    WHERE o.lead_id = {_IDS} AND withdrawn_at IS NULL ORDER BY outcome_id"""
# A message, or a call with no outcome, names a person and no house. It counts for one of theirs:
# that which went to the CRM, or was called first, or came first.
_TOUCHES = f"""
    WITH people AS (
        SELECT c.* FROM lead_phones AS p, LATERAL (
            SELECT contact_id, phone, email FROM contacts WHERE phone = p.phone OFFSET 0
        ) AS c WHERE lead_id = {_IDS}
        UNION SELECT contact_id, phone, email FROM lead_emails JOIN contacts USING (email)
        WHERE lead_id = {_IDS} AND phone IS NULL
    )
    SELECT lead_id, CASE WHEN stranger THEN 'sent' ELSE kind END AS kind, occurred_at
    FROM people AS c, LATERAL (
        SELECT * FROM ({_HOLDERS}) AS h ORDER BY
            (SELECT min(outbox_id) FROM crm_imports WHERE lead_id = h.lead_id),
            (
                SELECT min(outcome_id + 0) FROM call_outcomes
                WHERE lead_id = h.lead_id AND withdrawn_at IS NULL
            ),
            lead_id
        LIMIT 1
    ) AS house, LATERAL (
        SELECT occurred_at, CASE
            WHEN author <> 'contact' OR handling = 'wrong_number' THEN 'sent'
            WHEN handling IN ('declined', 'opted_out') THEN handling ELSE 'heard' END AS kind
        FROM message_log WHERE contact_id = c.contact_id AND (author = 'contact' OR status = 'sent')
        UNION ALL
        SELECT occurred_at, CASE WHEN connected THEN 'heard' ELSE 'sent' END FROM stage AS s
        WHERE contact_id = c.contact_id AND NOT EXISTS (
            SELECT FROM call_outcomes WHERE stage_id = s.stage_id AND withdrawn_at IS NULL OFFSET 0
        ) OFFSET 0
    ) AS touches
    ORDER BY occurred_at"""
_LEADS = f"""
    SELECT lead_id, county, lists, (
        SELECT sum(fee_cents) FROM deal_board WHERE lead_id = l.lead_id AND stage = 'closed'
    ) FROM leads AS l WHERE lead_id = {_IDS} AND nullif(state, 'error') IS NOT NULL"""


def catch_up(tx: Tx) -> None:
    if value(tx, "SELECT EXISTS (SELECT FROM progress_backlog)"):
        with tx.transaction():
            lock(tx, _LOCK)
            _measure(tx, [lead_id for (lead_id,) in tx.execute(_CHANGED, {}, prepare=False)])


def rebuild(tx: Tx) -> None:
    """Also finds the earlier messages of a number that has since come onto a lead."""
    catch_up(tx)
    for batch in in_batches(lead_id for (lead_id,) in tx.execute(_EVERYONE, {}).fetchall()):
        with tx.transaction():
            lock(tx, _LOCK)
            _measure(tx, batch)


def read_stage(tx: Tx, lead_id: int) -> str:
    catch_up(tx)
    return value(tx, "SELECT stage FROM lead_progress WHERE lead_id = %s", [lead_id]) or "new"


def _by_lead(tx: Tx, query: str, ids: dict[str, str]) -> dict[int, list[dict[str, Any]]]:
    found = defaultdict(list)
    for row in rows(tx, query, ids):
        found[row["lead_id"]].append(row)
    return found


def _measure(tx: Tx, lead_ids: Iterable[int]) -> None:
    # A plan made for one lead would not suit thousands.
    tx.execute("SET LOCAL plan_cache_mode = force_custom_plan; SET LOCAL jit = off")
    for batch in in_batches(lead_ids):
        ids = {"ids": write_ids(batch)}
        outcomes, touches = _by_lead(tx, _OUTCOMES, ids), _by_lead(tx, _TOUCHES, ids)
        leads = tx.execute(_LEADS, ids).fetchall()
        tx.execute(f"DELETE FROM lead_progress WHERE lead_id = {_IDS}", ids)
        with tx.cursor().copy("COPY lead_progress FROM STDIN") as copy:
            for lead_id, county, lists, fees in leads:
                stage, firsts = rules.measure(outcomes[lead_id], touches[lead_id])
                days = (firsts.get(name) and day_of(firsts[name]) for name in MEASURES)
                if firsts:
                    copy.write_row((lead_id, county, lists, stage, *days, fees))
