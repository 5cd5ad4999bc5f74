"""The SQL that loads and writes leads, a batch at a time."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import fields
from datetime import datetime
from itertools import compress, repeat
from operator import attrgetter, is_not
from typing import Any

import orjson
from psycopg import sql

from viska_pipeline.core.database.db import Tx, lock
from viska_pipeline.realestate.leads.contacts import Email, Phone
from viska_pipeline.realestate.leads.identity import MAX_ALIKE, Clues
from viska_pipeline.realestate.leads.records import Facts, Lead, Move, Source
from viska_pipeline.realestate.leads.settings import Criteria

LEAD_COLUMNS = (
    *("lead_id", "state", "reason", "address", "unit", "city", "state_code", "zip", "county"),
    *("parcel_id", "owner_name", "owner_kind", "owner_first_name", "owner_last_name"),
    *("co_owner_name", "phone", "email", "lists", "hold_state", "hold_reason", "doubt", "fault"),
    *("street_key", "parcel_key", "source_key", "inbox_id", "created_at", "updated_at"),
    *("pinned", "orphaned"),
    *Facts.__annotations__,
)
_PHONE_COLUMNS = tuple(field.name for field in fields(Phone))
_EMAIL_COLUMNS = tuple(field.name for field in fields(Email))
_phone_cells, _email_cells = attrgetter(*_PHONE_COLUMNS), attrgetter(*_EMAIL_COLUMNS)

ContactRow = tuple[str, int, int, tuple[Any, ...]]
"""A contact's table, lead, position and cells."""

# Whether the contact that is filled in is on a registry's list.
ON_REGISTRY = (
    "exists (select from dnc_registry where exchange = left({0}, -4) and is_listed(listed, {0}))"
)


def fetch(tx: Tx, query: str | sql.Composed, *params: object) -> list[tuple[Any, ...]]:
    # Never prepared: a plan made while `leads` was small would scan it once it has grown.
    return tx.execute(query, params or None, prepare=False).fetchall()


def joined(items: Iterable[str]) -> str:
    """For `string_to_table(%s, chr(31))`, which costs far less than adapting a long list."""
    return "\x1f".join(items)


def _names(columns: Iterable[str], prefix: str = "") -> str:
    """Only this module's own column names come here, never a file's."""
    return ", ".join(prefix + name for name in columns)


def take_turn(tx: Tx) -> None:
    """Wait for any other import to commit, so that two cannot both create one property."""
    lock(tx, "leads")


def take_first_id(tx: Tx) -> int:
    return int(fetch(tx, "select nextval(pg_get_serial_sequence('leads', 'lead_id'))")[0][0])


def mark_ids_used(tx: Tx, next_id: int) -> None:
    tx.execute("select setval(pg_get_serial_sequence('leads', 'lead_id'), %s, false)", [next_id])


# `offset 0` keeps each lookup an index probe, whatever the statistics say in mid-import.
_DOORS = """rows from (
    string_to_table(%(zips)s, chr(31)),
    string_to_table(%(keys)s, chr(31)),
    string_to_table(%(shortened)s, chr(31))
) as door (zip, key, short)"""
_CANDIDATES = f"""
    select l.lead_id from {_DOORS}, lateral (
        select lead_id from leads where street_key = any(array[key, short] collate "C")
        and zip = door.zip collate "C" offset 0
    ) as l where door.zip <> ''
    union all
    select l.lead_id from string_to_table(%(anywhere)s, chr(31)) as key, lateral (
        select lead_id from leads where street_key = key collate "C" offset 0
    ) as l
    union all
    select l.lead_id from (select distinct string_to_table(%(keys)s, chr(31)) as key), lateral (
        select lead_id from leads where street_key = key collate "C" and zip is null offset 0
    ) as l where exists (select from leads where zip is null and street_key is not null
                         order by street_key limit 1 offset 0)
    union all
    select l.lead_id from string_to_table(%(parcels)s, chr(31)) as key, lateral (
        select lead_id from leads where parcel_key = key collate "C" limit {MAX_ALIKE}
    ) as l
    union all
    select l.lead_id from string_to_table(%(sources)s, chr(31)) as key, lateral (
        select lead_id from leads where source_key = key collate "C" offset 0
    ) as l
"""


def find_candidates(tx: Tx, clues: Clues) -> set[int]:
    """The ids of stored leads that share a street line, a parcel or a source key."""
    names = ("zips", "keys", "shortened", "anywhere", "parcels", "sources")
    params = {name: joined(getattr(clues, name)) for name in names}
    return {lead_id for (lead_id,) in tx.execute(_CANDIDATES, params, prepare=False)}


def follow_aliases(tx: Tx, lead_ids: Collection[int]) -> dict[int, int]:
    query = "select old_lead_id, lead_id from lead_aliases where old_lead_id = any(%s)"
    return dict(fetch(tx, query, list(lead_ids))) if lead_ids else {}


def _fetch_by_lead(
    tx: Tx, table: str, columns: Iterable[str], lead_ids: str, tail: str
) -> list[tuple[Any, ...]]:
    query = f"""
        select t.* from string_to_table(%s, chr(31)) as id, lateral (
            select {_names(columns)} from {table} where lead_id = id::bigint {tail}
        ) as t"""
    return fetch(tx, query, lead_ids)


def load_leads(tx: Tx, lead_ids: Collection[int], locking: bool = True) -> dict[int, Lead]:
    """These leads with their contacts, by default locked until the transaction ends."""
    if not lead_ids:
        return {}
    ids = joined(map(str, sorted(lead_ids)))
    hold = "for no key update" if locking else ""
    leads = {}
    for row in _fetch_by_lead(tx, "leads", LEAD_COLUMNS, ids, hold):
        values = dict(compress(zip(LEAD_COLUMNS, row, strict=True), map(is_not, row, repeat(None))))
        values["lists"] = tuple(values["lists"])
        leads[row[0]] = Lead(values, [], [])
    tail = f"order by position {hold}"
    for row in _fetch_by_lead(tx, "lead_phones", ("lead_id", *_PHONE_COLUMNS), ids, tail):
        leads[row[0]].phones.append(Phone(*row[1:]))
    for row in _fetch_by_lead(tx, "lead_emails", ("lead_id", *_EMAIL_COLUMNS), ids, tail):
        leads[row[0]].emails.append(Email(*row[1:]))
    return leads


def load_suppressions(tx: Tx, contacts: Iterable[str]) -> defaultdict[str, set[str]]:
    """The kinds of suppression on each contact, and `consented`, which outweighs `dnc`."""
    query = """
        select s.* from string_to_table(%(contacts)s, chr(31)) as wanted, lateral (
            select contact, kind from suppressions where contact = wanted collate "C" offset 0
        ) as s where exists (select from suppressions)
        union all
        select wanted, 'dnc' from string_to_table(%(contacts)s, chr(31)) as wanted, lateral (
            select from dnc_registry
            where exchange = left(wanted, -4) collate "C" and is_listed(listed, wanted) offset 0
        ) as r where exists (select from dnc_registry)
        union all
        select wanted, 'consented' from string_to_table(%(contacts)s, chr(31)) as wanted, lateral (
            select from consents where phone = wanted collate "C" limit 1
        ) as c where exists (select from consents)"""
    kinds: defaultdict[str, set[str]] = defaultdict(set)
    for contact, kind in tx.execute(query, {"contacts": joined(contacts)}, prepare=False):
        kinds[contact].add(kind)
    return kinds


# The operator can take back a bar with this source, so it never stands in for anyone else's.
BY_OUTCOME = "the outcome of a call"


def add_suppressions(
    tx: Tx, entries: Collection[tuple[str, str]], source: str, now: datetime
) -> int:
    """Each entry is a contact and a kind. Returns how many were new."""
    query = f"""
        insert into suppressions (contact, kind, source, created_at)
        select e ->> 0, e ->> 1, %s, %s from json_array_elements(%s::json) as e
        where not exists (
            select from suppressions
            where contact = (e ->> 0) collate "C" and kind = e ->> 1
            and source <> '{BY_OUTCOME}' offset 0
        ) on conflict do nothing"""
    params = [source, now, _json(sorted(entries))]
    return tx.execute(query, params, prepare=False).rowcount if entries else 0


def find_holders(tx: Tx, contacts: Iterable[str]) -> list[int]:
    """The leads that have any of these phones or email addresses."""
    query = """
        select distinct l.lead_id from string_to_table(%s, chr(31)) as wanted, lateral (
            select lead_id from lead_phones where phone = wanted collate "C"
            union all select lead_id from lead_emails where email = wanted collate "C" offset 0
        ) as l"""
    return [lead_id for (lead_id,) in fetch(tx, query, joined(contacts))]


def lock_free_leads(tx: Tx, lead_ids: list[int]) -> list[int]:
    """Lock those that no other transaction holds, and give their ids."""
    query = "select lead_id from leads where lead_id = any(%s) for no key update skip locked"
    return [lead_id for (lead_id,) in fetch(tx, query, lead_ids)]


def find_opted_out_since(tx: Tx, moment: datetime) -> list[int]:
    query = "select contact from suppressions where kind = 'opt_out' and created_at > %s"
    contacts = [contact for (contact,) in fetch(tx, query, moment)]
    return find_holders(tx, contacts) if contacts else []


# The leads whose contacts do not yet show a suppression that is on them.
OUTDATED = f"""
    select p.lead_id from lead_phones as p join suppressions as s on s.contact = p.phone
    where case s.kind when 'dnc' then p.dnc is not true else p.unusable is null end
        and s.kind <> 'held'
    union
    select lead_id from lead_phones where dnc is not true and {ON_REGISTRY.format("phone")}
    union
    select e.lead_id from lead_emails as e join suppressions as s on s.contact = e.email
    where e.unusable is null and s.kind not in ('dnc', 'held')"""


def find_outdated(tx: Tx) -> list[int]:
    return [lead_id for (lead_id,) in fetch(tx, OUTDATED)]


def load_criteria(tx: Tx) -> Criteria | None:
    rows = fetch(tx, "select criteria from lead_criteria")
    return Criteria.model_validate(rows[0][0]) if rows and rows[0][0] else None


def save_criteria(tx: Tx, criteria: Criteria) -> None:
    tx.execute(
        "insert into lead_criteria (criteria) values (%s) "
        "on conflict (only_row) do update set criteria = excluded.criteria",
        [criteria.model_dump_json(exclude_defaults=True)],
    )


def list_lead_ids(tx: Tx) -> list[int]:
    return [lead_id for (lead_id,) in fetch(tx, "select lead_id from leads")]


def _json(value: object) -> str:
    return orjson.dumps(value).decode()


def list_contact_rows(lead: Lead) -> list[ContactRow]:
    lead_id = lead.values["lead_id"]
    held = [("lead_phones", lead_id, *each) for each in enumerate(map(_phone_cells, lead.phones))]
    if lead.emails:
        held += [("lead_emails", lead_id, *e) for e in enumerate(map(_email_cells, lead.emails))]
    return held


def update_leads(tx: Tx, leads: Sequence[Lead], changed: Collection[str], now: datetime) -> None:
    """Write the `changed` columns of stored leads."""
    if not leads:
        return
    columns = [name for name in LEAD_COLUMNS if name in changed and name != "updated_at"]
    query = f"""
        update leads as l set ({_names(columns)}, updated_at) = ({_names(columns, "s.")}, %s)
        from json_populate_recordset(null::leads, %s::json) as s where l.lead_id = s.lead_id"""
    rows = [{name: lead.values.get(name) for name in ("lead_id", *columns)} for lead in leads]
    tx.execute(query, [now, _json(rows)], prepare=False)


def update_contacts(tx: Tx, contacts: Sequence[ContactRow]) -> None:
    for table, columns in (("lead_phones", _PHONE_COLUMNS), ("lead_emails", _EMAIL_COLUMNS)):
        rows = [
            dict(zip(columns, cells, strict=True), lead_id=lead_id, position=position)
            for own_table, lead_id, position, cells in contacts
            if own_table == table
        ]
        query = f"""
            insert into {table} (lead_id, position, {_names(columns)})
            select lead_id, position, {_names(columns)}
            from json_populate_recordset(null::{table}, %s::json)
            on conflict (lead_id, {columns[0]})
            do update set (position, {_names(columns)})
                = (excluded.position, {_names(columns, "excluded.")})"""
        if rows:
            tx.execute(query, [_json(rows)])


def drop_contacts(tx: Tx, contacts: Sequence[ContactRow]) -> None:
    for table, column in (("lead_phones", "phone"), ("lead_emails", "email")):
        query = f"""delete from {table} as t using json_array_elements(%s::json) as e
            where t.lead_id = (e ->> 0)::bigint and t.{column} = (e ->> 1) collate "C" """
        if gone := [(lead_id, cells[0]) for own, lead_id, _, cells in contacts if own == table]:
            tx.execute(query, [_json(gone)], prepare=False)


def add_moves(tx: Tx, moves: Sequence[Move], cause: str, now: datetime) -> None:
    if moves:
        tx.execute(
            "insert into lead_moves (lead_id, from_state, to_state, reason, cause, decided_at) "
            "select (m ->> 0)::bigint, m ->> 1, m ->> 2, m ->> 3, %s, %s "
            "from jsonb_array_elements(%s::jsonb) as m",
            [cause, now, _json(list(map(tuple, moves)))],
        )


def amend_outcomes(tx: Tx, moves: Sequence[Move]) -> None:
    """A later row of the same import changed the door that these leads' first rows leave by."""
    if moves:
        tx.execute(
            "update lead_rows as r set outcome = m.to_state, reason = m.reason "
            "from json_populate_recordset(null::lead_moves, %s::json) as m "
            "where r.lead_id = m.lead_id and r.outcome <> 'merged'",
            [_json([move._asdict() for move in moves])],
            prepare=False,
        )


def open_import(tx: Tx, source: Source, now: datetime) -> int:
    query = """
        insert into lead_imports (source, inbox_id, sheet, layout, headers, created_at)
        values (%s, %s, %s, %s, %s, %s) returning import_id"""
    return int(fetch(tx, query, *source[:4], _json(list(source.headers)), now)[0][0])


def close_import(tx: Tx, import_id: int, rows_in: int) -> None:
    tx.execute("update lead_imports set rows_in = %s where import_id = %s", [rows_in, import_id])


def count_outcomes(tx: Tx, import_ids: Sequence[int]) -> dict[str, int]:
    query = "select outcome, count(*) from lead_rows where import_id between %s and %s group by 1"
    return dict(fetch(tx, query, min(import_ids), max(import_ids))) if import_ids else {}
