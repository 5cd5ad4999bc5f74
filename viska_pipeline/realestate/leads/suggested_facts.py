"""Find what is known of a house among unknown columns: its sales, listing, size and value."""

import re
from contextlib import suppress
from datetime import date
from functools import partial

from viska_pipeline.core.parsing.cells import BadCell, read_date, read_number
from viska_pipeline.realestate.leads.column_evidence import Column, Columns
from viska_pipeline.realestate.leads.header_words import (
    IDENTIFIER,
    NOT_THE_WHOLE,
    NUMBERS,
    OTHER_FIGURES,
    RELATIVE,
    SALE,
    YES_OR_NO,
)

_YEARS_FROM_AUCTION = 2
_YEARS_OF_SALES = 4
_PARCEL = re.compile(r"R\d{5,9}|\d{11,20}|\d+(?:[-.]\d+){2,}")
_ONLY_LISTINGS = r"expired|withdrawn|contingent|off.market|for.sale|coming.soon"
_LISTING_WORDS = re.compile(
    rf"{_ONLY_LISTINGS}|active|pending|cancel|sold|market|terminated|closed|contract|listed", re.I
)


def find_facts(columns: Columns, today: date | None) -> None:
    for column in columns.undecided():
        if meaning := _see_fact(columns, column, today):
            columns.give(column, meaning)


def describe_fact(columns: Columns, column: Column) -> str | None:
    """What the lead still lacks, that a column with a header of no help may be."""
    if column.says(rf"{NOT_THE_WHOLE}|{OTHER_FIGURES}"):
        return None
    if column.holds(_is_date) and (days := _list_days(column)):
        if columns.lacks("last_sale_date") and max(days).year - min(days).year > _YEARS_OF_SALES:
            return "a sale date"
        return "an auction date" if _are_sale_days(days) and columns.lacks("auction_date") else None
    if column.varies and column.holds(_PARCEL.fullmatch) and columns.lacks("parcel_id"):
        return "a parcel number"
    if column.says(rf"{IDENTIFIER}|number|area|square") or not column.holds(_is_house_price):
        return None
    may_be_price = columns.lacks("last_sale_cents") and not column.says(r"\w*value")
    may_be_value = columns.lacks("value_cents", "assessed_cents")
    return "a price or value" if may_be_price or may_be_value else None


def _see_fact(columns: Columns, column: Column, today: date | None) -> str | None:
    if column.says(RELATIVE):
        return None
    if column.says(SALE) and column.holds(read_date if column.says(r"\w*date") else _is_date):
        return _see_sale(columns, column, today)
    for name, words in YES_OR_NO.items():
        if column.says(words) and column.holds_flags and columns.lacks(name):
            if not column.says(r"not?\b|non|off|un|was|prev|ever|rent|phone"):
                return name
            columns.ask(column, f"a flag: {name.replace('_', ' ')}")
            return None
    for name, (words, least, most) in NUMBERS.items():
        if column.says(words) and columns.lacks(name) and not column.says(NOT_THE_WHOLE):
            return name if column.holds(partial(_is_between, least, most)) else None
    if column.words in ("price", "amount") and columns.lacks("last_sale_cents"):
        is_by_sale = any(other.meaning == "last_sale_date" for other in columns.beside(column))
        if is_by_sale and column.holds(read_number):
            return "last_sale_cents"
    if column.words == "price" and _holds_listings(columns) and columns.lacks("asking_price_cents"):
        return "asking_price_cents" if column.holds(read_number) else None
    return _see_listing(columns, column) or _see_parcel(columns, column)


def _see_listing(columns: Columns, column: Column) -> str | None:
    """A bare `Status` is a listing's only in a table of listings: a code case is active too."""
    if not columns.lacks("listing_status"):
        return None
    is_named = column.says(r"mls|list(?:ing|ed)|(?:on|off) market|market stat")
    is_status = column.says("stat") and (is_named or _holds_listings(columns))
    if not column.says("list$|permit|case|licen|tag|source|type|campaign|group"):
        is_status |= column.holds(re.compile(_ONLY_LISTINGS, re.I).match, 0.5)
    if is_status and column.holds(_LISTING_WORDS.search):
        return "listing_status"
    if (
        (is_named or is_status)
        and columns.lacks("listed")
        and (column.says("stat") or column.holds_flags)
    ):
        columns.ask(column, "a listing status")
    return None


def _see_parcel(columns: Columns, column: Column) -> str | None:
    """An account or a property id is the county's only in a table of the county's."""
    if column.says("alt|old|prev|loan") or not column.holds(re.compile(r"\d{3}").search):
        return None
    named = r"apn\b|pidn?$|pin$|parcel$|(?:parcel|tax|\w?cad|assessor) ?(?:account|num|no\b|id\b)"
    is_vague = column.says(r"account(?: number| no| id)?$|(?:prop\w*|geo\w*) (?:id|number|no)$|ref")
    is_countys = columns.any_says(r"situs|legal|assess|apprais|adjudged|tax|\w?cad\b|land value")
    if not columns.lacks("parcel_id"):
        return None
    if column.says(named) or (is_vague and is_countys and not column.says("ref")):
        return "parcel_id"
    if is_vague and (is_countys or column.says("account")):
        columns.ask(column, "a parcel number")
    return None


def _see_sale(columns: Columns, column: Column, today: date | None) -> str | None:
    """`Sale Date` is an auction's on a foreclosure list, and the last purchase elsewhere."""
    if column.says("prior|prev"):
        return None
    days, meaning = _list_days(column), None
    is_ahead = today and max(days) > today
    if column.says("auction|foreclos|trustee|sheriff") or is_ahead or _are_sale_days(days):
        meaning = "auction_date"
    elif column.says("last|purchase|sold|transfer|deed|acqui|bought|own") or (
        today and today.year - min(days).year > _YEARS_FROM_AUCTION
    ):
        meaning = "last_sale_date"
    if meaning is None:
        columns.ask(column, "a sale date")
    return meaning if meaning and columns.lacks(meaning) else None


def _list_days(column: Column) -> list[date]:
    days: list[date] = []
    day_first = column.table.day_first(column.at)
    for value in column.values:
        with suppress(BadCell):
            days += filter(None, [read_date(value, day_first)])
    return days


def _are_sale_days(days: list[date]) -> bool:
    """Texas holds its auctions on the first Tuesday of the month."""
    return len(days) > 2 and all(day.weekday() == 1 and day.day < 8 for day in days)


def _is_house_price(value: str) -> bool:
    return 20_000 <= (read_number(value) or 0) <= 5_000_000


def _holds_listings(columns: Columns) -> bool:
    said = columns.any_says(r"mls|listing id|list(?:ing)? (?:price|agent|date)|days on|dom$")
    return said or not columns.lacks("listing_status")


def _is_between(least: float, most: float, value: str) -> bool:
    """Zero is how exports say that they do not know."""
    number = read_number(value)
    return number is not None and (not number or least <= number <= most)


def _is_date(value: str) -> bool:
    """A bare five-digit number is a price sooner than a spreadsheet's day."""
    return not re.fullmatch(r"[\d.]{1,7}|\D*", value) and bool(read_date(value))
