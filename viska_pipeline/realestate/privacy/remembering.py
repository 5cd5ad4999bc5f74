"""The hashed record of who was forgotten, and finding them again in a database that lacks it."""

import json
from collections.abc import Collection, Iterable, Iterator
from datetime import datetime

from viska_pipeline.core.database.db import Tx, value
from viska_pipeline.core.digests import digest
from viska_pipeline.core.faults import Refused
from viska_pipeline.core.parsing.cells import header_key
from viska_pipeline.realestate.buyers.capture.verdicts import find_handles
from viska_pipeline.realestate.filings import forgotten as filings
from viska_pipeline.realestate.filings import store as filing_store
from viska_pipeline.realestate.leads import forgotten
from viska_pipeline.realestate.leads.addresses import parse_address
from viska_pipeline.realestate.leads.forgotten import REASON, ForgottenHouses, Mark
from viska_pipeline.realestate.leads.owners import parse_owner
from viska_pipeline.realestate.leads.store import take_turn
from viska_pipeline.realestate.privacy.finding import Person, complete_person, list_places
from viska_pipeline.realestate.privacy.holdings import NAMED, PUBLIC

_LOTS = """
select legal_description, county from leads where lead_id = any(%(leads)s::bigint[])
union select legal_description, county from lis_pendens
where filing_id = any(%(filings)s::bigint[])
union select legal_description, county from roll_properties join roll_loads using (load_id)
where (link, county) in (
    select link, county from roll_owners join roll_loads using (load_id)
    where cardinality(%(owners)s::text[]) > 0 and load_id || ' ' || link = any(%(owners)s)
)"""
_HANDLES = """
select p.phone, lead_id, owner_name from lead_phones as p join leads using (lead_id)
union all select e.email, lead_id, owner_name from lead_emails as e join leads using (lead_id)
union all select unnest(array[phone, email]), null, null from contacts
union all select unnest(buyer_phones || buyer_emails), null, null from zip_buyers"""
_LEAD_FACTS = ("lead_id", "street_key", "parcel_key", "zip", "owner_name", "co_owner_name")


def list_surnames(person: Person) -> set[str]:
    owners = map(parse_owner, person.names, [False] * len(person.names))
    return {owner.last_name or owner.name for owner in owners}


def mark_places(tx: Tx, person: Person, now: datetime) -> None:
    """Call it before their rows are emptied."""
    given, surnames = person.parameters(), list_surnames(person)
    lead_ids = list(map(int, given["leads"]))
    forgotten.mark_houses(tx, lead_ids, surnames)
    marks: list[Mark] = []
    for kind, _, line, zip_code in list_places(tx, given) if surnames else ():
        if key := (address := parse_address(line)).key:
            # A buyer's house may have been sold on since, and a mailbox may be shared.
            own = "named" if kind in ("deeds", "mail") else "house"
            marks += forgotten.make_marks(key, zip_code or address.zip, surnames, own)
    for legal, county in tx.execute(_LOTS, given, prepare=False) if surnames else ():
        if lot := filings.name_lot(legal, county):
            marks += forgotten.make_marks(lot, "", surnames, "named")
    forgotten.mark_others(tx, marks, lead_ids, now)


def describe_person(person: Person) -> set[str]:
    """Lines of the record. A hash of a phone with a surname tells their lead from a stranger's."""
    pairs = (digest(h, header_key(n)) for h in person.handles for n in list_surnames(person))
    return set(map(json.dumps, (*map(digest, person.handles | person.ids["profiles"]), *pairs)))


def describe_stored(tx: Tx) -> set[str]:
    """The lines of the record that the database holds too."""
    barred = tx.execute("select contact from suppressions where source = %s", [REASON])
    marks = (mark for _, mark in forgotten.list_marks(tx))
    return set(map(json.dumps, (*(digest(handle) for (handle,) in barred), *marks)))


def _read(lines: Iterable[str]) -> tuple[set[str], set[Mark]]:
    try:
        read = list(map(json.loads, lines))
        marks = {Mark(*each) for each in read if not isinstance(each, str)}
    except (ValueError, TypeError):
        raise Refused("the record of who was forgotten is damaged; use another copy") from None
    return {each for each in read if isinstance(each, str)}, marks


def restore_marks(tx: Tx, lines: Collection[str], now: datetime) -> tuple[set[str], set[Mark]]:
    """Store the record's places. Gives its hashes and marks that the database lacked."""
    take_turn(tx)
    hashes, marks = _read(set(lines) - describe_stored(tx))
    forgotten.mark_others(tx, marks, (), now)
    return hashes, marks


def find_again(tx: Tx, lines: Collection[str], now: datetime) -> Person | None:
    """Everybody in the record whom this database has not forgotten, as one person."""
    hashes, marks = restore_marks(tx, lines, now)
    person = Person()
    if hashes:
        _find_by_hash(tx, person, hashes)
    if marks:
        for kind, record_id in _find_by_place(tx, ForgottenHouses(tx, marks)):
            person.ids[kind].add(str(record_id))
    return complete_person(tx, person) if person.handles or person.list_records() else None


def _find_by_hash(tx: Tx, person: Person, hashes: set[str]) -> None:
    with tx.cursor("handles") as cursor:
        cursor.itersize = 10_000
        for handle, lead_id, owner in cursor.execute(_HANDLES):
            if digest(handle) in hashes:
                person.handles.add(handle)
                if any(digest(handle, header_key(w)) in hashes for w in (owner or "").split()):
                    person.ids["leads"].add(str(lead_id))
    for (key,) in tx.execute(f"select id from ({NAMED}) as named where kind = 'profiles'"):
        if digest(key) in hashes:
            person.ids["profiles"].add(key)
    for (text,) in tx.execute(f"select text from ({PUBLIC}) as said"):
        person.handles.update(h for h in find_handles(text or "") if digest(h) in hashes)


def _find_by_place(tx: Tx, houses: ForgottenHouses) -> Iterator[tuple[str, object]]:
    for row in tx.execute(f"select {', '.join(_LEAD_FACTS)} from leads"):
        values = {name: fact for name, fact in zip(_LEAD_FACTS, row, strict=True) if fact}
        if houses.find(values, {}):
            yield "leads", values["lead_id"]
    for deed_id, *deed in tx.execute("select deed_id, address, zip, buyer from zip_buyers"):
        if houses.is_their_address(*deed):
            yield "deeds", deed_id
    for filing in filing_store.load(tx, "owner_name is not null"):
        if filings.is_theirs(houses, filing):
            yield "filings", filing.filing_id
    counties = value(tx, "select array(select distinct county from roll_loads)")
    yield from (("owners", each) for each in filings.find_owners(tx, houses, counties))
