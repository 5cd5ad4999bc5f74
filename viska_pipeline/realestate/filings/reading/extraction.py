"""Gathers the evidence for each field of one document, and then chooses or abstains."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property, partial

from viska_pipeline.realestate.filings import names
from viska_pipeline.realestate.filings.reading import (
    addresses,
    amounts,
    dates,
    particulars,
    parties,
)
from viska_pipeline.realestate.filings.reading.clues import Choice, Clue
from viska_pipeline.realestate.filings.reading.script import Script, join, transcribe
from viska_pipeline.realestate.filings.reading.titles import Title, read_heading
from viska_pipeline.realestate.filings.records import Filing
from viska_pipeline.realestate.filings.settings import DocType
from viska_pipeline.realestate.filings.sources.registry import Hint

# The particulars are at the front, and exhibits can run to hundreds of pages.
MAX_CHARACTERS = 60_000
"""Filings: characters of one document that are read."""
SALE = "trustee_sale"
_LEGIBLE_CHARACTERS = 40
_MAX_CANDIDATES = 12
_LIKELY = {
    *parties.LEAD_ROLES,
    addresses.PROPERTY,
    addresses.CAPTION,
    dates.SALE,
    amounts.PRINCIPAL,
}

Types = Mapping[str, DocType]
Clues = dict[str, list[Clue]]


def gather(script: Script, today: date) -> Clues:
    finders: dict[str, Callable[[Script], Iterable[Clue]]] = {
        "owner_name": parties.find_parties,
        "stated_address": addresses.find_addresses,
        "auction_date": partial(dates.find_dates, today=today),
        "amount_cents": amounts.find_amounts,
        "legal_description": particulars.find_legal,
    }
    return {field: list(find(script)) for field, find in finders.items()}


@dataclass(frozen=True)
class Paper:
    """One document, in each reading that there is of it. The first has all its pages."""

    readings: Sequence[Script]
    types: Types
    hint: Hint
    today: date

    @cached_property
    def scripts(self) -> list[Script]:
        return [script[:MAX_CHARACTERS] for script in self.readings]

    @cached_property
    def title(self) -> Title:
        titles = (read_heading(script.lines, self.types) for script in self.scripts)
        return next(filter(any, titles), Title())

    @cached_property
    def doc_type(self) -> str | None:
        # A search for one type also returns releases, deeds and appointments.
        named = self.title.is_other or self.title.release
        return self.title.doc_type or (None if named else self.hint.doc_type)

    @cached_property
    def clues(self) -> Clues:
        found = [gather(script, self.today) for script in self.scripts]
        clues = {field: [clue for each in found for clue in each[field]] for field in found[0]}
        if not parties.list_eligible(clues["owner_name"], self.doc_type):
            clues["owner_name"] += self._find_parties_across()
        return clues

    def _find_parties_across(self) -> list[Clue]:
        """Gaps in a sentence can pass for columns. So the rows are tried as printed."""
        script = self.scripts[0]
        across = join(transcribe(page, straight=True) for page in script.pages)
        own = {spot.word for spot in script.spots}
        found = parties.find_parties(across[:MAX_CHARACTERS])
        return [clue for clue in found if clue.spots[0].word in own]

    @cached_property
    def county(self) -> str | None:
        # An abstract names the county of its court, and is a lien in the one where it is recorded.
        if self.doc_type == "abstract_of_judgment" and self.hint.county:
            return self.hint.county
        legal = next((clue.value for clue in self.clues["legal_description"]), None)
        prose = " ".join(script.flat for script in self.scripts)
        return particulars.find_county(prose, legal, self.hint.county)

    def choose(self, clues: Clues) -> dict[str, Choice]:
        is_sale = self.doc_type == SALE and not self.title.release
        names_property = not self.doc_type or self.types[self.doc_type].names_property
        choose_amount = amounts.choose_principal if is_sale else amounts.choose_debt
        owner = parties.choose_lead(clues["owner_name"], self.doc_type)
        if is_sale and not any(owner):
            owner = Choice(doubt="the owner's name could not be read")
        if is_sale and owner.clue and self._lists_several(clues):
            owner = Choice(doubt="it sells the properties of several owners")
        sale = dates.choose_sale(clues["auction_date"])
        return {
            "owner_name": owner,
            "stated_address": addresses.choose_address(
                clues["stated_address"], names_property, self.county
            ),
            "auction_date": sale if is_sale else Choice(),
            "amount_cents": choose_amount(clues["amount_cents"]),
            "legal_description": particulars.choose_legal(clues["legal_description"]),
        }

    def _lists_several(self, clues: Clues) -> bool:
        """As a tax sale does, where one row's owner must not get another row's address."""
        if not any(clue.role == particulars.ANOTHER for clue in clues["legal_description"]):
            return False
        leads = parties.list_eligible(clues["owner_name"], self.doc_type)
        first, *rest = (names.read_owner(c.value, "text") for c in leads if c.role == leads[0].role)
        return not all(names.is_kin(first, other) for other in rest)

    @cached_property
    def choices(self) -> dict[str, Choice]:
        return self.choose(self.clues)

    def write(
        self, choices: Mapping[str, Choice] | None = None, more: Clues | None = None
    ) -> Filing:
        """The filing, by these choices or else the rules' own. `more` adds to its evidence."""
        choices, script = choices or self.choices, self.scripts[0]
        pages = self.readings[0].pages
        filing = Filing("ocr" if any(page.is_scan for page in pages) else "text")
        filing.pages = [page.number for page in pages]
        if len(script.raw) < _LEGIBLE_CHARACTERS:
            return filing.set_aside("error", "nothing on it is legible")
        filing.doc_type, filing.release = self.doc_type, self.title.release
        filing.county = self.county
        for field, choice in choices.items():
            clues = [choice.clue, *(more or {}).get(field, ()), *self.clues[field]]
            _record(filing, field, choice, [clue for clue in clues if clue])
        if self.title.is_other or self.title.release:
            filing.doubts.clear()
        elif not self.doc_type:
            filing.doubts["doc_type"] = "its title could not be read, or names no known type"
        filing.parties = parties.list_parties(self.clues["owner_name"])
        sale = filing.auction_date
        filing.filed_date = dates.choose_filed(self.clues["auction_date"], self.today, sale)
        filing.instrument_number, filing.refers_to = particulars.find_numbers(
            script.lines, filing.filed_date, self.doc_type == SALE and not filing.release
        )
        filing.cause_number = particulars.find_cause_number(script.lines)
        filing.parcel_id = particulars.find_parcel_id(script.flat)
        return filing


def _record(filing: Filing, field: str, choice: Choice, clues: list[Clue]) -> None:
    if choice.clue:
        read = {"auction_date": dates.day_of, "amount_cents": amounts.cents_of}.get(field)
        setattr(filing, field, read(choice.clue) if read else choice.clue.value)
    if choice.clue and field == "stated_address":
        # A caption that follows a signature must not teach other notices that it is an office.
        own = addresses.key_of(choice.clue)
        clues = [c for c in clues if c.role != addresses.OFFICE or addresses.key_of(c) != own]
    if choice.doubt:
        filing.doubts[field] = choice.doubt
    distinct: dict[tuple[str, str], Clue] = {}
    for clue in sorted(clues, key=lambda clue: (clue is not choice.clue, clue.role not in _LIKELY)):
        distinct.setdefault((clue.value.upper(), clue.role), clue)
    if distinct:
        filing.evidence[field] = [clue.candidate for clue in distinct.values()][:_MAX_CANDIDATES]
