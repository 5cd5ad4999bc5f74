"""Notes what an arrival brought for each source, and which days it covers."""

from collections import Counter, defaultdict
from datetime import date, datetime

from viska_pipeline.core.clock import day_of
from viska_pipeline.core.database.db import Tx
from viska_pipeline.core.incoming.arrivals import Arrival
from viska_pipeline.core.monitoring.redact import redact
from viska_pipeline.realestate.filings.reading.arrivals import Reading
from viska_pipeline.realestate.filings.records import Stored
from viska_pipeline.realestate.filings.sources import pulling, store
from viska_pipeline.realestate.filings.sources.days import Days
from viska_pipeline.realestate.filings.sources.registry import DRIVE, Registry, source_name


def note_delivery(
    tx: Tx, registry: Registry, arrival: Arrival, reading: Reading, stored: Stored, now: datetime
) -> None:
    sent_for, report = reading.source, reading.report
    searched = None
    if sent_for and report and report.status != "ok":
        if awaited := store.find_awaited(tx, sent_for.name, arrival.received_at):
            store.withdraw_days(tx, sent_for.name, awaited[1])
        failure = store.Pull(report.status, 0, redact(report.reason or "no reason given")[:300])
        pulling.record_pull(tx, registry, sent_for, failure, now)
        if not stored:
            return
    elif not stored or any(filing.status != "error" for filing, _ in stored):
        searched = _find_searched(tx, arrival, reading)
    named, today = source_name(*reading.hint), day_of(arrival.received_at)
    rows_in: Counter[str] = Counter()
    rows_new: Counter[str] = Counter()
    filed = defaultdict(set)
    for filing, is_new in stored:
        rows_in[name := source_name(filing.county, filing.doc_type)] += 1
        rows_new[name] += is_new
        if filing.filed_date and filing.filed_date <= today:
            filed[name].add(filing.filed_date)
    if sent_for and sent_for.name == DRIVE:
        rows_in[DRIVE], rows_new[DRIVE] = len(stored), rows_new.total()
    deliveries = []
    for name in registry.sources.keys() & {*rows_in, named}:
        capped = reading.capped
        if len(stored) == registry.sources[name].result_cap and not reading.is_document:
            capped = f"exactly {len(stored)} rows came, which is the portal's cap"
        dated = (min(filed[name]), max(filed[name])) if filed[name] else (None, None)
        days = (*searched, True) if searched and name == named else (*dated, False)
        counts = (rows_in[name], rows_new[name], not reading.is_document)
        deliveries.append((arrival.id, name, *counts, capped, arrival.received_at, *days))
    query = f"insert into filing_deliveries values ({', '.join(['%s'] * 10)})"
    tx.cursor().executemany(f"{query} on conflict do nothing", deliveries)


def _find_searched(tx: Tx, arrival: Arrival, reading: Reading) -> Days | None:
    """The days of the search that this answers, if it answers one."""
    report = reading.report
    if "days" in arrival.meta:
        days = arrival.meta["days"]
        return (date.fromisoformat(days[0]), date.fromisoformat(days[1])) if days else None
    if report and report.first and report.last:
        last = min(report.last, day_of(arrival.received_at))
        return (report.first, last) if report.first <= last else None
    if not reading.source or arrival.meta.get("by_hand"):
        return None
    awaited = store.find_awaited(tx, reading.source.name, arrival.received_at)
    return awaited[0] if awaited else None
