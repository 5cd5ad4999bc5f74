"""Gathers the records that are one person's, from whatever the operator knows them by."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from viska_pipeline.core.database.db import Tx, rows
from viska_pipeline.core.faults import Refused
from viska_pipeline.realestate.buyers.capture.identity import normalise_profile_url
from viska_pipeline.realestate.buyers.capture.verdicts import find_handles
from viska_pipeline.realestate.contacts.people import list_own_handles, read_handle
from viska_pipeline.realestate.filings.names import is_namesake
from viska_pipeline.realestate.leads.addresses import parse_address
from viska_pipeline.realestate.leads.owners import Owner, parse_owner
from viska_pipeline.realestate.leads.store import follow_aliases
from viska_pipeline.realestate.privacy.holdings import KINDS, NAMED, PUBLIC, TIED
from viska_pipeline.realestate.privacy.rules import Terms

_HELD = """
select handle, lead_id, person, relation, l.address, owner_first_name, owner_name,
    unusable is not distinct from 'wrong number' as wrong
from (
    select phone as handle, lead_id, person, relation, unusable from lead_phones
    where phone = any(%(handles)s)
    union all
    select email, lead_id, person, relation, unusable from lead_emails
    where email = any(%(handles)s)
) as held join leads as l using (lead_id)
"""
_OWNERS_HANDLES = """
select phone from lead_phones where lead_id = any(%(leads)s::bigint[])
    and relation = 'owner' and unusable is distinct from 'wrong number'
union select email from lead_emails where lead_id = any(%(leads)s::bigint[]) and relation = 'owner'
"""
_CONTACTS = """contacts where contact_id = any(%(contacts)s::bigint[])
    or phone = any(%(handles)s) or email = any(%(handles)s)"""
_DEEDS = "select deed_id from zip_buyers where buyer_phones || buyer_emails && %(handles)s::text[]"
_SPOKEN = f"{PUBLIC} where kind || ' ' || id = any(%(own)s) or lower(text) like any(%(needles)s)"


class Named(NamedTuple):
    kind: str
    id: str
    name: str
    surname_first: bool | None

    @property
    def owner(self) -> Owner:
        return parse_owner(self.name, self.surname_first)._replace(co_owner=None)

    def bears(self, names: Collection[str]) -> bool:
        """`LEE ANN M` is Ann Lee, and `Mary Ann Lee` is not."""
        return Terms(names=names).is_name(self.name) or any(
            is_namesake(parse_owner(name, False), self.owner) for name in names
        )


class _Speech(NamedTuple):
    """A post, or what somebody said under one."""

    kind: str
    id: str
    name: str
    profile_url: str | None
    text: str


@dataclass
class Person:
    handles: set[str] = field(default_factory=set)
    """Phones and emails. They stay suppressed."""
    names: set[str] = field(default_factory=set)
    ids: dict[str, set[str]] = field(default_factory=lambda: {kind: set() for kind in KINDS})
    """Their records, by the kinds of `NAMED`."""
    listed_on: set[int] = field(default_factory=set)
    """Other people's leads that give one of the handles."""
    namesakes: list[Named] = field(default_factory=list)
    """Records with the same name that nothing ties to them. They are kept."""

    def parameters(self) -> dict[str, Any]:
        return {"handles": list(self.handles), **{k: list(v) for k, v in self.ids.items()}}

    def list_records(self) -> list[str]:
        return [f"{kind} {each}" for kind, ids in self.ids.items() for each in ids]

    def add_name(self, name: str | None) -> None:
        if name and len(name.split()) > 1 and not Terms(names=self.names).is_name(name):
            self.names.add(" ".join(name.split()))


def find_person(
    tx: Tx, known_by: Sequence[str], names: Sequence[str], lead_ids: Sequence[int]
) -> Person:
    """Every record that bears one of `names` is theirs. Any other needs a phone, email or link."""
    person = Person(names=set(map(_read_name, names)))
    for text in known_by:
        if "/" in text and "." in text and (link := normalise_profile_url(text)):
            person.ids["profiles"].add(link)
        else:
            who = read_handle(text)
            person.handles.add(str(who.phone or who.email))
    for record in _find_named(tx, person.names):
        if record.bears(person.names):
            person.ids[record.kind].add(record.id)
    moved = follow_aliases(tx, lead_ids)
    for lead_id in (moved.get(each, each) for each in lead_ids):
        if not rows(tx, "select 1 as found from leads where lead_id = %s", [lead_id]):
            raise Refused(f"there is no lead {lead_id}")
        person.ids["leads"].add(str(lead_id))

    # A number can lead to a comment, and that to an email which a lead has.
    for follow in (_follow_handles, _follow_ties, _follow_speech) * 2 + (_follow_ties,):
        follow(tx, person)
        _add_names(tx, person)
    return _conclude(tx, person)


def complete_person(tx: Tx, person: Person) -> Person:
    """For handles and leads that were settled before: no handle leads to a further lead."""
    query = f"select contact_id from {_CONTACTS}"
    person.ids["contacts"].update(list_cells(tx, query, person.parameters()))
    person.ids["deeds"].update(list_cells(tx, _DEEDS, person.parameters()))
    _follow_ties(tx, person)
    listed = {held["lead_id"] for held in rows(tx, _HELD, person.parameters())}
    person.listed_on = listed - set(map(int, person.ids["leads"]))
    _add_names(tx, person)
    if person.names:
        _follow_speech(tx, person)
    return _conclude(tx, person)


def _conclude(tx: Tx, person: Person) -> Person:
    _follow_houses(tx, person)
    named = Terms(names=person.names)
    person.namesakes = [
        record
        for record in _find_named(tx, person.names)
        if record.id not in person.ids[record.kind] and named.is_named(record.name)
    ]
    return person


def _read_name(name: str) -> str:
    last, comma, first = name.partition(",")
    is_turned = comma and not re.fullmatch(r"(?i)\W*(?:[js]r|ii+|iv|llc|inc|l\.?p)\W*", first)
    words = (f"{first} {last}" if is_turned else name.replace(",", " ")).split()
    if len(words) < 2:
        raise Refused("a name must have at least two words")
    return " ".join(words)


def list_cells(tx: Tx, query: str, given: dict[str, Any]) -> list[str]:
    return [str(cell) for row in tx.execute(query, given, prepare=False) for cell in row if cell]


def _find_named(tx: Tx, names: Collection[str]) -> list[Named]:
    """The records that have one of the surnames."""
    query = f"select * from ({NAMED}) as named where lower(name) like any(%s)"
    near = tx.execute(query, [Terms(names=names).likes]) if names else ()
    return [Named(*row) for row in near]


def _follow_handles(tx: Tx, person: Person) -> None:
    """Add their other handles, their contacts and their leads."""
    ids = person.ids
    person.handles.update(list_cells(tx, _OWNERS_HANDLES, person.parameters()))
    # A wrong number is a stranger's: nothing else on its lead or its contact is theirs.
    query = """select contact from suppressions
        where kind = 'wrong_number' and contact = any(%(handles)s)"""
    wrong = set(list_cells(tx, query, person.parameters()))
    person.handles |= list_own_handles(tx, person.handles - wrong)
    wrong_too = set(list_cells(tx, query, person.parameters()))
    person.handles -= wrong_too - wrong
    for contact in rows(tx, f"select * from {_CONTACTS}", person.parameters()):
        ids["contacts"].add(str(contact["contact_id"]))
        if contact["phone"] not in wrong_too:
            person.handles.update(filter(None, (contact["phone"], contact["email"])))
            person.add_name(f"{contact['first_name'] or ''} {contact['last_name'] or ''}")
    ids["deeds"].update(list_cells(tx, _DEEDS, person.parameters()))
    for held in rows(tx, _HELD, person.parameters()):
        owner, holder = (held["owner_first_name"] or "").lower(), (held["person"] or "").lower()
        if not held["wrong"]:
            person.add_name(held["person"])
        is_owner = held["relation"] == "owner" and (
            not holder or owner in re.split(r"\W", holder) or not owner
        )
        if is_owner and not held["wrong"]:
            ids["leads"].add(str(held["lead_id"]))
        person.listed_on.add(held["lead_id"])
    person.listed_on -= set(map(int, ids["leads"]))


def _follow_ties(tx: Tx, person: Person) -> None:
    # Twice, as a deed leads to the operator's buyer, and that to their comments.
    for _ in range(2):
        for kind, record_id in tx.execute(TIED, person.parameters(), prepare=False):
            person.ids[kind].add(record_id)


def _add_names(tx: Tx, person: Person) -> None:
    """Each way in which their own records name them."""
    own = person.list_records()
    kinds = [kind for kind, ids in person.ids.items() if ids]
    query = f"select * from ({NAMED}) as named where kind = any(%s) and kind || ' ' || id = any(%s)"
    for record in (Named(*row) for row in tx.execute(query, [kinds, own], prepare=False) if row[2]):
        # The CRM's contact for a wrong number has the owner's name.
        if record.kind == "contacts":
            continue
        owner = record.owner
        if owner.first_name and owner.last_name:
            person.add_name(f"{owner.first_name} {owner.last_name}")
        # `Ann & Bob Lee` and `LEE ANN M` add nothing to `Ann Lee`.
        is_couple = "&" in record.name and owner.kind != "company"
        if not (is_couple or Terms(names=person.names).is_named(record.name)):
            person.add_name(record.name)


def _list_speech(tx: Tx, person: Person, handles: Collection[str]) -> list[_Speech]:
    """Their own, and whatever may hold one of these handles."""
    given = {"own": person.list_records(), "needles": Terms(handles).likes}
    return [_Speech(*row) for row in tx.execute(_SPOKEN, given, prepare=False)]


def _follow_speech(tx: Tx, person: Person) -> None:
    """Add their posts and comments, and the handles in them. Anyone may pass a number on."""
    ids, handles = person.ids, Terms(person.handles)
    givers = [s for s in _list_speech(tx, person, person.handles) if handles.is_theirs(s.text)]
    if not person.names and len({said.name.casefold() for said in givers}) > 1:
        raise Refused(
            f"{', '.join(sorted({said.name for said in givers})[:10])} each gave that phone or"
            " email; add the right one's profile link, or --name"
        )
    for said in givers:
        if not person.names or Named(said.kind, said.id, said.name, False).bears(person.names):
            ids[said.kind].add(said.id)
            ids["profiles"].update(filter(None, [normalise_profile_url(said.profile_url or "")]))
    query = f"select kind, id, profile_url from ({PUBLIC}) as said where kind <> 'profiles'"
    for kind, record_id, url in tx.execute(query):
        if normalise_profile_url(url or "") in ids["profiles"]:
            ids[kind].add(record_id)
    _add_names(tx, person)
    given = {h for said in _list_speech(tx, person, ()) for h in find_handles(said.text)}
    named = Terms(names=person.names)
    claims = _list_claims(tx, person, given)
    person.handles |= given - {handle for handle, name in claims if not named.is_named(name)}


def _list_claims(tx: Tx, person: Person, handles: set[str]) -> Iterator[tuple[str, str]]:
    """Each name that one of these handles is on record under."""
    given = {"handles": list(handles)}
    for held in rows(tx, _HELD, given):
        if name := held["person"] or held["owner_name"]:
            yield held["handle"], name
    yield from tx.execute(
        """select unnest(array[phone, email]), first_name || ' ' || last_name from contacts
        where (phone = any(%(handles)s) or email = any(%(handles)s))
            and first_name || last_name is not null""",
        given,
    ).fetchall()
    for said in _list_speech(tx, person, handles):
        if said.id not in person.ids[said.kind]:
            yield from ((handle, said.name) for handle in find_handles(said.text))


def _follow_houses(tx: Tx, person: Person) -> None:
    """Add their leads' filings, and any other record that has both their name and their house."""
    ids = person.ids
    # A name that was read in doubt is on the filing alone.
    query = """select lead_id from lis_pendens join leads using (lead_id)
        where filing_id = any(%(filings)s::bigint[]) and leads.owner_name is null"""
    ids["leads"].update(list_cells(tx, query, person.parameters()))
    query = """select filing_id, retired_by from lis_pendens
        where lead_id = any(%(leads)s::bigint[]) or filing_id = any(%(filings)s::bigint[])"""
    ids["filings"].update(list_cells(tx, query, person.parameters()))
    houses = tx.execute(
        """select address, zip from leads where lead_id = any(%(leads)s::bigint[])
        union select mailing_address, mailing_zip from leads
        where lead_id = any(%(leads)s::bigint[])""",
        person.parameters(),
    ).fetchall()
    theirs = {(parse_address(line).key or line.upper(), code) for line, code in houses if line}
    named = [record for record in _find_named(tx, person.names) if record.bears(person.names)]
    asked = {kind: [record.id for record in named if record.kind == kind] for kind in KINDS}
    for kind, record_id, line, zip_code in list_places(tx, asked):
        address = parse_address(line)
        key = address.key or line.upper()
        if any(key == k and len({zip_code or address.zip, z} - {None}) < 2 for k, z in theirs):
            ids["owners" if kind == "mail" else kind].add(record_id)


def list_places(tx: Tx, ids: dict[str, Any]) -> list[tuple[str, str, str, str | None]]:
    """The kind, id, street line and ZIP of each address on these roll rows, deeds and filings.

    A roll owner's mailing address has the kind `mail`.
    """
    query = """
        with owners as (
            select load_id || ' ' || link as id, * from roll_owners
            where cardinality(%(owners)s::text[]) > 0 and load_id || ' ' || link = any(%(owners)s)
        )
        select * from (
            select 'owners', id, address, zip from owners join roll_properties using (link)
            union select 'mail', id, mailing_address, mailing_zip from owners
            union select 'deeds', deed_id::text, address, zip from zip_buyers
            where deed_id = any(%(deeds)s::bigint[])
            union select 'filings', filing_id::text, stated_address, null from lis_pendens
            where filing_id = any(%(filings)s::bigint[])
        ) as places where address is not null"""
    return tx.execute(query, ids, prepare=False).fetchall()
