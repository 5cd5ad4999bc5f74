"""Files at a fixed address, or linked from a page or from the pages that it links to."""

import calendar
import hashlib
import re
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, timedelta
from email.message import Message
from itertools import chain
from pathlib import Path, PureWindowsPath
from urllib.parse import unquote

import httpx

from viska_pipeline.adapters.county_sites.site import (
    Changed,
    Page,
    Site,
    matches,
    parse_page,
    read_body,
    show,
)
from viska_pipeline.core.digests import digest
from viska_pipeline.core.faults import Refused, ViskaError
from viska_pipeline.core.parsing.archives import DAMAGED_ARCHIVE
from viska_pipeline.core.vendors.browsing import Blocked
from viska_pipeline.realestate.filings.settings import Connector
from viska_pipeline.realestate.filings.sources.pulling import Delivery, Search
from viska_pipeline.realestate.filings.sources.store import Version

MAX_FAULTS_IN_A_ROW = 5
TRIAL_MB = 50
_MONTHS = [name.lower() for name in calendar.month_name[1:]]
_MONTH = "|".join((*_MONTHS, "sept", *(month[:3] for month in _MONTHS)))
_DATES = [
    re.compile(rf"(?<!\d){pattern}(?!\d)")
    for pattern in (
        r"(?P<month>\d\d?)[-_.]\d\d?[-_.](?P<year>20\d\d)",
        r"(?P<year>20\d\d)[-_.](?P<month>\d\d)[-_.]\d\d",
        rf"(?<![a-z])(?P<month>{_MONTH})[-_ .]+(?:\d\d?,?[-_ ]+)?(?P<year>20\d\d)",
    )
]
_KINDS = {b"%PDF": "a PDF", b"PK\x03\x04": "a ZIP archive or workbook"}
_WEB_PAGE = re.compile(
    rb"(?:\xef\xbb\xbf)?\s*<(?:!doctype|html|head|body|!--|script|meta|div|p\b)", re.I
)


def name_link(url: str) -> str:
    """The file's name, which a download script takes as a parameter."""
    address = httpx.URL(url)
    named = (
        value for _, value in address.params.multi_items() if re.search(r"\.[A-Za-z]{3,4}$", value)
    )
    return PureWindowsPath(next(named, address.path)).name


def find_month_end(text: str) -> date | None:
    """Of the month that a name gives with its year. Bare digits may be a document's number."""
    for found in filter(None, (pattern.search(text.lower()) for pattern in _DATES)):
        named = (at for at, name in enumerate(_MONTHS, 1) if name.startswith(found["month"]))
        month = next(named, None) or int(found["month"])
        if 1 <= month <= 12:
            return date(year := int(found["year"]), month, calendar.monthrange(year, month)[1])
    return None


def rank(link: str) -> tuple[int, date, list[int]]:
    """Later files sort higher: by the year and month in their names, then by their numbers."""
    name = name_link(link)
    years = re.findall(r"(?<!\d)20\d\d(?=\D|\d{4}(?!\d)|$)", name) or re.findall(
        r"/(20\d\d)/", link
    )
    numbers = [int(number[:30]) for number in re.findall(r"\d+", name)]
    return int(years[0]) if years else 0, find_month_end(name) or date.min, numbers


def fetch_files(site: Site, connector: Connector, search: Search) -> Iterator[Delivery]:
    """A broken link fails the pull only once the rest has landed."""
    faults: list[ViskaError] = []
    links = _choose(_list_files(site, connector, search, faults), connector, search)
    unwanted, in_a_row = [], 0
    with tempfile.TemporaryDirectory() as folder:
        for link in links[: 2 if connector.holding else 1] if search.is_trial else links:
            try:
                delivery = _download(site, connector, search, link, Path(folder, "download"))
            except Blocked:
                raise
            except ViskaError as fault:
                faults.append(fault)
                if (in_a_row := in_a_row + 1) == MAX_FAULTS_IN_A_ROW:
                    break
                continue
            in_a_row = 0
            if delivery and delivery.content:
                yield delivery
            elif delivery:
                unwanted.append(delivery)
    if connector.holding and unwanted and len(unwanted) == len(links):
        raise Changed(f"no archive holds a file like {connector.holding.pattern}")
    yield from unwanted
    if faults:
        raise Refused(f"{faults[0]} (and {len(faults) - 1} more)") if faults[1:] else faults[0]


def _list_files(
    site: Site, connector: Connector, search: Search, faults: list[ViskaError]
) -> list[str]:
    url = connector.url.replace("{year}", str(search.last.year))
    if not connector.links:
        return [url.replace("{part}", part) for part in connector.parts or [""]]
    pages = [top := site.read_page(url)]
    search.note(f"Read {show(top.url)}.")
    if connector.follow:
        if not (inner := _find_links(top, connector.follow)):
            raise top.explain(f"none of its links is like {connector.follow.pattern}")
        for each in dict.fromkeys(inner):
            try:
                pages.append(page := site.read_page(each))
            except Changed as fault:
                faults.append(fault)
                continue
            has_files = _find_links(page, connector.links)
            if not has_files and isinstance(wall := page.explain(""), Blocked):
                raise wall
        search.note(f"Read {len(pages) - 1} pages that it links to.")
    links = [link for page in pages for link in _find_links(page, connector.links)]
    if not (links or faults or any(matches(connector.no_results, page.text) for page in pages)):
        raise top.explain(f"no link is like {connector.links.pattern}")
    return list(dict.fromkeys(links))


def _find_links(page: Page, pattern: re.Pattern[str]) -> list[str]:
    return [link for link in page.list_links() if matches(pattern, unquote(link))]


def _choose(links: list[str], connector: Connector, search: Search) -> list[str]:
    if not connector.links:
        return links
    chosen = links
    if connector.newest:
        chosen = sorted(links, key=rank, reverse=True)[: connector.newest]
    elif connector.keep_days:
        oldest = search.last - timedelta(days=connector.keep_days)
        chosen = [x for x in links if (find_month_end(name_link(x)) or oldest) >= oldest]
    names = ", ".join(name_link(link)[:80] for link in chosen[:5]) or "none"
    search.note(f"Viska would fetch {len(chosen):,} of the {len(links):,} listed: {names}.")
    if len(chosen) > connector.max_files:
        raise Refused(f"it lists {len(chosen):,} files; raise its max_files to fetch them")
    return chosen


def _download(
    site: Site, connector: Connector, search: Search, link: str, target: Path
) -> Delivery | None:
    """None when the site says that it has not changed, and for what a trial does not read."""
    key = digest(search.source.name, link)
    known = search.version(key)
    asked = {"If-None-Match": known.etag, "If-Modified-Since": known.modified}
    with site.open(link, headers={k: v for k, v in asked.items() if v}) as response:
        if response.status_code == 304:
            return None
        chunks, start = read_body(response, connector.max_mb << 20), b""
        while len(start) < 1 << 16 and (chunk := next(chunks, None)):
            start += chunk
        if not start or _WEB_PAGE.match(start):
            lack = "it is a web page, not a file" if start else "the file is empty"
            raise parse_page(link, start).explain(lack)
        said = Message()
        said["Content-Disposition"] = response.headers.get("Content-Disposition", "")
        name = PureWindowsPath(said.get_filename("")).name or name_link(link)
        if search.is_trial:
            search.note(f"{name[:80]} is {_KINDS.get(start[:4], 'text')}.")
            # Reading a scan can take minutes, and call a paid model.
            if search.source.is_roll or start.startswith(b"%PDF"):
                search.note("A trial does not read a PDF or an appraisal roll.")
                return None
        sha = hashlib.sha256()
        with target.open("wb") as file:
            for chunk in chain([start], chunks):
                sha.update(chunk)
                file.write(chunk)
                if search.is_trial and file.tell() > TRIAL_MB << 20:
                    search.note(f"It is over {TRIAL_MB} MB, so a trial does not read it.")
                    return None
    etag, modified = (response.headers.get(each, "") for each in ("ETag", "Last-Modified"))
    version = Version(sha.hexdigest(), *(v if v.isascii() else None for v in (etag, modified)))
    is_wanted = not connector.holding or _holds(target, connector.holding)
    return Delivery(target if is_wanted else None, name[:200] or "download", key, version=version)


def _holds(path: Path, member: re.Pattern[str]) -> bool:
    """A damaged archive is passed on, to be refused by name."""
    with suppress(*DAMAGED_ARCHIVE), zipfile.ZipFile(path) as archive:
        return any(matches(member, Path(name).name) for name in archive.namelist())
    return True
