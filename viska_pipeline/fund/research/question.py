"""Finds the publishers, companies and dates that a search names, and the words that remain."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date

from viska_pipeline.fund.research import houses
from viska_pipeline.fund.research.parcel import slugify
from viska_pipeline.fund.research.periods import Period, take_period

Companies = Mapping[str, Sequence[str]]
"""Each symbol, with the company's names and aliases."""

UNWANTED = re.compile(r'(?<!\S)-(["“][^"”]*["”]|[^\W\d]\S*)')
_PHRASE = re.compile(r'"([^"]*)"')
_WHICH = re.compile(r"\b(?:which|what|any) (?:broker|analyst|note|report)s?\b", re.I)
_QUESTION = re.compile(r"^\s*(?:what|how|why|who|when|which|did|does|has)\b|\?\s*$", re.I)
# A note does not hold the "say" of "What did Fenwick say?".
_SAYING = re.compile(r"say(?:s|ing)?|said|thinks?|thought|writes?|wrote|written|views?", re.I)
_LONGEST_NAME = 6


@dataclass
class Question:
    words: str
    """All that was typed but for dates, unwanted words and verbs of saying."""
    phrases: list[str]
    unwanted: list[str]
    period: Period
    sources: list[str] = field(default_factory=list)
    companies: dict[str, list[str]] = field(default_factory=dict)
    rest: str = ""


def index_sources(sources: Iterable[str]) -> dict[str, list[str]]:
    """Each source under its slug and its house's: `fenwick` finds `fenwick-securities`."""
    index = defaultdict(list)
    for source in sorted(set(sources) - {houses.UNKNOWN}):
        for key in {source, slugify(houses.trim(source.replace("-", " ")))} - {""}:
            index[key].append(source)
    return index


def _fold(name: str) -> str:
    return " ".join(re.findall(r"\w+", re.sub(r"['’]s\b", "", name.casefold())))


class Names:
    def __init__(self, sources: Iterable[str], brokers: houses.Brokers, companies: Companies):
        self._sources, self._brokers, self.companies = index_sources(sources), brokers, companies
        self._symbols = {_fold(name): each for each, names in companies.items() for name in names}

    def find_sources(self, spelling: str) -> list[str]:
        slugs = (houses.name_source(spelling, self._brokers), slugify(spelling))
        return list(dict.fromkeys(each for slug in slugs for each in self._sources.get(slug, ())))

    def find_symbol(self, spelling: str, *, in_any_case: bool) -> str | None:
        """Tickers such as COST and ALL are words too, so in a sentence they need capitals."""
        ticker = spelling.removeprefix("$")
        is_marked = in_any_case or ticker != spelling or ticker == ticker.upper()
        if ticker.upper() in self.companies and (is_marked or not self.companies[ticker.upper()]):
            return ticker.upper()
        return self._symbols.get(_fold(spelling))


def read(typed: str, names: Names, today: date | None) -> Question:
    """Without `today`, dates are words like any other."""
    typed = re.sub("[“”]", '"', typed)
    text = UNWANTED.sub(" ", typed)
    phrases = [phrase for phrase in _PHRASE.findall(text) if phrase.strip()]
    text = _WHICH.sub(" ", _PHRASE.sub(" ", text))
    period, text = take_period(text, today) if today else (Period(), text)
    words = [re.sub(r"['’]s$", "", word.strip('?,!;:()"').rstrip(".")) for word in text.split()]
    words = [word for word in words if word]
    is_question = bool(_QUESTION.search(typed))

    def join(some: list[str]) -> str:
        return " ".join(
            [*(w for w in some if not (is_question and _SAYING.fullmatch(w))), *phrases]
        )

    asked = Question(join(words), phrases, UNWANTED.findall(typed), period)
    rest, at = [], 0
    while at < len(words):
        for end in range(min(at + _LONGEST_NAME, len(words)), at, -1):
            if _take_name(asked, names, words, at, end):
                break
        else:
            rest.append(words[at])
        at = end
    asked.rest = join(rest)
    return asked


def _take_name(asked: Question, names: Names, words: list[str], start: int, end: int) -> bool:
    """A bank both writes and is written about. The words beside its name say which is meant."""
    spelling = " ".join(words[start:end])
    before = words[start - 1].lower() if start else ""
    after = words[end].lower() if words[end:] else ""
    symbol = names.find_symbol(spelling, in_any_case=len(words) == 1)
    speaks = before in ("from", "by") or after in ("on", "about") or _SAYING.fullmatch(after)
    may_write = before not in ("about", "on") and (speaks or not symbol)
    if may_write and (sources := names.find_sources(spelling)):
        asked.sources += sources
        return True
    if symbol:
        # A short or numeric ticker is in most notes, as something else.
        ticker = [symbol] if len(symbol) > 2 and not symbol.isdigit() else []
        asked.companies[symbol] = [*names.companies[symbol], *ticker] or [symbol]
    return bool(symbol)
