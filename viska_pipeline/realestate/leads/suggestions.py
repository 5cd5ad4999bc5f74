"""Suggest what a column with an unknown header means, from its values, words and neighbours.

A suggestion needs two of them to agree, or values that can be nothing else. In doubt the column is
left unread and named, so that a person is asked.
"""

import re
from collections.abc import Callable
from datetime import date

from viska_pipeline.core.parsing.tables import is_street_line
from viska_pipeline.realestate.geo.names import state_code
from viska_pipeline.realestate.leads import suggested_addresses as addresses
from viska_pipeline.realestate.leads.column_evidence import NAME, Column, Columns
from viska_pipeline.realestate.leads.contacts import read_emails, read_phones
from viska_pipeline.realestate.leads.header_words import (
    ADDRESS,
    IDENTIFIER,
    LAST,
    MAILING,
    NOT_A_NAME,
    PERSON,
    REMARKS,
    UNIT,
)
from viska_pipeline.realestate.leads.owners import has_given_name
from viska_pipeline.realestate.leads.phone_marks import read_marks
from viska_pipeline.realestate.leads.suggested_contacts import find_contacts
from viska_pipeline.realestate.leads.suggested_facts import describe_fact, find_facts
from viska_pipeline.realestate.leads.suggested_names import find_names, find_other_parties

_NOTES = ("note", "notes", "comment", "comments", "remark", "remarks")


def suggest(columns: Columns, today: date | None) -> None:
    """Fill in `columns.read` and `columns.unread`."""
    for column in columns:
        if column.may_move and column.meaning and _belies_header(columns, column):
            columns.reopen(column)
    # Most files have notes, which need only a quick look.
    for column in [column for column in columns.undecided() if column.words in _NOTES]:
        _glance_at_notes(columns, column)
    find_other_parties(columns)
    addresses.find_addresses(columns)
    find_names(columns)
    find_contacts(columns)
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
    if column.meaning == "owner_name":
        return column.holds_flags or column.holds(is_street_line, 0.9)
    if column.meaning == "state":
        return not column.holds(state_code, 0.5) and column.holds(NAME.fullmatch)
    if column.meaning == "address_2":
        first = columns.find("address")
        return all(line and line.holds(is_street_line, 0.8) for line in (first, column))
    return column.part in ("phone", "email") and column.holds_flags and not column.says(r"\d")


def _describe_place(columns: Columns, column: Column) -> str | None:
    if column.holds_streets or (column.holds(addresses.is_delivery, 0.3) and column.says(ADDRESS)):
        return "another address"
    if column.says(MAILING) and column.says("city") and columns.lacks("mailing_city"):
        return "the mailing city"
    in_address = column.says(rf"{ADDRESS}|{MAILING}") or any(
        re.search("address|street|direction|city|state|zip", other.meaning or "")
        for other in columns.beside(column)
    )
    if column.holds_flags and not column.holds(addresses.is_direction, 1):
        return None
    tests: list[Callable[[str], object]]
    tests = [addresses.is_last_line, addresses.is_unit, addresses.is_suffix, state_code]
    if not column.says("county") or columns.lacks("county"):
        tests += [addresses.is_city, addresses.is_county]
    if in_address or column.says(r"\w*zip|postal"):
        tests += [addresses.is_direction, addresses.is_zip]
    if column.says(r"(?:street|house|situs|address) (?:number|no\b)|number$") and in_address:
        tests += [] if column.says(IDENTIFIER) else [addresses.HOUSE_NUMBER.match]
    is_named = column.says(rf"{UNIT}|street|\w*city\b") and not column.says("count|of|total")
    return "part of an address" if is_named or any(map(column.holds, tests)) else None


def _describe_person(columns: Columns, column: Column) -> str | None:
    is_number = column.says(IDENTIFIER) and column.holds(str.isdigit)
    if not is_number and column.holds(read_phones, 0 if not column.holds(str.isdigit) else 0.6):
        return "phone numbers"
    if column.holds(read_emails, 0):
        return "email addresses"
    if column.holds_flags:
        beside_contact = any(
            other.part or columns.unread.get(other.at) == "a flag beside a contact"
            for other in columns.beside(column)
        )
        return "a flag beside a contact" if beside_contact else None
    # A bar in a remark is read with its row.
    if not column.says(REMARKS) and column.holds(lambda value: any(read_marks(value)[:2]), 0):
        return "a do-not-call flag"
    if column.says("county"):
        return None
    is_named = column.says(rf"{PERSON}|{LAST}$") or not column.words
    is_named = is_named and not column.says(NOT_A_NAME) and column.holds(NAME.fullmatch)
    return "names" if column.holds_people or (is_named and not column.repeats) else None
