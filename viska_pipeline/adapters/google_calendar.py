"""Google Calendar v3."""

import html
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime, tzinfo
from typing import Any

import httpx

from viska_pipeline.adapters.google import GoogleApi
from viska_pipeline.adapters.highlevel import path
from viska_pipeline.adapters.http import reading
from viska_pipeline.core.faults import NotFound, Refused, Transient, Uncertain, Waiting
from viska_pipeline.realestate.calls.calendar.ports import Event
from viska_pipeline.realestate.calls.rules.slots import Span

# A seller is waiting on the phone.
_TIMEOUT_SECONDS = 8
_MAX_PAGES = 40


class GoogleCalendar:
    def __init__(self, api: GoogleApi, calendar_id: str, zone: tzinfo) -> None:
        self._api, self.id, self._zone = api, calendar_id, zone
        api.client.timeout = httpx.Timeout(_TIMEOUT_SECONDS)

    def close(self) -> None:
        self._api.close()

    def busy(self, calendar_ids: Sequence[str], window: Span) -> list[Span]:
        if not calendar_ids:
            return []
        query = {**_limits(window), "items": [{"id": each} for each in calendar_ids]}
        answer = self._decode(self._api.send("POST", "/calendar/v3/freeBusy", json=query))
        spans = []
        with reading(self._api.name):
            for number, calendar_id in enumerate(calendar_ids, 1):
                told = answer["calendars"].get(calendar_id) or {"errors": [{"reason": "no answer"}]}
                if told.get("errors"):
                    reason = told["errors"][0].get("reason")
                    raise Transient(
                        f"Google could not read calendar {number} of {len(calendar_ids)}"
                        f" ({reason}), so free time is unknown"
                    )
                spans += [
                    Span(self._moment(each["start"]), self._moment(each["end"]))
                    for each in told["busy"]
                ]
        return spans

    def events(self, window: Span) -> list[Event]:
        query = {**_limits(window), "singleEvents": "true", "orderBy": "startTime"}
        found: list[Event] = []
        for _ in range(_MAX_PAGES):
            page = self._decode(self._send("GET", params=query))
            with reading(self._api.name):
                found += filter(None, map(self._read, page.get("items", ())))
                if not page.get("nextPageToken"):
                    return found
                query["pageToken"] = page["nextPageToken"]
        raise Refused(f"the calendar has over {_MAX_PAGES} pages of events; ask for fewer days")

    def find(self, event_id: str) -> Event | None:
        response = self._send("GET", event_id)
        return None if response.status_code in (404, 410) else self._read(self._decode(response))

    def add(self, event: Event) -> None:
        texts = {"title": event.title, "description": event.description, "location": event.location}
        response = self._send("POST", json={"id": event.event_id, **self._write(event.span, texts)})
        if response.status_code == 409:
            raise Uncertain("Google Calendar has seen this event's id before")
        self._read(self._decode(response))

    def change(self, event_id: str, span: Span | None, texts: Mapping[str, str]) -> Event:
        response = self._send("PATCH", event_id, json=self._write(span, texts))
        if response.status_code in (404, 410) or not (event := self._read(self._decode(response))):
            raise NotFound("the calendar has no such event")
        return event

    def delete(self, event_id: str) -> None:
        response = self._send("DELETE", event_id)
        if response.status_code == 404:
            raise NotFound("the calendar has no such event")
        if response.status_code != 410:
            self._check(response)

    def _send(self, method: str, *event_id: str, **options: Any) -> httpx.Response:
        url = f"/calendar/v3{path('calendars', self.id, 'events', *event_id)}"
        return self._api.send(method, url, **options)

    def _check(self, response: httpx.Response) -> httpx.Response:
        try:
            return self._api.check(response)
        except Refused as fault:
            if response.status_code in (401, 403, 404):
                share = "share calendar.id with the service account, to make changes"
                raise Waiting(f"Google Calendar answered {response.status_code}: {share}") from None
            raise Transient(str(fault)) from None

    def _decode(self, response: httpx.Response) -> Any:
        return self._api.decode(self._check(response))

    def _moment(self, text: str) -> datetime:
        """An all-day event has dates, which are the calendar's own."""
        moment = datetime.fromisoformat(text)
        return moment.replace(tzinfo=moment.tzinfo or self._zone).astimezone(UTC)

    def _read(self, item: Any) -> Event | None:
        with reading(self._api.name):
            if item.get("status") == "cancelled":
                return None
            ends = (item[end].get("dateTime") or item[end]["date"] for end in ("start", "end"))
            return Event(
                item["id"],
                item.get("summary", ""),
                Span(*map(self._moment, ends)),
                html.unescape(item.get("description", "")),
                item.get("location", ""),
                item.get("transparency") != "transparent",
            )

    def _write(self, span: Span | None, texts: Mapping[str, str]) -> dict[str, Any]:
        fields: dict[str, Any] = dict(texts)
        if "title" in fields:
            fields["summary"] = fields.pop("title")
        # Google shows a description as HTML.
        if "description" in fields:
            fields["description"] = html.escape(fields["description"], quote=False)
        for name, moment in span._asdict().items() if span else ():
            local = moment.astimezone(self._zone).isoformat()
            # A patch merges, so an all-day event would keep its date beside the new time.
            fields[name] = {"dateTime": local, "timeZone": str(self._zone), "date": None}
        return fields


def _limits(window: Span) -> dict[str, str]:
    return {"timeMin": window.start.isoformat(), "timeMax": window.end.isoformat()}
