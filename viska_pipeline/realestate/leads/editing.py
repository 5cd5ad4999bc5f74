"""Edit any lead, give it a number, or split it. The caller owns the transaction."""

from collections.abc import Collection, Mapping
from datetime import datetime
from typing import Any, NamedTuple, cast

from viska_pipeline.core.database.db import Tx
from viska_pipeline.core.faults import Refused
from viska_pipeline.core.parsing.cells import BadCell, read_flag, read_number, read_zip
from viska_pipeline.realestate.leads import merging, recalling, reworking, statements
from viska_pipeline.realestate.leads.contacts import Phone, require_phone
from viska_pipeline.realestate.leads.corrections import Sure, repair, require
from viska_pipeline.realestate.leads.layouts import Catalogue
from viska_pipeline.realestate.leads.owners import parse_owner
from viska_pipeline.realestate.leads.records import Facts, LeadRecord, Placed, Source, Values
from viska_pipeline.realestate.leads.replaying import add_up, restate, take_contacts
from viska_pipeline.realestate.leads.reworking import CAUSE
from viska_pipeline.realestate.leads.routing import Stored
from viska_pipeline.realestate.leads.statements import How, Said

_SPLIT = "split:"
MAX_CHARACTERS = 200


class Field(NamedTuple):
    label: str
    least: float | None = None
    most: float | None = None


PLACE = {"address": Field("Street address"), "city": Field("City"), "zip": Field("ZIP")}
OWNER = {
    "owner_name": Field("Owner"),
    "mailing_address": Field("Mailing address"),
    "mailing_city": Field("Mailing city"),
    "mailing_state": Field("Mailing state"),
    "mailing_zip": Field("Mailing ZIP"),
    "owner_occupied": Field("Lives there"),
    "owner_deceased": Field("Deceased"),
}
FACTS = {
    "property_type": Field("Property type"),
    "beds": Field("Beds", 0, 200),
    "baths": Field("Baths", 0, 200),
    "sqft": Field("Square feet", 1, 10**7),
    "lot_sqft": Field("Lot, square feet", 1, 10**11),
    "year_built": Field("Year built", 1600, 2100),
    "value_cents": Field("Value, $", 1, 10**11),
    "loan_balance_cents": Field("Loan balance, $", 0, 10**11),
    "equity_percent": Field("Equity, %", -1000, 100),
    "asking_price_cents": Field("Asking price, $", 1, 10**11),
    "vacant": Field("Vacant"),
}
FIELDS = PLACE | OWNER | FACTS
FLAGS = {name for name in FIELDS if Facts.__annotations__.get(name) is bool}


def write_fields(values: Values) -> dict[str, str]:
    """Each field as the form shows it."""

    def write(name: str) -> str:
        if (held := values.get(name)) is None or isinstance(held, str):
            return held or ""
        if name in FLAGS:
            return "Yes" if held else "No"
        return f"{held / 100 if name.endswith('_cents') else held:.14g}"

    return {name: write(name) for name in FIELDS}


def _read_fact(name: str, text: str) -> Any:
    label, least, most = FIELDS[name]
    try:
        if name in FLAGS:
            return read_flag(text)
        if least is None or most is None:
            return read_zip(text) if name == "mailing_zip" else text
        number = read_number(text, ".")
    except BadCell as fault:
        raise Refused(f"{label}: {fault}") from None
    if number is None or not least <= number <= most:
        raise Refused(f"{label}: give a number from {least} to {most}")
    if Facts.__annotations__[name] is float:
        return float(number)
    return round(number * 100 if name.endswith("_cents") else number)


def edit(tx: Tx, lead_id: int, typed: Mapping[str, str], now: datetime, sure: Sure = ()) -> Placed:
    """Take the fields that differ from the lead's. A blank empties one."""
    lead = require(tx, lead_id)
    shown = write_fields(lead.values)
    given = {name: " ".join(typed.get(name, shown[name]).split()) for name in FIELDS}
    if not (changed := {n for n in FIELDS if given[n] != " ".join(shown[n].split())}):
        raise Refused("nothing was changed")
    if long := [FIELDS[name].label for name in changed if len(given[name]) > MAX_CHARACTERS]:
        raise Refused(f"{long[0]}: at most {MAX_CHARACTERS} characters")
    facts = sorted(changed & Facts.__annotations__.keys())
    read = {name: _read_fact(name, given[name]) for name in facts if given[name]}
    record = LeadRecord(facts=cast(Facts, read), edits=tuple(facts))
    if moves := not changed.isdisjoint(PLACE):
        record.address, record.city, record.zip = (given[name] or None for name in PLACE)
        record.edits += merging.ADDRESS
    if "owner_name" in changed:
        record.owner = parse_owner(given["owner_name"]) if given["owner_name"] else None
        record.edits += merging.OWNER
    return repair(tx, lead, record, Source(CAUSE), now, sure, must_verify=moves)


def add_phone(tx: Tx, lead_id: int, typed: str, now: datetime) -> Placed:
    """Give the owner another number. It is scrubbed and barred like one from a list."""
    lead = require(tx, lead_id)
    record = LeadRecord(phones=[Phone(require_phone(typed))])
    return repair(tx, lead, record, Source(CAUSE), now, (), must_verify=False)


def split(
    tx: Tx, lead_id: int, chosen: Collection[tuple[int, int]], catalogue: Catalogue, now: datetime
) -> int:
    """Make a lead of their own from the rows at these imports and lines, and give its id."""
    require(tx, lead_id)
    recalling.recall(tx, [lead_id], catalogue)
    rows = statements.load(tx, [lead_id])
    going = [row for row in rows if row[:2] in chosen and row.said]
    staying = [row for row in rows if row not in going]
    if any(row.is_filing for row in going):
        raise Refused("split off the lists' rows first; the new lead's page then offers the filing")
    if not all(any(row.stands_alone for row in side) for side in (going, staying)):
        raise Refused("tick at least one list's row, and leave at least one")
    reworking.keep_opt_outs(tx, [lead_id], now)
    stored = Stored(tx, [lead_id])
    lead, old, part = stored.leads[lead_id], add_up(rows), add_up(going)
    take_contacts(part, lead, old)
    restate(lead, old, rest := add_up(staying), merging.ADDRESS)
    # A number at which a call reached someone outlasts its row, but these have a lead to go to.
    taken = {phone.phone for phone in part.phones} - {phone.phone for phone in rest.phones}
    lead.phones = [phone for phone in lead.phones if phone.phone not in taken]
    if lead.values.get("extra", {}).get("Other owner") == part.values.get("owner_name", ""):
        lead.values["extra"] = {k: v for k, v in lead.values["extra"].items() if k != "Other owner"}

    # It waits for an address, as the one that it came with is what joined the two.
    part_id = reworking.take_id(tx, part)
    _detach(part.values, lead_id, part_id)
    reworking.save(tx, stored, [part], going[0].inbox_id, f"{CAUSE}: a split", now)
    statements.remember_repair(tx, part, going)
    for row in going:
        _move(tx, row, lead_id, part_id)
    statements.end_joins(tx, [lead_id])
    return part_id


def find_parent(values: Values) -> int | None:
    """The lead that this one was split from."""
    key = values.get("source_key", "")
    return int(key.rpartition(":")[2]) if key.startswith(_SPLIT) else None


def _detach(values: Values, lead_id: int, part_id: int) -> None:
    for name in ("street_key", "parcel_key", "fault"):
        values.pop(name, None)
    doubt = f"split from lead {lead_id}; it needs an address or a unit of its own"
    values.update(lead_id=part_id, source_key=f"{_SPLIT}{part_id}:{lead_id}", doubt=doubt)


def _move(tx: Tx, row: Said, lead_id: int, part_id: int) -> None:
    draft, how = statements.read(row.said or "")
    _detach(draft.values, lead_id, part_id)
    edits = [column for column in how.edits if column not in merging.ADDRESS]
    said = statements.write(draft, How(part_id, how.leans, edits=edits))
    query = "update lead_rows set lead_id = %s, said = %s, contested = null where ctid = %s::tid"
    tx.execute(query, [part_id, said, row.place])
