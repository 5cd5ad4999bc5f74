"""Reads a delinquent tax roll: one filing per parcel, however many years it owes."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import date, datetime
from functools import lru_cache

from viska_pipeline.core.parsing.cells import BadCell, read_date
from viska_pipeline.core.parsing.tables import Row, Table, label_cells
from viska_pipeline.realestate.filings.matching import write_address
from viska_pipeline.realestate.filings.records import Filing, Party, Received
from viska_pipeline.realestate.filings.sources.registry import TAX, Hint, Registry
from viska_pipeline.realestate.leads.identity import describe
from viska_pipeline.realestate.leads.layouts import Plan
from viska_pipeline.realestate.leads.reading import RecordReader
from viska_pipeline.realestate.leads.records import Facts

NOT_LATE = "bills that are not yet late"
UNREADABLE = "amounts, years or other cells that cannot be read"
_TAX_FIELDS = ("tax_due_cents", "tax_due_for_year", "tax_delinquent_since")


def is_tax_roll(plan: Plan) -> bool:
    return plan.has_address and any(name in plan.fields for name in _TAX_FIELDS)


def find_last_late_year(today: date) -> int:
    """A year's bill becomes delinquent on 1 February of the next."""
    return today.year - (1 if today.month > 1 else 2)


def drop_current_bills(table: Table, plan: Plan, today: date, left_out: Counter[str]) -> Table:
    """A bill's own due date outranks its year. A row with neither is taken for late."""
    due_at = table.find_column("Due Date", "Date Due")
    late_at = table.find_column("Delinquent Date", "Delinquency Date", "Delinquent On")
    day_at = due_at if late_at is None else late_at
    day_first = day_at is not None and table.day_first(day_at)
    # Beside a total of several years, a tax year is only the roll's own.
    by_year = plan.fields.get("tax_delinquent_since") or plan.fields.get("tax_year")
    if not plan.fields.get("tax_delinquent_since") and "tax_due_for_year" not in plan.fields:
        by_year = None

    @lru_cache(4096)
    def is_late(day: str, year: str) -> bool:
        with suppress(BadCell):
            if day and (on := read_date(day, day_first=day_first)):
                return on < today if late_at is None else on <= today
        first = re.match(r"(19|20)\d\d(?!\d)", year.replace(",", ""))
        return not first or int(first[0]) <= find_last_late_year(today)

    def keep(row: Row) -> bool:
        day = "" if day_at is None else row.cells[day_at]
        if row.fault or is_late(day, row.cells[by_year[0]] if by_year else ""):
            return True
        left_out[NOT_LATE] += 1
        return False

    return replace(table, rows=filter(keep, table.rows))


def read_tax_roll(
    table: Table, plan: Plan, registry: Registry, hint: Hint, now: datetime, left_out: Counter[str]
) -> Iterator[Received]:
    """Take every row before using any: a later year adds to an earlier row's amount."""
    parcels: dict[str, tuple[Filing, Facts]] = {}
    for record in RecordReader(table, plan, "tax roll", "", now):
        cells = label_cells(table.headers, record.cells or ())
        county = registry.find_county(record.county) if record.county else hint.county
        filing = Filing("tax roll", county=county, doc_type=TAX, parcel_id=record.parcel_id)
        if record.fault:
            yield Received(filing.set_aside("error", f"line {record.line}: {record.fault}"), cells)
            continue
        if record.notes:
            left_out[UNREADABLE] += len(record.notes)
        record.county = county
        known = describe(record)
        filing.county = county or known.get("county")
        filing.legal_description = record.facts.get("legal_description")
        if "street_key" in known:
            filing.stated_address = write_address(
                known["address"], known.get("city"), known.get("zip")
            )
        if record.owner:
            filing.owner_name = record.owner.name
            filing.parties = [Party(record.owner.name, "owner")]
        facts = record.facts
        if parcel := known.get("parcel_key") or known.get("street_key"):
            filing.identity = f"tax:{parcel}"
            filing, facts = parcels.setdefault(filing.identity, (filing, facts))
        if years := record.facts.get("tax_due_by_year"):
            facts["tax_due_by_year"] = facts.get("tax_due_by_year", {}) | years
            facts["tax_due_cents"] = sum(facts["tax_due_by_year"].values())
        filing.amount_cents = facts.get("tax_due_cents")
        yield Received(filing, cells, facts)
