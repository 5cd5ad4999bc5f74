"""Find the phones and emails among unknown columns, and tell the owner's from other people's."""

import re
from itertools import count

from viska_pipeline.realestate.leads import header_words as words
from viska_pipeline.realestate.leads.column_evidence import Column, Columns
from viska_pipeline.realestate.leads.contact_columns import read_line_type
from viska_pipeline.realestate.leads.contacts import read_emails, read_phones

_SAYS_NOT_WHOSE = rf"(?:{words.PHONE}|{words.PERSON})\w*|{words.WHICH_PHONE}|{words.ANYONES}"


def find_contacts(columns: Columns) -> None:
    for part in ("phone", "email"):
        _choose_contacts(columns, part)


def _choose_contacts(columns: Columns, part: str) -> None:
    """Read the phones or the emails that are plainly the owner's or a relative's, and no others."""
    found = [c for c in columns if c.part == part or (c.is_open and _holds_contacts(c, part))]
    doubts = {column: _doubt_contact(columns, column, part, found) for column in found}
    has_plain = any(not (doubts[c] or list_roles(columns, c)) for c in found)
    for column in found:
        who = "relative " if column.says(words.RELATIVE) else ""
        # No list of strangers is complete, so beside the owner's an unknown word is asked about.
        is_unknown = has_plain and column.is_open and not who and list_roles(columns, column)
        if doubts[column] or (is_unknown and not _is_screened(columns, column)):
            columns.ask(column, doubts[column] or f"the {part} of someone who may not be the owner")
        elif column.is_open:
            columns.give(
                column, f"{who}email" if part == "email" else name_phone(columns, column, who)
            )


def _is_screened(columns: Columns, phone: Column) -> bool:
    """Skip tracers give a line type or a flag to the numbers that they found for the owner."""
    details = (c for c in columns.after(phone, 2) if c.says(phone.stem))
    return any(c.says(words.FLAGS["dnc"]) or c.holds(read_line_type) for c in details)


def _holds_contacts(column: Column, part: str) -> bool:
    if part == "email":
        return column.holds(lambda v: read_emails(v) and v.count(" ") <= v.count("@"))
    if not column.values:
        return column.says(r"(?:phone|cell|mobile)(?: number)?(?: \d+)?$")
    if column.says(words.PHONE):
        return column.holds(read_phones, 0.3)
    return column.holds(read_phones) and not column.says(words.IDENTIFIER)


def list_roles(columns: Columns, column: Column) -> set[str]:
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
    is_shared = column.repeats and all(c.varies for c in leads) and not column.says(words.RELATIVE)
    # Where `Seller Phone` goes with `Seller`, a bare `Phone` goes with the bare `Name`.
    has_bare_name = any(c.words == "name" and c.at in columns.unread for c in columns)
    is_bare = column.words == part and any(c.says(words.OWNER) for c in alike)
    if (is_bare and has_bare_name) or _follows_another(columns, column):
        return f"the {part} of someone who may not be the owner"
    if not column.is_open:
        has_rival = any(other.varies for other in alike) or columns.any_says(r"\w+ owner")
        # A form records the email address of whoever filled it in.
        is_senders = part == "email" and not columns.lacks("owner_name", "owner_last_name")
        is_staffs = is_senders or (column.says("own") and has_rival)
        return strangers if is_shared and is_staffs else None
    if column.says(words.SPOUSE) and any(
        c.says(words.SPOUSE) and "co_" in str(c.meaning) for c in columns
    ):
        return f"the {part} of a co-owner or a relative"
    if column.says(words.RELATIVE):
        return None
    if is_shared or column.says(words.STRANGER) or _is_named_elsewhere(columns, column):
        return strangers
    if part == "email":
        return strangers if column.says(words.STAFF) else None
    is_named = column.says(
        rf"{words.PHONE}|{words.PERSON}|(?:{words.WHICH_PHONE})\b|^\w{{1,3}} \d+$"
    )
    is_alone = column.varies and all(c is column or c.repeats or c.is_anothers for c in alike)
    # Serial numbers can be dialled too, but they all begin alike.
    is_serial = column.holds(str.isdigit) and len({value[:3] for value in column.values}) == 1
    is_alone = is_alone and column.holds(read_phones, 0.9) and not is_serial
    is_sure = is_named or is_alone or not column.words
    return None if is_sure and not any(map(column.says, words.FLAGS.values())) else "phone numbers"


def _follows_another(columns: Columns, contact: Column) -> bool:
    """Whose is the `Phone` after a `Contact` who is not the owner? A company's contact is."""
    owner = columns.find("owner_name", "owner_last_name")
    if not owner or contact.is_anothers or contact.says(words.OWNER) or owner.holds_companies:
        return False
    before = (c for c in reversed(columns.each[: contact.at]) if not c.says("relation"))
    person = next((c for c in before if not (c.part or c.holds(read_phones))), None)
    if not person or person.meaning or (person.repeats and not contact.repeats):
        return False
    if not (person.holds_people or columns.unread.get(person.at) == "names"):
        return False
    if person.says(rf"{words.HOLDER}|{words.SPOUSE}|care|c o\b|attn") or person.spells(owner):
        return False
    return not person.says(words.STAFF) or bool(list_roles(columns, contact))


def _is_named_elsewhere(columns: Columns, contact: Column) -> bool:
    """`Filer Phone` is not the owner's where `Filer Name` is not."""
    said = set(contact.words.split())
    owners = {word for c in columns if "name" in str(c.meaning) for word in c.words.split()}
    for other in columns:
        if not other.meaning and (other.holds_people or other.holds_companies):
            role = set(other.words.split()) - owners - {"name", "full", "first", "last"}
            is_whole_role = role and role <= said and not role <= {"contact", "primary", "seller"}
            if said & list_roles(columns, other) or (is_whole_role and not other.says(words.OWNER)):
                return True
    return False


def name_phone(columns: Columns, column: Column, who: str) -> str:
    kind = "mobile" if column.says("cel|mobile|wireless|movil") else "phone"
    kind = "landline" if column.says("land ?line") else kind
    taken = {str(c.meaning).removesuffix(" 1") for c in columns}
    names = (f"{who}{kind} {number}" for number in count(1))
    return next(name for name in names if name.removesuffix(" 1") not in taken)
