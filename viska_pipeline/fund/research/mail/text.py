"""A message's own words as Markdown, and as a parcel. No link or picture in it is ever fetched."""

import html
import re
from dataclasses import asdict, dataclass
from datetime import datetime

from viska_pipeline.core.faults import Refused
from viska_pipeline.core.parsing.documents import escape_markup
from viska_pipeline.fund.research.houses import UNKNOWN, Brokers
from viska_pipeline.fund.research.mail import mime
from viska_pipeline.fund.research.mail.letter import Letter
from viska_pipeline.fund.research.mail.sender import Sender
from viska_pipeline.fund.research.parcel import Parcel, compose, describe, identify, slugify
from viska_pipeline.fund.research.publisher import find_publisher
from viska_pipeline.fund.research.sources import MAIL_CONTRACT
from viska_pipeline.fund.research.substack.markdown import scrub, write_body
from viska_pipeline.fund.research.substack.page import parse_html

_PREFIXES = re.compile(r"^(?:(?:fwd?|re|wg|tr|\[ext(?:ernal)?\]) ?:? +|(?:fwd?|re):)+", re.I)
_FORWARD = re.compile(r"\b(?:fwd?|wg|tr) ?:", re.I)
_FORWARD_MARK = re.compile(r"forwarded message", re.I)
_QUOTED_HEADER = re.compile(r"[* ]*(From|Von|De|Sent|Date|To|Cc|Reply-To|Subject)[* ]*:[* ]*(.*)")
# A plain line that ends early was ended by its writer, and not by wrapping.
_LINE_END = re.compile(r"^(.{0,50})\n|\n(?=[-*•] |\d+\. |[A-Z][a-z]+: )", re.MULTILINE)
_URL = re.compile(r"https?://\S+")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+")
_CALL = re.compile(
    r"\b(?:Buy|Sell|Hold|BUY|SELL|HOLD|(?:Over|Under|Out)(?:weight|perform)|PT|TP)\b"
    r"|(?i:\b(?:up|down)grad|price target|target price)"
)
# What a cover note, a portal's notice and a legal footer say.
_HOUSEKEEPING = re.compile(
    r"attach|enclos|\bclick|\blog ?(?:in|on)\b|\bsign in\b|portal|\blink\b|download|unsubscribe"
    r"|(?:read|view|access|see) (?:the|our|this) (?:full|latest|report|note|research)"
    r"|(?:now|is) available|been published"
    r"|(?:this|the) (?:e-?mail|message|communication)|confidential|intended (?:recipient|solely)"
    r"|rights reserved|preferences|regulated by|let (?:me|us) know|any questions|\bregards\b",
    re.I,
)


@dataclass(frozen=True)
class Text:
    author: Sender
    """Of a forward, whoever first sent it."""
    title: str
    markdown: str
    """Of a forward, without what the forwarder wrote above it."""
    has_links: bool
    says_something: bool
    """It is more than a pointer to an attachment or a portal."""


def _says_something(markdown: str, labels: set[str]) -> bool:
    """`labels` are the words of its links."""
    lines = (line for line in markdown.split("\n") if _letters(line) not in labels)
    sentences = [each for line in lines for each in _SENTENCE_END.split(line.strip())]
    own = [each for each in sentences if _CALL.search(each) or not _HOUSEKEEPING.search(each)]
    return sum(map(len, own)) > 400 or any(
        (each.endswith((".", "!")) and each.count(" ") > 3) or _CALL.search(each) for each in own
    )


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text))


def _write_html(text: str) -> str:
    text = "\n".join(re.sub("^(> |>+$|>>+ )", "", line).strip() for line in text.splitlines())
    paragraphs = (html.escape(each.strip()) for each in re.split(r"\n\n+", text))
    broken = (_LINE_END.sub(r"\1<br>", each).replace("\n", " ") for each in paragraphs)
    return "".join(f"<p>{each}</p>" for each in broken if each)


def read_text(letter: Letter) -> Text:
    soup = parse_html(mime.limit(letter.html or _write_html(letter.plain)))
    has_links = bool(soup.find("a", href=_URL) or _URL.search(soup.get_text(" ")))
    labels = {_letters(link.get_text()) for link in soup("a", href=_URL)}
    for tag in soup(True):
        # A link's target names its reader, and a class means something only in Substack's mail.
        tag.attrs = {"style": tag["style"]} if tag.has_attr("style") else {}
        if tag.name == "blockquote":
            tag.name = "div"
    for words in soup(string=_URL):
        words.replace_with(_URL.sub("(link)", str(words)))
    readers = letter.recipients - {letter.sender.address}
    try:
        markdown, _ = write_body(soup, readers)
    except RecursionError:
        raise Refused("its HTML is nested too deeply") from None
    author = letter.sender
    if _FORWARD.search(letter.subject) or _FORWARD_MARK.search(markdown):
        author, markdown = _unwrap(letter, markdown)
    title = scrub(_PREFIXES.sub("", letter.subject), readers).strip()[:300]
    return Text(author, title, markdown, has_links, _says_something(markdown, labels))


def _unwrap(letter: Letter, markdown: str) -> tuple[Sender, str]:
    """The first quoted sender from outside the forwarder's own firm, and what follows it."""
    lines = markdown.split("\n")
    for at, line in enumerate(lines):
        header = _QUOTED_HEADER.match(line[:500].replace("\\", ""))
        address = header and header[1] in ("From", "Von", "De") and mime.ADDRESS.search(header[2])
        if header and address and not letter.sender.works_with(address[0].lower()):
            name = header[2][: address.start()].removesuffix("mailto:").strip('*"<[ ')
            rest = lines[at:]
            while rest and (not rest[0].strip() or _QUOTED_HEADER.match(rest[0])):
                del rest[0]
            return Sender(address[0].lower(), name[:100]), "\n".join(rest)
    return letter.sender, markdown


def mint_text(
    letter: Letter, text: Text, author: Sender, stored_at: datetime, brokers: Brokers
) -> Parcel:
    """`stored_at`, the file's or the server's time, is used only if the message names none."""
    title = text.title or describe(text.markdown) or f"Mail from {author.address}"
    body = f"# {escape_markup(title)}\n\n{text.markdown}"
    received_at = letter.sent_at or stored_at
    is_direct = author.address == letter.sender.address
    # Each copy and each forward has a Message-ID of its own, but they share their words.
    words = _letters(body)
    parcel_id = identify(f"mail:{author.address} {received_at.date()} {words}".encode())
    house = author.find_house(text.markdown, brokers)
    if not house.name:
        house = find_publisher([text.markdown], brokers)
    name = house.name or author.name or author.address
    return compose(
        parcel_id=parcel_id,
        title=title,
        description=describe(text.markdown) or title,
        resource=f"urn:{parcel_id}",
        source=slugify(name) or UNKNOWN,
        source_kind="broker",
        origin=letter.message_id or author.address,
        received_at=received_at,
        contract=MAIL_CONTRACT,
        body=body,
        published=received_at.date(),
        author=name,
        meta={
            "broker": name,
            "publisher_marks": list(house.marks) or None,
            "sender": asdict(author),
            "delivery": "mailed" if is_direct else "forwarded",
        },
    )
