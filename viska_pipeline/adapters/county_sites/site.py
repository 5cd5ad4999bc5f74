"""One visit to one source's site: honestly named, within its hosts, and as robots.txt allows."""

import re
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from importlib.metadata import version
from typing import NamedTuple
from urllib.parse import unquote, urldefrag, urljoin

import httpx
from bs4 import BeautifulSoup
from protego import Protego

from viska_pipeline.core.faults import Refused, Transient
from viska_pipeline.core.vendors import browsing
from viska_pipeline.core.vendors.browsing import Blocked
from viska_pipeline.realestate.filings.settings import Connector

ROBOT = "Viska"
MAX_PAGE_BYTES = 20 << 20
"""Connectors: one page or answer."""
MAX_REDIRECTS = 5
"""Connectors: redirects of one request."""
MAX_DELAY_SECONDS = 300
"""Connectors: seconds of crawl delay. A site that asks for more counts as blocked."""
MAX_ANSWER_SECONDS = 3600
"""Connectors: seconds for one answer."""
_SILENCE_SECONDS = 120
# Amazon's challenge comes as a 405.
_REFUSALS = (401, 403, 405, 407, 429, 451)
_CHALLENGE_HEADERS = ("cf-mitigated", "x-amzn-waf-action")
_WALLS = ".g-recaptcha, .h-captcha, .cf-turnstile, #challenge-form, #px-captcha"


class Changed(Refused):
    """The site is not as its entry describes it."""


class Page(NamedTuple):
    url: str
    soup: BeautifulSoup

    @property
    def text(self) -> str:
        return " ".join(self.soup.get_text(" ").split())

    def list_links(self) -> list[str]:
        base = self.soup.select_one("base[href]")
        root = _join(self.url, str(base["href"])) if base else self.url
        found = (_join(root or self.url, str(a["href"])) for a in self.soup.select("a[href]"))
        return [link for link in found if link.startswith(("http://", "https://"))]

    def explain(self, lack: str) -> Refused:
        """Why something is missing from this page: a wall, or else a change."""
        is_brief = len(text := self.text) < browsing.WALL_CHARACTERS
        words = text if is_brief else self.soup.title.get_text() if self.soup.title else ""
        if browsing.CHALLENGE_WORDS.search(words) or (is_brief and self.soup.select_one(_WALLS)):
            return Blocked(f"{show(self.url)} shows a bot challenge")
        if browsing.LOGIN_WORDS.search(words) or (
            is_brief and self.soup.select_one("[type=password]")
        ):
            return Blocked(f"{show(self.url)} shows a login page")
        return Changed(f"{show(self.url)} has changed: {lack}")


def _join(base: str, href: str) -> str:
    """Empty for what is no address."""
    try:
        return str(httpx.URL(urldefrag(urljoin(base, href.strip())).url))
    except (ValueError, httpx.InvalidURL):
        return ""


def show(url: object) -> str:
    return unquote(str(url).partition("?")[0].partition("://")[2])[:150]


def _host(netloc: str) -> str:
    return netloc.lower().removeprefix("www.")


def read_body(response: httpx.Response, max_bytes: int) -> Iterator[bytes]:
    size, deadline = 0, time.monotonic() + MAX_ANSWER_SECONDS
    stated = response.headers.get("Content-Length", "")
    for chunk in response.iter_bytes():
        size += len(chunk)
        if max(size, int(stated[:20]) if stated.isdecimal() else 0) > max_bytes:
            raise Refused(f"{show(response.url)} is over the limit of {max_bytes >> 20:,} MB")
        if time.monotonic() > deadline:
            raise Transient(f"{show(response.url)} was still coming after an hour")
        yield chunk


class Site:
    def __init__(self, connector: Connector) -> None:
        own = httpx.URL(connector.url).netloc.decode()
        self._hosts = set(map(_host, (own, *connector.hosts)))
        self._pause, self._max_pages, self._pages = connector.pause_seconds, connector.max_pages, 0
        self._robots: dict[str, Protego] = {}
        self._asked_at: float | None = None
        agent = f"{ROBOT}/{version('viska-pipeline')} (a program that reads public county records)"
        self._client = httpx.Client(headers={"User-Agent": agent}, timeout=_SILENCE_SECONDS)

    def close(self) -> None:
        self._client.close()

    @contextmanager
    def open(
        self,
        url: str,
        form: Mapping[str, str] | None = None,
        headers: Mapping[str, str] | None = None,
        *,
        is_robots: bool = False,
    ) -> Iterator[httpx.Response]:
        """A success or a 304, its body unread. Each redirect is judged as a request of its own."""
        try:
            method = "GET" if form is None else "POST"
            request = self._client.build_request(method, url, data=form, headers=headers)
            for _ in range(MAX_REDIRECTS + 1):
                self._wait_for_turn(request.url, is_robots)
                with closing(self._client.send(request, stream=True)) as response:
                    if not response.next_request:
                        self._check(response, is_robots)
                        yield response
                        return
                    request = response.next_request
            raise Changed(f"{show(url)} redirects more than {MAX_REDIRECTS} times")
        except (httpx.HTTPError, httpx.InvalidURL) as fault:
            raise Transient(f"{show(url)} did not answer ({type(fault).__name__})") from None

    def read(self, url: str, form: Mapping[str, str] | None = None) -> tuple[str, bytes]:
        """A page's last address, and its bytes."""
        self._pages += 1
        if self._pages > self._max_pages:
            raise Refused(f"it has more than {self._max_pages} pages; raise its max_pages")
        with self.open(url, form) as response:
            return str(response.url), b"".join(read_body(response, MAX_PAGE_BYTES))

    def read_page(self, url: str, form: Mapping[str, str] | None = None) -> Page:
        return parse_page(*self.read(url, form))

    def _wait_for_turn(self, url: httpx.URL, is_robots: bool) -> None:
        if _host(host := url.netloc.decode()) not in self._hosts:
            raise Changed(
                f"it leads to {host[:100]}, which is not among its hosts; if it has moved there,"
                " change its url or hosts"
            )
        delay = self._pause
        if not is_robots:
            rules = self._read_robots(f"{url.scheme}://{host}")
            if not rules.can_fetch(str(url), ROBOT):
                raise Blocked(f"robots.txt bars programs from {show(url)}")
            delay = max(delay, rules.crawl_delay(ROBOT) or 0)
            if delay > MAX_DELAY_SECONDS:
                raise Blocked(f"robots.txt at {host} asks for {delay:,.0f} s between requests")
        if self._asked_at is not None:
            time.sleep(max(self._asked_at + delay - time.monotonic(), 0))
        self._asked_at = time.monotonic()

    def _read_robots(self, origin: str) -> Protego:
        if origin not in self._robots:
            with self.open(f"{origin}/robots.txt", is_robots=True) as response:
                text = b"".join(read_body(response, 1 << 20)) if response.is_success else b""
            self._robots[origin] = Protego.parse(text.decode("utf-8-sig", "replace"))
        return self._robots[origin]

    def _check(self, response: httpx.Response, is_robots: bool) -> None:
        status, where = response.status_code, show(response.url)
        if status in _REFUSALS or any(name in response.headers for name in _CHALLENGE_HEADERS):
            raise Blocked(f"{where} refused Viska ({status})")
        if response.is_success or status == 304 or (is_robots and response.is_client_error):
            return
        if status in (404, 410):
            raise Changed(f"{where} is gone ({status}); if it has moved, change its url")
        page = parse_page(str(response.url), next(read_body(response, MAX_PAGE_BYTES), b""))
        if isinstance(wall := page.explain(""), Blocked):
            raise wall
        raise Transient(f"{where} answered {status}: {page.text[:200] or 'no reason given'}")


def parse_page(url: str, content: bytes) -> Page:
    # The prefix keeps a bare word from being taken for a file's name, and warned of.
    return Page(url, BeautifulSoup(content if b"<" in content else b"<p>" + content, "lxml"))


def matches(pattern: re.Pattern[str] | None, text: str) -> bool:
    """An entry's patterns ignore letter case."""
    return bool(pattern and re.search(pattern.pattern, text, re.IGNORECASE))
