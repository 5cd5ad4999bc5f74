"""A person's word on a filing. The caller owns the transaction."""

from collections.abc import Mapping
from datetime import datetime

from viska_pipeline.core.database.db import Tx
from viska_pipeline.core.faults import Refused
from viska_pipeline.core.incoming import inbox
from viska_pipeline.realestate.filings import fields, store
from viska_pipeline.realestate.filings.matching import Geocoded
from viska_pipeline.realestate.filings.recording import Recorder, Types
from viska_pipeline.realestate.filings.records import CONFIDENTIAL, FORGOTTEN, Filing
from viska_pipeline.realestate.filings.revising import CORRECTED
from viska_pipeline.realestate.leads.records import Source

_LOCATING = {"stated_address", "legal_description", "county"}


def require(tx: Tx, filing_id: int) -> Filing:
    found = store.load(tx, "filing_id = %s", [filing_id])
    if not found or found[0].identity.startswith(FORGOTTEN):
        raise Refused(f"there is no filing {filing_id}")
    return found[0]


def correct(
    tx: Tx,
    filing_id: int,
    typed: Mapping[str, str],
    types: Types,
    now: datetime,
    geocoded: Geocoded | None = None,
) -> Filing:
    """Take these fields' text. A blank says that the document gives none, which settles a doubt."""
    recorder = Recorder(tx, types, Source(CORRECTED), now, geocoded)
    filing = require(tx, filing_id)
    if filing.reason == CONFIDENTIAL:
        raise Refused(f"filing {filing_id} stays set aside: {CONFIDENTIAL}")
    said = {}
    for name, text in typed.items():
        stored, is_doubted = fields.write(filing, name), name in filing.open_questions
        if is_doubted or text.split() != (stored or "").split():
            read = fields.read_typed(name, text, types)
            if is_doubted or read != stored:
                said[name] = read
    if not said:
        return filing
    fields.correct(filing, said)
    if filing.resolved_by == "lead" and not _LOCATING.isdisjoint(said):
        filing.resolved_by = None
    if "stated_address" in said or (filing.resolved_by == "operator" and _LOCATING & said.keys()):
        filing.resolved_by = None
    if filing.status == "error":
        filing.status, filing.reason = "needs_address", ""
        # Trying its file again would only record the same fault beside the correction.
        inbox.dismiss(tx, [filing.document_id] if filing.document_id else [])
    recorder.settle([filing], revised=[filing], cause=CORRECTED)
    recorder.finish()
    return require(tx, filing_id)
