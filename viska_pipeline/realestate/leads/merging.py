"""Stack a record on a lead. A later, poorer record erases nothing."""

from collections.abc import Iterable, Sequence
from dataclasses import fields
from datetime import date
from typing import TypeVar

from viska_pipeline.realestate.geo import zips
from viska_pipeline.realestate.leads.contacts import Email, Phone
from viska_pipeline.realestate.leads.identity import is_same_owner, is_verified
from viska_pipeline.realestate.leads.records import ORPHANED, Lead, Values

MAX_CONTACTS = 500
"""Leads: phones that one keeps, and likewise email addresses."""
MAX_LISTS = 200
"""Leads: lists that one keeps."""

# Columns that describe one thing, and so are replaced together or not at all.
_STREET = ("address", "unit", "street_key", "doubt", "fault")
_PLACE = ("city", "state_code", "zip", "county")
ADDRESS = (*_STREET, *_PLACE)
OWNER = ("owner_name", "owner_kind", "owner_first_name", "owner_last_name", "co_owner_name")
_MAILING = ("mailing_address", "mailing_city", "mailing_state", "mailing_zip")
_OWNERS_STATE = ("owner_deceased", "owner_occupied")
_LISTING = ("listed", "listing_status", "listing_source", "listing_date")
_SALE = ("last_sale_date", "last_sale_cents")

_FIRST_WORD_STANDS = frozenset(
    {"lead_id", "state", "reason", "inbox_id", "created_at", "updated_at"}
    | {"parcel_id", "parcel_key", "source_key"}
)
_ONCE_TRUE = frozenset(
    {"do_not_mail", "owner_deceased", "tax_delinquent", "preforeclosure", "inherited"}
)
_GROUPED = frozenset(_STREET + _PLACE + OWNER + _MAILING + _LISTING + _SALE)
_SOLD = "sold since an earlier row, so the owner changed"
_CLOSENESS = ("owner", "relative", "resident", "other")

Contact = TypeVar("Contact", Phone, Email)


def merge(lead: Lead, new: Lead) -> str | None:
    """Add what `new` knows to `lead`. Returns a note when the two disagree about the owner."""
    old = lead.values
    if "pinned" not in old:
        return _merge(lead, new)
    edited = {column: old[column] for column in old["pinned"] if column in old}
    if (note := _merge(lead, new)) == _SOLD:
        old["pinned"] = [c for c in old["pinned"] if c not in (*OWNER, *_MAILING, *_OWNERS_STATE)]
    _take(old, edited, old["pinned"], clear=True)
    return note


def edit(lead: Lead, new: Lead, columns: Sequence[str]) -> None:
    """A person's word replaces these columns, and outranks every later list."""
    _take(lead.values, new.values, columns, clear=True)
    # A verified address never changes anyway.
    if pinned := {*lead.values.get("pinned", ()), *columns}.difference(ADDRESS):
        lead.values["pinned"] = sorted(pinned)


def absorb(lead: Lead, other: Lead) -> None:
    """Two leads prove to be one. The other fills this one's gaps, and overwrites nothing."""
    old, values = lead.values, other.values.copy()
    settled = old.keys() - {"lists", *ADDRESS, *OWNER, *_ONCE_TRUE} | {"pinned"}
    for group in (_MAILING, _LISTING, _SALE):
        if not old.keys().isdisjoint(group):
            settled.update(group)
    if values.get("hold_reason") == ORPHANED:
        settled.update(("hold_state", "hold_reason"))
    extra = values.get("extra", {})
    if is_same_owner(old, values) is False:
        extra = extra | {"Other owner": values["owner_name"]}
    merge(
        lead, Lead({c: values[c] for c in values if c not in settled}, other.phones, other.emails)
    )
    if extra:
        old["extra"] = extra | old.get("extra", {})


def _merge(lead: Lead, new: Lead) -> str | None:
    old, values = lead.values, new.values
    _merge_address(old, values)
    note = _merge_owner(lead, new)
    if "mailing_address" in values:
        moved = values["mailing_address"].upper() != old.get("mailing_address", "").upper()
        whole = "mailing_zip" in values or "mailing_city" in values
        if not moved or whole or "mailing_address" not in old:
            _take(old, values, _MAILING, clear=moved)
    if "listed" in values and _when(values, "listing_date") >= _when(old, "listing_date"):
        _take(old, values, _LISTING, clear=True)
    if not values.keys().isdisjoint(_SALE):
        sold, sold_before = _when(values, "last_sale_date"), _when(old, "last_sale_date")
        if sold >= sold_before:
            _take(old, values, _SALE, clear=sold > sold_before > date.min)

    for column, value in values.items():
        if column in _GROUPED or old.get(column) == value:
            continue
        if column not in old:
            old[column] = value
        elif column == "lists":
            old[column] = tuple(dict.fromkeys((*old[column], *value)))[:MAX_LISTS]
        elif isinstance(value, dict):
            old[column] = old[column] | value
        elif column == "tax_delinquent_since":
            old[column] = min(old[column], value)
        elif column in _ONCE_TRUE:
            old[column] |= value
        elif column not in _FIRST_WORD_STANDS:
            old[column] = value
    if "tax_due_by_year" in values:
        old["tax_due_cents"] = sum(old["tax_due_by_year"].values())
    if new.phones:
        lead.phones = merge_contacts([*lead.phones, *new.phones])
    if new.emails:
        lead.emails = merge_contacts([*lead.emails, *new.emails])
    return note


def _when(values: Values, column: str) -> date:
    day: date = values.get(column, date.min)
    return day


def _take(old: Values, values: Values, columns: Sequence[str], clear: bool) -> None:
    for column in columns:
        if column in values:
            old[column] = values[column]
        elif clear:
            old.pop(column, None)


def _merge_address(old: Values, values: Values) -> None:
    def rank(of: Values) -> tuple[bool, ...]:
        placed = "street_key" in of
        return "fault" not in of, is_verified(of), placed, placed and "zip" in of

    if "address" not in values and "doubt" not in values and "fault" not in values:
        return
    if not is_verified(old) and rank(values) > rank(old):
        _take(old, values, _STREET, clear=True)
        _take(old, values, _PLACE, clear=False)
        if "zip" not in values:
            old.pop("zip", None)
    elif values.get("street_key") == old.get("street_key"):
        if "zip" not in old and is_verified(values):
            _take(old, values, _PLACE, clear=False)
        # A county that its ZIP would not suggest was stated by the source, so it is the truer.
        place = zips.resolve(values["zip"]) if "zip" in values else None
        if place and values.get("county", place.county) != place.county:
            old["county"] = values["county"]
        if "address" in values:
            old.setdefault("address", values["address"])


def _merge_owner(lead: Lead, new: Lead) -> str | None:
    old, values = lead.values, new.values
    if "owner_name" not in values:
        return None
    same = is_same_owner(old, values)
    if same is None:
        _take(old, values, OWNER, clear=True)
    elif same:
        name, fuller = old.get("owner_first_name", ""), values.get("owner_first_name", "")
        if len(name) < 2 and len(fuller) > len(name) and fuller.startswith(name):
            _take(old, values, ("owner_name", "owner_first_name", "owner_last_name"), clear=False)
        if values["owner_kind"] == "estate":
            old["owner_kind"] = "estate"
        if "co_owner_name" in values:
            old.setdefault("co_owner_name", values["co_owner_name"])
    elif _when(values, "last_sale_date") > _when(old, "last_sale_date") > date.min:
        _take(old, values, (*OWNER, *_MAILING, *_OWNERS_STATE), clear=True)
        for contact in lead.contacts:
            contact.relation = "other"
        return _SOLD
    else:
        for column in (*_MAILING, *_OWNERS_STATE):
            values.pop(column, None)
        # Its contacts stay, under the name that they came with.
        for contact in new.contacts:
            contact.person = contact.person or values["owner_name"]
        return "names another owner; the earlier one was kept"
    return None


def merge_contacts(contacts: Iterable[Contact]) -> list[Contact]:
    """One entry per number or address, in order of first appearance."""
    merged: dict[str, Contact] = {}
    for contact in contacts:
        kept = merged.setdefault(contact.contact, contact)
        if kept is contact or kept == contact:
            continue
        closer = _CLOSENESS.index(contact.relation) < _CLOSENESS.index(kept.relation)
        if closer:
            kept.relation, kept.person = contact.relation, contact.person
        for name in (field.name for field in fields(kept) if field.name != "person"):
            was, now = getattr(kept, name), getattr(contact, name)
            if now is not None and (was is None or _outranks(name, now, was)):
                setattr(kept, name, now)
    return list(merged.values())[:MAX_CONTACTS]


def _outranks(name: str, now: object, was: object) -> bool:
    """A warning is never withdrawn by a later list."""
    if name in ("dnc", "litigator"):
        return now is True
    if name == "status":
        return was not in ("wrong", "dead", "invalid") and now != "no_answer"
    return isinstance(now, date) and isinstance(was, date) and name == "scrub_date" and now > was
