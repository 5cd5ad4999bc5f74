"""Tracerfy's instant skip trace."""

from typing import Any

from viska_pipeline.adapters.http import Vendor
from viska_pipeline.adapters.lookups import Lookup, bearer
from viska_pipeline.realestate.enrichment.settings import TracerfySettings
from viska_pipeline.realestate.enrichment.vendors import FoundPerson, Subject


class Tracerfy(Lookup):
    def __init__(self, given: TracerfySettings) -> None:
        self.vendor = Vendor("Tracerfy", given.url, 60, headers=bearer(given.token))

    def trace(self, subject: Subject) -> list[FoundPerson]:
        request: dict[str, Any] = {k: v for k, v in subject._asdict().items() if v}
        request["find_owner"] = not (subject.first_name and subject.last_name)
        answer = self.ask("POST", "/v1/api/trace/lookup/", json=request)
        with self.reading():
            return list(map(read_person, answer["persons"])) if answer["hit"] else []


def read_person(person: dict[str, Any]) -> FoundPerson:
    """Phones in the vendor's order of confidence. BatchData's people have the same two lists."""
    phones = sorted(person.get("phones") or (), key=lambda phone: phone.get("rank") or 99)
    emails = [each["email"] for each in person.get("emails") or ()]
    return FoundPerson.model_validate(person | {"phones": phones, "emails": emails})
