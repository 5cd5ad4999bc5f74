"""Which positions and watchlist rows are one instrument, and the symbol that it goes by.

A ticker is not an identity. Contract ids and ISINs decide first, then the market and the name.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import product
from typing import NamedTuple

from viska_pipeline.fund.book import markets
from viska_pipeline.fund.book.contracts import Kind
from viska_pipeline.fund.signals.lexicon import canonical, trim_name
from viska_pipeline.fund.signals.model import Book, Holding, Instrument, Listing

# The broker cuts a description at 28 characters, and shortens the name to fit "-SP ADR" in.
_CUT_LENGTH = 27
# A future's symbol is no share's: CL is both crude oil and a maker of toothpaste.
_FUTURES_MARKET = "FUT"


class _Entry(NamedTuple):
    """What one position or watchlist row says about its instrument."""

    listing: Listing
    names: tuple[str, ...] = ()
    isins: tuple[str, ...] = ()
    conid: str | None = None
    kind: Kind = "company"
    label: str = ""
    watched: Instrument | None = None


@dataclass(eq=False)
class _Group:
    entries: list[_Entry] = field(default_factory=list)

    @property
    def lead(self) -> _Entry:
        """The ordinary share names the group: a held one first, and the one listed at home."""

        def rank(one: _Entry) -> tuple[object, ...]:
            is_abroad = all(isin[:2] != one.listing.market for isin in one.isins)
            return one.listing.is_receipt, bool(one.watched), is_abroad, not one.names, one.listing

        return min(self.entries, key=rank)

    @property
    def is_receipt(self) -> bool:
        return any(one.listing.is_receipt for one in self.entries)


class Identities(NamedTuple):
    instruments: frozenset[Instrument]
    # The instrument of each of the book's holdings, in their order.
    held: tuple[Instrument, ...]


def identify(book: Book | None, watchlist: Iterable[Instrument]) -> Identities:
    held = tuple(map(_read_holding, book.holdings if book else ()))
    return _identify(held, tuple(watchlist))


def resolve(ticker: str, market: str, instruments: Sequence[Instrument]) -> tuple[str, ...]:
    """The subject meant by a ticker on a market, among the instruments spelt that way.

    With no market, a ticker that two companies share means neither. On a market where none of
    them trades it is a stranger's, whose subject is kept apart from theirs, as `OSP.US`.
    """
    ticker = canonical(ticker)
    found = tuple(one.symbol for one in instruments if _trades_on(one, ticker, market))
    if len(found) > 1:
        return tuple(symbol for symbol in found if symbol == ticker)
    if found or not instruments:
        return found or (ticker,)
    return (f"{ticker}.{market}",)


def _trades_on(instrument: Instrument, ticker: str, market: str) -> bool:
    listed = [one.market for one in instrument.listings if one.ticker == ticker]
    homes = [isin[:2] for isin in instrument.isins]
    if not listed:
        return True  # An alias, which a person gave for this very purpose.
    if not any(listed) and set(homes) == {"US"}:
        listed = homes
    # A share bought abroad is still the one that its home market quotes under the same ticker.
    is_at_home = market in homes and not any(one.is_receipt for one in instrument.listings)
    return is_at_home or any(markets.may_be_same(one, market) for one in listed)


def _read_holding(holding: Holding) -> _Entry:
    """A derivative stands for its underlying, and lends it no name."""
    market = _FUTURES_MARKET if holding.kind == "future" else holding.market
    return _Entry(
        Listing(canonical(holding.underlying or holding.symbol), market, holding.is_receipt),
        () if holding.underlying or holding.label or not holding.name else (holding.name,),
        (holding.isin,) if holding.isin else (),
        holding.conid,
        holding.kind,
        holding.label,
    )


def _read_watched(row: Instrument) -> _Entry:
    """`TVK.DE` and `7203.T` say where the ticker trades. `BRK.B` does not."""
    symbol = canonical(row.symbol)
    ticker, _, suffix = symbol.rpartition(".")
    market = markets.REUTERS.get(suffix) or (suffix if suffix in markets.COUNTRIES else "")
    listing = Listing(ticker, market) if ticker and market else Listing(symbol)
    return _Entry(listing, (*filter(None, row.names),), (*filter(None, row.isins),), watched=row)


@lru_cache(maxsize=65_536)
def _fold(name: str) -> str:
    return " ".join(re.findall(r"\w+", trim_name(name).lower()))


def _first_word(name: str) -> str:
    return _fold(name).partition(" ")[0]


def _is_other_company(one: _Entry, other: _Entry) -> bool:
    """Whether two entries with one ticker are shown to be different things."""
    if {*map(_fold, one.names)} & {*map(_fold, other.names)}:
        return False
    if one.isins and other.isins:
        return set(one.isins).isdisjoint(other.isins)
    if one.conid and other.conid:
        return one.conid != other.conid
    if not markets.may_be_same(one.listing.market, other.listing.market):
        return True
    # A person may call an American holding anything, but a bare ticker with another name is
    # more likely the American company than the foreign one that is held.
    first_words = [{_first_word(name) for name in each.names} for each in (one, other)]
    is_abroad = bool({one.listing.market, other.listing.market} - {"", "US"})
    return is_abroad and all(first_words) and first_words[0].isdisjoint(first_words[1])


def _is_receipt_of(receipt: _Entry, share: _Entry) -> bool:
    for long_name, whole in product(receipt.names, map(_fold, share.names)):
        stem = _fold(long_name)
        is_cut = len(long_name) >= _CUT_LENGTH and " " in stem
        if stem and (stem == whole or (is_cut and whole.startswith(stem))):
            return True
    return False


def _group(entries: Iterable[_Entry]) -> list[_Group]:
    groups: list[_Group] = []
    by_id: dict[str, _Group] = {}
    by_ticker: defaultdict[str, list[_Group]] = defaultdict(list)
    # The best identified go first, so that a vague entry cannot join two companies.
    for entry in sorted(entries, key=lambda one: (bool(one.watched), not one.isins, not one.conid)):
        ids = [*entry.isins, *filter(None, [entry.conid])]
        namesakes = by_ticker[entry.listing.ticker]
        fitting = [by_id[each] for each in ids if each in by_id][:1] or [
            group
            for group in namesakes
            if not any(_is_other_company(entry, one) for one in group.entries)
        ]
        if len(fitting) != 1:
            groups.append(_Group())
        group = fitting[0] if len(fitting) == 1 else groups[-1]
        group.entries.append(entry)
        by_id.update(dict.fromkeys(ids, group))
        if group not in namesakes:
            namesakes.append(group)
    return groups


def _link_receipts(groups: list[_Group]) -> list[_Group]:
    """Fold a depositary receipt into its ordinary share: by a watchlist alias, or else by name."""
    by_key: defaultdict[str, list[_Group]] = defaultdict(list)
    for group in groups:
        for key in () if group.is_receipt else _list_keys(group):
            by_key[key].append(group)
    for receipt in [group for group in groups if group.is_receipt]:
        lead = next(one for one in receipt.entries if one.listing.is_receipt)
        shares = {group for key in _list_keys(receipt) for group in by_key[key]}
        owners = [
            group
            for group in shares
            if lead.listing.ticker in _list_aliases(group)
            or group.entries[0].listing.ticker in _list_aliases(receipt)
        ] or [group for group in shares if any(_is_receipt_of(lead, one) for one in group.entries)]
        if len(owners) == 1:
            owners[0].entries += receipt.entries
            groups.remove(receipt)
    return groups


def _list_keys(group: _Group) -> set[str]:
    """A receipt and its share have one of these in common, so no others need comparing."""
    first_words = {_first_word(name) for one in group.entries for name in one.names}
    return {*first_words, *_list_aliases(group), *(one.listing.ticker for one in group.entries)}


def _list_aliases(group: _Group) -> list[str]:
    return [alias for one in group.entries if one.watched for alias in one.watched.aliases]


def _name_groups(groups: Sequence[_Group]) -> list[str]:
    """The plain symbol, with as much added as tells it from its namesakes."""
    leads = [group.lead for group in groups]
    symbols = [
        canonical(one.watched.symbol) if one.watched else one.listing.ticker for one in leads
    ]
    for suffixes in (
        [one.listing.market for one in leads],
        [next(iter(one.isins), one.conid) for one in leads],
        [str(number) for number in range(1, len(leads) + 1)],
    ):
        uses = Counter(symbols)
        symbols = [
            f"{lead.listing.ticker}.{suffix}" if uses[symbol] > 1 and suffix else symbol
            for symbol, lead, suffix in zip(symbols, leads, suffixes, strict=True)
        ]
    return symbols


def _make_instrument(symbol: str, group: _Group) -> Instrument:
    # A person's name for it comes before the broker's.
    entries = sorted(group.entries, key=lambda one: (not one.watched, one.listing.is_receipt))
    listings = {one.listing for one in entries}
    placed = {one.ticker for one in listings if one.market}
    names = tuple(dict.fromkeys(name for one in entries for name in one.names))
    usual: Kind = "company" if names or _list_aliases(group) else "unnamed"
    return Instrument(
        symbol,
        names,
        tuple(sorted({isin for one in entries for isin in one.isins})),
        tuple(sorted(set(_list_aliases(group)))),
        tuple(sorted(one for one in listings if one.market or one.ticker not in placed)),
        next((one.kind for one in entries if one.kind != "company"), usual),
        group.lead.label,
    )


# A backfill asks about the same names day after day.
@lru_cache(maxsize=128)
def _identify(held: tuple[_Entry, ...], watchlist: tuple[Instrument, ...]) -> Identities:
    groups = _link_receipts(_group(dict.fromkeys((*held, *map(_read_watched, watchlist)))))
    instruments = list(map(_make_instrument, _name_groups(groups), groups))
    owners = {
        one: its for group, its in zip(groups, instruments, strict=True) for one in group.entries
    }
    return Identities(frozenset(instruments), tuple(owners[entry] for entry in held))
