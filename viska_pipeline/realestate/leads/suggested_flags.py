"""Find the flags and types of phones among unknown columns, and give each to its phone."""

import re
from collections import defaultdict
from collections.abc import Sequence

from viska_pipeline.realestate.leads import header_words as words
from viska_pipeline.realestate.leads.column_evidence import Column, Columns
from viska_pipeline.realestate.leads.contact_columns import CLEAR, read_line_type
from viska_pipeline.realestate.leads.contacts import read_phones
from viska_pipeline.realestate.leads.phone_marks import read_marks
from viska_pipeline.realestate.leads.suggested_contacts import list_roles, name_phone

_BARS = ("dnc", "litigator", "callable")
_DETAILS = (*_BARS, "wrong", "disconnected", "type", "status")
_SAYS_NOT_WHICH = {"phone", "number", "no"}
_COUNT = re.compile(r"[2-9]|\d\d")


def find_flags(columns: Columns) -> None:
    for column in columns.undecided():
        if meaning := _see_flag(columns, column):
            columns.give(column, meaning)
    # A flag that is never raised in the first rows is known by its twin.
    twins = {column.stem: column.part for column in columns if column.part in _BARS}
    for column in columns.undecided() if twins else ():
        if column.stem in twins and column.stem and not column.values:
            columns.give(column, str(twins[column.stem]))
    _drop_strangers_details(columns)
    _pair_details(columns)


def _see_flag(columns: Columns, column: Column) -> str | None:
    """A detail of a phone is read as the row's, until `_pair_details` finds its phone."""
    follows_phone = any(c.part in ("phone", *_DETAILS) for c in columns.beside(column)[-1:])
    is_about_a_phone = column.says(words.PHONE) and not column.says("mobile home")
    flag = next((name for name, said in words.FLAGS.items() if column.says(said)), None)
    # `No. Calls` is a count.
    if flag and not column.holds(_COUNT.fullmatch, 0.2):
        if flag in ("wrong", "disconnected"):
            is_phones = follows_phone or is_about_a_phone or column.says("number")
            is_other = column.says(rf"addr|e ?mail|{words.UTILITIES}|gas|electric|date")
            return flag if is_phones and not is_other and not is_cut_off(columns, column) else None
        if flag == "litigator" or not column.says(words.STRANGER):
            return flag
        columns.ask(column, "a do-not-call flag")
    if column.says(words.STRANGER):
        return None
    may_be_type = is_about_a_phone or follows_phone or column.says(r"line|lt\b|\w?type? \d")
    share = 0 if column.says(r"\w?typ") else 0.6
    is_type = read_line_type if is_about_a_phone else _is_line_type
    if may_be_type and column.holds(is_type, share) and not column.says(words.NOT_A_LINE):
        return "phone type"
    if column.holds(_is_verdict, 0.9) and not column.says("tag|note|comment|dispo"):
        if column.holds(lambda value: read_marks(value).dnc, 0):
            return "dnc"
        if column.holds(lambda value: read_marks(value).litigator, 0):
            return "litigator"
    takes_turns = follows_phone and sum(c.stem == column.stem for c in columns) > 1
    if (is_about_a_phone or takes_turns) and column.holds(lambda v: any(read_marks(v)), 0):
        return "phone status"
    if is_about_a_phone and column.holds_flags and not column.says("count|score|rank|total|code"):
        columns.ask(column, "a flag about a phone")
    return None


def is_cut_off(columns: Columns, column: Column) -> bool:
    """On a utility's list, what is `Disconnected` is the house."""
    return columns.any_says(words.UTILITIES) and not column.says(rf"{words.PHONE}|number")


def _is_verdict(value: str) -> bool:
    return len(value) < 20 and bool(any(read_marks(value)[:2]) or CLEAR.fullmatch(value.lower()))


def _is_line_type(value: str) -> bool:
    return bool(read_line_type(value)) and not re.search(r"home|residential|land\b$", value, re.I)


def _drop_strangers_details(columns: Columns) -> None:
    """`Tenant DNC` goes with `Tenant Phone`, and says nothing of the owner's."""
    for phone in [c for c in columns if c.at in columns.unread and c.holds(read_phones)]:
        for column in columns.after(phone, 3):
            is_theirs = list_roles(columns, column) & list_roles(columns, phone)
            if column.part in _DETAILS and column.may_move and is_theirs:
                columns.ask(column, "a flag about another person's phone")


def _pair_details(columns: Columns) -> None:
    phones = [column for column in columns if column.part == "phone"]
    details: defaultdict[str, list[Column]] = defaultdict(list)
    for column in columns:
        if column.part in _DETAILS and (column.may_move or column.at in columns.read):
            details[str(column.part)].append(column)
    for part, alike in details.items() if phones else ():
        if part == "litigator" and not (alike[1:] or alike[0].says(r"\d")):
            # It is the person who sues, from whichever phone.
            columns.give(alike[0], part)
            continue
        by_place = _pair_by_place(phones, alike)
        for column in alike:
            own = [by_place[column]] if column in by_place else _pair_by_words(phones, column)
            before = [phone for phone in own or phones if phone.at < column.at]
            if len(own) == 1 and phones[1:]:
                _attach(columns, column, part, own[0])
            elif part not in _BARS and column.at in columns.read:
                _attach(columns, column, part, before[-1] if before else (own or phones)[0])


def _pair_by_place(phones: Sequence[Column], details: Sequence[Column]) -> dict[Column, Column]:
    """Where phones and flags take turns, each flag is about the phone before it."""
    steps: defaultdict[object, dict[Column, Column]] = defaultdict(dict)
    for column in details:
        if before := [phone for phone in phones if phone.at < column.at]:
            phone = before[-1]
            own_words = frozenset(column.stem.split()) - set(phone.words.split()) - _SAYS_NOT_WHICH
            steps[column.at - phone.at, own_words][column] = phone
    leads_its_phone = details[0].at < phones[0].at and len(details) == len(phones)
    pairs = max(steps.values(), key=len, default={})
    return pairs if len(pairs) > 1 and not leads_its_phone else {}


def _pair_by_words(phones: Sequence[Column], detail: Column) -> list[Column]:
    """`Alt DNC` is about `Alt Phone`. A flag that names no phone is about them all."""
    shared = set.intersection(*(set(phone.words.split()) for phone in phones))

    def name(column: Column) -> set[str]:
        return set(column.words.split()) - _SAYS_NOT_WHICH - shared

    every = set().union(*map(name, phones))
    initials = set(re.findall(r"\b([a-z]) \d", detail.words)) - every
    said = {word for word in every if word in name(detail) or word[0] in initials}
    if not said:
        if any(map(str.isdigit, name(detail) - {"1"})) or not detail.says(r"phone\b|1$"):
            return []
        return [phone for phone in phones if not name(phone)]
    fitting = [phone for phone in phones if said <= name(phone)]
    return [phone for phone in fitting if said == name(phone)] or fitting


def _attach(columns: Columns, detail: Column, part: str, phone: Column) -> None:
    if any(other.meaning == phone.meaning for other in columns.each[: phone.at]):
        who = "relative " if phone.says(words.RELATIVE) else ""
        columns.give(phone, name_phone(columns, phone, who))
    columns.give(detail, f"{phone.meaning} {part}")
