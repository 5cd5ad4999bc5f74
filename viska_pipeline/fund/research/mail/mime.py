"""Headers and text as they were really sent, which is often not as the standards ask."""

import contextlib
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from email.errors import HeaderParseError
from email.header import decode_header
from email.message import Message
from email.utils import parsedate_to_datetime

from viska_pipeline.core.faults import Refused

MAX_PAGE_CHARACTERS = 5_000_000
"""Mail: characters of its text. Its PDFs are still taken."""
MAX_PAGE_ELEMENTS = 20_000
"""Mail: HTML elements of its text. Its PDFs are still taken."""
ADDRESS = re.compile(r"[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63})+")
RECIPIENT_HEADERS = ("To", "Cc", "Delivered-To", "X-Delivered-To", "X-Original-To", "Resent-To")


def tidy(content: bytes) -> bytes:
    content = re.sub(rb"\r\n?", b"\n", content.removeprefix(b"\xef\xbb\xbf").lstrip())
    if b"\n\n" not in content:
        # Every line was padded, so that nothing marks the end of the headers.
        content = b"\n".join(line.rstrip() for line in content.split(b"\n"))
    # Blanks after a soft line break are padding added in transit, and would defeat its decoding.
    return re.sub(rb"=[ \t]+\n", b"=\n", content)


def read_headers(message: Message, name: str) -> Iterator[str]:
    """As they were sent: the library's typed headers raise on malformed ones."""
    for key, value in message.raw_items():
        if key.lower() == name.lower():
            sent = str(value).encode(errors="surrogateescape")
            yield " ".join(sent.decode(errors="replace").split())


def read_header(message: Message, name: str) -> str:
    return next(read_headers(message, name), "")


def read_words(header: str) -> str:
    """A subject or a name, with its encoded words decoded, on one line."""
    header = header[:2000]
    with contextlib.suppress(HeaderParseError, UnicodeError):
        header = "".join(
            piece if isinstance(piece, str) else decode(piece, charset or "raw-unicode-escape")
            for piece, charset in decode_header(header)
        )
    return " ".join("".join(c if c.isprintable() else " " for c in header).split())


def find_addresses(message: Message, *names: str) -> set[str]:
    """Each hop of a forwarding chain adds a Delivered-To of its own."""
    text = " ".join(value for name in names for value in read_headers(message, name))
    return set(ADDRESS.findall(text.lower()))


def parse_date(text: str) -> datetime | None:
    with contextlib.suppress(ValueError, OverflowError):
        moment = parsedate_to_datetime(text)
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    return None


def decode(content: bytes, charset: str | None) -> str:
    """One damaged byte costs one character. A guess at another charset would cost them all."""
    try:
        return content.decode(charset if charset and charset != "us-ascii" else "utf-8", "replace")
    except (LookupError, ValueError):
        return content.decode(errors="replace")


def limit(page: str) -> str:
    if len(page) > MAX_PAGE_CHARACTERS:
        raise Refused(f"its text is longer than {MAX_PAGE_CHARACTERS:,} characters")
    if page.count("<") - page.count("</") > MAX_PAGE_ELEMENTS:
        raise Refused(f"its HTML has more than {MAX_PAGE_ELEMENTS:,} elements")
    return page
