"""Move all that hangs on a lead to another, or delete it, whichever feature's table holds it."""

from collections import defaultdict
from collections.abc import Collection
from typing import Any

from psycopg import sql
from psycopg.errors import UniqueViolation

from viska_pipeline.core.database.db import Tx, jsonb, value
from viska_pipeline.core.incoming import inbox
from viska_pipeline.realestate.leads.store import fetch, joined

# These only restate what the lead is. A row of any other table is somebody's work on it.
_DERIVED = ("roll_matches", "lead_aliases")
_WITHOUT_KEYS = ("lead_rows", "lead_moves", "lead_phones", "lead_emails", "lead_scores")
# Of two rows that only one lead has room for, the higher stays.
_RANKS = {"call_plans": "array_position(array['rest', 'call_back', 'done'], plan)"}
# What receipts call these rows.
_COUNTED = {"wrong_numbers": "trips"}
_IDS = "(select string_to_table(%s, chr(31))::bigint)"
_MANY = 1000


def _list_references(tx: Tx) -> list[tuple[str, sql.SQL, sql.Identifier]]:
    """The table and column of each foreign key to `leads`."""
    query = """select c.conrelid::regclass::text, a.attname from pg_constraint as c
        join pg_attribute as a on (a.attrelid, a.attnum) = (c.conrelid, c.conkey[1])
        where c.confrelid = 'leads'::regclass"""
    return [(table, sql.SQL(table), sql.Identifier(column)) for table, column in fetch(tx, query)]


# A refusal reaches the owner's other houses through the lead on which it was made.
_REFUSED = """
    select lead_id from contacts as c, lateral (
        select lead_id from lead_phones where phone = c.phone
        union all select lead_id from lead_emails where email = c.email offset 0
    ) as held where contact_id in (
        select contact_id from opt_outs
        union all select contact_id from messages where handling = 'declined'
    ) or exists (select from suppressions where contact in (c.phone, c.email) and kind = 'held')"""


def find_worked_on(tx: Tx, lead_ids: Collection[int]) -> set[int]:
    """Those with a call, a trace, a repair, a hold, a refusal, a bar on mail or the like.

    They are all locked, so that no such work is added before the others are removed.
    """
    fetch(tx, f"select from leads where lead_id in {_IDS} for update", joined(map(str, lead_ids)))
    own = "leads where hold_state is not null or pinned is not null or do_not_mail"
    parts = [sql.SQL(f"select lead_id from {own}").format(), sql.SQL(_REFUSED).format()]
    parts += (
        sql.SQL("select {} from {}").format(column, table)
        for name, table, column in _list_references(tx)
        if name not in _DERIVED
    )
    query = sql.SQL("select lead_id from ({}) as work (lead_id) where lead_id = any(%s::bigint[])")
    found = fetch(tx, query.format(sql.SQL(" union all ").join(parts)), write_ids(lead_ids))
    return {lead_id for (lead_id,) in found}


def write_ids(lead_ids: Collection[int]) -> str:
    """An array's text, which costs far less than adapting a long list."""
    return "{" + ",".join(map(str, lead_ids)) + "}"


def delete_rows(tx: Tx, condition: str, given: str) -> None:
    """Each import goes on counting the rows that it has."""
    tx.execute(
        f"""with gone as (delete from lead_rows where {condition} returning import_id)
        update lead_imports set rows_in = rows_in - lost
        from (select import_id, count(*) as lost from gone group by 1) as each
        where each.import_id = lead_imports.import_id""",
        [given],
        prepare=False,
    )


def remove(tx: Tx, lead_ids: Collection[int]) -> None:
    """Delete leads that nobody has worked on, with their rows."""
    if not lead_ids:
        return
    ids = [joined(map(str, lead_ids))]
    delete_rows(tx, f"lead_id in {_IDS}", *ids)
    for table in (*_DERIVED, *_WITHOUT_KEYS[1:]):
        tx.execute(f"delete from {table} where lead_id in {_IDS}", ids, prepare=False)
    # Postgres would ask each of a dozen tables about each lead, which outlasts the import.
    # `find_worked_on` has asked about them all at once.
    is_bulk = len(lead_ids) > _MANY and value(tx, "show is_superuser") == "on"
    if is_bulk:
        tx.execute("set local session_replication_role = replica")
    tx.execute(f"delete from leads where lead_id in {_IDS}", ids, prepare=False)
    if is_bulk:
        tx.execute("set local session_replication_role = default")


def fold(tx: Tx, old_id: int, lead_id: int) -> None:
    """Point everything that names `old_id` at `lead_id`, and delete the old lead.

    A row for which a unique key leaves no room is kept in `lead_aliases.displaced`.
    """
    displaced: defaultdict[str, list[dict[str, Any]]] = defaultdict(list)
    for name, table, column in _list_references(tx):
        if name in _RANKS:
            lower = sql.SQL(
                "delete from {0} as t where {1} = %s and {2} < (select {2} from {0} where {1} = %s)"
                " returning to_jsonb(t)"
            ).format(table, column, sql.SQL(_RANKS[name]))
            displaced[name] += (row for (row,) in fetch(tx, lower, lead_id, old_id))
        find = sql.SQL("select ctid::text from {} where {} = %s").format(table, column)
        move = sql.SQL("update {} set {} = %s where ctid = %s::tid").format(table, column)
        take = sql.SQL("delete from {} as t where ctid = %s::tid returning to_jsonb(t)")
        for (place,) in fetch(tx, find, old_id):
            try:
                with tx.transaction():
                    tx.execute(move, [lead_id, place])
            except UniqueViolation:
                ((row,),) = fetch(tx, take.format(table), place)
                displaced[name].append(row)
                if name in _COUNTED:
                    inbox.recount(tx, [row["inbox_id"]], _COUNTED[name], "merged")
    for name in ("lead_rows", "lead_moves"):
        tx.execute(f"update {name} set lead_id = %s where lead_id = %s", [lead_id, old_id])
    for name in ("lead_phones", "lead_emails", "leads"):
        tx.execute(f"delete from {name} where lead_id = %s", [old_id])
    kept = {name: rows for name, rows in displaced.items() if rows}
    tx.execute(
        "insert into lead_aliases values (%s, %s, %s)",
        [old_id, lead_id, jsonb(kept) if kept else None],
    )
