"""Suggest what a column with an unknown header means, from its values and its header's words.

A suggestion needs both to agree, or values that can be nothing else. In doubt the column is left
unread and named, so that a person is asked.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from functools import partial
from itertools import count, islice

from viska_pipeline.core.parsing.cells import (
    BadCell,
    header_key,
    read_date,
    read_flag,
    read_number,
    read_text,
    read_zip,
)
from viska_pipeline.core.parsing.tables import Table, is_street_line
from viska_pipeline.realestate.geo import zips
from viska_pipeline.realestate.geo.names import state_code
from viska_pipeline.realestate.leads.addresses import HOME_STATE
from viska_pipeline.realestate.leads.contact_columns import read_line_type, recognise
from viska_pipeline.realestate.leads.contacts import read_emails, read_phones
from viska_pipeline.realestate.leads.header_words import (
    ADDRESS,
    FLAGS,
    IDENTIFIER,
    MAILING,
    NOT_THE_WHOLE,
    NUMBERS,
    OWNER,
    PERSON,
    PHONE,
    PROPERTY,
    RELATIVE,
    SALE,
    STRANGER,
    STREET_PARTS,
    WHICH_PHONE,
    YES_OR_NO,
    split_header,
)
from viska_pipeline.realestate.leads.owners import has_given_name
from viska_pipeline.realestate.leads.phone_marks import read_marks

_VALUES_JUDGED = 50
_YEARS_FROM_AUCTION = 2

_PHONE_FLAGS = ("litigator", "callable", "dnc", "wrong", "disconnected")
_LISTING_WORDS = re.compile(r"active|pending|expired|withdrawn|cancel|sold|market|for.sale", re.I)
_LAST_LINE = re.compile(r"[A-Za-z .]+,? [A-Za-z]{2},? \d{5}(?:-\d{4})?$")
_DIRECTION = re.compile(r"[NSEW]{1,2}\.?|(?:nor|sou)th\w*|east|west", re.I)
# PACS, the appraisal districts' software, marks the owner's columns with `py`.
_ADDRESSEE = r"own|taxpayer|landlord|py\b"
_FIRST, _LAST = r"fi?rst|fn\b|given", r"la?st\b|ln\b|surname"
_NAME = re.compile(r"[^\W\d_][^\d@]+")


@dataclass
class _Column:
    at: int
    words: str
    """Of the header, in lower case. Empty when it has no name."""
    values: list[str]
    meaning: str | None
    is_open: bool

    def says(self, pattern: str) -> bool:
        return bool(re.search(rf"\b(?:{pattern})", self.words))

    def holds(self, test: Callable[[str], object], share: float = 0.6) -> bool:
        passed = 0
        for value in self.values:
            with suppress(BadCell):
                passed += bool(test(value))
        return passed > 0 and passed >= share * len(self.values)

    @property
    def is_anothers(self) -> bool:
        return self.says(STRANGER) or self.says(RELATIVE)

    @property
    def holds_flags(self) -> bool:
        return self.holds(lambda value: read_flag(value) is not None)


class Suggestions:
    """`read` gives columns a meaning, and `unread` says what others look like.

    `known` is each column's field or contact, or None. Only the `open_columns` are judged.
    """

    def __init__(
        self,
        table: Table,
        known: Sequence[str | None],
        open_columns: Iterable[int],
        today: date | None,
    ) -> None:
        self.read: dict[int, str] = {}
        self.unread: dict[int, str] = {}
        self._table, self._today = table, today
        self._columns = [
            _Column(at, split_header(header), [], known[at], False)
            for at, header in enumerate(table.headers)
        ]
        for at in open_columns:
            cells = filter(None, (row.cells[at] for row in table.sample if not row.fault))
            column = self._columns[at]
            column.values = list(filter(None, map(read_text, islice(cells, _VALUES_JUDGED))))
            column.is_open = True
        self._find_addresses()
        for judge in (self._see_contact, self._see_flag, self._see_fact, self._see_name):
            for column in self._columns:
                if column.is_open and (meaning := judge(column)):
                    self._give(column, meaning)
        if not self._lacks("owner_name", "owner_last_name"):
            self.unread = {at: what for at, what in self.unread.items() if what != "names"}

    def _give(self, column: _Column, meaning: str) -> None:
        self.read[column.at] = column.meaning = meaning
        column.is_open = False

    def _ask(self, column: _Column, looks_like: str) -> None:
        if column.values:
            self.unread[column.at] = looks_like
        column.is_open = False

    def _lacks(self, *meanings: str) -> bool:
        return all(column.meaning not in meanings for column in self._columns)

    def _any_says(self, pattern: str) -> bool:
        return any(column.says(pattern) for column in self._columns)

    def _holds_listings(self) -> bool:
        said = self._any_says(r"mls|list(?:ing)? (?:id|price|agent|date)|days on")
        return said or not self._lacks("listing_status")

    def _find_addresses(self) -> None:
        streets = [c for c in self._columns if c.is_open and _holds_streets(c)]
        own = [c for c in streets if not c.is_anothers]
        mailing = [
            c for c in own if c.says(MAILING) or (c.says(_ADDRESSEE) and not c.says(PROPERTY))
        ]
        rest = [c for c in own if c not in mailing]
        if mailing and self._lacks("mailing_address"):
            self._give(mailing[0], "mailing_address")
        if self._lacks("address", "street_name"):
            likeliest = [c for c in rest if c.says(PROPERTY)] or rest
            if len(likeliest) == 1:
                self._give(likeliest[0], "address")
            for column in likeliest if len(likeliest) > 1 else ():
                self._ask(column, "an address")
        elif not any(c.says(PROPERTY) for c in self._columns if c.meaning == "address"):
            # A plain `Address` beside it may be where the owner gets mail.
            for column in rest:
                if column.says(PROPERTY) and self._lacks("street_name"):
                    self._ask(column, "the property's address")
        for column in rest:
            if column.is_open and self._lacks("mailing_address"):
                self._ask(column, "another address")

        # A city, state or ZIP belongs to the address before it, unless its header says whose.
        last = None
        for column in self._columns:
            if column in streets or column.meaning in ("address", "street_name", "mailing_address"):
                last = column
                column.is_open = False
            elif column.is_open and not column.is_anothers:
                self._place(column, last)

    def _place(self, column: _Column, address: _Column | None) -> None:
        follows = address is not None and column.at - address.at <= 4
        whose = address.meaning if address else "address"
        if column.says(MAILING):
            whose = "mailing_address"
        elif column.says(PROPERTY):
            whose = "address"
        if column.holds(_LAST_LINE.match):
            if whose == "address" and self._lacks("city", "zip"):
                return self._give(column, "city_state_zip")
            if whose == "mailing_address" and self._lacks("mailing_city", "mailing_address_3"):
                return self._give(column, "mailing_address_3")
        for part, hint, test in (
            ("zip", r"\w*zip|postal", _is_zip),
            ("state", r"state|st\b|region", state_code),
            ("county", "county", lambda name: whose == "address" and _is_county(name)),
            ("city", r"\w*city|town|municip|locality", lambda v: zips.city_zips(v, HOME_STATE)),
        ):
            meaning = f"mailing_{part}" if whose == "mailing_address" else part
            other = rf"county|first|last|name\b|price|value|amount|{IDENTIFIER}"
            fits = column.says(hint) or (follows and part != "county" and not column.says(other))
            if (
                whose
                and fits
                and self._lacks(meaning)
                and column.holds(test, 0.2 if column.says(hint) else 0.6)
            ):
                return self._give(column, meaning)
        if whose == "mailing_address" and column.says("city") and self._lacks("mailing_city"):
            self._ask(column, "the mailing city")
        return None

    def _see_contact(self, column: _Column) -> str | None:
        who = "relative " if column.says(RELATIVE) else ""
        is_strangers = not who and column.says(STRANGER)
        if column.holds(lambda value: " " not in value and read_emails(value)):
            return None if is_strangers else f"{who}email"
        is_named = column.says(PHONE)
        if column.values:
            if not column.holds(read_phones, 0.3 if is_named else 0.6):
                if column.holds(lambda value: not value.isdigit() and read_phones(value), 0.3):
                    self._ask(column, "phone numbers")
                return None
        elif not column.says(r"(?:phone|cell|mobile)(?: number)?(?: \d+)?$"):
            return None
        is_bare = all(map(str.isdigit, column.values))
        if not is_named and column.says(IDENTIFIER):
            return None
        is_vague = column.words and not (is_named or column.says(rf"{WHICH_PHONE}|{PERSON}"))
        if is_strangers:
            self._ask(column, "the phone of someone who is not the owner")
        elif any(map(column.says, FLAGS.values())) or (is_vague and (is_bare or not who)):
            self._ask(column, "phone numbers")
        else:
            kind = "mobile" if column.says("cel|mobile|wireless|movil") else "phone"
            taken = {str(c.meaning).removesuffix(" 1") for c in self._columns}
            names = (f"{who}{kind} {number}" for number in count(1))
            return next(name for name in names if name.removesuffix(" 1") not in taken)
        return None

    def _see_flag(self, column: _Column) -> str | None:
        flag = next((name for name, words in FLAGS.items() if column.says(words)), None)
        if flag in ("wrong", "disconnected") and column.says("addr|e ?mail"):
            return None
        if flag and (column.says(STRANGER) and not column.says("tcpa|dnc")):
            self._ask(column, "a do-not-call flag")
            return None
        if flag in _PHONE_FLAGS:
            return self._attach(column, str(flag))
        if flag:
            return flag
        if (
            column.says(rf"{PHONE}|line")
            and column.says(r"\w*type")
            and column.holds(read_line_type)
        ):
            return self._attach(column, "type")
        is_about_a_phone = column.says(PHONE) and not column.says("mobile home")
        if column.is_anothers:
            return None
        if is_about_a_phone and column.holds(lambda value: any(read_marks(value)), 0):
            return self._attach(column, "status")
        if (
            is_about_a_phone
            and column.holds_flags
            and not column.says("count|score|rank|total|code")
        ):
            self._ask(column, "a flag about a phone")
        return None

    def _attach(self, column: _Column, part: str) -> str:
        """To the phone with the same number in its header. A bar with none covers the row."""
        phones = [
            c
            for c in self._columns
            if (contact := recognise(header_key(c.meaning or ""))) and contact.part == "phone"
        ]
        numbers = re.findall(r"\d+", column.words)
        own = [c for c in phones if numbers and re.findall(r"\d+", c.words) == numbers]
        if part in ("dnc", "litigator", "callable") and len(own) != 1:
            return part
        before = [c for c in own or phones if c.at < column.at]
        phone = before[-1] if before else next(iter(own or phones), None)
        return f"{phone.meaning if phone else 'phone'} {part}"

    def _see_fact(self, column: _Column) -> str | None:
        if column.says(RELATIVE):
            return None
        if column.says(SALE) and column.holds(read_date if column.says(r"\w*date") else _is_date):
            return self._see_sale(column)
        for name, words in YES_OR_NO.items():
            if column.says(words) and column.holds_flags and self._lacks(name):
                if not column.says(r"not?\b|non|off|un|was|prev|ever|rent|phone"):
                    return name
                self._ask(column, f"a flag: {name.replace('_', ' ')}")
                return None
        for name, words in STREET_PARTS.items():
            if column.says(words) and not self._lacks("street_name") and self._lacks(name):
                return name if column.holds(_DIRECTION.fullmatch) or not column.values else None
        for name, (words, least, most) in NUMBERS.items():
            if column.says(words) and self._lacks(name) and not column.says(NOT_THE_WHOLE):
                return name if column.holds(partial(_is_between, least, most)) else None
        if column.words == "price" and self._holds_listings() and self._lacks("asking_price_cents"):
            return "asking_price_cents" if column.holds(read_number) else None
        return self._see_listing(column) or self._see_parcel(column)

    def _see_listing(self, column: _Column) -> str | None:
        """A bare `Status` is a listing's only in a table of listings: a code case is active too."""
        if not self._lacks("listing_status"):
            return None
        is_named = column.says(r"mls|list(?:ing|ed)|(?:on|off) market|market stat")
        if (
            (is_named or self._holds_listings())
            and column.says("stat")
            and column.holds(_LISTING_WORDS.search)
        ):
            return "listing_status"
        if is_named and self._lacks("listed") and (column.says("stat") or column.holds_flags):
            self._ask(column, "a listing status")
        return None

    def _see_parcel(self, column: _Column) -> str | None:
        """An account or a property id is the county's only in a table of the county's."""
        named = r"apn\b|pin$|(?:parcel|tax|cad|assessor) ?(?:account|num|no\b|id\b)"
        if self._any_says(r"situs|legal|assessed|adjudged|tax|cad\b"):
            named += r"|^account(?: number| no| id)?$|^prop(?:erty)? id$"
        is_parcel = column.says(named) and not column.says("alt|old|prev")
        if is_parcel and self._lacks("parcel_id") and column.holds(re.compile(r"\d{3}").search):
            return "parcel_id"
        return None

    def _see_sale(self, column: _Column) -> str | None:
        """`Sale Date` is an auction's on a foreclosure list, and the last purchase elsewhere."""
        if column.says("prior|prev"):
            return None
        days: list[date] = []
        for value in column.values:
            with suppress(BadCell):
                days += filter(None, [read_date(value, self._table.day_first(column.at))])
        today, meaning = self._today, None
        if column.says("auction|foreclos|trustee|sheriff") or (today and max(days) > today):
            meaning = "auction_date"
        elif column.says("last|purchase|sold|transfer|deed") or (
            today and today.year - min(days).year > _YEARS_FROM_AUCTION
        ):
            meaning = "last_sale_date"
        if meaning is None:
            self._ask(column, "a sale date")
        return meaning if meaning and self._lacks(meaning) else None

    def _see_name(self, column: _Column) -> str | None:
        others = r"type|status|source|occ|prev|prior|mail(?! ?to$)|list|middle|suffix|method|note"
        if column.is_anothers or column.says(others) or not column.holds(_NAME.fullmatch):
            return None
        if column.holds_flags:
            return None
        if column.says(r"2|second|co own"):
            is_whole = column.says(OWNER) and not column.says(rf"{_FIRST}|{_LAST}")
            return "co_owner_name" if is_whole and self._lacks("co_owner_name") else None
        # A lender or a county sues the owner, but a person who sues may be the landlord.
        if column.says("defendant") and any(
            c.says("plaintiff") and c.holds(has_given_name, 0.2) for c in self._columns
        ):
            self.unread[column.at] = "a tenant's name or the owner's"
            return None
        if not self._lacks("owner_name", "company"):
            if column.says(OWNER) and not any(
                c.says(OWNER) for c in self._columns if c.meaning == "owner_name"
            ):
                self._ask(column, "the owner's name")
            return None
        if column.says(PERSON):
            for part, words in (("first", _FIRST), ("last", _LAST)):
                if column.says(words):
                    return f"owner_{part}_name" if self._lacks(f"owner_{part}_name") else None
        if not self._lacks("owner_first_name", "owner_last_name"):
            return None
        if not column.holds(lambda value: " " in value):
            return None
        is_people = column.holds(has_given_name, 0.2)
        if column.says(OWNER) or (is_people and (column.says(PERSON) or not column.words)):
            return "owner_name"
        if is_people or column.says(PERSON) or not column.words:
            self.unread[column.at] = "names"
        return None


def _holds_streets(column: _Column) -> bool:
    if column.says(ADDRESS) or column.says(MAILING):
        return not column.says("legal|desc|size|type") and column.holds(
            re.compile(r"\d+\w? [A-Za-z]\w*\.? \w|P\.? ?O\.? Box", re.I).match, 0.5
        )
    return column.holds(is_street_line, 0.5)


def _is_between(least: float, most: float, value: str) -> bool:
    """Zero is how exports say that they do not know."""
    number = read_number(value)
    return number is not None and (not number or least <= number <= most)


def _is_zip(value: str) -> bool:
    return len(value) > 4 and bool((code := read_zip(value)) and zips.resolve(code))


def _is_county(value: str) -> bool:
    return bool(zips.find_county(value, HOME_STATE))


def _is_date(value: str) -> bool:
    """A bare five-digit number is a price sooner than a spreadsheet's day."""
    return not re.fullmatch(r"[\d.]{1,7}", value) and bool(read_date(value))
