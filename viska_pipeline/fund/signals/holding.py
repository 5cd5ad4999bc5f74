"""What is stored about one instrument: its position and trades, its calls and its notes."""

from datetime import date
from typing import Any

from viska_pipeline.core.database.catalog import exists
from viska_pipeline.core.database.db import Tx, rows, value
from viska_pipeline.fund.book.holdings import read_book
from viska_pipeline.fund.signals import store
from viska_pipeline.fund.signals.identity import Identities, identify
from viska_pipeline.fund.signals.inputs import as_book
from viska_pipeline.fund.signals.join import Coverage, Exposure, measure
from viska_pipeline.fund.signals.model import Book, Holding, Instrument
from viska_pipeline.fund.signals.morning import link_holding

Row = dict[str, Any]
MOST_TRADES = 50

_CONTRACTS = "(symbol, coalesce(currency, '')) IN (SELECT * FROM unnest(%s::text[], %s::text[]))"
_POSITIONS = f"""
    SELECT symbol, currency, period_date AS day, sum(quantity) AS quantity, max(mark_price) AS mark
    FROM trading.positions WHERE symbol = ANY(%s) AND {_CONTRACTS} AND period_date > %s::date - 730
    GROUP BY 1, 2, 3 ORDER BY 1, 2, 3
"""
_TRADES = f"""
    SELECT symbol, currency, coalesce(event_date, report_date) AS day, buy_sell, quantity, price
    FROM trading.trades WHERE symbol = ANY(%s) AND {_CONTRACTS}
    ORDER BY day DESC, occurred_at DESC, line DESC LIMIT {MOST_TRADES + 1}
"""
_NOTES = """
    SELECT parcel_id, title, parcels.source, inferred.direction, inferred.signal_id,
        inferred.quote, calls.status,
        coalesce(call_date, least(coalesce(published, report_date), parcels.batch_date)) AS day
    FROM (
        SELECT parcel_id, subject FROM signal_mentions WHERE subject = %(symbol)s
        UNION SELECT parcel_id, subject FROM signal_views WHERE subject = %(symbol)s
        UNION SELECT parcel_id, subject FROM signal_calls WHERE subject = %(symbol)s
    ) AS named
    JOIN okf_parcels AS parcels USING (parcel_id)
    LEFT JOIN signal_inferences AS inferred USING (parcel_id, subject)
    LEFT JOIN signal_calls AS calls USING (parcel_id, subject)
    ORDER BY day DESC, parcel_id LIMIT %(limit)s OFFSET %(offset)s
"""


def identify_on(tx: Tx, day: date) -> tuple[Book | None, Identities]:
    """The day's book, with the instruments that it and the watchlist make."""
    book = as_book(read_book(tx, day))
    return book, identify(book, store.read_watchlist(tx))


def link_contracts(tx: Tx, day: date) -> dict[tuple[str, str], str]:
    """The page of each contract in the day's book, by its symbol and currency."""
    book, (_, held) = identify_on(tx, day)
    pairs = zip(book.holdings if book else (), held, strict=True)
    return {(one.symbol, one.currency): link_holding(its.symbol) for one, its in pairs}


def find(tx: Tx, symbol: str, today: date) -> tuple[Instrument, list[Holding], Exposure | None]:
    """The instrument, and how it is held today. One that was sold keeps its name."""
    book, (instruments, held) = identify_on(tx, today)
    pairs = zip(book.holdings if book else (), held, strict=True)
    holdings = [one for one, its in pairs if its.symbol == symbol]
    exposures = {one.symbol: one for one in measure(book, held, Coverage([])) or ()}
    query = "SELECT max(batch_date) FROM signal_listings WHERE subject = %s"
    if all(one.symbol != symbol for one in instruments) and (last := value(tx, query, [symbol])):
        _, (instruments, _) = identify_on(tx, last)
    instrument = next((one for one in instruments if one.symbol == symbol), Instrument(symbol))
    return instrument, holdings, exposures.get(symbol)


def read_dealings(
    tx: Tx, symbol: str, holdings: list[Holding], today: date
) -> tuple[list[Row], list[Row]]:
    """Two years of positions and the latest trades, in every contract that it has been held by."""
    query = "SELECT DISTINCT code, currency FROM signal_listings WHERE subject = %s"
    contracts = list({*tx.execute(query, [symbol]), *((h.symbol, h.currency) for h in holdings)})
    codes, currencies = [one[0] for one in contracts], [one[1] for one in contracts]
    wanted = [codes, codes, currencies]
    return rows(tx, _POSITIONS, [*wanted, today]), rows(tx, _TRADES, wanted)


def read_calls(tx: Tx, symbol: str) -> tuple[list[Row], list[Row]] | None:
    """Its rating history, newest first, and its consensus. None until dbt has built them."""
    if not exists(tx, "consensus"):
        return None
    history = (
        "SELECT * FROM rating_history WHERE subject = %s ORDER BY call_date DESC, source, rating"
    )
    consensus = "SELECT * FROM consensus WHERE subject = %s ORDER BY brokers DESC, currency"
    return rows(tx, history, [symbol]), rows(tx, consensus, [symbol])


def read_notes(tx: Tx, symbol: str, limit: int, offset: int) -> list[Row]:
    return rows(tx, _NOTES, {"symbol": symbol, "limit": limit, "offset": offset})
