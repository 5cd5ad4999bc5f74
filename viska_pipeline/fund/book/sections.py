"""The sections of a Flex statement that Viska normalises, and the columns that each one fills."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal
from zoneinfo import ZoneInfo

BROKER_ZONE = ZoneInfo("America/New_York")

ValueType = Literal["text", "number", "rate", "day", "moment"]

# A flow speaks for every day of its statement's period, so a day without rows had none.
# A snapshot speaks for one day. A series speaks only for the days on which it has rows.
Shape = Literal["flow", "snapshot", "series"]

# From this rank on, a row sums many days and cannot be compared with any one of them.
PERIOD_SUMMARY_RANK = 2


@dataclass(frozen=True)
class Column:
    """`sources` are attribute names; the first with a value wins."""

    name: str
    type: ValueType
    sources: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Section:
    table: str
    shape: Shape
    # Each row element, with the level of detail that it has when it names none.
    elements: Mapping[str, str]
    # The levels that repeat other rows, ranked. Any other level is the finest, rank 0.
    coarser: Mapping[str, int]
    columns: tuple[Column, ...]
    # The columns whose daily sum is the same at every level of detail.
    totals: tuple[str, ...]

    @cached_property
    def consumed(self) -> frozenset[str]:
        """The attributes that columns hold in full. A time is not one: its zone may be unknown."""
        names = {name for column in self.columns for name in column.sources[:1]}
        return frozenset((names | {"reportDate", "levelOfDetail"}) - {"dateTime"})


def _columns(type: ValueType, /, **sources: str) -> tuple[Column, ...]:
    return tuple(Column(name, type, tuple(names.split())) for name, names in sources.items())


_MONEY = _columns("text", model="model", currency="currency")
_INSTRUMENT = (
    *_MONEY,
    *_columns("rate", fx_rate_to_base="fxRateToBase"),
    *_columns("text", asset_category="assetCategory", symbol="symbol", conid="conid", isin="isin"),
    *_columns("text", description="description actionDescription"),
)
_CONTRACT = (
    *_columns(
        "text",
        listing_exchange="listingExchange",
        underlying_symbol="underlyingSymbol",
        underlying_conid="underlyingConid",
        underlying_security_id="underlyingSecurityID",
        put_call="putCall",
    ),
    *_columns("number", multiplier="multiplier", strike="strike"),
    *_columns("day", expiry_date="expiry"),
)
_EVENT = (
    *_INSTRUMENT,
    *_columns("text", transaction_id="transactionID"),
    *_columns("day", event_date="tradeDate dateTime settleDate"),
    *_columns("moment", occurred_at="dateTime"),
)
_ACTION = (*_EVENT, *_columns("text", action_id="actionID", type="type"))
_TRADE = (
    *_EVENT,
    *_CONTRACT,
    *_columns("text", trade_id="tradeID", buy_sell="buySell"),
    *_columns("text", commission_currency="ibCommissionCurrency commissionCurrency"),
    *_columns("day", settle_date="settleDateTarget settleDate"),
    *_columns(
        "number",
        quantity="quantity",
        price="tradePrice price",
        proceeds="proceeds",
        commission="ibCommission commission",
        taxes="taxes tax",
        net_cash="netCash",
        realized_pnl="fifoPnlRealized",
    ),
)
_TRADE_SUMMARIES = {
    "Order": "ORDER",
    "SymbolSummary": "SYMBOL_SUMMARY",
    "AssetSummary": "ASSET_SUMMARY",
    "Lot": "CLOSED_LOT",
}
_TRADE_LEVELS = (*_TRADE_SUMMARIES.values(), "WASH_SALE")

POSITIONS = Section(
    "positions",
    "snapshot",
    {"OpenPosition": "SUMMARY"},
    {"LOT": 1},
    (
        *_INSTRUMENT,
        *_CONTRACT,
        *_columns(
            "number",
            quantity="position quantity",
            mark_price="markPrice",
            position_value="positionValue",
            cost_basis="costBasisMoney",
            unrealized_pnl="fifoPnlUnrealized",
        ),
    ),
    totals=("quantity", "position_value"),
)
NAV = Section(
    "nav",
    "series",
    {"EquitySummaryByReportDateInBase": "EQUITY_SUMMARY", "ChangeInNAV": "CHANGE_IN_NAV"},
    {"CHANGE_IN_NAV": 1},
    (
        *_MONEY,
        *_columns(
            "number",
            total="total endingValue",
            cash="cash",
            stock="stock",
            options="options",
            dividend_accruals="dividendAccruals",
            interest_accruals="interestAccruals",
        ),
    ),
    totals=("total",),
)
CASH = Section(
    "cash",
    "snapshot",
    {"CashReportCurrency": "CURRENCY"},
    {"BASE_SUMMARY": 1},
    (
        *_MONEY,
        *_columns(
            "number",
            starting_cash="startingCash",
            ending_cash="endingCash",
            ending_settled_cash="endingSettledCash",
        ),
    ),
    # Sums across currencies mean nothing, so a bare total never replaces the currencies.
    totals=(),
)
FX_RATES = Section(
    "fx_rates",
    "series",
    {"ConversionRate": "DETAIL"},
    {},
    (
        *_columns("text", from_currency="fromCurrency", to_currency="toCurrency"),
        *_columns("rate", rate="rate"),
    ),
    totals=(),
)
TRADES = Section(
    "trades",
    "flow",
    {"Trade": "EXECUTION", **_TRADE_SUMMARIES},
    {level: rank for rank, level in enumerate(_TRADE_LEVELS, start=1)},
    _TRADE,
    totals=("quantity", "proceeds"),
)
TRADE_CONFIRMS = replace(
    TRADES, table="trade_confirms", elements={"TradeConfirm": "EXECUTION", **_TRADE_SUMMARIES}
)
CASH_TRANSACTIONS = Section(
    "cash_transactions",
    "flow",
    {"CashTransaction": "DETAIL"},
    {"SUMMARY": 1},
    (*_ACTION, *_columns("day", settle_date="settleDate"), *_columns("number", amount="amount")),
    totals=("amount",),
)
CORPORATE_ACTIONS = Section(
    "corporate_actions",
    "flow",
    {"CorporateAction": "DETAIL"},
    {"SUMMARY": 1},
    (*_ACTION, *_columns("number", quantity="quantity", proceeds="proceeds", value="value")),
    totals=("quantity", "proceeds"),
)

# By the name of the child of FlexStatement. ChangeInNAV is its own only row.
BY_ELEMENT = {
    "OpenPositions": POSITIONS,
    "EquitySummaryInBase": NAV,
    "ChangeInNAV": NAV,
    "CashReport": CASH,
    "ConversionRates": FX_RATES,
    "Trades": TRADES,
    "TradeConfirms": TRADE_CONFIRMS,
    "CashTransactions": CASH_TRANSACTIONS,
    "CorporateActions": CORPORATE_ACTIONS,
}
