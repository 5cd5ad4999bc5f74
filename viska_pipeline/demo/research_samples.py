"""Invented broker notes and Substack posts, made by code. Equal arguments give equal bytes."""

import base64
import io
import json
import textwrap
import zlib
from collections.abc import Iterator, Sequence
from datetime import date, datetime
from email import message_from_bytes, policy
from email.message import EmailMessage
from email.utils import format_datetime
from html import escape
from typing import Any

READER = "desk@fund.example"
_TOKEN = "eyJ1c2VyX2lkIjo3fQ.c2lnbmF0dXJl"
_LEFT, _TOP, _BOTTOM = 72, 740, 80


def make_pdf(
    broker: str,
    title: str,
    day: date,
    paragraphs: Sequence[str],
    table: Sequence[Sequence[str]] = (),
    chart: Sequence[float] = (),
) -> bytes:
    """A note with a masthead. A paragraph that starts with `# ` is a heading."""
    masthead = draw_text(_LEFT, 760, f"{broker} | Equity Research", 9)
    pages = [masthead + draw_text(450, 760, f"{day.day} {day:%B %Y}", 9)]
    y = _TOP

    def make_room(height: int) -> None:
        nonlocal y
        if y - height < _BOTTOM:
            pages.append("")
            y = _TOP
        y -= height

    for line in textwrap.wrap(title, 48):
        make_room(24)
        pages[-1] += draw_text(_LEFT, y, line, 18, bold=True)
    for paragraph in paragraphs:
        heading = paragraph.startswith("# ")
        make_room(16 if heading else 10)
        for line in textwrap.wrap(paragraph.removeprefix("# "), 92, break_on_hyphens=False):
            make_room(14)
            pages[-1] += draw_text(_LEFT, y, line, 14 if heading else 10, bold=heading)
    make_room(16)
    for number, row in enumerate(table):
        make_room(16)
        for column, cell in enumerate(row):
            pages[-1] += draw_text(_LEFT + 110 * column, y, cell, 10, bold=number == 0)
    if chart:
        make_room(170)
        pages[-1] += "".join(_draw_chart(y, chart))
    return write_pdf(pages)


def draw_text(x: float, y: float, text: str, size: int = 10, bold: bool = False) -> str:
    return (
        f"BT /{'B' if bold else 'R'} {size} Tf {x} {y} Td <{text.encode('cp1252').hex()}> Tj ET\n"
    )


def _draw_chart(y: int, values: Sequence[float]) -> Iterator[str]:
    yield f"{_LEFT} {y} 300 140 re S\n"
    for step in range(4):
        yield draw_text(_LEFT + 6, y + 12 + 36 * step, f"{max(values) * step / 3:.0f}", 7)
    for at, value in enumerate(values):
        x = _LEFT + 40 + 245 * at / (len(values) - 1)
        yield f"{x:.1f} {y + 14 + 108 * value / max(values):.1f} {'l' if at else 'm'} "
    yield "S\n"


def write_pdf(pages: Sequence[str], trailer: str = "") -> bytes:
    """A letter-size PDF from each page's drawing operators."""
    font = "<</Type/Font/Subtype/Type1/Encoding/WinAnsiEncoding/BaseFont/Helvetica{}>>"
    fonts = f"<</Font<</R{font.format('')}/B{font.format('-Bold')}>>>>"
    kids = " ".join(f"{3 + 2 * at} 0 R" for at in range(len(pages)))
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Count {len(pages)}/Kids[{kids}]>>"]
    for drawing in pages:
        objects += [
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Resources{fonts}"
            f"/Contents {len(objects) + 2} 0 R>>",
            f"<</Length {len(drawing)}>>\nstream\n{drawing}\nendstream",
        ]
    text, offsets = "%PDF-1.4\n", ""
    for number, body in enumerate(objects, start=1):
        offsets += f"{len(text):010} 00000 n \n"
        text += f"{number} 0 obj\n{body}\nendobj\n"
    size = len(objects) + 1
    return (
        f"{text}xref\n0 {size}\n0000000000 65535 f \n{offsets}"
        f"trailer\n<</Size {size}/Root 1 0 R{trailer}>>\nstartxref\n{len(text)}\n%%EOF\n"
    ).encode()


def make_scan(pdf: bytes, file_format: str = "PDF", degrees: float = 0) -> bytes:
    """The same pages as pictures, with no text layer: a PDF or a TIFF."""
    import pypdfium2

    first, *rest = (
        page.render(scale=2.5).to_pil().convert("L").rotate(degrees, expand=True, fillcolor=255)
        for page in pypdfium2.PdfDocument(pdf)
    )
    scan = io.BytesIO()
    undated = {"creationDate": None, "modDate": None}
    first.save(scan, file_format, save_all=True, append_images=rest, dpi=(180, 180), **undated)
    return scan.getvalue()


def make_redirect(target: str) -> str:
    payload = base64.urlsafe_b64encode(json.dumps({"e": target}).encode()).decode().rstrip("=")
    return f"https://substack.com/redirect/2/{payload}.c2ln"


def make_post_html(
    publication: str, title: str, sent_at: datetime, body_html: str, paywalled: bool = False
) -> str:
    """A post inside the chrome that Substack's template puts around it."""
    site = f"https://{publication}.substack.com"
    online = make_redirect(f"{_address(publication, title)}?token={_TOKEN}&utm_medium=email")
    leave = make_redirect(f"{site}/action/disable_email?token={_TOKEN}")
    paywall = '<div class="paywall"><h2 class="paywall-title">Subscribe to read on</h2></div>'
    return f"""<html><body>
<img src="https://eotrx.substackcdn.com/open?token={_TOKEN}" width="1" height="1">
<div class="preview">Hidden preview</div><a href="{online}">Read online</a>
<div class="preamble"><div class="body markup"><p>Forwarded this email? Subscribe.</p></div></div>
<div class="post typography"><div class="post-header">
<h1 class="post-title"><a href="https://substack.com/app-link/post?token={_TOKEN}">
{escape(title)}</a></h1>
<table class="post-meta"><tr><td><time datetime="{sent_at.isoformat()}">{sent_at:%b %d}</time>
</td></tr></table></div></div>
<div class="post typography"><div class="body markup">{body_html}</div></div>
{paywall if paywalled else ""}
<div class="footer"><p>© {sent_at.year} {publication}. Sent to {READER}.
<a href="{leave}">Unsubscribe</a></p></div></body></html>"""


def make_post_mail(
    publication: str,
    title: str,
    sent_at: datetime,
    body_html: str,
    paywalled: bool = False,
    **headers: Any,
) -> bytes:
    """`headers` replace the usual ones, with `_` for `-`; None leaves one out."""
    usual = {
        "From": f"{publication.title()} <{publication}@substack.com>",
        "To": READER,
        "Subject": title,
        "Date": format_datetime(sent_at),
        "Message-ID": f"<{sent_at:%Y%m%d%H%M%S}.{publication}@mg.substack.com>",
        "List-Id": f"<{publication}.substack.com>",
        "List-Post": f"<{_address(publication, title)}>",
        "X-Mailgun-Tag": "post",
    }
    mail = EmailMessage()
    for name, value in (usual | {k.replace("_", "-"): v for k, v in headers.items()}).items():
        if value is not None:
            mail[name] = value
    html = make_post_html(publication, title, sent_at, body_html, paywalled)
    mail.set_content(html, subtype="html")
    return mail.as_bytes()


def make_mail(
    sender: str,
    subject: str,
    sent_at: datetime,
    text: str = "Please see the attached.",
    attached: Sequence[tuple[str, str, bytes]] = (),
    **headers: str,
) -> bytes:
    """`text` is HTML if it starts with a tag. Each attachment is a name, a media type and bytes."""
    mail = EmailMessage()
    usual = {"From": sender, "To": READER, "Subject": subject, "Date": format_datetime(sent_at)}
    for name, value in (usual | {k.replace("_", "-"): v for k, v in headers.items()}).items():
        mail[name] = value
    mail.set_content(text, subtype="html" if text.startswith("<") else "plain")
    for name, kind, content in attached:
        if kind == "message/rfc822":
            mail.add_attachment(message_from_bytes(content, policy=policy.default), filename=name)
        else:
            main, _, sub = kind.partition("/")
            mail.add_attachment(content, maintype=main, subtype=sub, filename=name)
    if attached:
        mail.set_boundary(f"part-{zlib.crc32(repr(attached).encode()):x}")
    return mail.as_bytes()


def _address(publication: str, title: str) -> str:
    slug = "-".join("".join(filter(str.isalnum, word)) for word in title.lower().split())
    return f"https://{publication}.substack.com/p/{slug}"
