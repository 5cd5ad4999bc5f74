"""What the operator asks about a call, from a route, a command or the console."""

import re
from collections.abc import Callable
from datetime import UTC, datetime, tzinfo
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from viska_pipeline.core.faults import Refused
from viska_pipeline.core.monitoring.redact import plain
from viska_pipeline.core.parsing.typed import InOurEra, Typed, read_dollars, read_share
from viska_pipeline.realestate.leads.records import LeadId

Result = Literal[
    "no_answer",
    "wrong_number",
    "not_interested",
    "do_not_contact",
    "call_back",
    "appointment",
    "offer",
    "contract",
    "closed",
]
Condition = Literal["good", "fair", "poor"]


def _if_text(read: Callable[[str], object]) -> BeforeValidator:
    return BeforeValidator(lambda given: read(given) if isinstance(given, str) else given)


def _read_word(text: str) -> str:
    word = re.sub(r"[\s-]+", "_", text.strip().lower())
    return "call_back" if word == "callback" else word


def _with_an_hour(given: Any) -> Any:
    if isinstance(given, datetime) or (isinstance(given, str) and ":" in given):
        return given
    raise ValueError("give a date and a time, such as 2027-03-11T14:30")


Line = Annotated[str, Field(max_length=200), AfterValidator(plain)]
Note = Annotated[str, Field(max_length=4000), AfterValidator(plain)]
Dollars = Annotated[float, Field(ge=0, lt=1e9), _if_text(read_dollars)]
Moment = Annotated[datetime, InOurEra, BeforeValidator(_with_an_hour)]


def in_utc(moment: datetime, zone: tzinfo) -> datetime:
    """A time with no offset is the operator's own."""
    if moment.tzinfo:
        return moment.astimezone(UTC)
    placed = moment.replace(tzinfo=zone).astimezone(UTC)
    if placed.astimezone(zone).replace(tzinfo=None) != moment:
        raise Refused("the clocks go forward over that time")
    return placed


def to_cents(dollars: float | None) -> int | None:
    return None if dollars is None else round(100 * dollars)


class AboutLead(Typed):
    lead_id: LeadId | None = None
    phone: Line | None = None
    address: Line | None = None


class BriefRequest(AboutLead):
    """Name the lead in one way. The other fields replace the terms kept with it, this once."""

    arv: Dollars | None = Field(None, description="After-repair value, in dollars.")
    repairs: Dollars | None = None
    fee: Dollars | None = None
    share: Annotated[float, Field(gt=0, le=1), _if_text(read_share)] | None = None
    condition: Annotated[Condition, _if_text(_read_word)] | None = None
    rentcast: bool = Field(True, description="Ask RentCast, if it is set up. That costs money.")


class OutcomeRequest(AboutLead):
    """With a lead named, `phone` is the number that was dialled; by default its best."""

    outcome: Annotated[Result, _if_text(_read_word)]
    at: Moment | None = Field(None, description="When to call back, or the appointment's time.")
    amount: Dollars | None = Field(None, description="Of an offer, a contract or a closing.")
    note: Note | None = None
    request_id: Line | None = Field(None, description="A repeat with this id changes nothing.")


class WithdrawalRequest(Typed):
    outcome_id: int = Field(ge=0, lt=2**62)
    reason: Note | None = Field(None, description="Needed for wrong_number and do_not_contact.")
