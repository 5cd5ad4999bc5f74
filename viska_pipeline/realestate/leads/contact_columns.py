"""Recognise phone and email columns, which vendors number in every way, and read their cells."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, time
from functools import lru_cache
from typing import NamedTuple

from viska_pipeline.core.parsing.cells import BadCell, read_date, read_flag, read_text
from viska_pipeline.core.parsing.tables import Table
from viska_pipeline.realestate.leads import contacts
from viska_pipeline.realestate.leads.owners import Owner, parse_owner
from viska_pipeline.realestate.leads.phone_marks import mark_statuses, read_marks

_PERSON = r"(?:contact\d+|person\d+)(?:relative\d+)?|relative\d*|matched"
_WHO = (
    rf"(?P<who>{_PERSON}|owner\d?|seller|contact|primary|secondary|additional|alternate|alt"
    r"|home|work|best|main|other|second)?"
)
_DETAILS = {
    "type": "(?:line)?type",
    "dnc": "(?:is)?(?:dnc|donotcall)(?:status|flag|list)?",
    "litigator": "(?:is|tcpa|known)?litigators?",
    "callable": "callable",
    "wrong": "wrong(?:number)?",
    "disconnected": "disconnected",
    "status": "(?:activity)?status",
    "scrub_date": "(?:dnc|last)?(?:scrub(?:bed)?|dncchecked)(?:date|on|at)?|dncdate",
    "consent": "(?:sms|text|tcpa)?(?:consent(?:ed)?|optin|optedin)(?:date|at|given)?",
}
_DETAIL = "|".join(f"(?P<{name}>{pattern})" for name, pattern in _DETAILS.items())
_PHONE = re.compile(
    _WHO + r"(?P<kind>(?:tele)?phone|tel|telefono|mobile|cell(?:ular)?|wireless|landline"
    r"|(?<=contact)(?=n))(?:phone)?(?:number|no|num)?s?(?P<n>\d*)(?:number)?"
    rf"(?:{_DETAIL})?(?P<m>\d*)"
)
_LOOSE_DETAIL = re.compile(rf"(?P<who>home|work)?(?:{_DETAIL})(?P<n>\d*)")
_EMAIL = re.compile(_WHO + r"e?mail(?:address(?:es)?)?s?\d*(?:email)?")
_LETTER = re.compile("[A-Za-z]")
_CLEARED = re.compile("clean|clear|safe|ok$|not(?:on)?dnc|nondnc|passe?d?$")
_NAME = re.compile(rf"(?P<who>{_PERSON})(?P<part>first|last|full)?name")


class ContactColumn(NamedTuple):
    """`part` is `phone`, `email`, a name, or a detail of the phone with the same `slot`."""

    part: str
    who: str = ""
    slot: str = ""

    def __str__(self) -> str:
        """Words for the operator that are also a header for this column."""
        detail = "" if self.part == "phone" else self.part.replace("_", " ")
        return " ".join(filter(None, (self.who, self.slot, detail)))


@lru_cache(maxsize=4096)
def recognise(key: str) -> ContactColumn | None:
    key = re.sub(r"^donot(\d+)call$", r"dnc\1", key.removeprefix("skiptrace"))
    if match := _PHONE.fullmatch(key):
        part = next((name for name in _DETAILS if match[name]), "phone")
        slot = f"{match['kind'] or 'phone'} {match['n'] or match['m']}".strip()
        return ContactColumn(part, match["who"] or "", slot)
    if (match := _EMAIL.fullmatch(key)) and "email" in key:
        return ContactColumn("email", match["who"] or "")
    if match := _NAME.fullmatch(key):
        return ContactColumn(f"{match['part'] or 'full'}_name", match["who"])
    if key == "linetype":
        return ContactColumn("type", slot="phone")
    if (match := _LOOSE_DETAIL.fullmatch(key)) and not (match["type"] or match["status"]):
        part = next(name for name in _DETAILS if match[name])
        return ContactColumn(part, match["who"] or "", f"phone {match['n']}" if match["n"] else "")
    # Whatever a vendor calls it, a do-not-call column must not pass as an unknown extra.
    if re.search("dnc|donotcall", key) and not re.search("scrub|check|date", key):
        return ContactColumn("dnc")
    return None


@lru_cache(maxsize=256)
def read_line_type(text: str) -> contacts.LineType | None:
    word = text.lower()
    if "voip" in word or word == "v":
        return "voip"
    if re.match("mob|wireless|cell|[mcw]$", word):
        return "mobile"
    return "landline" if re.match("land(?!lord)|residential|fixed|wireline|ll?$", word) else None


def read_relation(role: str) -> contacts.Relation:
    """A vendor's word on who a contact is. DirectSkip's `CI` is the person asked for."""
    word = role.lower()
    if "owner" in word or word in ("ci", "self", "seller"):
        return "owner"
    if re.search("family|relative|spouse|heir|son|daughter|sibling|executor", word):
        return "relative"
    return "resident" if re.search("resident|rent|tenant|occupant", word) else "other"


_STATUSES: dict[str, contacts.PhoneStatus] = {"correct": "correct", "no answer": "no_answer"}


CLEAR = re.compile(r"clean|clear|ok|safe|callable|not (on )?(listed|dnc|found)|no match")


@lru_cache(maxsize=256)
def read_warning(cell: str, inverted: bool = False) -> bool | None:
    """Blank is unscreened, and anything that is not plainly a no is a yes.

    An `inverted` column says yes of a number that is clean.
    """
    try:
        flag = read_flag(cell)
    except BadCell:
        return not CLEAR.fullmatch(str(read_text(cell)).lower())
    return None if flag is None else flag != inverted


@dataclass
class _Slot:
    column: int
    who: str
    line_type: contacts.LineType | None
    details: list[tuple[str, int]] = field(default_factory=list)


class ContactReader:
    """Reads the phones and emails of each row of one table.

    A `consent` or `scrub_date` that is not `trusted` is left out, and named in `set_aside`.
    """

    def __init__(
        self,
        table: Table,
        columns: Iterable[tuple[int, ContactColumn]],
        source: str,
        now: datetime,
        trusted: Collection[str],
    ) -> None:
        self._trusted = trusted
        self.set_aside: set[str] = set()
        self._table, self._source, self._now = table, source, now
        self._slots: list[_Slot] = []
        self._emails: list[tuple[int, str]] = []
        self._names: defaultdict[str, list[int]] = defaultdict(list)
        self._day_first = lru_cache(table.day_first)
        slots: defaultdict[tuple[str, str], list[_Slot]] = defaultdict(list)
        details = []
        # The owner's numbers come before relatives', and a first name before a last.
        for at, column in sorted(columns, key=lambda c: (_is_third_party(c[1].who), c[1])):
            if column.part == "phone":
                self._slots.append(_Slot(at, column.who, read_line_type(column.slot)))
                slots[column.who, column.slot].append(self._slots[-1])
            elif column.part == "email":
                self._emails.append((at, column.who))
            elif column.part.endswith("_name"):
                self._names[column.who].append(at)
            else:
                details.append((at, column))
        self._slots.sort(key=lambda slot: (_is_third_party(slot.who), slot.column))
        for at, (part, who, name) in details:
            if part == "dnc" and _CLEARED.search(table.keys[at]):
                part = "callable"
            own = slots[who, name] or slots[who, f"{name} 1"] or slots[who, name.removesuffix(" 1")]
            if who and not name:
                own = [slot for slot in self._slots if slot.who == who]
            for slot in own or (self._slots[:1] if part in ("type", "status") else self._slots):
                slot.details.append((part, at))

    def has_names(self) -> bool:
        return "matched" in self._names

    def read(
        self,
        cells: Sequence[str | None],
        owner: Owner | None,
        person: str | None,
        relation: contacts.Relation,
        note: Callable[[int, str], None],
    ) -> tuple[list[contacts.Phone], list[contacts.Email]]:
        """`cells` are from `read_texts`. `person` and `relation` are the main contact's."""
        if "matched" in self._names:
            person = self._name("matched", cells) or person
        phones, emails, loose_marks = [], [], []
        for slot in self._slots:
            if cell := cells[slot.column]:
                whose = slot.who and self._whose(slot.who, cells, owner, relation)
                name, related = whose or (person, relation)
                numbers = contacts.read_phones(cell)
                marks = read_marks(cell) if _LETTER.search(cell) else None
                if not numbers and marks and (marks.dnc or marks.litigator):
                    loose_marks.append(marks)
                elif not numbers:
                    note(slot.column, "not a phone number that can be dialled")
                for number in numbers:
                    phone = contacts.Phone(number, slot.line_type, name, related)
                    for part, at in slot.details:
                        if text := cells[at]:
                            self._add_detail(phone, part, at, text, note)
                    if marks:
                        marks.bar(phone)
                    phones.append(phone)
                if marks and marks.status and numbers:
                    mark_statuses(cell, phones[-len(numbers) :])
        # A bare `DNC` in a phone's cell does not say which number it means.
        for marks in loose_marks:
            for phone in phones:
                marks.bar(phone)
        for at, who in self._emails:
            if text := cells[at]:
                whose = (who and self._whose(who, cells, owner, relation)) or (person, relation)
                addresses = contacts.read_emails(text)
                if not addresses:
                    note(at, "not an email address")
                emails += [contacts.Email(address, *whose) for address in addresses]
        return phones, emails

    def _name(self, who: str, cells: Sequence[str | None]) -> str | None:
        return " ".join(filter(None, (cells[at] for at in self._names.get(who, ())))) or None

    def _whose(
        self, who: str, cells: Sequence[str | None], owner: Owner | None, main: contacts.Relation
    ) -> tuple[str | None, contacts.Relation] | None:
        """The person behind a numbered group of columns; None for the main contact's own."""
        if who == "contact1":
            return self._name(who, cells), main
        if not _is_third_party(who):
            return None
        name = self._name(who, cells)
        if who.startswith(("relative", "contact1relative")):
            return name, "relative" if main == "owner" else "other"
        if "relative" in who or not (name and owner):
            return name, "other"
        named = parse_owner(name, surname_first=False)
        both = f"{named.first_name} {named.last_name}".lower()
        if both in (f"{owner.first_name} {owner.last_name}".lower(), str(owner.co_owner).lower()):
            return name, "owner"
        if owner.kind == "company":
            return name, "owner"
        return name, "relative" if named.last_name == owner.last_name else "other"

    def _add_detail(
        self, phone: contacts.Phone, part: str, at: int, text: str, note: Callable[[int, str], None]
    ) -> None:
        if part == "type":
            phone.line_type = read_line_type(text) or phone.line_type
            if not read_line_type(text):
                read_marks(text).bar(phone)
        elif part == "dnc":
            phone.dnc = phone.dnc or read_warning(text)
            # A `DNC/Litigator` column bars for good only where its cell says so.
            phone.litigator = read_marks(text).litigator or phone.litigator
        elif part == "litigator":
            phone.litigator = phone.litigator or read_warning(text)
        elif part == "callable":
            phone.dnc = read_warning(text, inverted=True) or phone.dnc
        elif part in ("wrong", "disconnected"):
            if read_warning(text):
                phone.status = "wrong" if part == "wrong" else "dead"
        elif part == "status":
            words, marks = text.lower().replace("_", " "), read_marks(text)
            good = next((v for k, v in _STATUSES.items() if words.startswith(k)), None)
            phone.status = marks.status or phone.status or good
            marks.bar(phone)
        else:
            try:
                self._add_dated_detail(phone, part, at, text)
            except BadCell as error:
                note(at, str(error))

    def _add_dated_detail(self, phone: contacts.Phone, part: str, at: int, text: str) -> None:
        try:
            flag, day = read_flag(text), None
        except BadCell:
            flag, day = None, read_date(text, self._day_first(at))
        if day and day > self._now.date():
            raise BadCell(f"{text!r} is in the future")
        if (flag or day) and part not in self._trusted:
            self.set_aside.add(part)
        elif part == "scrub_date":
            phone.scrub_date = day
        elif flag is False:
            phone.consent_at = phone.consent_source = None
        # One person's consent does not cover the relatives on the same row.
        elif (flag or day) and phone.relation == "owner":
            phone.consent_source = f"column {self._table.headers[at]!r} of {self._source}"
            given = datetime.combine(day, time(12), UTC) if day else None
            phone.consent_at = given or phone.consent_at or self._now


@lru_cache(maxsize=1024)
def _is_third_party(who: str) -> bool:
    return who != "contact1" and bool(re.match(r"contact\d|person|relative", who))
