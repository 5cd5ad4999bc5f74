"""The operator's calendar. `app.once(diary)` is what `realestate.calls.calendar` works with."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import TYPE_CHECKING

from viska_pipeline.bootstrap.app import App
from viska_pipeline.bootstrap.feature import Feature, Finding
from viska_pipeline.core.faults import Waiting
from viska_pipeline.core.vendors.google import GoogleSettings
from viska_pipeline.realestate.calls.settings import CalendarSettings, CallSettings

if TYPE_CHECKING:
    from viska_pipeline.adapters.google_calendar import GoogleCalendar
    from viska_pipeline.realestate.calls.calendar.ports import Diary
    from viska_pipeline.realestate.calls.rules.slots import Span

CALENDAR = "calendar.id and google.key_file"


def has_calendar(app: App) -> bool:
    return bool(app.section(CalendarSettings).id and app.section(GoogleSettings).key_file)


def google_calendar(app: App) -> "GoogleCalendar":
    from viska_pipeline.adapters.google_calendar import GoogleCalendar
    from viska_pipeline.bootstrap.platform.google import google_api

    settings = app.section(CalendarSettings)
    if not (settings.id and has_calendar(app)):
        raise Waiting(f"set {CALENDAR}")
    api = google_api(app, "Google Calendar", "calendar")
    return GoogleCalendar(api, settings.id, settings.zone)


def diary(app: App) -> "Diary":
    from viska_pipeline.adapters.highlevel_calls import fetch_slots
    from viska_pipeline.realestate.calls.calendar.ports import Diary
    from viska_pipeline.wiring.realestate.outreach.feature import highlevel

    settings = app.section(CalendarSettings)

    def bookable(window: "Span") -> Sequence[datetime]:
        return fetch_slots(app.once(highlevel), str(settings.highlevel_id), window)

    calls = app.section(CallSettings)
    return Diary(app.db, app.now, settings, calls, lambda: app.once(google_calendar), bookable)


def free_starts(app: App, after: datetime) -> Sequence[datetime]:
    """For the reply handlers. With no calendar there is no time to offer, and that is no fault."""
    from viska_pipeline.realestate.calls.calendar.ports import WindowRequest
    from viska_pipeline.realestate.calls.calendar.reading import find_free_slots

    if not has_calendar(app):
        return ()
    return [slot.start for slot in find_free_slots(app.once(diary), WindowRequest(start=after))]


def _doctor(app: App) -> Iterator[Finding]:
    yield Finding.of_setting("Calendar", has_calendar(app), CALENDAR, "free slots and booking")


FEATURE = Feature(sections=(CalendarSettings,), doctor=_doctor)
