"""Keeps `lead_scores` in step with the leads, the buy boxes, the weights and the calendar.

Triggers note each changed lead or filing in `score_backlog`, so the work follows the change and
not the size of the table. The caller owns the transaction.
"""

from collections.abc import Iterable
from datetime import date, datetime
from typing import Any

from viska_pipeline.core.clock import day_of
from viska_pipeline.core.database import catalog
from viska_pipeline.core.database.db import Tx, jsonb, lock, rows, value
from viska_pipeline.core.monitoring import events
from viska_pipeline.core.monitoring.gates import Verdict
from viska_pipeline.realestate.ranking.rules import find_signals, read_box
from viska_pipeline.realestate.ranking.score_query import SCORE
from viska_pipeline.realestate.ranking.settings import WORKFLOW, Weights

BATCH_LEADS = 50_000
_LOCK = "scoring"
# What `catch_up_quickly` takes on: this many statements, of this many leads each.
_QUICK_STATEMENTS, _QUICK_LEADS = 20, 100


def refresh(tx: Tx, weights: Weights, now: datetime) -> int:
    """Adopt these weights and the newest buy boxes, and score whatever is then out of date."""
    with tx.transaction():
        lock(tx, _LOCK)
        _adopt_weights(tx, weights)
        _adopt_boxes(tx)
    # Apart, so that dbt can replace the boxes while a long rescoring runs.
    return catch_up(tx, now)


def catch_up(tx: Tx, now: datetime) -> int:
    """Score the leads that changed or aged, by the weights and boxes last adopted."""
    with tx.transaction():
        lock(tx, _LOCK)
        changed = tx.execute("delete from score_backlog returning lead_ids")
        lead_ids = {lead_id for (some,) in changed for lead_id in some}
        aged = "select lead_id from lead_scores where stale_date <= %s"
        lead_ids.update(lead_id for (lead_id,) in tx.execute(aged, [day_of(now)]))
        return _score(tx, lead_ids, now)


def catch_up_quickly(tx: Tx, now: datetime) -> int:
    """For a caller that a person waits on: small changes only, and never behind a large job."""
    with tx.transaction():
        if not _try_lock(tx):
            return 0
        changed = tx.execute(
            """delete from score_backlog where ctid = any(array(
                select ctid from score_backlog where cardinality(lead_ids) <= %s limit %s
            )) returning lead_ids""",
            [_QUICK_LEADS, _QUICK_STATEMENTS],
        )
        return _score(tx, {lead_id for (some,) in changed for lead_id in some}, now)


def score_now(tx: Tx, lead_ids: Iterable[int], now: datetime) -> int:
    """Score these few ahead of any backlog, unless a large job is scoring at this moment."""
    with tx.transaction():
        return _score(tx, lead_ids, now) if _try_lock(tx) else 0


def read_score(tx: Tx, lead_id: int) -> dict[str, Any] | None:
    """Both scores with their tiers and reasons; None for a lead that has not been scored."""
    query = """
        select call_tier, motivation_score, score_tier, motivation_why, auction_date,
            buybox_fit, buybox_score, buybox_misses, buybox_why
        from lead_scores where lead_id = %s"""
    return next(iter(rows(tx, query, [lead_id])), None)


def every_lead_is_scored(tx: Tx) -> Verdict:
    """Behind each door, the leads and the scores agree in number and in the sum of their ids."""
    query = """
        with waiting as (select unnest(lead_ids) as lead_id from score_backlog)
        select array(
            select state from (
                select state, 1 as side, lead_id from leads where state <> 'error'
                union all select state, -1, lead_id from lead_scores
            ) as each where not exists (select from waiting where lead_id = each.lead_id)
            group by 1 having sum(side) <> 0 or sum(side * lead_id) <> 0 order by 1
        )"""
    if doors := value(tx, query):
        return Verdict(False, f"leads and scores do not match in {', '.join(doors)}")
    return Verdict(True, "every lead has its score, or is waiting for it")


def queue_strays(tx: Tx) -> None:
    """If scores were lost, or outlive their leads, have the next catch-up make them all again."""
    if not every_lead_is_scored(tx).ok:
        everyone = "select lead_id from leads union select lead_id from lead_scores"
        tx.execute(f"insert into score_backlog select array({everyone})")


def _try_lock(tx: Tx) -> bool:
    return bool(value(tx, "select pg_try_advisory_xact_lock(hashtextextended(%s, 0))", [_LOCK]))


def _load_weights(tx: Tx) -> Weights:
    return Weights.model_validate(value(tx, "select weights from scoring_weights") or {})


def _adopt_weights(tx: Tx, weights: Weights) -> None:
    if _load_weights(tx).model_dump() != weights.model_dump():
        tx.execute("delete from scoring_weights")
        tx.execute("insert into scoring_weights values (true, %s)", [jsonb(weights.model_dump())])
        tx.execute("insert into score_backlog select array(select lead_id from lead_scores)")


def _adopt_boxes(tx: Tx) -> None:
    if not catalog.exists(tx, "county_buy_box"):
        return
    built = rows(tx, "select * from county_buy_box")
    boxes = {(row["county"], row["state"]): read_box(row) for row in built}
    before = {row[:2]: row[2] for row in tx.execute("select county, state, box from scoring_boxes")}
    changed = [place for place in boxes | before if boxes.get(place) != before.get(place)]
    if not changed:
        return
    tx.execute("delete from scoring_boxes")
    tx.cursor().executemany(
        "insert into scoring_boxes values (%s, %s, %s)",
        [(*place, jsonb(box)) for place, box in boxes.items()],
    )
    tx.execute(
        "insert into score_backlog select array(select lead_id from leads"
        " where (county, state_code) in (select * from unnest(%s::text[], %s::text[])))",
        [[county for county, _ in changed], [state for _, state in changed]],
    )


def _score(tx: Tx, lead_ids: Iterable[int], now: datetime) -> int:
    ordered = sorted(lead_ids)
    if not ordered:
        return 0
    weights, scored = _load_weights(tx), 0
    for start in range(0, len(ordered), BATCH_LEADS):
        batch = "{" + ",".join(map(str, ordered[start : start + BATCH_LEADS])) + "}"
        scored += _score_batch(tx, batch, weights, day_of(now))
    if scored >= BATCH_LEADS // 10:
        tx.execute("analyze (skip_locked) lead_scores (state, county, callable), lead_list_ranks")
    events.count(tx, WORKFLOW, {"leads_scored": scored}, now)
    return scored


def _score_batch(tx: Tx, lead_ids: str, weights: Weights, today: date) -> int:
    # Never prepared: a plan made for one lead would not suit fifty thousand.
    tx.execute(
        "delete from lead_scores where lead_id = any(%s::bigint[])", [lead_ids], prepare=False
    )
    names = tx.execute(
        """select distinct unnest(lists) from (
            select distinct lists from leads where lead_id = any(%s::bigint[])
        ) as each""",
        [lead_ids],
        prepare=False,
    )
    named = [(name, signal) for (name,) in names for signal in find_signals(name, weights.signals)]
    parameters = weights.model_dump() | {
        "lead_ids": lead_ids,
        "today": today,
        "list_names": [name for name, _ in named],
        "list_signals": [signal for _, signal in named],
        "signal_names": list(weights.signals),
        "signal_points": list(weights.signals.values()),
    }
    return int(tx.execute(SCORE, parameters, prepare=False).fetchall()[0][0])
