"""The SQL of `cutover_rows` and `cutover_marks`, and what the marks bring about."""

from collections.abc import Collection, Iterable
from datetime import datetime

from viska_pipeline.core.database.db import Tx, copy
from viska_pipeline.core.monitoring.gates import Ledger
from viska_pipeline.realestate.contacts import bulk, people, sequences, wrong_numbers
from viska_pipeline.realestate.cutover.exports import KIND
from viska_pipeline.realestate.cutover.rows import Fact, Mark
from viska_pipeline.realestate.leads import routing
from viska_pipeline.realestate.leads.store import find_holders, load_suppressions

SOURCE = "the old system"
LEDGER = Ledger(
    (KIND,), ("added", "known", "unmarked", "unreadable"), "select inbox_id from cutover_rows"
)


def add_marks(tx: Tx, marks: Collection[Mark], inbox_id: int) -> set[Mark]:
    """Gives those that are new."""
    if not marks:
        return set()
    added = tx.execute(
        """insert into cutover_marks
        select *, %s from unnest(%s::text[], %s::text[], %s::text[], %s::text[])
        on conflict do nothing returning mark, contact, street_key, zip""",
        [inbox_id, *map(list, zip(*marks, strict=True))],
    )
    return {Mark(*row) for row in added}


def add_rows(tx: Tx, received: Iterable[tuple[int, str, int, str, str | None]]) -> None:
    copy(tx, "copy cutover_rows from stdin", received)


def count_outcomes(tx: Tx, inbox_id: int) -> dict[str, int]:
    query = "select outcome, count(*) from cutover_rows where inbox_id = %s group by 1"
    return dict(tx.execute(query, [inbox_id]).fetchall())


def find_leads(tx: Tx, lines: Collection[int]) -> list[int]:
    """The leads that these lines of the sheet last imported went to."""
    query = """select distinct lead_id from lead_rows
        where import_id = (select max(import_id) from lead_imports)
        and line in (select unnest(%s::int[]))"""
    return [lead_id for (lead_id,) in tx.execute(query, [list(lines)])]


def mark_imported(tx: Tx, lead_ids: list[int], inbox_id: int) -> None:
    """Their houses, and their owners' phones and emails."""
    tx.execute(
        """insert into cutover_marks select 'imported', contact, street_key, zip, %s from (
            select lead_id, null as contact, street_key, zip from leads where street_key is not null
            union all select lead_id, phone, null, null from lead_phones where relation = 'owner'
            union all select lead_id, email, null, null from lead_emails where relation = 'owner'
        ) as known where lead_id in (select unnest(%s::bigint[])) on conflict do nothing""",
        [inbox_id, lead_ids],
    )


def _list_marked(tx: Tx, mark: Fact) -> list[str]:
    query = "select contact from cutover_marks where mark = %s"
    return [contact for (contact,) in tx.execute(query, [mark])]


def _list_barred(tx: Tx, marks: Collection[Mark]) -> set[str]:
    own = [str(each.contact) for each in marks if each.mark == "opt_out"]
    strangers = {str(each.contact) for each in marks if each.mark == "stranger_opt_out"}
    return people.list_own_handles(tx, own) | strangers


def apply_marks(tx: Tx, stated: Collection[Mark], now: datetime) -> int:
    """Bring every mark to bear on every lead and contact, so that no file has to come first.

    An opt-out that the operator has lifted comes back only if this file has `stated` it, since
    the person may have asked again. Gives how many of those phones and emails there are.
    """
    poisoned = _list_marked(tx, "wrong_number")
    routing.suppress(tx, poisoned, "wrong_number", SOURCE, now)
    routing.suppress(tx, poisoned, "dnc", SOURCE, now)
    query = "select mark, contact from cutover_marks where mark in ('opt_out', 'stranger_opt_out')"
    barred = _list_barred(tx, [Mark(*row) for row in tx.execute(query)])
    returning: set[str] = set()
    if lifted := bulk.list_lifted(tx):
        restated = lifted & _list_barred(tx, stated)
        barred -= lifted - restated
        standing = load_suppressions(tx, list(restated))
        returning = {handle for handle in restated if "opt_out" not in standing[handle]}
    texted = _list_marked(tx, "texted")
    bulk.add_contacts(tx, texted, now)
    sequences.end_sequences(tx, texted, now)
    bulk.bar_in_crm_too(tx, barred, SOURCE, now)
    wrong_numbers.open_trips(tx, find_holders(tx, poisoned), SOURCE, now)
    return len(returning)
