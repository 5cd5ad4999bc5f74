"""What changed between two books. Money paid in or out is not performance."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from decimal import Decimal

from viska_pipeline.core.database.db import Tx, value
from viska_pipeline.fund.book.holdings import Account, Book, Position

_MOVES_KEPT = 5
# A price that jumps this far while the quantity makes up for it is a split.
_SPLIT_JUMP, _SPLIT_SLACK = Decimal("0.18"), Decimal("0.1")

# Null unless statements list the cash transactions of every weekday, and each has a rate.
_FLOWS = """
select case when count(*) = count(paid) and not exists (
    select from generate_series(%(since)s::date + 1, %(day)s::date, interval '1 day') as days (day)
    where extract(isodow from day) < 6 and not exists (
        select from trading.statement_sections
        where (section, account_id) = ('cash_transactions', %(account)s)
            and to_date >= day::date and from_date <= day::date
    )
) then coalesce(sum(paid), 0) end
from (
    select amount * coalesce(fx_rate_to_base, case when currency = %(currency)s then 1 end, (
        select max(rate) from trading.fx_rates as fx
        where (fx.account_id, fx.period_date) = (c.account_id, c.period_date)
            and from_currency = c.currency
    )) as paid
    from trading.cash_transactions as c
    where account_id = %(account)s and period_date > %(since)s and period_date <= %(day)s
        and type ilike 'deposits%%'
) as flows
"""


@dataclass(frozen=True)
class PriceMove:
    """`gain` is what the move made on the earlier position, in the book's currency."""

    code: str
    change: float
    gain: Decimal


@dataclass(frozen=True)
class Movement:
    """`gain` is the change of NAV less money paid in or out, and None when that is not known."""

    since: date
    nav_before: Decimal | None
    gain: Decimal | None
    moves: tuple[PriceMove, ...]
    opened: tuple[str, ...]
    closed: tuple[str, ...]


def _measure_gain(tx: Tx, now: Account, then: Account | None) -> Decimal | None:
    """An account that joins the book brings its NAV with it, and has made nothing yet."""
    if not then:
        return Decimal(0)
    if now.nav is None or then.nav is None or not now.rate or not then.rate:
        return None
    period = {"since": then.nav_date, "day": now.nav_date}
    flows = value(tx, _FLOWS, {"account": now.account_id, "currency": now.currency, **period})
    return None if flows is None else (now.nav - flows) * now.rate - then.nav * then.rate


def _group(book: Book, by_conid: bool) -> dict[object, list[Position]]:
    lines: dict[object, list[Position]] = defaultdict(list)
    for one in book.positions:
        if one.quantity != 0:
            lines[one.conid if by_conid else (one.code, one.currency)].append(one)
    return lines


def _find_move(now: list[Position], then: list[Position]) -> Iterator[PriceMove]:
    mark = max(now, key=lambda one: one.positions_date).mark
    was = max(then, key=lambda one: one.positions_date).mark
    if not mark or not was or mark == was:
        return
    ratio = mark / was
    held, had = (sum(one.quantity or 0 for one in lines) for lines in (now, then))
    if had and abs(ratio - 1) > _SPLIT_JUMP and abs(ratio * held / had - 1) < _SPLIT_SLACK:
        return
    stake = sum((one.value or Decimal(0) for one in then), Decimal(0))
    yield PriceMove(now[0].code, float(round(ratio - 1, 4)), round(stake * (ratio - 1), 2))


def compare(tx: Tx, book: Book, earlier: Book) -> Movement | None:
    if not earlier.book_date or earlier.currency != book.currency:
        return None
    accounts = {one.account_id: one for one in earlier.accounts}
    gains = [_measure_gain(tx, one, accounts.get(one.account_id)) for one in book.accounts]
    by_conid = all(one.conid for one in (*book.positions, *earlier.positions))
    now, then = _group(book, by_conid), _group(earlier, by_conid)
    moves = [move for key in now if key in then for move in _find_move(now[key], then[key])]
    return Movement(
        earlier.positions_dates[-1],
        earlier.nav,
        None if None in gains else sum(filter(None, gains), Decimal(0)),
        tuple(sorted(moves, key=lambda one: -abs(one.gain))[:_MOVES_KEPT]),
        tuple(lines[0].code for key, lines in now.items() if key not in then),
        tuple(lines[0].code for key, lines in then.items() if key not in now),
    )
