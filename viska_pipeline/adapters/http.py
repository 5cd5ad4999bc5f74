"""Calls a vendor, and turns every way that can go wrong into one of Viska's faults.

Tokens travel in some vendors' URLs, so no fault raised here repeats a URL.
"""

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

import httpx

from viska_pipeline.core.faults import Refused, Transient, Uncertain
from viska_pipeline.core.monitoring.redact import redact

logging.getLogger("httpx").setLevel(logging.WARNING)

# An alert that a wrong setting turns away is kept, and offered again this often until it expires.
UNTIL_FIXED = timedelta(minutes=5)
_NEVER_SENT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout)


def read_retry_after(headers: Mapping[str, str]) -> timedelta | None:
    seconds = headers.get("Retry-After", "")
    return timedelta(seconds=max(int(seconds[:6]), 1)) if seconds.isdecimal() else None


@contextmanager
def reading(vendor: str, fault: type[Uncertain] = Uncertain) -> Iterator[None]:
    """Around code that picks an answer apart: another shape is an error, never a miss."""
    try:
        yield
    except (LookupError, TypeError, AttributeError, ValueError):
        raise fault(f"{vendor} answered in an unknown form") from None


class Vendor:
    def __init__(self, name: str, base_url: str = "", timeout: float = 20, **options: Any) -> None:
        self.name = name
        headers = {"User-Agent": "Viska/1"} | options.pop("headers", {})
        self.client = httpx.Client(base_url=base_url, timeout=timeout, headers=headers, **options)

    def close(self) -> None:
        self.client.close()

    def send(self, method: str, url: str, **options: Any) -> httpx.Response:
        """The vendor's answer, whatever its status."""
        try:
            return self.client.request(method, url, **options)
        except _NEVER_SENT as fault:
            raise Transient(f"{self.name} is unreachable ({type(fault).__name__})") from None
        except (httpx.InvalidURL, httpx.UnsupportedProtocol):
            raise Refused(f"the address set for {self.name} is not a web URL") from None
        except httpx.HTTPError as fault:
            raise Uncertain(f"{self.name} did not answer ({type(fault).__name__})") from None

    def check(self, response: httpx.Response) -> httpx.Response:
        """The response if it is a success. A 5xx may come after the vendor has acted."""
        if response.is_success:
            return response
        message = f"{self.name} answered {response.status_code}: {redact(response.text)[:200]}"
        if response.status_code == 429:
            raise Transient(message, read_retry_after(response.headers))
        if response.is_server_error or response.status_code == 408:
            raise Uncertain(message)
        raise Refused(message)

    def decode(self, response: httpx.Response) -> Any:
        try:
            return response.json()
        except ValueError:
            raise Uncertain(f"{self.name} answered with something other than JSON") from None

    def json(self, method: str, url: str, **options: Any) -> Any:
        return self.decode(self.check(self.send(method, url, **options)))
