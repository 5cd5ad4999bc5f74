"""Finds the post inside Substack's template, also after forwarding has mangled its classes."""

import contextlib
import re
from dataclasses import dataclass
from datetime import datetime
from urllib.parse import SplitResult, parse_qs

from bs4 import BeautifulSoup, Comment, Tag

from viska_pipeline.core.faults import Refused
from viska_pipeline.fund.research.mail.mime import ADDRESS
from viska_pipeline.fund.research.substack import links

# The HTML libraries look through all of an item's siblings to number or replace it.
_MAX_CHILDREN = 4000
_FORWARDING_PREFIX = re.compile(r"^(?:m_-?\d+|x_|gmail-)+")
_PAYWALL = re.compile(r"to read the rest\.|keep reading with a \d+-day free trial", re.I)
_MOMENT = re.compile(r"\d{4}-\d\d-\d\dT")


@dataclass(frozen=True)
class Page:
    body: Tag
    is_post: bool
    """It has a post's title, which notices and receipts lack."""
    title: str
    subtitle: str
    author: str
    sent_at: datetime | None
    paywalled: bool
    url: str | None
    post_id: str | None
    publication: str | None
    recipients: frozenset[str]
    """Addresses outside the post: in the footer, or in the headers that a forward quotes."""


def read_text(tag: Tag | None) -> str:
    return " ".join(tag.get_text().split()) if tag else ""


def parse_html(html: str) -> BeautifulSoup:
    soup = BeautifulSoup(html, "lxml")
    for tag in soup.find_all(True):
        if len(tag.contents) > _MAX_CHILDREN:
            raise Refused(f"one element of its HTML has more than {_MAX_CHILDREN:,} children")
        if classes := tag.get_attribute_list("class"):
            tag["class"] = [_FORWARDING_PREFIX.sub("", name) for name in classes]  # type: ignore[assignment]
    comments = soup(string=lambda text: isinstance(text, Comment))
    for unseen in (*soup(["head", "style", "script"]), *comments):
        unseen.extract()
    return soup


def read_page(html: str) -> Page:
    soup = parse_html(html)
    heading = soup.find("h1", class_="post-title") or next(filter(_links_to_post, soup("h1")), None)
    subtitle = heading.find_next_sibling() if heading else None
    subtitle = subtitle if subtitle and subtitle.name == "h3" else None
    paywalled = bool(soup.find(class_=["paywall", "paywall-title", "paywall-cta"]))
    body = _find_body(soup, heading)
    if body:
        body.extract()
    # What is left is the frame. Links inside the post lead to other posts, so they never count.
    targets = [t for link in soup("a", href=True) if (t := links.resolve(str(link["href"])))]
    frame = soup.get_text(" ")
    addresses = [address.lower() for address in ADDRESS.findall(frame)]
    return Page(
        body=body or soup,
        is_post=heading is not None,
        title=read_text(heading),
        subtitle=read_text(subtitle),
        author=read_text(soup.find(class_=["meta-author", "custom-css-email-post-author"])),
        sent_at=_find_moment(soup),
        paywalled=paywalled or bool(body and _PAYWALL.search(frame)),
        url=_find_url(targets),
        post_id=next(filter(None, map(_find_post_id, targets)), None),
        publication=_find_publication(targets, addresses),
        recipients=frozenset(a for a in addresses if body and not a.endswith("@substack.com")),
    )


def _links_to_post(heading: Tag) -> bool:
    target = links.resolve(str(heading.a.get("href", ""))) if heading.a else None
    return target is not None and target.path.startswith(("/p/", "/app-link/post", "/pub/"))


def _find_body(soup: BeautifulSoup, heading: Tag | None) -> Tag | None:
    # The preamble and the postscript are `.markup` too, but outside any `.post`.
    outside = ["preamble", "postscript"]
    if marked := [tag for tag in soup(class_="markup") if not tag.find_parent(class_=outside)]:
        return next((tag for tag in marked if tag.find_parent(class_="post")), marked[0])
    for holder in heading.parents if heading else ():
        if following := holder.find_next_sibling("div"):
            return following
    return None


def _find_url(targets: list[SplitResult]) -> str | None:
    for target in targets:
        if found := re.match(r"/p/[^/]+", target.path):
            return f"https://{target.hostname}{found[0]}"
    for target in targets:
        if found := re.match(r"/pub/([\w-]+)(/p/[^/]+)", target.path):
            return f"https://{found[1]}.substack.com{found[2]}"
    return None


def _find_post_id(target: SplitResult) -> str | None:
    query = parse_qs(target.query)
    with contextlib.suppress(ValueError, LookupError, TypeError):
        stated = query.get("post_id") or [links.read_payload(query["token"][0])["post_id"]]
        return str(int(stated[0]))
    return None


def _find_publication(targets: list[SplitResult], addresses: list[str]) -> str | None:
    places = (f"{target.hostname}{target.path}" for target in targets)
    pattern = (
        r"open\.substack\.com/pub/([\w-]+)|([\w-]+)\.substack\.com/p/|([\w-]+)\S*@substack\.com"
    )
    for place in (*places, *addresses):
        if found := re.match(pattern, place):
            return found[found.lastindex or 0]
    return None


def _find_moment(soup: BeautifulSoup) -> datetime | None:
    for attribute in ("datetime", "title"):
        if tag := soup.find(True, attrs={attribute: _MOMENT}):
            with contextlib.suppress(ValueError):
                moment = datetime.fromisoformat(str(tag[attribute]))
                return moment if moment.tzinfo else None
    return None
