"""A Markdown body as plain sentences, with every offset still true of the original."""

import re
import unicodedata
from bisect import bisect_right
from functools import cache, cached_property
from itertools import takewhile

QUOTE_CHARS = 320

_TYPOGRAPHY = dict(zip("’‘“”–—‑‐−", "''\"\"-----", strict=True))
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")
_ADDRESS = re.compile(r"\]\([^)\s]{0,2000}\)|://\S+|@[\w.-]+")
# One set of characters comes first, which lets the regex engine skip ahead.
_BOUNDARY = re.compile(
    r"""[.!?\n](?:(?<!\n)["')*_]*\s+(?=[A-Z0-9$"(*_\[\\]|[a-z][A-Z])"""
    r"|(?<=\n)(?:\s*\n|(?=[ \t]*(?:[-*+•>] |[#|]|\d+[.)] ))))"
)
# Disclosures list every company that a broker covers, with ratings that are not news.
_FINE_PRINT = re.compile(
    r"#(?<![^\n]#)#* [ *_]{0,9}(?i:(?:(?:important|required|general|legal) )?"
    r"(?:disclosures?|disclaimers?)"
    r"(?: appendix| section)?|analyst certification|ratings? (?:history|definitions|distribution)"
    r"|companies mentioned|(?:industry|analyst) coverage(?::.*)?|coverage (?:universe|list))"
    r"[ *_:\r]{0,9}\n(?:[^#\n].*|\n)*"
)
# The appendix of a paged note: from such a line to the end of the last page that is still legal.
_APPENDIX = re.compile(
    r"\n[#* ]*(?:Appendix[ \w]{0,3}\W+)?(?:(?:Important|Required|IMPORTANT|REQUIRED)"
    r" [A-Za-z ]{0,12}"
    r"(?i:disclosures)|(?i:disclosures? (?:section|appendix)|analysts?'? certification))[*: ]*\n"
)
_PAGE_MARK = "<!-- page "
_LEGAL = re.compile(
    r"disclos|disclaim|regulat|affiliat|solicit|jurisdiction|liabilit(?:y|ies) for|ratings\b"
    r"|coverage|this (?:report|document|material)"
)
_CHART = re.compile(r"!\[Chart:[^\]\n]*")
_HEADING = re.compile(r"#{1,6} [^\n]*\n")
_ABBREVIATION = re.compile(
    r"\b(?:vs|Rs|Rp|Bt|Mrs?|Ms|Dr|St|No|Fig|approx|est|prev|e\.g|i\.e|U\.S|U\.K|J\.P|Jan|Feb|Aug|Sept?|Oct"
    r"|Nov|Dec)$"
)
_LEGAL_ABBREVIATION = re.compile(r"(?:Inc|Corp|Co|Ltd|N\.V|S\.A)\.\s+\($")


@cache
def _simplify(char: str) -> str:
    if unicodedata.category(char) in ("No", "So"):  # A footnote's ¹, or a ™, ends the word.
        return " "
    base = unicodedata.normalize("NFKD", char)[0]
    return _TYPOGRAPHY.get(char) or (base if base.isascii() and base != "." else char)


def flatten(text: str) -> str:
    """Blank out markup and addresses, and drop accents, one character for one."""
    text = _NOT_ASCII.sub(lambda found: _simplify(found[0]), text)
    text = _ADDRESS.sub(_blank, text)
    for mark in "*_\\[]`\r\t":
        text = text.replace(mark, " ")
    return text


def _blank(found: re.Match[str]) -> str:
    return " " * len(found[0])


def _blank_fine_print(body: str) -> str:
    """Leave out chart labels and disclosures, which name companies but say nothing of them."""
    second = body.find(_PAGE_MARK, body.find(_PAGE_MARK) + 1)
    at = second if second > 0 else len(body)
    pieces = [body[:at]]
    while appendix := _APPENDIX.search(body, at):
        pages = body[appendix.start() :].split(_PAGE_MARK)
        legal = takewhile(lambda page: _LEGAL.search(page.lower()), pages[1:])
        length = len(_PAGE_MARK.join([pages[0], *legal]))
        pieces += [body[at : appendix.start()], " " * length]
        at = appendix.start() + length
    return _CHART.sub(_blank, _FINE_PRINT.sub(_blank, "".join([*pieces, body[at:]])))


def fold(flat: str) -> str:
    """The form in which phrases are compared: case, hyphens and line breaks do not count."""
    return flat.lower().replace("-", " ").replace("\n", " ")


def fold_phrase(phrase: str) -> str:
    return " ".join(fold(flatten(phrase)).split())


def stands_alone(text: str, start: int, end: int) -> bool:
    """Whether the span is whole words, and not a piece of longer ones."""
    return not (start and text[start - 1].isalnum()) and not text[end : end + 1].isalnum()


class Prose:
    """One body. `flat` and `folded` have its length, so a span means the same in all three."""

    def __init__(self, body: str) -> None:
        self.body = body
        self.flat = flatten(_blank_fine_print(body))
        self.folded = fold(self.flat)

    @cached_property
    def starts(self) -> list[int]:
        """Where each sentence, heading, list item and table row begins; then the body's end."""
        body = self.body
        starts = {0, len(body), *(found.end() for found in _HEADING.finditer(body))}
        for found in _BOUNDARY.finditer(body):
            at, end = found.span()
            if body[at] == "." and "\n\n" not in found[0]:
                before = max(0, at - 7)
                if _ABBREVIATION.search(body, before, at):
                    continue
                if body[end] == "(" and _LEGAL_ABBREVIATION.search(body, before, end + 1):
                    continue
                if body[body.rfind("\n", max(0, at - 400), at) + 1] in "|#":
                    continue
            starts.add(end)
        return sorted(starts)

    def index(self, at: int) -> int:
        """The number of the sentence that holds an offset."""
        return bisect_right(self.starts, at) - 1

    def sentence(self, at: int) -> tuple[int, int]:
        index = self.index(at)
        return self.starts[index], self.starts[index + 1]

    def quote(self, at: int) -> tuple[int, str]:
        """The sentence around an offset, verbatim, with its own offset. A long one is clipped."""
        start, end = self.sentence(at)
        if end - start > QUOTE_CHARS:
            if at - start > QUOTE_CHARS // 2:
                start = self.body.find(" ", at - QUOTE_CHARS // 2, at) + 1 or at
            if end - start > QUOTE_CHARS:
                space = self.body.rfind(" ", at + 1, start + QUOTE_CHARS)
                end = space if space > 0 else start + QUOTE_CHARS
        text = self.body[start:end]
        quote = text.lstrip("#>-+• \t\r\n")
        return start + len(text) - len(quote), quote.rstrip()
