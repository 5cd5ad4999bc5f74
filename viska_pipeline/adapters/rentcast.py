"""RentCast's sale listings, and its estimate, whose comparables are listings and never sales."""

from datetime import date
from typing import Any

from pydantic import TypeAdapter

from viska_pipeline.adapters.http import Vendor
from viska_pipeline.adapters.lookups import Lookup
from viska_pipeline.core.settings import reveal
from viska_pipeline.realestate.calls.rules.offer import Comparable
from viska_pipeline.realestate.enrichment.settings import RentCastSettings
from viska_pipeline.realestate.enrichment.vendors import Listing, Subject

_LISTINGS = 5
_CHECKED = TypeAdapter(Comparable)


class RentCast(Lookup):
    searches: tuple[str, ...] = ("Active", "Inactive")

    def __init__(self, given: RentCastSettings) -> None:
        self.vendor = Vendor("RentCast", given.url, headers={"X-Api-Key": reveal(given.api_key)})

    def get(self, path: str, **query: Any) -> Any:
        """None when RentCast has no matching record, which it does not bill."""
        response = self.vendor.send("GET", path, params=query)
        # Its own 404 is JSON. A page is some other server's, and says nothing of the house.
        if response.status_code == 404 and response.text.lstrip().startswith("{"):
            return None
        return self.decode(response)

    def find_listing(self, subject: Subject, search: str) -> Listing:
        """Only a listing that has ended shows a house to be off the market."""
        address = ", ".join(filter(None, subject[:4]))
        found = self.get("/listings/sale", address=address, status=search)
        with self.reading():
            if found and found[0]["status"] == "Active":
                since = found[0].get("listedDate")
                detail = f"active since {since[:10]}" if since else "active"
                return Listing(status="listed", detail=detail)
            if found and found[0]["status"] == "Inactive":
                return Listing(status="off_market", detail="inactive")
        return Listing(status="unknown", detail="no record", billed_calls=int(found is not None))

    def fetch_value(self, address: str) -> list[Comparable]:
        if (answer := self.get("/avm/value", address=address, compCount=_LISTINGS)) is None:
            return []
        with self.reading():
            priced = [each for each in answer.get("comparables") or () if each.get("price")]
            estimate = Comparable("estimate", "RentCast", address, _cents(answer))
            return [*map(_read_listing, priced[:_LISTINGS]), estimate]


def _cents(priced: dict[str, Any]) -> int:
    return round(100 * float(priced["price"]))


def _read_listing(listing: dict[str, Any]) -> Comparable:
    listed = listing.get("listedDate")
    return _CHECKED.validate_python(
        {
            "kind": "listing",
            "source": "RentCast",
            "address": listing.get("formattedAddress"),
            "price_cents": _cents(listing),
            "priced_date": date.fromisoformat(listed[:10]) if listed else None,
            "sqft": listing.get("squareFootage"),
            "beds": listing.get("bedrooms"),
            "baths": listing.get("bathrooms"),
            "year_built": listing.get("yearBuilt"),
        }
    )
