"""Works out what a person's details look like in text, and which of them others have too."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from viska_pipeline.core.database.db import Tx, rows
from viska_pipeline.realestate.buyers.deeds.rows import buyer_key
from viska_pipeline.realestate.calls.personal import QUOTES_THEM
from viska_pipeline.realestate.leads.addresses import parse_address
from viska_pipeline.realestate.privacy.finding import Person, list_cells, list_places
from viska_pipeline.realestate.privacy.holdings import SAID
from viska_pipeline.realestate.privacy.rules import Terms, choose_quotes

_SAID_BY_OTHERS = f"""
select distinct quote from unnest(%(quotes)s::text[]) as quote join ({SAID}) as others
    on not theirs and strpos(lower(text), lower(quote)) > 0"""
# The people who are named on a record that is somebody else's, and does not list the person.
_BYSTANDERS = """
select name from (
    select lead_id, co_owner_name as name from leads
    union all select lead_id, person from lead_phones
    union all select lead_id, person from lead_emails
) as named where lead_id <> all(%(near)s::bigint[]) and lower(name) like any(%(likes)s)"""
# Other people's addresses with one of the house numbers. A lead's is a house that Viska works.
_NEIGHBOURS = """
select * from (
    select unnest(array[address, mailing_address]) as line, null as zip, null as name
    from leads where lead_id <> all(%(leads)s::bigint[])
    union all select mailing_address, null, null from roll_owners
    where load_id || ' ' || link <> all(%(owners)s)
    union all select address, zip, null from roll_properties
    union all select address, zip, buyer from zip_buyers where deed_id <> all(%(deeds)s::bigint[])
) as known where split_part(line, ' ', 1) = any(%(numbers)s)"""


def describe(tx: Tx, person: Person) -> Terms:
    given = person.parameters()
    query = "select crm_id from contacts where contact_id = any(%(contacts)s::bigint[])"
    crm_ids = [each for each in list_cells(tx, query, given) if len(each) >= 8]
    links = [key for key in person.ids["profiles"] if key.startswith("https://")]
    quotes = choose_quotes(
        list_cells(tx, f"select text from ({SAID}) as s where theirs and not drafted", given)
    )
    quotes -= set(list_cells(tx, _SAID_BY_OTHERS, given | {"quotes": list(quotes)}))
    names = person.names | {buyer_key(name) for name in person.names if person.ids["deeds"]}
    addresses, shared, successors = _list_addresses(tx, person)
    query = "select lead_id, address from leads where lead_id = any(%s) and address is not null"
    listed_on = tx.execute(query, [list(person.listed_on)]).fetchall()
    return Terms(
        [*person.handles, *links, *crm_ids],
        names,
        addresses,
        shared | _list_shared_names(tx, person, names),
        quotes,
        {line for lead in listed_on for line in _list_spellings(tx, *lead)},
        successors,
    )


def list_texts(tx: Tx, person: Person) -> list[str]:
    """Whatever they wrote or were written, and the coach's primers that quote them."""
    query = f"""select text from ({SAID}) as s where theirs
        union select text from coach_primers where {QUOTES_THEM}"""
    return list_cells(tx, query, person.parameters())


def list_houses(tx: Tx, person: Person) -> Iterator[str]:
    for lead in _load_leads(tx, person):
        place = filter(None, (lead["address"], lead["city"], lead["zip"]))
        yield f"lead {lead['lead_id']}: {', '.join(place) or 'no address'}"


def _load_leads(tx: Tx, person: Person) -> list[dict[str, Any]]:
    query = "select * from leads where lead_id = any(%(leads)s::bigint[]) order by lead_id"
    return rows(tx, query, person.parameters())


def _list_shared_names(tx: Tx, person: Person, names: set[str]) -> set[str]:
    near = [*map(int, person.ids["leads"]), *person.listed_on]
    others = list_cells(tx, _BYSTANDERS, {"near": near, "likes": Terms(names=names).likes})
    others += (record.name for record in person.namesakes)
    return {name for name in names if any(map(Terms(names=[name]).is_named, others))}


def _list_spellings(tx: Tx, lead_id: int, address: str) -> set[str]:
    """The street line as the lead has it, and as each file wrote it."""
    query = """select distinct cell from lead_rows, json_array_elements_text(cells) as cell
        where lead_id = %(lead)s and length(cell) < 200
        union select stated_address from lis_pendens where lead_id = %(lead)s"""
    key, found = parse_address(address).key, {address}
    for cell in list_cells(tx, query, {"lead": lead_id}):
        if key and parse_address(cell).key == key:
            found.add(re.split(r",|(?i:\s(?:#|apt\b|unit\b))", cell)[0] if "#" not in key else cell)
    return {line for line in found if parse_address(line).key == key}


def _list_addresses(tx: Tx, person: Person) -> tuple[set[str], set[str], set[str]]:
    """Their street lines; those that prove nothing alone; and who else has a deed to a house."""
    given = person.parameters()
    query = "select instrument_number from lis_pendens where filing_id = any(%(filings)s::bigint[])"
    # These only confirm that a line with their name on it is theirs.
    weak = {line.partition(",")[0] for _, _, line, _ in list_places(tx, given)}
    weak.update(list_cells(tx, query, given))
    houses: defaultdict[tuple[str, str | None], set[str]] = defaultdict(set)
    for lead in _load_leads(tx, person):
        for line, code in (
            (lead["address"], lead["zip"]),
            (lead["mailing_address"], lead["mailing_zip"]),
        ):
            if key := line and parse_address(line).key:
                houses[key, code] |= _list_spellings(tx, lead["lead_id"], line)
            elif line and re.search(r"(?i)\bbox \d", line):
                weak.add(line)
    own = {line for lines in houses.values() for line in lines}
    shared, successors = weak - own, set()
    numbers = list({line.partition(" ")[0] for line in own})
    for line, code, name in tx.execute(_NEIGHBOURS, given | {"numbers": numbers}, prepare=False):
        theirs = f"{parse_address(line).key} "
        for (key, own_code), lines in houses.items():
            if theirs.startswith(f"{key} ") and (not code or code != own_code):
                shared |= lines
            elif theirs == f"{key} " and name:
                successors.add(name)
    return own | weak, shared, successors
