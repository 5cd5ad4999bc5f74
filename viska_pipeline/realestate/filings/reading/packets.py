"""Splits a file that holds many documents, as a county's monthly packet of notices does."""

import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date

from viska_pipeline.core.parsing.documents import Page
from viska_pipeline.realestate.filings import names
from viska_pipeline.realestate.filings.reading import addresses, particulars, parties
from viska_pipeline.realestate.filings.reading.extraction import Paper, Types
from viska_pipeline.realestate.filings.reading.script import GAP, Script, join, transcribe
from viska_pipeline.realestate.filings.reading.titles import is_title
from viska_pipeline.realestate.filings.sources.registry import Hint

# A stamp, a caption or the warning to members of the armed forces may stand over a title.
_HEAD_CHARACTERS, _CAPTION_CHARACTERS, _LEAST_BODY = 900, 120, 150
_FRONT_PARTS = 4
_CAPTION = re.compile(r"(?:[\w-]{6,}\s)?(\d+ \w+)[^:]{5,70}(?:TX|Texas|TEXAS),? \d{5}[\d\s-]{0,24}")
_PAGE_NUMBER = re.compile(r"(?i)\bpage (\d\d?) ?of ?\d")


def split(pages: Sequence[Page], types: Types, hint: Hint, today: date) -> Iterator[Paper]:
    """Cuts wherever a document could open, then rejoins the parts that tell of the same one."""
    parts: list[tuple[bool, list[Script]]] = []
    for page in pages:
        for titled, script in _cut(transcribe(page), types):
            if not parts or titled or _names_debtor(script):
                parts.append((titled, []))
            parts[-1][1].append(script)
    # A document is told from the next by its first few parts, so that a long one costs no more.
    front = Paper([join([])], types, hint, today)
    own: list[Script] = []
    for titled, scripts in parts:
        paper = Paper([join(scripts)], types, hint, today)
        if own and _is_another(paper, front, titled):
            yield _complete(front, own)
            own = []
        own += scripts
        if len(own) == len(scripts):
            front = paper
        elif len(own) - len(scripts) < _FRONT_PARTS:
            front = replace(front, readings=[join(own)])
    yield _complete(front, own)


def _complete(front: Paper, scripts: list[Script]) -> Paper:
    whole = join(scripts)
    return front if whole.raw == front.readings[0].raw else replace(front, readings=[whole])


def _cut(script: Script, types: Types) -> Iterator[tuple[bool, Script]]:
    """A page, or each notice of a page that has several, and whether it opens with a title."""
    lines = re.finditer(r"(?m)^.{10,120}$", script.lines)
    titles = [line.start() for line in lines if is_title(line[0], types)]
    titled = bool(titles) and titles[0] < _HEAD_CHARACTERS
    starts = [0]
    for at in titles[titled:]:
        # The lines that stand right over a title are its own.
        over = script.raw.rfind(GAP, 0, at) + 1
        start = over if at - over < _CAPTION_CHARACTERS else at
        # So is a bare address over those, unless the notice before has used it.
        higher = script.raw.rfind(GAP, 0, max(start - 1, 0)) + 1
        caption = _CAPTION.fullmatch(script.lines, higher, start)
        if caption and caption[1].upper() not in script.flat[starts[-1] : higher].upper():
            start = higher
        if min(start - starts[-1], len(script.raw) - at) > _LEAST_BODY:
            starts.append(start)
    for start, end in itertools.pairwise([*starts, len(script.raw)]):
        yield bool(start) or (titled and not _is_later_page(script)), script[start:end]


def _is_later_page(script: Script) -> bool:
    """By its first page number, since a sheet of plain text may hold several printed pages."""
    numbered = _PAGE_NUMBER.search(script.flat)
    return bool(numbered and numbered[1] != "1")


def _names_debtor(script: Script) -> bool:
    """A first page whose title is lost under a stamp."""
    if _is_later_page(script):
        return False
    return any(clue.role in ("debtor", "borrower") for clue in parties.find_parties(script))


def _is_another(this: Paper, last: Paper, titled: bool) -> bool:
    ours, theirs = ({f: c.clue for f, c in p.choices.items() if c.clue} for p in (this, last))
    shared = ours.keys() & theirs.keys()
    differs = {
        field: key(ours[field]) != key(theirs[field])
        for field, key in (
            ("stated_address", addresses.key_of),
            ("legal_description", particulars.lot_of),
        )
        if field in shared
    }
    if "owner_name" in shared:
        owners = (names.read_owner(each["owner_name"].value, "text") for each in (ours, theirs))
        differs["owner_name"] = not names.is_kin(*owners)
    each_sells = "auction_date" in shared
    if not titled:
        return sum(differs.values()) + each_sells > 1
    numbers = {paper.write().instrument_number for paper in (this, last)} - {None}
    if any(differs.values()) or len(numbers) > 1:
        return each_sells or "owner_name" in ours
    # A running title repeats nothing else. A second notice states its own particulars.
    return not differs and len(ours) > 1 and len(theirs) > 1 and bool(shared)
