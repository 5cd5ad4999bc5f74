"""Gathers each day's inputs: only the parcels and the book that belonged to it."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from datetime import date, timedelta
from functools import lru_cache, partial

from viska_pipeline.core.database.db import Tx
from viska_pipeline.fund.book import holdings
from viska_pipeline.fund.book.freshness import find_last_session
from viska_pipeline.fund.book.gate import has_broker
from viska_pipeline.fund.book.holdings import Account, Position
from viska_pipeline.fund.book.movement import compare
from viska_pipeline.fund.book.settings import FlexSettings
from viska_pipeline.fund.signals import store
from viska_pipeline.fund.signals.model import Book, Holding, Inputs, Policy
from viska_pipeline.fund.signals.themes import DEFAULT_VOCABULARY
from viska_pipeline.fund.signals.wording import say_date

_DAY = timedelta(days=1)


def widen(span: store.Span, policy: Policy) -> store.Span:
    """The batches that those days look back on."""
    return span[0] - timedelta(days=policy.window_days - 1), span[1]


def read_vocabulary(tx: Tx) -> dict[str, tuple[str, ...]]:
    return store.read_vocabulary(tx) or DEFAULT_VOCABULARY


def _as_holding(position: Position) -> Holding:
    return Holding(
        position.code,
        position.name or "",
        position.value,
        short=(position.quantity or position.value or 0) < 0,
        isin=position.subject_isin,
        underlying=position.underlying,
        right=position.right,
        conid=position.subject_conid,
        market=position.market,
        is_receipt=position.is_receipt,
        kind=position.kind,
        label=position.label,
        positions_date=position.positions_date,
        currency=position.currency or "",
        mark=position.mark,
        is_bond=position.asset_category in ("BOND", "BILL"),
    )


def as_book(found: holdings.Book) -> Book | None:
    if not found.book_date:
        return None
    return Book(
        found.book_date,
        found.currency or "",
        found.nav,
        tuple(_as_holding(one) for one in found.positions if one.quantity != 0),
        tuple(found.positions_dates),
        tuple(found.nav_dates),
    )


def _note_dates(account: Account, session: date, is_alone: bool) -> Iterator[str]:
    whose = "" if is_alone else f" of {account.account_id}"
    if not account.positions_date:
        yield f"No statement gives the positions{whose}."
        return
    if account.positions_date < session:
        day = say_date(account.positions_date)
        yield f"The positions{whose} are those of {day}, the latest by this day."
    if account.latest_nav_date and account.latest_nav_date != account.nav_date:
        yield (
            f"The NAV{whose} on {say_date(account.latest_nav_date)} was "
            f"{account.currency or ''} {account.latest_nav:,.0f}; shares do not use it."
        )


def _note_book(found: holdings.Book | None, day: date, calendar: str | None) -> str | None:
    """What a reader must be told about it."""
    if not found:
        return "Research only: no broker is configured, so nothing is joined with a book."
    if not found.book_date:
        return "Research only: no statement of positions is as early as this day."
    session, is_alone = find_last_session(day, calendar), len(found.accounts) == 1
    notes = [note for one in found.accounts for note in _note_dates(one, session, is_alone)]
    notes += found.unconverted
    if not found.nav or found.nav < 0:
        notes.append("No positive NAV is known for the positions' day, so none has a share of it.")
    return " ".join(notes) or None


def gather_inputs(
    tx: Tx, span: store.Span, policy: Policy, flex: FlexSettings, console_url: str = ""
) -> list[Inputs]:
    parcels = store.read_parcels(tx, widen((span[0] - _DAY, span[1]), policy))
    arrived = [parcel.batch_date for parcel in parcels]
    shared = store.read_watchlist(tx), read_vocabulary(tx), policy, console_url
    keeps_book = has_broker(tx, flex)
    read_book = lru_cache(maxsize=8)(partial(holdings.read_book, tx))
    inputs = []
    for day in (span[0] + offset * _DAY for offset in range((span[1] - span[0]).days + 1)):
        start, _ = widen((day, day), policy)
        window = parcels[bisect_left(arrived, start) : bisect_right(arrived, day)]
        current = tuple(one for one in window if one.stands_on(day))
        found = read_book(day) if keeps_book else None
        book, note = as_book(found) if found else None, _note_book(found, day, flex.calendar)
        yesterdays = movement = None
        if found and book:
            stated = book.positions_dates[-1]
            earlier = read_book(stated - _DAY)
            movement = compare(tx, found, earlier)
            yesterdays = as_book(earlier) if stated == day else None
        inferred = store.read_inferences(tx, [one for one in current if one.batch_date == day])
        left = parcels[bisect_left(arrived, start - _DAY) : bisect_left(arrived, start)]
        lapsed = tuple(one for one in left if one.stands_on(day - _DAY))
        inputs.append(
            Inputs(day, current, book, note, *shared, yesterdays, lapsed, movement, inferred)
        )
    return inputs
