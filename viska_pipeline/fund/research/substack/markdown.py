"""A post's body as Markdown: the author's structure kept, the platform's chrome gone."""

import itertools
import re
import unicodedata
from collections.abc import Collection
from typing import Any

from bs4 import Tag
from markdownify import ATX, MarkdownConverter

from viska_pipeline.core.parsing.documents import escape_markup
from viska_pipeline.fund.research.substack import links
from viska_pipeline.fund.research.substack.page import read_text

_CHROME = [
    *("preview", "header", "preamble", "postscript", "post-header", "post-meta", "post-cta"),
    *("email-ufi-2-top", "email-ufi-2-bottom", "footer", "paywall", "subscription-benefits"),
    *("subscribe-widget", "subscription-widget-wrap", "button-wrapper", "captioned-button-wrap"),
    *("tweet-ufi", "tweet-header-avatar", "quote-tweet-header-avatar", "gmail_attr"),
]
_NOT_PROSE = ["form", "button", "iframe", "object", "embed", "svg", "video", "audio", "template"]
_HIDDEN = re.compile(r"display:\s*none")
_INVISIBLE = re.compile("[\x00-\x08\x0b-\x1f\x7f\xad\u034f\u200b\ufeff]")
_BARE_URL = re.compile(r"https?://[^\s<>\"]*[^\s<>\".,;:!?)\]]")
_EMPHASIS = re.compile(r"[*`]|(?<![^\W_])_|_(?![^\W_])")
_MAX_ICON_PIXELS = 64


def scrub(text: str, recipients: Collection[str]) -> str:
    """Text with its spelled-out links cleaned, and without the reader's address."""
    text = _INVISIBLE.sub("", text).replace("\xa0", " ")
    text = _BARE_URL.sub(lambda url: links.clean(url[0], recipients) or "", text)
    for address in sorted(recipients, key=len, reverse=True) if "@" in text else ():
        text = re.sub(re.escape(address), "(the reader)", text, flags=re.I)
    return text


def write_body(body: Tag, recipients: Collection[str]) -> tuple[str, list[dict[str, Any]]]:
    """The Markdown, and an entry for each image in it."""
    for tag in (*body(class_=_CHROME), *body(_NOT_PROSE), *body(style=_HIDDEN)):
        tag.extract()
    for link in filter(_is_button, body("a", href=True)):
        link.extract()
    for text in body(string=True):
        if (scrubbed := scrub(text, recipients)) != text:
            text.replace_with(scrubbed)
    for tweet in body(class_=["tweet", "quote-tweet"]):
        tweet.name = "blockquote"
        for link in tweet("a"):
            link.unwrap()
        for rule in tweet("hr"):
            rule.extract()
    for table in filter(_is_layout, body("table")):
        for part in (table, *table(["thead", "tbody", "tr", "td"])):
            if part is table or part.find_parent("table") is None:
                part.name = "div"
    writer = _Writer(recipients)
    written = re.sub(r"\n *\n(?: *\n)*", "\n\n", writer.convert_soup(body))
    return written.strip(), list(writer.media.values())


def _is_button(link: Tag) -> bool:
    """A call to subscribe or share that stands alone, known by its target when classes are gone."""
    target = links.resolve(str(link["href"]))
    if not target or not (target.path == "/subscribe" or "action=share" in target.query):
        return False
    around = itertools.chain(link.previous_siblings, link.next_siblings)
    return not any(sibling.get_text().strip() for sibling in itertools.islice(around, 100))


def _is_layout(table: Tag) -> bool:
    if table.get("role") == "presentation" or table.table:
        return True
    rows = ([cell for cell in row(["td", "th"]) if read_text(cell)] for row in table("tr"))
    return not table.th and max(map(len, rows), default=0) < 2


def _read_size(image: Tag, name: str) -> float:
    stated = re.fullmatch(r"(\d+(?:\.\d+)?)(?:px)?", str(image.get(name, "")).strip())
    styled = re.search(rf"(?<![\w-]){name}:\s*(\d+)px", str(image.get("style", "")))
    return float(found[1]) if (found := stated or styled) else float("inf")


def _read_number(tag: Tag | None) -> str:
    return re.sub(r"\W", "", unicodedata.normalize("NFKC", read_text(tag)))


class _Writer(MarkdownConverter):
    def __init__(self, recipients: Collection[str]) -> None:
        super().__init__(
            heading_style=ATX, bullets="-", table_infer_header=True, wrap=True, wrap_width=None
        )
        self._recipients = recipients
        self.media: dict[str, dict[str, Any]] = {}

    def escape(self, text: str, parent_tags: set[str]) -> str:
        text = _EMPHASIS.sub(r"\\\g<0>", escape_markup(text))
        return text.replace("|", r"\|") if parent_tags & {"td", "th"} else text

    def convert_strong(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        """The library's own loses the spaces and line breaks that authors embolden by accident."""
        if not text.strip() or "_noformat" in parent_tags:
            return text
        mark = "**" if el.name in ("strong", "b") else "*"
        before, words, after = text.partition(text.strip())
        return f"{before}{mark}{words}{mark}{after}"

    convert_b = convert_em = convert_i = convert_strong

    def convert_a(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        if "footnote-anchor" in el.get_attribute_list("class"):
            return f"[^{_read_number(el)}]"
        url = links.clean(str(el.get("href", "")), self._recipients)
        if not url or el.img or not text.strip() or "_noformat" in parent_tags:
            return text
        before, label, after = text.partition(text.strip())
        label = re.sub(r"[][]", r"\\\g<0>", " ".join(label.split()))
        return f"{before}[{label}]({url}){after}"

    def convert_img(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        found = links.clean_image(str(el.get("src", "")), self._recipients)
        small = _read_size(el, "width") <= _MAX_ICON_PIXELS or _read_size(el, "height") <= 2
        if not found or small or "/twitter_name/" in found[0] or found[1] in self.media:
            return ""
        url, original = found
        holder = el.find_parent("figure") or el.find_parent(class_=re.compile("^captioned-image"))
        caption = holder and (holder.figcaption or holder.find(class_="image-caption"))
        alt = " ".join(
            re.sub(r"[][\\]", "", scrub(str(el.get("alt", "")), self._recipients)).split()
        )
        entry = {"url": url, "original": original, "alt": alt, "caption": read_text(caption)}
        self.media[original] = {name: value for name, value in entry.items() if value}
        image = f"![{escape_markup(alt)}]({url})"
        return image if "_inline" in parent_tags else f"\n\n{image}\n\n"

    def convert_span(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        classes = set(el.get_attribute_list("class"))
        if classes & {"footnote-anchor-email", "footnote-anchor"}:
            return f"[^{_read_number(el)}]"
        if classes & {"tweet-author-name", "quote-tweet-name"}:
            return f"**{text.strip()}** "
        return text

    def convert_div(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        classes = el.get_attribute_list("class")
        if "footnote" in classes and (content := el.find(class_="footnote-content")):
            note = text.strip().removeprefix(read_text(number := el.find(class_="footnote-number")))
            lines = (note.strip() or read_text(content)).replace("\n\n", "\n\n    ")
            return f"\n\n[^{_read_number(number)}]: {lines}\n\n"
        if "_inline" in parent_tags:
            return f" {text.strip()} "
        return f"\n\n{text.strip()}\n\n" if text.strip() else ""
