"""Records filings, finds their properties, makes their leads and applies their releases.

The caller owns the transaction.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime

from viska_pipeline.core.database.db import Tx
from viska_pipeline.core.digests import digest
from viska_pipeline.core.monitoring import events
from viska_pipeline.realestate.filings import fields, forgotten, reposts, rules, sense, store
from viska_pipeline.realestate.filings.matching import (
    Clues,
    Geocoded,
    Resolution,
    fit_legal,
    match_roll,
    match_stated,
)
from viska_pipeline.realestate.filings.records import (
    BY_A_PERSON,
    CONFIDENTIAL,
    FORGOTTEN,
    PASSED_OVER,
    Filing,
    Received,
    forgotten_identity,
)
from viska_pipeline.realestate.filings.revising import CONTRADICTED, ROLL, Revision
from viska_pipeline.realestate.filings.roll import store as roll_store
from viska_pipeline.realestate.filings.roll.filling import fill_leads
from viska_pipeline.realestate.filings.settings import EXTRACTOR, DocType
from viska_pipeline.realestate.filings.sources.registry import label
from viska_pipeline.realestate.filings.unwinding import read_owner
from viska_pipeline.realestate.geo import zips
from viska_pipeline.realestate.leads.addresses import parse_address
from viska_pipeline.realestate.leads.forgotten import ForgottenHouses
from viska_pipeline.realestate.leads.intake import add_records
from viska_pipeline.realestate.leads.records import Facts, LeadRecord, Source
from viska_pipeline.realestate.leads.routing import in_batches
from viska_pipeline.realestate.leads.store import take_turn

Types = Mapping[str, DocType]
_Facts = Mapping[Filing, Facts]
# A builder owns thousands of lots, and its name alone will never pick one.
_MOST_OWNED = 300


def _names_property(types: Types, filing: Filing) -> bool:
    return types.get(filing.doc_type or "", DocType()).names_property


def ask_roll(
    tx: Tx, filings: Sequence[Filing], types: Types
) -> Iterator[tuple[Filing, Clues, Resolution | None]]:
    """Each filing with what the roll makes of it, if anything."""
    has_roll = roll_store.newest_load(tx) is not None
    for batch in in_batches(filings):
        clues = list(map(Clues.of, batch))
        keys = [_list_keys(filing, each) for filing, each in zip(batch, clues, strict=True)]
        parcels = defaultdict(list)
        for key, parcel in roll_store.find_parcels(tx, set().union(*keys)) if has_roll else ():
            parcels[key].append(parcel)
        for filing, each, own in zip(batch, clues, keys, strict=True):
            near = {
                parcel[:2]: parcel
                for key in sorted(own)
                for parcel in parcels[key][: _MOST_OWNED if key in filing.owner_keys else None]
                if not (each.legal and key in each.legal.keys) or fit_legal(each.legal, parcel)
            }
            names_property = _names_property(types, filing)
            yield filing, each, match_roll(filing, each, near.values(), names_property)


def _list_keys(filing: Filing, clues: Clues) -> set[str]:
    keys = [clues.parcel_key, clues.address and clues.address.key, *filing.owner_keys]
    keys += clues.legal.keys if clues.legal else []
    return {key for key in keys if key}


class Recorder:
    """`geocoded` is None when no geocoder is on. `counters` are emitted by `finish`."""

    def __init__(
        self, tx: Tx, types: Types, source: Source, now: datetime, geocoded: Geocoded | None
    ) -> None:
        take_turn(tx)
        self.tx, self.types, self._source, self.now = tx, types, source, now
        self._geocoded = geocoded
        self.counters: Counter[str] = Counter()

    def record(self, received: Sequence[Received], inbox_id: int) -> list[tuple[Filing, bool]]:
        """The stored filing for each one received, and whether it is new."""
        store.forget_attempt(self.tx, inbox_id)
        stored: list[tuple[Filing, bool]] = []
        houses = ForgottenHouses(self.tx)
        for batch in in_batches(received):
            for item in batch if houses else ():
                if forgotten.is_theirs(houses, item.filing):
                    item.filing.set_aside("skipped", PASSED_OVER)
            landed = self.take_in(batch, inbox_id)
            rows = []
            for at, ((f, is_new), (_, cells, _)) in enumerate(zip(landed, batch, strict=True)):
                kept = {} if cells and f.identity.startswith(FORGOTTEN) else cells
                outcome = f.status if is_new else "merged"
                rows.append((inbox_id, len(stored) + at + 1, f.filing_id, outcome, kept))
            store.add_rows(self.tx, rows)
            stored += landed
            theirs = [
                f.filing_id
                for f, _ in (landed if houses else ())
                if f.reason == PASSED_OVER or f.lead_id in houses.lead_ids
            ]
            forgotten.erase_filings(self.tx, theirs)
        return stored

    def take_in(self, batch: Sequence[Received], inbox_id: int) -> list[tuple[Filing, bool]]:
        for filing, cells, _ in batch:
            if cells is None:
                filing.document_id = inbox_id
                sense.note_buildings(filing)
        landed, changed = self._merge(batch)
        facts = {f: item.facts for (f, _), item in zip(landed, batch, strict=True) if item.facts}
        self.settle(changed, facts)
        return landed

    def settle(self, filings: Sequence[Filing], facts: _Facts, cause: str = "") -> None:
        """Test, place and save these. With a `cause`, they no longer say what is stored."""
        revision, revised = Revision(self.tx, self.now), filings if cause else ()
        in_hand = [*filings, *revision.begin(revised, cause)]
        for filing in in_hand:
            rules.triage(filing)
        doubted = sense.withdraw_addresses(self.tx, in_hand)
        following = revision.begin(doubted, CONTRADICTED)
        in_hand = list({f.filing_id: f for f in (*following, *doubted, *in_hand)}.values())
        for filing in (*doubted, *following):
            rules.triage(filing)
        for filing in (*revised, *doubted):
            if not rules.makes_lead(filing) and filing.reason != CONFIDENTIAL:
                filing.lead_id = filing.address = None
        self.resolve(in_hand, facts, save_all=True)
        self._apply_releases(in_hand)
        revision.finish()

    def resolve(self, filings: Sequence[Filing], facts: _Facts, *, save_all: bool = False) -> None:
        """Find the properties of those that are signals. Saves the ones whose answer changed."""
        signals = [
            f for f in filings if rules.makes_lead(f) and not (f.retired_at or rules.is_paid(f))
        ]
        answers = []
        for filing, clues, found in ask_roll(self.tx, signals, self.types):
            asked = filing.stated_address in (self._geocoded or ())
            settled = filing.geocoded_at and not (found or asked)
            if typed := filing.corrections.get("stated_address"):
                found = Resolution("the operator gave its address", typed, "operator")
            elif filing.resolved_by in BY_A_PERSON or settled:
                found = Resolution(
                    filing.reason, filing.address, filing.resolved_by, None, filing.candidates
                )
            elif not found:
                names_property = _names_property(self.types, filing)
                found = match_stated(filing, clues, self._geocoded, names_property)
            if asked:
                filing.geocoded_at = self.now
            differs = (found.reason, found.candidates) != (filing.reason, filing.candidates)
            if save_all or asked or differs:
                answers.append((filing, found))
        self.place(answers, facts, filings if save_all else [filing for filing, _ in answers])

    def recheck(self) -> None:
        """A new roll may contradict an address that was taken from a page."""
        unproved = """document_id is not null and retired_at is null and address is not null
            and (resolved_by = 'stated address' or resolved_by like '%geocoder')"""
        wrong = [
            filing
            for filing, _, found in ask_roll(self.tx, store.load(self.tx, unproved), self.types)
            if found
            and not found.withheld
            and parse_address(found.address or "").key != parse_address(filing.address or "").key
        ]
        self.settle(wrong, {}, ROLL)

    def place(
        self, answers: Sequence[tuple[Filing, Resolution]], facts: _Facts, to_save: Sequence[Filing]
    ) -> None:
        tx, now = self.tx, self.now
        kept = [(filing, found) for filing, found in answers if not found.withheld]
        made = [_make_record(filing, found, facts.get(filing, {})) for filing, found in kept]
        reposted = reposts.find_leads(
            tx, [filing for filing, _ in kept], {filing for filing, found in kept if found.address}
        )
        for (filing, _), record in zip(kept, made, strict=True):
            record.lead_id = reposted.get(filing, record.lead_id)
        placed = add_records(tx, made, self._source, now) if made else []
        left = [(f.lead_id, str(f.doc_type)) for f, _ in answers if f.lead_id]
        for filing, found in answers:
            if filing.lead_id and found.address and not filing.address:
                self.counters["addresses_found_later"] += 1
            _take_answer(filing, found)
        for (filing, _), landing in zip(kept, placed, strict=True):
            filing.lead_id = landing.lead_id
            self.counters["prep_sheet_updates"] += landing.state == "prep"
        store.save(tx, to_save, self._source.inbox_id, now)
        store.take_off_leads(tx, left, now)
        if placed:
            fill_leads(tx, now, [landing.lead_id for landing in placed])
        if dated := [f.lead_id for f, _ in kept if f.auction_date and f.lead_id]:
            store.adopt_lead_addresses(tx, now, [f.lead_id for f in reposted if f.lead_id])
            reposts.settle(tx, dated, now)

    def retire(self, filing_ids: set[int], reason: str, by: int | None = None) -> None:
        if filing_ids:
            ended = store.retire(self.tx, filing_ids, reason, by, self.now)
            store.take_off_leads(self.tx, ended, self.now)
            self.counters["signals_retired"] += len(ended)

    def finish(self) -> None:
        events.count(self.tx, EXTRACTOR, self.counters, self.now)

    def _merge(self, batch: Sequence[Received]) -> tuple[list[tuple[Filing, bool]], list[Filing]]:
        known = defaultdict(list)

        def remember(filing: Filing) -> None:
            for key in {filing.identity, filing.filename} - {None}:
                known[key].append(filing)

        for filing in store.load_known(self.tx, [item.filing for item in batch]):
            remember(filing)
        landed = []
        changed: dict[Filing, None] = {}
        for new, _, _ in batch:
            if emptied := known.get(forgotten_identity(new)):
                landed.append((emptied[0], False))
                continue
            near = (*known[new.identity], *known[new.filename])
            alike = (f for f in near if rules.is_same_document(fields.undo_overruling(f), new))
            same = next(alike, None)
            landed.append((same or new, not same))
            if not same:
                remember(new)
            if not same or rules.merge(same, new):
                changed[same or new] = None
        fresh = [filing for filing, is_new in landed if is_new]
        for filing, filing_id in zip(fresh, store.take_ids(self.tx, len(fresh)), strict=True):
            filing.filing_id = filing_id
        return landed, list(changed)

    def _apply_releases(self, changed: Sequence[Filing]) -> None:
        """A release may come before or after what it ends."""
        self.retire({f.filing_id for f in changed if rules.is_paid(f)}, "paid off")
        in_hand = {filing.filing_id: filing for filing in changed}
        releases = [
            in_hand.get(release.filing_id, release)
            for release in store.load_unused_releases(self.tx, changed)
        ]
        live = defaultdict(list)
        for filing in store.load_live(self.tx, releases):
            for key in rules.list_links(filing):
                live[key].append(filing)
        used = []
        for release in releases:
            near = {
                f: None for key in rules.list_links(release) for f in live[key] if not f.retired_at
            }
            if ended := rules.find_released(release, list(near)):
                ids = {filing.filing_id for filing in ended}
                self.retire(ids, f"released by filing {release.filing_id}", release.filing_id)
                for filing in ended:
                    filing.retired_at = self.now
                release.reason = (
                    f"a full release: it ends filing {', '.join(map(str, sorted(ids)))}"
                )
                used.append(release)
        store.save(self.tx, used, None, self.now)


def _make_record(filing: Filing, found: Resolution, given: Facts) -> LeadRecord:
    facts = given.copy()
    if filing.legal_description:
        facts["legal_description"] = filing.legal_description
    if filing.auction_date:
        facts["auction_date"] = filing.auction_date
    # An id that is in doubt, or was read from a picture, could join the lead to a stranger's.
    stated_id = None if found.candidates or filing.is_scanned else filing.parcel_id
    record = LeadRecord(
        found.address,
        county=found.parcel.county if found.parcel else None if found.address else filing.county,
        parcel_id=found.parcel.parcel_id if found.parcel else stated_id,
        owner=read_owner(filing),
        facts=facts,
        lists=(label(str(filing.doc_type)),),
        lead_id=filing.lead_id if filing.status == "needs_address" else None,
        notes=(f"filing {filing.filing_id}",),
    )
    if found.address and not found.parcel and _names_its_county(filing):
        record.county = filing.county
    if not found.address:
        record.doubt = found.reason
        record.source_key = f"filing:{filing.filing_id}:{digest(filing.address)[:8]}"
    return record


def _names_its_county(filing: Filing) -> bool:
    """A debtor may live in another county than the one that holds the filing."""
    return bool(filing.legal_description or filing.parcel_id or filing.auction_date)


def _take_answer(filing: Filing, found: Resolution) -> None:
    filing.reason, filing.candidates = found.reason, found.candidates
    filing.address, filing.resolved_by = found.address, found.resolved_by
    filing.status = "skipped" if found.withheld else rules.judge(filing)
    if "county" in filing.corrections:
        return
    if found.parcel:
        filing.county = found.parcel.county
    elif found.address and not filing.county:
        place = zips.resolve(parse_address(found.address).zip)
        filing.county = (place and place.county) or None
