"""Find the owner's name among unknown columns, and tell other people's columns from theirs."""

from viska_pipeline.realestate.leads.column_evidence import NAME, Column, Columns
from viska_pipeline.realestate.leads.contacts import read_emails, read_phones
from viska_pipeline.realestate.leads.header_words import (
    FIRST,
    LAST,
    MAILING,
    NOT_A_NAME,
    OWNER,
    PERSON,
    PROPERTY,
    SECOND,
    SPOUSE,
    STAFF,
)
from viska_pipeline.realestate.leads.owners import has_given_name

_NAMES = ("owner_name", "owner_first_name", "owner_last_name")
_PLACES = ("city", "state", "zip", "mailing_city", "mailing_state", "mailing_zip")


def find_other_parties(columns: Columns) -> None:
    """A bare `Phone` or `Address` just after `Attorney` is the attorney's."""
    for party in list(columns.undecided()):
        if not party.is_anothers or party.says(rf"{STAFF}|{SPOUSE}"):
            continue
        if not (party.holds_people or party.holds_companies):
            continue
        has_street = False
        for column in columns.after(party, 7):
            if not (column.is_open or column.may_move):
                break
            if column.says(rf"{OWNER}|{PROPERTY}|lead"):
                break
            is_street = column.holds_streets and any(
                other.holds_streets for other in columns.each[: party.at]
            )
            is_contact = column.holds(lambda value: read_phones(value) or read_emails(value))
            # The same party has the same phone each time.
            is_theirs = (is_street or is_contact) and not (party.repeats and column.varies)
            if not (is_theirs or (has_street and column.meaning in _PLACES)):
                break
            has_street |= is_street
            if not column.is_anothers:
                columns.reopen(column)
                column.words = f"{party.words} {column.words}"


def find_names(columns: Columns) -> None:
    names = [column for column in columns.undecided() if _may_be_owner(column)]
    # Those that say so come first, whatever stands before them.
    for column in sorted(names, key=lambda c: (c.says(rf"{SECOND}|{SPOUSE}"), not c.says(OWNER))):
        if column.is_open and (meaning := _see_name(columns, column)) and columns.lacks(meaning):
            columns.give(column, meaning)
    if columns.lacks(*_NAMES):
        _find_unnamed_owner(
            columns, [c for c in names if c.is_open and not c.says(rf"{STAFF}|{SPOUSE}")]
        )
    _drop_second_owners(columns)
    _drop_staff(columns)


def _may_be_owner(column: Column) -> bool:
    if column.says(NOT_A_NAME) or column.holds_flags:
        return False
    # In Texas a spouse must sign for the homestead.
    return column.holds(NAME.fullmatch) and (column.says(SPOUSE) or not column.is_anothers)


def _see_name(columns: Columns, column: Column) -> str | None:
    part = "first_" if column.says(FIRST) else "last_" if column.says(LAST) else ""
    is_person = column.says(PERSON) or (bool(part) and column.holds(lambda v: " " not in v))
    if column.says(rf"{SECOND}|{SPOUSE}"):
        is_owners = column.says(rf"{OWNER}|{SPOUSE}") or (is_person and not column.says("contact"))
        return f"co_owner_{part}name" if is_owners and not columns.lacks(*_NAMES) else None
    # A lender or a county sues the owner, but a person who sues may be the landlord.
    suing = (c for c in columns if c.says("plaintiff") and not c.says("att|law|counsel"))
    if column.says("defendant") and any(c.holds(has_given_name, 0.2) for c in suing):
        columns.ask(column, "a tenant's name or the owner's")
        return None
    if column.says(MAILING) or column.says(STAFF):
        return None
    if column.says("company|entity|business|corp|llc") and column.holds_companies:
        return "company" if column.says(OWNER) or column.says("entity|name") else None
    plain = columns.find("owner_name")
    if part and is_person:
        is_half = part == "first_" or not columns.lacks("owner_first_name")
        is_sure = column.says(OWNER) or not plain or plain.repeats
        return f"owner_{part}name" if is_sure and (is_half or column.says(PERSON)) else None
    if not column.holds(lambda value: " " in value):
        before_last = any(other.says(LAST) for other in columns.after(column, 1))
        return "owner_first_name" if before_last and column.holds_people and not plain else None
    if plain:
        if plain.words and column.stem == plain.stem:
            return "co_owner_name"
        if column.says(OWNER) and not plain.says(OWNER):
            columns.ask(column, "the owner's name")
        return None
    if not columns.lacks("owner_last_name"):
        return None
    is_named = column.says(PERSON) or not column.words
    return "owner_name" if column.says(OWNER) or (is_named and column.holds_people) else None


def _find_unnamed_owner(columns: Columns, names: list[Column]) -> None:
    """With no header to go by, the owner is the one column of people that differs on each row."""
    people = [column for column in names if column.holds_people and column.varies]
    whole = [column for column in people if column.holds(lambda value: " " in value)]
    if len(whole) == 1:
        columns.give(whole[0], "owner_name")
    elif people and not whole:
        first = max(people, key=lambda column: sum(map(has_given_name, column.values)))
        if last := next((c for c in columns.beside(first) if c in names and c.varies), None):
            columns.give(first, "owner_first_name")
            columns.give(last, "owner_last_name")


def _drop_second_owners(columns: Columns) -> None:
    """Beside `Owner Name`, a `Contact Name` would be read only where the owner's is blank."""
    named = [column for column in columns if column.meaning == "owner_name"]
    if owner := next((column for column in named if column.says(OWNER)), None):
        for column in named:
            rows = (row.cells for row in column.table.sample)
            if column.may_move and not column.says(OWNER):
                pairs = ((cells[owner.at], cells[column.at]) for cells in rows)
                if all(one and one != other for one, other in pairs):
                    columns.ask(column, "names")


def _drop_staff(columns: Columns) -> None:
    """Beside first and last names, a CRM's `Owner` is the member of staff who has the lead."""
    whole, last = columns.find("owner_name"), columns.find("owner_last_name")
    if not (whole and last and whole.may_move and last.values) or whole.holds_companies:
        return
    written = " ".join(whole.values).lower()
    agrees = last.holds(lambda value: value.lower() in written, 0.3)
    if whole.values and not agrees and (whole.repeats or not whole.says(OWNER)):
        columns.ask(whole, "names")
