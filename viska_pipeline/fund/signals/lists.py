"""The operator's watchlist and vocabulary, read from and written as spreadsheet rows."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

from viska_pipeline.core.faults import Refused
from viska_pipeline.core.parsing.cells import header_key
from viska_pipeline.core.parsing.tables import Table
from viska_pipeline.fund.signals.lexicon import canonical
from viska_pipeline.fund.signals.model import Instrument
from viska_pipeline.fund.signals.words import LEGAL_FORMS

MAX_ROWS = 20_000
"""Watchlist and themes: rows."""
MAX_PHRASE_CHARS = 200
"""Watchlist and themes: characters of an alias or a phrase."""

_WATCHLIST = (
    ("symbol", "symbols", "ticker", "tickers", "ticker symbol", "code"),
    ("name", "company", "company name", "description", "security", "security name", "issuer"),
    ("isin",),
    ("aliases", "alias", "also known as", "other names"),
)
_VOCABULARY = (
    ("theme", "themes", "topic"),
    ("phrases", "phrase", "keywords", "keyword", "terms", "words"),
)
WATCHLIST_HEADERS, VOCABULARY_HEADERS = (
    frozenset(header_key(name) for names in columns for name in names)
    for columns in (_WATCHLIST, _VOCABULARY)
)

_HOME_MARKET = re.compile(r"(?: US(?: EQUITY)?|\.(?:OQ|O|N))$")
# The comma of "Apple, Inc." separates nothing: "Inc." as an alias would name every company.
_LEGAL_FORM = "|".join(map(re.escape, sorted(LEGAL_FORMS)))
_SEPARATOR = re.compile(rf"[;|\n]|,(?!\s*(?:{_LEGAL_FORM})\.?\s*(?:[;|,\n]|$))", re.I)
_SYMBOL = re.compile(r"[A-Z0-9][A-Z0-9.&-]{0,14}")
_ISIN = re.compile(r"[A-Z]{2}[A-Z0-9]{9}\d")


def read_symbol(text: str) -> str:
    """`$aapl`, `AAPL US` and `AAPL.O` are all AAPL."""
    symbol = canonical(_HOME_MARKET.sub("", " ".join(text.upper().split())))
    if not _SYMBOL.fullmatch(symbol):
        raise Refused(f"{text[:40]!r} is not a symbol such as AAPL or BRK.B")
    return symbol


def _split(cell: str) -> list[str]:
    phrases = [" ".join(part.split()) for part in _SEPARATOR.split(cell)]
    if any(len(phrase) > MAX_PHRASE_CHARS for phrase in phrases):
        raise Refused(f"a name or phrase is longer than {MAX_PHRASE_CHARS} characters")
    return list(dict.fromkeys(filter(None, phrases)))


def make_instrument(symbol: str, name: str, isin: str, aliases: str) -> Instrument:
    name, isin = " ".join(name.split())[:MAX_PHRASE_CHARS], isin.strip().upper()
    if isin and not _ISIN.fullmatch(isin):
        raise Refused(f"{isin[:40]!r} is not an ISIN such as US0378331005")
    return Instrument(
        read_symbol(symbol), (name,) * bool(name), (isin,) * bool(isin), (*_split(aliases),)
    )


def _read_rows(
    tables: Iterable[Table], columns: Sequence[Sequence[str]]
) -> Iterator[tuple[str, list[str]]]:
    """Each row's place and cells. Only the first column is required."""
    count, seen = 0, []
    for table in tables:
        places = [table.find_column(*names) for names in columns]
        seen += table.headers
        if places[0] is not None and len(table.headers) > 1 and places[1:] == [None]:
            others = ", ".join(table.headers[:12])
            raise Refused(f"no `{columns[1][0]}` header; the headers are: {others}")
        for row in table.rows if places[0] is not None else ():
            if row.fault:
                raise Refused(f"{table.locate(row)}: {row.fault}")
            if (count := count + 1) > MAX_ROWS:
                raise Refused(f"the list has more than {MAX_ROWS:,} rows")
            cells = ["" if place is None else row.cells[place] for place in places]
            yield table.locate(row), cells
    if not count:
        headers = ", ".join(seen[:12]) or "none"
        raise Refused(f"no rows under a `{columns[0][0]}` header; the headers are: {headers}")


def read_watchlist(tables: Iterable[Table]) -> list[Instrument]:
    instruments = []
    for place, cells in _read_rows(tables, _WATCHLIST):
        try:
            instruments.append(make_instrument(*cells))
        except Refused as fault:
            raise Refused(f"{place}: {fault}") from None
    return instruments


def read_vocabulary(tables: Iterable[Table]) -> dict[str, list[str]]:
    """A theme may take several rows. With no phrase, its own name is the phrase."""
    themes: dict[str, list[str]] = {}
    spelt: dict[str, str] = {}
    for place, (cell, phrases) in _read_rows(tables, _VOCABULARY):
        if not (theme := " ".join(cell.split())):
            raise Refused(f"{place}: the phrases have no theme")
        known = themes.setdefault(spelt.setdefault(theme.casefold(), theme), [])
        known += [phrase for phrase in _split(phrases or theme) if phrase not in known]
    return themes


def write_watchlist(instruments: Iterable[Instrument]) -> list[list[str]]:
    rows = (
        [one.symbol, *map("; ".join, (one.names, one.isins, one.aliases))] for one in instruments
    )
    return [[names[0] for names in _WATCHLIST], *rows]


def write_vocabulary(themes: Mapping[str, Sequence[str]]) -> list[list[str]]:
    header = [names[0] for names in _VOCABULARY]
    return [header, *([theme, "; ".join(phrases)] for theme, phrases in themes.items())]
