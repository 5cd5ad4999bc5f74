"""What a list's name signals, what a buy box can judge, and which buyers suit a house."""

import re
from collections.abc import Iterable, Mapping
from datetime import date
from typing import Any, NamedTuple

# Lists are named by people and files, such as `travis pre-foreclosures jan`.
_LIST_WORDS = {
    "foreclosure": r"foreclos|trustee|auction|notice of (default|sale)|\bn(ts|od)\b",
    "lis_pendens": r"lis ?pendens",
    "probate": r"probate",
    "tax_delinquent": r"delinq|back tax|tax (default|sale)",
    "divorce": r"divorce",
    "federal_tax_lien": r"(federal|irs) (tax )?lien",
    "state_tax_lien": r"state (tax )?lien",
    "abstract_of_judgment": r"judge?ment",
    "mechanics_lien": r"mechanic",
    "inherited": r"inherit|\bheirs?\b",
    "vacant": r"vacan",
    "fsbo": r"fsbo|by owner",
    "absentee": r"absentee",
}
# A filing that ends a trouble is named after it, as in `release of lis pendens`.
_ENDED = re.compile(r"\b(release|rel of|withdraw|cancel|dismiss|resci[ns]|satisf|expunge)")


def find_signals(list_name: str, weighted: Iterable[str]) -> set[str]:
    """The signals that being on this list stands for. `weighted` holds those that have points."""
    name = " ".join(re.findall(r"[^\W_]+", list_name.lower()))
    if _ENDED.search(name):
        return set()
    patterns = {s: _LIST_WORDS.get(s) or rf"\b{re.escape(s.replace('_', ' '))}" for s in weighted}
    found = {signal for signal, pattern in patterns.items() if re.search(pattern, name)}
    if any(signal.endswith("_lien") for signal in found):
        found.discard("lien")
    return found


class Dimension(NamedTuple):
    """`name` is also its weight's. A band comes from the box's coverage, and may fail a house."""

    name: str
    label: str
    is_band: bool
    box_columns: tuple[str, str]


DIMENSIONS = (
    Dimension("beds", "beds", True, ("beds_low", "beds_high")),
    Dimension("baths", "baths", True, ("baths_low", "baths_high")),
    Dimension("sqft", "area", False, ("sqft_p25", "sqft_p75")),
    Dimension("year_built", "year", False, ("year_built_p25", "year_built_p75")),
    Dimension("lot_sqft", "lot", False, ("lot_sqft_p25", "lot_sqft_p75")),
    Dimension("price", "price", False, ("price_p25_cents", "price_p75_cents")),
)
LEAST_PRICES = 10


def read_box(row: Mapping[str, Any]) -> dict[str, Any]:
    """The ranges of a `county_buy_box` row that are sound enough to judge a house by."""
    if row["status"] == "blocked":
        return {"blocked": True}
    box: dict[str, Any] = {}
    for name, _, is_band, columns in DIMENSIONS:
        low, high = (row[column] for column in columns)
        if low is None or (is_band and row[f"{name}_weak"]):
            continue
        if name == "price":
            if row["priced_deeds"] < LEAST_PRICES:
                continue
            low, high = low / 100, high / 100
        if not is_band:
            low, high = round(low), round(high)
        box |= {f"{name}_low": low, f"{name}_high": high}
        form = {"price": "${:,}", "sqft": "{:,}", "lot_sqft": "{:,}"}.get(name, "{:.10g}")
        box[f"{name}_range"] = " to ".join(map(form.format, dict.fromkeys((low, high))))
    return box


class House(NamedTuple):
    zip: str | None
    county: str | None
    state: str | None
    beds: float | None
    baths: float | None
    sqft: int | None


class Buyer(NamedTuple):
    """What one buyer bought in one ZIP or, with no deeds, where they said that they buy."""

    key: str
    name: str
    zip: str | None
    deeds: int = 0
    last_date: date | None = None
    beds: tuple[float, float] | None = None
    baths: tuple[float, float] | None = None
    sqft: tuple[float, float] | None = None
    contact: str | None = None


class Match(NamedTuple):
    name: str
    why: str
    key: str


# How far outside what a buyer has bought a house may be, and still be like it.
_SLACK = {"beds": 0.0, "baths": 0.5, "sqft": 300.0}
_LIKENESS = {"beds": 20, "baths": 10, "sqft": 10}


def rate_interest(buyer: Buyer, zip_code: str | None, today: date) -> int:
    """How near, how often and how lately the buyer acts, whatever the house."""
    age = (today - buyer.last_date).days if buyer.last_date else None
    lately = 0 if age is None or age > 365 else 15 if age <= 90 else 8
    here = 40 if buyer.zip and buyer.zip == zip_code else 0
    return here + lately + 4 * min(buyer.deeds, 5) + (20 if buyer.contact else 0)


def choose_buyers(house: House, buyers: Iterable[Buyer], today: date, most: int) -> list[Match]:
    """The best matches, best first. One whose purchases are all unlike the house is no match."""
    rated = []
    for buyer in buyers:
        points, alike, judged = rate_interest(buyer, house.zip, today), [], False
        for name, slack in _SLACK.items():
            fact, bought = getattr(house, name), getattr(buyer, name)
            if fact is not None and bought:
                judged = True
                if bought[0] - slack <= fact <= bought[1] + slack:
                    points += _LIKENESS[name]
                    alike.append(name)
        if alike or not judged:
            rated.append((-points, buyer.name, buyer.key, alike, buyer))
    matches: dict[str, Match] = {}
    for _, name, key, alike, buyer in sorted(rated, key=lambda each: each[:3]):
        if len(matches) == most:
            break
        matches.setdefault(key, Match(name, _explain(buyer, alike, house), key))
    return list(matches.values())


def _explain(buyer: Buyer, alike: list[str], house: House) -> str:
    if not buyer.deeds:
        return f"said that they buy in {buyer.zip or f'{house.county} County'}"
    facts = [
        f"bought {buyer.deeds} in {buyer.zip}",
        buyer.last_date and f"the last on {buyer.last_date}",
        alike and f"alike in {' and '.join(alike)}",
    ]
    return ", ".join(str(fact) for fact in facts if fact)
