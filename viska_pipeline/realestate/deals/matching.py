"""The buyers for a house, best first, less those who may not be contacted."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any, NamedTuple

from viska_pipeline.core.database.db import Tx
from viska_pipeline.realestate.deals import directory
from viska_pipeline.realestate.deals.rules import find_misfit
from viska_pipeline.realestate.ranking.buyers import match_lead


class Ranked(NamedTuple):
    buyer: directory.Buyer
    why: str
    misfit: str | None


def rank(
    tx: Tx, lead: Mapping[str, Any], price_cents: int | None, now: datetime, most: int
) -> list[Ranked]:
    """Those whose own criteria rule the house out come last."""
    matches = match_lead(tx, lead["lead_id"], now, most)
    buyers = directory.load(tx, [match.key for match in matches], now)
    ranked: dict[str, Ranked] = {}
    for match in matches:
        if (buyer := buyers.get(match.key)) and not buyer.barred:
            misfit = find_misfit(buyer.own, lead, price_cents) if buyer.own else None
            ranked.setdefault(buyer.key, Ranked(buyer, match.why, misfit))
    return sorted(ranked.values(), key=lambda each: bool(each.misfit))


def list_neighbours(tx: Tx, zip_code: str, now: datetime, most: int) -> list[Ranked]:
    """The ZIP's busiest buyers, whatever they bought. Unlike the ranking, this waits for no run."""
    found = directory.load(tx, directory.search(tx, zip_code, "deed", most), now)
    why = f"has bought in {zip_code}"
    return [Ranked(each, why, None) for each in directory.distinct(found) if not each.barred]
