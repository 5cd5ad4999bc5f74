"""Work stored leads out again without some of their rows. The caller holds the turn."""

from collections import defaultdict
from collections.abc import Collection, Container, Iterable, Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from datetime import datetime

from viska_pipeline.core.database.db import Tx
from viska_pipeline.core.incoming import inbox
from viska_pipeline.realestate.leads import copy_rows, folding, merging, routing, statements, store
from viska_pipeline.realestate.leads.contacts import Email, Phone
from viska_pipeline.realestate.leads.forgotten import is_forgotten
from viska_pipeline.realestate.leads.identity import Clues, is_same_owner
from viska_pipeline.realestate.leads.records import ORPHANED, Lead, Move, Values
from viska_pipeline.realestate.leads.replaying import add_up, replay, restate, take_contacts
from viska_pipeline.realestate.leads.rules import decide
from viska_pipeline.realestate.leads.statements import Said

CAUSE = "the operator's correction"
_AT_PLACES = "ctid = any(string_to_array(%s, chr(31))::tid[])"


@dataclass
class Changes:
    """The ids of the leads that were..."""

    removed: set[int] = field(default_factory=set)
    orphaned: set[int] = field(default_factory=set)
    changed: set[int] = field(default_factory=set)
    split_off: set[int] = field(default_factory=set)
    joined: set[int] = field(default_factory=set)


def rework(
    tx: Tx, lead_ids: Iterable[int], cause: str, now: datetime, leaving: Container[str] = ()
) -> Changes:
    """Without the rows of undone imports, and those at the places that are `leaving`."""
    changes = Changes()
    done: set[int] = set()
    unwritten: _Rework | None = None
    # Each batch is worked out while the other thread writes the one before it.
    with routing.tuned_for_bulk(), routing.second_thread(tx) as database:
        for ids in routing.in_batches(each for each in sorted(lead_ids) if each not in done):
            batch = _Rework(tx, ids, leaving, changes)
            if unwritten and not batch.marks.isdisjoint(unwritten.marks):
                unwritten.write(cause, now)
                unwritten, batch = None, _Rework(tx, ids, leaving, changes)
            done.update(batch.lead_ids)
            writing = database.submit(unwritten.write, cause, now) if unwritten else None
            batch.work_out()
            if writing:
                writing.result()
            unwritten = batch
        if unwritten:
            unwritten.write(cause, now)
    return changes


def reword(
    tx: Tx,
    lead_id: int,
    places: Collection[str],
    word: Values,
    now: datetime,
    kept: Sequence[str] = (),
) -> None:
    """Have these rows say `word` instead, where None says nothing. Then `redecide` their lead."""
    stored, rows = routing.Stored(tx, [lead_id]), statements.load(tx, [lead_id])
    reworded = []
    for row in rows:
        if row.place in places and row.said:
            draft, how = statements.read(row.said)
            draft.values = {name: v for name, v in (draft.values | word).items() if v is not None}
            row = row._replace(said=statements.write(draft, how))
            tx.execute("update lead_rows set said = %s where ctid = %s::tid", [row.said, row.place])
        reworded.append(row)
    restate(stored.leads[lead_id], add_up(rows), add_up(reworded), kept)
    stored.save(tx, now)


def reopen_faults(tx: Tx, lead_ids: Collection[int], cause: str, now: datetime) -> None:
    """Those that are neither held nor mended, and rest on a broken row, are error rows again."""
    query = """select lead_id from leads where lead_id = any(%s::bigint[])
        and coalesce(hold_state, street_key, source_key, parcel_key) is null"""
    # The row that made the lead may be gone, and one that came again counts as merged.
    promote = """update lead_rows set outcome = 'error', reason = %s
        where ctid = %s::tid and outcome = 'merged'"""
    for (lead_id,) in store.fetch(tx, query, folding.write_ids(lead_ids)):
        rows = sorted(statements.load(tx, [lead_id]), key=lambda row: not row.stands_alone)
        if fault := add_up(rows).values.get("fault"):
            if tx.execute(promote, [fault, rows[0].place]).rowcount:
                inbox.recount(tx, [rows[0].inbox_id], "merged", "error")
            tx.execute("update leads set fault = %s where lead_id = %s", [fault, lead_id])
            routing.redecide(tx, [lead_id], cause, now)


def _load_with_neighbours(tx: Tx, lead_ids: Collection[int]) -> tuple[list[Said], set[str]]:
    """Also the rows of each lead that one of theirs could have gone to, and so on; and the keys
    by which those were sought."""
    contested = """select lead_id from string_to_table(%s, chr(31)) as key
        join lead_rows on contested = key collate "C" """
    seen, rows = set(lead_ids), []
    keys: set[str] = set()
    while lead_ids:
        found = statements.load(tx, lead_ids)
        rows += found
        said = [statements.read_values(row.said) for row in found if row.said]
        for values in said:
            # A lead in another ZIP may have had none when this row came.
            values.pop("zip", None)
        clues = Clues(said)
        keys.update(clues.streets, clues.parcels, clues.sources)
        near = {lead_id for (lead_id,) in store.fetch(tx, contested, store.joined(clues.streets))}
        lead_ids = (near | store.find_candidates(tx, clues)) - seen
        seen |= lead_ids
    return sorted(rows, key=lambda row: row[:2]), keys - {""}


def keep_opt_outs(tx: Tx, lead_ids: Collection[int], now: datetime) -> None:
    """An opt-out bars its owner's other contacts through their lead, which may now part them."""
    query = """select phone from lead_phones
        where unusable = 'opted out' and lead_id = any(%(ids)s::bigint[])
        union select email from lead_emails
        where unusable = 'opted out' and lead_id = any(%(ids)s::bigint[])"""
    found = tx.execute(query, {"ids": folding.write_ids(lead_ids)}, prepare=False)
    barred = {(contact, "opt_out") for (contact,) in found}
    store.add_suppressions(tx, barred, "an opt-out at another of the owner's contacts", now)


def _list_refusals(lead: Lead) -> list[tuple[Phone | Email, str | None]]:
    """Its opted-out contacts, each with whose it is."""
    owner = lead.values.get("owner_name")
    return [(each, each.person or owner) for each in lead.contacts if each.unusable == "opted out"]


def _keep_refusals(lead: Lead, refusals: list[tuple[Phone | Email, str | None]]) -> None:
    """The owner's own stay on the lead, to bar the contacts that a later list or trace brings."""
    for contact, person in refusals:
        is_anothers = person and is_same_owner({"owner_name": person}, lead.values) is False
        if is_anothers or any(each.contact == contact.contact for each in lead.contacts):
            continue
        if isinstance(contact, Phone):
            lead.phones.append(contact)
        else:
            lead.emails.append(contact)


def take_id(tx: Tx, lead: Lead) -> int:
    lead_id = lead.values["lead_id"] = store.take_first_id(tx)
    return lead_id


def save(
    tx: Tx, stored: routing.Stored, new: list[Lead], inbox_id: int | None, cause: str, now: datetime
) -> None:
    """Give stored and new leads their doors, and write them."""
    leads = [*stored.leads.values(), *new]
    suppressed, criteria = (
        store.load_suppressions(tx, routing.list_contacts(leads)),
        store.load_criteria(tx),
    )
    for lead in leads:
        if not is_forgotten(lead):
            decide(lead, suppressed, criteria)
    moves = stored.save(tx, now)
    copy_rows.send(tx, copy_rows.pack_leads(new, inbox_id, now))
    for values in (lead.values for lead in new):
        moves.append(Move(values["lead_id"], values["state"], values["state"], values["reason"]))
    store.add_moves(tx, moves, cause, now)


class _Rework:
    """One batch of leads that nothing outside it could match."""

    def __init__(self, tx: Tx, ids: list[int], leaving: Container[str], changes: Changes) -> None:
        rows, keys = _load_with_neighbours(tx, ids)
        self._tx, self._rows, self._changes = tx, rows, changes
        self._leaving = {row.place for row in rows if row.is_undone or row.place in leaving}
        self._own: defaultdict[int, list[Said]] = defaultdict(list)
        for row in rows:
            self._own[row.lead_id].append(row)
        self._stored = routing.Stored(tx, self._own)
        self._leads = self._stored.leads
        self._new: dict[Lead, list[Said]] = {}
        self._moved: list[tuple[Said, Lead]] = []
        self._folded: dict[int, Lead] = {}
        self._living = {i for i, lead in self._leads.items() if not is_forgotten(lead)}
        self._standing = {r.lead_id for r in self._stay(rows) if r.stands_alone} & self._living
        self._orphans: set[int] = set()
        if fallen := self._living - self._standing:
            self._orphans = folding.find_worked_on(tx, fallen) | self._find_typed(fallen)
        self.lead_ids = list(self._own)
        self.marks = {*self.lead_ids, *keys}
        """Batches that share none of these cannot bear on each other."""

    def work_out(self) -> None:
        """It does not use the database."""
        leads, standing, orphans = self._leads, self._standing, self._orphans
        refusals = {leads[lead_id]: _list_refusals(leads[lead_id]) for lead_id in standing}
        self._restate(self._living, standing)
        for lead, refused in refusals.items():
            _keep_refusals(lead, refused)
        for lead_id in orphans:
            self._orphan(leads[lead_id])
        self._join_twins(standing, orphans)
        self._changes.changed.update(filter(self._stored.has_changed, standing))

    def write(self, cause: str, now: datetime) -> None:
        tx, changes, leads = self._tx, self._changes, self._leads
        standing, orphans = self._standing, self._orphans
        fallen = self._living - standing
        kept = orphans - self._folded.keys()
        gone = (r.place for r in self._rows if r.place in self._leaving and r.lead_id not in kept)
        folding.delete_rows(tx, _AT_PLACES, store.joined(gone))
        for lead_id in (*self._folded, *(fallen - orphans)):
            del leads[lead_id]
        changes.split_off.update(take_id(tx, lead) for lead in self._new)
        for row, lead in self._moved:
            query = "update lead_rows set lead_id = %s where ctid = %s::tid"
            tx.execute(query, [lead.values["lead_id"], row.place])
        folding.remove(tx, fallen - orphans)
        if self._folded:
            query = "update leads set street_key = null where lead_id = any(%s)"
            tx.execute(query, [list(self._folded)])
        save(tx, self._stored, list(self._new), None, cause, now)
        for old_id, lead in self._folded.items():
            folding.fold(tx, old_id, lead.values["lead_id"])
        reopen_faults(tx, standing, cause, now)
        statements.end_joins(tx, standing)
        changes.removed |= fallen - orphans
        changes.joined.update(self._folded)

    def _find_typed(self, lead_ids: set[int]) -> set[int]:
        """Those to which a person gave an address or a number."""
        leaning = [row for i in lead_ids for row in self._stay(self._own[i])]
        query = """select import_id from lead_imports
            where import_id = any(%s::bigint[]) and starts_with(source, %s)"""
        imports = folding.write_ids({row.import_id for row in leaning})
        typed = {import_id for (import_id,) in store.fetch(self._tx, query, imports, CAUSE)}
        return {row.lead_id for row in leaning if row.import_id in typed}

    def _stay(self, rows: Iterable[Said]) -> list[Said]:
        return [row for row in rows if row.place not in self._leaving]

    def _is_placed_by_hand(self, lead_id: int) -> bool:
        """Its first row came by a repair or a split, and its own address would lead it astray."""
        said = next(row for row in self._stay(self._own[lead_id]) if row.stands_alone).said
        return bool(said and statements.read_how(said).repaired)

    def _restate(self, living: set[int], standing: set[int]) -> None:
        """Rows find their leads afresh, where replaying them all gives the leads as they stand."""
        placed = set(filter(self._is_placed_by_hand, standing))
        fixed = placed | {row.lead_id for row in self._rows if row.is_filing or not row.said}
        rows = [row for row in self._rows if row.lead_id in living and row.said]
        old = {
            own[0].lead_id: lead
            for lead, own in replay(rows).items()
            if own[0].lead_id not in fixed
            and len(own) == len(self._own[own[0].lead_id])
            and all(row.lead_id == own[0].lead_id for row in own)
        }
        for lead_id in standing - old.keys():
            own = self._own[lead_id]
            if len(stay := self._stay(own)) < len(own):
                # What a filing said before 0.2.0 is not known, so it may vouch for these too.
                is_vouched = any(row.stands_alone and not row.said for row in stay)
                kept = (*merging.ADDRESS, *merging.OWNER) if is_vouched else ()
                if lead_id in placed:
                    kept = (*kept, *merging.ADDRESS, "parcel_key", "source_key")
                restate(self._leads[lead_id], add_up(own), add_up(stay), kept)
                self._revive(self._leads[lead_id], stay)
        groups = replay(r for r in self._stay(rows) if r.lead_id in old and r.lead_id in standing)
        heirs: dict[int, Lead] = {}
        for new, own in groups.items():
            for lead_id in {row.lead_id for row in own}:
                if lead_id not in heirs or _door(new) == _door(self._leads[lead_id]) != (
                    None,
                    None,
                ):
                    heirs[lead_id] = new
        for new, own in groups.items():
            if not any(heirs[row.lead_id] is new for row in own):
                self._split_off(new, own, self._leads[own[0].lead_id], old[own[0].lead_id])
        for new, own in groups.items():
            if ids := sorted({row.lead_id for row in own if heirs[row.lead_id] is new}):
                lead = self._leads[ids[0]]
                restate(lead, old[ids[0]], new)
                self._revive(lead, own)
                for lead_id in ids[1:]:
                    restate(other := self._leads[lead_id], old[lead_id], deepcopy(new))
                    self._fold(other, lead)
                self._moved += [(row, lead) for row in own if row.lead_id not in ids]

    def _split_off(self, new: Lead, own: list[Said], parent: Lead, old: Lead) -> None:
        take_contacts(new, parent, old)
        self._new[new] = own
        self._moved += [(row, new) for row in own]

    @staticmethod
    def _revive(lead: Lead, own: list[Said]) -> None:
        values = lead.values
        if inbox_id := own[0].inbox_id:
            values["inbox_id"] = inbox_id
        if values.pop("orphaned", False) and values.get("hold_reason") == ORPHANED:
            del values["hold_state"], values["hold_reason"]

    def _orphan(self, lead: Lead) -> None:
        """It leaves every list, and stays whole for the sake of its calls and notes."""
        values = lead.values
        if not values.get("orphaned"):
            self._changes.orphaned.add(values["lead_id"])
            values["orphaned"] = True
            values.pop("fault", None)
            if values.get("hold_state") != "disqualified":
                values.update(hold_state="disqualified", hold_reason=ORPHANED)

    def _join_twins(self, standing: set[int], orphans: set[int]) -> None:
        """A row may now have the address that another lead had kept from it."""
        homes: dict[object, Lead] = {}
        stored = [self._leads[i] for i in sorted(standing) if i not in self._folded]
        for lead in (*stored, *self._new, *map(self._leads.__getitem__, orphans)):
            if None in (door := _door(lead)) or (home := homes.setdefault(door, lead)) is lead:
                continue
            if own := self._new.pop(lead, None):
                merging.absorb(home, lead)
                self._moved = [(row, home if row in own else to) for row, to in self._moved]
            elif lead.values.get("orphaned"):
                self._folded[lead.values["lead_id"]] = home
            else:
                self._fold(lead, home)

    def _fold(self, other: Lead, lead: Lead) -> None:
        merging.absorb(lead, other)
        self._folded[other.values["lead_id"]] = lead


def _door(lead: Lead) -> tuple[str | None, str | None]:
    return lead.values.get("street_key"), lead.values.get("zip")
