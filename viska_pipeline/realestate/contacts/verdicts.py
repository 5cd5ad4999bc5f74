"""Ask whether somebody may be contacted. Every list, page, export and send comes here."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from datetime import date, datetime
from functools import cache
from typing import Any

from viska_pipeline.core.clock import day_of
from viska_pipeline.core.database.db import Tx, value
from viska_pipeline.core.parsing.cells import header_key
from viska_pipeline.realestate.contacts import facts
from viska_pipeline.realestate.leads.addresses import parse_address
from viska_pipeline.realestate.permission import gate, scrubs
from viska_pipeline.realestate.permission.gate import Standing, Verdict
from viska_pipeline.realestate.permission.rules import Purpose

Subject = tuple[int | None, str | None]
"""A lead, a phone or email, or that phone or email on that lead."""

# How many values end each row of `facts.gather`.
WIDTH = 5

MAILBOX = """coalesce(l.mailing_address, l.address) as line,
    case when l.mailing_address is null then l.city else l.mailing_city end as town,
    case when l.mailing_address is null then l.state_code else l.mailing_state end as region,
    case when l.mailing_address is null then l.zip else l.mailing_zip end as postcode"""

_ASKED = """
    select place, lead_id, handle collate "C", relation, status, owner_deceased
    from {} as given (lead_id, handle, place)
    left join lateral (
        select relation, status from lead_phones where lead_id = given.lead_id and phone = handle
        union all
        select relation, status from lead_emails where lead_id = given.lead_id and email = handle
        offset 0
    ) as held on true
    left join lateral (
        select owner_deceased from leads where lead_id = given.lead_id offset 0
    ) as l on true"""
# One person's rows are spelt out, so that Postgres keeps the plan, which costs more than the run.
_OF_ONE, _OF_MANY = (
    facts.gather(_ASKED.format(given), "place", few=True, order="place")
    for given in (
        "(values (%(lead)s::bigint, %(phone)s::text, 1), (%(lead)s, %(email)s::text, 2))",
        "unnest(%(leads)s::bigint[], %(handles)s::text[]) with ordinality",
    )
)
_PERSON = """
    select exists (select from opt_outs where contact_id = %(contact_id)s), array(
        select distinct coalesce(mailing_zip, zip) from leads where lead_id = any(array(
            select lead_id from lead_phones where phone = %(phone)s
            union select lead_id from lead_emails where email = %(email)s
        )) and coalesce(mailing_zip, zip) is not null
    )"""


def read(gathered: Sequence[Any], today: date) -> Standing:
    """The values that end a row of `facts.gather`, as marks."""
    is_phone, bits, national, texas, consented = gathered
    marks = facts.name_marks(bits)
    if is_phone is not None:
        marks.add("has_phone" if is_phone else "has_email")
    if consented:
        marks.add("consented")
    if "dnc" not in marks and scrubs.is_fresh(national, today):
        marks.add("scrubbed")
    known = frozenset(marks)
    screening = scrubs.describe_screening(known, national, texas, consented, today)
    return Standing(marks=known, screening=screening if is_phone else None)


def make_judge(purpose: Purpose, now: datetime, *more_marks: str) -> Callable[[Any], Verdict]:
    """Judges the last `WIDTH` values of a row of `facts.gather`, whatever the hour."""
    today = day_of(now)
    return cache(lambda gathered: gate.judge_any_hour(read(gathered, today), purpose, *more_marks))


def _gather(tx: Tx, query: str, now: datetime, **asked: object) -> list[tuple[Any, ...]]:
    return [row[-WIDTH:] for row in tx.execute(query, asked | facts.parameters(now))]


def read_standing(
    tx: Tx,
    phone: str | None,
    email: str | None,
    now: datetime,
    contact_id: int | None = None,
    lead_id: int | None = None,
) -> Standing:
    """Of one person, who need be on no lead."""
    gathered = _gather(tx, _OF_ONE, now, lead=lead_id, phone=phone, email=email)
    by_phone, by_email = (read(each, day_of(now)) for each in gathered)
    who = {"phone": phone, "email": email, "contact_id": contact_id}
    ((opted_out, zip_codes),) = tx.execute(_PERSON, who).fetchall()
    marks = by_phone.marks.union(by_email.marks, ["opt_out"] * opted_out)
    return Standing(phone, email, marks, tuple(zip_codes), by_phone.screening)


def ask(
    tx: Tx,
    purpose: Purpose,
    now: datetime,
    phone: str | None = None,
    email: str | None = None,
    lead_id: int | None = None,
) -> Verdict:
    """The verdict at this moment, hours included. Mail and a trace need only the lead."""
    marks = _mark_mailboxes(tx, [lead_id]).get(lead_id, ()) if purpose == "mail" else ()
    return gate.judge(read_standing(tx, phone, email, now, lead_id=lead_id), purpose, now, *marks)


def ask_many(
    tx: Tx, purpose: Purpose, now: datetime, subjects: Sequence[Subject], *more_marks: str
) -> list[Verdict]:
    """For up to a few thousand, in their order and whatever the hour."""
    if not subjects:
        return []
    leads, handles = [each[0] for each in subjects], [each[1] for each in subjects]
    closed = _mark_mailboxes(tx, leads) if purpose == "mail" else {}
    judges = cache(lambda own: make_judge(purpose, now, *more_marks, *own))
    pairs = zip(leads, _gather(tx, _OF_MANY, now, leads=leads, handles=handles), strict=True)
    return [judges(closed.get(lead_id, ()))(gathered) for lead_id, gathered in pairs]


def _name_mailbox(line: str) -> str:
    address = parse_address(line)
    return address.key or header_key(address.line)


def make_mailbox_marker(tx: Tx) -> Callable[[bool | None, str | None, str | None], tuple[str, ...]]:
    """Given a lead's `do_not_mail`, and the line and ZIP of its `MAILBOX`, it gives the marks.

    An owner who wants no mail about one house wants none at that mailbox, however it is spelt.
    """
    closed: defaultdict[str | None, set[str]] = defaultdict(set)
    for line, _, _, zip_code in tx.execute(f"select {MAILBOX} from leads as l where do_not_mail"):
        if line and zip_code:
            closed[zip_code].add(line)
    names = cache(lambda zip_code: set(map(_name_mailbox, closed[zip_code])))

    def mark(unwanted: bool | None, line: str | None, zip_code: str | None) -> tuple[str, ...]:
        shared = line and zip_code in closed and _name_mailbox(line) in names(zip_code)
        return ("no_mail",) if unwanted or shared else ()

    return mark


def _mark_mailboxes(tx: Tx, lead_ids: list[int | None]) -> dict[int | None, tuple[str, ...]]:
    mark = make_mailbox_marker(tx)
    query = f"select lead_id, do_not_mail, {MAILBOX} from leads as l where lead_id = any(%s)"
    return {row[0]: mark(row[1], row[2], row[5]) for row in tx.execute(query, [lead_ids])}


def describe_texas_gap(tx: Tx, now: datetime) -> str | None:
    """A warning, unless a current Texas no-call list has been loaded."""
    newest = value(tx, "select max(scrub_date) from dnc_scrubs where registry = 'state'")
    gap = scrubs.find_texas_gap(newest, day_of(now))
    return gap and f"Scrubs cover the national registry only ({gap})."
