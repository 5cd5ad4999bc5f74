"""What one row said, kept apart from the lead that results, in `lead_rows.said`."""

from collections.abc import Collection, Sequence
from datetime import date, datetime
from hashlib import blake2b
from itertools import starmap
from operator import attrgetter
from typing import NamedTuple

import orjson

from viska_pipeline.core.database.db import Tx
from viska_pipeline.realestate.leads import store
from viska_pipeline.realestate.leads.contacts import Email, Phone
from viska_pipeline.realestate.leads.records import Facts, Lead, LeadRecord, Values

# Contacts are stored by position, so a new field goes last.
_phone_cells = attrgetter(
    *("phone", "line_type", "person", "relation", "status", "dnc", "litigator", "scrub_date"),
    *("consent_source", "consent_at"),
)
_email_cells = attrgetter("email", "person", "relation", "status")
_DATES = [name for name, kind in Facts.__annotations__.items() if kind is date]
_FILING = "filing "


class How(NamedTuple):
    """How a statement bears on its lead."""

    about: int | None = None
    """The lead that it names."""
    leans: bool = False
    """A trace or a repair, which cannot keep a lead alive alone."""
    repaired: bool = False
    """A person has already put this row's address right."""
    edits: Sequence[str] = ()
    joined: bool = False
    """That repair joined it to another's lead, so it only fills gaps."""


PLAIN = How()


def is_filing(record: LeadRecord) -> bool:
    return bool(record.notes) and record.notes[0].startswith(_FILING)


def find_how(record: LeadRecord) -> How:
    if not record.lead_id:
        return PLAIN
    return How(record.lead_id, not is_filing(record), edits=record.edits)


def write(draft: Lead, how: How) -> str:
    """`draft` has the `lead_id` that it was given on arrival, by which others may name it."""
    phones = [*map(_phone_cells, draft.phones)] if draft.phones else ()
    emails = [*map(_email_cells, draft.emails)] if draft.emails else ()
    return orjson.dumps((draft.values, phones, emails, None if how is PLAIN else [*how])).decode()


def read(said: str) -> tuple[Lead, How]:
    values, phones, emails, how = orjson.loads(said)
    values["lists"] = tuple(values["lists"])
    for name in _DATES:
        if name in values:
            values[name] = date.fromisoformat(values[name])
    draft = Lead(values, [*starmap(Phone, phones)], [*starmap(Email, emails)])
    for phone in draft.phones:
        if phone.scrub_date:
            phone.scrub_date = date.fromisoformat(str(phone.scrub_date))
        if phone.consent_at:
            phone.consent_at = datetime.fromisoformat(str(phone.consent_at))
    return draft, How(*how) if how else PLAIN


def read_how(said: str) -> How:
    """Quicker than `read`, as most statements are plain."""
    return PLAIN if said.endswith("null]") else read(said)[1]


def read_values(said: str) -> Values:
    """Quicker than `read`, as dates stay text."""
    values: Values = orjson.loads(said)[0]
    return values


class Said(NamedTuple):
    """A row of `lead_rows`. Its `place` is good until it is changed, or the transaction ends."""

    import_id: int
    line: int
    place: str
    lead_id: int
    said: str | None
    inbox_id: int | None
    is_undone: bool
    is_filing: bool
    has_cells: bool

    @property
    def is_joined(self) -> bool:
        return bool(self.said and read_how(self.said).joined)

    @property
    def stands_alone(self) -> bool:
        """Whether it is reason enough for there to be a lead."""
        if self.said is None:
            return self.has_cells or self.is_filing
        return not read_how(self.said).leans


def load(tx: Tx, lead_ids: Collection[int]) -> list[Said]:
    """These leads' rows, in the order in which they came."""
    query = f"""
        select import_id, line, place::text, lead_id, said, inbox_id, undone_at is not null,
            coalesce(notes ~ '^{_FILING}[0-9]+(;|$)', false), has_cells
        from string_to_table(%s, chr(31)) as id, lateral (
            select import_id, line, ctid as place, lead_id, said, notes,
                cells is not null as has_cells
            from lead_rows where lead_id = id::bigint offset 0
        ) as r join lead_imports using (import_id) order by import_id, line, r.place"""
    return list(map(Said._make, store.fetch(tx, query, store.joined(map(str, lead_ids)))))


def make_row_key(values: Values, cells: Sequence[str] | None) -> str:
    """The same for a row when its list comes again. A broken row has only its cells to go by."""
    get = values.get
    if "fault" in values:
        text = "\x1f".join(cells or ()).rstrip("\x1f")
    else:
        text = f"{get('address')}|{get('zip') or get('city')}|{get('owner_name')}"
        text += f"|{get('parcel_id')}|{get('legal_description')}"
    return blake2b(text.encode(errors="replace"), digest_size=16).hexdigest()


def has_repairs(tx: Tx) -> bool:
    return bool(store.fetch(tx, "select from lead_repairs limit 1"))


def find_repaired(tx: Tx, row_keys: Sequence[str]) -> dict[str, How]:
    query = """select row_key, lead_id, joined from string_to_table(%s, chr(31)) as key
        join lead_repairs on row_key = key collate "C" """
    found = store.fetch(tx, query, store.joined(row_keys))
    return {key: How(lead_id, repaired=True, joined=joined) for key, lead_id, joined in found}


def remember_repair(tx: Tx, lead: Lead, rows: Sequence[Said] | None = None) -> list[str]:
    """These rows, or else all the lead's, will go to it when they come again.

    Gives the keys of all that go to it, as some may be of rows that were undone or split off.
    """
    lead_id = lead.values["lead_id"]
    places = [row.place for row in rows or load(tx, [lead_id])]
    query = "select said, cells from lead_rows where ctid = any(%s::tid[]) and cells is not null"
    keys = {
        make_row_key(read_values(said) if said else lead.values, cells)
        for said, cells in store.fetch(tx, query, places)
    }
    tx.execute(
        """insert into lead_repairs select unnest(%s::text[]), %s
        on conflict (row_key) do update set lead_id = excluded.lead_id,
            joined = lead_repairs.joined and lead_repairs.lead_id = excluded.lead_id""",
        [sorted(keys), lead_id],
    )
    query = "select row_key from lead_repairs where lead_id = %s"
    return [key for (key,) in store.fetch(tx, query, lead_id)]


def remember_join(tx: Tx, row_keys: list[str]) -> None:
    tx.execute("update lead_repairs set joined = true where row_key = any(%s)", [row_keys])


def end_joins(tx: Tx, lead_ids: Collection[int]) -> None:
    """A lead that is left with joined rows alone takes their word in full when they come again."""
    joins = """select lead_id, array_agg(row_key) from string_to_table(%s, chr(31)) as id
        join lead_repairs on lead_id = id::bigint where joined group by lead_id"""
    for lead_id, keys in store.fetch(tx, joins, store.joined(map(str, lead_ids))):
        places = [row.place for row in load(tx, [lead_id]) if row.stands_alone]
        query = "select said, cells from lead_rows where ctid = any(%s::tid[])"
        rows = store.fetch(tx, query, places)
        if all(said and make_row_key(read_values(said), cells) in keys for said, cells in rows):
            tx.execute("update lead_repairs set joined = false where lead_id = %s", [lead_id])
