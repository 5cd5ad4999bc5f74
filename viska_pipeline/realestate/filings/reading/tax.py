"""Reads a delinquent tax roll: one filing per parcel, however many years it owes."""

from collections.abc import Iterator
from datetime import datetime

from viska_pipeline.core.parsing.tables import Table, label_cells
from viska_pipeline.realestate.filings.matching import write_address
from viska_pipeline.realestate.filings.records import Filing, Party, Received
from viska_pipeline.realestate.filings.sources.registry import TAX, Hint, Registry
from viska_pipeline.realestate.leads.identity import describe
from viska_pipeline.realestate.leads.layouts import Plan
from viska_pipeline.realestate.leads.reading import RecordReader
from viska_pipeline.realestate.leads.records import Facts

_TAX_FIELDS = ("tax_due_cents", "tax_due_for_year", "tax_delinquent_since")


def is_tax_roll(plan: Plan) -> bool:
    return plan.has_address and any(name in plan.fields for name in _TAX_FIELDS)


def read_tax_roll(
    table: Table, plan: Plan, registry: Registry, hint: Hint, now: datetime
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
