"""The join of the research with the book: exposure per instrument, and what deserves a look."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Literal

from viska_pipeline.fund.book.contracts import Kind
from viska_pipeline.fund.signals.graph import Entry
from viska_pipeline.fund.signals.model import Book, Holding, Instrument, Policy, Signal, View

FlagKind = Literal["opposed", "disagreement", "uncovered", "not_held"]
Direction = Literal["long", "short", "flat"]


@dataclass(frozen=True)
class Exposure:
    """`nav_share` is negative when the fund gains from a fall, and None when it is not known."""

    symbol: str
    direction: Direction | None
    nav_share: float | None
    has_options: bool
    parcels: int
    sources_for: int
    sources_against: int
    positions_date: date
    kind: Kind

    def lacks_coverage(self, policy: Policy) -> bool:
        return abs(self.nav_share or 0) >= policy.large_share and not self.parcels


@dataclass(frozen=True)
class Flag:
    """It is `new` when it did not stand the day before."""

    flag_id: str
    kind: FlagKind
    symbol: str
    new: bool
    evidence: Sequence[Signal]


class Coverage:
    """What each source has said about each instrument, the latest word last."""

    def __init__(self, entries: Sequence[Entry]) -> None:
        self.parcels: dict[str, int] = defaultdict(int)
        self.raised: dict[str, dict[str, Signal]] = defaultdict(dict)
        self.stances: dict[str, dict[tuple[str, bool], View]] = defaultdict(dict)
        for parcel, reading, _ in sorted(entries, key=lambda entry: entry.parcel.dated):
            for symbol, signal in reading.covered.items():
                self.parcels[symbol] += 1
                self.raised[symbol][parcel.voice] = signal
            for view in reading.views:
                stances, speaker = self.stances[view.subject], (parcel.voice, view.reported)
                if _replaces(view, stances.get(speaker)):
                    stances[speaker] = view

    def sided(self, symbol: str, direction: int) -> list[View]:
        """One view per source: its own, or failing that one that it relays."""
        stances = self.stances.get(symbol, {})
        return [
            view
            for (source, reported), view in sorted(stances.items())
            if view.direction == direction and not (reported and (source, False) in stances)
        ]


def _replaces(view: View, standing: View | None) -> bool:
    """A rating outranks a price target: a Buy with a trimmed target is still a Buy."""
    if standing is None:
        return True
    if view.is_target:
        return standing.is_target and view.kind != "target"
    is_echo = view.parcel_id == standing.parcel_id and view.kind == "rating"
    return not is_echo or standing.is_target


def measure(
    book: Book | None, held: Sequence[Instrument], coverage: Coverage
) -> list[Exposure] | None:
    """Net each instrument's positions, largest first. Options count at their market value."""
    if not book:
        return None
    lines: dict[Instrument, list[Holding]] = defaultdict(list)
    for holding, instrument in zip(book.holdings, held, strict=True):
        lines[instrument].append(holding)
    exposures = [_net(book, instrument, its, coverage) for instrument, its in lines.items()]
    return sorted(exposures, key=lambda one: (-abs(one.nav_share or 0), one.symbol))


def _net(book: Book, instrument: Instrument, lines: list[Holding], coverage: Coverage) -> Exposure:
    symbol, nav = instrument.symbol, book.nav or Decimal(0)
    parts = [one.value and (-one.value if one.right == "put" else one.value) for one in lines]
    sides = {-1 if one.short != (one.right == "put") else 1 for one in lines}
    net = None if None in parts else sum(filter(None, parts), Decimal(0))
    side = sum(sides) if net is None or not any(parts) else net
    direction: Direction = "long" if side > 0 else "short" if side < 0 else "flat"
    return Exposure(
        symbol,
        None if net is None and not side else direction,
        float(round(net / nav, 4)) if net is not None and nav > 0 else None,
        any(one.right for one in lines),
        coverage.parcels.get(symbol, 0),
        len(coverage.sided(symbol, 1)),
        len(coverage.sided(symbol, -1)),
        min(one.positions_date or book.book_date for one in lines),
        instrument.kind,
    )


def find_flags(
    exposures: Sequence[Exposure] | None, coverage: Coverage, policy: Policy
) -> Iterator[tuple[tuple[FlagKind, str], Sequence[Signal]]]:
    """Without a book (`exposures` is None), only disagreement between sources can be flagged."""
    for one in exposures or ():
        side = {"long": 1, "short": -1}.get(one.direction or "")
        if side and (against := coverage.sided(one.symbol, -side)):
            yield ("opposed", one.symbol), against
    held = dict.fromkeys(one.symbol for one in exposures or ())
    for symbol in held | dict.fromkeys(sorted(coverage.stances)):
        # A source that relays another's call has not taken a side.
        own = [v for side in (1, -1) for v in coverage.sided(symbol, side) if not v.reported]
        if len({view.direction for view in own}) > 1:
            yield ("disagreement", symbol), own
    for one in exposures or ():
        if one.kind == "company" and one.lacks_coverage(policy):
            yield ("uncovered", one.symbol), ()
    for symbol, raised in sorted(coverage.raised.items(), key=lambda one: (-len(one[1]), one[0])):
        if exposures is not None and symbol not in held and len(raised) >= policy.several_sources:
            stances = coverage.stances.get(symbol, {})
            best = (stances.get((source, False), raised[source]) for source in sorted(raised))
            yield ("not_held", symbol), list(best)
