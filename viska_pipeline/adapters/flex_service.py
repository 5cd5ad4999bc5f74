"""The client for IBKR's Flex Web Service, version 3."""

import io
import re
import time
from typing import IO

import httpx
from lxml import etree

from viska_pipeline.adapters.http import Vendor
from viska_pipeline.fund.book import pacing
from viska_pipeline.fund.book.broker import BrokerError, Reference
from viska_pipeline.fund.book.settings import MAX_FILE_BYTES

BROKER_DOMAIN = ".interactivebrokers.com"
MAX_REPLY_BYTES = 64 * 1024
MAX_DOWNLOAD_SECONDS = 600

_ROOT = re.compile(rb"<(FlexQueryResponse|FlexStatementResponse)\b")


class FlexService(Vendor):
    def __init__(self, url: str, token: str, query_id: str) -> None:
        self._url = url.rstrip("/")
        self._token = token.strip()
        self._query_id = query_id.strip()
        super().__init__("IBKR", timeout=60)
        self._avoids_named_url = False

    def request_statement(self) -> Reference:
        body = io.BytesIO()
        self._download(f"{self._url}/SendRequest", self._query_id, body, MAX_REPLY_BYTES)
        reply = self._read_reply(body.getvalue())
        if not reply.get("referencecode"):
            raise BrokerError("The broker accepted the request but gave no reference.")
        return Reference(reply["referencecode"], reply.get("url") or f"{self._url}/GetStatement")

    def fetch_statement(self, reference: Reference, into: IO[bytes]) -> None:
        """Takes turns, on failure, between the address in the reply and the documented one.

        The broker says to ignore the first, yet some accounts are served only there.
        """
        documented = f"{self._url}/GetStatement"
        named = reference.url if is_trusted(reference.url, self._url) else documented
        url = documented if self._avoids_named_url else named
        try:
            self._fetch(url, reference.code, into)
        except BrokerError as error:
            if error.code in (None, pacing.NOT_GENERATED):
                self._avoids_named_url = not self._avoids_named_url
                error.can_retry |= url != documented
            raise

    def _fetch(self, url: str, code: str, into: IO[bytes]) -> None:
        self._download(url, code, into, MAX_FILE_BYTES)
        into.seek(0)
        head = into.read(MAX_REPLY_BYTES)
        root = _ROOT.search(head)
        if not root or root[1] != b"FlexQueryResponse":
            self._read_reply(head)
            raise BrokerError("The broker sent a status in place of the statement.", can_retry=True)

    def _download(self, url: str, subject: str, into: IO[bytes], limit: int) -> None:
        deadline = time.monotonic() + MAX_DOWNLOAD_SECONDS
        params = {"t": self._token, "q": subject, "v": "3"}
        try:
            with self.client.stream("GET", url, params=params) as response:
                status = response.status_code
                if status != 200:
                    can_retry = status in (408, 429) or status >= 500
                    raise BrokerError(f"The broker answered HTTP {status}.", can_retry=can_retry)
                for chunk in response.iter_bytes():
                    into.write(chunk)
                    if into.tell() > limit:
                        raise BrokerError(f"The broker's answer is over {limit:,} bytes.")
                    if time.monotonic() > deadline:
                        raise BrokerError("The broker's answer came too slowly.", can_retry=True)
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            # Only the kind of fault is safe to show: its text and its request can hold the URL.
            message = f"The broker could not be reached ({type(error).__name__})."
            raise BrokerError(message, can_retry=isinstance(error, httpx.HTTPError)) from None

    def _read_reply(self, body: bytes) -> dict[str, str]:
        """Give a successful reply's fields by lower-case name. Errors come with HTTP 200."""
        if not body.strip().startswith(b"<") and body.partition(b"\n")[0].count(b",") > 1:
            raise BrokerError("The Flex query returns CSV. Save it with XML as its format.")
        try:
            parser = etree.XMLParser(resolve_entities=False, no_network=True)
            root = etree.fromstring(body.strip(), parser)
        except etree.XMLSyntaxError:
            root = None
        if root is None or root.tag != "FlexStatementResponse":
            raise BrokerError("The broker's answer is not a Flex reply.", can_retry=True)
        reply = {str(field.tag).lower(): (field.text or "").strip() for field in root}
        if reply.get("status", "").lower() == "success":
            return reply
        digits = re.fullmatch(r"[0-9]{1,6}", reply.get("errorcode", ""))
        code = int(digits[0]) if digits else None
        said = f"{reply.get('status', 'Fail')}/{code}: {reply.get('errormessage', '')}"
        raise BrokerError(
            f"IBKR {said.replace(self._token, '***')[:300]} {pacing.ADVICE.get(code, '')}".strip(),
            code=code,
            can_retry=code in pacing.RETRYABLE_CODES,
        )


def is_trusted(url: str, configured: str) -> bool:
    """The token goes to the configured service and, if that is the broker, to its other hosts."""
    try:
        named, home = httpx.URL(url), httpx.URL(configured)
    except httpx.InvalidURL:
        return False
    if (named.scheme, named.netloc) == (home.scheme, home.netloc):
        return True
    return all(u.scheme == "https" and u.host.endswith(BROKER_DOMAIN) for u in (named, home))
