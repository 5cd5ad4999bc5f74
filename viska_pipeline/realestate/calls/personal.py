"""What calls, outcomes and bookings hold about people."""

from viska_pipeline.core.database.db import Tx
from viska_pipeline.core.incoming import inbox
from viska_pipeline.realestate.personal import CONTACT, LEAD, Delete, Empty, Given, PersonalData

_CALLS = f"stage_id in (select stage_id from stage where {CONTACT})"
_TRANSCRIPTS = f"transcript_id in (select transcript_id from call_transcripts where {_CALLS})"
_THEIRS = f"{LEAD} or phone = any(%(handles)s)"
QUOTES_THEM = f"""exists (
    select from call_findings where {_TRANSCRIPTS} and length(quote) >= 12
        and strpos(lower(text), lower(quote)) > 0
)"""


def _delete_findings(tx: Tx, given: Given) -> dict[str, int]:
    """Their receipts are those of their readings."""
    query = f"""with gone as (delete from call_findings where {_TRANSCRIPTS} returning *)
        select inbox_id from gone join call_readings using (transcript_id, lens)"""
    sources = [each for (each,) in tx.execute(query, given)]
    inbox.recount(tx, sources, "findings", "forgotten")
    return {"call_findings": len(sources)}


DATA = PersonalData(
    said=(
        f"""select {CONTACT}, false, unnest(array[quote, note]) from call_findings
        join call_transcripts using (transcript_id) join stage using (stage_id)""",
    ),
    arrivals=(
        f"select inbox_id from call_alerts where {_CALLS}",
        f"select inbox_id from call_transcripts where {_CALLS}",
        f"select inbox_id from call_readings where {_TRANSCRIPTS}",
    ),
    messages=(f"select outbox_id from coach_primers where {QUOTES_THEM}",),
    erase=(
        Empty("coach_primers", "text = %(mark)s", QUOTES_THEM),
        Empty("call_transcripts", "transcript = %(mark)s || transcript_id", _CALLS),
        Empty(
            "call_outcomes",
            "phone = null, note = null, amount_cents = null, withdrawn_reason = null",
            _THEIRS,
        ),
        Empty("bookings", "phone = null, title = %(mark)s, request_key = null", _THEIRS),
        Delete("offer_terms", LEAD),
        _delete_findings,
    ),
)
