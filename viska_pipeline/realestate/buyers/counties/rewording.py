"""The operator's own wording of a draft."""

from viska_pipeline.core.database.db import Tx
from viska_pipeline.core.faults import Refused

MAX_CHARACTERS = 2000


def reword_draft(tx: Tx, draft_id: int, message: str) -> None:
    message = message.replace("\r\n", "\n").strip()
    if not 0 < len(message) <= MAX_CHARACTERS:
        raise Refused(f"the message must have 1 to {MAX_CHARACTERS:,} characters")
    query = "UPDATE outreach SET message = %s WHERE draft_id = %s AND status = 'draft'"
    if not tx.execute(query, [message, draft_id]).rowcount:
        raise Refused(f"draft {draft_id} is no longer a draft")
