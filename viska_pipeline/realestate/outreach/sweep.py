"""Fetches the messages and calls that no webhook brought."""

from collections import Counter
from datetime import timedelta
from typing import Literal

from viska_pipeline.core.database.db import value
from viska_pipeline.core.faults import ViskaError
from viska_pipeline.core.monitoring import events
from viska_pipeline.realestate.outreach import receiving
from viska_pipeline.realestate.outreach.crm import LISTING_LAG, Said
from viska_pipeline.realestate.outreach.services import Services

_CHANNELS: tuple[Literal["sms", "email", "call"], ...] = ("sms", "email", "call")
_FIRST_REACH = timedelta(days=1)


def sweep(services: Services) -> Counter[str]:
    """A channel's position moves only once all of it is stored. One failing stops no other."""
    totals: Counter[str] = Counter(fetched=0, missed=0)
    faults = []
    for channel in _CHANNELS:
        try:
            totals.update(_sweep_channel(services, channel))
        except ViskaError as fault:
            faults.append(fault)
    if faults:
        raise faults[0]
    return totals


def _sweep_channel(services: Services, channel: Literal["sms", "email", "call"]) -> dict[str, int]:
    now = services.clock()
    with services.db.connection() as connection:
        last = value(connection, "SELECT swept_to FROM crm_sweeps WHERE channel = %s", [channel])
        fetched = missed = 0
        since = last - LISTING_LAG if last else now - _FIRST_REACH
        for event in services.crm().messages(channel, since):
            with connection.transaction():
                received = receiving.receive(services, connection, event, None, confirmed=True)
            fetched += 1
            missed += received.status == "stored" and isinstance(event, Said)
        with connection.transaction():
            connection.execute(
                "INSERT INTO crm_sweeps VALUES (%s, %s, %s, %s) ON CONFLICT (channel) DO UPDATE SET"
                " (swept_to, fetched, missed)"
                " = (excluded.swept_to, excluded.fetched, excluded.missed)",
                [channel, now, fetched, missed],
            )
            events.count(connection, "crm-sweep", {"sweeps": 1, "replies_recovered": missed}, now)
    return {"fetched": fetched, "missed": missed}
