"""Find a lead by what a person would type, and tell how it came to be where it is."""

import re
from collections.abc import Iterator
from datetime import datetime

from viska_pipeline.core.clock import stamp
from viska_pipeline.core.database.db import Tx, rows
from viska_pipeline.core.parsing.tables import label_cells
from viska_pipeline.realestate.leads import store
from viska_pipeline.realestate.leads.addresses import parse_address
from viska_pipeline.realestate.leads.contacts import Phone, read_emails, read_phone
from viska_pipeline.realestate.leads.records import Lead

MAX_FOUND = 20
_CELLS_SHOWN = 400


def find_leads(tx: Tx, query: str) -> list[int]:
    """The leads with this id, address (any spelling; a block gives its units), phone or email."""
    if (number := re.fullmatch(r"(?:lead )?#?([0-9]{1,9})", query, re.I)) is not None:
        lead_id = store.follow_aliases(tx, [int(number[1])]).get(int(number[1]), int(number[1]))
        return _ids(tx, "lead_id = %s", lead_id)
    contacts = read_emails(query)
    if not any(map(str.isalpha, query)) and (phone := read_phone(query)):
        contacts = [phone]
    if contacts:
        return sorted(store.find_holders(tx, contacts))[:MAX_FOUND]
    address = parse_address(query)
    key, zip_code = address.key, address.zip
    if key is None:
        return _ids(tx, "street_key is null and address = %s", address.line)
    here = "(zip = coalesce(%s, zip) or zip is null)"
    exact = _ids(tx, f"street_key = %s and {here}", key, zip_code)
    # "!" follows the space in ASCII, so the range holds every longer spelling and every unit.
    longer = f"street_key > %s and street_key < %s and {here}"
    return exact or _ids(tx, longer, f"{key} ", f"{key}!", zip_code)


def _ids(tx: Tx, condition: str, *params: object) -> list[int]:
    # Sorted here, because `order by lead_id` would tempt the planner to walk the whole table.
    query = f"select lead_id from leads where {condition} limit {MAX_FOUND}"
    return sorted(lead_id for (lead_id,) in store.fetch(tx, query, *params))


def tell(tx: Tx, lead_id: int) -> tuple[str, list[str]]:
    """A title, and one line for each row received, each decision and each contact."""
    lead = store.load_leads(tx, [lead_id], locking=False)[lead_id]
    get = lead.values.get
    place = ", ".join(filter(None, (get("address"), get("city"), get("zip")))) or "no address"
    owner = f" ({get('owner_name')})" if get("owner_name") else ""
    noted = "select written_at, 'Note: ' || body from lead_notes where lead_id = %s"
    past = [*_tell_rows(tx, lead_id), *_tell_moves(tx, lead_id), *tx.execute(noted, [lead_id])]
    past.sort(key=lambda step: step[0])
    steps = [f"{stamp(when)}  {text}" for when, text in past]
    if lists := get("lists"):
        steps.append(f"Lists: {', '.join(lists)}")
    steps += [*_tell_contacts(lead), f"Now in {get('state')}: {get('reason')}"]
    return f"Lead {lead_id}: {place}{owner}", steps


def _tell_rows(tx: Tx, lead_id: int) -> Iterator[tuple[datetime, str]]:
    query = """
        select * from lead_rows join lead_imports using (import_id)
        where lead_id = %s order by import_id, line"""
    for row in rows(tx, query, [lead_id]):
        where = (
            row["source"],
            row["sheet"] and f"sheet {row['sheet']}",
            row["line"] and f"row {row['line']}",
            row["layout"] and f"read as {row['layout']}",
            row["undone_at"] and "since undone",
        )
        text = f"{', '.join(filter(None, where))} -> {row['outcome']}: {row['reason']}"
        if row["notes"]:
            text += f" (note: {row['notes']})"
        if row["cells"]:
            cells = label_cells(row["headers"], row["cells"]).items()
            said = "; ".join(f"{header}={cell}" for header, cell in cells)
            text += f" [{said[:_CELLS_SHOWN]}{'…' * (len(said) > _CELLS_SHOWN)}]"
        yield row["created_at"], text


def _tell_moves(tx: Tx, lead_id: int) -> Iterator[tuple[datetime, str]]:
    for move in rows(tx, "select * from lead_moves where lead_id = %s order by move_id", [lead_id]):
        text = "{from_state} -> {to_state}: {reason} (cause: {cause})".format(**move)
        yield move["decided_at"], text


def _tell_contacts(lead: Lead) -> Iterator[str]:
    for contact in lead.contacts:
        about: list[str | None] = [contact.relation, contact.person, contact.status]
        if isinstance(contact, Phone):
            # Only the list's own mark: a number that it leaves unmarked may have been scrubbed.
            screening = {None: None, True: "DNC", False: "not on DNC"}[contact.dnc]
            consent = contact.consent_source and f"consent from {contact.consent_source}"
            about += [contact.line_type, screening, consent]
        verdict = f"not usable: {contact.unusable}" if contact.unusable else "usable"
        yield f"{contact.contact} ({', '.join(filter(None, about))}): {verdict}"
