"""What kind of document a heading, or an index's type column, announces."""

import re
from collections.abc import Mapping
from itertools import pairwise
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from viska_pipeline.realestate.filings.names import spell
from viska_pipeline.realestate.filings.records import Release
from viska_pipeline.realestate.filings.settings import DocType

_HEADING_LINES, _HEADING_WORDS = 30, 16
_LONG_WORD = 8
_ENDINGS = (
    r"RELEASE|WITHDRAWAL|SATISFACTION|CANCELL?ATION|RESCISSION|PAY ?OFF|DISMISSAL|NON ?SUIT"
    r"|EXPUN\w+|DISCHARGE|TERMINATION"
)
_RELEASE_CODE = re.compile(rf"\b(?:{_ENDINGS}|RELEASED|REL|RLS|SAT|WDRL)\b")
_RELEASE_HEADING = re.compile(
    r"^(?:(?:NOTICE|CERTIFICATE|ORDER|AGREED|PARTIAL|FULL|TEXAS|OF|AND) |\S+ \d+ [A-Z] )*"
    rf"(?:{_ENDINGS})\b(?! INFORMATION)|\b(?:LIEN|PENDENS|JUDGMENT) RELEASE$"
)
# A voluntary lien, a finished sale and a revived lien all borrow a tracked type's words.
_OTHER_PAPERS = re.compile(
    r"^(?:(?:GENERAL|SPECIAL|WARRANTY|QUITCLAIM|SUBSTITUTE|TRUSTEE|GIFT|SHERIFF|CONSTABLE|TAX"
    r"|(?:RE)?SALE) )+DEED\b|^DEED OF TRUST$"
    r"|\bLIEN (?:CONTRACT|NOTE)\b|^(?:ASSIGNMENT|SUBORDINATION|TRANSFER) OF\b"
    r"|^APPOINTMENT OF SUBSTITUTE TRUSTEE$|^(?:\w+ ){0,2}(?:POWER OF ATTORNEY|EASEMENT)$"
    r"|^(?:UCC )?FINANCING STATEMENT|^ASSUMED NAME|^MARRIAGE LICENSE"
)


# What only a notice of a coming sale says all of, whatever became of its title.
_SALE_SIGNS = [
    re.compile(sign, re.IGNORECASE)
    for sign in (
        r"trustee|foreclos|sheriff|constable|highest bidder|public (?:auction|sale)",
        r"deed of trust|security instrument|\blien\b|mortgag|grantor|order of sale|\blev(?:y"
        r"|ied)\b",
        r"(?:will|shall),? (?:on [^;]{8,160}? |(?:\w+ ){0,4})(?:sell|sold|auction|for sale)\b"
        r"|(?:sale|auction) (?:will|shall) |(?:date of sale|sale date):",
    )
]
_DATED_SALE = re.compile(r"(?i)date of sale|sale date|place of sale|will begin at")
_FINISHED_SALE = re.compile(r"\bDEED$|\bDEED WITH")


class Title(NamedTuple):
    doc_type: str | None = None
    release: Release | None = None
    is_other: bool = False
    """It says plainly that it is something else."""


def _plain(text: str) -> str:
    return re.sub(
        r"\b(TRUSTEE|MECHANIC|MATERIALM[AE]N|SHERIFF|CONSTABLE) ?S\b",
        r"\1",
        spell(text).replace("& ", ""),
    )


def _reads_as(word: str, seen: str) -> bool:
    """OCR misreads a letter, and in a long word may drop or add one."""
    fits = len(word) == len(seen) > 2 or len(word) >= _LONG_WORD
    return word == seen or (fits and Levenshtein.distance(word, seen) == 1)


def _names(title: str, text: str) -> bool:
    wanted, words = title.split(), text.split()
    starts = range(len(words) - len(wanted) + 1)
    return any(all(map(_reads_as, wanted, words[start : start + len(wanted)])) for start in starts)


def _find_type(texts: list[str], types: Mapping[str, DocType]) -> str | None:
    for name, doc_type in types.items():
        if any(_names(_plain(title), text) for title in doc_type.titles for text in texts):
            return name
    return None


def _degree(text: str) -> Release:
    return "partial" if re.search(r"\bPART(?:IAL)?\b|\bDISCHARGE OF PROPERTY", text) else "full"


def read_type_cell(cell: str, types: Mapping[str, DocType]) -> Title:
    text = _plain(cell.replace("_", " "))
    release = _degree(text) if _RELEASE_CODE.search(text) else None
    if _OTHER_PAPERS.search(text) and not release:
        return Title(is_other=True)
    bare = " ".join(re.sub(r"\b(?:OF|PARTIAL)\b", "", _RELEASE_CODE.sub("", text)).split())
    coded = (
        name
        for name, doc_type in types.items()
        if {text, bare} & {_plain(code) for code in (name.replace("_", " "), *doc_type.codes)}
    )
    doc_type = next(coded, None) or _find_type([text], types)
    return Title(doc_type, release, not (doc_type or release))


def read_heading(text: str, types: Mapping[str, DocType]) -> Title:
    lines = [line for line in text.splitlines() if line.strip()][:_HEADING_LINES]
    # A newspaper runs the title into the first sentence.
    lines[:1] += re.findall(r"^[A-Z' ]{12,}(?=\W{1,3}\w?[a-z])", " ".join(lines[:3]))
    printed = [line for line in lines if _is_heading(line)]
    headings = list(map(_plain, printed))
    # A long title wraps.
    wrapped = [*headings, *map(" ".join, pairwise(headings))]
    prose = " ".join(text.split())
    sells = "trustee_sale" in types and all(sign.search(prose) for sign in _SALE_SIGNS)
    for at, heading in enumerate(headings):
        if ":" in printed[at]:
            continue
        if _RELEASE_HEADING.search(heading):
            title = " ".join(headings[at : at + 2])
            doc_type = read_type_cell(heading, types).doc_type or _find_type([title], types)
            return Title(doc_type, _degree(heading))
        if _OTHER_PAPERS.search(heading) and not _find_type(headings[:at], types):
            rest = [other for other in headings[at + 1 : at + 3] if "NOTICE" in other]
            noticed = sells and "notice" in prose[:3000].lower() and _DATED_SALE.search(prose)
            if not _find_type(rest, types) and (_FINISHED_SALE.search(heading) or not noticed):
                return Title(is_other=True)
    return Title(_find_type(wrapped, types) or ("trustee_sale" if sells else None))


def is_title(line: str, types: Mapping[str, DocType]) -> bool:
    """A line that is a type's title and little else, and so may open a document."""
    text = _plain(line)
    in_passing = re.search(r"\bPAGE (?!1\b)\d|\b(?:THIS|THE|IS|WILL|CONTINUED|DATE|PLACE)\b", text)
    is_label = ":" in line and not text.startswith("NOTICE")
    if in_passing or is_label or not (_is_heading(line) or line.startswith("NOTICE OF")):
        return False
    # A stamp may cover the end of it.
    return bool(re.match(r"NOTICE OF (?:SUBSTITUTE )?TRUSTEE", text) or _find_type([text], types))


def _is_heading(line: str) -> bool:
    words = re.findall(r"\b(?!instrument)[A-Za-z][A-Za-z'’]{3,}", line)
    capitalised = sum(word[0].isupper() for word in words)
    return 0 < len(words) <= _HEADING_WORDS and capitalised >= 0.8 * len(words)
