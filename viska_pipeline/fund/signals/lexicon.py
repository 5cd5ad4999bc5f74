"""The spellings by which research can name the book's instruments and the watchlist's."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Literal, NamedTuple

from ahocorasick_rs import AhoCorasick

from viska_pipeline.fund.signals import words
from viska_pipeline.fund.signals.model import Instrument
from viska_pipeline.fund.signals.prose import Prose, fold_phrase, stands_alone

# A broker's description ends in share-class notes: "ALPHABET INC-CL C", "WALT DISNEY CO/THE".
_CLASS_NOTE = re.compile(
    r"(?:\s*-\s*|\s+)(?:cl(?:ass)? [a-z]|sp(?:on(?:s(?:ored)?)?)? adr|unsp\w* adr|adr|reg|pfd|pref"
    r"|preferred|ny reg|ord|common stock)\b.*|\s*-\s*[a-c](?: shs| shares)?$|/\w+/?$|^the ",
    re.I,
)
_TICKER = re.compile(r"[A-Z0-9]{1,6}(?:[ ./-][A-Z])?")
_OPTION_SERIES = re.compile(r"\d{6}[CP]\d{8}")
_TOO_COMMON_TO_SHORTEN_TO = 10_000


class Spelling(NamedTuple):
    """One way to write an instrument. An `ordinary` one counts only in context."""

    text: str
    form: Literal["ticker", "isin", "name", "short name"]
    ordinary: bool


class Hit(NamedTuple):
    start: int
    end: int
    spelling: Spelling
    instruments: tuple[Instrument, ...]


def canonical(symbol: str) -> str:
    """One form for BRK B, BRK/B, BRK-B and brk.b."""
    return re.sub(r"[ /-](?=[A-Z]$)", ".", symbol.strip().lstrip("$").upper())


def _strip_tail(parts: list[str], tails: frozenset[str]) -> list[str]:
    while len(parts) > 1 and (parts[-1].lower().rstrip(".") in tails or parts[-1] in ("&", "and")):
        parts = parts[:-1]
    return parts


def trim_name(name: str) -> str:
    """A name as people write it, without its legal form or share class."""
    parts = _CLASS_NOTE.sub("", name).replace(",", " ").split()
    return " ".join(_strip_tail(parts, words.LEGAL_FORMS))


def _spell_name(name: str) -> Iterator[Spelling]:
    parts = fold_phrase(trim_name(name)).split()
    if not parts:
        return
    full = " ".join(parts)
    ordinary = len(full) <= 3 or all(map(words.is_ordinary, parts))
    for text in {full, full.replace(" & ", " and "), full.replace("'", "")}:
        yield Spelling(text, "name", ordinary)
    if len(parts) == 2 and not words.frequency(joined := "".join(parts)):
        yield Spelling(joined, "name", False)
    trunk = _strip_tail(parts, words.TRADES | words.LEGAL_FORMS)
    shorts = {" ".join(trunk).removesuffix(".com")}
    if not words.is_ordinary(parts[0]) and len(parts[0]) > 3 and "&" not in parts:
        shorts.add(parts[0].removesuffix(".com"))
    for short in shorts - {full} - words.GENERIC:
        if len(short) > 2 and words.frequency(short) < _TOO_COMMON_TO_SHORTEN_TO:
            yield Spelling(short, "short name", True)


def _spell_ticker(ticker: str) -> Iterator[Spelling]:
    is_short = len(ticker) == 1 or ticker.isdigit()
    ordinary = is_short or ticker in words.ACRONYMS or words.is_ordinary(ticker)
    for separator in ". /-":
        yield Spelling(ticker.replace(".", separator), "ticker", ordinary)


@cache
def _spell(instrument: Instrument) -> frozenset[Spelling]:
    tickers = [listing.ticker for listing in instrument.listings] or [instrument.symbol]
    found = {spelling for ticker in tickers for spelling in _spell_ticker(ticker)}
    found.update(Spelling(isin, "isin", False) for isin in instrument.isins)
    for alias in instrument.aliases:
        is_ticker = _TICKER.fullmatch(alias)
        found.update(_spell_ticker(canonical(alias)) if is_ticker else _spell_name(alias))
    for name in instrument.names:
        found.update(_spell_name(name))
    return frozenset(spelling for spelling in found if spelling.text)


class Lexicon:
    """Finds every whole-word spelling in a body. Whether it is a mention is decided elsewhere."""

    def __init__(self, instruments: Iterable[Instrument]) -> None:
        owners: dict[Spelling, list[Instrument]] = defaultdict(list)
        for instrument in sorted(instruments):
            for spelling in _spell(instrument):
                owners[spelling].append(instrument)
        entries = sorted((spelling, tuple(found)) for spelling, found in owners.items())
        codes = [entry for entry in entries if entry[0].form in ("ticker", "isin")]
        names = [entry for entry in entries if entry[0].form not in ("ticker", "isin")]
        self._finders = [(AhoCorasick([one.text for one, _ in its]), its) for its in (codes, names)]

    def find(self, prose: Prose) -> Iterator[Hit]:
        for (finder, entries), text in zip(self._finders, (prose.flat, prose.folded), strict=True):
            for index, start, end in finder.find_matches_as_indexes(text, overlapping=True):
                if stands_alone(text, start, end) or (
                    _OPTION_SERIES.match(text, end) and stands_alone(text, start, end + 15)
                ):
                    yield Hit(start, end, *entries[index])
