"""What a message's headers and MIME parts say, before anyone looks at the page inside."""

import contextlib
import email
import email.policy
import html
import json
import re
from dataclasses import dataclass
from datetime import datetime
from email.message import EmailMessage, Message

from bs4 import UnicodeDammit

from viska_pipeline.core.faults import Refused
from viska_pipeline.fund.research.mail.mime import (
    RECIPIENT_HEADERS,
    decode,
    find_addresses,
    limit,
    parse_date,
    read_header,
    tidy,
)

_TEXT_CHROME = re.compile(r"(View this post on the web at|Unsubscribe) +https?://\S+")


@dataclass(frozen=True)
class Mail:
    html: str
    saved_page: bool = False
    """The HTML alone, as a mail program saves it, with no headers."""
    message_id: str = ""
    subject: str = ""
    sent_at: datetime | None = None
    sender: str = ""
    tag: str | None = None
    publication: str | None = None
    url: str | None = None
    post_id: str | None = None
    recipients: frozenset[str] = frozenset()


def read_mail(content: bytes) -> Mail:
    content = tidy(content)
    if content.startswith(b"<"):
        page = UnicodeDammit(content, ["utf-8", "windows-1252"]).unicode_markup
        return Mail(limit(page or ""), saved_page=True)
    message = email.message_from_bytes(content, policy=email.policy.default)
    if not any(name in message for name in ("From", "Subject", "Message-ID", "Date")):
        raise Refused("it is not an email: expected an .eml, an mbox or a post saved as HTML")
    recipients = find_addresses(message, *RECIPIENT_HEADERS)
    # A post forwarded as an attachment still has all of its own headers.
    for part in list(message.walk())[1:]:
        if part.get_content_type() == "message/rfc822" and not read_header(
            message, "X-Mailgun-Tag"
        ):
            recipients |= find_addresses(message, "From")
            message = part.get_content()
            recipients |= find_addresses(message, *RECIPIENT_HEADERS)
    variables = _read_variables(message)
    listed = re.search(r"([\w-]+)\.substack\.com", read_header(message, "List-Id"), re.I)
    thread = read_header(message, "References") + read_header(message, "In-Reply-To")
    threaded = re.search(r"<post-(\d+)@substack\.com>", thread)
    if not listed:
        recipients |= find_addresses(message, "From")
    return Mail(
        html=limit(_read_page(message)),
        message_id=read_header(message, "Message-ID").strip().removeprefix("<").removesuffix(">"),
        subject=" ".join(str(message.get("Subject", "")).split()),
        sent_at=parse_date(read_header(message, "Date")),
        sender=read_header(message, "From"),
        tag=read_header(message, "X-Mailgun-Tag").strip() or None,
        publication=listed[1] if listed else variables.get("subdomain"),
        url=re.sub(r"[<>\s]", "", read_header(message, "List-Post")) or None,
        post_id=threaded[1] if threaded else variables.get("post_id"),
        recipients=frozenset(a for a in recipients if not a.endswith("@substack.com")),
    )


def _read_variables(message: Message) -> dict[str, str]:
    with contextlib.suppress(ValueError, AttributeError):
        given = json.loads(read_header(message, "X-Mailgun-Variables"))
        return {name: str(value) for name, value in given.items() if value}
    return {}


def _read_page(message: EmailMessage) -> str:
    part = message.get_body(("html", "plain"))
    content = part.get_payload(decode=True) if part else None
    if not part or not isinstance(content, bytes):
        return ""
    text = decode(content, part.get_content_charset()).replace("\r\n", "\n")
    if part.get_content_subtype() == "html":
        return text
    paragraphs = _TEXT_CHROME.sub("", text).split("\n\n")
    return "".join(f"<p>{html.escape(paragraph)}</p>" for paragraph in paragraphs)
