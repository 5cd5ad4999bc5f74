"""A person's word on a filing. The caller owns the transaction."""

from collections.abc import Mapping
from datetime import datetime

from viska_pipeline.core.database.db import Tx
from viska_pipeline.core.digests import digest
from viska_pipeline.core.faults import NotFound, Refused
from viska_pipeline.core.incoming import inbox
from viska_pipeline.realestate.filings import fields, records, store
from viska_pipeline.realestate.filings.matching import Resolution, write_address
from viska_pipeline.realestate.filings.recording import Recorder, Types
from viska_pipeline.realestate.filings.records import BY_A_PERSON, LABELS, Filing
from viska_pipeline.realestate.filings.revising import CORRECTED
from viska_pipeline.realestate.leads.identity import is_verified
from viska_pipeline.realestate.leads.records import Source, Values

BY_HAND = Source(CORRECTED)
_LOCATING = {"stated_address", "legal_description", "county"}


def require(tx: Tx, filing_id: int) -> Filing:
    found = store.load(tx, "filing_id = %s", [filing_id])
    if not found or found[0].identity.startswith(records.FORGOTTEN):
        raise NotFound(f"there is no filing {filing_id}")
    return found[0]


def correct(recorder: Recorder, filing_id: int, typed: Mapping[str, str]) -> Filing:
    """Take these fields' text. A blank says that the document gives none, which settles a doubt."""
    filing = require(tx := recorder.tx, filing_id)
    if filing.reason == records.CONFIDENTIAL:
        raise Refused(f"filing {filing_id} stays set aside: {records.CONFIDENTIAL}")
    said = {}
    for name, text in typed.items():
        stored, is_doubted = fields.write(filing, name), name in filing.open_questions
        if is_doubted or text.split() != (stored or "").split():
            read = fields.read_typed(name, text, recorder.types)
            if is_doubted or read != stored:
                said[name] = read
    if not said:
        return filing
    fields.correct(filing, said)
    if "stated_address" in said or (filing.resolved_by in BY_A_PERSON and _LOCATING & said.keys()):
        filing.resolved_by = None
    if filing.status == "error":
        filing.status, filing.reason = "needs_address", ""
        # Trying its file again would only record the same fault beside the correction.
        inbox.dismiss(tx, [filing.document_id] if filing.document_id else [])
    recorder.settle([filing], {}, CORRECTED)
    recorder.finish()
    return require(tx, filing_id)


def add_property(recorder: Recorder, filing_id: int, typed: Mapping[str, str]) -> Filing:
    """Another property of one document becomes a filing of its own, which no arrival counts."""
    first = require(tx := recorder.tx, filing_id)
    said = {name: fields.read_typed(name, typed.get(name, ""), recorder.types) for name in LABELS}
    place = said["stated_address"] or said["legal_description"]
    if first.reason == records.CONFIDENTIAL or not (
        first.document_id and said["doc_type"] and place
    ):
        raise Refused("another property of a document needs its type, and an address or a lot")
    identity = digest(first.identity, place.upper())
    is_first = place in (first.stated_address, first.legal_description)
    if is_first or store.load(tx, "identity = %s", [identity]):
        raise Refused("that property has its filing already; type the next one's details")
    shared = ("cause_number", "filed_date", "filename", "document_id", "pages")
    other = Filing(first.read_by, **{name: getattr(first, name) for name in shared})
    # A release that cites the document ends this too.
    other.identity, other.refers_to = identity, [*first.refers_to, first.identity]
    (other.filing_id,) = store.take_ids(tx, 1)
    fields.correct(other, said)
    recorder.settle([other], {})
    recorder.finish()
    return require(tx, other.filing_id)


def move(tx: Tx, filing_id: int, lead: Values, types: Types, now: datetime) -> None:
    """Take a person's word that it is about this lead, as if they had typed that address."""
    if not is_verified(lead):
        raise Refused("a filing goes to a lead by its address; save this lead's address first")
    address = write_address(lead["address"], lead.get("city"), lead.get("zip"))
    recorder = Recorder(tx, types, BY_HAND, now, None)
    if correct(recorder, filing_id, {"stated_address": address}).lead_id != lead["lead_id"]:
        raise Refused(f"filing {filing_id} did not follow that address; correct it on its own page")


def choose_candidate(tx: Tx, filing_id: int, number: int, now: datetime) -> Filing:
    """Take the operator's word that a filing is about this candidate, counted from 1."""
    recorder = Recorder(tx, {}, Source("the operator's choice"), now, None)
    filing = next(iter(store.load(tx, "filing_id = %s", [filing_id])), None)
    if not filing or filing.status != "needs_address" or not filing.candidates:
        raise Refused(f"filing {filing_id} is not waiting for a choice")
    if not 1 <= number <= len(filing.candidates):
        raise Refused(f"filing {filing_id} has candidates 1 to {len(filing.candidates)}")
    chosen = filing.candidates[number - 1]
    if not chosen["address"]:
        raise Refused("that parcel has no street address; type one into the lead instead")
    found = Resolution("the operator chose among its candidates", chosen["address"], "operator")
    filing.county = filing.county or chosen["county"]
    recorder.place([(filing, found)], {}, [filing])
    recorder.finish()
    return filing
