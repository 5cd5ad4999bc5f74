"""A filing, as read and as stored."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Any, Literal, NamedTuple

from viska_pipeline.core.digests import digest
from viska_pipeline.core.parsing.cells import BadCell, read_text, read_zip
from viska_pipeline.realestate.leads.records import Facts

Status = Literal["complete", "needs_address", "needs_review", "skipped", "error"]
Release = Literal["full", "partial"]
ReadBy = Literal["index", "tax roll", "text", "ocr", "vision"]
STANDING: tuple[Status, ...] = ("complete", "needs_address", "needs_review")
STATUSES: tuple[Status, ...] = (*STANDING, "skipped", "error")
OUTCOMES = (*STATUSES, "merged")
MAX_AMOUNT_CENTS = 10**13
FORGOTTEN = "forgotten:"
PASSED_OVER = "its owner was forgotten on request"
# The fields that a person can check, and what they are called.
LABELS = {
    "owner_name": "owner",
    "stated_address": "address",
    "auction_date": "auction",
    "amount_cents": "amount",
    "legal_description": "legal description",
    "doc_type": "type",
    "county": "county",
}
SEVERAL = "it covers several properties"
BY_A_PERSON = ("operator", "lead")
CONFIDENTIAL = "the appraisal roll marks this property confidential"


class Party(NamedTuple):
    name: str
    role: str


Box = tuple[float, float, float, float]
"""Left, top, right and bottom, as fractions of the page as it is displayed."""


class Candidate(NamedTuple):
    """Something on a page that could be a field's value."""

    value: str
    """As a person would type it: a date as 2027-01-05, an amount as 264,000.00 dollars."""
    page: int
    """Counted from 1 in the whole file. Plain text is page 1."""
    boxes: list[Box]
    """Of the value's own words. Plain text has none."""
    words: str
    """The passage that it was read from."""
    role: str
    """What the page says it is, such as "property", "borrower" or "place of sale"."""


PLACE_OF_SALE = "place of sale"
"""The role of an address that is a venue: it is then believed of no other notice's property."""


@dataclass(slots=True, eq=False)
class Filing:
    """The columns of `lis_pendens`. A reader sets `status` only to `skipped` or `error`."""

    read_by: ReadBy
    status: Status = "needs_address"
    reason: str = ""
    county: str | None = None
    doc_type: str | None = None
    release: Release | None = None
    instrument_number: str | None = None
    cause_number: str | None = None
    refers_to: list[str] = field(default_factory=list)
    filed_date: date | None = None
    auction_date: date | None = None
    amount_cents: int | None = None
    parties: list[Party] = field(default_factory=list)
    owner_name: str | None = None
    legal_description: str | None = None
    parcel_id: str | None = None
    stated_address: str | None = None
    filename: str | None = None
    identity: str = ""
    owner_keys: list[str] = field(default_factory=list)
    address: str | None = None
    resolved_by: str | None = None
    candidates: list[dict[str, Any]] = field(default_factory=list)
    geocoded_at: datetime | None = None
    lead_id: int | None = None
    retired_at: datetime | None = None
    filing_id: int = 0
    evidence: dict[str, list[Candidate]] = field(default_factory=dict)
    """By the name of a field above, best first, with those that their role ruled out."""
    doubts: dict[str, str] = field(default_factory=dict)
    """Why a field was left None for a person to settle, in plain words."""
    pages: list[int] = field(default_factory=list)
    """Its own pages in the file, counted from 1. An index row has none."""
    document_id: int | None = None
    corrections: dict[str, str | None] = field(default_factory=dict)
    as_read: dict[str, str | None] = field(default_factory=dict)
    stated_key: str | None = None
    office_keys: list[str] = field(default_factory=list)

    @property
    def is_signal(self) -> bool:
        return self.status in STANDING

    @property
    def names_anything(self) -> bool:
        located = self.stated_address or self.legal_description or self.parcel_id
        return bool(self.owner_name or located)

    @property
    def open_questions(self) -> set[str]:
        """The fields where even a blank is an answer."""
        is_undecided = self.candidates and "stated_address" not in self.corrections
        return {*self.doubts, *(["stated_address"] if is_undecided else [])}

    @property
    def is_scanned(self) -> bool:
        return self.read_by in ("ocr", "vision")

    @property
    def address_to_verify(self) -> str | None:
        """A tax office's address for its own parcel needs no geocoder."""
        return None if self.read_by == "tax roll" else self.stated_address

    def set_aside(self, status: Status, reason: str) -> "Filing":
        self.status, self.reason = status, reason
        return self


Stored = Sequence[tuple[Filing, bool]]
"""The stored filing for each one that was received, and whether it is new."""


class Received(NamedTuple):
    """One index row, with its cells, or one document."""

    filing: Filing
    cells: dict[str, str] | None = None
    facts: Facts | None = None
    """What a tax roll says of the property besides."""


def read_id(cell: str) -> str | None:
    """A spreadsheet may have taken it for a number."""
    if cell.isascii() and cell.isdecimal():
        return cell
    if re.fullmatch(r"\d(?:[.,]\d+)?E\+\d+", cell, re.IGNORECASE):
        raise BadCell(f"{cell!r} was rounded by a spreadsheet; save that column as text")
    text = read_text(cell)
    number = text and re.fullmatch(r"(\d{1,3}(?:[,. ]\d{3})+|\d+)(?:[.,]0+)?", text)
    return re.sub(r"\D", "", number[1]) if number else text


def read_any_zip(cell: str) -> str | None:
    """None for what is no ZIP, such as a foreign postcode."""
    if len(cell) == 5 and cell.isdecimal():
        return cell if cell != "00000" else None
    with suppress(BadCell):
        return read_zip(cell)
    return None


def write_dollars(cents: int) -> str:
    return f"{cents // 100:,}.{cents % 100:02}"


def number_key(number: str) -> str:
    """Clerks write one instrument number with and without dashes, prefixes and leading zeros."""
    bare = re.sub(r"[^A-Z0-9]", "", number.upper().removesuffix(".0"))
    return re.sub(r"^(?:DOC|INST)?0*", "", bare)[:60]


def forgotten_identity(filing: Filing) -> str:
    """What a forgotten filing is known by, so that the next pull does not bring it back."""
    # A parcel's next owner may fall behind too.
    scope = filing.owner_keys[:1] if filing.read_by == "tax roll" else filing.county
    return f"{FORGOTTEN}{digest(filing.identity, scope)}"
