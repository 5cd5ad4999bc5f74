"""Handles arriving filings and rolls, and takes up the filings that wait for an address."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from viska_pipeline.core.clock import Clock
from viska_pipeline.core.database.db import Database, Tx
from viska_pipeline.core.faults import ViskaError
from viska_pipeline.core.incoming import inbox
from viska_pipeline.core.incoming.arrivals import Apply, Arrival, Outcome
from viska_pipeline.core.monitoring import errors, events
from viska_pipeline.core.monitoring.redact import describe
from viska_pipeline.core.parsing.tables import TableReader
from viska_pipeline.realestate.filings import fields, payoffs, rereading, store
from viska_pipeline.realestate.filings.matching import Geocoded
from viska_pipeline.realestate.filings.reading.arrivals import ArrivalReader, Reading
from viska_pipeline.realestate.filings.reading.vision import PAYER
from viska_pipeline.realestate.filings.recording import Recorder, ask_roll
from viska_pipeline.realestate.filings.records import LABELS, OUTCOMES, Filing, Stored
from viska_pipeline.realestate.filings.revising import ROLL
from viska_pipeline.realestate.filings.roll.files import RollReader
from viska_pipeline.realestate.filings.roll.filling import fill_leads
from viska_pipeline.realestate.filings.roll.layouts import Layouts
from viska_pipeline.realestate.filings.roll.loading import load_roll
from viska_pipeline.realestate.filings.settings import EXTRACTOR, INTAKE
from viska_pipeline.realestate.filings.sources.deliveries import note_delivery
from viska_pipeline.realestate.filings.sources.registry import Registry
from viska_pipeline.realestate.geo.geocoding import Geocoding
from viska_pipeline.realestate.leads.records import Source
from viska_pipeline.realestate.leads.store import take_turn

GEOCODED_AT_ONCE = 200
_WAITING = "status = 'needs_address' and retired_at is null"


@dataclass(frozen=True)
class FilingHandlers:
    db: Database
    registry: Registry
    reader: ArrivalReader
    read_tables: TableReader
    geocoding: Geocoding
    clock: Clock
    roll_layouts: Callable[[], Layouts]
    locate: Callable[[str], Path]
    """Where a stored file is."""

    def handle_filings(self, arrival: Arrival) -> Apply:
        reading = self.reader.read(arrival, self.clock())
        geocoded = self._geocode([item.filing for item in reading.received])

        def apply(tx: Tx) -> Outcome:
            now = self.clock()
            source = Source(arrival.name, arrival.id)
            recorder = Recorder(tx, self.registry.types, source, now, geocoded)
            stored = recorder.record(reading.received, arrival.id)
            remarks = payoffs.retire_paid(tx, recorder, arrival, stored)
            note_delivery(tx, self.registry, arrival, reading, stored, now)
            counts = dict.fromkeys(OUTCOMES, 0) | store.count_outcomes(tx, arrival.id)
            recorder.counters.update({f"docs_{name}": count for name, count in counts.items()})
            recorder.counters["docs_processed"] += len(stored)
            recorder.counters["vision_calls_made"] += reading.vision_calls
            recorder.finish()
            written, unread = len(stored) - counts["merged"], counts["error"]
            events.count(tx, INTAKE, {"documents_written": written, "intake_errors": unread}, now)
            outcome = _conclude(recorder, arrival, reading, stored, counts)
            remarks += [f"{n:,} {what} were left out" for what, n in reading.left_out.items()]
            reason = "; ".join(filter(None, (outcome.reason, *remarks)))
            return replace(outcome, reason=reason or None)

        return apply

    def handle_reread(self, request: Arrival) -> Apply:
        original = self.db.call(rereading.load_original, request.json()["arrival"], self.locate)
        if not original:
            return lambda _: Outcome(status="skipped", reason="its original is no longer stored")
        # A sale's date is judged by the day on which its notice came.
        reading = self.reader.read(original, original.received_at)
        geocoded = self._geocode([item.filing for item in reading.received])

        def apply(tx: Tx) -> Outcome:
            now, source = self.clock(), Source(f"{original.name}, read again", original.id)
            if inbox.receipt(tx, original.id).status == "parked":
                inbox.retry(tx, [original.id], now)
                return Outcome(reason="it had been refused, and will be tried again")
            recorder = Recorder(tx, self.registry.types, source, now, geocoded)
            counts = rereading.replace_reading(tx, recorder, self.reader, original, reading)
            recorder.finish()
            return Outcome(counts)

        return apply

    def handle_roll(self, arrival: Arrival) -> Apply:
        def apply(tx: Tx) -> Outcome:
            now = self.clock()
            reader = RollReader(self.roll_layouts(), self.read_tables, arrival.progress)
            outcome = load_roll(tx, arrival, reader, self.registry, now)
            if outcome.status == "done":
                self.match_again(tx, [], now)
                fill_leads(tx, now)
            return outcome

        return apply

    def catch_up(self) -> dict[str, int]:
        """Ask the geocoder what it has not answered yet, and let go of the scans now complete."""
        unasked = f"{_WAITING} and stated_address is not null and geocoded_at is null"
        waiting = self.db.call(store.load, unasked) if self.geocoding.finds_addresses else []
        geocoded = self._geocode(waiting)
        with self.db.transaction() as tx:
            now = self.clock()
            take_turn(tx)
            adopted = store.adopt_lead_addresses(tx, now)
            if geocoded:
                answered = store.load(
                    tx, f"{unasked} and stated_address = any(%s)", [list(geocoded)]
                )
                recorder = self._open_recorder(tx, geocoded, now)
                recorder.resolve(answered, {})
                recorder.finish()
            inbox.release_files(tx, store.list_finished_scans(tx))
        return {"addresses geocoded": len(geocoded or ()), "addresses taken from leads": adopted}

    def match_again(self, tx: Tx, placed: Sequence[Filing], now: datetime) -> int:
        """After the roll has changed. Gives how many of those that it had `placed` now move."""
        recorder = self._open_recorder(tx, {} if self.geocoding.finds_addresses else None, now)
        answers = ask_roll(tx, placed, self.registry.types)
        moved = [f for f, _, found in answers if not found or found.address != f.address]
        recorder.settle(moved, {}, ROLL)
        recorder.resolve(store.load(tx, _WAITING), {})
        recorder.recheck()
        recorder.finish()
        return len(moved)

    def _open_recorder(self, tx: Tx, geocoded: Geocoded | None, now: datetime) -> Recorder:
        return Recorder(tx, self.registry.types, Source("a filing, matched again"), now, geocoded)

    def _geocode(self, filings: Sequence[Filing]) -> Geocoded | None:
        """Look up the addresses that the roll cannot place. Those left over wait for `catch_up`."""
        if not self.geocoding.finds_addresses:
            return None
        stated = [f for f in filings if f.address_to_verify and f.is_signal and not f.release]
        with self.db.connection() as connection:
            answers = ask_roll(connection, stated, self.registry.types)
            addresses = {str(f.stated_address): None for f, _, found in answers if not found}
            geocoded = {}
            try:
                for address in list(addresses)[:GEOCODED_AT_ONCE]:
                    geocoded[address] = self.geocoding.find_address(address, PAYER)
            except ViskaError as fault:
                incident = errors.Incident(
                    "realestate", EXTRACTOR, "geocoder", describe(fault), "warning"
                )
                errors.report(connection, incident, self.clock())
        return geocoded


def _describe_wait(filing: Filing) -> str:
    doubted = " and ".join(LABELS[name] for name in fields.list_open_doubts(filing))
    advice = f"check its {doubted} in Review: Filings"
    return advice if doubted and filing.is_signal else filing.reason


def _conclude(
    recorder: Recorder, arrival: Arrival, reading: Reading, stored: Stored, counts: dict[str, int]
) -> Outcome:
    filings = [filing for filing, _ in stored]
    unfinished = [filing for filing in filings if filing.status != "complete"]
    broken = [filing for filing in filings if filing.status == "error"]
    keep = reading.is_document and bool(unfinished)
    if broken and len(broken) == len(filings):
        return Outcome(counts, len(filings), "parked", broken[0].reason, keep_file=True)
    if broken:
        reason = f"{len(broken):,} could not be read; the first: {broken[0].reason}"
        incident = errors.Incident(
            "realestate", EXTRACTOR, "unreadable", reason, "warning", arrival.id
        )
        errors.report(recorder.tx, incident, recorder.now)
        return Outcome(counts, len(filings), reason=reason, keep_file=keep)
    skipped = keep and all(filing.status == "skipped" and not filing.release for filing in filings)
    note = _describe_wait(unfinished[0]) if keep else reading.capped
    return Outcome(counts, len(filings), "skipped" if skipped else "done", note, keep_file=keep)
