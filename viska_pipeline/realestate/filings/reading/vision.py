"""A vision model as a second reader: what it is asked, and how far its answer is believed."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Literal

from pydantic import BaseModel
from rapidfuzz import fuzz

from viska_pipeline.core.parsing.cells import BadCell, read_date
from viska_pipeline.core.vendors.llm import Prompt
from viska_pipeline.core.vendors.paid import Payer
from viska_pipeline.realestate.filings import names
from viska_pipeline.realestate.filings.legal import MAX_CHARACTERS
from viska_pipeline.realestate.filings.reading import addresses, amounts, dates, particulars
from viska_pipeline.realestate.filings.reading.clues import Choice, Clue, take
from viska_pipeline.realestate.filings.reading.extraction import Clues, Paper
from viska_pipeline.realestate.filings.reading.parties import LEAD_ROLES, MAX_PARTIES, list_parties
from viska_pipeline.realestate.filings.records import MAX_AMOUNT_CENTS, Filing, write_dollars
from viska_pipeline.realestate.filings.settings import EXTRACTOR

PAYER = Payer("realestate", EXTRACTOR)
PROMPT = Prompt("filing", PAYER, max_tokens=1500)
# The model may mend a letter that OCR misread, and no more.
_ON_THE_PAGE = 88


class SeenParty(BaseModel):
    name: str
    role: Literal[
        "estate",
        "debtor",
        "owner",
        "defendant",
        "respondent",
        "petitioner",
        "lender",
        "trustee",
        "plaintiff",
        "applicant",
        "attorney",
    ]


class Seen(BaseModel):
    doc_type: str | None
    auction_date: str | None
    amount_dollars: float | None
    parties: list[SeenParty]
    legal_description: str | None
    property_address: str | None


def _is_kin(one: Clue, other: Clue) -> bool:
    return names.is_kin(*(names.read_owner(clue.value, "text") for clue in (one, other)))


_AGREES: dict[str, Callable[[Clue, Clue], bool]] = {
    "owner_name": _is_kin,
    "auction_date": lambda one, other: one.value == other.value,
    "amount_cents": lambda one, other: one.value == other.value,
    "stated_address": lambda one, other: addresses.key_of(one) == addresses.key_of(other),
    "legal_description": lambda one, other: particulars.lot_of(one) == particulars.lot_of(other),
}


def combine(seen: Seen, paper: Paper) -> Filing:
    """The model fills a blank with what the page bears out. A disagreement goes to a person."""
    named = seen.doc_type if seen.doc_type in paper.types else None
    if named and not paper.doc_type:
        paper = replace(paper, hint=paper.hint._replace(doc_type=named))
    found = _find_on_page(seen, paper)
    # What the page gives to a venue or an office stays theirs, whatever the model says.
    printed = paper.clues["stated_address"]
    ruled_out = set(map(addresses.key_of, printed))
    ruled_out -= set(map(addresses.key_of, addresses.list_eligible(printed)))
    found["stated_address"] = [
        c for c in found["stated_address"] if addresses.key_of(c) not in ruled_out
    ]
    by_model = paper.choose({field: found[field] + _list_others(paper, field) for field in found})
    choices = {}
    for field, ours in paper.choices.items():
        theirs = by_model[field].clue
        if ours.clue and theirs and not _AGREES[field](ours.clue, theirs):
            both = f"{ours.clue.value[:80]}, and the model {theirs.value[:80]}"
            choices[field] = Choice(doubt=f"the rules read {both}")
        else:
            choices[field] = Choice(theirs) if theirs and not ours.clue else ours
    filing = paper.write(choices, found)
    filing.read_by = "vision"
    filing.parties = list_parties(paper.clues["owner_name"] + found["owner_name"])
    if named and paper.title.doc_type not in (None, named):
        filing.doubts["doc_type"] = f"the rules read {paper.doc_type}, and the model {named}"
        filing.doc_type = None
    return filing


def _list_others(paper: Paper, field: str) -> list[Clue]:
    """The lenders and the notice's own dates, against which the model's answer is tested too."""
    theirs = {
        "owner_name": lambda clue: clue.role not in LEAD_ROLES,
        "auction_date": lambda clue: clue.role in (dates.FILED, dates.SIGNED),
    }.get(field)
    return list(filter(theirs, paper.clues[field])) if theirs else []


def _find_on_page(seen: Seen, paper: Paper) -> Clues:
    def repeat(field: str, value: str, role: str) -> list[Clue]:
        same = [clue for clue in paper.clues[field] if clue.value == value]
        return [clue._replace(role=role, weight=1) for clue in same[:1]]

    day = None
    with suppress(BadCell):
        day = read_date(seen.auction_date or "")
    cents = round(min(MAX_AMOUNT_CENTS, abs(seen.amount_dollars or 0) * 100))
    return {
        "owner_name": [
            clue for p in seen.parties[:MAX_PARTIES] for clue in _find(p.name, p.role, paper)
        ],
        "stated_address": list(_find(seen.property_address, addresses.PROPERTY, paper)),
        "auction_date": repeat("auction_date", str(day), dates.SALE),
        "amount_cents": repeat("amount_cents", write_dollars(cents), amounts.PRINCIPAL),
        "legal_description": list(_find(seen.legal_description, "property", paper)),
    }


def _find(said: str | None, role: str, paper: Paper) -> Iterator[Clue]:
    value = " ".join((said or "").replace("\0", "")[:MAX_CHARACTERS].split())
    numbers = [word for word in names.spell(value).split() if word.isdecimal()]
    for script in paper.scripts if len(value) > 4 else ():
        place = fuzz.partial_ratio_alignment(
            _fold(value), _fold(script.flat), score_cutoff=_ON_THE_PAGE
        )
        if place:
            clue = take(script, place.dest_start, place.dest_end, value, role)
            printed = names.spell(" ".join(spot.word.text for spot in clue.spots)).split()
            if set(numbers) <= set(printed):
                yield clue._replace(weight=1)
                return


def _fold(text: str) -> bytes:
    """Lower case, at the same length."""
    return text.encode("ascii", "replace").lower()
