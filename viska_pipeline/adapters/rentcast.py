"""RentCast's sale listings."""

from typing import Any

from viska_pipeline.adapters.http import Vendor
from viska_pipeline.adapters.lookups import Lookup
from viska_pipeline.realestate.enrichment.vendors import Listing, Subject


class RentCast(Lookup):
    searches: tuple[str, ...] = ("Active", "Inactive")

    def __init__(self, url: str, api_key: str) -> None:
        self.vendor = Vendor("RentCast", url, headers={"X-Api-Key": api_key})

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
