"""Who is in the prep queue, in what order, and whether it is running."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import islice
from typing import Any, NamedTuple

from viska_pipeline.core.database.db import Tx, rows, value
from viska_pipeline.core.incoming import inbox
from viska_pipeline.realestate.contacts import verdicts
from viska_pipeline.realestate.enrichment.requests import Selection
from viska_pipeline.realestate.enrichment.vendors import Subject

KIND = "tps"

SUBJECT = "l.address, l.city, l.state_code, l.zip, l.owner_first_name, l.owner_last_name"
NAMED = "(%(named)s::bigint[] is null or l.lead_id = any(%(named)s::bigint[]))"

_AWAITING = "s.state = 'prep' and not s.callable and l.state = 'prep'"
_ON_A_TRIP = """l.state = 'discovery' and l.hold_state is null and l.doubt is null
    and l.street_key is not null
    and l.lead_id in (select lead_id from wrong_numbers where resolved_at is null)"""
_WITHOUT_A_PHONE = (
    "s.state = 'master' and not s.callable and l.state = 'master' and l.phone is null"
)

_UNASKED = """array(
    select provider from unnest(%(providers)s::text[]) as asked (provider) where not exists (
        select from imports_logbook as b where b.lead_id = l.lead_id and b.action = 'skip_trace'
        and b.provider = asked.provider and b.stands_until > %(now)s
    )
)"""


class Queued(NamedTuple):
    lead_id: int
    rank_key: int
    subject: Subject
    co_owner: str | None
    owner_deceased: bool
    unasked: list[str]
    """The providers that have given no standing answer about it."""


class Scope(NamedTuple):
    """A backfill takes the leads of `master` that have no phone; a start, those outside it."""

    backfill: bool = False
    named: list[int] | None = None


def _walk(
    tx: Tx, scope: Scope, columns: str, condition: str, parameters: dict[str, Any]
) -> Iterator[tuple[Any, ...]]:
    """The rank, id and `columns` of each lead, best first. Nobody pays to find a new way to reach
    an owner who has said no."""
    places = [_WITHOUT_A_PHONE] if scope.backfill else [_AWAITING, _ON_A_TRIP]
    parts = (
        f"""(select s.rank_key, l.lead_id, {columns}
        from lead_scores as s join leads as l using (lead_id)
        where {place} and {NAMED} and {condition} and s.rank_key > %(after)s
        order by s.rank_key limit %(most)s)"""
        for place in places
    )
    query = f"select * from ({' union all '.join(parts)}) as queued order by 1 limit %(most)s"
    parameters = parameters | {"named": scope.named}
    while batch := tx.execute(query, parameters, prepare=False).fetchall():
        judged = verdicts.ask_many(tx, "trace", parameters["now"], [(r[1], None) for r in batch])
        yield from (row for row, verdict in zip(batch, judged, strict=True) if verdict.offered)
        parameters |= {"after": batch[-1][0], "most": max(len(batch), 100)}


def find_next(
    tx: Tx, scope: Scope, providers: Sequence[str], after: int, now: datetime
) -> Queued | None:
    """The best lead past this rank that one of these providers has yet to be asked about."""
    columns = f"{SUBJECT}, l.co_owner_name, l.owner_deceased is true, {_UNASKED}"
    parameters = {"providers": list(providers), "after": after, "now": now, "most": 1}
    row = next(_walk(tx, scope, columns, f"{_UNASKED} <> '{{}}'", parameters), None)
    return Queued(row[1], row[0], Subject(*row[2:8]), *row[8:]) if row else None


def list_for_csv(
    tx: Tx, scope: Scope, providers: Sequence[str], most: int, now: datetime
) -> list[tuple[Any, ...]]:
    """The best leads that every one of these providers has missed, and no file has carried."""
    columns = """l.owner_first_name, l.owner_last_name, l.owner_name, l.address, l.city,
        l.state_code, l.zip, l.mailing_address, l.mailing_city, l.mailing_state, l.mailing_zip"""
    tried = "l.lead_id in (select lead_id from imports_logbook)" if providers else "true"
    parameters = {"providers": [*providers, "csv"], "after": 0, "now": now, "most": most}
    found = _walk(tx, scope, columns, f"{tried} and {_UNASKED} = '{{csv}}'", parameters)
    return [row[1:] for row in islice(found, most)]


def is_wanted(tx: Tx, lead_id: int) -> bool:
    """Asked before each payment, because a lead may be listed or reached at any moment."""
    query = "select state <> 'disqualified' and phone is null from leads where lead_id = %s"
    return bool(value(tx, query, [lead_id]))


def has_phone(tx: Tx, lead_id: int) -> bool:
    return value(tx, "select phone from leads where lead_id = %s", [lead_id]) is not None


def submit(tx: Tx, kind: str, request: Selection, name: str, now: datetime) -> int:
    """Store a request, and give its inbox id. One that names an unknown lead is refused now."""
    request.find_named(tx)
    body = request.model_dump_json(exclude_unset=True).encode()
    return inbox.add(tx, inbox.envelope(kind, now, body=body, name=name))


def submit_unless_running(tx: Tx, kind: str, now: datetime) -> int | None:
    """A schedule's tick: yesterday's run may still be waiting for its budget."""
    if value(tx, "select 1 from inbox where kind = %s and status = 'pending'", [kind]):
        return None
    return submit(tx, kind, Selection(), "schedule", now)


def stop(tx: Tx, now: datetime) -> int:
    """End every run after the lead that it is on, and give how many there were."""
    running = _list_running(tx)
    if running:
        tx.execute(
            "insert into prep_queue values (true, %s)"
            " on conflict (only_row) do update set stopped_through = excluded.stopped_through",
            [running[-1]["id"]],
        )
        # Those that wait for a budget are woken to end.
        inbox.wake(tx, [each["id"] for each in running], now)
    return len(running)


def is_stopped(tx: Tx, inbox_id: int) -> bool:
    return bool(value(tx, "select stopped_through >= %s from prep_queue", [inbox_id]))


def _list_running(tx: Tx) -> list[dict[str, Any]]:
    query = """
        select id, reason, received_at from inbox where kind = %s and status = 'pending'
        and id > coalesce((select stopped_through from prep_queue), 0) order by id"""
    return rows(tx, query, [KIND])


def describe(tx: Tx) -> dict[str, Any]:
    """The queue's state, and how each lead's newest attempt ended."""
    running = _list_running(tx)
    outcomes = tx.execute(
        """select outcome, count(*) from (
            select distinct on (lead_id) outcome from imports_logbook where action = 'skip_trace'
            order by lead_id, entry_id desc
        ) as last group by 1 order by 1"""
    )
    return {
        "running": bool(running),
        "reason": running[-1]["reason"] if running else None,
        "in_prep": value(tx, "select count(*) from prep"),
        "wrong_number_trips": value(
            tx, "select count(distinct lead_id) from wrong_numbers where resolved_at is null"
        ),
        "outcomes": dict(outcomes.fetchall()),
    }
