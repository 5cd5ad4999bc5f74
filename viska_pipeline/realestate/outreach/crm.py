"""What outreach needs of a CRM, and what the CRM tells it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal, Protocol

from viska_pipeline.realestate.contacts.identity import Identity

Medium = Literal["sms", "email"]
Author = Literal["contact", "machine", "viska", "person", "crm"]

FreeSlots = Callable[[datetime], Sequence[datetime]]
"""When the operator is free to talk after a time, soonest first. Raises when that is unknown."""
RATE_LIMITED = "the CRM is rate-limiting"
# The CRM lists a message up to this long after its date.
LISTING_LAG = timedelta(hours=1)


@dataclass(frozen=True)
class Said:
    """A text or an email, in either direction. `body` is plain, without quoted text."""

    who: Identity
    channel: Medium
    author: Author
    body: str
    subject: str = ""
    occurred_at: datetime | None = None
    message_id: str | None = None
    webhook_id: str | None = None
    thread_id: str | None = None
    undelivered: bool = False
    opted_out: bool = False
    """The CRM says that the contact has opted out, whatever the words are."""


@dataclass(frozen=True)
class Elsewhere:
    """A contact's message on a channel that Viska does not write on, such as WhatsApp."""

    who: Identity
    channel: str
    body: str
    message_id: str | None = None


@dataclass(frozen=True)
class Called:
    who: Identity
    direction: Literal["inbound", "outbound"]
    occurred_at: datetime | None = None
    message_id: str | None = None
    connected: bool | None = None
    duration_seconds: int | None = None
    summary: str | None = None
    stage: str | None = None


@dataclass(frozen=True)
class Revoked:
    """An opt-out that the CRM took itself."""

    who: Identity
    source: str


@dataclass(frozen=True)
class Blocked:
    """DND on a contact in the CRM. One that only a failed delivery set does not count."""

    who: Identity
    is_only_a_stop: bool
    """Nothing is left but the block of a STOP, which only the contact's START lifts."""


@dataclass(frozen=True)
class Bounced:
    who: Identity
    event_id: str | None = None


@dataclass(frozen=True)
class Ignored:
    reason: str


Event = Said | Elsewhere | Called | Revoked | Bounced | Ignored


@dataclass(frozen=True)
class Request:
    """A CRM workflow's call for a first touch or a follow-up."""

    who: Identity
    channel: Medium = "sms"
    track: str | None = None
    niche: str | None = None
    request_id: str | None = None


@dataclass(frozen=True)
class Address:
    street: str | None
    city: str | None
    state: str | None
    zip: str | None


class Crm(Protocol):
    def contact(self, crm_id: str) -> Identity: ...

    def block_of(self, crm_id: str) -> Blocked | None: ...

    def changes(self, since: datetime | None) -> Iterator[tuple[datetime, Blocked | None]]:
        """When each contact last changed, oldest first, and their DND."""

    def find(self, who: Identity) -> Identity | None:
        """The contact with this phone or, given no phone, this email."""

    def add_contact(self, who: Identity, address: Address) -> Identity:
        """The contact with this phone, or email. One that exists keeps its name, address, tags."""

    def notes(self, crm_id: str) -> list[str]: ...

    def add_note(self, crm_id: str, text: str) -> None: ...

    def add_tags(self, crm_id: str, tags: Sequence[str]) -> None: ...

    def set_do_not_disturb(self, crm_id: str) -> Identity: ...

    def lift_do_not_disturb(self, crm_id: str) -> Identity:
        """All but a block that only the contact can lift."""

    def set_hold(self, crm_id: str, is_held: bool) -> None:
        """Set or lift a DND that is marked as a hold, and so is never read back as an opt-out."""

    def replace_email(self, crm_id: str, old: str, new: str) -> Identity:
        """Unless the contact has been given another since. It lifts a block that a bounce set."""

    def send_text(self, crm_id: str, phone: str, body: str) -> str:
        """Gives the message's id."""

    def send_email(
        self, crm_id: str, email: str, subject: str, body: str, thread_id: str | None
    ) -> str: ...

    def messages(
        self, channel: Medium | Literal["call"], since: datetime, crm_id: str | None = None
    ) -> Iterator[Event]:
        """Oldest first."""

    def leave_room(self) -> None:
        """Pause bulk work while the rate limit is near, so that replies still go out."""
