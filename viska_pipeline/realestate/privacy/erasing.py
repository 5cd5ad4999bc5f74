"""Empties the rows that are the person's own.

A row that a receipt counts stays, with nothing in it, so every `rows_landed` check still adds up.
"""

from collections import Counter
from datetime import datetime
from typing import Any

from viska_pipeline.core.db import Tx, jsonb, value
from viska_pipeline.core.faults import Transient
from viska_pipeline.realestate.buyers.capture.store import FORGOTTEN_KEY
from viska_pipeline.realestate.contacts.bulk import bar_quietly
from viska_pipeline.realestate.filings import store as filings
from viska_pipeline.realestate.filings.records import forgotten_identity
from viska_pipeline.realestate.leads import routing
from viska_pipeline.realestate.leads.forgotten import REASON, mark_houses
from viska_pipeline.realestate.leads.store import LEAD_COLUMNS, find_holders, take_turn
from viska_pipeline.realestate.privacy.describing import OWN_PRIMERS
from viska_pipeline.realestate.privacy.finding import Person
from viska_pipeline.realestate.privacy.rules import MARK

_LEAD = "lead_id = any(%(leads)s::bigint[])"
_CONTACT = "contact_id = any(%(contacts)s::bigint[])"
_FILING = "filing_id = any(%(filings)s::bigint[])"
_PROFILE = "person_key = any(%(profiles)s)"
_CALLS = f"select stage_id from stage where {_CONTACT}"
_TRANSCRIPTS = f"select transcript_id from call_transcripts where stage_id in ({_CALLS})"
_KEPT = {"lead_id", "state", "reason", "lists", "hold_state", "hold_reason", "inbox_id"}
_EMPTIED = ", ".join(
    f"{name} = null" for name in LEAD_COLUMNS if name not in {*_KEPT, "created_at", "updated_at"}
)
_NEW_KEY = FORGOTTEN_KEY.format("person_key")
_OWNER = "cardinality(%(owners)s::text[]) > 0 and load_id || ' ' || link = any(%(owners)s)"

# The arrivals that are about nobody else. An import of history is one arrival for many people.
_OWN_ARRIVALS = f"""
select id from inbox where blob is null and (
    meta ->> 'contact_id' = any(%(contacts)s) or meta ->> 'revoked' = any(%(contacts)s)
    or id in (
        select inbox_id from messages where {_CONTACT}
        union select inbox_id from stage where {_CONTACT}
        union select inbox_id from call_alerts where stage_id in ({_CALLS})
        union select inbox_id from call_transcripts where stage_id in ({_CALLS})
        union select inbox_id from call_readings where transcript_id in ({_TRANSCRIPTS})
    )
)"""
_OWN_MESSAGES = f"""
select id from outbox where subject in (select 'contact:' || unnest(%(contacts)s::text[]))
    or key in (select 'reply:' || message_id from messages where {_CONTACT})
    or id in (select outbox_id from crm_imports where {_LEAD} or {_CONTACT})
    or id in (select outbox_id from coach_primers where primer_id in ({OWN_PRIMERS}))"""
_SCANNED = f"select inbox_id from filing_rows where is_document and {_FILING}"
OWN_SCANS = f"select blob from inbox where id in ({_SCANNED})"

# Each is a table, what it is set to or None to delete, and which of its rows.
_CHANGES: tuple[tuple[str, str | None, str], ...] = (
    ("lead_phones", None, f"{_LEAD} or phone = any(%(handles)s)"),
    ("lead_emails", None, f"{_LEAD} or email = any(%(handles)s)"),
    ("lead_rows", "cells = null, notes = null, reason = %(reason)s", _LEAD),
    ("lead_imports", "source = %(mark)s", f"inbox_id in ({_SCANNED})"),
    ("lead_moves", "reason = %(reason)s, cause = %(mark)s", _LEAD),
    ("lead_scores", None, _LEAD),
    ("roll_matches", None, _LEAD),
    ("imports_logbook", "detail = null", _LEAD),
    ("listing_checks", "detail = null", _LEAD),
    ("email_repairs", "email = %(mark)s, new_email = null", f"{_LEAD} or email = any(%(handles)s)"),
    ("wrong_numbers", "new_phone = null, resolved_at = coalesce(resolved_at, %(now)s)", _LEAD),
    ("dnc_scrubs", None, "covers = any(%(handles)s)"),
    (
        "cutover_marks",
        None,
        f"""contact = any(%(handles)s) or exists (select from leads as l where {_LEAD}
            and l.street_key = cutover_marks.street_key
            and coalesce(l.zip = cutover_marks.zip, true))""",
    ),
    (
        "leads",
        f"""{_EMPTIED}, lists = '{{}}', state = 'disqualified', reason = %(reason)s,
        hold_state = 'disqualified', hold_reason = %(reason)s, updated_at = %(now)s""",
        _LEAD,
    ),
    ("filing_rows", "cells = null", _FILING),
    ("filing_changes", None, _FILING),
    (
        "lis_pendens",
        """status = 'skipped', reason = %(reason)s, instrument_number = null, cause_number = null,
        refers_to = '{}', amount_cents = null, parties = '[]', owner_name = null,
        owner_keys = '{}', legal_description = null, parcel_id = null, stated_address = null,
        address = null, candidates = '[]', filename = null, auction_date = null,
        evidence = '{}', doubts = '{}', corrections = '{}', as_read = '{}', stated_key = null,
        identity = coalesce(%(identities)s ->> filing_id::text, identity)""",
        _FILING,
    ),
    (
        "roll_properties",
        "address = null, street_key = null",
        f"""(link, (select county from roll_loads where load_id = roll_properties.load_id)) in (
            select link, county from roll_owners join roll_loads using (load_id) where {_OWNER}
        ) and link in (select link from roll_owners where {_OWNER})""",
    ),
    (
        "roll_owners",
        """confidential = true, owner_name = null, owner_key = null, co_owner_key = null,
        mailing_address = null, mailing_city = null, mailing_state = null, mailing_zip = null,
        mailing_key = null""",
        _OWNER,
    ),
    ("opt_ins", None, _CONTACT),
    ("consents", None, "phone = any(%(handles)s)"),
    ("outbound_sequences", None, f"{_CONTACT} or phone = any(%(handles)s)"),
    (
        "messages",
        """subject = '', body = %(mark)s, sent_from = null, thread_id = null, reason = null,
        intent = null, motivation = null,
        handling = case when author = 'contact' then coalesce(handling, 'superseded') end""",
        _CONTACT,
    ),
    ("coach_primers", "text = %(mark)s", f"primer_id in ({OWN_PRIMERS})"),
    ("call_transcripts", "transcript = %(mark)s || transcript_id", f"stage_id in ({_CALLS})"),
    ("stage", "summary = null", _CONTACT),
    (
        "call_outcomes",
        "phone = null, note = null, amount_cents = null",
        f"{_LEAD} or phone = any(%(handles)s)",
    ),
    (
        "bookings",
        "phone = null, title = %(mark)s, request_key = null",
        f"{_LEAD} or phone = any(%(handles)s)",
    ),
    (
        "contacts",
        """crm_id = null, phone = null, email = null, first_name = null, last_name = null,
        taken_over_reason = null""",
        _CONTACT,
    ),
    (
        "zip_buyers",
        "buyer = null, buyer_key = null, address = null, latitude = null, longitude = null",
        "deed_id = any(%(deeds)s::bigint[])",
    ),
    (
        "jv_signals",
        "author = null, profile_url = null, url = null, text = %(mark)s, reason = %(reason)s",
        "signal_id = any(%(signals)s::bigint[])",
    ),
    (
        "outreach",
        f"""person_key = {_NEW_KEY}, name = %(mark)s, profile_url = null,
        message = %(mark)s, status = 'dropped'""",
        _PROFILE,
    ),
)

# A key and what refers to it change in one statement, at whose end the references are checked.
_PROFILES = f"""
with commenters as (
    update commenters set person_key = {_NEW_KEY}, name = %(mark)s,
        profile_url = null, comments = '{{}}' where {_PROFILE} returning 1
), commenter_verdicts as (
    update commenter_verdicts set person_key = {_NEW_KEY}, verdict = 'noise',
        reason = %(reason)s, interested_zips = '{{}}', interested_counties = '{{}}',
        interest_source = 'none', phones = '{{}}', emails = '{{}}' where {_PROFILE} returning 1
), posters as (
    update posters set person_key = {_NEW_KEY}, name = %(mark)s,
        profile_url = null where {_PROFILE} returning 1
), posts as (
    update posts set poster_key = {FORGOTTEN_KEY.format("poster_key")}, author = %(mark)s,
        text = %(mark)s, url = null where poster_key = any(%(profiles)s) returning 1
)
select json_build_object(
    'commenters', (select count(*) from commenters), 'posters', (select count(*) from posters),
    'commenter_verdicts', (select count(*) from commenter_verdicts),
    'posts', (select count(*) from posts)
)"""

# Rows that mean nothing once emptied: the table, what its receipts call them, and how they go.
_UNCOUNTED = (
    ("wrong_numbers", "trips", "where phone = any(%(handles)s)"),
    (
        "call_findings",
        "findings",
        f"""using call_readings as r where r.transcript_id in ({_TRANSCRIPTS})
        and (r.transcript_id, r.lens) = (call_findings.transcript_id, call_findings.lens)""",
    ),
)


def _delete_counted(tx: Tx, table: str, outcome: str, which: str, given: dict[str, Any]) -> int:
    """Their receipts say where they went."""
    query = f"""
        with gone as (delete from {table} {which} returning inbox_id),
        amended as (
            update inbox set rows = rows || jsonb_build_object(
                '{outcome}', (rows ->> '{outcome}')::int - lost,
                'forgotten', coalesce((rows ->> 'forgotten')::int, 0) + lost
            ) from (select inbox_id, count(*) as lost from gone group by 1) as each
            where id = inbox_id and rows ? '{outcome}'
        )
        select count(*) from gone"""
    return int(value(tx, query, given))


def empty_arrivals(tx: Tx, inbox_ids: list[int], now: datetime) -> int:
    """One that was still to be handled never will be."""
    return tx.execute(
        """update inbox set body = null, meta = '{}', answer = '{}', name = '', reason = %s,
            sequence_key = null, finished_at = coalesce(finished_at, %s),
            status = case when status in ('done', 'duplicate') then status else 'skipped' end
        where id = any(%s)""",
        [REASON, now, inbox_ids],
    ).rowcount


def empty_messages(tx: Tx, outbox_ids: list[int], now: datetime) -> int:
    """One that has not gone never will."""
    query = "select status from outbox where id = any(%s) for update"
    if ("sending",) in tx.execute(query, [outbox_ids]).fetchall():
        raise Transient("a message about this person is being sent; try again in a moment")
    return tx.execute(
        """update outbox set payload = '{}', result = '{}', reason = %s,
            finished_at = coalesce(finished_at, %s),
            status = case when status in ('sent', 'expired') then status else 'cancelled' end
        where id = any(%s)""",
        [REASON, now, outbox_ids],
    ).rowcount


def erase_rows(tx: Tx, person: Person, now: datetime) -> Counter[str]:
    """Gives how many rows of each table were changed."""
    take_turn(tx)
    given = person.parameters() | {"now": now, "mark": MARK, "reason": REASON}
    own = filings.load(tx, f"{_FILING} and reason <> %(reason)s", given)
    given["identities"] = jsonb({str(f.filing_id): forgotten_identity(f) for f in own})
    holders = find_holders(tx, person.handles)
    bar_quietly(tx, person.handles, REASON, now)
    mark_houses(tx, given["leads"])
    counts = Counter(
        inbox=empty_arrivals(tx, value(tx, f"select array({_OWN_ARRIVALS})", given), now),
        outbox=empty_messages(tx, value(tx, f"select array({_OWN_MESSAGES})", given), now),
    )
    for table, change, which in _CHANGES:
        verb = f"update {table} set {change}" if change else f"delete from {table}"
        counts[table] += tx.execute(f"{verb} where {which}", given, prepare=False).rowcount
    for table, outcome, which in _UNCOUNTED:
        counts[table] += _delete_counted(tx, table, outcome, which, given)
    counts.update(value(tx, _PROFILES, given))
    routing.redecide(tx, holders, REASON, now)
    return counts
