"""What booking needs of a calendar, and what the operator asks of one."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, time, timedelta, tzinfo
from typing import Annotated, Protocol
from zoneinfo import ZoneInfo

from pydantic import AliasChoices, Field

from viska_pipeline.core.clock import Clock
from viska_pipeline.core.database.db import Database
from viska_pipeline.core.faults import Refused
from viska_pipeline.core.parsing.typed import InOurEra, Typed
from viska_pipeline.realestate.calls.requests import AboutLead, Line, Moment, Note, in_utc
from viska_pipeline.realestate.calls.rules.slots import Span
from viska_pipeline.realestate.calls.settings import CalendarSettings, CallSettings

# GoHighLevel answers for no longer a range.
MAX_WINDOW = timedelta(days=31)
"""Calendar: the window of one request."""


@dataclass(frozen=True)
class Event:
    event_id: str
    title: str
    span: Span
    description: str = ""
    location: str = ""
    takes_time: bool = True


class Calendar(Protocol):
    id: str

    def busy(self, calendar_ids: Sequence[str], window: Span) -> list[Span]:
        """Raises unless every one of the calendars has answered."""

    def events(self, window: Span) -> list[Event]: ...

    def find(self, event_id: str) -> Event | None:
        """None for an event that is deleted, or that never was."""

    def add(self, event: Event) -> None:
        """Adding an id that is there already changes nothing."""

    def change(self, event_id: str, span: Span | None, texts: Mapping[str, str]) -> Event: ...

    def delete(self, event_id: str) -> None: ...


@dataclass(frozen=True)
class Diary:
    db: Database
    clock: Clock
    settings: CalendarSettings
    call_settings: CallSettings
    calendar: Callable[[], Calendar]
    bookable: Callable[[Span], Sequence[datetime]]
    """The starts that the CRM's booking rules allow."""

    @property
    def buffer(self) -> timedelta:
        return timedelta(minutes=self.settings.buffer_minutes)

    @property
    def slot(self) -> timedelta:
        return timedelta(minutes=self.settings.slot_minutes)


DayOrMoment = Annotated[datetime, InOurEra]
_START = AliasChoices("start", "start_time", "startTime", "startDate", "timeMin")
_END = AliasChoices("end", "end_time", "endTime", "endDate", "timeMax")
_MINUTES = AliasChoices("minutes", "duration_minutes", "duration")


class Timed(Typed):
    time_zone: ZoneInfo | None = Field(
        None,
        validation_alias=AliasChoices("time_zone", "timezone", "timeZone"),
        description="Of times with no offset, and of the answer; calendar.time_zone by default.",
    )
    minutes: int | None = Field(None, ge=5, le=1440, validation_alias=_MINUTES)

    def zone(self, diary: Diary) -> tzinfo:
        return self.time_zone or diary.settings.zone

    def length(self, otherwise: timedelta) -> timedelta:
        return timedelta(minutes=self.minutes) if self.minutes else otherwise


class WindowRequest(Timed):
    start: DayOrMoment | None = Field(None, validation_alias=_START, description="Now, if absent.")
    end: DayOrMoment | None = Field(None, validation_alias=_END)
    days: int = Field(7, ge=1, le=31, description="The window's length, when it has no end.")

    def window(self, diary: Diary) -> Span:
        zone = self.zone(diary)
        start = in_utc(self.start, zone) if self.start else diary.clock()
        if not self.end:
            return Span(start, start + timedelta(days=self.days))
        # A bare date means the whole of that day.
        whole_day = not self.end.tzinfo and self.end.time() == time()
        end = in_utc(self.end + timedelta(days=whole_day), zone)
        if not timedelta() < end - start <= MAX_WINDOW + timedelta(hours=1):
            raise Refused(f"end must be after start, by at most {MAX_WINDOW.days} days")
        return Span(start, end)


class _Details(Timed):
    end: Moment | None = Field(None, validation_alias=_END)
    title: Line | None = Field(None, validation_alias=AliasChoices("title", "summary"))
    description: Note | None = None
    location: Line | None = None
    ignore_buffer: bool = Field(False, description="Allow it right beside another event.")

    def span(self, diary: Diary, start: datetime, length: timedelta) -> Span:
        start = in_utc(start, self.zone(diary))
        end = in_utc(self.end, self.zone(diary)) if self.end else start + self.length(length)
        if not timedelta() < end - start <= timedelta(days=1):
            raise Refused("end must be after start, by at most a day")
        return Span(start, end)


class BookingRequest(_Details, AboutLead):
    start: Moment = Field(validation_alias=_START)
    request_id: Line | None = Field(
        None,
        validation_alias=AliasChoices("request_id", "idempotency_key"),
        description="Without it, the same lead or text at the same time is a repeat.",
    )


class EventRequest(Typed):
    event_id: str = Field(
        pattern=r"^[\w@-][\w@.-]*$",
        max_length=1024,
        validation_alias=AliasChoices("event_id", "eventId", "id"),
    )


class ChangeRequest(_Details, EventRequest):
    start: Moment | None = Field(None, validation_alias=_START)
