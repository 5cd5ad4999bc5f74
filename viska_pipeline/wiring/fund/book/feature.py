"""The broker's book: saved statements, and pulls from the Flex Web Service."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

from viska_pipeline.bootstrap.app import App
from viska_pipeline.bootstrap.feature import Feature, Finding
from viska_pipeline.core.faults import Refused, Waiting
from viska_pipeline.core.incoming import arrivals
from viska_pipeline.core.incoming.arrivals import Apply, Arrival, Kind, Progress, Receipt
from viska_pipeline.fund.book import settings as flex
from viska_pipeline.fund.book.settings import FILE_KIND, PULL_KIND, WORKFLOW, FlexSettings

if TYPE_CHECKING:
    from viska_pipeline.adapters.flex_service import FlexService
    from viska_pipeline.fund.book.handlers import Puller

_CREDENTIALS = "flex.token and flex.query_id"


def broker(app: App) -> "FlexService":
    from viska_pipeline.adapters.flex_service import FlexService

    settings = app.section(FlexSettings)
    if not (settings.token and settings.query_id):
        raise Waiting(f"set {_CREDENTIALS} to pull statements")
    return FlexService(settings.url, settings.token.get_secret_value(), settings.query_id)


def puller(app: App) -> "Puller":
    from viska_pipeline.fund.book.handlers import Puller

    settings, channel = app.section(FlexSettings), app.alert_channel("slack")
    return Puller(app.db, app.inbox, app.blobs, app.once(broker), settings, channel, app.now)


def accept_statement(app: App, inbox_id: int, progress: Progress = arrivals.no_progress) -> Receipt:
    """Apply a held statement, with the removals for which it was held."""
    from viska_pipeline.fund.book import held

    app.db.transact(held.accept, inbox_id, app.now())
    receipt = app.inbox.process(inbox_id, progress)
    if receipt.status != "done":
        raise Refused(f"Statement {inbox_id} was not applied. {receipt.reason}")
    return receipt


def _kinds(app: App) -> Iterator[Kind]:
    def handle_file(arrival: Arrival) -> Apply:
        from viska_pipeline.adapters.flex_xml import read_statements
        from viska_pipeline.fund.book import handlers

        settings = app.section(FlexSettings)
        read = partial(read_statements, date_order=settings.date_order)
        return handlers.handle_file(read, app.now, settings.calendar, arrival)

    def handle_request(arrival: Arrival) -> Apply:
        from viska_pipeline.fund.book import handlers

        return handlers.handle_request(puller(app), arrival)

    yield Kind(FILE_KIND, "fund", handle_file, WORKFLOW, files=True, max_bytes=flex.MAX_FILE_BYTES)
    yield Kind(PULL_KIND, "fund", handle_request, WORKFLOW)


def _doctor(app: App) -> Iterator[Finding]:
    from viska_pipeline.fund.book import freshness, held, store

    settings = app.section(FlexSettings)
    with app.db.connection() as connection:
        pull = store.read_last_pull(connection)
        waiting = held.list_held(connection)
    if waiting:
        advice = f"{len(waiting)} would remove rows; decide under Fund, Book (`viska book held`)"
        yield Finding("Held statements", "broken", advice)
    if pull and pull.status == "failed":
        yield Finding("IBKR Flex", "broken", f"the last pull failed: {pull.reason}")
    else:
        given = settings.token and settings.query_id
        yield Finding.of_setting("IBKR Flex", given, _CREDENTIALS, "the daily statement pull")
    try:
        freshness.find_last_session(app.now().date(), settings.calendar)
    except Refused as fault:
        yield Finding("Exchange calendar", "broken", f"flex.calendar: {fault}")


FEATURE = Feature(sections=(FlexSettings,), kinds=_kinds, doctor=_doctor)
