"""Suggest what a column with an unknown header means, from its values, words and neighbours.

A suggestion needs two of them to agree, or values that can be nothing else. In doubt the column is
left unread and named, so that a person is asked.
"""

import re
from collections.abc import Callable
from datetime import date

from viska_pipeline.core.parsing.cells import read_date
from viska_pipeline.core.parsing.tables import is_street_line
from viska_pipeline.realestate.geo.names import state_code
from viska_pipeline.realestate.leads import header_words as words
from viska_pipeline.realestate.leads import suggested_addresses as addresses
from viska_pipeline.realestate.leads.column_evidence import WHOLE_NAME, Column, Columns
from viska_pipeline.realestate.leads.contact_columns import read_line_type
from viska_pipeline.realestate.leads.contacts import read_emails, read_phones
from viska_pipeline.realestate.leads.owners import has_given_name
from viska_pipeline.realestate.leads.phone_marks import read_marks
from viska_pipeline.realestate.leads.suggested_contacts import find_contacts
from viska_pipeline.realestate.leads.suggested_facts import (
    LISTING_STATUS,
    describe_fact,
    find_facts,
)
from viska_pipeline.realestate.leads.suggested_flags import find_flags, is_cut_off
from viska_pipeline.realestate.leads.suggested_names import NAMES, find_names
from viska_pipeline.realestate.leads.suggested_parties import find_parties

_NOTES = ("note", "notes", "comment", "comments", "remark", "remarks")
_ONE_EACH = (*NAMES, "address", "city", "state", "zip", "parcel_id", "value_cents")
_LOCAL_PHONE = re.compile(r"(?:\(?\d{3}\W{0,2})?\d{3}\W?\d{4}")
_FLAGS = ("owner_deceased", "listed", "preforeclosure", "vacant")


def suggest(columns: Columns, today: date | None) -> None:
    """Fill in `columns.read` and `columns.unread`."""
    for column in columns:
        if column.may_move and column.meaning and _belies_header(columns, column):
            columns.reopen(column)
    # Most files have notes, which need only a quick look.
    for column in [column for column in columns.undecided() if column.words in _NOTES]:
        _glance_at_notes(columns, column)
    find_parties(columns)
    _reopen_shadowed(columns)
    addresses.find_addresses(columns)
    find_names(columns)
    find_contacts(columns)
    find_flags(columns)
    find_facts(columns, today)
    for column in columns:
        if column.meaning or not column.may_move or column.at in columns.unread:
            continue
        for describe in (_describe_place, _describe_person, describe_fact):
            if looks_like := describe(columns, column):
                columns.ask(column, looks_like)
                break


def _glance_at_notes(columns: Columns, column: Column) -> None:
    column.is_open = column.may_move = False
    if column.holds(read_phones, 0.2) or column.holds(read_emails, 0.2):
        columns.ask(column, "notes with phone numbers or email addresses")
    elif column.holds(is_street_line, 0.5):
        columns.ask(column, "another address")
    elif column.holds(lambda value: value.count(" ") < 3 and has_given_name(value)):
        columns.ask(column, "names")


def _belies_header(columns: Columns, column: Column) -> bool:
    """A CRM's `Name` may be the house, a county's `St` a street, and `Mobile` a yes or no."""
    if column.meaning in NAMES:
        is_numbered = column.holds(re.compile(r"\d").search, 0.9) and not column.holds_companies
        return column.holds_flags or column.holds(is_street_line, 0.9) or is_numbered
    if column.meaning == "state":
        return not column.holds(state_code, 0.5) and column.holds(re.compile("[A-Za-z]").match)
    if column.meaning == "address_2":
        first = columns.find("address")
        return all(line.holds(is_street_line, 0.7) for line in (first or column, column))
    if column.meaning == "listing_status":
        return not column.holds_flags and column.holds(re.compile(r"\d{4}").search)
    if column.meaning in _FLAGS:
        is_status = column.meaning == "listed" and column.holds(LISTING_STATUS.search)
        return is_status or column.holds_people or (column.varies and column.holds(read_date))
    if column.meaning == "dnc":
        # The letters may span two words, as in `Addn Code`.
        return column.says(r"\w+dn c") and not column.holds_flags
    if column.part == "scrub_date":
        return column.holds_names
    if column.part == "disconnected":
        return is_cut_off(columns, column)
    return column.part in ("phone", "email") and column.holds_flags and not column.says(r"\d")


def _reopen_shadowed(columns: Columns) -> None:
    """Beside `Owner Name`, a `Contact Name` would be passed over with nothing said."""
    best: dict[str | None, Column] = {}
    for column in sorted(columns, key=lambda column: (column.may_move, column.rank)):
        better = best.setdefault(column.meaning, column)
        share = 0 if column.meaning == "value_cents" else 0.3
        if column.meaning in _ONE_EACH and better is not column and column.yields_to(better, share):
            columns.reopen(column)


def _describe_place(columns: Columns, column: Column) -> str | None:
    is_address = column.says(rf"{words.ADDRESS}|{words.MAILING}")
    if column.holds_streets or (is_address and column.holds(addresses.is_delivery, 0)):
        return "another address"
    in_address = is_address or any(
        re.search("address|street|direction|city|state|zip", other.meaning or "")
        for other in columns.beside(column)
    )
    if column.holds_flags and not column.holds(addresses.is_direction, 1):
        return None
    tests: list[Callable[[str], object]]
    tests = [addresses.is_last_line, addresses.is_unit, addresses.is_suffix, state_code]
    has_county = column.says("county") and not columns.lacks("county")
    if not (has_county or column.says(words.NOT_A_TOWN)):
        tests += [addresses.is_city, addresses.is_county]
    if in_address or column.says(r"\w*zip|postal"):
        tests += [addresses.is_direction, addresses.is_zip]
    if is_address and column.says(r"number|no\b") and not column.says(words.IDENTIFIER):
        tests += [addresses.HOUSE_NUMBER.match]
    is_named = column.says(rf"{words.UNIT}|street|\w*city\b|zip")
    is_named |= column.says("^lot(?: number| no)?$") and not columns.any_says("block|blk|legal")
    is_named |= column.says("town|municip") and columns.lacks("city")
    is_named |= column.says("county(?: name)?$") and columns.lacks("county")
    is_named = is_named and not column.says(rf"{words.NOT_A_UNIT}|condition|zip (?:plus )?4$")
    return "part of an address" if is_named or any(map(column.holds, tests)) else None


def _describe_person(columns: Columns, column: Column) -> str | None:
    is_number = column.says(words.IDENTIFIER) and column.holds(str.isdigit)
    if not is_number and column.holds(read_phones, 0.6 if column.holds(str.isdigit) else 0):
        return "phone numbers"
    if column.holds(read_emails, 0):
        return "email addresses"
    if column.says(words.PHONE) and column.holds(_LOCAL_PHONE.fullmatch):
        return "phone numbers that cannot be dialled"
    if column.holds_flags:
        return _describe_flag(columns, column)
    is_numbered = column.says(r"\d") and not columns.lacks("phone 2", "mobile 2")
    if (is_numbered or column.says(words.PHONE)) and column.holds(read_line_type, 0.3):
        return None if column.says(words.NOT_A_LINE) else "the type of a phone"
    if column.says("scrub|registry|complian|litig") and column.holds_names:
        return "a do-not-call flag"
    # A bar in a remark is read with its row.
    if not column.says(words.REMARKS) and column.holds(lambda v: any(read_marks(v)[:2]), 0):
        return "a do-not-call flag"
    if not column.holds_names or column.says("county(?: name)?$|subdiv|neighborhood|district"):
        return None
    if column.is_anothers and column.holds_companies and not columns.lacks(*NAMES):
        return None
    is_named = column.says(rf"{words.PERSON}|{words.FIRST}|{words.LAST}$") or not column.words
    is_named = is_named and not (column.says(words.NOT_A_NAME) or column.repeats)
    # Few given names are known, so what has their shape is asked about where an owner could be.
    by_name = any("owner" in str(other.meaning) for other in columns.beside(column))
    may_be_owner = (by_name or columns.lacks(*NAMES)) and not column.repeats
    may_be_owner = may_be_owner and column.holds(WHOLE_NAME.fullmatch)
    return "names" if column.holds_people or is_named or may_be_owner else None


def _describe_flag(columns: Columns, column: Column) -> str | None:
    if column.says(words.NOT_ABOUT_CONTACT) or column.says(r"count\b|attempts|code"):
        return None
    if column.says("agent|realtor") and columns.lacks("listed", "listing_status"):
        return "a listing flag"
    parts = {other.part for other in columns}
    is_cryptic = len(column.words) < 4 and "phone" in parts and "dnc" not in parts
    if is_cryptic or column.says(words.MAY_BAR):
        return "a flag that may be about calling"
    beside_contact = any(
        other.part or columns.unread.get(other.at) == "a flag beside a contact"
        for other in columns.beside(column)
    )
    return "a flag beside a contact" if beside_contact else None
