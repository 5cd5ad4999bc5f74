"""Changes what a misread filing's rows say of their lead, and tidies the lead that it leaves."""

from datetime import datetime

from viska_pipeline.core.database.db import Tx, value
from viska_pipeline.realestate.filings import names, sense, store
from viska_pipeline.realestate.filings.records import Filing
from viska_pipeline.realestate.leads import folding, marks, recalling, reworking
from viska_pipeline.realestate.leads import store as lead_store
from viska_pipeline.realestate.leads.identity import describe
from viska_pipeline.realestate.leads.merging import ADDRESS, OWNER
from viska_pipeline.realestate.leads.owners import Owner
from viska_pipeline.realestate.leads.records import Lead, LeadRecord, Move, Values
from viska_pipeline.realestate.leads.routing import redecide

FILING_ID = "substring(notes from '^filing ([0-9]+)(?:;|$)')::bigint"
"""Of a row of `lead_rows`."""
_OTHER_SOURCES = f"""select exists (select from lead_rows join lead_imports using (import_id)
    where lead_id = %s and source <> 'appraisal roll' and {FILING_ID} is null)"""
_WORD = (*OWNER, "owner_deceased", "legal_description", "auction_date", "parcel_id", "parcel_key")
# 0.1.0 kept only a list's cells, and nothing of a trace, which echoes the name that it was given.
_VOUCHED = f"""
    select bool_or(strpos(lower(cells::text), %(surname)s) > 0 or (is_made and phone is not null))
        and not (bool_or(is_made) and %(is_renamed)s)
    from (select *, outcome <> 'merged' and {FILING_ID} is not null as is_made from lead_rows) as r
    join leads using (lead_id) where lead_id = %(lead)s and said is null"""


def read_owner(filing: Filing) -> Owner | None:
    owner = names.read_owner(filing.owner_name, filing.read_by) if filing.owner_name else None
    return owner._replace(kind="estate") if owner and filing.doc_type == "probate" else owner


def take_back(tx: Tx, old: Filing, is_renamed: bool, now: datetime) -> bool:
    """Leave the filing's rows saying only where their lead is. True if the lead has a street.

    `is_renamed` says that the filing stays at its address, with another owner.
    """
    assert old.lead_id
    lead, owner = lead_store.load_leads(tx, [old.lead_id])[old.lead_id].values, read_owner(old)
    surname = owner and (owner.last_name or owner.name).lower()
    given = {"lead": old.lead_id, "surname": surname, "is_renamed": is_renamed}
    kept = OWNER if value(tx, _VOUCHED, given) else ()
    _recall(tx, lead)
    has_street = "street_key" in lead
    _reword(tx, old, dict.fromkeys((*_WORD, *["source_key"] * has_street)), now, kept)
    tx.execute("update roll_matches set load_id = 0 where lead_id = %s", [old.lead_id])
    return has_street


def give_back(tx: Tx, filing: Filing, now: datetime) -> None:
    """A filing that stays on its lead keeps its turn, so no later row's owner outranks its own."""
    _reword(tx, filing, _describe(filing), now)


def _describe(filing: Filing) -> Values:
    said = describe(LeadRecord(owner=read_owner(filing)))
    said["legal_description"] = filing.legal_description
    return {name: said[name] for name in _WORD if said.get(name)}


def _reword(
    tx: Tx, filing: Filing, word: Values, now: datetime, kept: tuple[str, ...] = ()
) -> None:
    assert filing.lead_id
    # It has none there if that lead has since been joined to another.
    if places := _find_rows(tx, filing.lead_id, filing):
        reworking.reword(tx, filing.lead_id, places, word, now, kept)


def _find_rows(tx: Tx, lead_id: int, filing: Filing) -> set[str]:
    query = f"select ctid::text from lead_rows where lead_id = %s and {FILING_ID} = %s"
    return {place for (place,) in tx.execute(query, [lead_id, filing.filing_id])}


def _recall(tx: Tx, lead: Values) -> None:
    """Note what the lead's filings said, which 0.1.0 did not keep."""
    unrecorded = (
        f"filing_id in (select {FILING_ID} from lead_rows where lead_id = %s and said is null)"
    )
    for filing in store.load(tx, unrecorded, [lead["lead_id"]]):
        said = _describe(filing) | {"auction_date": filing.auction_date}
        own = [*ADDRESS, "lead_id"]
        # These are the filing's own, although the lead may spell or split them another way.
        if lead.get("owner_name", "") in (filing.owner_name, said.get("owner_name")):
            own += OWNER
        if lead.get("parcel_id") == filing.parcel_id:
            own += ("parcel_id", "parcel_key")
        if lead.get("source_key", "").startswith(f"filing:{filing.filing_id}:"):
            own.append("source_key")
        said |= {name: lead.get(name) for name in own}
        draft = Lead({name: v for name, v in said.items() if v} | {"lists": ()}, [], [])
        recalling.note(tx, dict.fromkeys(_find_rows(tx, lead["lead_id"], filing), draft))


def tidy(tx: Tx, lead_id: int, cause: str, now: datetime) -> str:
    """For a lead that a filing's word was taken from. Says what became of it."""
    lead = lead_store.load_leads(tx, [lead_id]).get(lead_id)
    if not lead:
        return "joined to the lead of the same property"
    if filings := store.load(tx, "lead_id = %s", [lead_id]):
        if signals := [filing for filing in filings if filing.is_signal]:
            marks.set_doubt(tx, lead_id, signals[-1].reason, signals[-1].county)
        fate = "kept for its other filings"
    elif not (
        lead.contacts
        or value(tx, _OTHER_SOURCES, [lead_id])
        or folding.find_worked_on(tx, [lead_id])
    ):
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


def _hold_if_an_office(tx: Tx, lead_id: int, street_key: str | None) -> None:
    """Nobody should be offered money for the courthouse. A promised call is still made."""
    is_free = """select hold_state is null and not exists (
        select from call_plans where lead_id = leads.lead_id and plan = 'call_back'
    ) from leads where lead_id = %s"""
    if street_key and sense.list_offices(tx, [street_key]) and value(tx, is_free, [lead_id]):
        reason = "its address is a place of sale or an office, not the property"
        marks.hold(tx, [lead_id], "discovery", reason)
