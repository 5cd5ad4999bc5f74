"""The one definition of the facts that the verdict judges, for a few contacts or for all.

A handle is a phone or an email. Marks travel as bits, so that a million rows are judged by their
few distinct values. Nothing here is stored, so no lag can let a number out.
"""

from datetime import datetime
from typing import Any

from viska_pipeline.core.clock import day_of
from viska_pipeline.realestate.leads.store import ON_REGISTRY
from viska_pipeline.realestate.permission import rules, scrubs

# The reasons in `call_plans` that speak for the person, and not only for the house.
DECLINED, BANNED = "not interested", "do not contact"

_PERSONAL = ("opt_out", "internal", "litigator", "held", "declined", "banned", "in_talks")
_SUPPRESSED = ("opt_out", "internal", "litigator", "held", "wrong_number", "bounce", "dnc")
_MARKS = (
    *_PERSONAL,
    *(f"owner_{mark}" for mark in _PERSONAL),
    *("wrong_number", "bounce", "dnc", "dead", "landline", "texted", "enquired"),
    *("relative", "resident", "other", "correct", "deceased"),
)
_BIT = {mark: 1 << place for place, mark in enumerate(_MARKS)}


def name_marks(bits: int) -> set[str]:
    return {mark for mark, bit in _BIT.items() if bits & bit}


def parameters(now: datetime) -> dict[str, Any]:
    return {
        "now": now,
        "scrubbed_since": day_of(now) - scrubs.SCRUB_LIFE,
        "enquired_since": now - rules.ENQUIRY_LASTS,
        "declined_since": now - rules.DECLINE_LASTS,
    }


def _bits(**conditions: str) -> str:
    cases = (f"case when {test} then {_BIT[mark]} else 0 end" for mark, test in conditions.items())
    return f"({' | '.join(cases)})"


def _named(column: str, *marks: str) -> str:
    return _bits(**{mark: f"{column} = '{mark}'" for mark in marks})


def _fact(handle: str, source: str, bits: object = 0, **dates: str) -> str:
    days = (f"{dates.get(name, 'null::date')} as {name}" for name in ("national", "texas", "given"))
    return f"select {handle} as handle, {bits} as bits, {', '.join(days)} from {source}"


def _union(*queries: str) -> str:
    return "\nunion all ".join(queries)


_DAY = "({} at time zone 'America/Chicago')::date"
_SCRUB_DATES = {
    "national": "case registry when 'national' then scrub_date end",
    "texas": "case registry when 'state' then scrub_date end",
}
_SUPPRESSIONS = _fact("contact", "suppressions", _named("kind", *_SUPPRESSED))
_DECLINES = (
    _fact(
        f"c.{column}",
        """contacts as c join messages as m using (contact_id)
        where m.handling = 'declined' and m.occurred_at > %(declined_since)s and not exists (
            select from messages as later where later.contact_id = any(same_person(c.contact_id))
            and later.author = 'contact' and not later.unconfirmed
            and (later.occurred_at, later.message_id) > (m.occurred_at, m.message_id)
        )""",
        _BIT["declined"],
    )
    for column in ("phone", "email")
)
_REFUSALS = _union(_SUPPRESSIONS, *_DECLINES)
_CONSENTS = _fact("phone", "consents", given=_DAY.format("given_at"))
_MESSAGES = _fact(
    "phone",
    """contacts join messages using (contact_id)
    where author = 'contact' and not unconfirmed and handling is distinct from 'opted_out'
    and (sent_from is null or sent_from = phone)""",
    _bits(
        texted="channel = 'sms'",
        enquired="occurred_at >= %(enquired_since)s and handling is distinct from 'declined'",
    ),
)
_CALLS = _fact(
    "phone",
    """contacts join stage using (contact_id)
    where direction = 'inbound' and not unconfirmed and occurred_at >= %(enquired_since)s""",
    _BIT["enquired"],
)
_OF_HANDLES = _union(
    *(_REFUSALS, _CONSENTS, _MESSAGES, _CALLS),
    _fact("phone", "contacts join opt_outs using (contact_id)", _BIT["opt_out"]),
    _fact("covers", "dnc_scrubs", **_SCRUB_DATES),
    _fact("email", "lead_emails where status = 'invalid'", _BIT["bounce"]),
    _fact(
        "phone",
        "lead_phones",
        _bits(
            dnc="dnc",
            litigator="litigator",
            wrong_number="status = 'wrong'",
            dead="status = 'dead'",
            landline="line_type = 'landline'",
            owner_opt_out="unusable = 'opted out' and relation <> 'owner'",
        ),
        national="scrub_date",
        given=_DAY.format("consent_at"),
    ),
)
_SUMMED = (
    "bit_or(bits) as bits, max(national) as national, max(texas) as texas, max(given) as given"
)

# What makes two leads one owner's. A stranger at a wrong number does not speak for the owner.
_OWNED = """
    select lead_id, phone as handle from lead_phones where relation = 'owner'
    and unusable is distinct from 'wrong number' and status is distinct from 'wrong'
    union all select lead_id, email from lead_emails where relation = 'owner'
    union all select lead_id, owner_key(
        owner_first_name, owner_last_name, owner_name, coalesce(mailing_address, address),
        case when mailing_address is null then zip else mailing_zip end
    ) collate "C" from leads"""
_PLANNED = _bits(
    declined=f"reason = '{DECLINED}' and due_at > %(now)s",
    banned=f"reason = '{BANNED}'",
    in_talks=f"plan <> 'rest' and reason <> '{BANNED}'",
)
_PLANS = f"select lead_id, {_PLANNED} as bits from call_plans"


def _probe(relation: str, key: str, wanted: str) -> str:
    """`offset 0` keeps it an index probe, whatever the statistics say."""
    return f"select * from ({relation}) as r where r.{key} = {wanted} offset 0"


def _hop(source: str, start: str, end: str) -> str:
    """From leads to their owners' handles, or back. Each is visited once, however many houses
    share it."""
    # An owner's key is indexed by its hash.
    wanted = (
        "s.handle and hashtext(r.handle) = hashtext(s.handle)" if start == "handle" else "s.lead_id"
    )
    return f"""select o.{end}, bit_or(s.bits) as bits from ({source}) as s,
        lateral ({_probe(_OWNED, start, wanted)}) as o where o.{end} is not null group by 1"""


def _spread(leads: str) -> str:
    """The leads of this table, and their owners' other houses."""
    own = f"select lead_id, bits from {leads}"
    others = _hop(_hop(own, "lead_id", "handle"), "handle", "lead_id")
    return f"select lead_id, bit_or(bits) as bits from ({_union(own, others)}) as l group by 1"


_HOUSES = _hop('select unnest(%s::text[]) collate "C" as handle, 0 as bits', "handle", "lead_id")
# Given phones and emails, all those of the same owners, at any of their houses.
OWNERS_HANDLES = f"""with houses as ({_HOUSES})
    select handle from ({_hop(_spread("houses"), "lead_id", "handle")}) as h"""


def _owners(few: bool) -> str:
    """Defines `refused`: each lead whose owner has refused, at this house or at another."""
    refusals, plans, near = _REFUSALS, _PLANS, ""
    if few:
        holders = _hop("select distinct handle, 0 as bits from asked", "handle", "lead_id")
        near = f"""named as (select lead_id, 0 as bits from asked union {holders}),
            near as ({_spread("named")}),"""
        handles = _hop("table near", "lead_id", "handle")
        refusals = f"""select r.* from ({handles}) as h,
            lateral ({_probe(refusals, "handle", "h.handle")}) as r"""
        plans = f"select p.* from near, lateral ({_probe(plans, 'lead_id', 'near.lead_id')}) as p"
    personal = f"bits & {(1 << len(_PERSONAL)) - 1}"
    refusing = f"select handle, {personal} as bits from ({refusals}) as r where {personal} <> 0"
    said = _union(_hop(refusing, "handle", "lead_id"), f"select * from ({plans}) as p")
    return f"""{near} said as (select * from ({said}) as said where bits <> 0),
        refused as ({_spread("said")})"""


# Small sets are looked up in a JSON object, which leaves the planner no join to misjudge.
_OF_OWNERS = f"""(
    select jsonb_object_agg(key, bits << {len(_PERSONAL)}) from (
        select lead_id::text collate "C" as key, bits from refused
        union all {_hop("table refused", "lead_id", "handle")}
    ) as keyed
)"""
_OF_AREAS = """(
    select jsonb_object_agg(covers, scrub_date - date '2000-01-01') from dnc_scrubs
    where length(covers) <= 5 and registry = '{}'
)"""


def _by_area(registry: str) -> str:
    return f"date '2000-01-01' + ({_OF_AREAS.format(registry)} -> left(a.handle, 5))::int"


def gather(asked: str, columns: str, *, few: bool, order: str = "") -> str:
    """A query for `columns` of `asked`, followed by the values that `verdicts.read` takes.

    `asked` has `lead_id` and `handle`, either of which may be null, and the `relation`, `status`
    and `owner_deceased` of that handle on that lead. With `few`, indexes are probed for each row;
    otherwise each table is read once. It needs `parameters`.
    """
    if few:
        known = f"""lateral (
            select {_SUMMED} from ({_probe(_OF_HANDLES, "handle", "a.handle")}) as f
        ) as f on true"""
    else:
        known = f"""(
            select handle as of_handle, {_SUMMED} from ({_OF_HANDLES}) as f
            where bits <> 0 or coalesce(national, texas, given) is not null group by 1
        ) as f on of_handle = a.handle"""
    listed = f"(select exists (select from dnc_registry)) and {ON_REGISTRY.format('a.handle')}"
    own = _bits(correct="a.status = 'correct'", deceased="a.owner_deceased", dnc=listed)
    return f"""
        with asked as {"" if few else "not"} materialized ({asked}), {_owners(few)},
        owners as materialized (select {_OF_OWNERS} as bits)
        select {columns}, strpos(a.handle, '@') = 0,
            coalesce(f.bits, 0) | {own} | {_named("a.relation", "relative", "resident", "other")}
                | coalesce(((select bits from owners) -> a.lead_id::text)::int, 0)
                | coalesce(((select bits from owners) -> a.handle)::int, 0),
            greatest(f.national, {_by_area("national")}), greatest(f.texas, {_by_area("state")}),
            f.given
        from asked as a left join {known} {order and f"order by {order}"}"""


# The rest only narrows a search, to the numbers that something may have cleared for dialling.
_ENQUIRIES = f"""select handle from ({_union(_MESSAGES, _CALLS)}) as e
    where bits & {_BIT["enquired"]} <> 0"""
_SCRUBS = """select covers as handle from dnc_scrubs
    where registry = 'national' and scrub_date >= %(scrubbed_since)s"""
_CLEARED = _union(
    *(_ENQUIRIES, _SCRUBS, "select phone from consents"),
    """select phone from lead_phones
    where scrub_date >= %(scrubbed_since)s or consent_at is not null""",
)
CLEARED_LEADS = f"""
    select lead_id from ({_CLEARED}) as c join lead_phones on phone = handle
    union all select lead_id from ({_SCRUBS} and length(covers) <= 5) as area, lateral (
        select lead_id from lead_phones where phone > handle and phone < handle || ':' offset 0
    ) as p"""
# They wait in prep because their number is on a do-not-call list, but they have asked for a call.
ENQUIRERS = f"""array(
    select distinct p.lead_id from ({_ENQUIRIES}) as e, lateral (
        select lead_id from lead_phones where phone = e.handle and unusable is not null offset 0
    ) as p
)"""


def is_cleared(lead_id: str) -> str:
    """Whether this one lead is among `CLEARED_LEADS`."""
    return f"""exists (
        select from lead_phones as own where own.lead_id = {lead_id} and (
            {_OF_AREAS.format("national")} -> left(own.phone, 5)
                >= to_jsonb(%(scrubbed_since)s - date '2000-01-01')
            or exists ({_probe(_CLEARED, "handle", "own.phone")})
        ) offset 0
    )"""
