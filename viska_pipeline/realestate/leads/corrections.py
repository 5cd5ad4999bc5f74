"""The operator's corrections to leads in discovery and error. The caller owns the transaction."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import PurePath

from viska_pipeline.core.database.db import Tx, rows
from viska_pipeline.core.faults import Refused
from viska_pipeline.core.parsing.tables import SAMPLE_ROWS, Row, Table, write_cell
from viska_pipeline.realestate.leads import store
from viska_pipeline.realestate.leads.forgotten import REASON
from viska_pipeline.realestate.leads.identity import describe, is_verified
from viska_pipeline.realestate.leads.intake import add_records
from viska_pipeline.realestate.leads.layouts import Catalogue
from viska_pipeline.realestate.leads.reading import RecordReader, name_list
from viska_pipeline.realestate.leads.records import LeadRecord, Placed, Source, Values
from viska_pipeline.realestate.leads.routing import redecide

CAUSE = "the operator's correction"


def _require_waiting(tx: Tx, lead_id: int) -> Values:
    store.take_turn(tx)
    lead = store.load_leads(tx, [lead_id]).get(lead_id)
    if not lead or lead.values["state"] not in ("discovery", "error"):
        raise Refused(f"lead {lead_id} is no longer in discovery or error")
    return lead.values


def give_address(
    tx: Tx, lead_id: int, address: str, city: str, zip_code: str, now: datetime
) -> Placed:
    """Give a lead an address that can be verified, or refuse and change nothing."""
    if is_verified(_require_waiting(tx, lead_id)):
        raise Refused(f"lead {lead_id} has a verified address, which never changes")
    record = LeadRecord(address, city=city or None, zip=zip_code or None, lead_id=lead_id)
    if doubt := describe(record).get("doubt"):
        raise Refused(doubt)
    with tx.transaction():
        (placed,) = add_records(tx, [record], Source(CAUSE), now)
        if placed.reason == REASON:
            raise Refused(f"the owner of that house was {REASON}; set this lead aside")
        if not is_verified(store.load_leads(tx, [placed.lead_id])[placed.lead_id].values):
            raise Refused("that address fits more than one lead; add its ZIP or unit")
    return placed


def fix_row(
    tx: Tx, lead_id: int, cells: Sequence[str], catalogue: Catalogue, now: datetime
) -> Placed:
    """Read an error row again with corrected cells. The row as it came stays on record."""
    _require_waiting(tx, lead_id)
    query = """
        select import_id, source, sheet, headers, line from lead_rows
        join lead_imports using (import_id) join leads using (lead_id)
        where lead_id = %s and outcome = 'error' and state = 'error' and cells is not null"""
    if not (found := rows(tx, query, [lead_id])):
        raise Refused(f"lead {lead_id} is not a broken row")
    origin = found[0]
    headers, cells = origin["headers"], list(map(write_cell, cells))
    if any(cells[len(headers) :]):
        raise Refused("the row still has more cells than the header")
    row = Row(origin["line"], (cells + [""] * len(headers))[: len(headers)])
    table = Table(headers, iter([row]), [row, *_list_neighbours(tx, origin["import_id"], row)])
    plan, listed_on = catalogue.plan(table, now.date()), name_list(PurePath(origin["source"]).stem)
    record = RecordReader(table, plan, origin["source"], listed_on, now).read(row)
    if fault := describe(record).get("fault"):
        raise Refused(f"the row is still broken: {fault}")
    record.lead_id = lead_id
    source = Source(f"{CAUSE} of {origin['source']}", sheet=origin["sheet"], headers=headers)
    return add_records(tx, [record], source, now)[0]


def _list_neighbours(tx: Tx, import_id: int, row: Row) -> list[Row]:
    """One row cannot show how its file writes dates, decimals and names."""
    query = """
        select line, cells from lead_rows
        where import_id = %s and json_array_length(cells) = %s limit %s"""
    return [Row(*each) for each in tx.execute(query, [import_id, len(row.cells), SAMPLE_ROWS])]


def set_aside(tx: Tx, lead_id: int, now: datetime) -> None:
    """Disqualify a lead that is not worth correcting. Its rows are kept."""
    reason = f"set aside by the operator: {_require_waiting(tx, lead_id)['reason']}"
    tx.execute(
        "update leads set hold_state = 'disqualified', hold_reason = %s, fault = null"
        " where lead_id = %s",
        [reason, lead_id],
    )
    redecide(tx, [lead_id], CAUSE, now)
