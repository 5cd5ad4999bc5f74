"""Calls: their vendors and their handlers."""

from collections.abc import Iterator
from datetime import timedelta
from functools import partial
from typing import TYPE_CHECKING

from viska_pipeline.bootstrap.app import App
from viska_pipeline.bootstrap.feature import Chore, Feature, Story
from viska_pipeline.bootstrap.platform.alerts import telegram
from viska_pipeline.core.clock import stamp
from viska_pipeline.core.incoming.arrivals import Apply, Arrival, Kind
from viska_pipeline.core.outgoing.courier import Channel, Message, Result
from viska_pipeline.core.storage.spool import Spool
from viska_pipeline.realestate.calls import settings
from viska_pipeline.realestate.enrichment.settings import RentCastSettings
from viska_pipeline.wiring.realestate.outreach import feature as outreach

if TYPE_CHECKING:
    from viska_pipeline.realestate.calls.market import Valuer
    from viska_pipeline.realestate.calls.reports import CallServices
    from viska_pipeline.realestate.calls.ringing import Bell


def valuer(app: App) -> "Valuer":
    from viska_pipeline.bootstrap.platform.llm import paid_calls
    from viska_pipeline.realestate.calls.market import Valuer
    from viska_pipeline.wiring.realestate.enrichment.feature import rentcast

    return Valuer(
        lambda address: app.once(rentcast).fetch_value(address),
        app.section(RentCastSettings),
        app.once(paid_calls),
        app.errors,
    )


def services(app: App) -> "CallServices":
    from viska_pipeline.adapters.highlevel_calls import fetch_transcript, read_report
    from viska_pipeline.adapters.highlevel_events import read_payload
    from viska_pipeline.realestate.calls.reports import CallServices

    return CallServices(
        **vars(app.once(outreach.services)),
        calls=app.section(settings.CallSettings),
        read_report=lambda body: read_report(read_payload(body), "outbound"),
        fetch_transcript=lambda call_id: fetch_transcript(app.once(outreach.highlevel), call_id),
    )


def bell(app: App) -> "Bell":
    from viska_pipeline.realestate.calls.ringing import Bell

    return Bell(app.once(services), lambda text: app.once(telegram).send(text))


def ring_spool(app: App) -> Spool:
    from viska_pipeline.realestate.calls.ringing import store_rings

    return Spool(app.home / "spool" / "rings", store_rings)


def _kinds(app: App) -> Iterator[Kind]:
    def ring(arrival: Arrival) -> Apply:
        from viska_pipeline.realestate.calls.ringing import record

        return partial(record, app.once(services), arrival)

    def keep(arrival: Arrival) -> Apply:
        from viska_pipeline.realestate.calls.extraction import keep_transcript

        return keep_transcript(app.once(services), arrival)

    def read(arrival: Arrival) -> Apply:
        from viska_pipeline.realestate.calls.extraction import read

        return read(app.once(services), arrival)

    yield Kind(settings.RING, settings.DOMAIN, ring, live=True)
    yield Kind(settings.CALL_EXT, settings.DOMAIN, keep, live=True)
    yield Kind(settings.READING, settings.DOMAIN, read, settings.CALL_EXT, workers=4)


def _channels(app: App) -> Iterator[Channel]:
    def delete(message: Message) -> Result:
        app.once(telegram).delete(message.payload["message_id"])
        return {}

    # Deleting a message twice is harmless.
    yield Channel(settings.DELETE_CHANNEL, settings.DOMAIN, delete, reconcile=lambda _: None)


def _chores(app: App) -> Iterator[Chore]:
    yield Chore("ring spool", timedelta(seconds=2), lambda: app.once(ring_spool).replay(app.db))
    # Readers catch up for themselves. This keeps their share small.
    yield Chore("lead progress", timedelta(seconds=30), lambda: _catch_up(app))


def _catch_up(app: App) -> None:
    from viska_pipeline.realestate.calls import progress

    app.db.call(progress.catch_up)


def _why(app: App, query: str) -> Iterator[Story]:
    from viska_pipeline.realestate.calls.rules.wording import say_outcome
    from viska_pipeline.realestate.calls.store import read_outcomes
    from viska_pipeline.realestate.leads.history import find_leads

    with app.db.connection() as connection:
        for lead_id in find_leads(connection, query):
            outcomes = read_outcomes(connection, lead_id)
            steps = [f"{stamp(each['occurred_at'])}  {say_outcome(each)}" for each in outcomes]
            if steps:
                yield Story(f"Lead {lead_id}: calls", steps)


_SECTIONS = (settings.CallSettings, settings.OfferSettings)
FEATURE = Feature(_SECTIONS, _kinds, _channels, chores=_chores, why=_why)
