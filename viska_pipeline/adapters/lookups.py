"""What every enrichment vendor's answer is checked for before it is believed."""

from contextlib import AbstractContextManager
from typing import Any

import httpx
from pydantic import SecretStr

from viska_pipeline.adapters.http import Vendor, reading
from viska_pipeline.core.faults import Waiting
from viska_pipeline.core.settings import reveal
from viska_pipeline.realestate.enrichment.vendors import Challenged, ErrorInAnswer


def bearer(token: SecretStr | None) -> dict[str, str]:
    return {"Authorization": f"Bearer {reveal(token)}"} if token else {}


class Lookup:
    """An adapter with one authenticated `vendor`."""

    vendor: Vendor

    def close(self) -> None:
        self.vendor.close()

    def decode(self, response: httpx.Response) -> Any:
        name, status = self.vendor.name, response.status_code
        is_page = response.text.lstrip().startswith("<")
        if response.is_redirect or (is_page and status in (200, 401, 403)):
            raise Challenged(f"{name} answered with a login or challenge page")
        if status in (401, 402, 403):
            raise Waiting(f"{name} answered {status}: check its credential and its balance")
        return self.vendor.decode(self.vendor.check(response))

    def ask(self, method: str, url: str, **options: Any) -> Any:
        return self.decode(self.vendor.send(method, url, **options))

    def reading(self) -> AbstractContextManager[None]:
        return reading(self.vendor.name, ErrorInAnswer)
