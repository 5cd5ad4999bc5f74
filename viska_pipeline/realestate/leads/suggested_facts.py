"""Find what is known of a house among unknown columns: its sales, listing, size and value."""

import re
from contextlib import suppress
from datetime import date, timedelta
from functools import partial
from itertools import permutations

from viska_pipeline.core.parsing.cells import BadCell, read_date, read_number
from viska_pipeline.realestate.leads import header_words as words
from viska_pipeline.realestate.leads.column_evidence import Column, Columns

_YEAR = timedelta(days=366)
_DIGITS = re.compile(r"\d")
_PARCEL = re.compile(r"R\d{5,9}|\d{11,20}|\d+(?:[-.]\d+){2,}")
_ONLY_LISTINGS = re.compile(r"expired|withdrawn|contingent|off.market|for.sale|coming.soon", re.I)
LISTING_STATUS = re.compile(
    rf"{_ONLY_LISTINGS.pattern}|active|pending|cancel|sold|market|terminated|closed|contract|listed"
    r"|fsbo|^(?:act|exp|wd|wdn|wth|with|canc?|term|pend|pnd|sld)$",
    re.I,
)


def find_facts(columns: Columns, today: date | None) -> None:
    """Where two columns could give one fact, the one whose header is plainer does."""
    unsure = rf"{words.EARLIER}|{words.RECORDING}|apprais|taxable|net\b"

    def rank(column: Column) -> tuple[bool, bool, int]:
        year = re.search(r"\b20\d\d\b", column.words)
        return not _holds_dates(column), column.says(unsure), -int(year[0]) if year else -9999

    for column in sorted(columns.undecided(), key=rank):
        if column.says(words.RELATIVE):
            continue
        if _holds_dates(column):
            meaning = _see_sale(columns, column, today)
        else:
            sights = (_see_flag, _see_number, _see_listing, _see_parcel)
            meaning = next(filter(None, (see(columns, column) for see in sights)), None)
        if meaning and columns.lacks(meaning) and not _is_superseded(columns, column, meaning):
            columns.give(column, meaning)


def describe_fact(columns: Columns, column: Column) -> str | None:
    """What a column may be: by its header, or else by its values if the lead still lacks that."""
    if _holds_dates(column):
        return _describe_dates(columns, column)
    if column.says(words.LISTING) and (column.holds_flags or column.says("stat")):
        return "a listing status"
    is_market = column.holds(
        lambda value: _ONLY_LISTINGS.match(value) or value.lower() == "sold", 0
    )
    if is_market and column.holds(LISTING_STATUS.search):
        return "a listing status" if columns.lacks("listing_status") else None
    if column.says(words.PARCEL) and column.holds(_DIGITS.search):
        return "a parcel number"
    if column.says(words.NOT_THE_WHOLE) or _is_other_figure(column):
        return None
    if _may_be_parcel(columns, column):
        return "a parcel number"
    if column.says(words.ABOUT_A_SALE) or not column.holds(_DIGITS.search):
        return None
    if column.says(rf"{words.NUMBERS['value_cents'][0]}|assess|price") and not column.says("year$"):
        return "a price or value"
    if column.says(rf"{words.SALE}|{words.AUCTION}") and not column.says(words.NOT_A_SALE):
        return "a sale's date or price"
    is_lacking = columns.lacks("last_sale_cents") or columns.lacks("value_cents", "assessed_cents")
    is_other = column.says(rf"(?!tax)(?:{words.IDENTIFIER})|area|square|seq")
    return "a price or value" if is_lacking and not is_other and column.holds(_is_price) else None


def _is_other_figure(column: Column) -> bool:
    is_sure = column.says(words.SURELY_VALUE) or column.says(words.NUMBERS["last_sale_cents"][0])
    return column.says(words.OTHER_FIGURES) and not is_sure


def _describe_dates(columns: Columns, column: Column) -> str | None:
    days = _list_days(column)
    if _are_sale_days(days) and columns.lacks("auction_date"):
        return "an auction date"
    if column.says(rf"{words.SALE}|{words.AUCTION}") and not column.says("of trust"):
        return "a sale or auction date" if column.says(words.AUCTION) else "a sale date"
    if column.says(words.NOT_A_SALE) or not columns.lacks("last_sale_date"):
        return None
    is_sale = column.says(words.RECORDING) or max(days) - min(days) > 4 * _YEAR
    return "a sale date" if is_sale else None


def _see_flag(columns: Columns, column: Column) -> str | None:
    name = next((name for name, said in words.YES_OR_NO.items() if column.says(said)), None)
    if not (name and column.holds_flags):
        return None
    if column.says(r"not?\b|non|off|un|was|prev|ever|rent|phone"):
        columns.ask(column, f"a flag: {name.replace('_', ' ')}")
        return None
    return name


def _see_number(columns: Columns, column: Column) -> str | None:
    if column.says(words.NOT_THE_WHOLE):
        return None
    for name, (said, least, most) in words.NUMBERS.items():
        if not column.says(said):
            continue
        if name != "last_sale_cents" and column.says(words.EARLIER):
            return None
        if name in ("value_cents", "assessed_cents"):
            if _is_other_figure(column) or column.says(r"arv|year$|\w*id$|number|account"):
                return None
            # A bare `CAD` is the district's value or its account, and values are round.
            if column.says(words.PARCEL) and not column.holds(re.compile(r"0$|[$,k]").search, 0.8):
                return None
            if name == "value_cents" and _is_part_of_a_sum(columns, column):
                return None
            if not columns.lacks(name) and column.says(words.COUNTYS_VALUE):
                name = "assessed_cents"
        return name if column.holds(partial(_is_between, least, most)) else None
    if column.says(rf"^(?:{words.PURCHASE})\w*$") and column.holds(_is_price):
        return "last_sale_cents"
    if column.words == "total" and columns.any_says("^land") and column.holds(_is_price):
        return "value_cents"
    if not column.says(r"^(?:last )?(?:price|amount|cost)$") or not column.holds(read_number):
        return None
    sold = columns.find("last_sale_date")
    if sold and abs(sold.at - column.at) <= (2 if column.says("price") else 1):
        return "last_sale_cents"
    return "asking_price_cents" if column.says("price") and _holds_listings(columns) else None


def _is_part_of_a_sum(columns: Columns, column: Column) -> bool:
    """A roll gives the land's value and the house's, under any names, and then their total."""
    near = columns.each[max(column.at - 3, 0) : column.at + 4]
    rows = [row.cells for row in column.table.sample[:10] if not row.fault]
    numbers = {c: [float(re.sub(r"\.\d*|\D", "", r[c.at])[:15] or 0) for r in rows] for c in near}
    for other, total in permutations((c for c in near if c is not column), 2):
        sums = zip(numbers[column], numbers[other], numbers[total], strict=True)
        if sum(mine > 0 < theirs and mine + theirs == both for mine, theirs, both in sums) > 2:
            return True
    return False


def _see_listing(columns: Columns, column: Column) -> str | None:
    """A bare `Status` is a listing's only in a table of listings: a code case is active too."""
    is_status = column.says(words.LISTING) and not column.says("remark|desc|note")
    if not column.says(words.NOT_A_LISTING):
        is_status |= column.says(r"stat|st$") and _holds_listings(columns)
        is_status |= column.holds(_ONLY_LISTINGS.match, 0.3) and not columns.any_says("permit|case")
    if is_status and column.holds(LISTING_STATUS.search):
        return "listing_status"
    if is_status and column.says(r"^stat\w*$|^st$") and columns.lacks("listing_status", "listed"):
        columns.ask(column, "a listing status")
    return None


def _may_be_parcel(columns: Columns, column: Column) -> bool:
    # A census `GEOID` is shared by many houses, which would be joined as one.
    house = columns.find("address")
    if column.repeats and (len(set(column.values)) == 1 or (house and house.varies)):
        return False
    if columns.any_says(words.UTILITIES) and column.says("^(?!tax|cad).*account"):
        return False
    if column.says(words.PARCEL) or column.says(words.MAY_BE_PARCEL):
        return column.holds(re.compile(r"\d{3}").search)
    return column.varies and column.holds(_PARCEL.fullmatch) and columns.lacks("parcel_id")


def _see_parcel(columns: Columns, column: Column) -> str | None:
    """An account or a property id is the county's only in a table of the county's."""
    if column.says("alt|old|prev|loan") or not _may_be_parcel(columns, column):
        return None
    is_countys = columns.any_says(words.COUNTY_RECORDS) or column.holds(_PARCEL.fullmatch)
    is_countys |= column.says("account") and columns.any_says("value|bid")
    is_sure = column.says(words.PARCEL) or (column.says(words.MAY_BE_PARCEL) and is_countys)
    return "parcel_id" if is_sure else None


def _see_sale(columns: Columns, column: Column, today: date | None) -> str | None:
    """`Sale Date` is an auction's on a foreclosure list, and the last purchase elsewhere."""
    days = _list_days(column)
    if column.says(words.NOT_A_SALE):
        return "auction_date" if column.says("sale|auction") and _are_sale_days(days) else None
    span, is_ahead = max(days) - min(days), bool(today and max(days) > today)
    is_foreclosure = columns.mention(words.FORECLOSURES)
    has_price = any(c.says(words.NUMBERS["last_sale_cents"][0]) for c in columns.beside(column))
    if column.says(words.AUCTION):
        return None if column.says(rf"{words.RECORDING}|post") else "auction_date"
    if column.says(words.PURCHASE):
        return None if is_ahead and span < _YEAR else "last_sale_date"
    if column.says("sale"):
        is_one_season = is_foreclosure and len(days) > 2 and span < _YEAR and not has_price
        if is_one_season or _are_sale_days(days) or (is_ahead and span < _YEAR):
            return "auction_date"
        is_old = today and today - min(days) > 2 * _YEAR
        return "last_sale_date" if is_old or (has_price and not is_foreclosure) else None
    if _are_sale_days(days) and (is_foreclosure or is_ahead) and len(set(days)) > 1:
        return "auction_date"
    # A lien and a notice are recorded too, and a deal closes.
    is_other = is_foreclosure or columns.mention("lien")
    is_other = is_other or any(c.says(words.NOT_A_SALE) for c in columns.beside(column))
    is_deed = span > 4 * _YEAR or columns.mention("warranty")
    is_purchase = not is_ahead and (has_price or (is_deed and not is_other))
    return "last_sale_date" if column.says(words.RECORDING) and is_purchase else None


def _is_superseded(columns: Columns, column: Column, meaning: str) -> bool:
    """A `Prior Sale` is the last one only where the table has no later."""
    if not (meaning.startswith("last_sale") and column.says(words.EARLIER)):
        return False
    later = (c for c in columns if not c.says(words.EARLIER) and c.meaning != "auction_date")
    return any(
        str(c.meaning).startswith("last_sale") or (c.says(words.SALE) and _holds_dates(c))
        for c in later
    )


def _holds_dates(column: Column) -> bool:
    """A bare five-digit number is a price sooner than a spreadsheet's day."""
    not_a_date = re.compile(r"\D*" if column.says(r"\w*date") else r"\d{1,7}(?:\.\d*)?|\D*")
    return column.holds(
        lambda value: not not_a_date.fullmatch(value) and read_date(value)
    ) and bool(_list_days(column))


def _list_days(column: Column) -> list[date]:
    days: list[date] = []
    day_first = column.table.day_first(column.at)
    for value in column.values:
        with suppress(BadCell):
            days += filter(None, [read_date(value, day_first)])
    return days


def _are_sale_days(days: list[date]) -> bool:
    """Texas holds its auctions on the first Tuesday of the month, unless that is a holiday."""
    return len(days) > 2 and sum(d.weekday() == 1 and d.day < 8 for d in days) >= 0.8 * len(days)


def _is_price(value: str) -> bool:
    return 20_000 <= (read_number(value) or 0) <= 5_000_000


def _holds_listings(columns: Columns) -> bool:
    said = r"mls|ml number|listing id|list(?:ing)? (?:price|agent|date)|days (?:on|listed)|c?dom$"
    return columns.any_says(said) or not columns.lacks("listing_status")


def _is_between(least: float, most: float, value: str) -> bool:
    """Zero is how exports say that they do not know."""
    number = read_number(value)
    return number is not None and (not number or least <= number <= most)
