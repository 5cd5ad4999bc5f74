"""The ways that outreach could fail without a sound."""

from datetime import datetime, timedelta

from viska_pipeline.core.clock import day_of
from viska_pipeline.core.database.db import Tx
from viska_pipeline.core.monitoring.gates import Verdict, expect_none
from viska_pipeline.realestate.outreach import caps, tagging
from viska_pipeline.realestate.outreach.rules import drafts

_PROMPTLY = timedelta(minutes=10)
_OVERDUE = timedelta(hours=2)
_RECENT = timedelta(days=7)


def import_has_a_cap(tx: Tx, now: datetime) -> Verdict:
    """Today's import had an agreed cap, and leads to fill it. `viska cap` agrees one."""
    day = day_of(now)
    query = """SELECT count(*), bool_and(stale_cap) OR sum(textable + landline) > 0
        FROM import_runs WHERE cap_date = %s"""
    ((runs, is_explained),) = tx.execute(query, [day])
    cap = caps.find_cap(tx, day)
    if runs and not cap:
        return Verdict(False, f"stale_cap: no cap is agreed for {day}", {"looked for": str(day)})
    if runs and cap and cap.textable + cap.landline and not is_explained:
        return Verdict(False, f"the cap for {day} is agreed, but no lead is left to import")
    return Verdict(True, f"the cap is {cap}" if cap else f"the import has not run on {day}")


def imports_land(tx: Tx, now: datetime) -> Verdict:
    """The chosen leads reached the CRM. If not, see `viska outbox`."""
    query = """
        crm_imports JOIN outbox ON id = outbox_id
        WHERE cap_date >= %s AND imported_at IS NULL AND status <> 'cancelled'
          AND (finished_at IS NOT NULL OR due_at < %s)
    """
    since = day_of(now) - timedelta(days=1)
    return expect_none(tx, query, [since, now - _OVERDUE], "chosen leads have not reached the CRM")


def imports_are_tagged(tx: Tx, _: datetime) -> Verdict:
    """Imported contacts got the tag that starts their workflow.

    If not, see whether `crm-tags` is armed.
    """
    what = "imported contacts have no tag: arm crm-tags, or load a scrub or their consent"
    return expect_none(tx, tagging.UNTAGGED, tagging.PASSING, what)


def replies_are_handled(channel: str, tx: Tx, now: datetime) -> Verdict:
    query = (
        "messages WHERE author = 'contact' AND handling IS NULL AND channel = %s"
        " AND recorded_at < %s"
    )
    what = "replies have waited ten minutes, neither answered nor escalated"
    return expect_none(tx, query, [channel, now - _PROMPTLY], what)


def escalations_arrive(tx: Tx, now: datetime) -> Verdict:
    query = """
        messages JOIN outbox AS o ON key = 'reply:' || message_id
        WHERE handling = 'escalated' AND o.status NOT IN ('sent', 'cancelled')
          AND due_at BETWEEN %s AND %s
    """
    what = "escalations have not reached the operator"
    return expect_none(tx, query, [now - _RECENT, now - _PROMPTLY], what)


def nothing_follows_an_opt_out(tx: Tx, now: datetime) -> Verdict:
    """Nobody was written to after opting out, by Viska or from the CRM."""
    # Counts the CRM's own workflows and people too, which the gate cannot stop.
    query = """
        opt_outs JOIN message_log USING (contact_id)
        WHERE status = 'sent' AND occurred_at > greatest(%s, opted_out_at + CASE author
            WHEN 'viska' THEN interval '0' ELSE interval '5 minutes' END)
    """
    return expect_none(tx, query, [now - _RECENT], "messages went out this week after an opt-out")


def attempts_keep_firing(tx: Tx, now: datetime) -> Verdict:
    """No second or third attempt is two hours overdue. If one is, see that the worker runs."""
    what = "second or third attempts are two hours overdue"
    return expect_none(tx, "outbound_sequences WHERE next_at < %s", [now - _OVERDUE], what)


def followups_are_fresh(tx: Tx, now: datetime) -> Verdict:
    """No follow-up went out empty or as a near-repeat. If one did, edit its prompt."""
    query = """
        SELECT body, ARRAY(
            SELECT body FROM message_log WHERE contact_id = m.contact_id AND status = 'sent'
            AND message_id < m.message_id
        ) FROM message_log AS m WHERE purpose = 'followup' AND status = 'sent' AND occurred_at > %s
    """
    sent = tx.execute(query, [now - timedelta(days=1)])
    count = sum(not body.strip() or drafts.is_near_repeat(body, earlier) for body, earlier in sent)
    return Verdict(not count, f"{count} follow-ups were empty or a near-repeat", {"count": count})


def webhooks_arrive(tx: Tx, now: datetime) -> Verdict:
    """Replies come by webhook, not only by the sweep. If not, check the CRM's workflows."""
    query = """
        (SELECT DISTINCT ON (channel) swept FROM messages
         WHERE author = 'contact' AND recorded_at > %s ORDER BY channel, message_id DESC) AS latest
        WHERE swept
    """
    what = "channels had their latest reply found by the sweep, not sent by a webhook"
    return expect_none(tx, query, [now - timedelta(days=1)], what)


def sweep_is_recent(tx: Tx, now: datetime) -> Verdict:
    query = "crm_sweeps WHERE swept_to < %s"
    return expect_none(tx, query, [now - _OVERDUE], "channels have not been swept for two hours")
