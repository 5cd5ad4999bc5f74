"""Keeps a forgotten owner's house from becoming a lead again, while holding only hashes.

Otherwise the next list would bring them back, to be skip-traced, called and mailed.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from viska_pipeline.core.database.db import Tx
from viska_pipeline.core.digests import digest
from viska_pipeline.core.parsing.cells import header_key
from viska_pipeline.realestate.leads import store
from viska_pipeline.realestate.leads.identity import is_verified
from viska_pipeline.realestate.leads.records import Lead, Values

REASON = "forgotten on request"


class _Mark(NamedTuple):
    lead_id: int
    zip: str | None
    owner: str | None


def is_forgotten(lead: Lead) -> bool:
    return lead.values.get("hold_reason") == REASON


def _list_places(values: Values) -> Iterator[tuple[str, str | None]]:
    """A parcel key holds its county, while a street line needs its ZIP."""
    if "street_key" in values:
        yield digest(values["street_key"]), values.get("zip")
    if "parcel_key" in values:
        yield digest(values["parcel_key"]), ""


def _list_names(values: Values) -> list[str]:
    """Every word, since lists disagree on name order and on which spouse comes first."""
    names = [values[n] for n in ("owner_name", "owner_last_name", "co_owner_name") if n in values]
    return [*names, *" ".join(names).split()]


def mark_houses(tx: Tx, lead_ids: Collection[int]) -> None:
    """Call it before the leads are emptied."""
    for lead_id, lead in store.load_leads(tx, lead_ids).items():
        name = lead.values.get("owner_last_name") or lead.values.get("owner_name")
        for place, zip_code in _list_places(lead.values):
            tx.execute(
                "insert into forgotten_houses values (%s, %s, %s, %s)",
                [lead_id, place, zip_code, name and digest(place, header_key(name))],
            )


class ForgottenHouses:
    """Each came from a person's own request, so they are few enough to hold in memory."""

    def __init__(self, tx: Tx) -> None:
        self._marks: defaultdict[str, list[_Mark]] = defaultdict(list)
        for place, *mark in tx.execute("select place, lead_id, zip, owner from forgotten_houses"):
            self._marks[place].append(_Mark(*mark))

    def find_candidates(self, described: Iterable[Values]) -> set[int]:
        if not self._marks:
            return set()
        places = (place for values in described for place, _ in _list_places(values))
        return {mark.lead_id for place in places for mark in self._marks.get(place, ())}

    def find(self, values: Values, home: Values) -> int | None:
        """The emptied lead that a record is about. `home` is the lead that it would join, if any.

        Where either side names no owner the house decides, unless it has a lead again.
        """
        for rank, (place, zip_code) in enumerate(_list_places(values)):
            for mark in self._marks.get(place, ()):
                names = _list_names(values) or _list_names(home)
                is_same_zip = zip_code is not None and mark.zip == zip_code
                if mark.owner and names:
                    is_named = mark.owner in {digest(place, header_key(name)) for name in names}
                    if is_named and (is_same_zip or None in (mark.zip, zip_code)):
                        return mark.lead_id
                # Flats share a parcel, so with a street line to go by, the parcel decides nothing.
                elif rank == 0 and is_same_zip and not is_verified(home):
                    return mark.lead_id
        return None
