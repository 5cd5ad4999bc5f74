"""Add records to the leads table: the one way in, for files and for every other source.

The caller owns the transaction.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from dataclasses import replace
from datetime import datetime

from viska_pipeline.core.database.db import Tx
from viska_pipeline.realestate.leads import statements, store
from viska_pipeline.realestate.leads.batch import Batch, Run
from viska_pipeline.realestate.leads.forgotten import ForgottenHouses
from viska_pipeline.realestate.leads.records import OUTCOMES, LeadRecord, Placed, Source
from viska_pipeline.realestate.leads.reworking import rework
from viska_pipeline.realestate.leads.routing import (
    Item,
    in_batches,
    redecide,
    second_thread,
    tuned_for_bulk,
)


def add_records(
    tx: Tx, records: Iterable[LeadRecord], source: Source, now: datetime
) -> list[Placed]:
    """Create or add to a lead for each record, and say where each went, in order."""
    placed: list[Placed] = []
    # Merging changes contacts in place, and the caller may have shared them between records.
    copies = [
        replace(r, phones=[replace(p) for p in r.phones], emails=[replace(e) for e in r.emails])
        for r in records
    ]
    with tx.transaction():
        intake = Intake(tx, now)
        intake.add(copies, source, lambda batch: placed.extend(batch.list_placed()))
        intake.finish()
    return placed


def _one_ahead(items: Iterable[Item]) -> Iterator[Item]:
    """Make each item before the one in front of it is given out."""
    made: list[Item] = []
    for item in items:
        yield from made
        made = [item]
    yield from made


class Intake:
    """One import, of any length and any number of sheets, in constant memory."""

    def __init__(self, tx: Tx, now: datetime) -> None:
        store.take_turn(tx)
        first_id = store.take_first_id(tx)
        criteria, has_repairs = store.load_criteria(tx), statements.has_repairs(tx)
        self._run = Run(tx, now, criteria, has_repairs, ForgottenHouses(tx), first_id, first_id)
        self._import_ids: list[int] = []
        self.rows_in = 0

    def add(
        self, records: Iterable[LeadRecord], source: Source, on_placed: Callable[[Batch], None]
    ) -> None:
        """`records` is read while another thread has the connection, so it must not use it."""
        run = self._run
        import_id = store.open_import(run.tx, source, run.now)
        self._import_ids.append(import_id)
        rows_before = self.rows_in
        batches = (Batch(run, chunk, source, import_id) for chunk in in_batches(records))
        steps: deque[Future[None]] = deque()

        def wait_for(last: Future[None]) -> None:
            """In order, so that the first fault is the one raised."""
            while last in steps:
                steps.popleft().result()

        # One thread does the database's work in order, while this one reads and places.
        with tuned_for_bulk(), second_thread(run.tx) as database:

            def ask(step: Callable[..., None], *arguments: object) -> Future[None]:
                steps.append(database.submit(step, *arguments))
                return steps[-1]

            earlier = None
            for batch, looked_up in _one_ahead((each, ask(each.look_up)) for each in batches):
                wait_for(looked_up)
                if earlier and earlier.has_folds:
                    wait_for(ask(batch.look_up))
                elif earlier:
                    batch.catch_up_with(earlier)
                batch.place()
                ask(batch.write)
                ask(batch.log, batch.pack_rows())
                self.rows_in += len(batch.records)
                on_placed(batch)
                earlier = batch
            if steps:
                wait_for(steps[-1])
        store.close_import(run.tx, import_id, self.rows_in - rows_before)

    def finish(self) -> dict[str, int]:
        """How many rows left by each door, as the database counts them."""
        tx = self._run.tx
        store.mark_ids_used(tx, self._run.next_id)
        if self._run.revived:
            rework(tx, self._run.revived, "another import named it", self._run.now)
        if self._run.outdated:
            redecide(tx, self._run.outdated, "flagged on another row", self._run.now)
        if opted_out := store.find_opted_out_since(tx, self._run.now):
            redecide(tx, opted_out, "opt-out", self._run.now)
        return dict.fromkeys(OUTCOMES, 0) | store.count_outcomes(tx, self._import_ids)
