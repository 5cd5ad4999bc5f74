"""A person's corrections to leads. The caller owns the transaction."""

from collections.abc import Collection, Sequence
from datetime import datetime

from viska_pipeline.core.database.db import Tx, rows, value
from viska_pipeline.core.faults import Question, Refused
from viska_pipeline.core.parsing.tables import Row, write_cell
from viska_pipeline.realestate.geo import zips
from viska_pipeline.realestate.geo.names import place_key
from viska_pipeline.realestate.leads import recalling, statements, store
from viska_pipeline.realestate.leads.forgotten import REASON, is_forgotten
from viska_pipeline.realestate.leads.identity import describe, is_verified
from viska_pipeline.realestate.leads.intake import add_records
from viska_pipeline.realestate.leads.layouts import Catalogue
from viska_pipeline.realestate.leads.records import Lead, LeadRecord, Placed, Source, Values
from viska_pipeline.realestate.leads.reworking import CAUSE, reopen_faults
from viska_pipeline.realestate.leads.routing import redecide

Sure = Collection[str]
"""The `key` of each `Question` that the person has said yes to."""


def require(tx: Tx, lead_id: int) -> Lead:
    """Take the turn, and load a lead that may be changed."""
    store.take_turn(tx)
    if not (lead := store.load_leads(tx, [lead_id]).get(lead_id)):
        raise Refused(f"there is no lead {lead_id} any more")
    if is_forgotten(lead):
        raise Refused(f"the owner of lead {lead_id} was {REASON}")
    return lead


def _require_waiting(tx: Tx, lead_id: int) -> Lead:
    lead = require(tx, lead_id)
    if lead.values["state"] not in ("discovery", "error"):
        raise Refused(f"lead {lead_id} is no longer in discovery or error")
    return lead


def give_address(
    tx: Tx, lead_id: int, address: str, city: str, zip_code: str, now: datetime, sure: Sure = ()
) -> Placed:
    """Give a lead an address that can be verified, or refuse and change nothing."""
    lead = _require_waiting(tx, lead_id)
    if is_verified(lead.values):
        raise Refused(f"lead {lead_id} has a verified address; change it on the lead's Edit page")
    record = LeadRecord(address, city=city or None, zip=zip_code or None)
    return repair(tx, lead, record, Source(CAUSE), now, sure, must_verify=True)


def fix_row(
    tx: Tx, lead_id: int, cells: Sequence[str], catalogue: Catalogue, now: datetime, sure: Sure = ()
) -> Placed:
    """Read an error row again with corrected cells. The row as it came stays on record."""
    lead = _require_waiting(tx, lead_id)
    query = """
        select import_id, sheet, headers, line from lead_rows
        join lead_imports using (import_id) join leads using (lead_id)
        where lead_id = %s and outcome = 'error' and state = 'error' and cells is not null"""
    if not (found := rows(tx, query, [lead_id])):
        raise Refused(f"lead {lead_id} is not a broken row")
    origin = found[0]
    headers, cells = origin["headers"], list(map(write_cell, cells))
    if any(cells[len(headers) :]):
        raise Refused("the row still has more cells than the header")
    row = Row(origin["line"], (cells + [""] * len(headers))[: len(headers)])
    reader, name, _ = recalling.open_reader(tx, origin["import_id"], catalogue, [row])
    record = reader.read(row)
    if fault := describe(record).get("fault"):
        raise Refused(f"the row is still broken: {fault}")
    source = Source(f"{CAUSE} of {name}", sheet=origin["sheet"], headers=headers)
    return repair(tx, lead, record, source, now, sure, must_verify=False)


def repair(
    tx: Tx,
    lead: Lead,
    record: LeadRecord,
    source: Source,
    now: datetime,
    sure: Sure,
    *,
    must_verify: bool,
) -> Placed:
    """Add a person's word to a lead. It holds when the lead's rows come again."""
    lead_id = record.lead_id = lead.values["lead_id"]
    said = describe(record)
    if must_verify and "doubt" in said:
        raise Refused(said["doubt"])
    if (mismatch := _compare_city_and_zip(said)) and "place" not in sure:
        raise Question(mismatch, "place", "Both are right")
    with tx.transaction():
        row_keys = statements.remember_repair(tx, lead) if record.address else []
        (placed,) = add_records(tx, [record], source, now)
        if placed.reason == REASON:
            raise Refused(f"the owner of that house was {REASON}; set this lead aside")
        home = store.load_leads(tx, [placed.lead_id])[placed.lead_id].values
        if must_verify and not is_verified(home):
            raise Refused("that address fits more than one lead; add its ZIP or unit")
        if placed.lead_id != lead_id and (key := f"join-{placed.lead_id}") not in sure:
            owner = f", owned by {home['owner_name']}" if "owner_name" in home else ""
            raise Question(
                f"{home.get('address', 'that property')} is already lead {placed.lead_id}{owner}. "
                "Joining keeps that lead's owner and facts, and adds this one's numbers and calls.",
                key,
                "Join them",
            )
        if placed.lead_id != lead_id:
            statements.remember_join(tx, row_keys)
    return placed._replace(state=home["state"], reason=home["reason"])


def _compare_city_and_zip(said: Values) -> str | None:
    """A town may go by its neighbour's post office, but not by one in another county."""
    place = zips.resolve(said["zip"]) if "zip" in said else None
    if not place or place_key(city := said.get("city", place.city)) == place_key(place.city):
        return None
    if any(each.county == place.county for each in zips.city_zips(city, place.state)):
        return None
    return f"ZIP {place.zip} is in {place.city}, {place.county} County, and not in {city}."


def set_aside(tx: Tx, lead_id: int, now: datetime) -> None:
    """Disqualify a lead that is not worth working. Its rows are kept."""
    lead = require(tx, lead_id)
    if lead.values.get("hold_state") == "disqualified":
        raise Refused(f"lead {lead_id} is already set aside")
    reason = "set aside by the operator"
    if lead.values["state"] in ("discovery", "error"):
        reason += f": {lead.values['reason']}"
    statements.remember_repair(tx, lead)
    tx.execute(
        "update leads set hold_state = 'disqualified', hold_reason = %s, fault = null"
        " where lead_id = %s",
        [reason, lead_id],
    )
    redecide(tx, [lead_id], CAUSE, now)


def restore(tx: Tx, lead_id: int, now: datetime) -> None:
    """Lift a hold, so that the rules choose the lead's door again. Bars on contacts stay."""
    if not (reason := require(tx, lead_id).values.get("hold_reason")):
        raise Refused(f"lead {lead_id} is not set aside")
    withheld = "select true from lis_pendens where lead_id = %s and reason = %s limit 1"
    if value(tx, withheld, [lead_id, reason]):
        raise Refused(f"lead {lead_id} stays set aside: {reason}")
    # Of a row that 0.1.0 stored, only its outcome tells that it was broken.
    tx.execute(
        """update leads set hold_state = null, hold_reason = null, fault = (
            select reason from lead_rows where lead_id = leads.lead_id and outcome = 'error'
                and said is null and coalesce(street_key, source_key, parcel_key) is null limit 1
        ) where lead_id = %s""",
        [lead_id],
    )
    reopen_faults(tx, [lead_id], CAUSE, now)
    redecide(tx, [lead_id], CAUSE, now)
