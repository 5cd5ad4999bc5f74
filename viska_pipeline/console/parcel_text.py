"""A parcel's Markdown as HTML. Its own HTML stays text, and it loads nothing from outside."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any

from markupsafe import Markup, escape

from viska_pipeline.console.wording import web

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

PART_CHARACTERS = 40_000
# Noncharacters, which no text may hold, carry the quote's ends through the parser.
_OPEN, _CLOSE = "\ufdd0", "\ufdd1"
_ENDS = re.compile(f"([{_OPEN}{_CLOSE}])")
_PAGE_MARK = re.compile(r"^<!-- page ([1-9][0-9]{0,5}) -->$", re.MULTILINE)
# A mark before or after these would stop them from being Markdown.
_SYNTAX = "*_#>-+| \n"


@dataclass(frozen=True)
class Part:
    pages: list[tuple[int | None, Markup]]
    """Text that stands on no page, such as a post's, has no number."""
    number: int
    count: int

    @property
    def html(self) -> Markup:
        mark = Markup('<small class="page" id="page-{0}">Page {0}</small>')
        return Markup().join(mark.format(n) + html if n else html for n, html in self.pages)


def _text(_: object, tokens: Sequence["Token"], at: int, __: object, state: dict[str, Any]) -> str:
    """Each run of text is marked by itself, so a quote may cross any element."""
    pieces = []
    for piece in filter(None, _ENDS.split(tokens[at].content)):
        if piece in (_OPEN, _CLOSE):
            state["inside"] = piece == _OPEN
        elif state.get("inside"):
            pieces.append(Markup("<mark{}>{}</mark>").format(state.pop("anchor", ""), piece))
        else:
            pieces.append(escape(piece))
    return "".join(pieces)


def _image(_: object, tokens: Sequence["Token"], at: int, __: object, state: dict[str, Any]) -> str:
    source, words = str(tokens[at].attrGet("src")), tokens[at].content or "Figure"
    if re.fullmatch(r"figures/\w[\w.-]*", source):
        return str(
            Markup('<img src="{}/{}" alt="{}" loading="lazy">').format(state["home"], source, words)
        )
    return str(escape(f"[{words}]"))


def _link(_: object, tokens: Sequence["Token"], at: int, *__: object) -> str:
    url = web(str(tokens[at].attrGet("href")))
    return (
        str(Markup('<a href="{}" target="_blank" rel="noreferrer">').format(url)) if url else "<a>"
    )


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    parser = MarkdownIt("js-default", {"html": False})
    parser.add_render_rule("text", _text)
    parser.add_render_rule("image", _image)
    parser.add_render_rule("link_open", _link)
    # Their own rules would write a style attribute, which the pages' policy forbids.
    parser.add_render_rule("th_open", lambda *_: "<th>")
    parser.add_render_rule("td_open", lambda *_: "<td>")
    return parser


def _cut(body: str) -> list[int]:
    """Where each part starts: with a page or after a blank line, if there is one near."""
    starts = [0]
    while len(body) - starts[-1] > 1.5 * PART_CHARACTERS:
        least = starts[-1] + PART_CHARACTERS
        if page := _PAGE_MARK.search(body, least, least + PART_CHARACTERS // 2):
            starts.append(page.start())
        else:
            gap = body.find("\n\n", least, least + PART_CHARACTERS // 4)
            starts.append(least if gap < 0 else gap + 2)
    return starts


def render_part(
    body: str, number: int, quote: tuple[int, int] | None, home: str, page: int | None = None
) -> Part:
    """The part that holds the quote's span, else the page, else the part with this number."""
    starts, marks = _cut(body), list(_PAGE_MARK.finditer(body))
    asked = next((mark.start() for mark in marks if page and int(mark[1]) >= page), None)
    at = quote[0] if quote else asked
    number = min(number, len(starts)) if at is None else bisect_right(starts, at)
    start, end = starts[number - 1], [*starts, len(body)][number]
    # A quote that runs on into the next part is shown whole.
    end = max(end, min(quote[1], end + PART_CHARACTERS)) if quote else end
    body = _ENDS.sub("\ufffd", body)
    state = {"home": home, "anchor": Markup(' id="quote"')}
    pages: list[tuple[int | None, Markup]] = []
    numbers = [None, *(int(mark[1]) for mark in marks)]
    firsts, lasts = [0, *(mark.end() for mark in marks)], [mark.start() for mark in marks]
    for each, first, last in zip(numbers, firsts, [*lasts, len(body)], strict=True):
        first, last = max(first, start), min(last, end)
        if body[first:last].strip():
            html = _parser().render(_enclose(body, first, last, quote), state)
            pages.append((each, Markup(_ENDS.sub("", html))))
            state["inside"] = ""
    return Part(pages, number, len(starts))


def _enclose(body: str, start: int, end: int, quote: tuple[int, int] | None) -> str:
    """A stretch of the body, with whatever it holds of the quote between the two ends."""
    first, last = (max(quote[0], start), min(quote[1], end)) if quote else (0, 0)
    words = body[first:last]
    if not words.strip(_SYNTAX):
        return body[start:end]
    first, last = last - len(words.lstrip(_SYNTAX)), first + len(words.rstrip(_SYNTAX))
    return f"{body[start:first]}{_OPEN}{body[first:last]}{_CLOSE}{body[last:end]}"
