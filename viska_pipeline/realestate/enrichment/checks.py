"""Gates that catch enrichment failing quietly. Their verdicts hold counts only."""

from collections import Counter, defaultdict
from datetime import datetime, timedelta
from typing import get_args

from viska_pipeline.core.clock import day_of
from viska_pipeline.core.database.db import Tx, rows, value
from viska_pipeline.core.monitoring.gates import Ledger, Verdict
from viska_pipeline.realestate.contacts.verdicts import describe_texas_gap
from viska_pipeline.realestate.enrichment import rules
from viska_pipeline.realestate.enrichment.requests import Miss
from viska_pipeline.realestate.permission import scrubs

_LATEST_ATTEMPTS, _USUAL_ATTEMPTS = 50, 500
_WINDOW = timedelta(days=7)
_STALLED = timedelta(hours=36)
_LEAST_LISTING_CHECKS = 50
_LEAST_REPAIRS = 5

LOGBOOK = Ledger(
    ("tps",),
    (*get_args(Miss), "matched", "typed", "untyped"),
    "select distinct inbox_id, lead_id from imports_logbook where stands_until is not null",
    "status = 'done'",
)
LISTINGS = Ledger(
    ("zillow-batch",),
    ("listed", "off_market", "unknown", "error"),
    "select distinct inbox_id, lead_id from listing_checks",
    "status = 'done'",
)
TRIPS = Ledger(("wrong-number",), ("trips",), "select inbox_id from wrong_numbers")
REPAIRS = Ledger(
    ("emailverify",),
    ("verified", "risky", "repaired", "invalid", "unknown"),
    "select inbox_id from email_repairs",
)


def match_rate_holds(tx: Tx, now: datetime) -> Verdict:
    """No provider's match rate has fallen. If one has, mend it and run `viska prep retry`."""
    # Each provider that was used this week: its newest attempts against those before them.
    counted = tx.execute(
        """select provider, age <= %(latest)s, outcome, count(*) from (
            select provider, outcome,
                row_number() over (partition by provider order by entry_id desc) as age,
                max(attempted_at) over (partition by provider) as last_at
            from imports_logbook where action = 'skip_trace' and outcome <> 'sent'
            and attempted_at > %(now)s - interval '180 days'
        ) as attempts where age <= %(usual)s and last_at > %(now)s - %(window)s group by 1, 2, 3""",
        {"latest": _LATEST_ATTEMPTS, "usual": _USUAL_ATTEMPTS, "now": now, "window": _WINDOW},
    )
    mixes: defaultdict[str, tuple[Counter[str], Counter[str]]] = defaultdict(
        lambda: (Counter(), Counter())
    )
    for provider, is_latest, outcome, count in counted:
        mixes[provider][not is_latest][outcome] = count
    falls = [
        f"{name} {fall}" for name, mix in mixes.items() if (fall := rules.judge_match_rate(*mix))
    ]
    rates = {name: round(mix[0]["matched"] / mix[0].total(), 2) for name, mix in mixes.items()}
    return Verdict(not falls, "; ".join(falls) or "no provider's match rate has fallen", rates)


def queue_is_moving(tx: Tx, now: datetime) -> Verdict:
    """A started queue is tracing leads. If not, `viska prep status` names the setting."""
    stalled = rows(
        tx,
        """select id, reason from inbox as i where kind = 'tps' and status = 'pending'
        and greatest(received_at, (
            select max(attempted_at) from imports_logbook
            where inbox_id = i.id and stands_until is not null
        )) < %s order by id limit 1""",
        [now - _STALLED],
    )
    if stalled:
        told = "the queue was started, but request {id} has traced nothing for 36 hours: {reason}"
        return Verdict(False, told.format(**stalled[0]))
    return Verdict(True, "no started run is stuck")


def statuses_are_returned(tx: Tx, now: datetime) -> Verdict:
    """Each provider still returns statuses. If not, mend it and run `viska listings`."""
    # Many houses were never listed and so are unknown, but a provider knows of some.
    counted = rows(
        tx,
        """select provider, count(*) as asked, count(*) filter (where status = 'error') as failed,
            count(*) filter (where status in ('listed', 'off_market')) as known
        from listing_checks where checked_at > %s group by 1 order by 1""",
        [now - _WINDOW],
    )
    silent = [
        "{provider} gave a status for {known} of {asked} houses, and failed on {failed}".format(**c)
        for c in counted
        if (c["asked"] >= _LEAST_LISTING_CHECKS and not c["known"])
        or (c["failed"] >= 5 and 2 * c["failed"] > c["asked"])
    ]
    facts = {"checked this week": sum(each["asked"] for each in counted)}
    return Verdict(not silent, "; ".join(silent) or "providers are returning statuses", facts)


def poison_holds(tx: Tx, now: datetime) -> Verdict:
    """No wrong number is usable on any lead.

    If one is, report it again with `viska wrong-number`.
    """
    escaped = value(
        tx,
        """select count(distinct phone) from wrong_numbers as w where not exists (
            select from suppressions where contact = w.phone collate "C" and kind = 'wrong_number'
        ) or exists (
            select from lead_phones where phone = w.phone collate "C" and unusable is null
        )""",
    )
    if escaped:
        return Verdict(False, f"{escaped:,} wrong numbers could be dialled again")
    return Verdict(True, "every wrong number is poisoned on every lead")


def repairs_hold(tx: Tx, now: datetime) -> Verdict:
    (counted,) = rows(
        tx,
        """select count(*) as repaired, count(*) filter (where exists (
            select from suppressions where contact = new_email collate "C" and kind = 'bounce'
        )) as bounced
        from email_repairs where outcome = 'repaired' and checked_at > %s - interval '30 days'""",
        [now],
    )
    failing = counted["repaired"] >= _LEAST_REPAIRS and 3 * counted["bounced"] > counted["repaired"]
    told = "{bounced} of the {repaired} addresses repaired in 30 days have bounced"
    return Verdict(not failing, told.format(**counted), counted)


def scrubs_are_fresh(tx: Tx, now: datetime) -> Verdict:
    """The newest scrub is in date. If not, load a new one."""
    # Once the operator scrubs at all, letting the newest scrub expire is worth a warning.
    newest = value(tx, "select max(scrub_date) from dnc_scrubs where registry = 'national'")
    if newest is None:
        return Verdict(True, "no national scrub has been loaded, so leads wait for one")
    told = f"the newest national scrub is of {newest}. {describe_texas_gap(tx, now) or ''}"
    return Verdict(scrubs.is_fresh(newest, day_of(now)), told.strip(". "))
