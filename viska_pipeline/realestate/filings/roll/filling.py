"""Fills in from the roll what a lead lacks, wherever the lead came from. It overwrites nothing."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any, cast

from viska_pipeline.core.database.db import Tx
from viska_pipeline.core.monitoring import events
from viska_pipeline.realestate.filings import names
from viska_pipeline.realestate.filings import store as filing_store
from viska_pipeline.realestate.filings.records import CONFIDENTIAL
from viska_pipeline.realestate.filings.roll import store
from viska_pipeline.realestate.filings.settings import ROLL
from viska_pipeline.realestate.leads import store as lead_store
from viska_pipeline.realestate.leads.intake import add_records
from viska_pipeline.realestate.leads.owners import parse_owner
from viska_pipeline.realestate.leads.records import Facts, LeadRecord, Source, Values
from viska_pipeline.realestate.leads.routing import in_batches, redecide

_HOUSE = ("legal_description", "value_cents", "assessed_cents", "sqft", "lot_sqft", "year_built")
_MAIL = ("mailing_address", "mailing_city", "mailing_state", "mailing_zip")
# The first letter of the Comptroller's property class.
_CLASSES = {
    "A": "Single family",
    "B": "Multifamily",
    "C": "Vacant lot",
    "D": "Agricultural land",
    "E": "Rural",
    "F": "Commercial",
    "M": "Mobile home",
}


def describe_gaps(lead: Values, parcel: Mapping[str, Any]) -> tuple[LeadRecord, list[str]]:
    """A record of what the parcel knows and the lead does not, and the names of those columns."""
    known = {column: parcel[column] for column in (*_HOUSE, "beds")}
    known["property_type"] = _CLASSES.get((parcel["state_class"] or "")[:1])
    owners = [names.read_owner(name, "index") for name in parcel["owner_names"] or ()]
    ours = parse_owner(lead["owner_name"]) if "owner_name" in lead else None
    # After a sale, the roll's mailing address is the last owner's.
    if not ours or any(names.is_kin(ours, owner) for owner in owners):
        known["owner_occupied"] = None if parcel["absentee"] is None else not parcel["absentee"]
        known["last_sale_date"] = parcel["deed_date"]
        if "mailing_address" not in lead:
            known |= {column: parcel[column] for column in _MAIL}
    facts = {name: fact for name, fact in known.items() if fact is not None and name not in lead}
    record = LeadRecord(lead_id=lead["lead_id"], facts=cast(Facts, facts), county=parcel["county"])
    filled = list(facts)
    if "parcel_id" not in lead:
        record.parcel_id = parcel["parcel_id"]
        filled.append("parcel_id")
    if owners and not ours:
        record.owner = owners[0]
        filled.append("owner_name")
    if "street_key" not in lead and parcel["street_key"]:
        record.address, record.city, record.zip = parcel["address"], parcel["city"], parcel["zip"]
        filled.append("address")
    return record, filled


def fill_leads(tx: Tx, now: datetime, lead_ids: Sequence[int] | None = None) -> int:
    """Compare these leads, or all, with the roll. Gives how many gained something."""
    newest = store.newest_load(tx)
    if newest is None:
        return 0
    lead_store.take_turn(tx)
    gained = 0
    for batch in in_batches(store.list_unfilled(tx, newest, lead_ids)):
        parcels = store.load_parcels(tx, batch)
        hidden = [parcel["lead_id"] for parcel in parcels if parcel["confidential"]]
        # The flag may come in a later file than the address that a filing was given.
        redecide(tx, filing_store.withhold(tx, hidden, CONFIDENTIAL, now), "appraisal roll", now)
        parcels = [parcel for parcel in parcels if not parcel["confidential"]]
        leads = lead_store.load_leads(tx, [parcel["lead_id"] for parcel in parcels])
        gaps = [(p, *describe_gaps(leads[p["lead_id"]].values, p)) for p in parcels]
        store.add_matches(
            tx,
            [(p["lead_id"], p["county"], p["parcel_id"], new, newest, now) for p, _, new in gaps],
        )
        if records := [record for _, record, new in gaps if new]:
            add_records(tx, records, Source("appraisal roll"), now)
            gained += len(records)
    events.count(tx, ROLL, {"leads_filled": gained}, now)
    return gained
