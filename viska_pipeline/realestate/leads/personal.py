"""What the lead tables hold about people."""

from viska_pipeline.realestate.leads.store import LEAD_COLUMNS
from viska_pipeline.realestate.personal import LEAD, Delete, Empty, PersonalData

_KEPT = {"lead_id", "state", "reason", "lists", "hold_state", "hold_reason", "inbox_id"}
_EMPTIED = ", ".join(
    f"{name} = null" for name in LEAD_COLUMNS if name not in {*_KEPT, "created_at", "updated_at"}
)

DATA = PersonalData(
    named={
        "leads": """select lead_id::text, owner_name,
            starts_with(lower(owner_name), lower(owner_last_name)) from leads"""
    },
    erase=(
        Delete("lead_phones", f"{LEAD} or phone = any(%(handles)s)"),
        Delete("lead_emails", f"{LEAD} or email = any(%(handles)s)"),
        Empty(
            "lead_rows",
            "cells = null, said = null, contested = null, notes = null, reason = %(reason)s",
            LEAD,
        ),
        Delete("lead_repairs", LEAD),
        Delete("lead_notes", LEAD),
        Empty("lead_aliases", "displaced = null", f"{LEAD} and displaced is not null"),
        Empty("lead_imports", "source = %(mark)s", "inbox_id = any(%(scans)s::bigint[])"),
        Empty("lead_moves", "reason = %(reason)s, cause = %(mark)s", LEAD),
        Empty(
            "leads",
            f"""{_EMPTIED}, lists = '{{}}', state = 'disqualified', reason = %(reason)s,
            hold_state = 'disqualified', hold_reason = %(reason)s, updated_at = %(now)s""",
            LEAD,
        ),
    ),
    last=True,
)
