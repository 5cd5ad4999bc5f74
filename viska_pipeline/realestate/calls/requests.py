"""What the operator asks about a call, from a route, a command or the console."""

import re
from datetime import UTC, datetime, tzinfo
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from viska_pipeline.core.faults import Refused
from viska_pipeline.core.monitoring.redact import plain
from viska_pipeline.core.parsing.bodies import Body
from viska_pipeline.core.parsing.typed import read_dollars, read_share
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


def _as_word(given: Any) -> Any:
    word = re.sub(r"[\s-]+", "_", given.strip().lower()) if isinstance(given, str) else given
    return "call_back" if word == "callback" else word


def _as_number(given: Any) -> Any:
    return read_dollars(given) if isinstance(given, str) else given


def _as_share(given: Any) -> Any:
    return read_share(given) if isinstance(given, str) else given


def _with_an_hour(given: Any) -> Any:
    if isinstance(given, datetime) or (isinstance(given, str) and ":" in given):
        return given
    raise ValueError("give a date and a time, such as 2027-03-11T14:30")


def _in_our_era(moment: datetime) -> datetime:
    if not 2000 <= moment.year < 2200:
        raise ValueError("the year must be from 2000 to 2199")
    return moment


Line = Annotated[str, Field(max_length=200), AfterValidator(plain)]
Note = Annotated[str, Field(max_length=4000), AfterValidator(plain)]
Dollars = Annotated[float, Field(ge=0, lt=1e9), BeforeValidator(_as_number)]
DayOrMoment = Annotated[datetime, AfterValidator(_in_our_era)]
Moment = Annotated[DayOrMoment, BeforeValidator(_with_an_hour)]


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


class Asked(Body):
    """A blank field, as a form or a button sends it, is no field."""

    @model_validator(mode="before")
    @classmethod
    def _drop_blanks(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        return {
            name: item for name, item in given.items() if item is not None and str(item).strip()
        }


class AboutLead(Asked):
    lead_id: LeadId | None = None
    phone: Line | None = None
    address: Line | None = None


class BriefRequest(AboutLead):
    """Name the lead in one way. The other fields replace the terms kept with it, this once."""

    arv: Dollars | None = Field(None, description="After-repair value, in dollars.")
    repairs: Dollars | None = None
    fee: Dollars | None = None
    share: Annotated[float, Field(gt=0, le=1), BeforeValidator(_as_share)] | None = None
    condition: Annotated[Condition, BeforeValidator(_as_word)] | None = None
    rentcast: bool = Field(True, description="Ask RentCast, if it is set up. That costs money.")


class OutcomeRequest(AboutLead):
    """With a lead named, `phone` is the number that was dialled; by default its best."""

    outcome: Annotated[Result, BeforeValidator(_as_word)]
    at: Moment | None = Field(None, description="When to call back, or the appointment's time.")
    amount: Dollars | None = Field(None, description="Of an offer, a contract or a closing.")
    note: Note | None = None
    request_id: Line | None = Field(None, description="A repeat with this id changes nothing.")


class WithdrawalRequest(Asked):
    outcome_id: int = Field(ge=0, lt=2**62)
    reason: Note | None = Field(None, description="Needed for wrong_number and do_not_contact.")
