"""A message taken apart: its sender, its own text, its PDFs and the messages attached to it."""

import base64
import contextlib
import email
import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from email.message import Message
from email.utils import getaddresses
from typing import Any, cast

from viska_pipeline.core.faults import Refused
from viska_pipeline.fund.research.mail import mime
from viska_pipeline.fund.research.mail.authentication import has_failed
from viska_pipeline.fund.research.mail.sender import Sender

MAX_PARTS = 2000
"""Mail: parts."""
MAX_PART_DEPTH = 40
"""Mail: depth of parts."""

_TEXTS = ("text/html", "text/plain")
_TRIMMINGS = re.compile(r"image/|text/(x-)?(calendar|vcard|amp)|application/(ics|.*signature)")


@dataclass(frozen=True)
class Letter:
    sender: Sender
    """Its address is empty when the From header gives none, or gives several."""
    has_failed: bool
    """A server on its way says that it failed authentication."""
    subject: str
    message_id: str
    sent_at: datetime | None
    recipients: frozenset[str]
    headers: Message = field(repr=False)
    html: str
    plain: str
    pdfs: dict[bytes, str] = field(repr=False)
    """Each distinct content, with its name."""
    messages: list[bytes] = field(repr=False)
    others: list[str]
    """The names of attachments that are not read."""


def read_letter(content: bytes) -> Letter:
    # Tidying line ends would change a PDF that was sent without an encoding.
    message = _parse(content if b"\n%PDF-" in content else mime.tidy(content))
    texts: dict[str, list[str]] = {kind: [] for kind in _TEXTS}
    pdfs: dict[bytes, str] = {}
    messages, others = [], []
    for part in _list_leaves(message):
        kind, name, data = part.get_content_type(), _read_name(part), _read_bytes(part)
        if kind == "message/rfc822" or name.lower().endswith(".eml"):
            messages.append(data)
        elif _is_pdf(kind, name, data):
            pdfs.setdefault(data, name or "attachment.pdf")
        elif kind in _TEXTS and not name:
            texts[kind].append(mime.decode(data, part.get_content_charset()))
        elif not _TRIMMINGS.match(kind):
            others.append(name or mime.read_words(kind))
    sender = _read_sender(list(mime.read_headers(message, "From")))
    results = mime.read_headers(message, "Authentication-Results")
    return Letter(
        sender=sender,
        has_failed=has_failed(results, mime.read_headers(message, "Received-SPF"), sender.host),
        subject=mime.read_words(mime.read_header(message, "Subject")),
        message_id=re.sub(r"[<>\s\0]", "", mime.read_header(message, "Message-ID"))[:500],
        sent_at=mime.parse_date(mime.read_header(message, "Date")),
        recipients=frozenset(mime.find_addresses(message, *mime.RECIPIENT_HEADERS)),
        headers=message,
        # Apple Mail ends its HTML at each attachment, and starts it again after.
        html=re.sub("(?i)</(body|html)>", "", "".join(texts["text/html"])).strip(),
        plain="\n\n".join(texts["text/plain"]),
        pdfs=pdfs,
        messages=list(dict.fromkeys(messages)),
        others=others,
    )


def _parse(content: bytes) -> Message:
    """The parser's time grows with depth times length, so the limits are kept as it goes."""
    count = itertools.count(1)

    class Part(Message):
        depth = 0

        def attach(self, payload: Any) -> None:
            payload.depth = self.depth + 1
            if payload.depth > MAX_PART_DEPTH:
                raise Refused(f"its parts are nested more than {MAX_PART_DEPTH} deep")
            if next(count) > MAX_PARTS:
                raise Refused(f"it has more than {MAX_PARTS:,} parts")
            super().attach(payload)

    return email.message_from_bytes(content, Part)


def _list_leaves(part: Message) -> Iterator[Message]:
    if part.get_content_maintype() == "multipart":
        if not part.is_multipart():
            raise Refused("it is damaged: its parts cannot be told apart")
        for each in cast(list[Message], part.get_payload()):
            yield from _list_leaves(each)
    else:
        yield part


def _read_name(part: Message) -> str:
    """Without any folder, since a folder's name would name the broker."""
    return re.split(r"[/\\]", mime.read_words(part.get_filename() or ""))[-1][-200:]


def _read_bytes(part: Message) -> bytes:
    encoding = mime.read_header(part, "Content-Transfer-Encoding").lower()
    if not part.is_multipart():
        # The library does not decode a part whose header has a blank at its end.
        del part["Content-Transfer-Encoding"]
        part["Content-Transfer-Encoding"] = encoding
        return cast(bytes, part.get_payload(decode=True) or b"")
    if part.get_content_type() != "message/rfc822":
        return b""
    inner = cast(Message, part.get_payload(0))
    data = inner.as_bytes(policy=inner.policy.clone(max_line_length=None))
    # The standard forbids encoding an attached message, and some programs do it.
    with contextlib.suppress(ValueError):
        return base64.b64decode(data) if encoding == "base64" and not inner.keys() else data
    return data


def _is_pdf(kind: str, name: str, data: bytes) -> bool:
    """By its bytes or its name. One that is only named so is then refused aloud."""
    if data.lstrip().startswith(b"%PDF-"):
        return True
    # A Mac sends a file's resource fork under the file's own name.
    is_named = name.lower().endswith(".pdf") or (kind == "application/pdf" and "." not in name)
    return is_named and kind != "application/applefile"


def _read_sender(headers: list[str]) -> Sender:
    # An unquoted comma or bracket in the name is common, and defeats the library's parser.
    if len(headers) == 1 and (found := re.fullmatch(r"([^<>]*)<([^<>]+)>", headers[0][:2000])):
        pairs = [(found[1].strip('" '), found[2].strip())]
    else:
        pairs = getaddresses([header[:500] for header in headers[:2]])
    if len(pairs) != 1 or not mime.ADDRESS.fullmatch(pairs[0][1].replace("'", "")):
        return Sender("")
    return Sender(pairs[0][1].lower(), mime.read_words(pairs[0][0])[:100])
