"""One batch of records on its way in: look up, place, write, then log.

`place` never uses the database and the other steps mostly wait on it, so batches can overlap.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime

import orjson

from viska_pipeline.core.clock import day_of
from viska_pipeline.core.database.db import Tx
from viska_pipeline.core.faults import Refused
from viska_pipeline.realestate.leads import copy_rows, store
from viska_pipeline.realestate.leads.forgotten import REASON, ForgottenHouses, is_forgotten
from viska_pipeline.realestate.leads.identity import Directory, describe, is_verified
from viska_pipeline.realestate.leads.merging import merge, merge_contacts
from viska_pipeline.realestate.leads.records import Lead, LeadRecord, Move, Placed, Source
from viska_pipeline.realestate.leads.routing import Stored, list_contacts
from viska_pipeline.realestate.leads.rules import decide
from viska_pipeline.realestate.leads.settings import Criteria

_MERGED = "added to the lead for the same property"


@dataclass
class Run:
    """What the batches of one import share."""

    tx: Tx
    now: datetime
    criteria: Criteria | None
    forgotten: ForgottenHouses
    first_id: int
    next_id: int
    outdated: set[int] = field(default_factory=set)
    """Other leads that hold a contact which a row has flagged."""


class Batch:
    def __init__(self, run: Run, records: list[LeadRecord], source: Source, import_id: int) -> None:
        self.records = records
        self._run, self._source, self._import_id = run, source, import_id
        self._drafts = list(map(self._draft, records))
        self._flagged = set(self._find_flagged())
        # Where each record went. One that made a new lead went to its own draft.
        self._homes: list[Lead] = []
        self._folded: dict[Lead, Lead] = {}
        self._logged = False

    def _draft(self, record: LeadRecord) -> Lead:
        values, phones, emails = describe(record), record.phones, record.emails
        if "listed" in values:
            values.setdefault("listing_date", day_of(self._run.now))
            values.setdefault("listing_source", self._source.name)
        return Lead(
            values,
            merge_contacts(phones) if len(phones) > 1 else [*phones],
            merge_contacts(emails) if len(emails) > 1 else [*emails],
        )

    def _find_flagged(self) -> Iterator[tuple[str, str]]:
        """A warning about a number holds wherever that number appears."""
        for record, draft in zip(self.records, self._drafts, strict=True):
            for phone in draft.phones:
                if phone.dnc:
                    yield phone.phone, "dnc"
                if phone.litigator:
                    yield phone.phone, "litigator"
            if record.opted_out:
                yield from ((contact.contact, "opt_out") for contact in draft.contacts)
            for email in record.barred_emails:
                yield email, "opt_out"

    def look_up(self) -> None:
        tx = self._run.tx
        named = {record.lead_id for record in self.records if record.lead_id}
        self._aliases = store.follow_aliases(tx, named)
        candidates = store.find_candidates(tx, [draft.values for draft in self._drafts])
        self._marked = self._run.forgotten.find_candidates(d.values for d in self._drafts)
        candidates |= self._marked
        self._stored = Stored(tx, candidates | named | {*self._aliases.values()})
        contacts = list_contacts([*self._drafts, *self._stored.leads.values()])
        self._suppressed = store.load_suppressions(tx, contacts)

    def place(self) -> None:
        """Give each record a lead, and each such lead its door."""
        run = self._run
        self._flagged = {(c, kind) for c, kind in self._flagged if kind not in self._suppressed[c]}
        for contact, kind in self._flagged:
            self._suppressed[contact].add(kind)
        directory = Directory(self._stored.leads.values())
        created = []
        any_forgotten = self._marked or any(map(is_forgotten, self._stored.leads.values()))
        for record, draft in zip(self.records, self._drafts, strict=True):
            found = directory.find_by_address(draft)
            known = self._find_named(record.lead_id) if record.lead_id else None
            known = known or directory.find_by_papers(draft.values)
            lead = known if known and (not found or is_verified(known.values)) else found
            if any_forgotten and (emptied := self._find_forgotten(draft, lead)):
                record.cells, record.notes = None, (f"passed over: its owner was {REASON}",)
                self._homes.append(emptied)
                continue
            if lead is None:
                lead = draft
                lead.values["lead_id"] = run.next_id
                run.next_id += 1
                created.append(lead)
            else:
                directory.remove(lead)
                if known and known is not lead:
                    directory.remove(known)
                    self._fold(known, lead)
                if note := merge(lead, draft):
                    record.notes += (note,)
            directory.add(lead)
            self._homes.append(lead)
        for lead in dict.fromkeys(self._homes):
            decide(lead, self._suppressed, run.criteria)
        self._new_leads = copy_rows.pack_leads(created, self._source.inbox_id, run.now)

    def _find_named(self, lead_id: int) -> Lead:
        lead = self._stored.leads.get(self._aliases.get(lead_id, lead_id))
        if lead is None:
            raise Refused(f"there is no lead {lead_id}")
        return self._follow(lead)

    def _find_forgotten(self, draft: Lead, lead: Lead | None) -> Lead | None:
        if lead and is_forgotten(lead):
            return lead
        lead_id = self._run.forgotten.find(draft.values, lead.values if lead else {})
        return self._stored.leads[lead_id] if lead_id else None

    def _fold(self, waiting: Lead, lead: Lead) -> None:
        """A lead that was waiting for its address turns out to be one that has it."""
        self._folded[waiting] = lead
        merge(lead, waiting)
        waiting.values.pop("street_key", None)

    def _follow(self, lead: Lead) -> Lead:
        while lead in self._folded:
            lead = self._folded[lead]
        return lead

    def _list_rows(self) -> copy_rows.Columns:
        made = [
            lead.values if lead is draft else None
            for lead, draft in zip(self._homes, self._drafts, strict=True)
        ]
        return {
            "lead_id": [lead.values["lead_id"] for lead in self._homes],
            "import_id": [self._import_id] * len(made),
            "line": [record.line for record in self.records],
            "outcome": [values["state"] if values else "merged" for values in made],
            "reason": [values["reason"] if values else _MERGED for values in made],
            "notes": ["; ".join(r.notes) if r.notes else None for r in self.records],
            "cells": [orjson.dumps(r.cells).decode() if r.cells else None for r in self.records],
        }

    def write(self) -> None:
        """Write what the next batch must see."""
        tx, now, cause = self._run.tx, self._run.now, self._source.name
        moves = self._stored.save(tx, now)
        copy_rows.send(tx, self._new_leads)
        if store.add_suppressions(tx, self._flagged, cause, now):
            holders = store.find_holders(tx, {contact for contact, _ in self._flagged})
            self._run.outdated |= set(holders) - {lead.values["lead_id"] for lead in self._homes}
        # A lead made earlier in this import has no history yet: its first row takes the new door.
        store.amend_outcomes(tx, [move for move in moves if move.lead_id >= self._run.first_id])
        store.add_moves(tx, [m for m in moves if m.lead_id < self._run.first_id], cause, now)
        for old in self._folded:
            self.log()
            was, values = old.values, self._follow(old).values
            store.fold_lead(tx, was["lead_id"], values["lead_id"])
            reason = f"lead {was['lead_id']} proved to be this property"
            move = Move(values["lead_id"], was["state"], values["state"], reason)
            store.add_moves(tx, [move], cause, now)

    def log(self) -> None:
        """Keep the rows as they arrived."""
        if not self._logged:
            copy_rows.send(self._run.tx, [copy_rows.pack("lead_rows", self._list_rows())])
        self._logged = True

    def list_placed(self) -> Iterator[Placed]:
        for home, draft in zip(self._homes, self._drafts, strict=True):
            values = self._follow(home).values
            outcome = home.values["state"] if home is draft else "merged"
            yield Placed(values["lead_id"], outcome, values["state"], values["reason"])
