"""Work leads out from their rows, with no I/O."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from copy import deepcopy
from dataclasses import fields
from typing import TypeVar

from viska_pipeline.realestate.leads import merging, statements
from viska_pipeline.realestate.leads.addresses import shorten_key
from viska_pipeline.realestate.leads.contacts import Email, Phone
from viska_pipeline.realestate.leads.identity import Directory
from viska_pipeline.realestate.leads.placing import Placer, apply, apply_to_both
from viska_pipeline.realestate.leads.records import Lead, list_differences
from viska_pipeline.realestate.leads.statements import Said

Contact = TypeVar("Contact", Phone, Email)
Groups = dict[Lead, list[Said]]
"""Each lead that some rows add up to, with those rows."""

_ADDRESS = frozenset(merging.ADDRESS)
_FIELDS = {kind: [field.name for field in fields(kind)] for kind in (Phone, Email)}


def _put_in_order(rows: Iterable[Said]) -> list[Said]:
    """A row that only fills gaps waits for those that it would otherwise outrank."""
    return sorted(rows, key=lambda row: row.is_joined)


def add_up(rows: Iterable[Said]) -> Lead:
    """The lead that these rows make when they are known to be one.

    Rows that came to leads of their own stay apart until the row that joined those.
    """
    parts: dict[int | None, Lead] = {}
    for draft, how in (statements.read(row.said) for row in _put_in_order(rows) if row.said):
        first_id = draft.values["lead_id"]
        so_far = Directory(dict.fromkeys(parts.values()), shorten_key)
        known = parts.get(how.about) or so_far.find_by_papers(draft.values)
        lead = parts.get(first_id) or so_far.find_by_address(draft) or known or draft
        parts[first_id] = lead
        if known and known is not lead:
            apply_to_both(lead, known, draft, how)
            parts = {i: lead if part is known else part for i, part in parts.items()}
        elif lead is not draft or how.edits:
            apply(lead, draft, how)
    lead, *others = dict.fromkeys(parts.values()) or [Lead({"lists": ()}, [], [])]
    for other in others:
        merging.absorb(lead, other)
    return lead


def replay(rows: Iterable[Said]) -> Groups:
    """The leads that these rows would make if they alone came, in this order."""
    placer = Placer(())
    placed: list[tuple[Lead, Said]] = []
    # A statement names its lead by the id that the lead had then, or else is on it now.
    named: dict[tuple[int, int | None], Lead] = {}
    early: defaultdict[int, list[Said]] = defaultdict(list)
    # The next row is last. A function that called itself would keep all this from being freed.
    pending = _put_in_order(rows)[::-1]
    while pending:
        row = pending.pop()
        draft, how = statements.read(row.said or "")
        known = None
        if how.about:
            known = named.get((row.lead_id, how.about)) or named.get((row.lead_id, None))
            if how.leans and not known:
                early[row.lead_id].append(row)
                continue
        first_id = draft.values["lead_id"]
        lead, known = placer.find(draft, how, known and placer.follow(known))
        if lead:
            placer.join(draft, how, lead, known)
        else:
            placer.add(lead := draft)
        placed.append((lead, row))
        named.setdefault((row.lead_id, first_id), lead)
        named.setdefault((row.lead_id, None), lead)
        pending += reversed(early.pop(row.lead_id, ()))
    groups: Groups = defaultdict(list)
    for lead, row in placed:
        groups[placer.follow(lead)].append(row)
    return groups


def restate(lead: Lead, old: Lead, new: Lead, kept: Sequence[str] = ()) -> None:
    """Change a stored lead from what its rows did add up to, to what they do now.

    Where it differed from `old`, a call, a release or the like had changed it, and that stays.
    """
    values, was, now = lead.values, old.values, new.values
    changed = list_differences(was, now)
    changed.difference_update(("lead_id", *kept))
    if not changed.isdisjoint(_ADDRESS) and any(values.get(n) != was.get(n) for n in _ADDRESS):
        changed -= _ADDRESS
    if values.get("do_not_mail"):
        changed.discard("do_not_mail")
    for name in changed:
        if values.get(name) == was.get(name):
            if name in now:
                values[name] = now[name]
            else:
                del values[name]
        elif name == "lists":
            values[name] = tuple(n for n in values[name] if n in now[name] or n not in was[name])
    if old.phones != new.phones:
        lead.phones = _restate_contacts(lead.phones, old.phones, new.phones)
    if old.emails != new.emails:
        lead.emails = _restate_contacts(lead.emails, old.emails, new.emails)


def take_contacts(part: Lead, parent: Lead, old: Lead) -> None:
    """A lead that is split off takes what calls have learnt of its numbers."""
    given = {contact.contact for contact in part.contacts}
    phones = _restate_contacts(deepcopy(parent.phones), old.phones, part.phones)
    emails = _restate_contacts(deepcopy(parent.emails), old.emails, part.emails)
    part.phones = [phone for phone in phones if phone.phone in given]
    part.emails = [email for email in emails if email.email in given]


def _restate_contacts(held: list[Contact], old: list[Contact], new: list[Contact]) -> list[Contact]:
    stored, before = ({each.contact: each for each in some} for some in (held, old))
    contacts = []
    for now in new:
        own, was = stored.pop(now.contact, None), before.get(now.contact)
        if own and was:
            for name in _FIELDS[type(own)]:
                if getattr(own, name) == getattr(was, name):
                    setattr(own, name, getattr(now, name))
        # One that was taken off the lead, as when its owner was forgotten, stays off.
        if own or not was:
            contacts.append(own or now)
    # A number at which a call reached the owner no longer rests on a list's word.
    return contacts + [
        own
        for key, own in stored.items()
        if key not in before or own.status == "correct" != before[key].status
    ]
