"""Calls: their handlers, and the plain functions that routes, commands and the console share."""

from collections.abc import Iterator
from datetime import date, timedelta
from typing import TYPE_CHECKING, Any

from viska_pipeline.bootstrap.app import App
from viska_pipeline.bootstrap.feature import Chore, Feature, Story
from viska_pipeline.bootstrap.platform.alerts import telegram
from viska_pipeline.core.clock import stamp
from viska_pipeline.core.incoming.arrivals import Apply, Arrival, Kind
from viska_pipeline.core.outgoing.courier import Channel, Message, Result
from viska_pipeline.core.storage.spool import Spool
from viska_pipeline.realestate.calls.settings import (
    CALL_EXT,
    DELETE_CHANNEL,
    DOMAIN,
    READING,
    RING,
    CalendarSettings,
    CallSettings,
    OfferSettings,
)
from viska_pipeline.realestate.enrichment.settings import RentCastSettings
from viska_pipeline.wiring.realestate.outreach import feature as outreach

if TYPE_CHECKING:
    from viska_pipeline.realestate.calls.coach import Primer
    from viska_pipeline.realestate.calls.market import Valuer
    from viska_pipeline.realestate.calls.outcomes import Recorded
    from viska_pipeline.realestate.calls.requests import (
        BriefRequest,
        OutcomeRequest,
        WithdrawalRequest,
    )
    from viska_pipeline.realestate.calls.ringing import Bell
    from viska_pipeline.realestate.calls.services import CallServices


def read_brief(app: App, asked: "BriefRequest") -> dict[str, Any]:
    """The call brief. Its `offer` follows the terms in `asked`, so it is the calculator too."""
    from viska_pipeline.realestate.calls import brief

    market = app.once(_valuer) if app.section(RentCastSettings).is_set else None
    with app.db.connection() as connection:
        return brief.read_brief(connection, asked, market, app.section(OfferSettings), app.now())


def record_outcome(app: App, asked: "OutcomeRequest", source: str) -> "Recorded":
    from viska_pipeline.realestate.calls import outcomes
    from viska_pipeline.realestate.calls.requests import in_utc

    at = asked.at and in_utc(asked.at, app.section(CalendarSettings).zone)
    asked = asked.model_copy(update={"at": at})
    with app.db.transaction() as tx:
        return outcomes.record(tx, asked, source, app.section(CallSettings), app.now())


def withdraw_outcome(app: App, asked: "WithdrawalRequest") -> "Recorded":
    """An appointment that was booked leaves the calendar too."""
    from viska_pipeline.realestate.calls import withdrawal
    from viska_pipeline.realestate.calls.calendar import booking
    from viska_pipeline.wiring.realestate.calendar.feature import diary

    with app.db.connection() as connection:
        event_id = withdrawal.load(connection, asked.outcome_id)["event_id"]
    if event_id:
        booking.delete(app.once(diary), event_id)
    with app.db.transaction() as tx:
        settings = app.section(CallSettings)
        return withdrawal.withdraw(tx, asked.outcome_id, asked.reason, settings, app.now())


def say_recorded(app: App, done: "Recorded") -> str:
    from viska_pipeline.realestate.calls.rules.wording import say_place

    return say_place(
        done.plan, done.next_call_at, done.obstacle, app.section(CalendarSettings).zone
    )


def read_funnel(app: App, first: date | None, last: date | None) -> list[dict[str, Any]]:
    from viska_pipeline.realestate.calls import funnel

    days, prices = funnel.Days.between(first, last), app.section(CallSettings).list_cost_usd
    with app.db.connection() as connection:
        return funnel.read_funnel(connection, days, prices, app.now())


def press_coach(app: App, source: str) -> "Primer":
    """Write a primer and queue it. If even that fails, say so straight to Telegram."""
    from contextlib import suppress

    from viska_pipeline.core.database.db import DatabaseDown
    from viska_pipeline.core.faults import ViskaError
    from viska_pipeline.realestate.calls import coach

    office = app.once(outreach.services)
    primer = coach.write_primer(office)
    try:
        with app.db.transaction() as tx:
            coach.queue_primer(office, tx, primer, source)
    except DatabaseDown:
        with suppress(ViskaError):
            app.once(telegram).send("The coach failed: the database is unavailable.")
        raise
    return primer


def _valuer(app: App) -> "Valuer":
    from viska_pipeline.adapters.rentcast_value import fetch_value
    from viska_pipeline.bootstrap.platform.llm import paid_calls
    from viska_pipeline.realestate.calls.market import Valuer
    from viska_pipeline.wiring.realestate.enrichment.feature import rentcast

    return Valuer(
        lambda address: fetch_value(app.once(rentcast), address),
        app.section(RentCastSettings),
        app.once(paid_calls),
        app.errors,
    )


def services(app: App) -> "CallServices":
    from viska_pipeline.adapters.highlevel_calls import fetch_transcript, read_report
    from viska_pipeline.adapters.highlevel_events import read_payload
    from viska_pipeline.realestate.calls.services import CallServices

    return CallServices(
        app.once(outreach.services),
        app.section(CallSettings),
        lambda body: read_report(read_payload(body), "outbound"),
        lambda message_id: fetch_transcript(app.once(outreach.highlevel), message_id),
    )


def bell(app: App) -> "Bell":
    from viska_pipeline.realestate.calls.ringing import Bell

    return Bell(app.once(services), lambda text: app.once(telegram).send(text))


def ring_spool(app: App) -> Spool:
    from viska_pipeline.realestate.calls.ringing import store_rings

    return Spool(app.home / "spool" / "rings", store_rings)


def _kinds(app: App) -> Iterator[Kind]:
    def record_ring(arrival: Arrival) -> Apply:
        from viska_pipeline.realestate.calls.ringing import record

        return record(app.once(services), arrival)

    def keep(arrival: Arrival) -> Apply:
        from viska_pipeline.realestate.calls.extraction import keep_transcript

        return keep_transcript(app.once(services), arrival)

    def extract(arrival: Arrival) -> Apply:
        from viska_pipeline.realestate.calls.extraction import read

        return read(app.once(services), arrival)

    yield Kind(RING, DOMAIN, record_ring, live=True)
    yield Kind(CALL_EXT, DOMAIN, keep, live=True)
    yield Kind(READING, DOMAIN, extract, CALL_EXT, workers=4)


def _channels(app: App) -> Iterator[Channel]:
    def delete(message: Message) -> Result:
        app.once(telegram).delete(message.payload["message_id"])
        return {}

    # Deleting a message twice is harmless.
    yield Channel(DELETE_CHANNEL, DOMAIN, delete, reconcile=lambda _: None)


def _chores(app: App) -> Iterator[Chore]:
    yield Chore("ring spool", timedelta(seconds=2), lambda: app.once(ring_spool).replay(app.db))
    # Readers catch up for themselves. This keeps their share small.
    yield Chore("lead progress", timedelta(seconds=30), lambda: _catch_up(app))


def _catch_up(app: App) -> None:
    from viska_pipeline.realestate.calls import progress

    with app.db.connection() as connection:
        progress.catch_up(connection)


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


FEATURE = Feature(
    sections=(CallSettings, OfferSettings),
    kinds=_kinds,
    channels=_channels,
    chores=_chores,
    why=_why,
)
