"""Follows stored filings through a change: off their leads, and into `filing_changes`."""

from collections.abc import Sequence
from datetime import datetime

from viska_pipeline.core.database.db import Tx
from viska_pipeline.realestate.filings import fields, reposts, store, unwinding
from viska_pipeline.realestate.filings.records import BY_A_PERSON, CONFIDENTIAL, LABELS, Filing
from viska_pipeline.realestate.filings.roll.filling import fill_leads

CORRECTED = "the operator's correction"
REREAD = "reading it again"
CONTRADICTED = "what other filings and leads say"
ROLL = "the appraisal roll"


class Revision:
    """`begin` before the filings are saved and placed, and `finish` after."""

    def __init__(self, tx: Tx, now: datetime) -> None:
        self._tx, self._now = tx, now
        self._before: dict[Filing, tuple[Filing, str]] = {}

    def begin(self, filings: Sequence[Filing], cause: str) -> list[Filing]:
        """Gives the other postings that had their address only from these, and so go with them."""
        if not filings:
            return []
        ids = [filing.filing_id for filing in filings]
        stored = {old.filing_id: old for old in store.load(self._tx, "filing_id = any(%s)", [ids])}
        revived = reposts.revive(self._tx, ids)
        followers = []
        for filing in filings:
            if old := stored.get(filing.filing_id):
                self._before.setdefault(filing, (old, cause))
                if filing.filing_id in revived:
                    filing.retired_at = None
                followers += self._release(filing, old)
        known = {filing.filing_id for filing in self._before}
        followers = list({f.filing_id: f for f in followers if f.filing_id not in known}.values())
        for follower in followers:
            follower.resolved_by = None
        return followers + self.begin(followers, cause)

    def finish(self) -> None:
        tx, now = self._tx, self._now
        left = {old.lead_id: cause for old, cause in self._before.values() if old.lead_id}
        types = [(old.lead_id, str(old.doc_type)) for old, _ in self._before.values()]
        store.take_off_leads(tx, types, now)
        for filing, (old, _) in self._before.items():
            if filing.lead_id and filing.lead_id == old.lead_id and filing.is_signal:
                unwinding.give_back(tx, filing, now)
        fates = {lead: unwinding.tidy(tx, lead, cause, now) for lead, cause in left.items()}
        if left:
            reposts.settle(tx, left, now)
            fill_leads(tx, now, list(left))
        changes = []
        for filing, (old, cause) in self._before.items():
            for name in (*LABELS, "lead_id"):
                was, became = fields.write(old, name), fields.write(filing, name)
                confirmed = name in filing.corrections and name not in old.corrections
                if was == became and not confirmed:
                    continue
                note = None
                if name == "lead_id" and old.lead_id:
                    note = f"lead {old.lead_id} was {fates[old.lead_id]}"
                    unwinding.note_departure(tx, old.lead_id, filing, cause, now)
                changes.append((filing.filing_id, cause, name, was, became, note, now))
        store.add_changes(tx, changes)

    def _release(self, filing: Filing, old: Filing) -> list[Filing]:
        """Make a filing find its property afresh, unless a person or a geocoder has vouched."""
        is_same_address = filing.stated_address == old.stated_address
        if old.reason == CONFIDENTIAL and is_same_address:
            return []
        is_renamed = filing.owner_name != old.owner_name and (is_same_address or not old.address)
        has_street = bool(old.lead_id) and unwinding.take_back(self._tx, old, is_renamed, self._now)
        if filing.retired_at:
            if not is_same_address:
                filing.lead_id = filing.address = None
            return []
        by = filing.resolved_by or ""
        if not (by in BY_A_PERSON or (by.endswith("geocoder") and is_same_address)):
            filing.address = filing.resolved_by = filing.geocoded_at = None
            filing.reason, filing.candidates = "" if filing.is_signal else filing.reason, []
        # With a date at last, it may prove to be another posting of a notice that has a lead.
        is_newly_dated = filing.auction_date and not (old.auction_date or filing.stated_address)
        if has_street or is_newly_dated:
            filing.lead_id = None
        if is_same_address or not has_street:
            return []
        borrowed = "lead_id = %s and resolved_by = 'lead' and stated_address is null"
        others = store.load(self._tx, borrowed, [old.lead_id])
        return [other for other in others if reposts.is_same_sale(old, other)]
