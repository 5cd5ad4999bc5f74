"""Fetches the DND, messages and calls that no webhook brought."""

from collections import Counter
from datetime import datetime, timedelta
from functools import partial
from typing import Literal

from viska_pipeline.core.database.db import Tx, value
from viska_pipeline.core.faults import ViskaError
from viska_pipeline.core.monitoring import events
from viska_pipeline.realestate.outreach import receiving, unsubscribes
from viska_pipeline.realestate.outreach.crm import LISTING_LAG, Said
from viska_pipeline.realestate.outreach.services import Services

_CHANNELS: tuple[Literal["sms", "email", "call"], ...] = ("sms", "email", "call")
_FIRST_REACH = timedelta(days=1)
_AFTER_WRONG_CLOCK = timedelta(days=7)
_LEEWAY = timedelta(minutes=1)
_SAVE_EVERY = 100


def sweep(services: Services) -> Counter[str]:
    """A channel's position moves only once all of it is stored. One failing stops no other."""
    totals: Counter[str] = Counter(fetched=0, missed=0, unsubscribed=0)
    faults = []
    # DND last, since a STOP's own words tell more: it may come from a wrong number.
    parts = [partial(_sweep_channel, services, channel) for channel in _CHANNELS]
    for part in (*parts, partial(_sweep_dnd, services)):
        try:
            totals.update(part())
        except ViskaError as fault:
            faults.append(fault)
    if faults:
        raise faults[0]
    return totals


def _sweep_channel(services: Services, channel: Literal["sms", "email", "call"]) -> dict[str, int]:
    now = services.clock()
    with services.db.connection() as connection:
        last = _find_position(connection, channel, now)
        fetched = missed = 0
        since = last - LISTING_LAG if last else now - _FIRST_REACH
        for event in services.crm().messages(channel, since):
            with connection.transaction():
                received = receiving.receive(services, connection, event, None, confirmed=True)
            fetched += 1
            missed += received.status == "stored" and isinstance(event, Said)
        with connection.transaction():
            _move(connection, channel, now, fetched, missed)
            events.count(connection, "crm-sweep", {"sweeps": 1, "replies_recovered": missed}, now)
    return {"fetched": fetched, "missed": missed}


def _sweep_dnd(services: Services) -> dict[str, int]:
    """The first sweep reads every contact. One that is cut short goes on from where it stopped."""
    now = services.clock()
    with services.db.connection() as connection:
        last = _find_position(connection, "dnd", now)
        fetched = missed = 0
        for changed_at, block in services.crm().changes(last and last - LISTING_LAG):
            fetched += 1
            if block:
                with connection.transaction():
                    missed += unsubscribes.adopt(connection, block, services.clock())
            if fetched % _SAVE_EVERY == 0 and (not last or changed_at > last):
                _move(connection, "dnd", min(changed_at, now), fetched, missed)
        _move(connection, "dnd", now, fetched, missed)
    return {"unsubscribed": missed}


def _find_position(tx: Tx, channel: str, now: datetime) -> datetime | None:
    query = "SELECT swept_to FROM crm_sweeps WHERE channel = %s"
    position: datetime | None = value(tx, query, [channel])
    # While the clock was ahead, each sweep asked for a time that had not come, and found nothing.
    return now - _AFTER_WRONG_CLOCK if position and position > now + _LEEWAY else position


def _move(tx: Tx, channel: str, to: datetime, fetched: int, missed: int) -> None:
    tx.execute(
        "INSERT INTO crm_sweeps VALUES (%s, %s, %s, %s) ON CONFLICT (channel) DO UPDATE SET"
        " (swept_to, fetched, missed) = (excluded.swept_to, excluded.fetched, excluded.missed)",
        [channel, to, fetched, missed],
    )
