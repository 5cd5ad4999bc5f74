"""The `bookings` table."""

from dataclasses import dataclass
from datetime import datetime

from viska_pipeline.core.database.db import Tx, rows
from viska_pipeline.realestate.calls.calendar.ports import Event
from viska_pipeline.realestate.calls.rules.slots import Span

Whose = tuple[int | None, str | None]
"""A lead and a phone."""
_COLUMNS = "booking_id, event_id, status, lead_id, phone, starts_at, ends_at, requested_at"


@dataclass(frozen=True)
class Booking:
    booking_id: int
    event_id: str
    status: str
    lead_id: int | None
    phone: str | None
    starts_at: datetime
    ends_at: datetime
    requested_at: datetime

    @property
    def span(self) -> Span:
        return Span(self.starts_at, self.ends_at)


def _standing(tx: Tx, condition: str, *params: object) -> list[Booking]:
    query = f"""
        SELECT {_COLUMNS} FROM bookings WHERE status IN ('unknown', 'booked') AND {condition}
        ORDER BY booking_id
    """
    return [Booking(**found) for found in rows(tx, query, params)]


def find_by_key(tx: Tx, request_key: str) -> Booking | None:
    return next(iter(_standing(tx, "request_key = %s", request_key)), None)


def find_by_event(tx: Tx, event_id: str) -> Booking | None:
    return next(iter(_standing(tx, "event_id = %s", event_id)), None)


def list_within(tx: Tx, calendar_id: str, window: Span) -> list[Booking]:
    overlaps = "calendar_id = %s AND ends_at > %s AND starts_at < %s"
    return _standing(tx, overlaps, calendar_id, *window)


def list_open(tx: Tx, calendar_id: str, now: datetime) -> list[Booking]:
    is_open = "calendar_id = %s AND (ends_at > %s OR status = 'unknown')"
    return _standing(tx, is_open, calendar_id, now)


def add(
    tx: Tx, calendar_id: str, event: Event, request_key: str, whose: Whose, now: datetime
) -> Booking:
    query = f"""
        INSERT INTO bookings (
            event_id, calendar_id, request_key, status, lead_id, phone, title, starts_at, ends_at,
            requested_at
        ) VALUES (%s, %s, %s, 'unknown', %s, %s, %s, %s, %s, %s) RETURNING {_COLUMNS}
    """
    given = [event.event_id, calendar_id, request_key, *whose, event.title]
    return Booking(**rows(tx, query, [*given, *event.span, now])[0])


def set_status(tx: Tx, booking_id: int, status: str) -> None:
    tx.execute("UPDATE bookings SET status = %s WHERE booking_id = %s", [status, booking_id])


def move(tx: Tx, booking_id: int, span: Span) -> None:
    """A key that was made from the old time goes, so that time can be booked again."""
    tx.execute(
        "UPDATE bookings SET starts_at = %s, ends_at = %s,"
        " request_key = CASE WHEN request_key LIKE 'id:%%' THEN request_key END"
        " WHERE booking_id = %s",
        [*span, booking_id],
    )


def find_leads(tx: Tx, event_ids: list[str]) -> dict[str, int | None]:
    query = "SELECT event_id, lead_id FROM bookings WHERE event_id = ANY(%s)"
    return dict(tx.execute(query, [event_ids]).fetchall())
