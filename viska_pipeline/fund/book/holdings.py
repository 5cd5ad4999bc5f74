"""The book as it stood on a given day. Other features read it through `read_book`."""

from dataclasses import dataclass
from datetime import date
from decimal import Decimal

from viska_pipeline.core.database.db import Tx, rows, value
from viska_pipeline.fund.book.contracts import Contract

# Positions dated on a weekend or a holiday go with the NAV of the session before.
_NAV_LAG_DAYS = 4
_MOST_NAMED = 5


@dataclass(frozen=True)
class Position(Contract):
    """`value` is in the book's currency and negative when short; None when it cannot be known."""

    account_id: str
    positions_date: date
    quantity: Decimal | None
    local_value: Decimal | None
    value: Decimal | None
    mark: Decimal | None = None


@dataclass(frozen=True)
class Account:
    """`nav` belongs to the positions' day, and `latest_nav` may be newer. Both in `currency`."""

    account_id: str
    currency: str | None
    positions_date: date | None
    nav_date: date | None
    nav: Decimal | None
    latest_nav_date: date | None
    latest_nav: Decimal | None
    # To the book's currency.
    rate: Decimal | None


@dataclass(frozen=True)
class Book:
    """Every active account together, as old as the oldest one's positions."""

    currency: str | None
    accounts: tuple[Account, ...]
    positions: tuple[Position, ...]

    @property
    def positions_dates(self) -> list[date]:
        return sorted({one.positions_date for one in self.accounts if one.positions_date})

    @property
    def nav_dates(self) -> list[date]:
        return sorted({one.nav_date for one in self.accounts if one.nav_date})

    @property
    def book_date(self) -> date | None:
        return min(self.positions_dates, default=None)

    @property
    def nav(self) -> Decimal | None:
        """What the positions are shares of. None unless every account has its part."""
        parts = [one.nav * one.rate for one in self.accounts if one.nav is not None and one.rate]
        return sum(parts, Decimal(0)) if parts and len(parts) == len(self.accounts) else None

    @property
    def unconverted(self) -> list[str]:
        """A sentence for each kind of figure that cannot be stated in the book's currency."""
        target = self.currency or "the base currency"
        cut_off = {one.account_id: one for one in self.accounts if not one.rate}
        said = [
            f"No rate converts account {name} from {one.currency or 'its unstated currency'} to "
            f"{target}, so the book has no total NAV."
            for name, one in cut_off.items()
        ]
        unvalued = [
            _describe_local_value(one)
            for one in self.positions
            if one.value is None and one.quantity != 0 and one.account_id not in cut_off
        ]
        if unvalued:
            more = f" and {len(unvalued) - _MOST_NAMED:,} more" if unvalued[_MOST_NAMED:] else ""
            said.append(
                f"No value in {target} is known for {', '.join(unvalued[:_MOST_NAMED])}{more}. "
                "The Flex query needs Position Value, Currency and FX Rate To Base."
            )
        return said


def _describe_local_value(position: Position) -> str:
    if position.local_value is None or not position.currency:
        return position.code
    return f"{position.code} ({position.currency} {position.local_value:,.0f})"


# An account that sold everything has a positions section and no rows, so the section gives the day.
_ACCOUNTS = """
select a.account_id, positions_date, nav.nav_date, nav.nav,
    latest.nav_date as latest_nav_date, latest.nav as latest_nav,
    trading.find_base_currency(a.account_id, coalesce(positions_date, %(day)s)) as currency
from trading.accounts a
cross join lateral (
    select max(to_date) as positions_date from trading.statement_sections
    where section = 'positions' and account_id = a.account_id and to_date <= %(day)s
) held
left join lateral (
    select period_date as nav_date, sum(total) as nav from trading.nav
    where account_id = a.account_id and total is not null and period_date <= %(day)s
    group by period_date order by period_date desc limit 1
) latest on true
left join lateral (
    select period_date as nav_date, sum(total) as nav from trading.nav
    where account_id = a.account_id and total is not null and period_date between
        coalesce(positions_date - %(lag)s, latest.nav_date)
        and coalesce(positions_date, latest.nav_date)
    group by period_date order by period_date desc limit 1
) nav on true
where (a.retired_date is null or a.retired_date >= %(day)s)
    and coalesce(positions_date, latest.nav_date) is not null
order by a.account_id
"""

_POSITIONS = """
select account_id, period_date as positions_date, symbol, description as name, isin, conid,
    currency, asset_category, attributes ->> 'subCategory' as sub_category, listing_exchange,
    underlying_symbol, underlying_conid, underlying_security_id,
    attributes ->> 'underlyingListingExchange' as underlying_exchange, put_call, quantity,
    position_value as local_value, mark_price as mark,
    trim_scale(coalesce(
        base_value * %(rate)s::numeric, case when currency = %(currency)s then position_value end
    )) as value
from trading.valued_positions
where account_id = %(account_id)s and period_date = %(positions_date)s
order by symbol collate "C", conid collate "C", line
"""


def read_book(conn: Tx, day: date) -> Book:
    """Give each account's latest positions on or before `day`, with the NAV of their own day.

    Accounts with different base currencies are stated in the first account's.
    """
    found = rows(conn, _ACCOUNTS, {"day": day, "lag": _NAV_LAG_DAYS})
    currency = next((row["currency"] for row in found if row["currency"]), None)
    accounts = [
        Account(**row, rate=_find_rate(conn, row["currency"], currency, day)) for row in found
    ]
    asked = ({**vars(account), "currency": currency} for account in accounts)
    positions = (Position(**row) for params in asked for row in rows(conn, _POSITIONS, params))
    return Book(currency, tuple(accounts), tuple(positions))


def _find_rate(conn: Tx, source: str | None, target: str | None, day: date) -> Decimal | None:
    if source == target:
        return Decimal(1)
    query = """
        select case when from_currency = %(source)s then rate else 1 / rate end
        from trading.fx_rates
        where (from_currency, to_currency) in ((%(source)s, %(target)s), (%(target)s, %(source)s))
            and rate > 0 and period_date <= %(day)s
        order by period_date desc, from_currency = %(source)s desc, account_id limit 1
    """
    rate: Decimal | None = value(conn, query, {"source": source, "target": target, "day": day})
    return rate
