"""Find the owner's name among unknown columns."""

import re

from viska_pipeline.realestate.leads.column_evidence import WHOLE_NAME, Column, Columns
from viska_pipeline.realestate.leads.header_words import (
    FIRST,
    HOLDER,
    LAST,
    MAILING,
    NAME_PARTS,
    NOT_A_NAME,
    OWNER,
    PERSON,
    SECOND,
    SPOUSE,
    STAFF,
)
from viska_pipeline.realestate.leads.owners import has_given_name

NAMES = ("owner_name", "owner_first_name", "owner_last_name")


def find_names(columns: Columns) -> None:
    names = [column for column in columns.undecided() if _may_be_owner(column)]
    for column in sorted(names, key=lambda c: (c.says(SECOND), -_rate_claim(c))):
        if meaning := _see_name(columns, column):
            rival = columns.find(meaning)
            if rival and _rate_claim(column) > _rate_claim(rival) and rival.yields_to(column):
                columns.ask(rival, "names")
            if columns.lacks(meaning):
                columns.give(column, meaning)
    if columns.lacks(*NAMES, "company"):
        _find_unnamed_owner(columns, [c for c in names if c.is_open and not c.says(SECOND)])
    _find_other_half(columns, names)
    _choose_whole_or_parts(columns)
    # A company is read only on rows that name nobody.
    company, named = columns.find("company"), columns.find("owner_name", "owner_last_name")
    if company and named and company.may_move:
        rows_of_both = len(company.pair_with(named))
        if rows_of_both and rows_of_both == len(company.values):
            columns.ask(company, "a company's name")


def _may_be_owner(column: Column) -> bool:
    if column.says(rf"{NOT_A_NAME}|{STAFF}"):
        return False
    # In Texas a spouse must sign for the homestead.
    return column.holds_names and (column.says(SPOUSE) or not column.is_anothers)


def _rate_claim(column: Column) -> int:
    """`Owner` is surer than `Borrower`, that than `Contact`, and that than `Mail Name`."""
    return sum(map(column.says, (HOLDER, OWNER, PERSON))) - column.says(MAILING)


def _is_name(column: Column) -> bool:
    """`Seller Motivation` is about the seller, and is no name."""
    is_named = column.says(rf"name|(?:{PERSON}|{SPOUSE})\w*(?: s| \d| of record)?$|deed|title")
    is_firm = column.holds_companies and not column.says(SPOUSE)
    return is_named or is_firm or column.holds(has_given_name, 0.2)


def _see_name(columns: Columns, column: Column) -> str | None:
    is_first, is_last = column.says(FIRST), column.says(LAST)
    part = "" if is_first == is_last else "first_" if is_first else "last_"
    is_one_word = column.holds(lambda value: " " not in value)
    is_person = column.says(PERSON) or (bool(part) and is_one_word)
    if not (part or _is_name(column)):
        return None
    whole = columns.find("owner_name")
    is_twin = bool(whole and whole.words and column.stem == whole.stem)
    if column.says(SECOND):
        is_owners = is_twin or column.says(rf"{OWNER}|{SPOUSE}|title|deed")
        is_owners = is_owners or column.says(rf"^(?:(?:{NAME_PARTS}) ?)+$")
        return f"co_owner_{part}name" if is_owners and not columns.lacks(*NAMES) else None
    if column.says("company|entity|business|corp|llc") and column.holds_companies:
        return "company" if column.says(rf"{OWNER}|entity|name") else None
    if part and is_person:
        is_half = is_first or column.says(PERSON) or not columns.lacks("owner_first_name")
        is_sure = not whole or _rate_claim(column) >= _rate_claim(whole) or whole.spells(column)
        return f"owner_{part}name" if is_sure and is_half else None
    if is_one_word:
        before_last = any(other.says(LAST) for other in columns.after(column, 1))
        return "owner_first_name" if before_last and column.holds_people and not whole else None
    if is_twin:
        return "co_owner_name"
    if last := columns.find("owner_last_name"):
        is_surer = column.says(rf"{HOLDER}|decedent|deceased") and not last.says(OWNER)
        return "owner_name" if is_surer and not column.spells(last) else None
    if column.says(OWNER):
        return "owner_name"
    # `Night Contact` has no better claim than the `Host` before it.
    others = (c for c in columns.each[: column.at] if c.holds_people and _may_be_owner(c))
    has_rival = column.says("contact") and any(c.varies and not c.spells(column) for c in others)
    is_named = (column.says(PERSON) or not column.words) and not has_rival
    return "owner_name" if is_named and column.holds_people else None


def _find_unnamed_owner(columns: Columns, names: list[Column]) -> None:
    """With no header to go by, the owner is the one column of people that differs on each row."""
    people = [c for c in names if c.varies and (c.holds_people or _may_hold_people(c))]
    whole = [column for column in people if column.holds(lambda value: " " in value)]
    if len(whole) == 1:
        columns.give(whole[0], "owner_name")
    elif people and not whole:
        first = max(people, key=lambda column: sum(map(has_given_name, column.values)))
        if last := next((c for c in columns.beside(first) if c in names and c.varies), None):
            columns.give(first, "owner_first_name")
            columns.give(last, "owner_last_name")


def _find_other_half(columns: Columns, names: list[Column]) -> None:
    """Beside a first name that has no last, one word on each row is the last; and the reverse."""
    halves = {"owner_first_name", "owner_last_name"}
    if (half := columns.find(*halves)) and columns.lacks(*set(NAMES) - {half.meaning}):
        near = (c for c in columns.beside(half) if c in names and c.is_open and not c.repeats)
        if other := next((c for c in near if c.holds(re.compile(r"\S{3,}").fullmatch)), None):
            columns.give(other, *halves - {half.meaning})


def _may_hold_people(column: Column) -> bool:
    return column.holds(WHOLE_NAME.fullmatch, 0.8) and column.holds(has_given_name, 0.1)


def _choose_whole_or_parts(columns: Columns) -> None:
    """One person's whole name must not be joined to another's first and last."""
    whole, first, last = map(columns.find, NAMES)
    if not (whole and last) or whole.holds_companies or whole.spells(last):
        return
    is_whole_surer = _rate_claim(whole) > _rate_claim(last) and not whole.repeats
    for column in (first, last) if is_whole_surer else (whole,):
        if column and column.may_move:
            columns.ask(column, "names")
