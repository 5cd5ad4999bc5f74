"""What changed between two books. What was paid or moved in or out is not performance."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from decimal import Decimal

from viska_pipeline.core.database.db import Tx, value
from viska_pipeline.fund.book.holdings import Account, Book, Position

_MOVES_KEPT = 5
# A price that jumps this far, while no trade explains the new quantity, may be a split.
_SPLIT_JUMP = Decimal("0.18")

# Null unless statements list the cash transactions of every weekday, each with type and rate.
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
    )) * case when type is not null then 1 end as paid
    from trading.cash_transactions as c
    where account_id = %(account)s and period_date > %(since)s and period_date <= %(day)s
        and (type is null or type ilike 'deposits%%')
) as flows
"""

_BETWEEN = "account_id = %(account)s and period_date > %(since)s and period_date <= %(day)s"
# A quantity that trades and corporate actions leave unexplained was transferred, or the query
# lacks a section. A transfer of cash is no cash transaction, and shows in the cash report.
_EVENTS = f"""
with changes as (
    select conid, symbol, asset_category, quantity, null as action from trading.positions
    where (account_id, period_date) = (%(account)s, %(since)s)
    union all select conid, symbol, asset_category, -quantity, null from trading.positions
    where (account_id, period_date) = (%(account)s, %(day)s)
    union all select conid, symbol, asset_category, quantity, null from trading.trades
    where {_BETWEEN}
    union all select conid, symbol, asset_category, quantity, coalesce(type, '')
    from trading.corporate_actions where {_BETWEEN}
)
select coalesce(min(symbol), 'a position'), coalesce(sum(quantity), 0) <> 0,
    count(action) > 0, bool_or(action in ('FS', 'FI', 'RS'))
from changes
where asset_category is distinct from 'CASH' and coalesce(symbol, '') !~ '^[A-Z]{{3}}[.][A-Z]{{3}}$'
group by case when (select bool_and(conid is not null) from changes) then conid else symbol end
union all select 'cash', true, false, false from trading.cash where {_BETWEEN}
    and concat(attributes ->> 'accountTransfers', attributes ->> 'internalTransfers') ~ '[1-9]'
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
    # What changed with no trade or corporate action behind it, as in a transfer.
    unexplained: tuple[str, ...] = ()
    splits: tuple[str, ...] = ()


def _measure_gain(tx: Tx, now: Account, then: Account) -> Decimal | None:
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


def _find_move(now: list[Position], then: list[Position], may_split: bool) -> Iterator[PriceMove]:
    mark, was = (max(lines, key=lambda one: one.positions_date).mark for lines in (now, then))
    if (
        mark
        and was
        and (change := mark / was - 1)
        and not (may_split and abs(change) > _SPLIT_JUMP)
    ):
        stake = sum(one.value or 0 for one in then)
        yield PriceMove(now[0].code, float(round(change, 4)), round(stake * change, 2))


def compare(tx: Tx, book: Book, earlier: Book) -> Movement | None:
    if not earlier.book_date or earlier.currency != book.currency:
        return None
    accounts = {one.account_id: one for one in earlier.accounts}
    gains, events = [], []
    # An account that joins the book brings its NAV with it, and has made nothing yet.
    for one in book.accounts:
        if was := accounts.get(one.account_id):
            gains.append(_measure_gain(tx, one, was))
            period = {"since": was.positions_date, "day": one.positions_date}
            events += tx.execute(_EVENTS, {"account": one.account_id, **period}).fetchall()
    unexplained = sorted({code for code, is_unexplained, *_ in events if is_unexplained})
    # Across a split or a spin-off, two marks are not of the same thing.
    restruck = {code for code, _, has_action, _ in events if has_action}
    by_conid = all(one.conid for one in (*book.positions, *earlier.positions))
    now, then = _group(book, by_conid), _group(earlier, by_conid)
    moves = [
        move
        for key, lines in now.items()
        if key in then and lines[0].code not in restruck
        for move in _find_move(lines, then[key], lines[0].code in unexplained)
    ]
    return Movement(
        earlier.positions_dates[-1],
        earlier.nav,
        None if unexplained or None in gains else sum(filter(None, gains), Decimal(0)),
        tuple(sorted(moves, key=lambda one: -abs(one.gain))[:_MOVES_KEPT]),
        tuple(lines[0].code for key, lines in now.items() if key not in then),
        tuple(lines[0].code for key, lines in then.items() if key not in now),
        tuple(unexplained),
        tuple(sorted({code for code, *_, is_split in events if is_split})),
    )
