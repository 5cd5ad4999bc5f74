"""Gates on the lead tables. Their verdicts hold counts, never a person's details."""

from collections import Counter, defaultdict
from datetime import datetime, timedelta

from viska_pipeline.core.database.db import Tx
from viska_pipeline.core.monitoring.gates import Ledger, Verdict, expect_none
from viska_pipeline.realestate.leads import store
from viska_pipeline.realestate.leads.records import LEAD_STATES, OUTCOMES
from viska_pipeline.realestate.leads.rules import MIX_MIN_ROWS, judge_mix

KINDS = ("leads", "sourcing")
MIX_RECENT = timedelta(days=1)
MIX_HISTORY = timedelta(days=90)

_ROWS = "select i.inbox_id from lead_rows as r join lead_imports as i using (import_id)"
ROWS = Ledger(KINDS, OUTCOMES, _ROWS)
LEADS = Ledger(
    KINDS, LEAD_STATES, f"{_ROWS} join leads using (lead_id) where r.outcome <> 'merged'"
)


def imports_landed(tx: Tx) -> Verdict:
    """Covers every source of leads, whether or not it has a receipt in the inbox."""
    short = """lead_imports left join (
        select import_id, count(*) as found from lead_rows group by 1
    ) as counted using (import_id) where coalesce(found, 0) <> rows_in"""
    return expect_none(tx, short, None, "batches lack rows")


def contacts_landed(tx: Tx, table: str, column: str) -> Verdict:
    """Each contact has its lead, and each lead's best contact is a usable row of the table."""
    astray = f"""(
        select from {table} as c where not exists (select from leads where lead_id = c.lead_id)
        union all select from leads as l where l.{column} is not null and not exists (
            select from {table} as c where c.lead_id = l.lead_id and c.{column} = l.{column}
            and c.unusable is null
        )
    ) as astray"""
    return expect_none(tx, astray, None, "contacts and leads do not match")


def suppressions_are_applied(tx: Tx) -> Verdict:
    outdated = f"({store.OUTDATED}) as outdated"
    return expect_none(tx, outdated, None, "leads still use a suppressed contact")


def master_is_workable(tx: Tx) -> Verdict:
    unfit = "master where street_key is null or coalesce(phone, email) is null or listed"
    return expect_none(tx, unfit, None, "leads in master are listed, or lack an address or contact")


def mix_is_steady(tx: Tx, now: datetime) -> Verdict:
    """Compare the last day's imports with earlier ones of the same layout.

    A tax roll always fills `prep` and a skip trace `master`, so layouts are never compared.
    Nor are the old system's exports, each of which holds one door's leads.
    """
    counts = tx.execute(
        """
        select i.layout, i.inbox_id, i.created_at, jsonb_object_agg(r.outcome, r.rows)
        from lead_imports as i join (
            select import_id, outcome, count(*) as rows from lead_rows
            where outcome <> 'merged' group by 1, 2
        ) as r using (import_id)
        where i.layout is not null and i.created_at > %s
            and not exists (select from inbox where id = i.inbox_id and kind <> all(%s))
        group by i.import_id order by i.import_id
        """,
        [now - MIX_HISTORY, list(KINDS)],
    )
    usual: defaultdict[str, Counter[str]] = defaultdict(Counter)
    latest: defaultdict[str, Counter[str]] = defaultdict(Counter)
    shifts, judged = [], 0
    for layout, inbox_id, created_at, mix in counts:
        # Single posted rows gather until there are enough to judge.
        latest[layout].update(mix)
        if latest[layout].total() >= MIX_MIN_ROWS:
            if created_at > now - MIX_RECENT:
                judged += 1
                if shift := judge_mix(latest[layout], usual[layout]):
                    shifts.append(f"arrival {inbox_id} ({layout}): {shift}")
            usual[layout] += latest.pop(layout)
    return Verdict(
        not shifts, "; ".join(shifts[-5:]) or "no sharp shift", {"imports judged": judged}
    )
