"""Gather chunks into pulls, and let a finished pull add to its ZIP or replace it."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Literal

from viska_pipeline.core.clock import Clock
from viska_pipeline.core.database.db import Tx, lock
from viska_pipeline.core.faults import Refused
from viska_pipeline.core.incoming.arrivals import Apply, Arrival, Outcome, Undone
from viska_pipeline.core.monitoring import errors, events
from viska_pipeline.core.parsing.bodies import Body, RowId
from viska_pipeline.core.parsing.tables import TableReader
from viska_pipeline.core.parsing.wholeness import HOW_TO_REPLACE, says_whole
from viska_pipeline.core.storage.blobs import Blobs
from viska_pipeline.realestate.buyers.deeds import forgotten, rules, store
from viska_pipeline.realestate.buyers.deeds.arrivals import Chunk, drop_repeats, read_file
from viska_pipeline.realestate.buyers.deeds.rows import Deed, Reading
from viska_pipeline.realestate.buyers.kinds import ZIP_INGEST
from viska_pipeline.realestate.buyers.settings import DOMAIN, BuyerSettings
from viska_pipeline.realestate.replacing import Offered, find_doubt, judge

WORKFLOW = ZIP_INGEST.name
_PROBLEMS_NAMED = 10
Listed = Sequence[tuple[int, Deed]]
"""Deeds, each with the arrival that brought it."""


class _Originals(dict[int, tuple[Mapping[str, Listed], int]]):
    """By arrival, its deeds by ZIP and its rows left out, so that a file is read again once."""


class PullDecision(Body):
    pull_id: RowId
    action: Literal["approve", "decline"]
    """Approving takes the pull for whole: it replaces its ZIP, even if it was replaced or added."""


@dataclass(frozen=True)
class Deeds:
    settings: BuyerSettings
    read_tables: TableReader
    blobs: Blobs
    clock: Clock

    def handle_chunk(self, arrival: Arrival) -> Apply:
        chunk = Chunk.parse(arrival.read())
        readings = chunk.read()

        def apply(tx: Tx) -> Outcome:
            lock(tx, "deeds")
            pull_id = self._find_place(tx, chunk, arrival)
            if pull_id is None:
                return Outcome({"repeated": len(readings)}, status="duplicate")
            pull = store.add_chunk(tx, pull_id, chunk.digest, chunk.chunk, chunk.chunks, arrival)
            left_out, reason = self._note_problems(tx, arrival, readings)
            # A chunk that comes after its pull was judged has it judged again.
            if pull.is_complete or (pull.status != "gathering" and not pull.expected_chunks):
                self._settle_again(tx, pull)
            counts = Counter(gathered=len(readings) - left_out, left_out=left_out)
            return Outcome(+counts, len(chunk.rows), reason=reason)

        return apply

    def _find_place(self, tx: Tx, chunk: Chunk, arrival: Arrival) -> int | None:
        """The pull that the chunk belongs to, or None when the pull already has it."""
        pull = store.find_pull(tx, chunk.zip, chunk.batch_id)
        if pull is None:
            return store.start_pull(tx, chunk.zip, chunk.batch_id, arrival.received_at)
        if pull.status == "undone":
            raise Refused(f"its pull, {pull.pull_id}, was undone; send it under a new batch_id")
        same_number = store.get_chunk_digest(tx, pull.pull_id, chunk.chunk)
        repeat = (
            chunk.digest in pull.digests if chunk.chunk is None else chunk.digest == same_number
        )
        lengths = {chunk.chunks, pull.expected_chunks} - {None}
        fits = len(lengths) < 2 and (repeat or not (same_number or pull.is_complete))
        late = arrival.received_at > self._deadline(pull)
        if chunk.batch_id is None and (late or not fits):
            self._settle_again(tx, pull)
            return store.start_pull(tx, chunk.zip, None, arrival.received_at)
        if not fits:
            raise Refused(
                f"a chunk contradicts the earlier chunks of its batch, pull {pull.pull_id} of ZIP "
                f"{chunk.zip}; give each new pull a new batch_id"
            )
        return None if repeat else pull.pull_id

    def handle_file(self, arrival: Arrival) -> Apply:
        assert arrival.path and arrival.blob
        digest, whole = arrival.blob, says_whole(arrival.name, arrival.meta)
        readings = read_file(self.read_tables, arrival.path, arrival.name, self.clock().date())
        by_zip = _group(arrival.id, readings)
        largest = max(map(len, by_zip.values()))

        def apply(tx: Tx) -> Outcome:
            lock(tx, "deeds")
            left_out, reason = self._note_problems(tx, arrival, readings)
            counts, read = Counter(left_out=left_out), _Originals()
            before = store.count_deeds(tx, list(by_zip))
            for done, (code, listed) in enumerate(by_zip.items()):
                arrival.progress(done, len(by_zip))
                pull_id = store.start_pull(tx, code, None, arrival.received_at, whole)
                pull = store.add_chunk(tx, pull_id, digest, None, 1, arrival)
                doubt = find_doubt(left_out, len(listed), largest)
                status, taken = self._settle(tx, pull, drop_repeats(listed), doubt, read)
                counts["deeds" if status == "current" else status] += taken
                counts["repeated"] += len(listed) - taken
            after = store.count_deeds(tx, list(by_zip))
            held = "Some ZIPs are held for you under Proposals." if counts["held"] else None
            effect = "replaced" if whole else "added to"
            change = f"It {effect} its ZIPs, which had {before:,} deeds and now have {after:,}."
            remarks = (held, change if before and counts["deeds"] else None, reason)
            return Outcome(
                +counts,
                len(readings),
                reason=" ".join(filter(None, remarks)) or None,
                answer={"decide_at": "/review/proposals"} if held else {},
            )

        return apply

    def undo(self, tx: Tx, inbox_id: int) -> Undone:
        """Work each of its ZIPs out again, from the other pulls that were applied to it.

        A posted chunk takes its whole pull with it, as the rest would pass for the whole ZIP.
        """
        lock(tx, "deeds")
        own = store.list_of_arrival(tx, inbox_id)
        codes = sorted({pull.zip for pull in own if pull.status == "current"})
        store.take_back(tx, [pull.pull_id for pull in own], inbox_id)
        counts, read = Counter[str](), _Originals()
        for code in codes:
            before, pulls = _tally(tx, code), store.list_applied(tx, code)
            store.clear(tx, code)
            for pull in pulls:
                if not (deeds := self._recover(tx, pull, read)[0]) and pull.deeds:
                    raise Refused(
                        f"pull {pull.pull_id} of ZIP {code} is no longer stored, so its deeds"
                        " cannot come back. Import the right deeds instead, and " + HOW_TO_REPLACE
                    )
                self._add(tx, pull, deeds)
            after = _tally(tx, code)
            counts["deeds removed"] += (before - after).total()
            counts["deeds restored"] += (after - before).total()
        notes = [
            f"Its whole pull goes, with all {len(pull.digests):,} chunks."
            for pull in own
            if pull.digests[1:]
        ]
        return Undone(dict(+counts), notes)

    def list_due(self, tx: Tx) -> list[rules.Pull]:
        """Pulls whose sender has gone quiet."""
        now = self.clock()
        return [pull for pull in store.list_gathering(tx) if self._deadline(pull) <= now]

    def _deadline(self, pull: rules.Pull) -> datetime:
        return pull.deadline(self.settings.quiet_seconds, self.settings.batch_minutes)

    def settle_due(self, tx: Tx) -> Outcome:
        lock(tx, "deeds")
        due = self.list_due(tx)
        return Outcome(Counter[str](self._settle_again(tx, pull) for pull in due))

    def apply_decision(self, tx: Tx, decision: PullDecision, arrival: Arrival) -> Outcome:
        lock(tx, "deeds")
        pull = store.get_pull(tx, decision.pull_id)
        if pull is None:
            raise Refused(f"there is no pull {decision.pull_id}")
        if decision.action == "decline":
            if pull.status == "current":
                raise Refused(f"pull {pull.pull_id} is in use; undo it, or approve an earlier one")
            store.set_status(tx, pull.pull_id, rules.Decision("declined", pull.reason), pull.deeds)
            return Outcome({"declined": 1}, answer={"summary": f"ZIP {pull.zip} is unchanged."})
        if pull.status == "undone":
            raise Refused(f"pull {pull.pull_id} was undone; send it again")
        read, in_use = _Originals(), store.list_in_use(tx, pull.zip)
        deeds, _ = self._recover(tx, pull, read)
        if not deeds:
            raise Refused(f"pull {pull.pull_id} holds no deed")
        ruling = judge(Offered(len(deeds), True, pull.started_at), rules.measure(in_use))
        # Only a pull that was once in use can be gone back to.
        if ruling.action == "outdated" and pull.status != "replaced":
            raise Refused(f"pull {pull.pull_id} is outdated: {ruling.reason}")
        self._apply(tx, replace(pull, whole=True), deeds, read)
        summary = f"ZIP {pull.zip} now has {store.count_deeds(tx, [pull.zip]):,} deeds."
        return Outcome({"approved": 1}, answer={"summary": summary})

    def _recover(self, tx: Tx, pull: rules.Pull, read: _Originals) -> tuple[Listed, str | None]:
        """A pull's deeds, read again from the inbox, and any reason to doubt that they are all."""
        found: list[tuple[int, Deed]] = []
        left_out = 0
        for source in store.list_sources(tx, pull.pull_id):
            if source.inbox_id not in read:
                readings = self._read_again(source)
                unread = sum(deed is None for deed, _ in readings)
                read[source.inbox_id] = _group(source.inbox_id, readings), unread
            by_zip, unread = read[source.inbox_id]
            found += by_zip.get(pull.zip, ())
            left_out += unread
        return drop_repeats(found), find_doubt(left_out)

    def _read_again(self, source: store.Source) -> list[Reading]:
        path = self.blobs.path(source.blob) if source.blob else None
        if path and not path.exists():
            return []
        if path and source.kind == "deeds":
            return read_file(self.read_tables, path, source.name)
        body = path.read_bytes() if path else source.body
        return Chunk.parse(body).read() if body else []

    def _settle_again(self, tx: Tx, pull: rules.Pull) -> rules.Status:
        read = _Originals()
        return self._settle(tx, pull, *self._recover(tx, pull, read), read)[0]

    def _settle(
        self, tx: Tx, pull: rules.Pull, deeds: Listed, doubt: str | None, read: _Originals
    ) -> tuple[rules.Status, int]:
        """The pull's fate, and how many of its deeds share it. The others were known."""
        if pull.status in ("declined", "replaced"):
            return pull.status, len(deeds)
        in_use = store.list_in_use(tx, pull.zip)
        decision = rules.decide(pull, len(deeds), in_use, doubt, self.settings.hold_below)
        if "current" in (pull.status, decision.status):
            return "current", self._apply(tx, pull, deeds, read)
        store.set_status(tx, pull.pull_id, decision, len(deeds))
        message = (
            f"pull {pull.pull_id} of ZIP {pull.zip} is {decision.status}: {decision.reason}. "
            "The old deeds stay; decide on it under Review, Proposals (`viska deeds pulls`)"
        )
        self._warn(tx, errors.Incident(DOMAIN, WORKFLOW, decision.status, message))
        return decision.status, len(deeds)

    def _apply(self, tx: Tx, pull: rules.Pull, deeds: Listed, read: _Originals) -> int:
        """What later pulls have added outlasts a whole one that began before them."""
        later = []
        if pull.whole:
            in_use = store.list_in_use(tx, pull.zip)
            began = (pull.started_at, pull.pull_id)
            later = [p for p in in_use if not p.whole and (p.started_at, p.pull_id) > began]
            store.clear(tx, pull.zip)
            store.outdate_held(tx, pull)
        written = self._add(tx, pull, deeds)
        for each in later:
            self._add(tx, each, self._recover(tx, each, read)[0])
        events.count(tx, WORKFLOW, {"buyer_rows_written": written}, self.clock())
        return written

    def _add(self, tx: Tx, pull: rules.Pull, deeds: Listed) -> int:
        in_use = store.list_in_use(tx, pull.zip)
        news, outdone = rules.find_news(
            store.load_deeds(tx, pull.zip) if in_use else {},
            forgotten.leave_out(tx, deeds),
            is_older=any(each.started_at > pull.started_at for each in in_use),
        )
        landed = store.write(tx, pull, news, outdone, self.clock())
        if landed != len(news):
            raise RuntimeError(f"{landed} of {len(news)} deeds landed in zip_buyers")
        return landed

    def _note_problems(
        self, tx: Tx, arrival: Arrival, readings: Sequence[Reading]
    ) -> tuple[int, str | None]:
        """How many rows were left out, and the first few problems."""
        events.count(tx, WORKFLOW, {"buyer_rows_received": len(readings)}, arrival.received_at)
        problems = [problem for _, problem in readings if problem]
        if not problems:
            return 0, None
        store.add_problems(tx, arrival.id, readings)
        message = f"{len(problems):,} of its rows could not be read, or only in part"
        self._warn(tx, errors.Incident(DOMAIN, WORKFLOW, "rows", message, inbox_id=arrival.id))
        return sum(
            deed is None for deed, _ in readings
        ), f"{message}. {'; '.join(problems[:_PROBLEMS_NAMED])}"

    def _warn(self, tx: Tx, incident: errors.Incident) -> None:
        errors.report(tx, replace(incident, severity="warning"), self.clock())
        events.count(tx, WORKFLOW, {"ingest_errors": 1}, self.clock())


def _group(inbox_id: int, readings: Sequence[Reading]) -> Mapping[str, Listed]:
    by_zip: defaultdict[str, list[tuple[int, Deed]]] = defaultdict(list)
    for deed, _ in readings:
        if deed:
            by_zip[deed.zip].append((inbox_id, deed))
    return by_zip


def _tally(tx: Tx, code: str) -> Counter[object]:
    deeds = store.load_deeds(tx, code).values()
    return Counter((deed.buyer_key, deed.address, deed.sale_date) for deed in deeds)
