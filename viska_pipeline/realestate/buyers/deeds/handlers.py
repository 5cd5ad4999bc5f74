"""Gather chunks into pulls, and let a finished pull replace its ZIP."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Literal

from viska_pipeline.core.clock import Clock
from viska_pipeline.core.database.db import Tx, lock
from viska_pipeline.core.faults import Refused
from viska_pipeline.core.incoming.arrivals import Apply, Arrival, Outcome
from viska_pipeline.core.monitoring import errors, events
from viska_pipeline.core.parsing.bodies import Body, RowId
from viska_pipeline.core.parsing.tables import TableReader
from viska_pipeline.core.storage.blobs import Blobs
from viska_pipeline.realestate.buyers.deeds import store
from viska_pipeline.realestate.buyers.deeds.arrivals import Chunk, drop_repeats, read_file
from viska_pipeline.realestate.buyers.deeds.rows import Deed, Reading
from viska_pipeline.realestate.buyers.deeds.rules import Decision, Pull, Status, decide
from viska_pipeline.realestate.buyers.kinds import ZIP_INGEST
from viska_pipeline.realestate.buyers.settings import DOMAIN, BuyerSettings

WORKFLOW = ZIP_INGEST.name
_STRAY_SHARE = 0.1


class PullDecision(Body):
    pull_id: RowId
    action: Literal["approve", "decline"]
    """Approving a replaced pull restores it."""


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
                self._settle(tx, pull, *self._recover(tx, pull))
            counts = Counter(gathered=len(readings) - left_out, left_out=left_out)
            return Outcome(+counts, len(chunk.rows), reason=reason)

        return apply

    def _find_place(self, tx: Tx, chunk: Chunk, arrival: Arrival) -> int | None:
        """The pull that the chunk belongs to, or None when the pull already has it."""
        pull = store.find_pull(tx, chunk.zip, chunk.batch_id)
        if pull is None:
            return store.start_pull(tx, chunk.zip, chunk.batch_id, arrival.received_at)
        same_number = store.get_chunk_digest(tx, pull.pull_id, chunk.chunk)
        repeat = (
            chunk.digest in pull.digests if chunk.chunk is None else chunk.digest == same_number
        )
        lengths = {chunk.chunks, pull.expected_chunks} - {None}
        fits = len(lengths) < 2 and (repeat or not (same_number or pull.is_complete))
        late = arrival.received_at > self._deadline(pull)
        if chunk.batch_id is None and (late or not fits):
            self._settle(tx, pull, *self._recover(tx, pull))
            return store.start_pull(tx, chunk.zip, None, arrival.received_at)
        if not fits:
            raise Refused(
                f"a chunk contradicts the earlier chunks of its batch, pull {pull.pull_id} of ZIP "
                f"{chunk.zip}; give each new pull a new batch_id"
            )
        return None if repeat else pull.pull_id

    def handle_file(self, arrival: Arrival) -> Apply:
        assert arrival.path and arrival.blob
        digest = arrival.blob
        readings = read_file(self.read_tables, arrival.path, arrival.name)
        by_zip: defaultdict[str, list[tuple[int, Deed]]] = defaultdict(list)
        for deed, _ in readings:
            if deed:
                by_zip[deed.zip].append((arrival.id, deed))
        largest = max(map(len, by_zip.values()))

        def apply(tx: Tx) -> Outcome:
            lock(tx, "deeds")
            left_out, reason = self._note_problems(tx, arrival, readings)
            counts = Counter(left_out=left_out)
            for done, (code, listed) in enumerate(by_zip.items()):
                arrival.progress(done, len(by_zip))
                pull_id = store.start_pull(tx, code, None, arrival.received_at)
                pull = store.add_chunk(tx, pull_id, digest, None, 1, arrival)
                deeds, doubt = drop_repeats(listed), _doubt_left_out(left_out)
                if len(listed) < _STRAY_SHARE * largest:
                    doubt = "they may be strays in a file about other ZIPs"
                status = self._settle(tx, pull, deeds, doubt)
                counts["deeds" if status == "current" else status] += len(deeds)
                counts["repeated"] += len(listed) - len(deeds)
            if counts["held"]:
                reason = f"some ZIPs are held: see `viska deeds pulls`. {reason or ''}".strip()
            return Outcome(+counts, len(readings), reason=reason)

        return apply

    def list_due(self, tx: Tx) -> list[Pull]:
        """Pulls whose sender has gone quiet."""
        now = self.clock()
        return [pull for pull in store.list_gathering(tx) if self._deadline(pull) <= now]

    def _deadline(self, pull: Pull) -> datetime:
        return pull.deadline(self.settings.quiet_seconds, self.settings.batch_minutes)

    def settle_due(self, tx: Tx) -> Outcome:
        lock(tx, "deeds")
        due = self.list_due(tx)
        return Outcome(Counter[str](self._settle(tx, p, *self._recover(tx, p)) for p in due))

    def apply_decision(self, tx: Tx, decision: PullDecision, arrival: Arrival) -> Outcome:
        lock(tx, "deeds")
        pull = store.get_pull(tx, decision.pull_id)
        if pull is None:
            raise Refused(f"there is no pull {decision.pull_id}")
        if decision.action == "decline":
            if pull.status == "current":
                raise Refused(f"pull {pull.pull_id} is in use; approve an earlier one to go back")
            store.set_status(tx, pull.pull_id, Decision("declined", pull.reason), pull.deeds)
            return Outcome({"declined": 1}, answer={"summary": f"ZIP {pull.zip} is unchanged."})
        deeds, _ = self._recover(tx, pull)
        if not deeds:
            raise Refused(f"pull {pull.pull_id} holds no deed")
        self._swap(tx, pull, deeds)
        summary = f"ZIP {pull.zip} now has the {len(deeds)} deeds of pull {pull.pull_id}."
        return Outcome({"approved": 1}, answer={"summary": summary})

    def _recover(self, tx: Tx, pull: Pull) -> tuple[list[tuple[int, Deed]], str | None]:
        """A pull's deeds, read again from the inbox, and any reason to doubt that they are all."""
        found, left_out = [], 0
        for source in store.list_sources(tx, pull.pull_id):
            path = self.blobs.path(source.blob) if source.blob else None
            if path and source.kind == "deeds":
                readings = read_file(self.read_tables, path, source.name)
            else:
                body = path.read_bytes() if path else source.body or b""
                readings = Chunk.parse(body).read()
            found += [(source.inbox_id, d) for d, _ in readings if d and d.zip == pull.zip]
            left_out += sum(deed is None for deed, _ in readings)
        return drop_repeats(found), _doubt_left_out(left_out)

    def _settle(
        self, tx: Tx, pull: Pull, deeds: Sequence[tuple[int, Deed]], doubt: str | None
    ) -> Status:
        if pull.status in ("declined", "replaced"):
            return pull.status
        if pull.status == "current":
            decision = Decision("current")
        else:
            current = store.get_current(tx, pull.zip)
            decision = decide(pull, len(deeds), current, doubt, self.settings.hold_below)
        if decision.status == "current":
            self._swap(tx, pull, deeds)
        else:
            store.set_status(tx, pull.pull_id, decision, len(deeds))
            message = (
                f"pull {pull.pull_id} of ZIP {pull.zip} is {decision.status}: {decision.reason}. "
                "The old deeds stay; `viska deeds` approves or declines it"
            )
            self._warn(tx, errors.Incident(DOMAIN, WORKFLOW, decision.status, message))
        return decision.status

    def _swap(self, tx: Tx, pull: Pull, deeds: Sequence[tuple[int, Deed]]) -> None:
        landed = store.swap(tx, pull, deeds, self.clock())
        if landed != len(deeds):
            raise RuntimeError(f"{landed} of {len(deeds)} deeds landed in zip_buyers")
        events.count(tx, WORKFLOW, {"buyer_rows_written": landed}, self.clock())

    def _note_problems(
        self, tx: Tx, arrival: Arrival, readings: Sequence[Reading]
    ) -> tuple[int, str | None]:
        """How many rows were left out, and the first few problems."""
        events.count(tx, WORKFLOW, {"buyer_rows_received": len(readings)}, arrival.received_at)
        problems = [problem for _, problem in readings if problem]
        if not problems:
            return 0, None
        store.add_problems(tx, arrival.id, readings)
        message = f"{len(problems)} rows were left out or only partly read; see deed_problems"
        self._warn(tx, errors.Incident(DOMAIN, WORKFLOW, "rows", message, inbox_id=arrival.id))
        return sum(deed is None for deed, _ in readings), f"{message}. {'; '.join(problems[:3])}"

    def _warn(self, tx: Tx, incident: errors.Incident) -> None:
        errors.report(tx, replace(incident, severity="warning"), self.clock())
        events.count(tx, WORKFLOW, {"ingest_errors": 1}, self.clock())


def _doubt_left_out(left_out: int) -> str | None:
    return f"{left_out} rows were left out" if left_out else None
