"""Find phones, emails and their flags among unknown columns, and give each flag to its phone."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import count

from viska_pipeline.realestate.leads.column_evidence import Column, Columns
from viska_pipeline.realestate.leads.contact_columns import CLEAR, read_line_type
from viska_pipeline.realestate.leads.contacts import read_emails, read_phones
from viska_pipeline.realestate.leads.header_words import (
    ANYONES,
    FLAGS,
    HOLDER,
    IDENTIFIER,
    OWNER,
    PERSON,
    PHONE,
    RELATIVE,
    SPOUSE,
    STAFF,
    STRANGER,
    UTILITIES,
    WHICH_PHONE,
)
from viska_pipeline.realestate.leads.phone_marks import read_marks

_BARS = ("dnc", "litigator", "callable")
_DETAILS = (*_BARS, "wrong", "disconnected", "type", "status")
_SAYS_NOT_WHOSE = rf"(?:{PHONE}|{PERSON})\w*|{WHICH_PHONE}|{ANYONES}|first|office"
_SAYS_NOT_WHICH = {"phone", "number", "no"}


def find_contacts(columns: Columns) -> None:
    for part in ("phone", "email"):
        _choose_contacts(columns, part)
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


def _choose_contacts(columns: Columns, part: str) -> None:
    """Read the phones or the emails that are plainly the owner's or a relative's, and no others."""
    found = [c for c in columns if c.part == part or (c.is_open and _holds_contacts(c, part))]
    doubts = {column: _doubt_contact(columns, column, part, found) for column in found}
    has_plain = any(not (doubts[c] or _list_roles(columns, c)) for c in found)
    for column in found:
        who = "relative " if column.says(RELATIVE) else ""
        # No list of strangers is complete, so beside the owner's an unknown word is asked about.
        is_unknown = has_plain and column.is_open and not who and _list_roles(columns, column)
        if doubts[column] or (is_unknown and not _is_screened(columns, column)):
            columns.ask(column, doubts[column] or f"the {part} of someone who may not be the owner")
        elif column.is_open:
            columns.give(
                column, f"{who}email" if part == "email" else _name_phone(columns, column, who)
            )


def _is_screened(columns: Columns, phone: Column) -> bool:
    """Skip tracers give a line type or a flag to the numbers that they found for the owner."""
    return any(c.says(FLAGS["dnc"]) and c.says(phone.stem) for c in columns.after(phone, 2))


def _holds_contacts(column: Column, part: str) -> bool:
    if part == "email":
        return column.holds(lambda v: read_emails(v) and v.count(" ") <= v.count("@"))
    if not column.values:
        return column.says(r"(?:phone|cell|mobile)(?: number)?(?: \d+)?$")
    if column.says(PHONE):
        return column.holds(read_phones, 0.3)
    return column.holds(read_phones) and not column.says(IDENTIFIER)


def _list_roles(columns: Columns, column: Column) -> set[str]:
    """The words of a header that may say whose it is, less those of the owner's own columns."""
    own = (c for c in columns if c.meaning and not c.part and not c.is_anothers)
    said = set(column.words.split()).difference(*(c.words.split() for c in own))
    return {word for word in said if not re.fullmatch(_SAYS_NOT_WHOSE, word)}


def _doubt_contact(columns: Columns, column: Column, part: str, alike: list[Column]) -> str | None:
    """What it looks like, if not the owner's or a relative's."""
    strangers = f"the {part} of someone who is not the owner"
    if not column.may_move:
        return None
    # Staff and firms come again and again, beside owners who do not.
    leads = (c for c in columns if c.meaning in ("owner_name", "owner_last_name", "address"))
    is_shared = column.repeats and all(c.varies for c in leads) and not column.says(RELATIVE)
    if _follows_another(columns, column):
        return f"the {part} of someone who may not be the owner"
    if not column.is_open:
        has_rival = any(other.varies for other in alike) or columns.any_says(r"\w+ owner")
        return strangers if is_shared and column.says("own") and has_rival else None
    if column.says(SPOUSE) and any(c.says(SPOUSE) and "co_" in str(c.meaning) for c in columns):
        return f"the {part} of a co-owner or a relative"
    if column.says(RELATIVE):
        return None
    if is_shared or column.says(STRANGER) or _is_named_elsewhere(columns, column):
        return strangers
    if part == "email":
        return strangers if column.says(STAFF) else None
    is_named = column.says(rf"{PHONE}|{PERSON}|(?:{WHICH_PHONE})\b|^\w{{1,3}} \d+$")
    is_alone = column.varies and all(c is column or c.repeats or c.is_anothers for c in alike)
    is_sure = is_named or not column.words or (is_alone and column.holds(read_phones, 0.9))
    return None if is_sure and not any(map(column.says, FLAGS.values())) else "phone numbers"


def _follows_another(columns: Columns, contact: Column) -> bool:
    """Whose is the `Phone` after a `Contact` who is not the owner? A company's contact is."""
    owner = columns.find("owner_name", "owner_last_name")
    if not owner or contact.is_anothers or contact.says(OWNER) or owner.holds_companies:
        return False
    before = (c for c in reversed(columns.each[: contact.at]) if not c.says("relation"))
    person = next((c for c in before if not (c.part or c.holds(read_phones))), None)
    if not person or person.meaning or person.repeats or not person.holds_people:
        return False
    if person.says(rf"{HOLDER}|{SPOUSE}|care|c o\b|attn") or person.spells(owner):
        return False
    return not person.says(STAFF) or bool(_list_roles(columns, contact))


def _is_named_elsewhere(columns: Columns, contact: Column) -> bool:
    """`Filer Phone` is not the owner's where `Filer Name` is not."""
    said = set(contact.words.split())
    owners = {word for c in columns if "name" in str(c.meaning) for word in c.words.split()}
    for other in columns:
        if not other.meaning and (other.holds_people or other.holds_companies):
            role = set(other.words.split()) - owners - {"name", "full", "first", "last"}
            is_whole_role = role and role <= said and not role <= {"contact", "primary", "seller"}
            if said & _list_roles(columns, other) or (is_whole_role and not other.says(OWNER)):
                return True
    return False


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
    if flag == "disconnected" and not column.says(PHONE) and columns.any_says(UTILITIES):
        return None
    if flag and flag != "litigator" and column.says(STRANGER):
        columns.ask(column, "a do-not-call flag")
        return None
    if flag:
        return flag
    follows_phone = any(c.part in ("phone", *_DETAILS) for c in columns.beside(column)[-1:])
    if column.says(STRANGER):
        return None
    is_about_a_phone = column.says(PHONE) and not column.says("mobile home")
    may_be_type = is_about_a_phone or follows_phone or column.says(r"line|lt\b|\w?type? \d")
    share = 0.3 if column.says(r"\w?typ") else 0.6
    if may_be_type and column.holds(_is_line_type, share) and not column.says("gender|sex|initial"):
        return "phone type"
    if column.holds(_is_verdict, 0.9) and column.holds(lambda value: read_marks(value).dnc, 0):
        return "dnc"
    takes_turns = follows_phone and sum(c.stem == column.stem for c in columns) > 1
    if (is_about_a_phone or takes_turns) and column.holds(lambda v: any(read_marks(v)), 0):
        return "phone status"
    if is_about_a_phone and column.holds_flags and not column.says("count|score|rank|total|code"):
        columns.ask(column, "a flag about a phone")
    return None


def _is_verdict(value: str) -> bool:
    return len(value) < 20 and bool(read_marks(value).dnc or CLEAR.fullmatch(value.lower()))


def _is_line_type(value: str) -> bool:
    return bool(read_line_type(value)) and not re.search(r"home|residential|land\b$", value, re.I)


def _drop_strangers_details(columns: Columns) -> None:
    """`Tenant DNC` goes with `Tenant Phone`, and says nothing of the owner's."""
    others = (
        c for c in columns if c.at in columns.unread and c.is_anothers and c.holds(read_phones)
    )
    for phone in list(others):
        for column in columns.after(phone, 3):
            if column.part in _DETAILS and column.may_move and column.is_anothers:
                if _list_roles(columns, column) & _list_roles(columns, phone):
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
        who = "relative " if phone.says(RELATIVE) else ""
        columns.give(phone, _name_phone(columns, phone, who))
    columns.give(detail, f"{phone.meaning} {part}")
