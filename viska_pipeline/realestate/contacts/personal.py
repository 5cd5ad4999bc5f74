"""What is held about contacts, apart from the bars on reaching them."""

from viska_pipeline.realestate.personal import CONTACT, LEAD, Delete, Empty, PersonalData

DATA = PersonalData(
    named={
        "contacts": "select contact_id::text, first_name || ' ' || last_name, false from contacts"
    },
    arrivals=(
        """select id from inbox
        where meta ->> 'contact_id' = any(%(contacts)s::text[])
        or meta ->> 'revoked' = any(%(contacts)s::text[])""",
    ),
    messages=(
        """select id from outbox
        where subject in (select 'contact:' || unnest(%(contacts)s::text[]))""",
    ),
    erase=(
        Empty(
            "wrong_numbers", "new_phone = null, resolved_at = coalesce(resolved_at, %(now)s)", LEAD
        ),
        Delete("wrong_numbers", "phone = any(%(handles)s)", "trips"),
        Delete("dnc_scrubs", "covers = any(%(handles)s)"),
        Delete("opt_ins", CONTACT),
        Delete("consents", "phone = any(%(handles)s)"),
        Delete("outbound_sequences", f"{CONTACT} or phone = any(%(handles)s)"),
        Empty(
            "contacts",
            """crm_id = null, phone = null, email = null, first_name = null, last_name = null,
            taken_over_reason = null""",
            CONTACT,
        ),
    ),
)
