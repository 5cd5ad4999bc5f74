"""One batch of records on its way in: look up, place, write, then log.

`place` never uses the database and the other steps mostly wait on it, so batches can overlap: a
batch is looked up before the one in front of it is written, and catches up with that in memory.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime

import orjson

from viska_pipeline.core.clock import day_of
from viska_pipeline.core.database.db import Tx
from viska_pipeline.core.faults import Refused
from viska_pipeline.realestate.leads import copy_rows, folding, statements, store
from viska_pipeline.realestate.leads.forgotten import REASON, ForgottenHouses, is_forgotten
from viska_pipeline.realestate.leads.identity import Clues, describe
from viska_pipeline.realestate.leads.merging import merge_contacts
from viska_pipeline.realestate.leads.placing import Placer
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
    has_repairs: bool
    forgotten: ForgottenHouses
    first_id: int
    next_id: int
    outdated: set[int] = field(default_factory=set)
    """Other leads that hold a contact which a row has flagged."""
    revived: set[int] = field(default_factory=set)
    """Leads that a row has joined, and that still have the word of an undone import."""


def make_draft(record: LeadRecord, source: str, now: datetime) -> Lead:
    """The lead that this record would make alone. The two share their contacts."""
    values, phones, emails = describe(record), record.phones, record.emails
    if "listed" in values:
        values.setdefault("listing_date", day_of(now))
        values.setdefault("listing_source", source)
    return Lead(
        values,
        merge_contacts(phones) if len(phones) > 1 else phones,
        merge_contacts(emails) if len(emails) > 1 else emails,
    )


class Batch:
    def __init__(self, run: Run, records: list[LeadRecord], source: Source, import_id: int) -> None:
        self.records = records
        self._run, self._source, self._import_id = run, source, import_id
        self._drafts = [make_draft(record, source.name, run.now) for record in records]
        self._flagged = set(self._find_flagged())
        self._clues = Clues([draft.values for draft in self._drafts])
        # Where each record went. One that made a new lead went to its own draft.
        self._homes: list[Lead] = []
        self._said: list[str | None] = []
        self._contested: list[str | None] = [None] * len(records)
        if short := self._clues.short_keys:
            # The lead may come to have a fuller key than its row.
            keys = (draft.values.get("street_key") for draft in self._drafts)
            self._contested = [key if key in short else None for key in keys]
        self._logged = False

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
        self._repaired = self._find_repaired() if self._run.has_repairs else {}
        named = {record.lead_id for record in self.records if record.lead_id}
        named.update(how.about for how in self._repaired.values() if how.about)
        self._aliases = store.follow_aliases(tx, named)
        candidates = store.find_candidates(tx, self._clues)
        self._marked = self._run.forgotten.find_candidates(d.values for d in self._drafts)
        candidates |= self._marked
        self._stored = Stored(tx, candidates | named | {*self._aliases.values()})
        contacts = list_contacts([*self._drafts, *self._stored.leads.values()])
        self._suppressed = store.load_suppressions(tx, contacts)

    def _find_repaired(self) -> dict[Lead, statements.How]:
        keys = {
            draft: statements.make_row_key(draft.values, record.cells)
            for record, draft in zip(self.records, self._drafts, strict=True)
            if record.cells and not record.lead_id
        }
        found = statements.find_repaired(self._run.tx, [*keys.values()])
        return {draft: found[key] for draft, key in keys.items() if key in found}

    @property
    def has_folds(self) -> bool:
        """Only the database knows all that a fold moves, so the next batch must wait for it."""
        return bool(self._placer.folded)

    def catch_up_with(self, earlier: "Batch") -> None:
        """Take over what the batch in front has changed, which `look_up` came too soon to see."""
        both = earlier._stored.leads.keys() & self._stored.leads.keys()
        near = {*earlier._placer.list_near(self._clues), *(earlier._stored.leads[i] for i in both)}
        # The other thread may still be writing the originals.
        leads = [lead.copy() for lead in near.intersection(earlier._homes)]
        for values in (lead.values for lead in leads if "created_at" not in lead.values):
            values["created_at"] = self._run.now
            if self._source.inbox_id:
                values["inbox_id"] = self._source.inbox_id
        self._stored.adopt(leads)
        for contact in earlier._suppressed.keys() & list_contacts(leads):
            self._suppressed[contact] |= earlier._suppressed[contact]
        for contact, kind in earlier._flagged:
            self._suppressed[contact].add(kind)

    def place(self) -> None:
        """Give each record a lead, and each such lead its door."""
        run = self._run
        # A wrong number may be taken back, and the file's own warning must outlast that.
        self._flagged = {
            (contact, kind)
            for contact, kind in self._flagged
            if kind not in (kinds := self._suppressed[contact]) or "wrong_number" in kinds
        }
        for contact, kind in self._flagged:
            self._suppressed[contact].add(kind)
        stored = (lead for _, lead in sorted(self._stored.leads.items()))
        placer = self._placer = Placer(stored, self._clues.shorten)
        created = []
        any_forgotten = self._marked or any(map(is_forgotten, self._stored.leads.values()))
        for record, draft in zip(self.records, self._drafts, strict=True):
            how = statements.find_how(record) if record.lead_id else statements.PLAIN
            if self._repaired and draft in self._repaired:
                how = self._repaired[draft]
            doubt = draft.values.get("doubt")
            lead = known = None
            if how.about or placer.may_know(draft.values):
                named = self._find_named(how.about) if how.about else None
                lead, known = placer.find(draft, how, named)
            if any_forgotten and (emptied := self._find_forgotten(draft, lead)):
                record.cells, record.notes = None, (f"passed over: its owner was {REASON}",)
                self._contested[len(self._homes)] = None
                self._homes.append(emptied)
                self._said.append(None)
                continue
            draft.values["lead_id"] = lead.values["lead_id"] if lead else run.next_id
            said = draft if draft.values.get("doubt") is doubt else self._redraft(record, draft)
            self._said.append(statements.write(said, how))
            if lead is None:
                placer.add(lead := draft)
                run.next_id += 1
                created.append(lead)
            else:
                note = placer.join(draft, how, lead, known)
                if "orphaned" in lead.values:
                    run.revived.add(lead.values["lead_id"])
                elif note:
                    record.notes += (note,)
            self._homes.append(lead)
        for lead in dict.fromkeys(self._homes):
            decide(lead, self._suppressed, run.criteria)
        self._save_stored = self._stored.prepare(run.now)
        self._new_leads = copy_rows.pack_leads(created, self._source.inbox_id, run.now)

    def _redraft(self, record: LeadRecord, doubted: Lead) -> Lead:
        """A doubt that other leads cast on a row is no part of what it said."""
        draft = make_draft(record, self._source.name, self._run.now)
        draft.values["lead_id"] = doubted.values["lead_id"]
        self._contested[len(self._homes)] = draft.values.get("street_key")
        return draft

    def _find_named(self, lead_id: int) -> Lead:
        lead = self._stored.leads.get(self._aliases.get(lead_id, lead_id))
        if lead is None:
            raise Refused(f"there is no lead {lead_id}")
        return self._placer.follow(lead)

    def _find_forgotten(self, draft: Lead, lead: Lead | None) -> Lead | None:
        if lead and is_forgotten(lead):
            return lead
        lead_id = self._run.forgotten.find(draft.values, lead.values if lead else {})
        return self._stored.leads[lead_id] if lead_id else None

    def pack_rows(self) -> copy_rows.Shipment:
        made = [
            lead.values if lead is draft else None
            for lead, draft in zip(self._homes, self._drafts, strict=True)
        ]
        columns: copy_rows.Columns = {
            "lead_id": [lead.values["lead_id"] for lead in self._homes],
            "import_id": [self._import_id] * len(made),
            "line": [record.line for record in self.records],
            "outcome": [values["state"] if values else "merged" for values in made],
            "reason": [values["reason"] if values else _MERGED for values in made],
            "notes": ["; ".join(r.notes) if r.notes else None for r in self.records],
            "said": self._said,
            "contested": self._contested,
            "cells": [orjson.dumps(r.cells).decode() if r.cells else None for r in self.records],
        }
        return copy_rows.pack("lead_rows", columns)

    def write(self) -> None:
        """Write what the next batch must see."""
        tx, now, cause = self._run.tx, self._run.now, self._source.name
        moves = self._save_stored(tx)
        copy_rows.send(tx, self._new_leads)
        if store.add_suppressions(tx, self._flagged, cause, now):
            holders = store.find_holders(tx, {contact for contact, _ in self._flagged})
            self._run.outdated |= set(holders) - {lead.values["lead_id"] for lead in self._homes}
        # A lead made earlier in this import has no history yet: its first row takes the new door.
        store.amend_outcomes(tx, [move for move in moves if move.lead_id >= self._run.first_id])
        store.add_moves(tx, [m for m in moves if m.lead_id < self._run.first_id], cause, now)
        if self.has_folds:
            self.log(self.pack_rows())
        for old in self._placer.folded:
            was, values = old.values, self._placer.follow(old).values
            folding.fold(tx, was["lead_id"], values["lead_id"])
            reason = f"lead {was['lead_id']} proved to be this property"
            move = Move(values["lead_id"], was["state"], values["state"], reason)
            store.add_moves(tx, [move], cause, now)

    def log(self, rows: copy_rows.Shipment) -> None:
        """Keep the rows as they arrived."""
        if not self._logged:
            copy_rows.send(self._run.tx, [rows])
        self._logged = True

    def list_placed(self) -> Iterator[Placed]:
        for home, draft in zip(self._homes, self._drafts, strict=True):
            values = self._placer.follow(home).values
            outcome = home.values["state"] if home is draft else "merged"
            yield Placed(values["lead_id"], outcome, values["state"], values["reason"])
