"""Writes invented Flex statements, for the demo, the tests and the benchmark."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from xml.sax.saxutils import quoteattr

ACCOUNT_ID = "U7700001"


@dataclass(frozen=True)
class Holding:
    symbol: str
    name: str
    quantity: int
    price: str
    isin: str = ""
    currency: str = "USD"
    rate: str = "1"
    # An option names its underlying, and is a "P" or a "C".
    underlying: str = ""
    put_call: str = ""
    category: str = "STK"
    exchange: str = ""

    @property
    def multiplier(self) -> int:
        return 100 if self.put_call else 1

    @property
    def value(self) -> Decimal:
        # A bond's price is a percentage of its face value.
        scale = Decimal("0.01") if self.category == "BOND" else self.multiplier
        return self.quantity * scale * Decimal(self.price)


def write_element(name: str, /, *children: str, **attributes: object) -> str:
    """Dates and times are spelled as a Flex query spells them by default."""
    text = "".join(f" {key}={quoteattr(_spell(value))}" for key, value in attributes.items())
    if not children:
        return f"<{name}{text} />"
    return "\n".join((f"<{name}{text}>", *children, f"</{name}>"))


def write_statement(
    *sections: str,
    day: date,
    first_day: date | None = None,
    generated_at: datetime | str | None = None,
    account_id: str = ACCOUNT_ID,
) -> str:
    return write_element(
        "FlexStatement",
        *sections,
        accountId=account_id,
        fromDate=first_day or day,
        toDate=day,
        whenGenerated=generated_at or datetime.combine(day + timedelta(days=1), time(4)),
    )


def write_file(*statements: str, query_name: str = "Daily book", kind: str = "AF") -> bytes:
    listed = write_element("FlexStatements", *statements, count=len(statements))
    return write_element("FlexQueryResponse", listed, queryName=query_name, type=kind).encode()


def write_balances(day: date, holdings: Sequence[Holding], cash: Decimal | int) -> list[str]:
    """The sections that describe a dollar account at the day's close. They reconcile."""
    invested = sum(holding.value * Decimal(holding.rate) for holding in holdings)
    rates = {h.currency: h.rate for h in holdings if h.currency != "USD"}
    nav = {"cash": cash, "dividendAccruals": 0, "total": invested + cash}
    return [
        write_element("AccountInformation", currency="USD"),
        write_element(
            "EquitySummaryInBase",
            write_element("EquitySummaryByReportDateInBase", reportDate=day, **nav),
        ),
        write_element(
            "CashReport",
            write_element("CashReportCurrency", currency="BASE_SUMMARY", endingCash=cash),
            write_element("CashReportCurrency", currency="USD", endingCash=cash),
        ),
        write_element("OpenPositions", *_write_positions(day, holdings)),
        write_element(
            "ConversionRates",
            *(
                write_element(
                    "ConversionRate", reportDate=day, fromCurrency=name, toCurrency="USD", rate=rate
                )
                for name, rate in rates.items()
            ),
        ),
    ]


def _write_positions(day: date, holdings: Sequence[Holding]) -> Iterable[str]:
    for holding in holdings:
        for level in ("SUMMARY", "LOT"):
            yield write_element(
                "OpenPosition",
                currency=holding.currency,
                fxRateToBase=holding.rate,
                assetCategory="OPT" if holding.put_call else holding.category,
                listingExchange=holding.exchange,
                symbol=holding.symbol,
                description=holding.name,
                isin=holding.isin,
                underlyingSymbol=holding.underlying,
                putCall=holding.put_call,
                multiplier=holding.multiplier,
                reportDate=day,
                position=holding.quantity,
                markPrice=holding.price,
                positionValue=holding.value,
                levelOfDetail=level,
            )


def _spell(value: object) -> str:
    if isinstance(value, date):
        return value.strftime("%Y%m%d;%H%M%S" if isinstance(value, datetime) else "%Y%m%d")
    return str(value)
