"""Takes a misread filing's word back from its lead, and tidies the lead that it leaves."""

from collections.abc import Sequence
from datetime import datetime

from viska_pipeline.core.database.db import Tx, value
from viska_pipeline.realestate.filings import names, sense, store
from viska_pipeline.realestate.filings.records import Filing
from viska_pipeline.realestate.leads import amending, folding
from viska_pipeline.realestate.leads import store as lead_store
from viska_pipeline.realestate.leads.identity import describe
from viska_pipeline.realestate.leads.owners import Owner
from viska_pipeline.realestate.leads.records import LeadRecord, Move
from viska_pipeline.realestate.leads.routing import redecide

_OTHER_SOURCES = """select from lead_rows join lead_imports using (import_id)
    where lead_id = %(lead)s and source <> 'appraisal roll'
        and coalesce(notes, '') !~ '^filing [0-9]+(;|$)'"""


def read_owner(filing: Filing) -> Owner | None:
    owner = names.read_owner(filing.owner_name, filing.read_by) if filing.owner_name else None
    return owner._replace(kind="estate") if owner and filing.doc_type == "probate" else owner


def take_back(tx: Tx, old: Filing, is_renamed: bool) -> bool:
    """Empty what its lead has only on this filing's word. True if the lead has a street.

    `is_renamed` says that the filing stays at its address, with another owner.
    """
    owner = read_owner(old)
    given = {
        "lead": old.lead_id,
        "names": [owner.name, old.owner_name] if owner else [],
        "surname": owner and (owner.last_name or owner.name).lower(),
    }
    made_by_a_filing = """select true from lead_rows
        where lead_id = %(lead)s and outcome <> 'merged' and notes ~ '^filing [0-9]+$'"""
    vouched = f"exists ({_OTHER_SOURCES} and strpos(lower(cells::text), %(surname)s) > 0)"
    if value(tx, made_by_a_filing, given):
        # A trace only echoes the name that it was given, and its numbers are that person's.
        vouched = "false" if is_renamed else f"(phone is not null or {vouched})"
    only_its_word = f"""select lead_id from leads
        where lead_id = %(lead)s and owner_name = any(%(names)s::text[]) and not {vouched}"""
    if lead_id := value(tx, only_its_word, given):
        amending.clear_owner(tx, lead_id, death_too=old.doc_type == "probate")
    tx.execute("update roll_matches set load_id = 0 where lead_id = %(lead)s", given)
    said = old.legal_description, old.auction_date, old.parcel_id, f"filing:{old.filing_id}:"
    return amending.clear_facts(tx, old.lead_id, *said)


def tidy(tx: Tx, lead_id: int, cause: str, now: datetime) -> str:
    """For a lead that a filing's word was taken from. Says what became of it."""
    lead = lead_store.load_leads(tx, [lead_id]).get(lead_id)
    if not lead:
        return "joined to the lead of the same property"
    if filings := store.load(tx, "lead_id = %s", [lead_id]):
        _restate(tx, lead_id, [filing for filing in filings if filing.is_signal])
        fate = "kept for its other filings"
    elif not (lead.contacts or _is_worked_on(tx, lead_id)):
        folding.remove(tx, [lead_id])
        return "removed, as only the mistake had made it"
    else:
        _hold_if_an_office(tx, lead_id, lead.values.get("street_key"))
        fate = "kept, with its calls, notes and other sources"
    redecide(tx, [lead_id], cause, now)
    return fate


def note_departure(tx: Tx, lead_id: int, filing: Filing, cause: str, now: datetime) -> None:
    """So that the old lead's story says where its filing went."""
    if state := value(tx, "select state from leads where lead_id = %s", [lead_id]):
        about = f"about lead {filing.lead_id}" if filing.lead_id else "not about this property"
        move = Move(lead_id, state, state, f"filing {filing.filing_id} proved to be {about}")
        lead_store.add_moves(tx, [move], cause, now)


def _restate(tx: Tx, lead_id: int, filings: Sequence[Filing]) -> None:
    """The filings that remain fill the gaps."""
    if owner := next(filter(None, map(read_owner, filings)), None):
        amending.fill_owner(tx, lead_id, describe(LeadRecord(owner=owner)))
    if filings:
        legal = next(filter(None, (f.legal_description for f in reversed(filings))), None)
        amending.fill_place(tx, lead_id, legal, filings[-1].reason, filings[-1].county)


def _is_worked_on(tx: Tx, lead_id: int) -> bool:
    has_others = value(tx, f"select exists ({_OTHER_SOURCES})", {"lead": lead_id})
    return has_others or bool(folding.find_worked_on(tx, [lead_id]))


def _hold_if_an_office(tx: Tx, lead_id: int, street_key: str | None) -> None:
    """Nobody should be offered money for the courthouse. A promised call is still made."""
    is_free = """select hold_state is null and not exists (
        select from call_plans where lead_id = leads.lead_id and plan = 'call_back'
    ) from leads where lead_id = %s"""
    if street_key and sense.list_offices(tx, [street_key]) and value(tx, is_free, [lead_id]):
        reason = "its address is a place of sale or an office, not the property"
        amending.hold(tx, [lead_id], "discovery", reason)
