"""Decides whether a message is a post, and makes its parcel."""

from datetime import datetime
from urllib.parse import urlsplit

from viska_pipeline.core.faults import Refused
from viska_pipeline.fund.research.parcel import Parcel, compose, describe, identify, slugify
from viska_pipeline.fund.research.substack import links
from viska_pipeline.fund.research.substack.mail import Mail, read_mail
from viska_pipeline.fund.research.substack.markdown import scrub, write_body
from viska_pipeline.fund.research.substack.page import Page, read_page

# Raise the number with any change that alters a body, here or in markdownify.
CONTRACT = "viska-substack/1"


def mint_post(content: bytes, stored_at: datetime) -> Parcel | str:
    """The parcel, or why it is no post. `stored_at` is used only if the message names no time."""
    try:
        mail = read_mail(content)
        if not (mail.publication or "substack" in (mail.sender + mail.html).lower()):
            return "not from Substack"
        if mail.tag not in (None, "post"):
            return f"not a post: Substack tagged it {slugify(mail.tag)}"
        page = read_page(mail.html)
        if not (mail.tag or page.is_post):
            return "not a post: it has no post title, as with receipts and account notices"
        return _compose(mail, page, stored_at)
    except RecursionError:
        raise Refused("its parts or its HTML are nested too deeply") from None


def _compose(mail: Mail, page: Page, stored_at: datetime) -> Parcel:
    recipients = mail.recipients | page.recipients
    post_id = mail.post_id or page.post_id
    url = links.clean(mail.url or "", recipients) or links.clean(page.url or "", recipients)
    title = scrub(page.title or mail.subject, recipients).strip()
    if not title:
        raise Refused("title: missing from both the post and the subject")
    if not (post_id or url):
        raise Refused("identity: the post has neither an id nor a web address")
    name = f"substack:post:{post_id}" if post_id else f"substack:{url} {title}"
    parcel_id = identify(name.encode())
    origin = f"post-{post_id or parcel_id[5:]}@substack.com" if mail.saved_page else mail.message_id
    if not origin:
        raise Refused("identity: the message has no Message-ID")
    body, media = write_body(page.body, recipients)
    subtitle = scrub(page.subtitle, recipients)
    site = (urlsplit(url or "").hostname or "").removeprefix("www.").removesuffix(".substack.com")
    copy = "saved" if mail.saved_page else "forwarded"
    delivery = "direct" if mail.tag or mail.publication else copy
    received_at = mail.sent_at or page.sent_at or stored_at
    return compose(
        parcel_id=parcel_id,
        title=title,
        description=subtitle if any(map(str.isalnum, subtitle)) else describe(body) or title,
        resource=url or f"urn:{name}",
        source=slugify(mail.publication or page.publication or site) or "unknown",
        source_kind="substack",
        origin=scrub(origin, recipients),
        received_at=received_at,
        contract=CONTRACT,
        body=body,
        published=(page.sent_at or received_at).date(),
        author=scrub(page.author, recipients) or None,
        media=media,
        meta={"post_id": post_id, "truncated": page.paywalled, "delivery": delivery},
    )
