"""Works the prep queue: each lead, best first, goes to one provider after another.

Every attempt commits by itself, so a stop, a crash or a spent budget loses nothing that was paid
for, and the same request carries on from the logbook.
"""

from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

from viska_pipeline.core.database.db import Tx, claim
from viska_pipeline.core.faults import Waiting
from viska_pipeline.core.incoming.arrivals import Apply, Arrival, Outcome
from viska_pipeline.core.monitoring import events
from viska_pipeline.realestate.contacts.wrong_numbers import close_finished_trips
from viska_pipeline.realestate.enrichment import line_types, logbook, queue, round_trip, rules
from viska_pipeline.realestate.enrichment.listings import Listings
from viska_pipeline.realestate.enrichment.logbook import FAULT_STANDS, TRACE, WORKFLOW, Entry
from viska_pipeline.realestate.enrichment.providers import Provider, Reply, Services, wait_for
from viska_pipeline.realestate.enrichment.queue import Queued, Scope
from viska_pipeline.realestate.enrichment.requests import PrepRequest, Turn
from viska_pipeline.realestate.enrichment.settings import PrepSettings
from viska_pipeline.realestate.enrichment.vendors import FoundPerson, LineLookup, Tracer
from viska_pipeline.realestate.leads import store
from viska_pipeline.realestate.leads.contacts import judge_contact
from viska_pipeline.realestate.leads.intake import add_records
from viska_pipeline.realestate.leads.records import Facts, LeadRecord, Source
from viska_pipeline.realestate.ranking import scoring

NO_PROVIDER = (
    "set tracerfy.token, batchdata.token or trace_service.url, or add csv to prep.providers"
)


@dataclass(frozen=True)
class Prep:
    """What one run of the queue works with."""

    services: Services
    settings: PrepSettings
    tracers: list[Provider[Tracer]]
    lookup: Provider[LineLookup] | None
    listings: Listings
    folder: Path
    write_sheet: round_trip.WriteSheet

    def handle(self, arrival: Arrival) -> Apply:
        request = PrepRequest.parse(arrival.read())
        with self.services.db.connection() as tx, claim(tx, "prep") as ours:
            if not ours:
                raise Waiting("another run has the queue", timedelta(seconds=30))
            return _Run(self, tx, arrival, request).work()


class _Run:
    def __init__(self, prep: Prep, tx: Tx, arrival: Arrival, request: PrepRequest) -> None:
        self._prep, self._tx, self._arrival, self._request = prep, tx, arrival, request
        self._now = prep.services.clock
        self._scope = Scope(request.action == "backfill", request.find_named(tx))
        self._stands = timedelta(days=prep.settings.ask_again_days)
        self._done = sum(logbook.count_leads(tx, arrival.id).values())
        self._turn = Turn()

    def work(self) -> Apply:
        prep, tx, request = self._prep, self._tx, self._request
        by_csv = "csv" in prep.settings.providers
        if queue.is_stopped(tx, self._arrival.id):
            return self._finish("stopped by the operator")
        if not (prep.tracers or by_csv or (self._scope.backfill and prep.lookup)):
            raise Waiting(NO_PROVIDER)
        if request.action == "retry":
            logbook.reopen(tx, request.outcomes, self._scope.named, self._arrival.id, self._now())
        try:
            self._trace_leads()
            if self._scope.backfill and prep.lookup:
                self._type_phones(prep.lookup)
        finally:
            scoring.catch_up(tx, self._now())
        if queue.is_stopped(tx, self._arrival.id):
            return self._finish("stopped by the operator")
        paused = [tracer.name for tracer in prep.tracers if tracer.paused]
        if self._may_go_on() and queue.find_next(tx, self._scope, paused, 0, self._now()):
            raise wait_for(prep.tracers)
        return self._send_csv() if by_csv else self._finish(None)

    def _may_go_on(self) -> bool:
        within = self._request.limit is None or self._done < self._request.limit
        return within and not queue.is_stopped(self._tx, self._arrival.id)

    def _count_one(self) -> None:
        self._done += 1
        self._arrival.progress(self._done, self._request.limit)
        self._turn.give_way()

    def _trace_leads(self) -> None:
        after = 0
        while self._may_go_on():
            ready = [tracer for tracer in self._prep.tracers if not tracer.paused]
            names = [tracer.name for tracer in ready]
            lead = names and queue.find_next(self._tx, self._scope, names, after, self._now())
            if not lead:
                return
            after = lead.rank_key
            self._prep.listings.check_unless_fresh(self._tx, lead.lead_id, self._arrival.id)
            had_turn = False
            for tracer in ready:
                if tracer.name in lead.unasked and queue.is_wanted(self._tx, lead.lead_id):
                    had_turn |= self._trace(lead, tracer)
            if had_turn:
                events.count(self._tx, WORKFLOW, {"leads_in": 1}, self._now())
                self._count_one()

    def _trace(self, lead: Queued, tracer: Provider[Tracer]) -> bool:
        """Ask one provider, and say whether its answer stands."""

        def buy(client: Tracer) -> tuple[object, int]:
            people = client.trace(lead.subject)
            return [person.model_dump() for person in people], int(bool(people))

        afresh = self._request.action == "retry"
        reply = tracer.ask(lead.subject._asdict(), buy, timedelta(-1) if afresh else self._stands)
        if reply is None:
            return False
        if reply.failure:
            stands = FAULT_STANDS if reply.stands else None
            entry = Entry(lead.lead_id, TRACE, tracer.name, reply.failure, reply.detail, stands)
            with self._tx.transaction():
                self._log([entry], {"tps_calls_made": reply.calls})
        else:
            self._keep(lead, tracer.name, reply)
        return reply.stands

    def _keep(self, lead: Queued, provider: str, reply: Reply) -> None:
        tx, subject = self._tx, lead.subject
        owner = rules.KnownOwner(subject.first_name, subject.last_name, lead.co_owner)
        found = rules.gather_findings((FoundPerson(**person) for person in reply.answer), owner)
        entries: list[Entry] = []
        if self._prep.lookup:
            barred = store.load_suppressions(tx, (phone.phone for phone in found.phones))
            deceased = lead.owner_deceased or found.owner_deceased
            usable = (p for p in found.phones if not judge_contact(p, barred[p.phone], deceased))
            entries += line_types.look_up(self._prep.lookup, lead.lead_id, usable)
        with tx.transaction():
            now, counters = self._now(), {"tps_calls_made": reply.calls}
            if found.phones or found.emails or found.owner_deceased:
                facts = Facts(owner_deceased=True) if found.owner_deceased else Facts()
                record = LeadRecord(
                    lead_id=lead.lead_id, facts=facts, phones=found.phones, emails=found.emails
                )
                (placed,) = add_records(tx, [record], Source(provider, self._arrival.id), now)
                counters[f"{placed.state}_writes"] = 1
                close_finished_trips(tx, now)
            outcome = rules.judge_trace(found, queue.has_phone(tx, lead.lead_id))
            owners = sum(phone.relation == "owner" for phone in found.phones)
            detail = (
                f"phones: {owners} the owner's, {len(found.phones) - owners} other people's, "
                f"{found.undialable} not dialable; emails: {len(found.emails)}"
            )
            told = detail if reply.answer else None
            entry = Entry(lead.lead_id, TRACE, provider, outcome, told, self._stands)
            self._log([entry, *entries], counters)

    def _type_phones(self, lookup: Provider[LineLookup]) -> None:
        tx, after = self._tx, 0
        while self._may_go_on() and (
            untyped := line_types.find_untyped(tx, self._scope.named, after, self._now())
        ):
            after, lead_id, phones = untyped
            entries = list(line_types.look_up(lookup, lead_id, phones))
            with tx.transaction():
                if learnt := [phone for phone in phones if phone.line_type or phone.status]:
                    record = LeadRecord(lead_id=lead_id, phones=learnt)
                    add_records(tx, [record], Source(lookup.name, self._arrival.id), self._now())
                self._log(entries, {})
            if lookup.paused:
                raise lookup.paused
            self._count_one()

    def _log(self, entries: list[Entry], counters: dict[str, int]) -> None:
        logbook.add(self._tx, entries, self._now(), self._arrival.id)
        events.count(self._tx, WORKFLOW, counters, self._now())

    def _send_csv(self) -> Apply:
        prep, now = self._prep, self._now()
        most = min(prep.settings.csv_rows, self._request.limit or prep.settings.csv_rows)
        asked = [tracer.name for tracer in prep.tracers]
        leads = queue.list_for_csv(self._tx, self._scope, asked, most, now)
        if not leads:
            return self._finish(None)
        path = prep.folder / f"skip-trace-{self._arrival.id}.csv"
        prep.write_sheet(path, round_trip.HEADERS, (lead[1:] for lead in leads))
        finish = self._finish(
            f"{len(leads):,} lead(s) are in {path}; have them traced, then import "
            "the file that comes back as leads (`viska ingest leads`)"
        )

        def apply(tx: Tx) -> Outcome:
            sent = [Entry(lead[0], TRACE, "csv", "sent", path.name, self._stands) for lead in leads]
            logbook.add(tx, sent, now, self._arrival.id)
            events.count(tx, WORKFLOW, {"skip_trace_dispatched": len(sent)}, now)
            return finish(tx)

        return apply

    def _finish(self, reason: str | None) -> Apply:
        return lambda tx: Outcome(logbook.count_leads(tx, self._arrival.id), reason=reason)
