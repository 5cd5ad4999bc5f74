"""What a message's headers and MIME parts say, before anyone looks at the page inside."""

import contextlib
import html
import json
import re
from dataclasses import dataclass
from datetime import datetime
from email.message import Message

from bs4 import UnicodeDammit

from viska_pipeline.core.faults import Refused
from viska_pipeline.fund.research.mail.letter import read_letter
from viska_pipeline.fund.research.mail.mime import find_addresses, limit, read_header, tidy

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


def read_mail(content: bytes, readers: frozenset[str] = frozenset()) -> Mail:
    """`readers` are the addresses of those who forwarded it."""
    if (page := tidy(content)).startswith(b"<"):
        decoded = UnicodeDammit(page, ["utf-8", "windows-1252"]).unicode_markup
        return Mail(limit(decoded or ""), saved_page=True)
    letter = read_letter(content)
    message, tag = letter.headers, read_header(letter.headers, "X-Mailgun-Tag")
    if not any(name in message for name in ("From", "Subject", "Message-ID", "Date")):
        raise Refused("it is not an email: expected an .eml, an mbox or a post saved as HTML")
    listed = re.search(r"([\w-]+)\.substack\.com", read_header(message, "List-Id"), re.I)
    readers |= letter.recipients | (set() if listed else find_addresses(message, "From"))
    # A post forwarded as an attachment still has all of its own headers.
    if letter.messages and not tag:
        return read_mail(letter.messages[0], readers)
    variables = _read_variables(message)
    thread = read_header(message, "References") + read_header(message, "In-Reply-To")
    threaded = re.search(r"<post-(\d+)@substack\.com>", thread)
    paragraphs = _TEXT_CHROME.sub("", letter.plain.replace("\r\n", "\n")).split("\n\n")
    page_html = letter.html or "".join(f"<p>{html.escape(each)}</p>" for each in paragraphs)
    return Mail(
        html=limit(page_html.replace("\r\n", "\n")),
        message_id=letter.message_id,
        subject=letter.subject,
        sent_at=letter.sent_at,
        sender=read_header(message, "From"),
        tag=tag or None,
        publication=listed[1] if listed else variables.get("subdomain"),
        url=re.sub(r"[<>\s]", "", read_header(message, "List-Post")) or None,
        post_id=threaded[1] if threaded else variables.get("post_id"),
        recipients=frozenset(a for a in readers if not a.endswith("@substack.com")),
    )


def _read_variables(message: Message) -> dict[str, str]:
    with contextlib.suppress(ValueError, AttributeError):
        given = json.loads(read_header(message, "X-Mailgun-Variables"))
        return {name: str(value) for name, value in given.items() if value}
    return {}
