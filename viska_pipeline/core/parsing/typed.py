"""Figures as the operator types them. A file's column can prove a decimal comma; a field cannot."""

import re
from datetime import date
from decimal import Decimal
from typing import Any

from pydantic import AfterValidator, model_validator

from viska_pipeline.core.parsing.bodies import Body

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


class Typed(Body):
    """A blank field, as a form or a button sends it, is no field."""

    @model_validator(mode="before")
    @classmethod
    def _drop_blanks(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        return {name: it for name, it in given.items() if it is not None and str(it).strip()}


def _in_our_era(day: date) -> date:
    if not 2000 <= day.year < 2200:
        raise ValueError("the year must be from 2000 to 2199")
    return day


InOurEra = AfterValidator(_in_our_era)
