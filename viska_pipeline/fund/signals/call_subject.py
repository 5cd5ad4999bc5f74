"""The one company that a note is about, if it is about one."""

import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from viska_pipeline.fund.signals import words
from viska_pipeline.fund.signals.front import Cell, Page
from viska_pipeline.fund.signals.mentions import Mention
from viska_pipeline.fund.signals.model import Quoted
from viska_pipeline.fund.signals.prose import Prose
from viska_pipeline.fund.signals.subjects import Sentence

# What may stand before the name on a line that says whom the note is about.
_LEAD = re.compile(
    r"\W*(?:[\w' /&-]{0,30}(?::|\s-)\s*|(?:company|ticker|bloomberg|reuters|bbg|ric|nyse|nasdaq"
    r"|.{0,30}\b(?:report|coverage|analysis|valuation|research|pitch|update)(?: on| of| for)?"
    r"|buy|sell|hold|long|short|(?:up|down)grad\w+)\s+)?(?:the\s+)?[\s(]*",
    re.I,
)
_TAILS = "|".join(map(re.escape, sorted(words.LEGAL_FORMS | words.TRADES | {"com"})))
_NAME_ENDS = re.compile(
    rf"(?:[\s,.&]*\b(?i:{_TAILS})\b)*[\s.,]*(?:$|[-:(|;/)]|[A-Z\d]{{1,6}}\b|Class\b|<br)"
)
# A share's code in brackets, whether or not the book knows it.
_CODE = re.compile(
    r"\((?:[A-Z]{2,8} ?: ?[A-Z\d]{1,10}|[A-Z\d]{1,10}[ .](?:[A-Z]{2}|[LTNO]))[,;)]"
    r"|(?:Inc|Corp|Corporation|Ltd|Limited|plc|PLC)\.? \([A-Z]{1,5}\)"
)
_LIST = re.compile(
    r"(?i:peers?|comp(?:arable|etitor)s?|(?:share)?holders?|holdings|related|picks)\b"
)
_DESK = re.compile(
    r" (?:Securities|(?:Global |Equity |Investment )*Research|Capital Markets)\b(?! Report)"
)
_TITLE_PLATE = 4
_ROUNDUP = re.compile(r"read[- ]?(?:across|through)|\bvs\b|\bversus\b", re.I)


class Subject(NamedTuple):
    """It is `shown` when the title or a line of its own names it, and not only the prose."""

    quoted: Quoted
    shown: bool


def _is_plate(flat: str, start: int, end: int, mention: Mention) -> bool:
    """Whether a span is a name plate, as `Abrello Inc (ABRL US)` and `Ticker: ABRL` are."""
    leads = _LEAD.fullmatch(flat, start, max(start, mention.start))
    is_code = "ticker" in mention.rule
    return bool(leads and (is_code or _NAME_ENDS.match(flat, mention.end, end)))


def _find_plates(prose: Prose, page: Page, mentions: list[Mention]) -> list[tuple[Cell, Mention]]:
    inside = defaultdict(list)
    for mention in mentions:
        at = bisect_right(page.cells, mention.start, key=lambda cell: cell.end)
        for cell in page.cells[at : at + 1]:
            inside[cell].append(mention)
    listed: dict[int, set[tuple[str, ...]]] = defaultdict(set)
    for cell, named in inside.items():
        listed[cell.table].update(one.symbols for one in named)
    plates = []
    for cell, named in inside.items():
        is_list = cell.table >= 0 and len(listed[cell.table]) > 1 + (cell.row == cell.table)
        heads = [*page.above(cell)[-1:], *page.before(cell, 1)]
        is_list |= cell.row > 4 and any(
            len(one.text) < 30 and _LIST.search(one.text) for one in heads
        )
        is_coded = any("ticker" in one.rule and one.start < cell.start + 60 for one in named)
        may_be = cell.is_field or (is_coded and named[0].start == cell.start)
        if may_be and not is_list and _is_plate(prose.flat, cell.start, cell.end, named[0]):
            plates += [(cell, one) for one in named if one.symbols == named[0].symbols]
    return plates


def _find_unknown_plates(page: Page, mentions: list[Mention]) -> Iterator[Cell]:
    """Lines such as `Zorblax (1234 HK)`, which name a company that the book does not know."""
    for cell in page.cells:
        is_plate = cell.is_field and _CODE.search(cell.text)
        if is_plate and not any(cell.start <= one.start < cell.end for one in mentions):
            yield cell


def _narrow(mention: Mention, single: set[str]) -> Mention:
    if len(mention.symbols) == 1:
        return mention
    symbols = tuple(symbol for symbol in mention.symbols if symbol in single)
    return mention._replace(symbols=symbols or mention.symbols)


def find_subject(
    title: Prose, titled: list[Mention], prose: Prose, page: Page, mentions: list[Mention]
) -> Subject | None:
    """Weigh the title, the name plates and how often each company is named. Abstain in a tie.

    The mentions, of the title and of the body, leave out the publisher's own name.
    """
    front = [
        one for one in mentions if one.start < page.end and not _DESK.match(prose.flat, one.end)
    ]
    titled = [one for one in titled if not _DESK.match(title.flat, one.end)]
    # A name stands for each of its share classes, until a ticker says which is meant.
    single = {one.symbols[0] for one in (*front, *titled) if len(one.symbols) == 1}
    front, titled = ([_narrow(one, single) for one in each] for each in (front, titled))
    is_strangers = bool(titled) and Sentence.has_stranger(title.flat[: titled[0].start])
    plates = _find_plates(prose, page, front)
    votes: dict[tuple[str, ...], dict[str, int]] = defaultdict(dict)
    if len({one.symbols for one in titled}) == 1 and not _ROUNDUP.search(title.flat):
        leads = _LEAD.fullmatch(title.flat, 0, titled[0].start)
        is_plate = _is_plate(title.flat, 0, len(title.flat), titled[0])
        weight = _TITLE_PLATE if is_plate else 3 if leads else 1
        votes[titled[0].symbols]["title"] = 1 if is_strangers else weight
    for at, (cell, mention) in enumerate(plates):
        vote = votes[mention.symbols]
        vote["code" if "ticker" in mention.rule else "name"] = 2
        vote.update({"first": 1} if not at else {})
        vote.update({"heading": 1} if cell.is_heading else {})
    counts = Counter(one.symbols for one in front)
    for symbols, count in counts.items():
        if count > 1 and count * 3 >= len(front) * 2:
            votes[symbols]["prose"] = 2
    ranked = sorted(((sum(vote.values()), key) for key, vote in votes.items()), reverse=True)
    if not ranked or ranked[0][0] < 2 or len(ranked[0][1]) > 1:
        return None
    score, symbols = ranked[0]
    vote = votes[symbols]
    own = [(cell, one) for cell, one in plates if one.symbols == symbols]
    named = [one for one in front if one.symbols == symbols]
    if len(ranked) > 1 and score - ranked[1][0] < 2:
        return None
    if vote.get("title") != _TITLE_PLATE:
        headed = {one.symbols for cell, one in plates if cell.is_heading}
        unknown = next(_find_unknown_plates(page, front), None)
        if len(headed) > 1 or (unknown and (not own or unknown.start < own[0][0].start)):
            return None
        if not own and (is_strangers or _is_titled_otherwise(title, prose, page, titled)):
            return None
        is_alone = (
            named and (len(counts) == 1 or len(named) > 3) and _opens_sentence(prose, named[0])
        )
        if not (own or is_alone or vote.get("title", 0) > 1):
            return None
        if "code" not in vote and len(named) * 2 < len(front):
            return None
    shown = bool(own) or "title" in vote
    if not named:
        return Subject(Quoted(symbols[0], -1, title.body), shown)
    return Subject(Quoted(symbols[0], *prose.quote((own[0][1] if own else named[0]).start)), shown)


def opens_with_stranger(page: Page, mentions: list[Mention]) -> bool:
    """Whether the only name plate at the top is of a company that the book does not know."""
    unknown = next(_find_unknown_plates(page, mentions), None)
    return bool(unknown and all(unknown.start < one.start for one in mentions[:1]))


def _is_titled_otherwise(title: Prose, prose: Prose, page: Page, titled: list[Mention]) -> bool:
    """Whether the title names some unknown company, to which the page keeps coming back."""
    if titled:
        return False
    names = filter(Sentence.has_stranger, re.findall(r"\b[A-Z]\w{3,}", title.flat))
    is_repeated = any(prose.flat.count(name, page.start, page.end) > 2 for name in names)
    return is_repeated or bool(_CODE.search(title.flat))


def _opens_sentence(prose: Prose, mention: Mention) -> bool:
    return len(prose.flat[prose.sentence(mention.start)[0] : mention.start].split()) < 8
