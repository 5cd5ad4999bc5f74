"""A broker's PDF, once read, becomes a parcel: title, broker and date, decided without I/O."""

import contextlib
import re
from collections.abc import Iterator
from dataclasses import asdict
from datetime import date, datetime
from pathlib import PurePosixPath

from viska_pipeline.core.faults import Refused
from viska_pipeline.core.parsing.conservation import conserve
from viska_pipeline.core.parsing.documents import Document, Page
from viska_pipeline.fund.research.houses import UNKNOWN, Brokers, recognise, squash
from viska_pipeline.fund.research.mail.sender import Sender
from viska_pipeline.fund.research.parcel import Parcel, compose, describe, mark_page, slugify
from viska_pipeline.fund.research.publisher import Publisher, find_publisher

# Raise the number with any change that alters a body, here or in the converter.
CONTRACT = "viska-pdf/2"
DOCLING_CONTRACT = "viska-docling/2"

_DESK = (
    r"(?:(?:global|equity|credit|macro|investment|fixed income) )*"
    r"(?:research|securities|capital markets)"
)
_MASTHEAD = re.compile(rf"(?:^|  )((?:[^\s|]+ ){{1,5}}?)(?:[|·•–—-] | )?{_DESK}(?:$|  | \|)", re.I)
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"(?P<month>{'|'.join(_MONTHS)})(?:t|e|y|ch|il|ust|r?uary|t?ember|ober)?\.?"
_DAY, _YEAR = r"(?P<day>\d\d?)(?:st|nd|rd|th)?", r"(?P<year>(?:19|20)\d\d)"
_DATES = [
    re.compile(rf"(?<![a-z\d]){pattern}(?!\d)", re.I)
    for pattern in (
        rf"{_DAY}[ -]{_MONTH},?[ -]{_YEAR}",
        rf"{_MONTH} {_DAY},? {_YEAR}",
        rf"{_YEAR}[-_./]?(?P<month>[01]\d)[-_./]?(?P<day>[0-3]\d)",
        # In figures alone, only a date that can be read one way.
        rf"(?P<day>1[3-9]|[23]\d)[./](?P<month>\d\d?)[./]{_YEAR}",
        rf"(?P<month>\d\d?)/(?P<day>1[3-9]|[23]\d)/{_YEAR}",
    )
]
_KIND_OF_NOTE = re.compile(
    r"((company|equity|research|analyst|sector|results?|flash) )+(report|update|note|research)"
    r"|(rating: )?(buy|sell|hold|neutral|(over|under|out)(weight|perform))( \(.*)?",
    re.I,
)
_FILE_TITLE = re.compile(r"^(microsoft \w+ -|untitled|slide \d|powerpoint)|\.\w{3,4}$|^\S*$", re.I)


def mint_report(
    document: Document,
    parcel_id: str,
    origin: str,
    received_at: datetime,
    contract: str = CONTRACT,
    brokers: Brokers | None = None,
    sender: Sender | None = None,
) -> tuple[Parcel, list[tuple[int, str, bytes]]]:
    """The parcel, and each figure's page, path and image.

    `origin` is the file's name, or its path in the watched folder. `brokers` adds names.
    """
    conserved = [conserve(page) for page in document.pages]
    pages = [each.page for each in conserved if each.page.markdown]
    if not pages:
        raise Refused("the PDF is empty: no page has text or figures, even by OCR")
    prefix = f"figures/{parcel_id.removeprefix('sha1:')}-"
    figures = [
        (page.number, prefix + one.name, one.image) for page in pages for one in page.figures
    ]
    body = "\n\n".join(f"{mark_page(page.number)}\n\n{page.markdown}" for page in pages)
    body = body.replace("](figures/", f"]({prefix}")
    path = PurePosixPath(origin)
    publisher = find_broker(document, path, brokers or {}, sender)
    broker = publisher.name
    title = _find_title(document, pages[0], broker) or path.stem.strip() or parcel_id
    scanned = [page.number for page in document.pages if page.ocr_confidence is not None]
    parcel = compose(
        parcel_id=parcel_id,
        title=title,
        description=describe(body) or title,
        resource=f"urn:{parcel_id}",
        source=slugify(broker or "") or UNKNOWN,
        source_kind="broker",
        origin=origin,
        received_at=received_at,
        contract=contract,
        body=body,
        published=find_published(document, path),
        author=broker,
        media=[{"url": url, "page": number} for number, url, _ in figures],
        meta={
            "broker": broker,
            "publisher_marks": list(publisher.marks) or None,
            "sender": asdict(sender) if sender else None,
            "page_count": len(document.pages),
            "ocr_pages": scanned or None,
            "plain_pages": [each.page.number for each in conserved if each.plainly] or None,
            "page_letters": [each.letters for each in conserved],
        },
    )
    return parcel, figures


def _find_title(document: Document, first: Page, broker: str | None) -> str | None:
    """The largest heading near the top, the title that the PDF states, or its opening line."""
    stated = document.title if document.title and not _FILE_TITLE.search(document.title) else ""
    top = first.markdown[: 600 if stated else 2000].rpartition("\n")[0] or first.markdown
    headings: list[tuple[int, str]] = [
        (len(marks), text.replace("\\", ""))
        for marks, text in re.findall(r"^(#+) (?!\d+\.[\d ])(.{4,200})$", top, re.MULTILINE)
        if slugify(text) != slugify(broker or "")
        and not _MASTHEAD.fullmatch(text)
        and not _KIND_OF_NOTE.fullmatch(text)
    ]
    if headings and not (stated and stated in top):
        return min(headings, key=lambda heading: heading[0])[1]
    opening = first.text.partition("\n")[0].partition("  ")[0]
    fits = 10 <= len(opening) <= 100 and opening[0].isupper() and not _MASTHEAD.search(opening)
    return stated[:300] or (opening if fits else None)


def find_broker(
    document: Document, path: PurePosixPath, brokers: Brokers, sender: Sender | None = None
) -> Publisher:
    """Its folder, else whoever signs it, else whoever mailed it, else the name of its file."""
    signed = find_publisher([page.text for page in document.pages], brokers)
    filed = next(filter(None, (recognise(folder, brokers) for folder in path.parent.parts)), None)
    if filed and filed != signed.name:
        return Publisher(filed)
    if sender:
        signed = sender.confirm(signed, document.pages[0].text, brokers)
    if signed.name or signed.marks:
        return signed
    # A file is as often named after the bank that it is about, which its first page then names.
    first_page = squash(document.pages[0].text)
    for hint in (document.author or "", path.stem):
        name = recognise(hint, brokers)
        if name and squash(name)[:6] not in first_page:
            return Publisher(name)
    return signed


def find_published(document: Document, path: PurePosixPath) -> date | None:
    """The first date in the masthead or the file's name, else the day that the PDF was made."""
    lines = document.pages[0].text.split("\n")
    # A date inside a sentence is more often an event than the day of publication.
    apart = (part for line in (*lines[:15], *lines[-3:]) for part in re.split(r"  |\|", line))
    texts = (*(part for part in apart if len(part) <= 45), path.stem)
    made = document.created_at.date() if document.created_at else None
    return next((day for text in texts for day in find_dates(text)), made)


def find_dates(text: str) -> Iterator[date]:
    for found in filter(None, (pattern.search(text) for pattern in _DATES)):
        month = found["month"].lower()
        with contextlib.suppress(ValueError):
            number = _MONTHS.index(month) + 1 if month.isalpha() else int(month)
            yield date(int(found["year"]), number, int(found["day"]))
