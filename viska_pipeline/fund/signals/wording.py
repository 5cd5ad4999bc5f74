"""How the report puts a day's findings into words. Each format only lays them out."""

import re
from collections import Counter
from dataclasses import dataclass
from datetime import date
from functools import cached_property

from viska_pipeline.fund.research import houses
from viska_pipeline.fund.signals.day import Day
from viska_pipeline.fund.signals.join import Exposure, FlagKind
from viska_pipeline.fund.signals.lexicon import trim_name
from viska_pipeline.fund.signals.model import Book, Instrument, Parcel, Signal, View
from viska_pipeline.fund.signals.quoting import read_table
from viska_pipeline.fund.signals.standing import CORRECTED

# A two-minute read. The JSON holds whatever these leave out.
FLAGS_SHOWN = 4
QUOTES_SHOWN = 3
ROWS_SHOWN = 15
THEMES_SHOWN = 6
_CHANGES_NAMED = 12

FLAG_LABELS: dict[FlagKind, str] = {
    "opposed": "Against the position",
    "disagreement": "Sources disagree",
    "uncovered": "No recent coverage",
    "not_held": "Raised, not held",
}
_HEADLINES = {
    "opposed": "research goes against the fund on {}",
    "disagreement": "sources disagree on {}",
    "uncovered": "no recent coverage of {}",
    "not_held": "several sources raise {} (not held)",
}
_VERBS = {
    "upgrade": "Upgrade",
    "downgrade": "Downgrade",
    "target_raised": "Target raised",
    "target_cut": "Target cut",
}
_DAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"]
_MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"]


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def say_list(symbols: list[str], most: int = 4) -> str:
    rest = symbols[most - 1 :]
    *first, last = [*symbols[: most - 1], f"{len(rest)} more"] if rest[1:] else symbols
    return f"{', '.join(first)} and {last}" if first else last


def say_date(day: date) -> str:
    """Spelt here, because `strftime` follows the machine's locale."""
    return f"{day.day} {_MONTHS[day.month - 1]} {day.year}"


def say_book(book: Book) -> str:
    """NAV has its own date wherever that is not the positions'."""
    days = book.positions_dates or (book.book_date,)
    words = f"book of {say_list([*map(say_date, days)])}"
    if book.nav:
        words += f", NAV {book.currency} {book.nav:,.0f}"
        if book.nav_dates not in ((), days):
            words += f" of {say_list([*map(say_date, book.nav_dates)])}"
    return words


def say_name(instrument: Instrument) -> str:
    name = trim_name(next(iter(instrument.names), ""))
    if not name or name == instrument.symbol:
        return instrument.label
    return re.sub(r"\w{2,}", lambda word: word[0].title(), name) if name.isupper() else name


say_source = houses.spell


def say_view(view: View) -> str:
    value = view.rating or view.target
    if verb := _VERBS.get(view.kind):
        words = verb + (f" to {value}" if value else "")
    else:
        words = f"Target {value}" if view.kind == "target" else str(value)
    words += f" from {view.prior}" if view.prior and view.prior != value else ""
    return words + " (second-hand)" * view.reported + " (corrected)" * (view.rule == CORRECTED)


def say_position(exposure: Exposure | None) -> str:
    if exposure is None:
        return "not held"
    share = "" if exposure.nav_share is None else f" {abs(exposure.nav_share):.1%}"
    return f"{exposure.direction or 'held'}{share}{' (options)' * exposure.has_options}"


@dataclass(frozen=True)
class Citation:
    """`table` has the rows in which the quote lies, if it lies in any."""

    signal: Signal
    parcel: Parcel
    table: list[list[str]] | None

    @property
    def is_quoted(self) -> bool:
        """A corrected view is the manager's word, and the note's would not bear it out."""
        return self.signal.rule != CORRECTED


@dataclass(frozen=True)
class Item:
    """An instrument that deserves a look, with every flag on it."""

    symbol: str
    name: str
    position: str
    kinds: list[FlagKind]
    new: bool
    citations: list[Citation]
    more: int


class Wording:
    def __init__(self, day: Day) -> None:
        self.day = day
        self.book = day.inputs.book
        self.window_days = day.inputs.policy.window_days
        self.title = f"Signals for {_DAYS[day.date.weekday()]} {say_date(day.date)}"
        self.notes = [note for note in (day.inputs.book_note, day.volume_warning) if note]
        self.notes += [
            f"The statements give {one.symbol} no name, so its coverage is not known. "
            f"`viska signals watch {one.symbol} --name NAME` gives it one."
            for one in day.exposures
            if one.kind == "unnamed" and one.lacks_coverage(day.inputs.policy)
        ]
        self._exposures = {exposure.symbol: exposure for exposure in day.exposures}
        self._instruments = {one.symbol: one for one in day.instruments}

    def name(self, symbol: str) -> str:
        return say_name(self._instruments[symbol]) if symbol in self._instruments else ""

    def position(self, symbol: str) -> str:
        if not self.book:
            return ""
        exposure = self._exposures.get(symbol)
        if exposure and len(self.book.positions_dates) > 1:
            return f"{say_position(exposure)} on {say_date(exposure.positions_date)}"
        return say_position(exposure)

    def cite(self, signal: Signal) -> Citation:
        is_row = "|" in signal.quote
        table = read_table(self.day.fetch_body(signal.parcel_id), signal) if is_row else None
        return Citation(signal, self.day.parcels[signal.parcel_id], table)

    @property
    def verdict(self) -> str:
        day = self.day
        if day.changes or day.unread or any(flag.new for flag in day.flags):
            return "attention"
        return "clear" if day.fresh else "nothing_new"

    @property
    def headline(self) -> str:
        if self.verdict == "nothing_new":
            only = "only re-sent reports" if self.day.batch else "no research"
            return f"Nothing new: {only} arrived."
        if self.verdict == "clear":
            return "The day's research changes no call on a holding, and raises no new flag."
        clauses = []
        if changed := list(dict.fromkeys(one.symbol for one in self.day.changes)):
            clauses.append(f"calls changed on {say_list(changed, _CHANGES_NAMED)}")
        for kind, clause in _HEADLINES.items():
            if symbols := [one.symbol for one in self.day.flags if one.new and one.kind == kind]:
                clauses.append(clause.format(say_list(symbols)))
        if unread := list(dict.fromkeys(call.subject for call in self.day.unread)):
            clauses.append(f"no call read on {say_list(unread)}")
        headline = "; ".join(clauses)
        return f"{headline[0].upper()}{headline[1:]}."

    @property
    def facts(self) -> str:
        day = self.day
        sources = {entry.parcel.voice for entry in day.fresh}
        facts = [f"{count(len(day.fresh), 'new report')} from {count(len(sources), 'source')}"]
        if resent := len(day.batch) - len(day.fresh):
            facts.append(f"{resent} re-sent and not counted again")
        facts.append(f"{len(day.entries)} in the last {self.window_days} days")
        if self.book:
            facts.append(say_book(self.book))
        return " · ".join(facts)

    @cached_property
    def items(self) -> list[Item]:
        """New before standing, then in the order of the flags: gravest kind, largest position."""
        items = []
        for symbol in dict.fromkeys(flag.symbol for flag in self.day.flags):
            raised = [flag for flag in self.day.flags if flag.symbol == symbol]
            evidence = list(dict.fromkeys(one for flag in raised for one in flag.evidence))
            about = symbol, self.name(symbol), self.position(symbol)
            kinds, is_new = [flag.kind for flag in raised], any(flag.new for flag in raised)
            cited = [*map(self.cite, self._pick(evidence))]
            items.append(Item(*about, kinds, is_new, cited, len(evidence) - len(cited)))
        return sorted(items, key=lambda item: not item.new)

    def _pick(self, evidence: list[Signal]) -> list[Signal]:
        """The latest word from each side first, so that a disagreement shows both."""
        latest = sorted(
            evidence, key=lambda one: self.day.parcels[one.parcel_id].dated, reverse=True
        )
        sides = {getattr(one, "direction", 0): one for one in (*evidence, *reversed(latest))}
        return list(dict.fromkeys([*sides.values(), *latest]))[:QUOTES_SHOWN]

    @property
    def themes(self) -> list[tuple[str, int, int]]:
        """The heaviest themes, each with its reports in the window and in the batch."""
        weights: dict[str, float] = {}
        reports: Counter[str] = Counter()
        for entry in self.day.entries:
            for theme in entry.reading.themes:
                weights[theme.subject] = weights.get(theme.subject, 0) + entry.weight
                reports[theme.subject] += 1
        today = Counter(theme.subject for theme in self.day.themes)
        heaviest = sorted(weights, key=lambda theme: (-round(weights[theme], 4), theme))
        return [(theme, reports[theme], today[theme]) for theme in heaviest[:THEMES_SHOWN]]
