"""The morning's three answers in words: what changed, how the book did, and what came.

The reports and the console's page lay out the same lines. Every link is a path in the console.
"""

from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from urllib.parse import quote

from viska_pipeline.fund.signals.changes import Move
from viska_pipeline.fund.signals.model import Parcel, Signal, View
from viska_pipeline.fund.signals.quoting import find_point, is_point, link_quote
from viska_pipeline.fund.signals.wording import Wording, say_date, say_list, say_source, say_view

_SUBJECTS_SHOWN, _CALLS_SHOWN = 4, 4
_NOT_AT_RISK = ("cash", "government")


@dataclass(frozen=True)
class Phrase:
    """Some words and where they lead. `earlier` is the old value, when it has its own quote."""

    words: str
    link: str | None = None
    direction: int = 0
    earlier: "Phrase | None" = None

    def __str__(self) -> str:
        return f"{self.words} {self.earlier}" if self.earlier else self.words


@dataclass(frozen=True)
class Line:
    """One note's news on one holding."""

    source: str
    dated: str
    phrases: list[Phrase]
    is_unread: bool = False


@dataclass(frozen=True)
class News:
    symbol: str
    name: str
    position: str
    link: str
    lines: list[Line]


@dataclass(frozen=True)
class Arrival:
    source: str
    title: str
    link: str
    subjects: str
    calls: list[Phrase]
    point: str


def link_holding(symbol: str) -> str:
    return f"/fund/holdings/{quote(symbol, safe='')}"


def _signed(figure: Decimal | float, form: str) -> str:
    return f"{figure:+z{form}}".replace("-", "−")


def _phrase(view: View, direction: int = 0, prefix: str = "") -> Phrase:
    return Phrase(prefix + say_view(view), link_quote(view), direction)


def say_move(move: Move) -> Phrase:
    view = move.view
    if move.initiates:
        return _phrase(view, view.direction, "Initiated at ")
    words, old = say_view(view), f" from {view.prior}"
    if move.earlier and words.endswith(old):
        old = old.strip() + " in its last note" * (move.earlier.parcel_id != view.parcel_id)
        earlier = Phrase(old, link_quote(move.earlier))
        return Phrase(words.rpartition(" from ")[0], link_quote(view), view.direction, earlier)
    return _phrase(view, view.direction)


class Morning:
    def __init__(self, words: Wording) -> None:
        self._words, self._day = words, words.day

    def _line(self, parcel: Parcel, phrases: list[Phrase], is_unread: bool = False) -> Line:
        """A note of the day itself needs no date."""
        dated = "" if parcel.dated == self._day.date else say_date(parcel.dated)
        return Line(say_source(parcel.source), dated, phrases, is_unread)

    @cached_property
    def news(self) -> list[News]:
        """Each holding with a changed call or an unread note, the largest first."""
        day, words = self._day, self._words
        lines: dict[str, list[Line]] = {}
        for change in day.changes:
            phrases = [*map(say_move, change.moves), *map(_phrase, change.kept)]
            lines.setdefault(change.symbol, []).append(self._line(change.parcel, phrases))
        for call in day.unread:
            parcel = day.parcels[call.parcel_id]
            note = Phrase(parcel.title, f"/fund/parcels/{parcel.parcel_id}")
            line = self._line(parcel, [Phrase("No call read"), note], is_unread=True)
            lines.setdefault(call.subject, []).append(line)
        return [
            News(one, words.name(one), words.position(one), link_holding(one), said)
            for one in day.ranks
            if (said := lines.get(one))
        ]

    def _say_nav(self) -> str | None:
        book, movement = self._day.inputs.book, self._day.inputs.movement
        if not book or book.nav is None:
            return None
        words = f"{book.currency} {book.nav:,.0f}"
        if not movement or not movement.nav_before or movement.nav_before < 0:
            return words
        change, since = book.nav - movement.nav_before, say_date(movement.since)
        if movement.gain is None:
            why = "the statements do not say what was paid in or out"
            if movement.unexplained:
                changed = say_list([*movement.unexplained])
                why = f"no trade or corporate action explains the change in {changed}"
            return f"{words}, {_signed(change, ',.0f')} since {since}. That is no return: {why}"
        share = _signed(movement.gain / movement.nav_before, ".2%")
        words += f", {share} ({_signed(movement.gain, ',.0f')}) since {since}"
        if flows := round(change - movement.gain):
            words += f", apart from {abs(flows):,} paid {'in' if flows > 0 else 'out'}"
        return words

    def _say_exposure(self) -> str | None:
        at_risk = [one.nav_share for one in self._day.exposures if one.kind not in _NOT_AT_RISK]
        if not (shares := [share for share in at_risk if share is not None]):
            return None
        words = f"gross {sum(map(abs, shares)):.1%}, net {_signed(sum(shares), '.1%')} of NAV"
        unknown = len(at_risk) - len(shares)
        return f"{words}, without {unknown} of unknown value" if unknown else words

    @cached_property
    def book(self) -> dict[str, list[Phrase]]:
        """Each heading of the book's section that has something under it."""
        day, movement = self._day, self._day.inputs.movement
        figures = {"NAV": self._say_nav(), "Exposure": self._say_exposure()}
        parts = {name: [Phrase(words)] for name, words in figures.items() if words}
        if movement:
            links = {one.symbol: link_holding(its.symbol) for one, its in day.holdings}
            parts["Largest moves"] = [
                Phrase(
                    f"{one.code} {_signed(one.change, '.1%')} ({_signed(one.gain, ',.0f')})",
                    links.get(one.code),
                    (one.gain > 0) - (one.gain < 0),
                )
                for one in movement.moves
            ]
            parts["Opened"] = [Phrase(code, links.get(code)) for code in movement.opened]
            parts["Closed"] = [Phrase(code) for code in movement.closed]
        return {name: phrases for name, phrases in parts.items() if phrases}

    @cached_property
    def digest(self) -> list[Arrival]:
        """Every parcel of the day: those on the largest holdings first, and re-sends last."""
        day = self._day
        readings = {entry.parcel.parcel_id: entry.reading for entry in day.fresh}
        about = {call.parcel_id: call.subject for call in day.calls}
        ranked = []
        for parcel in day.batch:
            subjects, calls, point = [], [], "Sent before, and not counted again."
            if reading := readings.get(parcel.parcel_id):
                most_named = sorted(reading.mentions, key=lambda one: -one.count)
                named: list[Signal] = [*reading.views, *most_named]
                subjects = list(dict.fromkeys(one.subject for one in named))
                if subject := about.get(parcel.parcel_id):
                    subjects = [subject]
                calls, point = self._list_calls(parcel, reading.views, subjects), parcel.description
                if not is_point(point):
                    point = find_point(day.fetch_body(parcel.parcel_id))
            more = f" and {len(subjects) - _SUBJECTS_SHOWN} more" * bool(subjects[_SUBJECTS_SHOWN:])
            shown = ", ".join(subjects[:_SUBJECTS_SHOWN]) + more
            about_it = say_source(parcel.source), parcel.title, f"/fund/parcels/{parcel.parcel_id}"
            arrival = Arrival(*about_it, shown, calls, "" if point == parcel.title else point)
            ranks = [day.ranks.get(one, len(day.ranks)) for one in subjects]
            ranked.append((min(ranks, default=len(day.ranks) + (not reading)), arrival))
        return [arrival for _, arrival in sorted(ranked, key=lambda pair: pair[0])]

    def _list_calls(
        self, parcel: Parcel, views: tuple[View, ...], subjects: list[str]
    ) -> list[Phrase]:
        def prefix(signal: Signal) -> str:
            return "" if subjects == [signal.subject] else f"{signal.subject} "

        ranks = self._day.ranks
        first = sorted(views, key=lambda one: (ranks.get(one.subject, len(ranks)), not one.rating))
        calls = [_phrase(one, one.direction, prefix(one)) for one in first[:_CALLS_SHOWN]]
        if rest := first[_CALLS_SHOWN:]:
            calls.append(Phrase(f"{len(rest)} more", link_quote(rest[0])))
        for one in self._day.inferred:
            if one.parcel_id == parcel.parcel_id:
                side = "bullish" if one.direction > 0 else "bearish"
                calls.append(Phrase(f"{prefix(one)}reads {side} (inferred)", link_quote(one)))
        return calls
