"""Figures as the operator types them. A file's column can prove a decimal comma; a field cannot."""

import re
from decimal import Decimal

_DOLLARS = re.compile(
    r"(?:usd|\$)? ?((?:[1-9]\d{0,2}(?:,\d{3})+|\d+)?(?:\.(\d+))?) ?([km])?(?: ?usd)?", re.ASCII
)
_SHARE = re.compile(r"(\d{0,3}(?:\.\d{1,9})?) ?(%)?", re.ASCII)
_SCALES = {None: 1, "k": 1000, "m": 1_000_000}


def read_dollars(text: str) -> Decimal:
    """`300,00` and `300.000` are slips whose meaning is unknown, and raise `ValueError`."""
    found = _DOLLARS.fullmatch(text.strip().lower())
    if not (found and found[1]) or (len(found[2] or "") > 2 and not found[3]):
        raise ValueError("give an amount in dollars, such as 300,000 or 300k")
    if (amount := Decimal(found[1].replace(",", "")) * _SCALES[found[3]]) >= 10**9:
        raise ValueError("give an amount under a billion dollars")
    return amount


def read_share(text: str) -> float:
    """`70%`, `70` and `0.7` are the same share."""
    if (found := _SHARE.fullmatch(text.strip())) and found[1]:
        figure = Decimal(found[1])
        if 0 < (share := figure / 100 if found[2] or figure > 1 else figure) <= 1:
            return float(share)
    raise ValueError("give a share of up to 100%, such as 70%")
