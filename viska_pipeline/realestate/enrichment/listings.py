"""Whether a house is on the MLS: at intake, before a skip trace, and in batch."""

import math
from collections import Counter
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Any

from viska_pipeline.core.database.db import Tx
from viska_pipeline.core.faults import Waiting
from viska_pipeline.core.incoming.arrivals import Apply, Arrival, Outcome
from viska_pipeline.core.monitoring import events
from viska_pipeline.core.monitoring.redact import plain
from viska_pipeline.realestate.enrichment.logbook import FAULT_STANDS
from viska_pipeline.realestate.enrichment.providers import Provider, Reply, Services, wait_for
from viska_pipeline.realestate.enrichment.queue import SUBJECT
from viska_pipeline.realestate.enrichment.requests import BatchRequest, Turn
from viska_pipeline.realestate.enrichment.settings import ListingSettings
from viska_pipeline.realestate.enrichment.vendors import ListingSource, Subject
from viska_pipeline.realestate.leads.intake import add_records
from viska_pipeline.realestate.leads.records import Facts, LeadRecord, Source

KIND = WORKFLOW = "zillow-batch"
NO_PROVIDER = "set rentcast.api_key or listing_service.url"
_INTAKE_SECONDS = 20
# Nobody asks for intake, and a call brief's comparables come out of the same budget.
_INTAKE_SHARE = 0.5
_ANSWER_STANDS = timedelta(hours=12)

# An answer of "unknown" is not paid for again until it too is old; an error is retried sooner.
_DUE = """(l.listing_date is null or l.listing_date <= %(since)s::date) and not exists (
    select from listing_checks where lead_id = l.lead_id
    and checked_at > case status when 'error' then %(failed_since)s else %(since)s end
)"""
_NAMED = """l.lead_id = any(%(named)s::bigint[]) and l.street_key is not null and not exists (
    select from listing_checks where lead_id = l.lead_id and inbox_id = %(inbox_id)s
    and status <> 'error'
)"""
_NEXT = f"""
    (select s.rank_key, l.lead_id, {SUBJECT} from lead_scores as s join leads as l using (lead_id)
    where s.rank_key > %(after)s and {{}} order by s.rank_key limit 1)"""
_NEXT_DUE = " union all ".join(
    _NEXT.format(f"{index} and l.state in ('master', 'prep') and {_DUE}")
    for index in (
        "s.callable",
        "not s.callable and s.state = 'master'",
        "not s.callable and s.state = 'prep'",
    )
)


_Sources = list[Provider[ListingSource]]
_Due = tuple[Any, ...]
"""A lead's rank and id, and then its `Subject`."""


@dataclass(frozen=True)
class Listings:
    services: Services
    settings: ListingSettings
    sources: _Sources

    def handle(self, arrival: Arrival) -> Apply:
        request = BatchRequest.parse(arrival.read())
        if not self.sources:
            raise Waiting(NO_PROVIDER)
        with self.services.db.connection() as tx:
            named, turn, after = request.find_named(tx), Turn(), 0
            query = _NEXT_DUE if named is None else _NEXT.format(_NAMED)
            given = self._ages() | {"named": named, "inbox_id": arrival.id}
            done, most = sum(_count_leads(tx, arrival.id).values()), request.limit or math.inf
            while done < most and (row := _find_next(tx, query, given, after)):
                after, status = row[0], self._check(tx, self.sources, row, arrival.id)
                if status in (None, "error") and all(each.paused for each in self.sources):
                    raise wait_for(self.sources)
                done += 1
                arrival.progress(done, request.limit)
                turn.give_way()
        return lambda tx: Outcome(_count_leads(tx, arrival.id))

    def check_new_leads(self) -> dict[str, object]:
        """Intake: the best leads whose status was never asked for, on a share of the budget."""
        if not self.sources:
            return {"intake checks": f"none: {NO_PROVIDER}"}
        turn, after, found = Turn(_INTAKE_SECONDS), 0, Counter[str]()
        given = self._ages() | {"since": datetime(1970, 1, 2, tzinfo=UTC)}
        with self.services.db.connection() as tx:
            while (
                found.total() < self.settings.intake_leads
                and not turn.is_over
                and (sources := self._list_affordable(_INTAKE_SHARE))
                and (row := _find_next(tx, _NEXT_DUE, given, after))
            ):
                after = row[0]
                found[self._check(tx, sources, row, None) or "unknown"] += 1
        return {f"intake checks {status}": count for status, count in found.items()}

    def check_unless_fresh(self, tx: Tx, lead_id: int, inbox_id: int) -> None:
        query = f"select 0, lead_id, {SUBJECT} from leads as l where lead_id = %(id)s and {_DUE}"
        given = self._ages() | {"id": lead_id}
        if self._list_affordable(1) and (row := tx.execute(query, given).fetchone()):
            self._check(tx, self.sources, row, inbox_id)

    def _list_affordable(self, share: float) -> _Sources:
        return [each for each in self.sources if not each.paused and each.can_afford(share)]

    def _ages(self) -> dict[str, object]:
        now = self.services.clock()
        since = now - timedelta(days=self.settings.fresh_days)
        return {"since": since, "failed_since": now - FAULT_STANDS}

    def _check(self, tx: Tx, sources: _Sources, due: _Due, inbox_id: int | None) -> str | None:
        """Ask each source until one knows. Gives the last status, or None if none was asked."""
        status, calls, lead_id, subject = None, 0, due[1], Subject(*due[2:])
        for source in sources:
            reply = None if source.paused else _ask(source, subject)
            if reply is None:
                continue
            answer = {"status": "error", "detail": reply.detail} if reply.failure else reply.answer
            status, calls = answer["status"], calls + reply.calls
            if reply.stands:
                with tx.transaction():
                    _record(tx, lead_id, source.name, answer, self.services.clock(), inbox_id)
            if status in ("listed", "off_market"):
                break
        counters = {"properties_checked": int(status is not None), "zillow_calls_made": calls}
        counters |= {"listings_unknown": status == "unknown", "listing_errors": status == "error"}
        events.count(tx, WORKFLOW, {k: int(v) for k, v in counters.items()}, self.services.clock())
        return status


def _ask(source: Provider[ListingSource], subject: Subject) -> Reply | None:
    def buy(search: str, client: ListingSource) -> tuple[object, int]:
        listing = client.find_listing(subject, search)
        return listing.model_dump(), listing.billed_calls

    reply, calls = None, 0
    for search in source.client.searches:
        reply = source.ask((*subject[:4], search), partial(buy, search), _ANSWER_STANDS)
        calls += reply.calls if reply else 0
        if not reply or reply.failure or reply.answer["status"] != "unknown":
            break
    return reply and reply._replace(calls=calls)


def _find_next(tx: Tx, query: str, given: dict[str, object], after: int) -> _Due | None:
    whole = f"select * from ({query}) as due order by 1 limit 1"
    return tx.execute(whole, given | {"after": after}, prepare=False).fetchone()


def _record(
    tx: Tx, lead_id: int, provider: str, answer: dict[str, Any], now: datetime, inbox_id: int | None
) -> None:
    status, detail = answer["status"], answer["detail"] and plain(answer["detail"])
    tx.execute(
        "insert into listing_checks (lead_id, provider, status, detail, checked_at, inbox_id)"
        " values (%s, %s, %s, %s, %s, %s)",
        [lead_id, provider, status, detail, now, inbox_id],
    )
    if status in ("listed", "off_market"):
        facts = Facts(listed=status == "listed", listing_status=detail or status.replace("_", " "))
        record = LeadRecord(lead_id=lead_id, facts=facts)
        (placed,) = add_records(tx, [record], Source(provider, inbox_id), now)
        events.count(tx, WORKFLOW, {f"{placed.state}_writes": 1}, now)


def _count_leads(tx: Tx, inbox_id: int) -> dict[str, int]:
    query = """
        select status, count(*) from (
            select distinct on (lead_id) status from listing_checks where inbox_id = %s
            order by lead_id, check_id desc
        ) as last group by 1"""
    return dict(tx.execute(query, [inbox_id]).fetchall())
