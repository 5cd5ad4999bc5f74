"""What a sheet must not say, and what a buyer's stated criteria rule out."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from itertools import pairwise
from typing import Any

from viska_pipeline.core.parsing.typed import read_dollars

OPEN = ("under_contract", "assigned")
_FIGURE = re.compile(r"\d+(?:,\d{3})*(?:\.\d+)?(?: ?[km]\b)?")


def _words(text: str) -> list[str]:
    return [word for word in re.findall(r"[^\W\d]+", text.casefold()) if len(word) > 2]


def find_leak(
    asking_cents: int | None,
    pitch: str | None,
    price_cents: int | None,
    names: Iterable[str],
    handles: Iterable[str],
) -> str | None:
    """Why these may not go to buyers. A surname alone passes: Park and Wood are words too."""
    if price_cents and asking_cents == price_cents:
        return "the asking price is your contract price"
    text = (pitch or "").casefold()
    for figure in _FIGURE.findall(text):
        with suppress(ValueError):
            if price_cents and 100 * read_dollars(figure) == price_cents:
                return "the description gives your contract price"
    digits, said = re.sub(r"\D", "", text), _words(text)
    if any(each in text if "@" in each else each[-10:] in digits for each in handles):
        return "the description gives the seller's phone or email"
    pairs = [set(pair) for pair in pairwise(said) if pair[0] != pair[1]]
    if any(pair <= set(_words(name)) for name in names for pair in pairs):
        return "the description names the seller"
    return None


def find_misfit(
    stated: Mapping[str, Any], house: Mapping[str, Any], price_cents: int | None
) -> str | None:
    county = f"{house['county']}, {house['state_code']}"
    places = [*stated["zips"], *stated["counties"]]
    if places and house["zip"] not in places and county not in places:
        return "outside where they say that they buy"
    if price_cents and price_cents > (stated["most_cents"] or price_cents):
        return "above their price"
    if price_cents and price_cents < (stated["least_cents"] or 0):
        return "below their price"
    if house["beds"] and house["beds"] < (stated["least_beds"] or 0):
        return "too few beds for them"
    return None
