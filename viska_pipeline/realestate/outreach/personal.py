"""What conversations hold about people."""

from viska_pipeline.realestate.personal import CONTACT, LEAD, Delete, Empty, PersonalData

DATA = PersonalData(
    said=(
        f"select {CONTACT}, author = 'viska', body from messages where author <> 'crm'",
        f"select {CONTACT}, false, summary from stage",
    ),
    arrivals=(
        f"select inbox_id from messages where {CONTACT}",
        f"select inbox_id from stage where {CONTACT}",
    ),
    messages=(
        f"""select id from outbox
        where key in (select 'reply:' || message_id from messages where {CONTACT})""",
        f"select outbox_id from crm_imports where {LEAD} or {CONTACT}",
    ),
    erase=(
        Delete("doubts", CONTACT),
        Empty(
            "messages",
            """subject = '', body = %(mark)s, sent_from = null, thread_id = null, reason = null,
            intent = null, motivation = null,
            handling = case when author = 'contact' then coalesce(handling, 'superseded') end""",
            CONTACT,
        ),
        Empty("stage", "summary = null", CONTACT),
    ),
)
