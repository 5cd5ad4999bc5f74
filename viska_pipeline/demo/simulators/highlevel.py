"""GoHighLevel: contacts, conversations, its rate limit and both shapes of webhook.

Another module adds a resource with `@route(...)`, and keeps its records in `crm.records[NAME]`.
"""

import base64
import itertools
import json
import re
import time
from collections import defaultdict, deque
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime
from typing import Any

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from viska_pipeline.adapters.highlevel import scope_of
from viska_pipeline.core.clock import Clock, system_clock
from viska_pipeline.demo.simulators.base import Call, Reply, Simulator

Record = dict[str, Any]
Endpoint = Callable[..., Reply]

_ROUTES: list[tuple[str, re.Pattern[str], Endpoint]] = []


def route(method: str, pattern: str) -> Callable[[Endpoint], Endpoint]:
    """The endpoint is given the simulator, the call, and what each `{}` of the path matched."""

    def register(endpoint: Endpoint) -> Endpoint:
        _ROUTES.append((method, re.compile(pattern.replace("{}", "([^/]+)")), endpoint))
        return endpoint

    return register


def error(status: int, message: str) -> Reply:
    return Reply({"statusCode": status, "message": [message] if status == 422 else message}, status)


# How the vendor reports some of its own timeouts.
TIMED_OUT = error(401, "Command timed out")


class HighLevelSimulator(Simulator):
    token = "pit-simulated-highlevel-token"
    location_id = "simulatedLocation001"

    def __init__(self) -> None:
        super().__init__()
        self.clock: Clock = system_clock
        self.contacts: dict[str, Record] = {}
        self.messages: list[Record] = []
        self.records: defaultdict[str, list[Record]] = defaultdict(list)
        self.limit, self.window_seconds = 100, 10.0
        self.page_size = 500
        self.empty_pages = 0
        """How many the export gives before each page that has messages."""
        self.search_has_dnd_settings = False
        self.lacking_scopes: set[str] = set()
        self._seen: dict[str, tuple[str, datetime]] = {}
        self._recent: deque[float] = deque()
        self._numbers = itertools.count(1)
        self._key = Ed25519PrivateKey.generate()

    def settings(self) -> dict[str, Any]:
        public = self._key.public_key().public_bytes(
            Encoding.DER, PublicFormat.SubjectPublicKeyInfo
        )
        account = {"token": self.token, "location_id": self.location_id, "url": self.url}
        return {"highlevel": {**account, "webhook_public_key": base64.b64encode(public).decode()}}

    def answer(self, call: Call) -> Reply:
        if call.headers["Authorization"] != f"Bearer {self.token}":
            return error(401, "Invalid Private Integration token")
        older = call.path.startswith(("/conversations", "/calendars"))
        if call.headers["Version"] != ("2021-04-15" if older else "2021-07-28"):
            return error(401, "version header was not found")
        if scope_of(call.method, call.path) in self.lacking_scopes:
            return error(401, "The token is not authorized for this scope.")
        while self._recent and self._recent[0] <= time.monotonic() - self.window_seconds:
            self._recent.popleft()
        if len(self._recent) >= self.limit:
            reply = error(429, "Too Many Requests")
        else:
            self._recent.append(time.monotonic())
            reply = self._dispatch(call)
        limits = {
            "X-RateLimit-Max": self.limit,
            "X-RateLimit-Remaining": self.limit - len(self._recent),
            "X-RateLimit-Interval-Milliseconds": int(1000 * self.window_seconds),
        }
        return replace(reply, headers={name: str(number) for name, number in limits.items()})

    def _dispatch(self, call: Call) -> Reply:
        if call.query.get("locationId", self.location_id) != self.location_id:
            return error(403, "The token does not have access to this location.")
        for method, pattern, endpoint in _ROUTES:
            if method == call.method and (found := pattern.fullmatch(call.path)):
                named = found.groups()[:1] if call.path.startswith("/contacts") else ()
                if any(crm_id not in self.contacts for crm_id in named):
                    return error(400, "Contact not found")
                return endpoint(self, call, *found.groups())
        return error(404, f"Cannot {call.method} {call.path}")

    def new_id(self, kind: str) -> str:
        return f"{kind}{next(self._numbers):012}"

    def add_contact(self, **fields: Any) -> str:
        crm_id = self.new_id("contact")
        blank = {"id": crm_id, "locationId": self.location_id, "tags": [], "dnd": False}
        self.contacts[crm_id] = blank | fields
        return crm_id

    def unsubscribe(self, crm_id: str) -> None:
        """They follow an email's link. A private token is sent no event."""
        block = {"status": "active", "message": "User clicked on the unsubscribe link"}
        self.contacts[crm_id].setdefault("dndSettings", {})["Email"] = block

    def updated_at(self, contact: Record) -> datetime:
        """A change, however it was made, is dated when a search first sees it."""
        state = json.dumps(contact)
        if self._seen.get(contact["id"], ("",))[0] != state:
            self._seen[contact["id"]] = (state, self.clock())
        return self._seen[contact["id"]][1]

    def find(self, field: str, wanted: str | None) -> Record | None:
        matches = (each for each in self.contacts.values() if each.get(field) == wanted)
        return next(matches, None) if wanted else None

    def add_message(self, crm_id: str, body: str, kind: str = "SMS", **fields: Any) -> Record:
        """Record a message, by default an inbound text. No webhook is sent."""
        self.messages.append(
            {
                "id": self.new_id("message"),
                "type": {"CALL": 1, "SMS": 2, "EMAIL": 3}[kind.upper().rpartition("_")[2]],
                "messageType": f"TYPE_{kind.upper()}",
                "locationId": self.location_id,
                "contactId": crm_id,
                "conversationId": f"conversation-{crm_id}",
                "dateAdded": self.clock().isoformat(),
                "direction": "inbound",
                "contentType": "text/plain",
                "status": "delivered",
                "body": body,
                **fields,
            }
        )
        return self.messages[-1]

    def sent(self, crm_id: str | None = None) -> list[Record]:
        """What was sent through the API."""
        by_api = (each for each in self.messages if each.get("source") == "api")
        return [each for each in by_api if crm_id in (None, each["contactId"])]

    def marketplace_webhook(self, message: Record) -> Record:
        kind = {1: "CALL", 2: "SMS", 3: "Email"}[message["type"]]
        return {
            **{name: item for name, item in message.items() if name not in ("id", "meta")},
            **message.get("meta", {}),
            "type": f"{message['direction'].title()}Message",
            "messageType": kind,
            "messageId": message["id"],
            "webhookId": f"webhook-{message['id']}-{message['status']}",
        }

    def workflow_webhook(self, crm_id: str, message: Record | None = None, **custom: Any) -> Record:
        contact = self.contacts[crm_id]
        return {
            "contact_id": crm_id,
            "first_name": contact.get("firstName", ""),
            "last_name": contact.get("lastName", ""),
            "phone": contact.get("phone", ""),
            "email": contact.get("email", ""),
            "tags": ",".join(contact["tags"]),
            "location": {"id": self.location_id},
            "workflow": {"id": "workflow1", "name": "Viska"},
            "customData": custom,
            **({"message": {"type": message["type"], "body": message["body"]}} if message else {}),
        }

    def signed(self, payload: Record) -> dict[str, Any]:
        """Options for an HTTP client's `post`: the vendor's signature, and no token."""
        body = json.dumps(payload).encode()
        signature = base64.b64encode(self._key.sign(body)).decode()
        return {"content": body, "headers": {"X-GHL-Signature": signature, "Authorization": ""}}


@route("GET", "/contacts/search/duplicate")
def _find_duplicate(crm: HighLevelSimulator, call: Call) -> Reply:
    found = crm.find("phone", call.query.get("number")) or crm.find(
        "email", call.query.get("email")
    )
    listed = found and {name: item for name, item in found.items() if name != "dndSettings"}
    return Reply({"contact": listed})


@route("POST", "/contacts/search")
def _search(crm: HighLevelSimulator, call: Call) -> Reply:
    """Only by the date of the last change, oldest first."""
    query = call.json()
    if query.get("locationId") != crm.location_id or not 0 < query.get("pageLimit", 0) <= 500:
        return error(422, "locationId and a pageLimit of at most 500 are required")
    since = [datetime.fromisoformat(each["value"]["gte"]) for each in query.get("filters", ())]
    found = []
    for contact in crm.contacts.values():
        at = crm.updated_at(contact)
        place = [int(1000 * at.timestamp()), contact["id"]]
        listed = {"dndSettings": {}, **contact, "dateUpdated": at.isoformat(), "searchAfter": place}
        if not crm.search_has_dnd_settings:
            del listed["dndSettings"]
        if all(at >= each for each in since) and place > query.get("searchAfter", []):
            found.append(listed)
    found.sort(key=lambda listed: listed["searchAfter"])
    return Reply({"contacts": found[: min(query["pageLimit"], crm.page_size)], "total": len(found)})


@route("POST", "/contacts/upsert")
def _upsert(crm: HighLevelSimulator, call: Call) -> Reply:
    fields = call.json()
    if fields.get("locationId") != crm.location_id:
        return error(422, "locationId must be a string")
    found = crm.find("email", fields.get("email")) or crm.find("phone", fields.get("phone"))
    contact = found or crm.contacts[crm.add_contact()]
    contact.update(fields)
    return Reply({"new": not found, "contact": contact, "traceId": crm.new_id("trace")})


@route("GET", "/contacts/{}")
def _get_contact(crm: HighLevelSimulator, call: Call, crm_id: str) -> Reply:
    return Reply({"contact": crm.contacts[crm_id]})


@route("PUT", "/contacts/{}")
def _update_contact(crm: HighLevelSimulator, call: Call, crm_id: str) -> Reply:
    if (holder := crm.find("email", call.json().get("email"))) and holder["id"] != crm_id:
        return error(400, "This location does not allow duplicated contacts.")
    crm.contacts[crm_id].update(call.json())
    return Reply({"succeded": True, "contact": crm.contacts[crm_id]})


@route("POST", "/contacts/{}/tags")
def _add_tags(crm: HighLevelSimulator, call: Call, crm_id: str) -> Reply:
    contact = crm.contacts[crm_id]
    contact["tags"] = list(dict.fromkeys([*contact["tags"], *map(str.lower, call.json()["tags"])]))
    return Reply({"tags": contact["tags"]}, 201)


@route("GET", "/contacts/{}/notes")
def _list_notes(crm: HighLevelSimulator, call: Call, crm_id: str) -> Reply:
    return Reply({"notes": [note for note in crm.records["notes"] if note["contactId"] == crm_id]})


@route("POST", "/contacts/{}/notes")
def _add_note(crm: HighLevelSimulator, call: Call, crm_id: str) -> Reply:
    note = {"id": crm.new_id("note"), "contactId": crm_id, "body": call.json()["body"]}
    crm.records["notes"].append(note)
    return Reply({"note": note}, 201)


@route("POST", "/conversations/messages")
def _send(crm: HighLevelSimulator, call: Call) -> Reply:
    fields = call.json()
    if "contactId" not in fields:
        return error(422, "contactId should not be empty")
    if not (contact := crm.contacts.get(fields["contactId"])):
        return error(400, "Contact not found")
    status = contact.get("dndSettings", {}).get(fields["type"], {}).get("status")
    if contact["dnd"] or status in ("active", "permanent"):
        return error(400, f"Cannot send message as DND is active for {fields['type']}.")
    if not (body := fields.get("html") or fields.get("message")):
        return error(422, "There is no message or attachments for this message.")
    extra = {name: fields[name] for name in ("subject", "threadId") if name in fields}
    sent = crm.add_message(
        contact["id"], body, fields["type"], direction="outbound", source="api", **extra
    )
    ids = {"conversationId": sent["conversationId"], "messageId": sent["id"]}
    return Reply({**ids, "status": "pending"})


@route("GET", "/conversations/messages/export")
def _export(crm: HighLevelSimulator, call: Call) -> Reply:
    query = call.query
    since = datetime.fromisoformat(query.get("startDate", "2000-01-01T00:00Z"))
    kinds = [query["channel"].upper()] if "channel" in query else ["SMS", "CALL"]
    found = [
        each
        for each in crm.messages
        if each["messageType"].rpartition("_")[2] in kinds
        and query.get("contactId") in (None, each["contactId"])
        and datetime.fromisoformat(each["dateAdded"]) >= since
    ][:: 1 if query.get("sortOrder") == "asc" else -1]
    now = int(crm.clock().timestamp())
    start, empties, made = map(int, query.get("cursor", f"0-0-{now}").split("-"))
    if now - made > 120:
        return error(400, "The cursor has expired")
    if empties < crm.empty_pages:
        cursor = f"{start}-{empties + 1}-{now}"
        return Reply({"messages": [], "total": len(found), "nextCursor": cursor})
    end = start + min(int(query.get("limit", 100)), crm.page_size)
    more = {"nextCursor": f"{end}-0-{now}"} if end < len(found) else {}
    return Reply({"messages": list(map(_listed, found[start:end])), "total": len(found), **more})


def _listed(message: Record) -> Record:
    if message["messageType"] != "TYPE_EMAIL":
        return message
    bare = {name: item for name, item in message.items() if name not in ("body", "subject", "from")}
    thread = {"id": f"thread-{message['id']}", "meta": {"email": {"messageIds": [message["id"]]}}}
    return bare | thread


@route("GET", "/conversations/messages/email/{}")
def _get_email(crm: HighLevelSimulator, call: Call, email_id: str) -> Reply:
    if not (email := next((each for each in crm.messages if each["id"] == email_id), None)):
        return error(400, "Email not found")
    return Reply({"threadId": f"thread-{email_id}", "from": "", "to": [], **email})
