"""Whether a page's Markdown holds every word that a plain extraction finds on the page."""

import re
import string
from collections import Counter
from dataclasses import replace
from typing import NamedTuple

from viska_pipeline.core.parsing.documents import Page, escape_markup

_WORD = re.compile(r"[^\W_]+")
# Of a link, only a chart's labels are the page's own words.
_LINK = re.compile(r"!\[(?:Chart:|Figure on page \d+)([^][\n]*)\]\((figures/[^)\s]+)\)")
_PUNCTUATION = (string.punctuation + string.whitespace).encode()


class Conserved(NamedTuple):
    page: Page
    plainly: bool
    """Its Markdown had lost words, and is now the plain extraction."""
    letters: int
    """The least that its Markdown must `weigh`."""


def conserve(page: Page) -> Conserved:
    printed = _WORD.findall(_read_plainly(page))
    lost = _is_short(Counter(printed), count_words(f"{page.markdown} {page.left_out}"))
    letters = weigh("".join(printed)) - weigh("".join(_WORD.findall(page.left_out)))
    return Conserved(_write_plainly(page) if lost else page, lost, max(letters, 0))


def count_words(markdown: str) -> Counter[str]:
    return Counter(_WORD.findall(_LINK.sub(r" \1 ", markdown)))


def count_owed(page: Page) -> Counter[str]:
    """The words that its Markdown must hold."""
    return count_words(_read_plainly(page)) - count_words(page.left_out)


def _read_plainly(page: Page) -> str:
    return page.text if page.plain is None else page.plain


def _is_short(printed: Counter[str], kept: Counter[str]) -> bool:
    """Two extractions may put a space in different places, which loses nothing."""
    if not (lost := printed - kept):
        return False
    return bool(Counter("".join(lost.elements())) - Counter("".join((kept - printed).elements())))


def weigh(markdown: str) -> int:
    """Its bytes without spaces, punctuation or Viska's own words: quick to count again later."""
    return len(_LINK.sub(r"\1", markdown).encode().translate(None, _PUNCTUATION))


def _write_plainly(page: Page) -> Page:
    """The plain extraction as it stands, and then the page's figures."""
    lines = (escape_markup(" ".join(line.split())) for line in _read_plainly(page).splitlines())
    prose = "\n".join(re.sub(r"^[#>|`~=]", r"\\\g<0>", line) for line in lines if line)
    links = (f"![Figure on page {page.number}]({path})" for _, path in _LINK.findall(page.markdown))
    return replace(page, markdown="\n\n".join([prose, *links]))
