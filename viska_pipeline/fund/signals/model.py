"""What a day's report is computed from, and the signals that it is made of."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from functools import cached_property
from typing import Literal, NamedTuple, Self

from viska_pipeline.fund.book.contracts import Kind
from viska_pipeline.fund.book.movement import Movement

ViewKind = Literal["upgrade", "downgrade", "rating", "target_raised", "target_cut", "target"]
INFERRED = "inferred by a language model"


class Listing(NamedTuple):
    """A ticker, and the country in which it trades: "" when that is not known."""

    ticker: str
    market: str = ""
    is_receipt: bool = False


class Instrument(NamedTuple):
    """Something that research can name. A tuple, because sets of them are cache keys.

    `symbol` is its subject in signals: the ticker, or `TVK.DE` where companies share one.
    """

    symbol: str
    names: tuple[str, ...] = ()
    isins: tuple[str, ...] = ()
    aliases: tuple[str, ...] = ()
    listings: tuple[Listing, ...] = ()
    kind: Kind = "company"
    # Shown in place of a name, and never searched for.
    label: str = ""


@dataclass(frozen=True)
class Holding:
    """One position. `value` is in the book's currency, and negative when sold short.

    A derivative's `isin`, `conid`, `market` and `kind` are its underlying's.
    """

    symbol: str
    name: str
    value: Decimal | None
    short: bool = False
    isin: str | None = None
    underlying: str | None = None
    right: Literal["call", "put"] | None = None
    conid: str | None = None
    market: str = ""
    is_receipt: bool = False
    kind: Kind = "company"
    label: str = ""
    positions_date: date | None = None
    currency: str = ""
    mark: Decimal | None = None
    is_bond: bool = False


@dataclass(frozen=True)
class Book:
    book_date: date
    currency: str
    nav: Decimal | None
    holdings: tuple[Holding, ...]
    # Each is in order, and has several days where the accounts differ.
    positions_dates: tuple[date, ...] = ()
    nav_dates: tuple[date, ...] = ()


@dataclass(frozen=True)
class Said:
    """The manager's corrections of a note. `none` says that the note gives none."""

    subject: str | None = None
    rating: str | None = None
    stance: str | None = None
    prior_rating: str | None = None
    target: str | None = None
    prior_target: str | None = None

    @classmethod
    def of(cls, fields: Mapping[str, str]) -> Self:
        """A corrected publisher is already the parcel's source."""
        return cls(**{name: text for name, text in fields.items() if name != "publisher"})


@dataclass(frozen=True)
class Parcel:
    """A parcel without its body, which is fetched only when it has to be read.

    A revision made from the same original keeps the `batch_date` of the first, so it is no news.
    It counts from its `revised_date`, which leaves the reports before that as they were.
    """

    parcel_id: str
    title: str
    source: str
    tier: str
    batch_date: date
    report_date: date
    published: date | None = None
    superseded_date: date | None = None
    revised_date: date | None = None
    document_id: str | None = None
    description: str = ""
    said: Said = Said()

    @property
    def voice(self) -> str:
        """Who speaks. Two unknown publishers are not one source."""
        is_known = self.source != "unknown"
        return self.source if is_known else f"unknown:{self.document_id or self.parcel_id}"

    def stands_on(self, day: date) -> bool:
        return (self.revised_date or day) <= day < (self.superseded_date or date.max)

    @property
    def dated(self) -> date:
        """When the source spoke. A late arrival is as old as its text, not as its delivery."""
        return min(self.published or self.report_date, self.batch_date)


@dataclass(frozen=True)
class Policy:
    """The thresholds that shape a report. They are frozen into a pin with the other inputs."""

    window_days: int = 30
    half_life_days: int = 7
    large_share: float = 0.05
    several_sources: int = 2


@dataclass(frozen=True)
class Signal:
    """One finding. `quote` stands in the parcel's body at `offset`, counted in characters."""

    signal_id: str
    parcel_id: str
    subject: str
    offset: int
    quote: str
    rule: str


@dataclass(frozen=True)
class Tally(Signal):
    """An instrument or a theme in one parcel: how often it comes up, quoted once."""

    count: int


@dataclass(frozen=True)
class View(Signal):
    """A stated view. It is `reported` when the source relays what somebody else said."""

    kind: ViewKind
    direction: int
    rating: str | None
    target: str | None
    prior: str | None
    reported: bool

    @property
    def is_target(self) -> bool:
        return self.kind.startswith("target")


@dataclass(frozen=True)
class Inference(Signal):
    """What a model takes a newsletter to argue. It raises no flag and joins no consensus."""

    direction: int


@dataclass(frozen=True)
class Inputs:
    """Everything but the bodies that decides one day's bytes.

    Pins keep these across upgrades, so a new field, here or in any part, needs a default.
    """

    day: date
    parcels: tuple[Parcel, ...]
    book: Book | None
    book_note: str | None
    watchlist: tuple[Instrument, ...]
    vocabulary: dict[str, tuple[str, ...]]
    policy: Policy
    console_url: str = ""
    # Yesterday's, when that was another book.
    earlier_book: Book | None = None
    # The batch that was in yesterday's window, and is not in today's.
    lapsed: tuple[Parcel, ...] = ()
    movement: Movement | None = None
    inferred: tuple[Inference, ...] = ()


def name_kind(is_target: bool, move: int) -> ViewKind:
    """`move` is up when positive, and down when negative."""
    if is_target:
        return "target_raised" if move > 0 else "target_cut" if move < 0 else "target"
    return "upgrade" if move > 0 else "downgrade" if move < 0 else "rating"


def name_signal(*identity: object) -> str:
    """An id that depends only on what was found and where, so a rerun gives it again."""
    digest = hashlib.sha256("\0".join(map(str, identity)).encode()).hexdigest()
    return f"sig-{digest[:14]}"


class Quoted(NamedTuple):
    """A value, and the words that give it, which stand in the parcel's body at `offset`."""

    value: str
    offset: int
    quote: str


@dataclass(frozen=True)
class Call:
    """What a note on one company says of it. What the note does not state plainly is None.

    The subject's value is a symbol, and its quote is the title (at offset -1) if only that names
    it. A target is as printed, with its currency: `HK$41.0`. `dated` is an ISO date.
    """

    subject: Quoted
    rating: Quoted | None = None
    prior_rating: Quoted | None = None
    target: Quoted | None = None
    prior_target: Quoted | None = None
    horizon: Quoted | None = None
    dated: Quoted | None = None
    currency: str | None = None


@dataclass(frozen=True)
class Reading:
    mentions: tuple[Tally, ...]
    views: tuple[View, ...]
    themes: tuple[Tally, ...]
    fingerprint: str
    # Only a note on one company has a call.
    call: Call | None = None

    @cached_property
    def covered(self) -> dict[str, Signal]:
        """A signal for each instrument that the parcel names, or that it rates by its title."""
        return {signal.subject: signal for signal in (*self.views, *self.mentions)}
