"""Whether a page's Markdown holds every word that a plain extraction finds on the page."""

import re
import string
from collections import Counter
from dataclasses import replace
from typing import NamedTuple

from viska_pipeline.core.documents import Page, escape_markup

_WORD = re.compile(r"[^\W_]+")
# Viska's own words in a link. A chart's labels, between the two, are the page's.
_LINK_ENDS = re.compile(r"!\[(?:Chart:|Figure on page \d+)|\]\(figures/[^)\s]+\)")
_LINK = re.compile(r"^!\[(?:Chart:|Figure on page \d+)[^\n]*\]\((figures/[^)\s]+)\)$", re.MULTILINE)
_PUNCTUATION = (string.punctuation + string.whitespace).encode()


class Conserved(NamedTuple):
    page: Page
    plainly: bool
    """Its Markdown had lost words, and is now the plain extraction."""
    letters: int
    """The least that its Markdown must `weigh`."""


def conserve(page: Page) -> Conserved:
    owed = count_owed(page)
    lost = bool(find_lost(owed, page.markdown))
    letters = sum([len(word.encode()) * count for word, count in owed.items()])
    return Conserved(_write_plainly(page) if lost else page, lost, letters)


def count_words(markdown: str) -> Counter[str]:
    return Counter(_WORD.findall(_LINK_ENDS.sub(" ", markdown)))


def count_owed(page: Page) -> Counter[str]:
    """The words that its Markdown must hold."""
    printed = Counter(_WORD.findall(page.text if page.plain is None else page.plain))
    return printed - count_words(page.left_out) if page.left_out else printed


def find_lost(owed: Counter[str], markdown: str) -> Counter[str]:
    """Two extractions may put a space in different places, which loses nothing."""
    kept = count_words(markdown)
    if not (lost := owed - kept):
        return lost
    letters = Counter("".join(lost.elements())) - Counter("".join((kept - owed).elements()))
    return lost if letters else Counter()


def weigh(markdown: str) -> int:
    """Its bytes without spaces, punctuation or Viska's own words: quick to count again later."""
    return len(_LINK_ENDS.sub("", markdown).encode().translate(None, _PUNCTUATION))


def _write_plainly(page: Page) -> Page:
    """The plain extraction as it stands, and then the page's figures."""
    text = page.text if page.plain is None else page.plain
    lines = (escape_markup(" ".join(line.split())) for line in text.splitlines())
    prose = "\n".join(re.sub(r"^[#>|`~=]", r"\\\g<0>", line) for line in lines if line)
    links = (f"![Figure on page {page.number}]({path})" for path in _LINK.findall(page.markdown))
    return replace(page, markdown="\n\n".join([prose, *links]))
