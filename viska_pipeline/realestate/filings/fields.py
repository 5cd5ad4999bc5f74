"""The fields of a filing that a person can check, as the text that they see and type."""

from collections.abc import Collection
from dataclasses import replace
from datetime import date
from typing import Any

from viska_pipeline.core.faults import Refused
from viska_pipeline.core.parsing.cells import read_cents, read_date
from viska_pipeline.realestate.filings import names, records
from viska_pipeline.realestate.filings.records import LABELS, MAX_AMOUNT_CENTS, SEVERAL, Filing
from viska_pipeline.realestate.geo import zips
from viska_pipeline.realestate.leads.addresses import HOME_STATE
from viska_pipeline.realestate.leads.identity import describe
from viska_pipeline.realestate.leads.records import LeadRecord

MAX_CHARACTERS = 2000
# Without an address any doubt is worth a person's minute, but for the amount's.
HOLD_A_PLACED_FILING = ("owner_name", "auction_date", "doc_type")


def write(filing: Filing, name: str) -> str | None:
    given = getattr(filing, name)
    if given is None:
        return None
    return records.write_dollars(given) if name == "amount_cents" else str(given)


def _put(filing: Filing, name: str, text: str | None) -> None:
    given: Any = text
    if text and name == "auction_date":
        given = date.fromisoformat(text)
    elif text and name == "amount_cents":
        given = read_cents(text, ".")
    setattr(filing, name, given)
    if name == "owner_name":
        filing.owner_keys = names.list_keys(names.read_owner(text, filing.read_by)) if text else []


def overrule(filing: Filing, name: str, text: str | None) -> None:
    """Set a field, and keep what the reader said of it."""
    filing.as_read.setdefault(name, write(filing, name))
    _put(filing, name, text)


def correct(filing: Filing, corrections: dict[str, str | None]) -> None:
    for name, text in corrections.items():
        overrule(filing, name, text)
        filing.corrections[name] = text
        filing.doubts.pop(name, None)


def undo_overruling(filing: Filing) -> Filing:
    """The filing as it was read, which is how its document will look if it comes again."""
    if not filing.as_read:
        return filing
    read = replace(filing)
    for name, text in filing.as_read.items():
        _put(read, name, text)
    return read


def list_open_doubts(filing: Filing) -> dict[str, str]:
    """The doubts that keep a filing waiting for a person."""
    holding = HOLD_A_PLACED_FILING if filing.address else LABELS.keys() - {"amount_cents"}
    # Only a person can make leads of a notice's other properties.
    doubts = filing.doubts.items()
    return {name: why for name, why in doubts if name in holding or why.startswith(SEVERAL)}


def read_typed(name: str, typed: str, types: Collection[str]) -> str | None:
    """What a person typed, as `write` would give it. None for a blank."""
    text = " ".join(typed.split())
    try:
        if len(text) > MAX_CHARACTERS:
            raise Refused(f"it has more than {MAX_CHARACTERS:,} characters")
        return _read_value(name, text, types) if text else None
    except Refused as fault:
        raise Refused(f"{LABELS[name]}: {fault}") from None


def _read_value(name: str, text: str, types: Collection[str]) -> str:
    if name == "auction_date":
        if not (day := read_date(text, day_first=False)):
            raise Refused(f"{text!r} is not a date")
        return str(day)
    if name == "amount_cents":
        cents = read_cents(text)
        if not cents or not 0 < cents < MAX_AMOUNT_CENTS:
            raise Refused(f"{text!r} is not an amount above zero")
        return records.write_dollars(cents)
    if name == "doc_type":
        if (key := text.lower().replace(" ", "_").replace("-", "_")) not in types:
            raise Refused(f"it must be one of {', '.join(types)}")
        return key
    if name == "county":
        if not (found := zips.find_county(text, HOME_STATE)):
            raise Refused(f"there is no county called {text} in {HOME_STATE}")
        return found[0]
    if name == "stated_address":
        described = describe(LeadRecord(text))
        if wrong := described.get("fault") or described.get("doubt"):
            raise Refused(wrong)
    if name == "owner_name" and not any(map(str.isalpha, text)):
        raise Refused(f"{text!r} is not a name")
    return text
