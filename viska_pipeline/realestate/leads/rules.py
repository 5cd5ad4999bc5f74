"""Which door a lead belongs behind, and why."""

from collections.abc import Collection, Iterator, Mapping
from functools import cache

from viska_pipeline.realestate.geo.names import bare_county, place_key
from viska_pipeline.realestate.leads.contacts import Email, Phone, judge_contact
from viska_pipeline.realestate.leads.records import LEAD_STATES, Lead, LeadState, Values
from viska_pipeline.realestate.leads.settings import Criteria

Suppressed = Mapping[str, Collection[str]]
"""The kinds of suppression on each phone or email that has any."""


def find_misses(values: Values, criteria: Criteria) -> Iterator[str]:
    """Each way in which a lead is known to be outside the criteria."""
    county, zip_code = values.get("county"), values.get("zip")
    if (
        county
        and criteria.counties
        and place_key(county) not in map(_county_key, criteria.counties)
    ):
        yield f"in {county} County"
    if zip_code and criteria.zips and zip_code not in criteria.zips:
        yield f"in ZIP {zip_code}"
    kind = values.get("property_type", "")
    if kind and any(word.lower() in kind.lower() for word in criteria.exclude_property_types):
        yield f"property type is {kind}"
    if values.get("owner_kind") in criteria.exclude_owner_kinds:
        yield f"the owner's kind is {values['owner_kind']}"
    for column, label, low, high in (
        ("beds", "beds", criteria.min_beds, criteria.max_beds),
        ("baths", "baths", criteria.min_baths, None),
        ("sqft", "square feet", criteria.min_sqft, criteria.max_sqft),
        ("year_built", "year built", criteria.min_year_built, criteria.max_year_built),
        ("value_cents", "value", criteria.min_value, criteria.max_value),
        ("equity_percent", "equity percent", criteria.min_equity_percent, None),
    ):
        if column in values:
            value = values[column] / (100 if column == "value_cents" else 1)
            if low is not None and value < low:
                yield f"{label} {value:.10g} is under {low:.10g}"
            if high is not None and value > high:
                yield f"{label} {value:.10g} is over {high:.10g}"


@cache
def _county_key(name: str) -> str:
    return place_key(bare_county(name.partition(",")[0]))


def decide(lead: Lead, suppressed: Suppressed, criteria: Criteria | None) -> None:
    """Judge the lead's contacts, pick the best of them, and set its door and reason."""
    values = lead.values
    deceased = values.get("owner_deceased", False)
    refusing = _find_refusing(lead, suppressed) if suppressed else None
    best: Phone | None = None
    for phone in lead.phones:
        kinds = suppressed.get(phone.phone, ())
        if kinds:
            phone.dnc = "dnc" in kinds or "wrong_number" in kinds or phone.dnc
            phone.litigator = "litigator" in kinds or phone.litigator
        if refusing and _is_theirs(phone, refusing):
            kinds = {*kinds, "opt_out"}
        phone.unusable = judge_contact(phone, kinds, deceased)
        if not phone.unusable and (best is None or _rate(phone) > _rate(best)):
            best = phone
    values.pop("phone", None)
    values.pop("email", None)
    if best:
        values["phone"] = best.phone
    for email in lead.emails:
        kinds = suppressed.get(email.email, ())
        if refusing and _is_theirs(email, refusing):
            kinds = {*kinds, "opt_out"}
        email.unusable = judge_contact(email, kinds, deceased)
        if not email.unusable:
            values.setdefault("email", email.email)
    values["state"], values["reason"] = _choose_door(lead, criteria)


def _find_refusing(lead: Lead, suppressed: Suppressed) -> list[Phone | Email]:
    """The contacts at which someone opted out. A stranger speaks for nobody on the lead."""
    return [
        each
        for each in lead.contacts
        if "opt_out" in (kinds := suppressed.get(each.contact, ())) and "wrong_number" not in kinds
    ]


def _is_theirs(contact: Phone | Email, refusing: list[Phone | Email]) -> bool:
    """An opt-out covers the same person's other contacts, even one that a later list brings."""
    return any(
        other.person == contact.person
        if other.person and contact.person
        else other.relation == "owner"
        for other in refusing
        if other.relation == contact.relation
    )


def _rate(phone: Phone) -> tuple[bool, ...]:
    return phone.status == "correct", phone.relation == "owner", phone.line_type == "mobile"


def _choose_door(lead: Lead, criteria: Criteria | None) -> tuple[LeadState, str]:
    values = lead.values
    if "fault" in values:
        return "error", values["fault"]
    if values.get("listed"):
        return "disqualified", f"listed on the MLS ({values.get('listing_status', 'active')})"
    if criteria and (misses := "; ".join(find_misses(values, criteria))):
        return "disqualified", f"outside the criteria: {misses}"
    if "hold_state" in values:
        return values["hold_state"], values.get("hold_reason", "held by the operator")
    if "doubt" in values or "street_key" not in values:
        return "discovery", values.get("doubt", "no street address")
    if "phone" in values:
        return "master", "verified, with a phone"
    if any(phone.unusable == "wrong number" for phone in lead.phones):
        return "discovery", "wrong number, and no other good one"
    if "email" in values:
        return "master", "verified, with an email address"
    if lead.phones or lead.emails:
        problems = sorted({str(contact.unusable) for contact in lead.contacts})
        return "prep", f"verified, but no usable contact ({', '.join(problems)})"
    return "prep", "verified, awaiting a contact"


MIX_MIN_ROWS = 20
MIX_MAX_SHIFT = 0.35
MIX_MAX_BROKEN = 0.5


def judge_mix(latest: Mapping[str, int], usual: Mapping[str, int]) -> str | None:
    """How the newest rows' doors differ sharply from the usual ones, or None when they do not.

    A changed layout sends every row through one door while each write still succeeds.
    """
    total, usual_total = (sum(mix.get(door, 0) for door in LEAD_STATES) for mix in (latest, usual))
    if total < MIX_MIN_ROWS:
        return None
    share = {door: latest.get(door, 0) / total for door in LEAD_STATES}
    if usual_total < MIX_MIN_ROWS:
        broken = share["error"] + share["discovery"]
        return f"{broken:.0%} went to error or discovery" if broken > MIX_MAX_BROKEN else None
    was = {door: usual.get(door, 0) / usual_total for door in LEAD_STATES}
    shifts = [
        f"{door} went from {was[door]:.0%} to {share[door]:.0%}"
        for door in LEAD_STATES
        if abs(share[door] - was[door]) > MIX_MAX_SHIFT
    ]
    return "; ".join(shifts) or None
