"""Which spellings in a body really name an instrument.

Explicit codes and distinctive names always do. An ordinary word (ALL, Target) needs the words
around it to treat it as a company.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

from viska_pipeline.fund.book import markets
from viska_pipeline.fund.signals import words
from viska_pipeline.fund.signals.context import Context, judge_name, judge_ticker
from viska_pipeline.fund.signals.identity import resolve
from viska_pipeline.fund.signals.lexicon import Hit, Lexicon, canonical
from viska_pipeline.fund.signals.prose import Prose

_BLOOMBERG = "US|UN|UW|UQ|LN|GY|GR|FP|NA|SW|SM|IM|JP|JT|HK|CN|AU|KS|TT|DC|SS"
_REUTERS = "OQ|O|N|K|L|DE|PA|AS|SW|S|MI|MC|TO|T|HK|AX|KS|TW|CO|ST|US"
_EXCHANGES = r"(?:NASDAQ|Nasdaq|NYSE|AMEX|LSE|TSX|ASX)(?:GS| American| Arca)?"
_CODE = r"[A-Z]{1,5}(?:[./][AB])?"

_PREFIX = re.compile(rf"(?:(?<![A-Za-z#$%&@^=])\$|\b(?:{_EXCHANGES}|[Tt]icker|[Ss]ymbol) ?: ?)$")
_SUFFIX = re.compile(rf"\.(?P<ric>{_REUTERS})\b(?!\.[A-Z])|[ -](?P<bbg>{_BLOOMBERG})\b( Equity)?")
# Codes that are unmistakable even when neither the book nor the watchlist knows them. Each
# pattern begins with a literal, which lets the regex engine skip ahead.
_STRANGERS = (
    re.compile(rf"\$(?<![A-Za-z#$%&@^=]\$)(?P<code>{_CODE})(?![\w$&#@^=])"),
    re.compile(rf"N(?:ASDAQ|asdaq|YSE) ?: ?(?P<code>{_CODE})\b"),
    re.compile(rf"\((?P<code>{_CODE})(?: US(?: Equity)?|\.(?:OQ|O|N))(?=[),;])"),
)
_NOT_TICKERS = {"USD", "EUR", "GBP", "CAD", "AUD", "US", "M", "B", "K", "MM", "BN", "X", "XX"}

_SLICE = re.compile(r"[^|\n]{0,40}\| *[\d.]+% *\| *(?:\n|$)")
_LIST_GAP = re.compile(r"\s*(?:,|/|&|,?\s*(?:and|or|vs\.?|versus|over|than))\s*")
_BRACKET_GAP = re.compile(rf"[\s,.]*(?:[A-Za-z]+\.?\s*)?\(\s*(?:{_EXCHANGES} ?: ?|\$)?")
_OWN_BRACKET = re.compile(r"[\s,.]*(?:(?P<word>[A-Za-z]+)\.?\s*)?\(\s*(?:AD[RS]:?\s*)?")
_PROPER_WORD = re.compile(r"\b[A-Z][a-z]+(?<!grade)(?<!grading)(?<!Buy)(?<!Sell) $")
_NAME_BEFORE = re.compile(r"(?<=[a-z] )(?P<name>[A-Z][\w&'-]*(?: [A-Z&][\w&'-]*){0,4}) \($")


class Mention(NamedTuple):
    start: int
    end: int
    symbols: tuple[str, ...]
    rule: str


def _read_code(prose: Prose, hit: Hit) -> Mention | None:
    """$AAPL, NASDAQ: AAPL, AAPL US and AAPL.O, with the span widened to the whole code."""
    flat, ticker = prose.flat, hit.spelling.text
    if prefix := _PREFIX.search(flat, max(0, hit.start - 18), hit.start):
        if not (prefix[0] == "$" and hit.spelling.text[0].isdigit()):
            market = markets.EXCHANGES.get(re.sub(r"[ :]", "", prefix[0].upper()), "")
            symbols = resolve(ticker, market, hit.instruments)
            return Mention(prefix.start(), hit.end, symbols, "explicit ticker")
        return None
    suffix = _SUFFIX.match(flat, hit.end)
    if not suffix or flat[hit.start : suffix.end()] in ("U.S", "U.K", "U.N"):
        return None
    if hit.spelling.ordinary and suffix["bbg"] and not suffix[3]:
        around = Context(prose, hit.start, suffix.end())
        if not around.ends_phrase or f"{around.before}{around.after}".isupper():
            return None
    market = markets.REUTERS[suffix["ric"]] if suffix["ric"] else markets.BLOOMBERG[suffix["bbg"]]
    symbols = resolve(ticker, market, hit.instruments)
    if market != "US":
        # BA LN is not Boeing, and a stranger is followed only by an American code.
        symbols = tuple(one.symbol for one in hit.instruments if one.symbol in symbols)
    return Mention(hit.start, suffix.end(), symbols, "explicit ticker")


def _symbols(hit: Hit) -> tuple[str, ...]:
    if hit.spelling.form == "ticker":
        return resolve(hit.spelling.text, "", hit.instruments)
    return tuple(dict.fromkeys(instrument.symbol for instrument in hit.instruments))


def _longest(hits: Iterator[Hit]) -> Iterator[Hit]:
    """Drop a spelling that lies inside a longer one, and a short name that companies share."""
    reached = 0
    order = {"isin": 0, "ticker": 1, "name": 2, "short name": 3}
    for hit in sorted(hits, key=lambda hit: (hit.start, -hit.end, order[hit.spelling.form])):
        if hit.start >= reached:
            reached = hit.end
            issuers = {one.names[0][:12].lower() for one in hit.instruments if one.names}
            if hit.spelling.form != "short name" or len(issuers) < 2:
                yield hit


def _find_strangers(prose: Prose, taken: set[int]) -> Iterator[Mention]:
    for pattern in _STRANGERS:
        for found in pattern.finditer(prose.flat):
            if found.start("code") not in taken and found["code"] not in _NOT_TICKERS:
                start = found.start() + found[0].startswith("(")
                yield Mention(start, found.end(), (canonical(found["code"]),), "explicit ticker")


def _join_neighbours(prose: Prose, sure: list[Mention], doubtful: list[Hit]) -> list[Mention]:
    """Accept a doubtful word beside its own ticker, or in a list with a sure mention."""
    items: list[Mention | Hit] = sorted([*sure, *doubtful], key=lambda item: item.start)
    steps = [(at, at + 1) for at in range(len(items) - 1)]
    for here, there in [*steps, *((b, a) for a, b in reversed(steps))]:
        anchor, hit = items[here], items[there]
        first, second = items[min(here, there)], items[max(here, there)]
        if not isinstance(hit, Hit) or second.start - first.end > 30:
            continue
        gap, symbols = prose.flat[first.end : second.start], _symbols(hit)
        theirs = _symbols(anchor) if isinstance(anchor, Hit) else anchor.symbols
        if _BRACKET_GAP.fullmatch(gap) and set(theirs) & set(symbols):
            items[there] = Mention(hit.start, hit.end, symbols, "name with its ticker")
        elif isinstance(anchor, Mention) and _LIST_GAP.fullmatch(gap.lstrip(")")):
            around = Context(prose, hit.start, hit.end)
            alike = around.text.isupper() <= prose.flat[anchor.start : anchor.end].isupper()
            if alike and around.can_be_listed:
                items[there] = Mention(hit.start, hit.end, symbols, "listed with other instruments")
    return [item for item in items if isinstance(item, Mention)]


def _adopt_listings(prose: Prose, mentions: list[Mention], hits: list[Hit]) -> list[Mention]:
    """A stranger's code in brackets after a known name is that company's ADR or other listing."""
    known = {one.symbol: one for hit in hits for one in hit.instruments}
    adopted = {}
    for name, code in pairwise(mentions):
        gap = _OWN_BRACKET.fullmatch(prose.flat, name.end, code.start)
        if not gap or (gap["word"] or "inc").lower() not in words.LEGAL_FORMS:
            continue
        # Hindustan Ormond is not Ormond.
        if _PROPER_WORD.search(prose.flat, max(0, name.start - 30), name.start):
            continue
        if len(name.symbols) == 1 and name.symbols[0] in known and code.symbols[0] not in known:
            listings = known[name.symbols[0]].listings
            is_abroad = all(
                one.market not in ("", "US") or one.ticker.isdigit() for one in listings
            )
            if is_abroad or code.symbols[0].rpartition(".")[0] in (one.ticker for one in listings):
                adopted[code.symbols] = name.symbols
    return [one._replace(symbols=adopted.get(one.symbols, one.symbols)) for one in mentions]


def _name_strangers(prose: Prose, mentions: list[Mention], hits: list[Hit]) -> Iterator[Mention]:
    """The name before a stranger's bracketed code, since that is what a sentence rates."""
    known = {one.symbol for hit in hits for one in hit.instruments}
    reached = 0
    for code in mentions:
        if code.symbols[0] not in known:
            name = _NAME_BEFORE.search(prose.flat, max(reached, code.start - 60), code.start)
            if name and prose.index(name.start()) == prose.index(code.start):
                yield Mention(*name.span("name"), code.symbols, "name with its ticker")
        reached = code.end


def _is_slice(prose: Prose, mention: Mention) -> bool:
    """A row with only a name and its share of a whole is a pie chart, set as a table."""
    if not _SLICE.match(prose.flat, mention.end):
        return False
    return prose.flat[prose.flat.rfind("\n", 0, mention.start) + 1] == "|"


def find_mentions(prose: Prose, lexicon: Lexicon, named: Iterable[str] = ()) -> list[Mention]:
    """Every mention, in order. Once a body has clearly named a company, less context will do.

    `named` holds the symbols that are clear from elsewhere, as a title's are from its body.
    """
    sure: list[Mention] = []
    doubtful: list[Hit] = []
    hits = list(_longest(lexicon.find(prose)))
    for hit in hits:
        if sure and hit.start < sure[-1].end:
            continue
        if hit.spelling.form == "ticker" and (code := _read_code(prose, hit)):
            sure.append(code)
        elif hit.spelling.ordinary:
            if not prose.flat[hit.start : hit.end].islower():
                doubtful.append(hit)
        elif hit.spelling.form != "name" or not prose.flat.startswith(".com/", hit.end):
            sure.append(Mention(hit.start, hit.end, _symbols(hit), hit.spelling.form))
    sure += _find_strangers(prose, {hit.start for hit in hits})
    established = set(named)
    for _ in range(2):
        sure = _join_neighbours(prose, sure, doubtful)
        established.update(symbol for mention in sure for symbol in mention.symbols)
        in_company = {prose.index(mention.start) for mention in sure}
        taken, undecided = {mention.start for mention in sure}, []
        for hit in doubtful:
            if hit.start in taken:
                continue
            around, symbols = Context(prose, hit.start, hit.end), _symbols(hit)
            if prose.index(hit.start) in in_company:
                around.about_markets = True
            known = not established.isdisjoint(symbols)
            judge = judge_ticker if hit.spelling.form == "ticker" else judge_name
            if rule := judge(around, known):
                sure.append(Mention(hit.start, hit.end, symbols, rule))
            else:
                undecided.append(hit)
        if len(sure) == len(taken):
            break
        doubtful = undecided
    found = _adopt_listings(prose, sorted(one for one in sure if one.symbols), hits)
    found += _name_strangers(prose, found[:], hits)
    return sorted(one for one in found if not _is_slice(prose, one))
