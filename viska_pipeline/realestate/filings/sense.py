"""Tests an address that was read from a page against the other filings, and against the leads.

What is learnt lives on the filings themselves, so it goes when they are read again or forgotten.
"""

import re
from collections import defaultdict
from collections.abc import Sequence

from viska_pipeline.core.database.db import Tx
from viska_pipeline.realestate.filings import fields, names, store
from viska_pipeline.realestate.filings.legal import compare_legals
from viska_pipeline.realestate.filings.records import PLACE_OF_SALE, Filing
from viska_pipeline.realestate.geo.names import place_key
from viska_pipeline.realestate.leads.addresses import Address, parse_address

_FIELD = "stated_address"
_OFFICE = re.compile(rf"{PLACE_OF_SALE}|lender|mortgagee|servicer|trustee|attorney|office")
# A street line that more leads share than this is compared with only so many.
_MOST_LEADS = 200


def _find_building(address: str | None) -> str | None:
    key = parse_address(address).key if address else None
    return key and key.partition("#")[0].strip()


def note_buildings(filing: Filing) -> None:
    """For a document that has just been read."""
    filing.stated_key = _find_building(filing.stated_address)
    offices = (c.value for c in filing.evidence.get(_FIELD, ()) if _OFFICE.search(c.role))
    buildings = {key for key in map(_find_building, offices) if key}
    filing.office_keys = sorted(key for key in buildings if key != filing.stated_key)


def list_offices(tx: Tx, keys: Sequence[str]) -> set[str]:
    query = """select key from unnest(%s::text[]) as key
        where exists (select from lis_pendens where office_keys @> array[key])"""
    return {key for (key,) in tx.execute(query, [list(keys)], prepare=False)}


def withdraw_addresses(tx: Tx, in_hand: Sequence[Filing]) -> list[Filing]:
    """Put in doubt each address that cannot be believed. Gives its filings, stored ones too."""
    offices = {key for filing in in_hand for key in filing.office_keys}
    keys = offices | {filing.stated_key for filing in in_hand if filing.stated_key}
    if not keys:
        return []
    offices |= list_offices(tx, sorted(keys - offices))
    stored = store.load(tx, "stated_key = any(%s)", [list(keys)])
    by_building = defaultdict(list)
    for filing in ({f.filing_id: f for f in (*stored, *in_hand)}).values():
        if filing.stated_key and filing.is_signal:
            by_building[filing.stated_key].append(filing)
    fresh, doubted = set(in_hand), {}
    for key, neighbours in by_building.items():
        for filing in neighbours:
            if not filing.stated_address or _FIELD in filing.corrections:
                continue
            if key in offices:
                doubted[filing] = "is a place of sale or an office in another filing"
            elif why := _find_rival(filing, neighbours) or (
                filing in fresh and _find_other_lot(tx, filing)
            ):
                doubted[filing] = why
    for filing, why in doubted.items():
        filing.doubts[_FIELD] = f"the address that was read {why}"
        fields.overrule(filing, _FIELD, None)
    return list(doubted)


def _parse_as_read(filing: Filing) -> Address:
    return parse_address(filing.as_read.get(_FIELD) or filing.stated_address or "")


def _may_be_here(address: Address, city: str | None, zip_code: str | None) -> bool:
    if address.zip and zip_code:
        return address.zip == zip_code
    return not (address.city and city) or place_key(address.city) == place_key(city)


def _find_rival(filing: Filing, neighbours: Sequence[Filing]) -> str | None:
    address = _parse_as_read(filing)
    for other in neighbours:
        theirs = _parse_as_read(other)
        if theirs.key != address.key or not _may_be_here(address, theirs.city, theirs.zip):
            continue
        lots = compare_legals(filing.legal_description, other.legal_description)
        if lots == "different":
            return f"is also on filing {other.filing_id}, which is about another lot"
        # An heir's probate and a lender's notice may well name two owners of one house.
        if lots != "same" and filing.doc_type == other.doc_type and _are_strangers(filing, other):
            return f"is also on filing {other.filing_id}, which names another owner"
    return None


def _are_strangers(one: Filing, other: Filing) -> bool:
    owners = [names.read_owner(f.owner_name, f.read_by) for f in (one, other) if f.owner_name]
    return len(owners) == 2 and not names.is_kin(*owners)


def _find_other_lot(tx: Tx, filing: Filing) -> str | None:
    address = _parse_as_read(filing)
    query = f"""select lead_id, city, zip, legal_description from leads
        where street_key = %s and legal_description is not null limit {_MOST_LEADS}"""
    for lead_id, city, zip_code, legal in tx.execute(query, [address.key]):
        lots = compare_legals(filing.legal_description, legal)
        if lots == "different" and _may_be_here(address, city, zip_code):
            return f"is that of lead {lead_id}, which is another lot"
    return None
