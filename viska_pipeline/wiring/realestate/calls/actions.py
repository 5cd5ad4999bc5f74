"""What the operator does around a call, from a route, a command or the console."""

from contextlib import suppress
from datetime import date
from typing import Any

from viska_pipeline.bootstrap.app import App
from viska_pipeline.bootstrap.platform.alerts import telegram
from viska_pipeline.core.database.db import DatabaseDown
from viska_pipeline.core.faults import ViskaError
from viska_pipeline.realestate.calls import brief, coach, funnel, outcomes, requests, withdrawal
from viska_pipeline.realestate.calls.calendar import booking
from viska_pipeline.realestate.calls.outcomes import Recorded
from viska_pipeline.realestate.calls.requests import BriefRequest, OutcomeRequest, WithdrawalRequest
from viska_pipeline.realestate.calls.rules.wording import say_place
from viska_pipeline.realestate.calls.settings import CalendarSettings, CallSettings, OfferSettings
from viska_pipeline.realestate.enrichment.settings import RentCastSettings
from viska_pipeline.wiring.realestate.calendar.feature import diary
from viska_pipeline.wiring.realestate.calls.feature import valuer
from viska_pipeline.wiring.realestate.outreach.feature import services


def read_brief(app: App, asked: BriefRequest) -> dict[str, Any]:
    """The call brief. Its `offer` follows the terms in `asked`, so it is the calculator too."""
    market = app.once(valuer) if app.section(RentCastSettings).is_set else None
    return app.db.call(brief.read_brief, asked, market, app.section(OfferSettings), app.now())


def record_outcome(app: App, asked: OutcomeRequest, source: str) -> Recorded:
    at = asked.at and requests.in_utc(asked.at, app.section(CalendarSettings).zone)
    asked = asked.model_copy(update={"at": at})
    return app.db.transact(outcomes.record, asked, source, app.section(CallSettings), app.now())


def withdraw_outcome(app: App, asked: WithdrawalRequest) -> Recorded:
    """An appointment that was booked leaves the calendar too."""
    event_id = app.db.call(withdrawal.load, asked.outcome_id)["event_id"]
    if event_id:
        booking.delete(app.once(diary), event_id)
    settings = app.section(CallSettings)
    return app.db.transact(withdrawal.withdraw, asked.outcome_id, asked.reason, settings, app.now())


def say_recorded(app: App, done: Recorded) -> str:
    zone = app.section(CalendarSettings).zone
    return say_place(done.plan, done.next_call_at, done.obstacle, zone)


def read_funnel(app: App, first: date | None, last: date | None) -> list[dict[str, Any]]:
    days, prices = funnel.Days.between(first, last), app.section(CallSettings).list_cost_usd
    return app.db.call(funnel.read_funnel, days, prices, app.now())


def press_coach(app: App, source: str) -> coach.Primer:
    """Write a primer and queue it. If even that fails, say so straight to Telegram."""
    primer = coach.write_primer(app.once(services))
    try:
        with app.db.transaction() as tx:
            coach.queue_primer(app.once(services), tx, primer, source)
    except DatabaseDown:
        with suppress(ViskaError):
            app.once(telegram).send("The coach failed: the database is unavailable.")
        raise
    return primer
