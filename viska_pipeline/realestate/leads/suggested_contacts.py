"""Find phones, emails and their flags among unknown columns, and give each flag to its phone."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import count

from viska_pipeline.realestate.leads.column_evidence import Column, Columns
from viska_pipeline.realestate.leads.contact_columns import read_line_type
from viska_pipeline.realestate.leads.contacts import read_emails, read_phones
from viska_pipeline.realestate.leads.header_words import (
    FLAGS,
    IDENTIFIER,
    OWNER,
    PERSON,
    PHONE,
    RELATIVE,
    STRANGER,
    WHICH_PHONE,
)
from viska_pipeline.realestate.leads.phone_marks import read_marks

_BARS = ("dnc", "litigator", "callable")
_DETAILS = (*_BARS, "wrong", "disconnected", "type", "status")
_SAYS_NOT_WHOSE = {"name", "full", "first", "last", "contact", "number", "primary", "1", "2"}
_SAYS_NOT_WHICH = {"phone", "number", "no"}


def find_contacts(columns: Columns) -> None:
    # `Applicant Phone` is not the owner's where `Applicant Name` is not.
    read = {word for column in columns if column.meaning for word in column.words.split()}
    others = (c for c in columns if not c.meaning and c.holds_people and not c.says("seller"))
    roles = [set(column.words.split()) - _SAYS_NOT_WHOSE for column in others]
    for column in columns.undecided():
        is_theirs = any(role - read and role <= set(column.words.split()) for role in roles)
        if meaning := _see_contact(columns, column, is_theirs):
            columns.give(column, meaning)
    for column in columns.undecided():
        if meaning := _see_flag(columns, column):
            columns.give(column, meaning)
    # A flag that is never raised in the first rows is known by its twin.
    twins = {column.stem: column.part for column in columns if column.part in _BARS}
    for column in columns.undecided() if twins else ():
        if column.stem in twins and column.stem and not column.values:
            columns.give(column, str(twins[column.stem]))
    _pair_details(columns)


def _see_contact(columns: Columns, column: Column, is_theirs: bool) -> str | None:
    who = "relative " if column.says(RELATIVE) else ""
    is_strangers = not who and (is_theirs or column.says(STRANGER))
    # One number on every row is the sender's own.
    is_strangers |= column.repeats and len(set(column.values)) == 1 and not column.says(OWNER)
    if column.holds(lambda value: read_emails(value) and value.count(" ") <= value.count("@")):
        return None if is_strangers else f"{who}email"
    is_named = column.says(PHONE)
    if column.values:
        if not column.holds(read_phones, 0.3 if is_named else 0.6):
            return None
    elif not column.says(r"(?:phone|cell|mobile)(?: number)?(?: \d+)?$"):
        return None
    is_bare = all(map(str.isdigit, column.values))
    if not is_named and column.says(IDENTIFIER):
        return None
    is_vague = column.words and not (is_named or column.says(rf"{WHICH_PHONE}|{PERSON}"))
    is_vague = is_vague and not re.fullmatch(r"\w{1,3} \d+", column.words)
    if is_strangers:
        columns.ask(column, "the phone of someone who is not the owner")
    elif any(map(column.says, FLAGS.values())) or (is_vague and (is_bare or not who)):
        columns.ask(column, "phone numbers")
    else:
        return _name_phone(columns, column, who)
    return None


def _name_phone(columns: Columns, column: Column, who: str) -> str:
    kind = "mobile" if column.says("cel|mobile|wireless|movil") else "phone"
    kind = "landline" if column.says("land ?line") else kind
    taken = {str(c.meaning).removesuffix(" 1") for c in columns}
    names = (f"{who}{kind} {number}" for number in count(1))
    return next(name for name in names if name.removesuffix(" 1") not in taken)


def _see_flag(columns: Columns, column: Column) -> str | None:
    """A detail of a phone is read as the row's, until `_pair_details` finds its phone."""
    flag = next((name for name, words in FLAGS.items() if column.says(words)), None)
    if flag in ("wrong", "disconnected") and column.says("addr|e ?mail"):
        return None
    if flag and (column.says(STRANGER) and not column.says("tcpa")):
        columns.ask(column, "a do-not-call flag")
        return None
    if flag:
        return flag
    follows_phone = any(c.part in ("phone", *_DETAILS) for c in columns.beside(column)[-1:])
    if column.says(STRANGER):
        return None
    is_about_a_phone = column.says(PHONE) and not column.says("mobile home")
    if (is_about_a_phone or follows_phone or column.says("line")) and column.holds(_is_line_type):
        return "phone type"
    if column.holds(lambda value: len(value) < 20 and read_marks(value).dnc, 0.9):
        return "dnc"
    takes_turns = follows_phone and sum(c.stem == column.stem for c in columns) > 1
    if (is_about_a_phone or takes_turns) and column.holds(lambda v: any(read_marks(v)), 0):
        return "phone status"
    if is_about_a_phone and column.holds_flags and not column.says("count|score|rank|total|code"):
        columns.ask(column, "a flag about a phone")
    return None


def _is_line_type(value: str) -> bool:
    return bool(read_line_type(value)) and not re.search(r"home|residential|land\b$", value, re.I)


def _pair_details(columns: Columns) -> None:
    phones = [column for column in columns if column.part == "phone"]
    details: defaultdict[str, list[Column]] = defaultdict(list)
    for column in columns:
        if column.part in _DETAILS and (column.may_move or column.at in columns.read):
            details[str(column.part)].append(column)
    for part, alike in details.items() if phones else ():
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

    def name(column: Column) -> set[str]:
        return set(column.words.split()) - _SAYS_NOT_WHICH

    said = name(detail) & set().union(*map(name, phones))
    if not said:
        if any(map(str.isdigit, name(detail) - {"1"})) or not detail.says(r"phone\b|1$"):
            return []
        return [phone for phone in phones if not name(phone)]
    fitting = [phone for phone in phones if said <= name(phone)]
    return [phone for phone in fitting if said == name(phone)] or fitting


def _attach(columns: Columns, detail: Column, part: str, phone: Column) -> None:
    if any(other.meaning == phone.meaning for other in columns.each[: phone.at]):
        who = "relative " if phone.says(RELATIVE) else ""
        columns.give(phone, _name_phone(columns, phone, who))
    columns.give(detail, f"{phone.meaning} {part}")
