"""The operator's own skip-trace and listing services, under the contract in docs/vendors.md."""

from typing import Any

from viska_pipeline.adapters.http import Vendor
from viska_pipeline.adapters.lookups import Lookup, bearer
from viska_pipeline.realestate.enrichment import settings, vendors
from viska_pipeline.realestate.enrichment.settings import ListingServiceSettings
from viska_pipeline.realestate.enrichment.vendors import Challenged, FoundPerson, Listing, Subject


class OwnService(Lookup):
    searches: tuple[str, ...] = ("any",)

    def __init__(self, given: settings.TraceServiceSettings | ListingServiceSettings) -> None:
        name, self._url = f"The {given.table.replace('_', ' ')}", str(given.url)
        self.vendor = Vendor(name, timeout=given.timeout_seconds, headers=bearer(given.token))

    def trace(self, subject: Subject) -> list[FoundPerson]:
        with self.reading():
            answer = self._post(subject._asdict())
            if answer["status"] == "no_match":
                return []
            return [FoundPerson.model_validate(person) for person in answer["persons"]]

    def find_listing(self, subject: Subject, search: str) -> Listing:
        with self.reading():
            answer = self._post(dict(zip(Subject._fields, subject[:4], strict=False)))
            return Listing(status=answer["status"], detail=answer.get("detail"))

    def _post(self, body: dict[str, Any]) -> Any:
        answer = self.ask("POST", self._url, json=body)
        told = f"{self.vendor.name} answered {answer['status']}: {answer.get('detail')}"
        if answer["status"] == "blocked":
            raise Challenged(told)
        if answer["status"] == "error":
            raise vendors.ErrorInAnswer(told)
        return answer
