"""The known buyers who best match a house: from their deeds, and from what they said.

It names no way to reach them: `deals.matching` adds that, with the verdict.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import date, datetime
from functools import cache, lru_cache
from heapq import nlargest
from math import inf
from typing import Any

from viska_pipeline.core.clock import day_of
from viska_pipeline.core.database import catalog
from viska_pipeline.core.database.db import Tx
from viska_pipeline.realestate.ranking.rules import (
    Buyer,
    House,
    Match,
    choose_buyers,
    rate_interest,
)

MOST_MATCHES = 3
# The most active buyers of the house's ZIP, and of the rest of its county, are considered.
_IN_ZIP, _IN_COUNTY = 40, 10
_SQFT_STEP = 200

_BY_DEEDS = """
    select 'deed:' || buyer_key, buyer, zip, deeds, last_sale_date,
        beds_low, beds_high, baths_low, baths_high, sqft_low, sqft_high
    from zip_buyer_roll where {} and buyer is not null
    order by least(deeds, 5) desc, last_sale_date desc nulls last, buyer limit %s"""

_BY_WORDS = """
    select distinct on (person_key, zip) person_key, c.name, zip,
        (c.captured_at at time zone 'America/Chicago')::date,
        coalesce(v.phones[1], v.emails[1], c.profile_url)
    from commenter_verdicts as v join commenters as c using (post_id, person_key)
    left join unnest(v.interested_zips) as zip on true
    where v.verdict = 'buyer' and %s = any(v.interested_counties)
    order by person_key, zip, c.captured_at desc"""

_BY_CRITERIA = """
    select 'own:' || buyer_id, name, case when %(zip)s = any(zips) then %(zip)s end,
        least_beds, coalesce(phone, email)
    from buyers where zips @> array[%(zip)s::text] or counties @> array[%(county)s::text]
    order by 3, buyer_id desc limit %(most)s"""


class Matcher:
    """Reads each county's buyers once, so that one matcher can serve a whole export."""

    def __init__(self, tx: Tx, now: datetime, most: int = MOST_MATCHES) -> None:
        self._tx, self._today, self._most = tx, day_of(now), most
        self._of_county = cache(self._load_county)
        self._near = cache(self._shortlist)
        self._choose = lru_cache(100_000)(self._choose_afresh)

    def match(self, house: Sequence[Any]) -> list[Match]:
        """`house` holds the fields of a `House`."""
        sqft = house[5] and round(house[5] / _SQFT_STEP) * _SQFT_STEP
        return self._choose(*house[:5], sqft)

    def _choose_afresh(self, *house: Any) -> list[Match]:
        return choose_buyers(House(*house), self._near(*house[:3]), self._today, self._most)

    def _shortlist(
        self, zip_code: str | None, county: str | None, state: str | None
    ) -> list[Buyer]:
        by_zip, busiest = self._of_county(county, state)
        place = {"zip": zip_code, "county": f"{county}, {state}", "most": max(_IN_ZIP, self._most)}
        # Criteria that the operator keeps count as said today.
        own = (
            Buyer(key, name, code, 0, self._today, (beds or 0, inf), contact=contact)
            for key, name, code, beds, contact in self._tx.execute(_BY_CRITERIA, place)
        )
        here = self._read_roll("zip = %s", [zip_code, _IN_ZIP])
        return [*own, *by_zip.get(zip_code, ()), *here, *(b for b in busiest if b.zip != zip_code)]

    def _read_roll(self, where: str, given: list[object]) -> Iterator[Buyer]:
        if catalog.exists(self._tx, "zip_buyer_roll"):
            for row in self._tx.execute(_BY_DEEDS.format(where), given):
                beds, baths, sqft = (row[at] and row[at : at + 2] for at in (5, 7, 9))
                yield Buyer._make((*row[:5], beds, baths, sqft, None))

    def _load_county(
        self, county: str | None, state: str | None
    ) -> tuple[dict[str | None, list[Buyer]], list[Buyer]]:
        buyers = [
            Buyer(f"said:{key}", name, zip_code, last_date=day, contact=contact)
            for key, name, zip_code, day, contact in self._tx.execute(
                _BY_WORDS, [f"{county}, {state}"]
            )
        ]
        by_zip = defaultdict(list)
        for buyer in buyers:
            by_zip[buyer.zip].append(buyer)
        buyers += self._read_roll("county = %s and state = %s", [county, state, 20 * _IN_COUNTY])
        return by_zip, _most_active(buyers, self._today)


def _most_active(buyers: list[Buyer], today: date) -> list[Buyer]:
    return nlargest(_IN_COUNTY, buyers, lambda each: (rate_interest(each, None, today), each.key))


def match_lead(tx: Tx, lead_id: int, now: datetime, most: int = MOST_MATCHES) -> list[Match]:
    query = "select zip, county, state_code, beds, baths, sqft from leads where lead_id = %s"
    house = tx.execute(query, [lead_id]).fetchone()
    return Matcher(tx, now, most).match(house) if house else []
