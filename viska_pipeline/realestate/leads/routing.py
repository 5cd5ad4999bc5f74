"""Keep stored leads behind the right door as their facts, contacts and the criteria change.

The caller owns the transaction.
"""

import gc
import sys
from collections.abc import Callable, Collection, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import datetime
from itertools import islice
from typing import TypeVar

from viska_pipeline.core.database.db import Tx
from viska_pipeline.realestate.leads import store
from viska_pipeline.realestate.leads.contacts import SuppressionKind
from viska_pipeline.realestate.leads.records import Lead, Move, Values, list_differences
from viska_pipeline.realestate.leads.rules import decide
from viska_pipeline.realestate.leads.settings import Criteria

BATCH_ROWS = 5000
_MANY_OBJECTS = 10_000

Item = TypeVar("Item")


def in_batches(items: Iterable[Item]) -> Iterator[list[Item]]:
    rest = iter(items)
    while batch := list(islice(rest, BATCH_ROWS)):
        yield batch


@contextmanager
def tuned_for_bulk() -> Iterator[None]:
    """Batches make no cycles, so collecting them is wasted time; and Postgres would sit idle
    for the default 5 ms each time that its thread waited for the interpreter."""
    collecting, interval = gc.isenabled(), sys.getswitchinterval()
    gc.disable()
    sys.setswitchinterval(0.0001)
    try:
        yield
    finally:
        sys.setswitchinterval(interval)
        if collecting:
            # This counts all that was made as old, which spares it a collection at once.
            # A server has frozen its own objects, and those must stay so.
            if gc.get_count()[0] > _MANY_OBJECTS and not gc.get_freeze_count():
                gc.freeze()
                gc.unfreeze()
            gc.enable()


@contextmanager
def second_thread(tx: Tx) -> Iterator[ThreadPoolExecutor]:
    """A thread for the connection's work, which is over when the block ends.

    Not even a second Ctrl-C leaves sooner: a statement after the rollback would commit by itself.
    """
    with ThreadPoolExecutor(1) as thread:
        try:
            yield thread
        finally:
            last, interrupt = thread.submit(bool), None
            while not last.done():
                try:
                    if interrupt:
                        tx.cancel_safe()
                    last.result()
                except KeyboardInterrupt as again:
                    interrupt = again
            if interrupt:
                raise interrupt


def list_contacts(leads: Collection[Lead]) -> list[str]:
    phones = [phone.phone for lead in leads for phone in lead.phones]
    return phones + [email.email for lead in leads for email in lead.emails]


class Stored:
    """Leads taken from the database, so that only what then changes is written back."""

    def __init__(self, tx: Tx, lead_ids: Collection[int]) -> None:
        self.leads: dict[int, Lead] = {}
        self._before: dict[int, tuple[Values, list[store.ContactRow]]] = {}
        self.adopt(store.load_leads(tx, lead_ids).values())

    def adopt(self, leads: Iterable[Lead]) -> None:
        """These are as the database will have them by the time of `save`."""
        for lead in leads:
            lead_id = lead.values["lead_id"]
            self.leads[lead_id] = lead
            self._before[lead_id] = lead.values.copy(), store.list_contact_rows(lead)

    def has_changed(self, lead_id: int) -> bool:
        lead, (was, contacts) = self.leads[lead_id], self._before[lead_id]
        return lead.values != was or store.list_contact_rows(lead) != contacts

    def save(self, tx: Tx, now: datetime) -> list[Move]:
        return self.prepare(now)(tx)

    def prepare(self, now: datetime) -> Callable[[Tx], list[Move]]:
        """Find what has changed, for another thread to write."""
        changed, moves = [], []
        recontacted: list[store.ContactRow] = []
        dropped: list[store.ContactRow] = []
        columns: set[str] = set()
        for lead_id, lead in self.leads.items():
            was, contacts = self._before[lead_id]
            values = lead.values
            if values != was:
                changed.append(lead)
                columns |= list_differences(values, was)
                if (values["state"], values["reason"]) != (was["state"], was["reason"]):
                    moves.append(Move(lead_id, was["state"], values["state"], values["reason"]))
            if (now_held := store.list_contact_rows(lead)) != contacts:
                recontacted += [row for row in now_held if row not in contacts]
                remaining = {row[3][0] for row in now_held}
                dropped += [row for row in contacts if row[3][0] not in remaining]

        def write(tx: Tx) -> list[Move]:
            store.update_leads(tx, changed, columns, now)
            store.drop_contacts(tx, dropped)
            store.update_contacts(tx, recontacted)
            return moves

        return write


def redecide(tx: Tx, lead_ids: Iterable[int], cause: str, now: datetime) -> list[Move]:
    """Judge these leads again after you changed their rows. Each move is logged with `cause`."""
    criteria = store.load_criteria(tx)
    every_move = []
    for batch in in_batches(sorted(set(lead_ids))):
        stored = Stored(tx, batch)
        suppressed = store.load_suppressions(tx, list_contacts(stored.leads.values()))
        for lead in stored.leads.values():
            decide(lead, suppressed, criteria)
        moves = stored.save(tx, now)
        store.add_moves(tx, moves, cause, now)
        every_move += moves
    return every_move


def suppress(
    tx: Tx, contacts: Collection[str], kind: SuppressionKind, source: str, now: datetime
) -> list[Move]:
    """Bar these E.164 numbers or lower-case emails on every lead, present and future."""
    store.add_suppressions(tx, {(contact, kind) for contact in contacts}, source, now)
    return redecide(tx, store.find_holders(tx, contacts), source, now)


def apply_criteria(tx: Tx, criteria: Criteria, now: datetime) -> list[Move]:
    """Judge every lead again if the operator's criteria are not the ones last used."""
    if (store.load_criteria(tx) or Criteria()).model_dump() == criteria.model_dump():
        return []
    store.take_turn(tx)
    store.save_criteria(tx, criteria)
    return redecide(tx, store.list_lead_ids(tx), "the criteria changed", now)


def catch_up(tx: Tx, criteria: Criteria, now: datetime) -> list[Move]:
    """Apply new criteria, and any suppression that was added without `suppress`."""
    moves = apply_criteria(tx, criteria, now)
    return moves + redecide(tx, store.find_outdated(tx), "a contact was suppressed", now)
