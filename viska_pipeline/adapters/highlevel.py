"""GoHighLevel's API v2: contacts and conversations. Other resources build on `HighLevel.call`."""

import html
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from time import monotonic, sleep, time
from typing import Any, Literal
from urllib.parse import quote

import httpx

from viska_pipeline.adapters import highlevel_events
from viska_pipeline.adapters.highlevel_events import Payload
from viska_pipeline.adapters.http import Vendor, read_retry_after, reading
from viska_pipeline.core.faults import Refused, Transient, Uncertain, Waiting
from viska_pipeline.realestate.contacts.identity import Identity
from viska_pipeline.realestate.outreach.crm import RATE_LIMITED, Address, Blocked, Event, Medium

_PAGE = 500
_MOST_EMPTY_PAGES = 20
_KEPT_FOR_REPLIES = 20
_CHANNELS = {"sms": "SMS", "email": "Email", "call": "Call"}
_TIMED_OUT = re.compile(r"timed? ?out", re.I)
_NOBODY = "viskaScopeCheck00000"


def path(*segments: str) -> str:
    """A URL path. Ids come from webhooks, so none may add a segment or climb out of one."""
    return "".join(f"/{quote(segment, safe='').replace('.', '%2E')}" for segment in segments)


def scope_of(method: str, url: str) -> str:
    resource = url.split("/")[1].replace("conversations", "conversations/message")
    only_reads = method == "GET" or url == "/contacts/search"
    return f"{resource}.{'readonly' if only_reads else 'write'}"


class _Unauthorized(Waiting):
    """The token is wrong, or lacks a scope."""


class HighLevel:
    def __init__(self, url: str, token: str, location_id: str, timeout: float = 20) -> None:
        headers = {"Authorization": f"Bearer {token}", "Accept": "application/json"}
        self._vendor = Vendor("GoHighLevel", url.rstrip("/"), timeout, headers=headers)
        self.location_id = location_id
        self._remaining, self._refilled_at = 0, 0.0

    def close(self) -> None:
        self._vendor.close()

    def call(self, method: str, url: str, **options: Any) -> Any:
        """The JSON answer, asked for with the resource's `Version` and within the rate limit."""
        self._wait_for(1)
        version = "2021-04-15" if url.startswith(("/conversations", "/calendars")) else "2021-07-28"
        response = self._vendor.send(method, url, headers={"Version": version}, **options)
        window = min(_number(response, "X-RateLimit-Interval-Milliseconds", 10_000) / 1000, 10)
        self._remaining = _number(response, "X-RateLimit-Remaining", 100)
        self._refilled_at = monotonic() + window
        if response.status_code == 429:
            day_is_spent = _number(response, "X-RateLimit-Daily-Remaining", 1) == 0
            usual = timedelta(seconds=3600 if day_is_spent else 10)
            raise Transient(RATE_LIMITED, read_retry_after(response.headers) or usual)
        if response.status_code == 401:
            # The vendor reports some of its own timeouts so, perhaps after it has acted.
            if _TIMED_OUT.search(response.text):
                raise Uncertain("GoHighLevel timed out, and answered 401")
            raise _Unauthorized(_blame_token([scope_of(method, url)]))
        # About a contact, a 403 means only that the id is none of this location's.
        named = options.get("params") or options.get("json") or {}
        if response.status_code == 403 and "locationId" in named:
            raise Waiting("GoHighLevel says that highlevel.token is not for highlevel.location_id")
        return self._vendor.decode(self._vendor.check(response))

    def check_scopes(self, calendar_id: str | None) -> None:
        """No call lists a token's scopes, so each is tried. The writes name nobody and no words."""
        here = {"locationId": self.location_id}
        trials: list[tuple[str, str, dict[str, Any]]] = [
            ("GET", "/contacts/search/duplicate", here | {"email": "heartbeat@example.com"}),
            ("GET", "/conversations/messages/export", here | {"limit": 10}),
            ("PUT", path("contacts", _NOBODY), {}),
            ("POST", "/conversations/messages", {}),
        ]
        if calendar_id:
            start = int(1000 * time())
            span = {"startDate": start, "endDate": start + 3_600_000}
            trials.append(("GET", path("calendars", calendar_id, "free-slots"), span))
        lacking = []
        for method, url, fields in trials:
            try:
                self.call(method, url, **{"params" if method == "GET" else "json": fields})
            except _Unauthorized:
                lacking.append(scope_of(method, url))
            except Refused:
                if method == "GET":
                    raise
        if lacking:
            raise Waiting(_blame_token(lacking))

    def leave_room(self) -> None:
        self._wait_for(_KEPT_FOR_REPLIES)

    def _wait_for(self, calls: int) -> None:
        if self._remaining < calls:
            sleep(max(self._refilled_at - monotonic(), 0))

    def contact(self, crm_id: str) -> Identity:
        return highlevel_events.read_contact(self._read(crm_id))

    def block_of(self, crm_id: str) -> Blocked | None:
        return highlevel_events.read_block(self._read(crm_id))

    def changes(self, since: datetime | None) -> Iterator[tuple[datetime, Blocked | None]]:
        query: dict[str, Any] = {
            "locationId": self.location_id,
            "pageLimit": _PAGE,
            "sort": [{"field": "dateUpdated", "direction": "asc"}],
        }
        if since:
            moment = f"{since.astimezone(UTC):%Y-%m-%dT%H:%M:%S}.000Z"
            query["filters"] = [
                {"field": "dateUpdated", "operator": "range", "value": {"gte": moment}}
            ]
        while True:
            self.leave_room()
            answer = self.call("POST", "/contacts/search", json=query)
            with reading("GoHighLevel"):
                page = [
                    (datetime.fromisoformat(each["dateUpdated"]), each["searchAfter"], each)
                    for each in answer["contacts"]
                ]
            if not page:
                return
            for changed_at, _, listed in page:
                yield changed_at, self._confirm_block(listed)
            if page[-1][1] == query.get("searchAfter"):
                raise Uncertain("GoHighLevel gave the same page of contacts twice")
            query["searchAfter"] = page[-1][1]

    def _confirm_block(self, listed: Payload) -> Blocked | None:
        """The search lags behind the contact, and has been seen to leave out DND settings."""
        if "dndSettings" in listed and not highlevel_events.read_block(listed):
            return None
        self.leave_room()
        try:
            return self.block_of(listed["id"])
        except Refused:
            # Deleted since it was listed.
            return highlevel_events.read_block(listed)

    def find(self, who: Identity) -> Identity | None:
        by = {"number": who.phone} if who.phone else {"email": who.email or ""}
        query = {"locationId": self.location_id, **by}
        found = self.call("GET", "/contacts/search/duplicate", params=query).get("contact")
        # Search results leave out DND settings.
        return self.contact(found["id"]) if found else None

    def add_contact(self, who: Identity, address: Address) -> Identity:
        contact = self.find(who) or self._add_phone(who) or self._create(who, address)
        if who.email and not contact.email:
            # Refused when another contact has the address. Viska keeps it on the lead.
            with suppress(Refused):
                return self._change(contact.crm_id, email=who.email)
        return contact

    def _add_phone(self, who: Identity) -> Identity | None:
        """To a contact that has their email and no phone, as one imported without a phone does."""
        known = self.find(Identity(email=who.email)) if who.phone and who.email else None
        return self._change(known.crm_id, phone=who.phone) if known and not known.phone else None

    def _create(self, who: Identity, address: Address) -> Identity:
        # No tags, which would replace a match's own. Beside a phone, an email could match another.
        fields = {
            "locationId": self.location_id,
            "phone": who.phone,
            "email": None if who.phone else who.email,
            "firstName": who.first_name,
            "lastName": who.last_name,
            "address1": address.street,
            "city": address.city,
            "state": address.state,
            "postalCode": address.zip,
            "source": "Viska",
        }
        try:
            given = {name: item for name, item in fields.items() if item}
            return _contact_in(self.call("POST", "/contacts/upsert", json=given))
        except Refused:
            # The vendor has been seen to answer 422 and create the contact all the same.
            if made := self.find(who):
                return made
            raise

    def notes(self, crm_id: str) -> list[str]:
        answer = self.call("GET", path("contacts", crm_id, "notes"))
        return [note.get("body") or "" for note in answer["notes"]]

    def add_note(self, crm_id: str, text: str) -> None:
        body = html.escape(text, quote=False)
        self.call("POST", path("contacts", crm_id, "notes"), json={"body": body})

    def add_tags(self, crm_id: str, tags: Sequence[str]) -> None:
        self.call("POST", path("contacts", crm_id, "tags"), json={"tags": list(tags)})

    def _change(self, crm_id: str | None, **fields: Any) -> Identity:
        return _contact_in(self.call("PUT", path("contacts", str(crm_id)), json=fields))

    def _read(self, crm_id: str) -> Payload:
        _contact_in(answer := self.call("GET", path("contacts", crm_id)))
        return dict(answer["contact"])

    def set_do_not_disturb(self, crm_id: str) -> Identity:
        return self._change(crm_id, dnd=True)

    def lift_do_not_disturb(self, crm_id: str) -> Identity:
        blocks = {
            channel: {"status": "inactive"} if block.get("status") == "active" else block
            for channel, block in (self._read(crm_id).get("dndSettings") or {}).items()
        }
        return self._change(crm_id, dnd=False, dndSettings=blocks)

    def set_hold(self, crm_id: str, is_held: bool) -> None:
        old = self._read(crm_id).get("dndSettings") or {}
        new = dict(old)
        for channel in highlevel_events.DND_CHANNELS:
            block = old.get(channel) or {}
            # Anybody else's block is left as it is.
            if is_held and block.get("status") not in ("active", "permanent"):
                new[channel] = highlevel_events.HOLD
            elif not is_held and highlevel_events.HOLD.items() <= block.items():
                new[channel] = {"status": "inactive"}
        if new != old:
            self._change(crm_id, dndSettings=new)

    def replace_email(self, crm_id: str, old: str, new: str) -> Identity:
        contact = highlevel_events.read_contact(stored := self._read(crm_id))
        if contact.do_not_disturb or contact.email not in (old, None):
            return contact
        if "Email" in (blocks := stored.get("dndSettings") or {}):
            blocks["Email"] = {"status": "inactive"}
            return self._change(crm_id, email=new, dndSettings=blocks)
        return self._change(crm_id, email=new)

    def send_text(self, crm_id: str, phone: str, body: str) -> str:
        return self._send({"type": "SMS", "contactId": crm_id, "toNumber": phone, "message": body})

    def send_email(
        self, crm_id: str, email: str, subject: str, body: str, thread_id: str | None
    ) -> str:
        markup = "<div>" + html.escape(body).replace("\n", "<br>") + "</div>"
        thread = {"threadId": thread_id} if thread_id else {}
        fields = {"type": "Email", "contactId": crm_id, "emailTo": email, "subject": subject}
        return self._send({**fields, "message": body, "html": markup, **thread})

    def _send(self, message: Payload) -> str:
        answer = self.call("POST", "/conversations/messages", json=message)
        if message_id := answer.get("emailMessageId") or answer.get("messageId"):
            return str(message_id)
        raise Uncertain("GoHighLevel's answer names no message")

    def messages(
        self, channel: Medium | Literal["call"], since: datetime, crm_id: str | None = None
    ) -> Iterator[Event]:
        query = {
            "locationId": self.location_id,
            "channel": _CHANNELS[channel],
            "startDate": since.isoformat(),
            "sortOrder": "asc",
            "limit": _PAGE,
            **({"contactId": crm_id} if crm_id else {}),
        }
        for record in self._export(query):
            if record.get("contactId"):
                yield from map(highlevel_events.read_message, self._open_thread(record))

    def _export(self, query: dict[str, Any]) -> list[Payload]:
        """Every page at once, since a cursor lasts two minutes. An empty page is not the end."""
        records: dict[str, Payload] = {}
        fruitless = 0
        while fruitless < _MOST_EMPTY_PAGES:
            page = self.call("GET", "/conversations/messages/export", params=query)
            known = len(records)
            with reading("GoHighLevel"):
                if isinstance(page["messages"], dict):
                    page = {**page, **page["messages"]}
                records.update((record["id"], record) for record in page["messages"])
            fruitless = 0 if len(records) > known else fruitless + 1
            cursor, total = page.get("nextCursor"), page.get("total")
            has_all = isinstance(total, int) and 0 <= total <= len(records)
            if not cursor or (fruitless and (has_all or cursor == query.get("cursor"))):
                return list(records.values())
            query = query | {"cursor": cursor}
        raise Uncertain(f"GoHighLevel's export gave {fruitless} empty pages, and did not end")

    def _open_thread(self, record: Payload) -> Iterator[Payload]:
        """A listed email is a thread, whose own messages hold the subject and the sender."""
        thread = (record.get("meta") or {}).get("email") or {}
        email_ids = thread.get("email", thread).get("messageIds")
        if not email_ids:
            yield record
            return
        for email_id in email_ids:
            try:
                email = self.call("GET", path("conversations", "messages", "email", email_id))
            except Refused:
                # It must not hold up the rest. A reply with no words goes to a human, and any
                # message of a longer thread may be a reply.
                email = {"id": email_id, "body": None}
                if len(email_ids) > 1:
                    email["direction"] = "inbound"
            yield {**record, "source": None, "userId": None, **email.get("emailMessage", email)}


def _blame_token(scopes: Sequence[str]) -> str:
    return f"GoHighLevel refuses highlevel.token, or it lacks a scope: {', '.join(scopes)}"


def _contact_in(answer: Payload) -> Identity:
    contact = highlevel_events.read_contact(answer.get("contact") or {})
    if not contact.crm_id:
        raise Uncertain("GoHighLevel's answer names no contact")
    return contact


def _number(response: httpx.Response, header: str, otherwise: int) -> int:
    given = response.headers.get(header, "")
    return int(given[:6]) if given.isdecimal() else otherwise
