"""Load a Census relationship file. It adds shares, and never moves a ZIP to another county."""

from viska_pipeline.core.database.db import Tx, lock
from viska_pipeline.core.faults import Refused
from viska_pipeline.core.incoming.arrivals import Apply, Arrival, Outcome
from viska_pipeline.core.parsing.tables import TableReader
from viska_pipeline.realestate.geo import census, store


def load_relationships(read_tables: TableReader, arrival: Arrival) -> Apply:
    assert arrival.path
    found = census.Relationships()
    for table in read_tables(arrival.path, arrival.name, census.KNOWN_HEADERS):
        if census.is_zip_crosswalk(table):
            reason = "not needed: the resolver already knows the counties of PO-box ZIPs"
            return lambda tx: Outcome(status="skipped", reason=reason)
        if table.recognised or not found.outcomes:
            census.read_relationships(table, arrival.name, found)
    if not found.outcomes:
        raise Refused(f"{arrival.name} has no rows")
    shares = found.list_shares()
    named, inferred = census.name_counties(shares, found.names)

    def apply(tx: Tx) -> Outcome:
        lock(tx, "geo")
        store.save_names(tx, inferred, arrival.id, overwrite=False)
        store.save_names(tx, named, arrival.id, overwrite=True)
        counts = {**found.outcomes, "shares": store.save_shares(tx, shares, arrival.id)}
        return Outcome({name: n for name, n in counts.items() if n}, found.outcomes.total())

    return apply
