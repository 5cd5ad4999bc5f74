"""BatchData's property skip trace, version 3."""

from typing import Any

from viska_pipeline.adapters.http import Vendor
from viska_pipeline.adapters.lookups import Lookup, bearer
from viska_pipeline.adapters.tracerfy import read_person
from viska_pipeline.realestate.enrichment.settings import BatchDataSettings
from viska_pipeline.realestate.enrichment.vendors import ErrorInAnswer, FoundPerson, Subject


class BatchData(Lookup):
    def __init__(self, given: BatchDataSettings) -> None:
        self.vendor = Vendor("BatchData", given.url, 60, headers=bearer(given.token))

    def trace(self, subject: Subject) -> list[FoundPerson]:
        place = zip(("street", "city", "state", "zip"), subject, strict=False)
        request = {"propertyAddress": {name: part for name, part in place if part}}
        if subject.first_name and subject.last_name:
            request["name"] = {"first": subject.first_name, "last": subject.last_name}
        # Flagged numbers are wanted with their flags, so that they are barred on every lead.
        body = {"requests": [request], "options": {"includeTCPABlacklistedPhones": True}}
        answer = self.ask("POST", "/v3/property/skip-trace", json=body)
        with self.reading():
            if "result" not in answer:
                raise ErrorInAnswer(f"BatchData answered 200 with an error: {answer['title']}")
            (result,) = answer["result"]["data"]
            if result["meta"].get("error"):
                raise ErrorInAnswer("BatchData answered 200 with an error for this house")
            return list(map(_read_person, result["persons"])) if result["meta"]["matched"] else []


def _read_person(person: dict[str, Any]) -> FoundPerson:
    name = person.get("name") or {}
    renamed = {"first_name": name.get("first"), "last_name": name.get("last")}
    return read_person(person | renamed | {"property_owner": person.get("propertyOwner")})
