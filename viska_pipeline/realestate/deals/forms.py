"""What the operator types about a deal or a buyer. Each field is named as its column is."""

import re
from collections.abc import Callable
from datetime import date
from typing import Annotated, Self

from pydantic import BeforeValidator, Field, model_validator

from viska_pipeline.core.faults import Refused
from viska_pipeline.core.parsing.bodies import RowId
from viska_pipeline.core.parsing.cells import BadCell, read_date
from viska_pipeline.core.parsing.typed import InOurEra, Typed, read_dollars
from viska_pipeline.realestate.geo.zips import require_county_of
from viska_pipeline.realestate.leads.contacts import read_emails, require_phone


def _read_by(read: Callable[[str], object]) -> BeforeValidator:
    """A refusal becomes the mistake of its own field."""

    def convert(text: str) -> object:
        try:
            return read(text)
        except (Refused, BadCell) as fault:
            raise ValueError(str(fault)) from None

    return BeforeValidator(convert)


def _read_email(text: str) -> str:
    if len(emails := read_emails(text)) != 1:
        raise ValueError("give one email address")
    return emails[0]


def _read_zips(text: str) -> list[str]:
    if len(codes := re.findall(r"[^\s,;]+", text)) > 500:
        raise ValueError("give at most 500, or name their counties")
    return sorted({require_county_of(code)[0] for code in codes})


Cents = Annotated[int, _read_by(lambda text: round(100 * read_dollars(text)))]
Day = Annotated[date, _read_by(read_date), InOurEra]
Line = Annotated[str, Field(max_length=200)]
Words = Annotated[str, Field(max_length=4000)]


class Contract(Typed):
    price_cents: Cents | None = None
    earnest_cents: Cents | None = None
    earnest_due_date: Day | None = None
    earnest_paid: bool = False
    option_date: Day | None = None
    closing_date: Day | None = None
    title_company: Line | None = None
    notes: Words | None = None

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        last = max(self.option_date or date.min, self.earnest_due_date or date.min)
        if self.closing_date and self.closing_date < last:
            raise ValueError("closing cannot come before the option ends or earnest money is due")
        return self


class Sheet(Typed):
    asking_cents: Cents | None = None
    arv_cents: Cents | None = None
    repairs_cents: Cents | None = None
    pitch: Annotated[str, Field(max_length=1000)] | None = None


class Assignment(Typed):
    buyer_id: RowId | None = None
    fee_cents: Cents | None = None


class Bid(Typed):
    bid_cents: Cents | None = None
    note: Line | None = None


class Details(Typed):
    name: Line
    phone: Annotated[str, _read_by(require_phone)] | None = None
    email: Annotated[str, _read_by(_read_email)] | None = None
    zips: Annotated[list[str], _read_by(_read_zips)] = Field(default_factory=list)
    counties: Words = ""
    least_cents: Cents | None = None
    most_cents: Cents | None = None
    least_beds: int | None = Field(None, ge=1, le=20)
    notes: Words | None = None

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.most_cents is not None and (self.least_cents or 0) > self.most_cents:
            raise ValueError("the lowest price is above the highest")
        return self
