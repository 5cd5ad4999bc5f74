"""The checks on the research tables."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import datetime, timedelta

from viska_pipeline.core.database.db import Tx
from viska_pipeline.core.monitoring.gates import Ledger, Verdict
from viska_pipeline.core.parsing.conservation import weigh
from viska_pipeline.fund.research import source_store, store
from viska_pipeline.fund.research.parcel import split_pages
from viska_pipeline.fund.research.upkeep import Loss

LEDGER = Ledger(("pdf", "email", "parcels"), ("parcels",), "SELECT inbox_id FROM okf_parcels")

# An exit code, among those of the signal graph.
NONCONFORMANT = 7
_SILENCE = timedelta(hours=1)


def _judge(faults: Mapping[str, str], passed: str, partial: bool = False) -> Verdict:
    if not faults:
        return Verdict(True, passed, partial=partial)
    named = "; ".join(f"{name}: {fault}" for name, fault in list(faults.items())[:5])
    return Verdict(False, named, {"faults": len(faults)})


def parcels_conform(tx: Tx, *, only_recent: bool = False) -> Verdict:
    faults, count = {}, 0
    for stored in store.read_current(tx, only_recent=only_recent):
        count += 1
        if found := stored.find_faults():
            faults[stored.parcel_id] = ", ".join(found)
    verdict = _judge(faults, f"{count:,} parcels conform", only_recent)
    return (
        verdict
        if verdict.ok
        else replace(verdict, facts={**verdict.facts, "exit_code": NONCONFORMANT})
    )


def words_are_conserved(tx: Tx, *, only_recent: bool = False) -> Verdict:
    """Counts each stored page again, against what the second extraction found on it."""
    faults, pages, plain = {}, 0, 0
    for parcel_id, meta, body in store.read_counted(tx, only_recent=only_recent):
        written, owed = split_pages(body), meta["page_letters"]
        pages, plain = pages + len(owed), plain + len(meta.get("plain_pages", ()))
        if short := [n for n, least in enumerate(owed, 1) if weigh(written.get(n, "")) < least]:
            faults[parcel_id] = (
                f"page {', '.join(map(str, short[:10]))} lost words;"
                " press Convert again on its page (`viska parcel revise`)"
            )
    passed = f"{pages:,} pages hold all their words; {plain:,} were converted the plain way"
    return _judge(faults, passed, only_recent)


def files_are_present(losses: Iterable[Loss], *, only_recent: bool = False) -> Verdict:
    faults = {loss.parcel_id: f"lost its {loss.what}" for loss in losses}
    return _judge(faults, "every original, figure and parcel file is there", only_recent)


def sources_are_polled(tx: Tx, sources: Iterable[str], now: datetime) -> Verdict:
    faults, polled = {}, []
    for source in sources:
        state = source_store.read_state(tx, source)
        if state and state["failure"]:
            faults[source] = state["failure"]
        elif state and state["polled_at"] and now - state["polled_at"] > _SILENCE:
            faults[source] = f"not polled since {state['polled_at']:%Y-%m-%d %H:%M} UTC"
        else:
            polled.append(source if state else f"{source} (not yet)")
    return _judge(faults, f"polled: {', '.join(polled) or 'no source is set up'}")
