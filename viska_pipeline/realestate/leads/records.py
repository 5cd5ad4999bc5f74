"""What a source says about a property, and the lead that such records add up to."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Annotated, Any, Literal, NamedTuple, TypedDict

from pydantic import Field

from viska_pipeline.realestate.leads.contacts import Email, Phone
from viska_pipeline.realestate.leads.owners import Owner

LeadState = Literal["master", "prep", "discovery", "disqualified", "error"]
LEAD_STATES: tuple[LeadState, ...] = ("master", "prep", "discovery", "disqualified", "error")
OUTCOMES = (*LEAD_STATES, "merged")
ORPHANED = "set aside, as its import was undone"


class Facts(TypedDict, total=False):
    """Columns of `leads` that a source may state. Leave out what is not known."""

    legal_description: str
    owner_deceased: bool
    owner_occupied: bool
    mailing_address: str
    mailing_city: str
    mailing_state: str
    mailing_zip: str
    do_not_mail: bool
    property_type: str
    beds: int
    baths: float
    sqft: int
    lot_sqft: int
    year_built: int
    value_cents: int
    assessed_cents: int
    equity_cents: int
    equity_percent: float
    loan_balance_cents: int
    lien_cents: int
    asking_price_cents: int
    last_sale_date: date
    last_sale_cents: int
    tax_due_cents: int
    tax_due_by_year: dict[str, int]
    tax_delinquent_since: int
    tax_delinquent: bool
    preforeclosure: bool
    inherited: bool
    vacant: bool
    auction_date: date
    listed: bool
    listing_status: str
    listing_source: str
    listing_date: date
    extra: dict[str, str]


@dataclass(slots=True)
class LeadRecord:
    """One source's word on one property. `address` may be a street line or a whole address."""

    address: str | None = None
    unit: str | None = None
    city: str | None = None
    state: str | None = None
    zip: str | None = None
    county: str | None = None
    parcel_id: str | None = None
    owner: Owner | None = None
    facts: Facts = field(default_factory=Facts)
    phones: list[Phone] = field(default_factory=list)
    emails: list[Email] = field(default_factory=list)
    lists: tuple[str, ...] = ()
    opted_out: bool = False
    lead_id: int | None = None
    """The lead that this is about, when the caller knows it."""
    source_key: str | None = None
    """A stable name, such as `filing:travis:2026999901`, for a record that may lack an address."""
    doubt: str | None = None
    """Why the address cannot be trusted, or is missing. It becomes the reason in `discovery`."""
    fault: str | None = None
    """Why the record is broken. It becomes the reason in `error`."""
    line: int = 0
    cells: Sequence[str] | None = None
    notes: tuple[str, ...] = ()
    barred_emails: Sequence[str] = ()
    """Those of `emails` whose holder asked not to be written to."""
    edits: tuple[str, ...] = ()
    """The columns that a person sets by this record, or empties where it is silent."""


class Source(NamedTuple):
    """Where a batch of records came from. `viska why` shows `name`."""

    name: str
    inbox_id: int | None = None
    sheet: str | None = None
    layout: str | None = None
    headers: Sequence[str] = ()


class Placed(NamedTuple):
    """Where a record went. `outcome` is the door of a lead that it created, or `merged`."""

    lead_id: int
    outcome: str
    state: LeadState
    reason: str


class Move(NamedTuple):
    lead_id: int
    from_state: LeadState
    to_state: LeadState
    reason: str


Values = dict[str, Any]
"""The columns of a `leads` row that are not null."""


def list_differences(one: Values, other: Values) -> set[str]:
    names = {name for name, value in one.items() if value != other.get(name)}
    return names if one.keys() == other.keys() else names | other.keys() - one.keys()


@dataclass(slots=True, eq=False)
class Lead:
    values: Values
    phones: list[Phone]
    emails: list[Email]

    @property
    def contacts(self) -> list[Phone | Email]:
        return [*self.phones, *self.emails]

    def copy(self) -> "Lead":
        return Lead(self.values.copy(), [*map(replace, self.phones)], [*map(replace, self.emails)])


LeadId = Annotated[int, Field(ge=1, lt=10**9)]
