"""Give each statement its lead. An import does this once, and an undo does it over."""

from collections.abc import Iterable

from viska_pipeline.realestate.leads import merging
from viska_pipeline.realestate.leads.addresses import shorten_key
from viska_pipeline.realestate.leads.identity import Directory, Shorten, is_verified
from viska_pipeline.realestate.leads.records import Lead, Values
from viska_pipeline.realestate.leads.statements import How


def apply(lead: Lead, draft: Lead, how: How) -> str | None:
    """Add one statement to a lead. Returns a note for its row."""
    if how.edits:
        merging.edit(lead, draft, how.edits)
        return None
    if how.repaired:
        for column in (*merging.ADDRESS, "parcel_key", "source_key"):
            draft.values.pop(column, None)
    if how.joined:
        merging.absorb(lead, draft)
        return None
    return merging.merge(lead, draft)


def apply_to_both(lead: Lead, known: Lead, draft: Lead, how: How) -> str | None:
    """Add a statement which shows that the lead that it was `known` by is part of `lead`."""
    # A repair is the waiting lead's own word, so it overwrites nothing of the other's.
    if how.leans:
        apply(known, draft, how)
    merging.absorb(lead, known)
    return None if how.leans else apply(lead, draft, how)


def _share_suffix(*found_alike: Values) -> None:
    """Of `82 Elm` and `82 Elm St`, the house goes by the fuller, whichever came first."""
    shorter, fuller = sorted(found_alike, key=lambda values: len(values["street_key"]))
    if shorter["street_key"] != fuller["street_key"]:
        shorter.update(address=fuller["address"], street_key=fuller["street_key"])


class Placer:
    def __init__(self, leads: Iterable[Lead], shorten: Shorten = shorten_key) -> None:
        self._directory = Directory(leads, shorten)
        self.add = self._directory.add
        self.may_know = self._directory.may_know
        self.list_near = self._directory.list_near
        self.folded: dict[Lead, Lead] = {}
        """Each lead that proved to be another's property, and that other."""

    def find(self, draft: Lead, how: How, named: Lead | None) -> tuple[Lead | None, Lead | None]:
        """The lead that it goes to, and the one that it was known by. It may gain a doubt."""
        if named and how.repaired:
            return named, named
        found = self._directory.find_by_address(draft)
        known = named or self._directory.find_by_papers(draft.values)
        if known and (not found or (is_verified(known.values) and not how.edits)):
            return known, known
        return found, known

    def join(self, draft: Lead, how: How, lead: Lead, known: Lead | None) -> str | None:
        self._directory.remove(lead)
        note = None
        if known is not lead:
            _share_suffix(lead.values, draft.values)
        if not known or known is lead:
            note = apply(lead, draft, how)
        else:
            self._directory.remove(known)
            self.folded[known] = lead
            note = apply_to_both(lead, known, draft, how)
            known.values.pop("street_key", None)
        self._directory.add(lead)
        return note

    def follow(self, lead: Lead) -> Lead:
        while lead in self.folded:
            lead = self.folded[lead]
        return lead
