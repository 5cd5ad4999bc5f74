"""The checks on the research tables."""

from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta

from viska_pipeline.core.database.db import Tx
from viska_pipeline.core.monitoring.gates import Ledger, Verdict
from viska_pipeline.core.parsing.conservation import weigh
from viska_pipeline.fund.research import source_store, store
from viska_pipeline.fund.research.conformance import split_parcel
from viska_pipeline.fund.research.parcel import split_pages
from viska_pipeline.fund.research.upkeep import Loss

LEDGER = Ledger(("pdf", "email", "parcels"), ("parcels",), "SELECT inbox_id FROM okf_parcels")

# An exit code, among those of the signal graph.
NONCONFORMANT = 7
_SILENCE = timedelta(hours=1)


def _judge(faults: Mapping[str, str], passed: str, partial: bool = False, **facts: int) -> Verdict:
    """`facts` are those of a failure."""
    if not faults:
        return Verdict(True, passed, partial=partial)
    named = "; ".join(f"{name}: {fault}" for name, fault in list(faults.items())[:5])
    return Verdict(False, named, {"faults": len(faults), **facts})


def parcels_conform(tx: Tx, *, only_recent: bool = False) -> Verdict:
    current = store.read_current(tx, only_recent=only_recent)
    found = {stored.parcel_id: stored.find_faults() for stored in current}
    faults = {parcel_id: ", ".join(its) for parcel_id, its in found.items() if its}
    return _judge(faults, f"{len(found):,} parcels conform", only_recent, exit_code=NONCONFORMANT)


def words_are_conserved(tx: Tx, *, only_recent: bool = False) -> Verdict:
    """Counts each stored page again, against what the second extraction found on it."""
    faults, pages, plain = {}, 0, 0
    for stored in store.read_current(tx, only_recent=only_recent, only_counted=True):
        parcel = split_parcel(stored.text.encode())
        written, owed = split_pages(parcel.body), parcel.meta["page_letters"]
        pages, plain = pages + len(owed), plain + len(parcel.meta.get("plain_pages", ()))
        if short := [n for n, least in enumerate(owed, 1) if weigh(written.get(n, "")) < least]:
            faults[stored.parcel_id] = (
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
