"""Share prices as research prints them, in the currencies of the markets that it covers."""

import re
from decimal import Decimal
from typing import NamedTuple

# Each currency's code, then its other spellings. A bare $ or ¥ is several countries', so has none.
_TABLE = """
USD US$ U$ | EUR € euros Eu | GBP £ | GBX GBp | CHF SFr | SEK SKr | NOK NKr | DKK DKr | PLN | CZK
| TRY TL | ILS | ZAR | CAD C$ CA$ Cdn$ | MXN | BRL R$ | AUD A$ AU$ | NZD NZ$ | HKD HK$ | SGD S$
| CNY RMB Rmb | TWD NT$ NTD | JPY yen | KRW ₩ Won | INR ₹ Rs Rs. RS | IDR Rp Rp. | MYR RM
| THB Bt Bt. | PHP Php | VND | PKR | SAR | AED | EGP | NGN | KES | HUF
"""
_CODES = {name: row.split()[0] for row in _TABLE.split("|") for name in row.split()}
_CODES |= {"US $": "USD", "HK $": "HKD"}
_SPELLINGS = "|".join(map(re.escape, sorted(_CODES, key=len, reverse=True)))

CURRENCY = rf"(?-i:(?<![A-Za-z])(?:{_SPELLINGS})(?![A-Za-z])|[$¥])"
MONEY = (
    rf"(?:{CURRENCY} ?\$?|(?-i:\b[WY])(?=\d+,))?"
    r"(?:0\.\d{3}|\d+(?:(?:,\d\d(?=,))*[,']\d{3})*(?:[.,]\d{1,2})?)"
    rf"(?:p\b| ?(?:{CURRENCY}(?! ?\d)|dollars\b))?"
    r"(?![\w%]|[.,']\d|-\w| ?(?:%|x\b|bn|billion|million|trillion|percent|units|stores|times|bps"
    r"|mn\b|cr\b|crore))"
)
_NUMBER = re.compile(r"\d[\d,']*(?:\.\d+)?")
_CURRENCY = re.compile(CURRENCY)
_ANY_CODE = re.compile(r"(?<![A-Z])[A-Z]{3}(?![A-Z])")
_UNIT = rf"(?:{CURRENCY}|[A-Za-z]{{1,2}}\$|[A-Za-z]{{3}}|p)"
# A price as the manager may type it.
TYPED = re.compile(
    rf"{_UNIT}? ?\d{{1,12}}(?:(?:,\d\d(?=,))*[,']\d{{3}})*(?:\.\d{{1,4}}|,\d\d?)? ?{_UNIT}?",
    re.ASCII,
)


class Price(NamedTuple):
    amount: Decimal
    currency: str | None
    """None for a bare number, and for a sign that several currencies share."""


def read_amount(money: str) -> Decimal:
    digits = _NUMBER.findall(money)[0]
    return Decimal(re.sub(r"'|,(?=\d{3}|\d\d,)", "", digits).replace(",", "."))


def find_currency(text: str) -> str | None:
    """The first currency in a text, as it is spelt there."""
    return found[0] if (found := _CURRENCY.search(text)) else None


def name_currency(money: str) -> str | None:
    """A price's ISO code, or GBX for pence."""
    if re.search(r"\d ?p$", money):
        return "GBX"
    if re.match(r"[WY]\d", money):
        return "KRW" if money[0] == "W" else "JPY"
    return _CODES.get(find_currency(money) or "")


def is_priced(money: str) -> bool:
    return bool(money.strip("0123456789.,"))


def read_price(money: str | None) -> Price | None:
    """Of a price that was read or typed. A person may use any case, and any currency's code."""
    if not money or not (amount := read_amount(money)):
        return None
    code = name_currency(money) or name_currency(money.upper())
    return Price(amount, code or next(iter(_ANY_CODE.findall(money.upper())), None))
